//! What a group keeps of its runs.

use serde::{Deserialize, Serialize};

use super::run::Run;
use super::samples::Samples;
use super::usage::Usage;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sums {
    pub usage: Usage,
    pub samples: Samples,
    /// Of its array tasks, in no order and with repeats.
    pub indices: Vec<u32>,
    /// The largest use of each of the scheme's resources.
    pub resource_peaks: Vec<f64>,
}

impl Sums {
    pub fn of(run: &Run, resource_peaks: Vec<f64>) -> Self {
        let mut samples = Samples::default();
        samples.offer(run);
        Self {
            usage: run.usage,
            samples,
            indices: run.job.array_index.into_iter().collect(),
            resource_peaks,
        }
    }

    #[inline(always)]
    pub fn add(&mut self, run: &Run, resource_peaks: &[f64]) {
        self.usage.add(&run.usage);
        self.raise_peaks(resource_peaks);
        self.samples.offer(run);
        if let Some(index) = run.job.array_index {
            self.add_index(index);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.usage.add(&other.usage);
        self.raise_peaks(&other.resource_peaks);
        self.samples.merge(&other.samples);
        self.indices.extend(&other.indices);
    }

    /// Roughly the bytes that it holds beyond its own.
    #[inline]
    pub fn weight(&self) -> usize {
        self.samples.weight() + self.indices.capacity() * size_of::<u32>()
    }

    #[inline]
    fn raise_peaks(&mut self, others: &[f64]) {
        for (peak, other) in self.resource_peaks.iter_mut().zip(others) {
            *peak = peak.max(*other);
        }
    }

    /// Arrays that are submitted again repeat their indices, which need not take room again.
    #[inline]
    fn add_index(&mut self, index: u32) {
        if self.indices.len() <= 16 && self.indices.contains(&index) {
            return;
        }
        if self.indices.len() == self.indices.capacity() && self.indices.len() >= 256 {
            self.indices.sort_unstable();
            self.indices.dedup();
            self.indices.reserve(self.indices.len());
        }
        self.indices.push(index);
    }
}
