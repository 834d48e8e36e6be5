//! Defaults and limits, from `scontrol show partitions` and `scontrol show config`.

use super::values;
use crate::input::fields::pairs;
use crate::model::{Bytes, DefaultMemory, Limits};

/// What `OverSubscribe=FORCE` means without a count.
const FORCED_JOBS_PER_CORE: u32 = 4;

/// `get` gives the value of a setting, or nothing.
pub fn of<'a>(get: impl Fn(&str) -> &'a str) -> Limits {
    let time = |name| values::duration(get(name)).and_then(values::time_limit);
    let size = |text| Bytes::parse(text, Bytes::MIB).and_then(Bytes::nonzero);
    let for_gpus = |wanted: &str| {
        let found = pairs(get("JobDefaults"), b',').find(|(name, _)| *name == wanted);
        found.map_or("", |(_, value)| value)
    };

    let sharing =
        if get("OverSubscribe").is_empty() { get("Shared") } else { get("OverSubscribe") };
    let forced = match sharing {
        "FORCE" => Some(FORCED_JOBS_PER_CORE),
        _ => sharing.strip_prefix("FORCE:").and_then(values::count),
    };
    let per_core = size(get("DefMemPerCPU")).map(DefaultMemory::PerCore);

    Limits {
        whole_nodes: sharing == "EXCLUSIVE" || get("Exclusive") == "NODE",
        jobs_per_core: forced.filter(|jobs| *jobs > 1),
        default_time_limit: time("DefaultTime").or(time("MaxTime")),
        longest_time_limit: time("MaxTime"),
        default_memory: per_core.or(size(get("DefMemPerNode")).map(DefaultMemory::PerNode)),
        default_memory_per_gpu: size(for_gpus("DefMemPerGPU")),
        default_cores_per_gpu: values::count(for_gpus("DefCpuPerGPU")),
        most_memory_per_core: size(get("MaxMemPerCPU")),
        most_memory_per_node: size(get("MaxMemPerNode")),
        most_cores_per_node: values::count(get("MaxCPUsPerNode")),
        fewest_nodes: values::count(get("MinNodes")),
        ..Limits::default()
    }
}
