//! Defaults and limits, from `qstat -Qf` and `qstat -Bf` or from `qmgr -c 'print server'`.

use crate::input::fields::clock_seconds;
use crate::model::{Bytes, DefaultMemory, Inventory, Limits, Seconds};

pub fn read(text: &str, inventory: &mut Inventory) {
    // Under qstat: the queue, or for the server none, that the next lines describe.
    let mut described = None;
    for line in text.lines() {
        match line.split_ascii_whitespace().collect::<Vec<_>>()[..] {
            ["Queue:", name] => {
                described = Some(Some(name));
                inventory.add_limits(Some(name), Limits::default());
            }
            ["Server:", _] => described = Some(None),
            ["set", "queue", name, key, "=", value] => {
                inventory.add_limits(Some(name), limit(key, value))
            }
            ["set", "server", key, "=", value] => inventory.add_limits(None, limit(key, value)),
            [key, "=", value] if let Some(queue) = described => {
                inventory.add_limits(queue, limit(key, value))
            }
            _ => {}
        }
    }
}

fn limit(key: &str, value: &str) -> Limits {
    let time = clock_seconds(value).and_then(Seconds::checked).filter(|limit| limit.0 > 0);
    let size = Bytes::parse(value, Bytes(1)).and_then(Bytes::nonzero);

    let mut limits = Limits::default();
    match key {
        "resources_default.walltime" => limits.default_time_limit = time,
        "resources_max.walltime" => limits.longest_time_limit = time,
        "default_chunk.mem" | "resources_default.mem" => {
            limits.default_memory = size.map(DefaultMemory::PerNode)
        }
        "resources_default.pmem" => limits.default_memory = size.map(DefaultMemory::PerCore),
        "resources_max.mem" => limits.most_memory_per_node = size,
        _ => {}
    }
    limits
}
