//! Starting to fetch memory into the processor's cache, without waiting for it.

use std::ops::Range;

use prefetch_index::prefetch_index;

const CACHE_LINE: usize = 64;

/// A value, but nothing that it points to.
#[inline(always)]
pub fn warm<T>(value: &T) {
    warm_all(std::slice::from_ref(value));
}

#[inline(always)]
pub fn warm_all<T>(items: &[T]) {
    let Range { start, end } = items.as_ptr_range();
    for offset in (0..size_of_val(items)).step_by(CACHE_LINE) {
        warm_at(start.addr() + offset);
    }
    warm_at(end.addr() - 1);
}

#[inline(always)]
pub fn warm_start<T>(items: &[T]) {
    prefetch_index(items, 0);
}

/// The place where a few more bytes would be added.
#[inline(always)]
pub fn warm_end(bytes: &[u8]) {
    prefetch_index(bytes, bytes.len());
    prefetch_index(bytes, bytes.len() + CACHE_LINE - 1);
}

/// Nothing is read, so the place need not be within the slice that it is counted from.
#[inline(always)]
fn warm_at(address: usize) {
    let origin: &[u8] = &[];
    prefetch_index(origin, address.wrapping_sub(origin.as_ptr().addr()));
}
