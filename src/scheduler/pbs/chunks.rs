//! Requests in chunks, such as `2:ncpus=4+1:ncpus=1`.

use crate::input::fields::{cut, pairs, pieces};
use crate::model::Job;
use crate::model::text::whole;

/// Splits `2:ncpus=4` into its count and the rest. A chunk with no count, or a host name, is one.
pub fn counted(chunk: &str) -> (u32, &str) {
    let (first, rest) = cut(chunk, b':').unwrap_or((chunk, ""));
    whole(first).map_or((1, chunk), |count| (count.min(Job::MOST_CORES) as u32, rest))
}

/// Adds up one amount over the chunks of `2:ncpus=4+1:ncpus=1`. `None` if no chunk names it.
pub fn total(chunks: &str, names: &[&str], parse: impl Fn(&str) -> Option<u64>) -> Option<u64> {
    pieces(chunks, b'+').map(counted).fold(None, |sum, (count, chunk)| {
        let each = pairs(chunk, b':').find(|(name, _)| names.contains(name));
        match each.and_then(|(_, value)| parse(value.trim_end_matches(')'))) {
            Some(each) => {
                Some(sum.unwrap_or(0u64).saturating_add(each.saturating_mul(count.into())))
            }
            None => sum,
        }
    })
}

/// The same over Torque 6's `-L tasks=2:lprocs=4 -L ...`, where amounts are per task.
pub fn task_total(request: &str, name: &str, parse: impl Fn(&str) -> Option<u64>) -> Option<u64> {
    let groups = request.split("-L ").filter_map(|group| group.trim().strip_prefix("tasks="));
    groups.filter_map(|group| total(group, &[name], &parse)).reduce(u64::saturating_add)
}

/// How many chunks there are, and the items of each, if they are all alike.
#[inline]
pub fn alike(chunks: &str) -> Option<(u32, &str)> {
    let mut all = pieces(chunks, b'+').map(counted);
    let (mut count, items) = all.next()?;
    for (more, others) in all {
        (others == items).then_some(())?;
        count = count.saturating_add(more);
    }
    Some((count, items))
}
