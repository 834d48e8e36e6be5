//! A queue's longest time limit, from `qconf -sq`.

use crate::input::fields::clock_seconds;
use crate::model::{Inventory, Limits, Seconds};

pub fn read(text: &str, inventory: &mut Inventory) {
    let mut queue = None;
    for line in text.lines() {
        match line.split_ascii_whitespace().collect::<Vec<_>>()[..] {
            ["qname", name] => queue = Some(name),
            // A host's own limit may follow, after a comma.
            ["h_rt", limits, ..] if queue.is_some() => {
                let seconds = limits.split(',').next().and_then(clock_seconds);
                let longest_time_limit =
                    seconds.and_then(Seconds::checked).filter(|limit| limit.0 > 0);
                inventory
                    .add_limits(queue.take(), Limits { longest_time_limit, ..Limits::default() });
            }
            _ => {}
        }
    }
}
