//! The summary that Princeton's Jobstats keeps in AdminComment: `JS1:`, then gzipped JSON in
//! base64. Unlike Slurm's own figure, its GPU use is an average over time.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{Cursor, Read};

use base64::Engine;
use flate2::bufread::GzDecoder;
use serde::Deserialize;

use crate::model::{Bytes, Job, Spread};
use crate::records::batch::cpu_seconds;

/// The most that a comment may unpack to. A node takes about 400 bytes.
const LARGEST_SUMMARY: u64 = 1 << 20;

#[derive(Deserialize)]
struct Summary<'a> {
    #[serde(borrow)]
    nodes: BTreeMap<&'a str, Node<'a>>,
}

#[derive(Deserialize)]
struct Node<'a> {
    total_time: Option<f64>,
    used_memory: Option<f64>,
    #[serde(borrow, default)]
    gpu_utilization: BTreeMap<&'a str, Option<f64>>,
    #[serde(borrow, default)]
    gpu_used_memory: BTreeMap<&'a str, Option<f64>>,
}

/// Adds what the comment knows. `JS1:Short`, `JS1:None` and damaged comments add nothing.
pub fn add_summary(comment: &str, job: &mut Job) {
    let Some(json) = unpack(comment) else { return };
    let Ok(Summary { nodes }) = serde_json::from_slice(&json) else { return };

    let readings: Option<Vec<f64>> =
        nodes.values().flat_map(|node| node.gpu_utilization.values().copied()).collect();
    let complete =
        |all: &Vec<f64>| !all.is_empty() && all.len() >= job.request.gpu_count() as usize;
    if let Some(all) =
        readings.filter(complete).filter(|all| all.iter().all(|p| (0.0..=100.0).contains(p)))
    {
        job.take_gpu_readings(&all);
    }
    let gpu_memory = nodes.values().flat_map(|node| node.gpu_used_memory.values());
    job.gpu_memory_peak =
        gpu_memory.filter_map(|bytes| Bytes::checked((*bytes)?)).max().or(job.gpu_memory_peak);

    // Some libraries take memory on every card, and never use it.
    let in_use = nodes.values().flat_map(|node| {
        let worked = |card| node.gpu_utilization.get(card).is_none_or(|used| *used != Some(0.0));
        node.gpu_used_memory
            .iter()
            .filter(move |(card, _)| worked(*card))
            .filter_map(|(_, bytes)| *bytes)
    });
    job.gpu_memory_in_all =
        Bytes::checked(in_use.sum()).and_then(Bytes::nonzero).or(job.gpu_memory_in_all);

    if nodes.is_empty() || nodes.len() < job.request.nodes as usize {
        return;
    }
    let memory = nodes.values().map(|node| node.used_memory);
    job.resident_peak =
        memory.clone().sum::<Option<f64>>().and_then(Bytes::checked).and_then(Bytes::nonzero);
    if job.memory_peak.is_none() {
        job.memory_peak = job.resident_peak;
        job.host_peak = memory.filter_map(|bytes| Bytes::checked(bytes?)).max();
        let cpu = nodes.values().map(|node| node.total_time).sum::<Option<f64>>();
        if let Some(cpu) = cpu.and_then(cpu_seconds).filter(|_| job.memory_peak.is_some()) {
            job.cpu_seconds = Some(cpu.max(job.cpu_seconds.unwrap_or(0.0)));
            (job.spread, job.cpu_may_be_lost) = (Spread::Measured, false);
        }
    }
}

fn unpack(comment: &str) -> Option<Vec<u8>> {
    thread_local! {
        /// Making one costs more than unpacking a summary.
        static DECODER: RefCell<GzDecoder<Cursor<Vec<u8>>>> = RefCell::new(GzDecoder::new(Cursor::default()));
    }

    let packed = base64::prelude::BASE64_STANDARD.decode(comment.strip_prefix("JS1:")?).ok()?;
    let mut json = Vec::with_capacity(1024);
    DECODER.with_borrow_mut(|decoder| {
        decoder.reset(Cursor::new(packed));
        decoder.take(LARGEST_SUMMARY).read_to_end(&mut json).ok()
    })?;
    Some(json)
}
