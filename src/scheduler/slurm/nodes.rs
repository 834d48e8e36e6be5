//! Node and partition listings from `scontrol`.

use super::gres::Gpus;
use super::{limits, values};
use crate::input::fields::pairs;
use crate::model::{Bytes, Inventory, NodeSize, hostlist};

/// `scontrol show nodes` and `scontrol show partitions`, on one line each or on several.
pub fn read_scontrol(text: &str, inventory: &mut Inventory) {
    let mut records = Vec::<Vec<(&str, &str)>>::new();
    for (key, value) in text.split_ascii_whitespace().filter_map(|word| word.split_once('=')) {
        if matches!(key, "NodeName" | "PartitionName") {
            records.push(Vec::new());
        }
        if let Some(record) = records.last_mut() {
            record.push((key, value));
        }
    }
    for record in records {
        let get = |wanted: &str| {
            record.iter().find(|(key, _)| *key == wanted).map_or("", |(_, value)| *value)
        };
        if let Some(("PartitionName", name)) = record.first() {
            inventory.add_limits(Some(name), limits::of(get));
            if !values::is_unset(get("QoS")) {
                inventory.policies.qos_of_partitions.insert((*name).into(), get("QoS").into());
            }
            continue;
        }
        let size = size_of(get);
        let _ = hostlist::each(get("NodeName"), |host| inventory.add(host, size.clone()));
    }
}

fn size_of<'a>(get: impl Fn(&str) -> &'a str) -> NodeSize {
    let mut tracked = Gpus::default();
    let (mut cpus, mut memory) = (None, None);
    for (name, value) in pairs(get("CfgTRES"), b',') {
        match name {
            "cpu" => cpus = values::count(value),
            "mem" => memory = Bytes::parse(value, Bytes::MIB),
            _ => drop(tracked.add(name, || values::count(value))),
        }
    }

    let count = |name| values::count(get(name));
    let all_cpus = count("CPUTot").or(count("CPUs"));
    let layout = ["Sockets", "CoresPerSocket", "ThreadsPerCore"].map(count);
    let threads_per_core = threads(all_cpus, layout);
    // Cores and memory may be kept for the system, and the totals include them.
    let kept = count("CoreSpecCount").unwrap_or(0).saturating_mul(threads_per_core);
    let for_jobs = count("CPUEfctv").or(all_cpus.map(|all| all.saturating_sub(kept)));
    let mib = |name| Bytes::parse(get(name), Bytes::MIB);
    let memory = mib("RealMemory").or(memory);
    let memory = memory.map(|all| all.0.saturating_sub(mib("MemSpecLimit").unwrap_or_default().0));

    let listed = Gpus::from_gres(get("Gres"));
    let gpus = if listed.count() >= tracked.count() { listed } else { tracked };
    let cpus = cpus.into_iter().chain(for_jobs).min().unwrap_or(0);
    node(cpus, threads_per_core, memory.map(Bytes), &gpus)
}

pub fn node(cpus: u32, threads_per_core: u32, memory: Option<Bytes>, gpus: &Gpus) -> NodeSize {
    NodeSize {
        cpus,
        threads_per_core,
        // A node whose memory was never set has 1 MiB.
        memory: memory.filter(|size| *size > Bytes::MIB),
        gpus: gpus.cards(),
        gpu_type: gpus.model.to_owned(),
        gpu_parts: gpus.parts(),
        has_slices: gpus.has_slices(),
        ..NodeSize::default()
    }
}

/// A site may have hyperthreads and still count only whole cores as CPUs.
pub fn threads(cpus: Option<u32>, [sockets, cores, threads]: [Option<u32>; 3]) -> u32 {
    let cores = sockets.zip(cores).map(|(sockets, cores)| sockets.saturating_mul(cores));
    threads.filter(|_| cores.is_none() || cores != cpus).unwrap_or(1)
}

/// `scontrol show nodes --json`, which is put in the words of its text.
pub fn read_json(text: &str, inventory: &mut Inventory) {
    const KEYS: [(&str, &str); 9] = [
        ("CPUTot", "cpus"),
        ("CPUEfctv", "effective_cpus"),
        ("Sockets", "sockets"),
        ("CoresPerSocket", "cores"),
        ("ThreadsPerCore", "threads"),
        ("CoreSpecCount", "specialized_cores"),
        ("RealMemory", "real_memory"),
        ("MemSpecLimit", "specialized_memory"),
        ("Gres", "gres"),
    ];
    let document: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
    for node in document["nodes"].as_array().into_iter().flatten() {
        let values = KEYS.map(|(name, key)| match node[key].get("number").unwrap_or(&node[key]) {
            serde_json::Value::String(text) => (name, text.clone()),
            other => (name, other.to_string()),
        });
        let get = |wanted: &str| {
            values.iter().find(|(name, _)| *name == wanted).map_or("", |(_, value)| value.as_str())
        };
        node["name"].as_str().into_iter().for_each(|name| inventory.add(name, size_of(get)));
    }
}
