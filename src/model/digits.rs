//! Numbers from text, many digits at a time. Logs hold billions, and a loop over digits costs a
//! mispredicted branch for each number.

use wide::bytemuck::cast;
use wide::{i16x8, i32x8, u8x16, u16x8};

const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// Up to eight bytes as a little-endian word, padded with zeros.
#[inline(always)]
pub fn word(bytes: &[u8]) -> u64 {
    if let Some(eight) = bytes.first_chunk() {
        return u64::from_le_bytes(*eight);
    }
    // Two loads that overlap in the middle need no loop.
    let length = bytes.len();
    match (bytes.first_chunk(), bytes.last_chunk(), bytes) {
        (Some(low), Some(high), _) => {
            u64::from(u32::from_le_bytes(*low))
                | u64::from(u32::from_le_bytes(*high)) << (8 * (length - 4))
        }
        (.., []) => 0,
        _ => [0, length / 2, length - 1]
            .iter()
            .fold(0, |word, at| word | u64::from(bytes[*at]) << (8 * at)),
    }
}

/// The value of one to eight digits.
#[inline(always)]
fn eight_digits(bytes: &[u8]) -> Option<u64> {
    value_of((word(bytes) ^ ZEROS) << (8 * (8 - bytes.len())))
}

/// The value of the last one to eight digits of eight bytes.
#[inline(always)]
fn last_digits(bytes: [u8; 8], count: usize) -> Option<u64> {
    value_of((u64::from_le_bytes(bytes) ^ ZEROS) & u64::MAX << (8 * (8 - count)))
}

/// `digits` has a digit's value in each byte.
#[inline(always)]
fn value_of(digits: u64) -> Option<u64> {
    // Adding 0x76 sets the top bit of any byte above 9.
    if (digits | digits.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080 != 0 {
        return None;
    }
    let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    Some(fours.wrapping_mul(10_000 << 32 | 1) >> 32)
}

#[inline(always)]
fn whole_bytes(bytes: &[u8]) -> Option<u64> {
    match bytes.len() {
        1..=8 => eight_digits(bytes),
        length @ 9..=16 => Some(
            eight_digits(&bytes[..length - 8])? * 100_000_000 + eight_digits(&bytes[length - 8..])?,
        ),
        _ => None,
    }
}

/// A whole number of up to 16 plain digits.
#[inline(always)]
pub fn whole(text: &str) -> Option<u64> {
    whole_bytes(text.as_bytes())
}

/// [`whole`] of the last `length` bytes. Reading what stands before them spares a branch for each
/// length.
#[inline(always)]
pub fn whole_at_end(bytes: &[u8], length: usize) -> Option<u64> {
    match bytes.last_chunk() {
        Some(window) if (1..=16).contains(&length) => sixteen_digits(window, length),
        _ => whole_at_start(bytes, length),
    }
}

/// The value of the last `length` digits of the window.
#[inline(always)]
fn sixteen_digits(window: &[u8; 16], length: usize) -> Option<u64> {
    const KEEP_THE_END: &[u8] = [[0; 16], [0xff; 16]].as_flattened();
    let wanted = u8x16::from_array(*KEEP_THE_END[length..].first_chunk()?);
    let digits = (u8x16::from_array(*window) ^ u8x16::splat(b'0')) & wanted;
    if digits.saturating_add(u8x16::splat(0x76)).to_bitmask() != 0 {
        return None;
    }

    let pairs: u16x8 = (cast::<_, u16x8>(digits) * u16x8::splat(10 << 8 | 1)) >> 8;
    let fours = cast::<_, i16x8>(pairs).dot(cast([[100i16, 1]; 4]));
    let fours = i16x8::from_i32x8_saturate(cast::<_, i32x8>([fours, fours]));
    let [high, low, ..] = cast::<_, [u32; 4]>(fours.dot(cast([[10_000i16, 1]; 4])));
    Some(u64::from(high) * 100_000_000 + u64::from(low))
}

#[cold]
#[inline(never)]
fn whole_at_start(bytes: &[u8], length: usize) -> Option<u64> {
    whole_bytes(bytes.get(bytes.len().checked_sub(length)?..)?)
}

/// [`decimal`] of the last `length` bytes.
#[inline(always)]
pub fn decimal_at_end(bytes: &[u8], length: usize) -> Option<f64> {
    // Grid Engine and LSF print nearly everything with C's `%f`.
    if let Some((before, last @ [_, b'.', ..])) = bytes.split_last_chunk::<8>()
        && length > 7
    {
        if let Some(units) = whole_at_end(&bytes[..before.len() + 1], length - 7) {
            if last.ends_with(b"000000") {
                return Some(units as i64 as f64);
            }
            if let Some(millionths) = last_digits(*last, 6) {
                return Some(units as i64 as f64 + millionths as i64 as f64 / 1e6);
            }
        }
    } else if length == 0 {
        return None;
    } else if let Some(units) = whole_at_end(bytes, length) {
        return Some(units as i64 as f64);
    }
    any_spelling(bytes, length)
}

/// A non-negative finite number.
#[inline]
pub fn decimal(text: &str) -> Option<f64> {
    match whole(text) {
        Some(units) => Some(units as i64 as f64),
        None => decimal_at_end(text.as_bytes(), text.len()),
    }
}

#[cold]
#[inline(never)]
fn any_spelling(bytes: &[u8], length: usize) -> Option<f64> {
    let bytes = bytes.get(bytes.len().checked_sub(length)?..)?;
    let number: f64 = str::from_utf8(bytes).ok()?.parse().ok()?;
    (number.is_finite() && number >= 0.0).then_some(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_match_the_standard_parser() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..50_000 {
            let mut text: String = (0..random.usize(..=16)).map(|_| random.digit(10)).collect();
            if random.bool() {
                text.insert(
                    random.usize(..=text.len()),
                    random.choice(['.', '.', '/', ':', ' ', 'é', '\0']).unwrap(),
                );
            }
            assert_eq!(whole(&text), text.parse().ok(), "{text:?}");
            let in_a_line = format!("{}{text}", &"9.:12345678901234"[..random.usize(..17)]);
            assert_eq!(whole_at_end(in_a_line.as_bytes(), text.len()), whole(&text), "{in_a_line}");
            assert_eq!(
                decimal_at_end(in_a_line.as_bytes(), text.len()),
                decimal(&text),
                "{in_a_line}"
            );
            match (decimal(&text), text.parse::<f64>().ok()) {
                (Some(ours), Some(exact)) => {
                    assert!((ours - exact).abs() <= exact * 1e-15, "{text}")
                }
                (ours, exact) => assert_eq!(ours, exact, "{text:?}"),
            }
        }
        assert_eq!(["-1", "nan", "inf", "1e999"].map(decimal), [None; 4]);
    }
}
