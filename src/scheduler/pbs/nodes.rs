//! `pbsnodes -a` of both dialects, and Pro's `pbsnodes -a -F json`.

use std::collections::BTreeMap;

use crate::input::fields::pairs;
use crate::model::{Bytes, Inventory, NodeSize};

type Attributes = BTreeMap<String, String>;

pub fn read(text: &str, gpu_name: Option<&str>, inventory: &mut Inventory) {
    let nodes = if text.trim_start().starts_with('{') { from_json(text) } else { from_text(text) };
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
            .collect()
    };
    let nodes = document["nodes"].as_object().into_iter().flatten();
    nodes.map(|(name, node)| (name.clone(), attributes(node))).collect()
}
