//! A queue's limits, from `bqueues -l`: a row of names such as `RUNLIMIT`, and a row of values.

use crate::model::text::decimal;
use crate::model::{Inventory, Limits, Seconds};

pub fn read(text: &str, inventory: &mut Inventory) {
    let mut queue = None;
    let mut is_default = false;
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        if let Some(name) = line.strip_prefix("QUEUE: ") {
            (queue, is_default) = (Some(name.trim()), false);
            inventory.add_limits(queue, Limits::default());
        } else if line.starts_with("DEFAULT LIMITS") || line.starts_with("MAXIMUM LIMITS") {
            is_default = line.starts_with("DEFAULT");
        } else if queue.is_some() && is_a_row_of_names(line) {
            let values = lines.next().unwrap_or_default();
            inventory.add_limits(queue, limits(line, values, is_default));
        }
    }
}

fn is_a_row_of_names(line: &str) -> bool {
    line.contains("LIMIT") && line.split_ascii_whitespace().all(|name| name.ends_with("LIMIT"))
}

fn limits(names: &str, values: &str, is_default: bool) -> Limits {
    let under = |name| value_under(name, names, values);
    let time = under("RUNLIMIT").and_then(minutes);
    // LSF 9.1.3 renamed it. It is the most; the least and the most; or those around a default.
    let tasks = under("PROCLIMIT").or(under("TASKLIMIT")).unwrap_or_default();
    let tasks: Vec<u32> = tasks.split_ascii_whitespace().map_while(|n| n.parse().ok()).collect();
    Limits {
        default_time_limit: if is_default { time } else { None },
        longest_time_limit: if is_default { None } else { time },
        fewest_cores: if tasks.len() > 1 { tasks.first().copied() } else { None },
        most_cores: tasks.last().copied(),
        ..Limits::default()
    }
}

/// From where its name starts to where the next does.
fn value_under<'v>(name: &str, names: &str, values: &'v str) -> Option<&'v str> {
    let start = names.find(name)?;
    let after = start + name.len();
    let next = names[after..].find(|c: char| c != ' ').map_or(values.len(), |gap| after + gap);
    values.get(start..next.min(values.len()))
}

/// `720.0 min of host`.
fn minutes(text: &str) -> Option<Seconds> {
    let minutes = decimal(text.split_ascii_whitespace().next()?)?;
    Seconds::checked(minutes * 60.0).filter(|limit| limit.0 > 0)
}
