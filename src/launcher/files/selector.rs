//! Which processes a `withName` pattern selects. A job's name does not show which `_` was a `:`, so
//! the two count as one.

use regex_lite::Regex;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Reach {
    No,
    /// By the process's own name, which any selector of its full name outranks.
    OwnName,
    /// The pattern is more than we can follow.
    Perhaps,
    FullName,
    /// It spells the full name, and nothing else.
    Only,
}

pub fn reach(selector: &str, unit: &str) -> Reach {
    let pattern = selector.replace("(?:", "(").replace("[:_]", "_").replace(':', "_");
    if pattern.trim_start_matches('(').trim_end_matches(')') == unit {
        return Reach::Only;
    }
    let (is_negated, pattern) = match pattern.strip_prefix('!') {
        Some(rest) => (true, rest.trim_ascii()),
        None => (false, pattern.as_str()),
    };
    let has_a_variable = pattern.trim_end_matches('$').contains('$');
    let regex = match Regex::new(&format!("^(?:{pattern})$")) {
        Ok(regex) if !has_a_variable && !pattern.contains("[^") => regex,
        _ => return Reach::Perhaps,
    };
    let mut own_names = unit.match_indices('_').map(|(at, _)| &unit[at + 1..]);
    if regex.is_match(unit) != is_negated {
        Reach::FullName
    } else if is_negated && pattern.contains('_') {
        Reach::Perhaps
    } else if !is_negated && own_names.any(|name| regex.is_match(name)) {
        Reach::OwnName
    } else {
        Reach::No
    }
}
