//! Defaults and limits, from `qstat -Qf` and `qstat -Bf` or from `qmgr -c 'print server'`.
//!
//! Amounts under `resources_min`, `resources_max` and `resources_default` are for a whole job.
//! `default_chunk` is not read, as each record shows what its chunks got unasked.

use crate::input::fields::clock_seconds;
use crate::model::{Bytes, DefaultMemory, Inventory, Limits, Seconds};

/// Returns whether the text was such a listing. A new server's has no limit in it.
pub fn read(text: &str, gpu_name: Option<&str>, inventory: &mut Inventory) -> bool {
    // Under qstat: the queue, or for the server none, that the next lines describe.
    let mut described = None;
    let mut is_a_listing = false;
    for line in text.lines() {
        let (queue, key, value) = match line.split_ascii_whitespace().collect::<Vec<_>>()[..] {
            ["Queue:", name] => (*described.insert(Some(name)), "", ""),
            ["Server:", _] => (*described.insert(None), "", ""),
            ["set", "queue", name, key, "=", value] => (Some(name), key, value),
            ["set", "server", key, "=", value] => (None, key, value),
            [key, "=", value] if let Some(queue) = described => (queue, key, value),
            _ => continue,
        };
        inventory.add_limits(queue, limit(key, value, gpu_name.unwrap_or("ngpus")));
        is_a_listing = true;
    }
    is_a_listing
}

fn limit(key: &str, value: &str, gpu_name: &str) -> Limits {
    let time = clock_seconds(value).and_then(Seconds::checked).filter(|limit| limit.0 > 0);
    let size = Bytes::parse(value, Bytes(1)).and_then(Bytes::nonzero);
    let count = value.parse().ok();
    let mut limits = Limits::default();
    match key.split_once('.').unwrap_or_default() {
        ("resources_default", "walltime") => limits.default_time_limit = time,
        ("resources_default", "mem" | "vmem") => {
            limits.default_memory = size.map(DefaultMemory::PerJob)
        }
        ("resources_default", "pmem") => limits.default_memory = size.map(DefaultMemory::PerCore),
        ("resources_default", "place") => {
            limits.whole_nodes_by_default = Some(value.contains("excl"))
        }
        ("resources_min", "walltime") => limits.shortest_time_limit = time,
        ("resources_min", "nodect") => limits.fewest_nodes = count,
        ("resources_min", "ncpus" | "procct") => limits.fewest_cores = count,
        ("resources_min", "mem" | "vmem") => limits.least_memory = size,
        ("resources_min", name) if name == gpu_name => limits.fewest_gpus = count,
        ("resources_max", "walltime") => limits.longest_time_limit = time,
        ("resources_max", "ncpus" | "procct") => limits.most_cores = count,
        ("resources_max", "mem" | "vmem") => limits.most_memory = size,
        _ => {}
    }
    limits
}
