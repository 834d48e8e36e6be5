//! What runs used, as integer sums and extremes, so that adding them up in any order is the same.

use serde::{Deserialize, Serialize};

use crate::model::{Bytes, Seconds, Span};

/// Parts of a whole are counted in millionths.
pub const WHOLE: f64 = 1e6;

/// A figure that the runs' class does not have is 0.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Usage {
    pub jobs: u64,
    pub seconds: u64,
    pub longest: Seconds,
    pub span: Span,
    /// Counting no more cores than were held.
    pub cpu_milliseconds: u64,
    /// Each run's busy cores, rounded up, times its length.
    pub needed_core_seconds: u64,
    pub least_busy_millicores: u32,
    pub most_busy_millicores: u32,
    /// Each run's peak, up to what it held, times its length.
    pub peak_kib_seconds: u64,
    pub least_peak: Bytes,
    pub peak: Bytes,
    /// The least that a request spread evenly over its nodes had to be.
    pub even_peak: Bytes,
    /// As a job has these two.
    pub peak_with_files: Bytes,
    pub resident_peak: Bytes,
    /// In millionths, as are the next two.
    pub gpu_use_seconds: u64,
    pub most_gpu_use: u32,
    /// The part of its nodes that a run needed for nothing, times its length.
    pub idle_node_seconds: u64,
    pub gpu_memory_peak: Bytes,
    pub gpu_memory_in_all: Bytes,
    pub gpu_spin_seconds: u64,
}

impl Usage {
    #[inline]
    pub fn add(&mut self, other: &Self) {
        let add = |sum: &mut u64, more: u64| *sum = sum.saturating_add(more);
        add(&mut self.jobs, other.jobs);
        add(&mut self.seconds, other.seconds);
        add(&mut self.cpu_milliseconds, other.cpu_milliseconds);
        add(&mut self.needed_core_seconds, other.needed_core_seconds);
        add(&mut self.peak_kib_seconds, other.peak_kib_seconds);
        add(&mut self.gpu_use_seconds, other.gpu_use_seconds);
        add(&mut self.idle_node_seconds, other.idle_node_seconds);
        add(&mut self.gpu_spin_seconds, other.gpu_spin_seconds);

        self.least_busy_millicores = self.least_busy_millicores.min(other.least_busy_millicores);
        self.least_peak = self.least_peak.min(other.least_peak);

        self.span = self.span.and(other.span);
        self.longest = self.longest.max(other.longest);
        self.most_busy_millicores = self.most_busy_millicores.max(other.most_busy_millicores);
        self.peak = self.peak.max(other.peak);
        self.even_peak = self.even_peak.max(other.even_peak);
        self.peak_with_files = self.peak_with_files.max(other.peak_with_files);
        self.resident_peak = self.resident_peak.max(other.resident_peak);
        self.most_gpu_use = self.most_gpu_use.max(other.most_gpu_use);
        self.gpu_memory_peak = self.gpu_memory_peak.max(other.gpu_memory_peak);
        self.gpu_memory_in_all = self.gpu_memory_in_all.max(other.gpu_memory_in_all);
    }

    pub fn hours(&self) -> f64 {
        self.seconds as f64 / 3600.0
    }

    pub fn cpu_hours(&self) -> f64 {
        self.cpu_milliseconds as f64 / 3.6e6
    }

    pub fn peak_gib_hours(&self) -> f64 {
        self.peak_kib_seconds as f64 / (1024.0 * 1024.0 * 3600.0)
    }

    /// For one GPU of those held.
    pub fn gpu_use_hours(&self) -> f64 {
        self.gpu_use_seconds as f64 / WHOLE / 3600.0
    }
}
