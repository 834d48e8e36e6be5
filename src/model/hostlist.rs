//! Host lists such as `cpu[01-04,09],r[1-2]n[1-8]`. Zero padding is part of a name.

use std::borrow::Cow;
use std::fmt::Write;

use super::text::whole;

/// The most names that one list may stand for. The largest machine built has about 160,000 nodes.
pub const MOST_HOSTS: u64 = 200_000;
const MOST_BRACKETS: usize = 8;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum HostListError {
    #[error("it is not a host list such as `cpu[01-04,09],gpu1`")]
    Malformed,
    #[error("it names more than {MOST_HOSTS} hosts")]
    TooLarge,
}

/// How many names the list stands for, found without expanding it.
pub fn count(list: &str) -> Result<u64, HostListError> {
    let mut total = 0u64;
    for mut rest in items(list) {
        let mut names = 1u64;
        for depth in 0.. {
            let Some((_, inside, after)) = bracket(rest)? else { break };
            if depth == MOST_BRACKETS {
                return Err(HostListError::Malformed);
            }
            let mut size = 0u64;
            for range in inside.split(',') {
                let (first, last, _) = bounds(range).ok_or(HostListError::Malformed)?;
                size = size.saturating_add(last - first + 1);
            }
            names = names.saturating_mul(size);
            rest = after;
        }
        total = total.saturating_add(names);
    }
    if total > MOST_HOSTS { Err(HostListError::TooLarge) } else { Ok(total) }
}

/// Calls `visit` with each name.
pub fn each(list: &str, mut visit: impl FnMut(&str)) -> Result<(), HostListError> {
    if !list.bytes().any(|byte| byte == b'[' || byte == b',') {
        if !list.is_empty() {
            visit(list);
        }
        return Ok(());
    }
    count(list)?;
    let mut name = String::new();
    items(list).for_each(|item| expand(item, &mut name, &mut visit));
    Ok(())
}

/// The list of a job's first host and the distinct others, and its length.
pub fn join<'a>(first: &'a str, mut others: Vec<&'a str>) -> (Cow<'a, str>, u32) {
    if others.is_empty() {
        return (first.into(), u32::from(!first.is_empty()));
    }
    others.sort_unstable();
    others.dedup();
    others.insert(0, first);
    (others.join(",").into(), others.len() as u32)
}

fn expand(rest: &str, name: &mut String, visit: &mut impl FnMut(&str)) {
    let kept = name.len();
    if let Ok(Some((before, inside, after))) = bracket(rest) {
        for (first, last, width) in inside.split(',').filter_map(bounds) {
            for number in first..=last {
                let _ = write!(name, "{before}{number:0width$}");
                expand(after, name, visit);
                name.truncate(kept);
            }
        }
    } else {
        name.push_str(rest);
        visit(name);
        name.truncate(kept);
    }
}

/// Splits at the commas outside brackets.
fn items(list: &str) -> impl Iterator<Item = &str> {
    let mut inside = false;
    let separates = move |c: char| {
        inside = (inside || c == '[') && c != ']';
        c == ',' && !inside
    };
    list.split(separates).map(str::trim).filter(|item| !item.is_empty())
}

/// The text before, inside and after the first pair of brackets.
fn bracket(item: &str) -> Result<Option<(&str, &str, &str)>, HostListError> {
    let Some((before, rest)) = item.split_once('[') else { return Ok(None) };
    let (inside, after) = rest.split_once(']').ok_or(HostListError::Malformed)?;
    if before.len() > 255 || after.split('[').next().is_some_and(|text| text.len() > 255) {
        return Err(HostListError::Malformed);
    }
    Ok(Some((before, inside, after)))
}

fn bounds(range: &str) -> Option<(u64, u64, usize)> {
    let (first, last) = range.split_once('-').unwrap_or((range, range));
    let (low, high) = (whole(first)?, whole(last)?);
    (low <= high).then_some((low, high, first.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_expand_with_their_padding() {
        let mut names = Vec::new();
        each("a[9-10,07],b5,r[1-2]n[01-02]", |name| names.push(name.to_owned())).unwrap();
        assert_eq!(names, ["a9", "a10", "a07", "b5", "r1n01", "r1n02", "r2n01", "r2n02"]);
    }

    #[test]
    fn a_huge_range_is_refused_unexpanded() {
        assert_eq!(count("n[1-999999999999]"), Err(HostListError::TooLarge));
        assert_eq!(count("a[1-999]b[1-999]"), Err(HostListError::TooLarge));
        assert_eq!(count("n[3-1]"), Err(HostListError::Malformed));
    }
}
