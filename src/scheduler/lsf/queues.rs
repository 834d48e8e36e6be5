//! A queue's time limits, from `bqueues -l`: a row of names such as `RUNLIMIT`, and a row of values.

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
        } else if let Some(column) = line.find("RUNLIMIT").filter(|_| queue.is_some()) {
            let limit = lines.next().and_then(|values| minutes(values.get(column..)?));
            let limits = match is_default {
                true => Limits { default_time_limit: limit, ..Limits::default() },
                false => Limits { longest_time_limit: limit, ..Limits::default() },
            };
            inventory.add_limits(queue, limits);
        }
    }
}

/// `720.0 min of host`.
fn minutes(text: &str) -> Option<Seconds> {
    let minutes = decimal(text.split_ascii_whitespace().next()?)?;
    Seconds::checked(minutes * 60.0).filter(|limit| limit.0 > 0)
}
