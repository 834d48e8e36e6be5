//! `pbsnodes -a` of both dialects, and Pro's `pbsnodes -a -F json`.

use std::collections::{BTreeMap, BTreeSet};

use crate::input::fields::pairs;
use crate::model::{Bytes, Inventory, NodeSize, Sharing};

type Attributes = BTreeMap<String, String>;

/// Words in the names of resources that describe GPUs, and do not count them.
const NOT_A_COUNT: [&str; 9] =
    ["mem", "type", "model", "cap", "id", "arch", "cc", "version", "driver"];

fn nodes_in(text: &str) -> Vec<(String, Attributes)> {
    if text.trim_start().starts_with('{') { from_json(text) } else { from_text(text) }
}

/// The one resource that looks like a count of GPUs, at a site that has no `ngpus`.
pub fn own_name_for_a_gpu(text: &str) -> Option<String> {
    let nodes = nodes_in(text);
    let counted = nodes
        .iter()
        .flat_map(|(_, attributes)| attributes)
        .filter(|(_, value)| value.parse::<u8>().is_ok());
    let names = counted.filter_map(|(key, _)| key.strip_prefix("resources_available."));
    let counts_gpus =
        |name: &&str| name.contains("gpu") && !NOT_A_COUNT.iter().any(|word| name.contains(word));
    match Vec::from_iter(BTreeSet::from_iter(names.filter(counts_gpus)))[..] {
        [only] if only != "ngpus" => Some(only.to_owned()),
        _ => None,
    }
}

pub fn read(text: &str, gpu_name: Option<&str>, inventory: &mut Inventory) {
    let nodes = nodes_in(text);
    // With `-v`, a host is listed as several vnodes.
    let mut hosts = BTreeMap::<&str, NodeSize>::new();
    for (name, attributes) in &nodes {
        let get = |key: &str| attributes.get(key).map(String::as_str);
        let available = |name: &str| get(&format!("resources_available.{name}"));
        let count =
            |text: Option<&str>| text.and_then(|text| text.parse::<u32>().ok()).unwrap_or(0);
        let status =
            |wanted| pairs(get("status")?, b',').find(|(key, _)| *key == wanted).map(|(_, v)| v);
        let memory = available("mem").or_else(|| status("physmem"));
        let memory = memory.and_then(|text| Bytes::parse(text, Bytes(1))).and_then(Bytes::nonzero);

        let host = hosts.entry(name.split('[').next().unwrap_or(name)).or_default();
        host.cpus = host.cpus.saturating_add(count(available("ncpus").or(get("np"))));
        // Torque's slots may be threads.
        let (cores, threads) = (count(get("total_cores")), count(get("total_threads")));
        if threads == host.cpus && cores > 0 {
            host.threads_per_core = threads / cores;
        }
        host.gpus =
            host.gpus.saturating_add(count(available(gpu_name.unwrap_or("ngpus")).or(get("gpus"))));
        host.memory =
            host.memory.into_iter().chain(memory).reduce(|a, b| Bytes(a.0.saturating_add(b.0)));
        host.sharing = host.sharing.max(match get("sharing").unwrap_or_default() {
            "force_excl" | "force_exclhost" => Sharing::Never,
            "default_excl" | "default_exclhost" => Sharing::OnlyIfAsked,
            _ => Sharing::Usual,
        });
        if let Some(model) = available("gpu_type").or(available("gpu_model")) {
            host.gpu_type = model.to_owned();
        }
    }
    hosts.into_iter().for_each(|(name, size)| inventory.add(name, size));
}

fn from_text(text: &str) -> Vec<(String, Attributes)> {
    let mut nodes = Vec::<(String, Attributes)>::new();
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        match (line.split_once(" = "), nodes.last_mut()) {
            (Some((key, value)), Some((_, attributes))) => {
                drop(attributes.insert(key.into(), value.into()))
            }
            _ if !line.contains([' ', '=']) => nodes.push((line.into(), Attributes::new())),
            _ => {}
        }
    }
    nodes
}

fn from_json(text: &str) -> Vec<(String, Attributes)> {
    let document: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
    let attributes = |node: &serde_json::Value| {
        let available = node["resources_available"].as_object().into_iter().flatten();
        let plain = |value: &serde_json::Value| {
            value.as_str().map_or_else(|| value.to_string(), str::to_owned)
        };
        available
            .map(|(name, value)| (format!("resources_available.{name}"), plain(value)))
            .chain([("sharing".to_owned(), plain(&node["sharing"]))])
            .collect()
    };
    let nodes = document["nodes"].as_object().into_iter().flatten();
    nodes.map(|(name, node)| (name.clone(), attributes(node))).collect()
}
