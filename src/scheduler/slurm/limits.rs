//! Defaults and limits, from `scontrol show partitions` and `scontrol show config`.

use super::values;
use crate::input::fields::pairs;
use crate::model::{Bytes, DefaultMemory, Inventory, Limits};

/// What `OverSubscribe=FORCE` means without a count.
const FORCED_JOBS_PER_CORE: u32 = 4;

/// The cluster's own settings, which have the same names as a partition's.
pub fn read_config(text: &str, inventory: &mut Inventory) {
    let settings: Vec<_> = text.lines().filter_map(|line| line.split_once(" = ")).collect();
    let get = |wanted: &str| {
        let found = settings.iter().find(|(name, _)| name.trim() == wanted);
        found.map_or("", |(_, value)| value.trim())
    };
    if get("SelectType").is_empty() {
        return;
    }

    let mut limits = of(get);
    limits.whole_nodes = get("SelectType") == "select/linear";
    // With no default anywhere, a job that names no memory gets all of its nodes'.
    limits.default_memory.get_or_insert(DefaultMemory::WholeNode);
    inventory.add_limits(None, limits);
}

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
        fewest_nodes: values::count(get("MinNodes")),
    }
}
