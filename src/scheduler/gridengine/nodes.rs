//! Host sizes from `qhost`, `qhost -F` and `qconf -se`.
//!
//! What the site offers (`complex_values`) wins over what the hardware has. `qhost -F` shows only
//! what is free now, so its figures count where they are the larger.

use super::complexes::{USUAL_GPUS, size};
use crate::input::fields::pairs;
use crate::model::text::decimal;
use crate::model::{Inventory, NodeSize};

fn count(text: &str) -> u32 {
    text.split('(').next().and_then(decimal).map_or(0, |count| count.min(1e6) as u32)
}

/// Applies one of a host's consumables.
fn offer(host: &mut NodeSize, name: &str, value: &str, gpu_name: Option<&str>, is_total: bool) {
    match name {
        "slots" if is_total || count(value) > host.cpus => {
            host.threads_per_core =
                if count(value) == host.cpus { host.threads_per_core } else { 1 };
            host.cpus = count(value);
        }
        "h_vmem" | "mem_free" | "m_mem_free" | "h_data" | "virtual_free"
            if is_total || size(value) > host.memory =>
        {
            host.memory = size(value).or(host.memory);
        }
        _ if gpu_name.map_or(USUAL_GPUS.contains(&name), |gpu| gpu == name) => {
            host.gpus = count(value)
        }
        _ => {}
    }
}

pub fn read(text: &str, gpu_name: Option<&str>, inventory: &mut Inventory) {
    let text = text.replace("\r\n", "\n").replace(", \\\n", ",").replace("\\\n", "");
    let mut hosts = Vec::<(&str, NodeSize, String)>::new();
    let mut header = Vec::new();
    for line in text.lines() {
        let words: Vec<_> = line.split_ascii_whitespace().collect();
        let column = |name| {
            header.iter().position(|known| *known == name).and_then(|at| words.get(at).copied())
        };
        match (&words[..], hosts.last_mut()) {
            (["HOSTNAME", "ARCH", ..], _) => header = words,
            (["hostname", name], _) => hosts.push((name, NodeSize::default(), String::new())),
            (["complex_values", values @ ..], Some((_, _, offered))) => *offered = values.concat(),
            (["load_values", values @ ..], Some((_, host, _))) => {
                let values = values.concat();
                let get = |wanted| {
                    pairs(&values, b',').find(|(name, _)| *name == wanted).map_or("", |(_, v)| v)
                };
                (host.cpus, host.memory) = (count(get("num_proc")), size(get("mem_total")));
                host.threads_per_core = count(get("m_thread")) / count(get("m_core")).max(1);
            }
            ([.., value], Some((_, host, _)))
                if let Some((name, value)) =
                    value.strip_prefix("hc:").and_then(|v| v.split_once('=')) =>
            {
                offer(host, name, value, gpu_name, false);
            }
            ([name, ..], _) if words.len() == header.len() => {
                let (cpus, cores) =
                    (column("NCPU").map_or(0, count), column("NCOR").map_or(0, count));
                let memory = column("MEMTOT").and_then(size);
                let threads_per_core = cpus.checked_div(cores).unwrap_or(1);
                hosts.push((
                    name,
                    NodeSize { cpus, threads_per_core, memory, ..Default::default() },
                    String::new(),
                ));
            }
            _ => {}
        }
    }
    for (name, mut host, offered) in hosts {
        pairs(&offered, b',')
            .for_each(|(name, value)| offer(&mut host, name, value, gpu_name, true));
        inventory.add(name, host);
    }
}
