//! What a group keeps of its runs.

use std::cmp::Reverse;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::run::Run;
use super::usage::{Usage, WHOLE};
use crate::model::{Bytes, Seconds, text};

/// A group that is small enough to be a rare exception keeps every run, to name them.
const SMALL_GROUP: usize = 10;
/// A larger one keeps as many as a finding shows.
const SAMPLES_OF_A_LARGE_GROUP: usize = 5;
const LONGEST_NAME: usize = 80;

/// One of a group's longest runs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Sample {
    /// First, so that the longest sort first and ties go by id.
    elapsed: Reverse<Seconds>,
    pub id: CompactString,
    pub name: CompactString,
    busy_millicores: u32,
    gpu_use: u32,
    pub peak: Bytes,
}

impl Sample {
    fn of(run: &Run) -> Self {
        Self {
            elapsed: Reverse(run.job.elapsed),
            id: run.job.full_id(),
            name: text::prefix(&run.job.name, LONGEST_NAME).into(),
            busy_millicores: run.usage.most_busy_millicores,
            gpu_use: run.usage.most_gpu_use,
            peak: run.usage.peak,
        }
    }

    pub fn elapsed(&self) -> Seconds {
        self.elapsed.0
    }

    pub fn busy_cores(&self) -> f64 {
        f64::from(self.busy_millicores) / 1000.0
    }

    pub fn gpu_use(&self) -> f64 {
        f64::from(self.gpu_use) / WHOLE
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sums {
    pub usage: Usage,
    /// A shorter run than this cannot be one of the samples.
    shortest_sample: Seconds,
    /// Longest first, once [`Self::finish`] has run.
    pub samples: Vec<Sample>,
    /// Of its array tasks, in no order and with repeats.
    pub indices: Vec<u32>,
    /// The largest use of each of the scheme's resources.
    pub resource_peaks: Vec<f64>,
}

impl Sums {
    pub fn of(run: &Run, resource_peaks: Vec<f64>) -> Self {
        Self {
            usage: run.usage,
            shortest_sample: Seconds(0),
            samples: vec![Sample::of(run)],
            indices: run.job.array_index.into_iter().collect(),
            resource_peaks,
        }
    }

    #[inline]
    pub fn add(&mut self, run: &Run, resource_peaks: &[f64]) {
        self.usage.add(&run.usage);
        self.raise_peaks(resource_peaks);
        if run.job.elapsed >= self.shortest_sample {
            self.samples.push(Sample::of(run));
            self.thin_samples();
        }
        if let Some(index) = run.job.array_index {
            self.add_index(index);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.usage.add(&other.usage);
        self.raise_peaks(&other.resource_peaks);
        self.samples.extend(other.samples.iter().cloned());
        self.thin_samples();
        self.indices.extend(&other.indices);
    }

    /// Leaves the same samples, whatever the order that the runs came in.
    pub fn finish(&mut self) {
        self.samples.sort_unstable();
        if self.usage.jobs > SMALL_GROUP as u64 {
            self.samples.truncate(SAMPLES_OF_A_LARGE_GROUP);
            self.shortest_sample = self.samples.last().map_or(Seconds(0), Sample::elapsed);
        }
    }

    /// Roughly the bytes that it holds beyond its own.
    #[inline]
    pub fn weight(&self) -> usize {
        self.samples.capacity() * size_of::<Sample>() + self.indices.capacity() * size_of::<u32>()
    }

    #[inline]
    fn raise_peaks(&mut self, others: &[f64]) {
        for (peak, other) in self.resource_peaks.iter_mut().zip(others) {
            *peak = peak.max(*other);
        }
    }

    #[inline]
    fn thin_samples(&mut self) {
        if self.samples.len() > SMALL_GROUP {
            self.finish();
        }
    }

    /// Arrays that are submitted again repeat their indices, which need not take room again.
    #[inline]
    fn add_index(&mut self, index: u32) {
        if self.indices.len() == self.indices.capacity() && self.indices.len() >= 256 {
            self.indices.sort_unstable();
            self.indices.dedup();
            self.indices.reserve(self.indices.len());
        }
        self.indices.push(index);
    }
}
