//! Node and partition listings from `scontrol` and `sinfo`.

use super::limits;
use super::values::{self, Gpus};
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
            continue;
        }
        let gres = Gpus::from_gres(get("Gres"));
        let mut tracked = Gpus::default();
        let (mut cpus, mut memory) = (None, None);
        for (name, value) in pairs(get("CfgTRES"), b',') {
            match name {
                "cpu" => cpus = values::count(value),
                "mem" => memory = Bytes::parse(value, Bytes::MIB),
                _ => drop(tracked.add(name, || values::count(value))),
            }
        }
        let size = NodeSize {
            cpus: cpus.or(values::count(get("CPUTot"))).or(values::count(get("CPUs"))).unwrap_or(0),
            threads_per_core: threads(
                get("CPUTot"),
                [get("Sockets"), get("CoresPerSocket"), get("ThreadsPerCore")],
            ),
            memory: Bytes::parse(get("RealMemory"), Bytes::MIB)
                .or(memory)
                .filter(|size| *size > Bytes::MIB),
            gpus: gres.count().max(tracked.count()),
            gpu_type: if gres.model.is_empty() { tracked.model } else { gres.model }.to_owned(),
        };
        let _ = hostlist::each(get("NodeName"), |host| inventory.add(host, size.clone()));
    }
}

/// A site may have hyperthreads and still count only whole cores as CPUs.
fn threads(cpus: &str, [sockets, cores, threads]: [&str; 3]) -> u32 {
    let cores = values::count(sockets).zip(values::count(cores)).map(|(s, c)| s.saturating_mul(c));
    let counts_cores = cores.is_some() && cores == values::count(cpus);
    values::count(threads).filter(|_| !counts_cores).unwrap_or(1)
}

/// `sinfo -N`, separated by bars or blanks, with or without its header.
pub fn read_sinfo(text: &str, inventory: &mut Inventory) {
    let mut header = Vec::<String>::new();
    for line in text.lines() {
        let separator = ['|', '\t', ';'].into_iter().find(|separator| line.contains(*separator));
        let cells: Vec<_> = match separator {
            Some(separator) => {
                line.split(separator).map(|cell| cell.trim_matches([' ', '"'])).collect()
            }
            None => line.split_ascii_whitespace().collect(),
        };
        let is_hosts =
            |name: &str| ["NODELIST", "HOSTNAMES"].iter().any(|n| n.eq_ignore_ascii_case(name));
        if cells.iter().any(|cell| is_hosts(cell)) {
            header = cells.iter().map(|cell| cell.to_ascii_uppercase()).collect();
            // A saved sacct listing has a NodeList column too.
            if header.iter().any(|name| name.starts_with("JOBID")) {
                return;
            }
            continue;
        }
        let named = |wanted: &dyn Fn(&str) -> bool| {
            header
                .iter()
                .position(|name| wanted(name))
                .and_then(|at| cells.get(at).copied())
                .unwrap_or("")
        };
        let (hosts, cpus, layout, memory, gres) = if header.is_empty() {
            let Some(found) = by_shape(&cells) else { continue };
            found
        } else {
            let cpus = named(&|name| name == "CPUS" || name == "CPUS(A/I/O/T)");
            let [layout, memory, gres] =
                ["S:C:T", "MEMORY", "GRES"].map(|wanted| named(&|name| name == wanted));
            (named(&is_hosts), cpus, layout, memory, gres)
        };
        // `128000+` stands for nodes of different sizes, and is the smallest.
        let cpus = cpus.rsplit('/').next().unwrap_or("").trim_end_matches('+');
        let mut layout = layout.split(':');
        let gpus = Gpus::from_gres(gres);
        let size = NodeSize {
            cpus: values::count(cpus).unwrap_or(0),
            threads_per_core: threads(cpus, std::array::from_fn(|_| layout.next().unwrap_or(""))),
            memory: Bytes::parse(memory.trim_end_matches('+'), Bytes::MIB)
                .filter(|size| *size > Bytes::MIB),
            gpus: gpus.count(),
            gpu_type: gpus.model.to_owned(),
        };
        let _ = hostlist::each(hosts, |host| inventory.add(host, size.clone()));
    }
}

/// Without a header, CPUs are known by `alloc/idle/other/total` or by standing before `S:C:T`.
/// Memory is then the largest plain number above any count of CPUs.
fn by_shape<'a>(cells: &[&'a str]) -> Option<(&'a str, &'a str, &'a str, &'a str, &'a str)> {
    let numbers_between = |cell: &str, separator, count| {
        cell.split(separator).count() == count
            && cell.split(separator).all(|n| values::count(n).is_some())
    };
    let layout =
        cells.iter().position(|cell| numbers_between(cell, ':', 3) && !cell.starts_with('0'));
    let states = cells.iter().find(|cell| numbers_between(cell, '/', 4));
    let cpus = states.or_else(|| cells.get(layout?.checked_sub(1)?))?;
    let plain = cells.iter().filter_map(|cell| Some((cell.parse::<u32>().ok()?, *cell)));
    let memory = plain.filter(|(mib, _)| *mib > 2048).max().map_or("", |(_, cell)| cell);
    let gres = cells.iter().find(|cell| cell.starts_with("gpu:")).copied().unwrap_or("");
    let hosts = cells.first().filter(|name| name.starts_with(|c: char| c.is_ascii_alphabetic()))?;
    (cells.len() < 12).then(|| (*hosts, *cpus, layout.map_or("", |at| cells[at]), memory, gres))
}
