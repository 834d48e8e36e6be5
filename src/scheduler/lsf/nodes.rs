//! Host sizes from `lshosts -w`. GPUs come from `lshosts -gpu -w` or `bhosts -gpu -w` in the same
//! file, which have a row for each GPU and name the host on its first.

use std::collections::BTreeMap;

use crate::model::{Bytes, Inventory, NodeSize};

pub fn read(text: &str, inventory: &mut Inventory) {
    let mut hosts = BTreeMap::<&str, NodeSize>::new();
    let (mut header, mut host) = (Vec::new(), "");
    for line in text.lines() {
        let mut words: Vec<_> = line.split_ascii_whitespace().collect();
        match words.first() {
            None => continue,
            Some(&"HOST_NAME") => {
                header = words;
                continue;
            }
            Some(first) if first.parse::<u32>().is_ok() => words.insert(0, host),
            Some(first) => host = first,
        }
        let column = |wanted: &str| {
            header
                .iter()
                .position(|name| name.eq_ignore_ascii_case(wanted))
                .and_then(|at| words.get(at).copied())
        };
        if let Some(cpus) = column("ncpus").and_then(|cpus| cpus.parse().ok()) {
            let size = hosts.entry(host).or_default();
            size.cpus = cpus;
            size.memory = column("maxmem").and_then(|text| Bytes::parse(text, Bytes::MIB));
        } else if column("gpu_id").is_some_and(|id| id.parse::<u32>().is_ok()) {
            let size = hosts.entry(host).or_default();
            size.gpus += 1;
            size.gpu_type = column("model").or(column("gpu_model")).unwrap_or("").to_owned();
        }
    }
    hosts.into_iter().for_each(|(name, size)| inventory.add(name, size));
}
