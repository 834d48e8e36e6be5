//! GPUs, whole and divided, in a list of trackable (TRES) or generic (GRES) resources.

use super::values::count;
use crate::model::gpu::{self, GpuParts, slice_part};

/// Typed counts are part of the plain count, where there is one.
#[derive(Default)]
pub struct Gpus<'a> {
    plain: u32,
    typed: Vec<(&'a str, u32)>,
    plain_parts: GpuParts,
    typed_parts: GpuParts,
    /// Of those named, a whole card or else the largest slice, so that no share is understated.
    pub model: &'a str,
}

impl<'a> Gpus<'a> {
    /// Takes in an item such as `gres/gpu:a100`. Returns whether it was one of whole GPUs or slices.
    pub fn add(&mut self, name: &'a str, count: impl FnOnce() -> Option<u32>) -> bool {
        let name = name.strip_prefix("gres/").unwrap_or(name);
        let (kind, model) = name.split_once(':').unwrap_or((name, ""));
        let parts = if model.is_empty() { &mut self.plain_parts } else { &mut self.typed_parts };
        let add_to = |sum: u32, count: Option<u32>| sum.saturating_add(count.unwrap_or(0));
        match (kind, model) {
            ("gpu", "") => self.plain = add_to(self.plain, count()),
            ("gpu", _) => {
                self.typed.push((model, count().unwrap_or(0)));
                let size = |model| slice_part(model).unwrap_or(1.0);
                if self.model.is_empty() || size(model) >= size(self.model) {
                    self.model = model;
                }
            }
            ("shard", _) => parts.shards = add_to(parts.shards, count()),
            ("mps", _) => parts.mps = add_to(parts.mps, count()),
            _ => {}
        }
        kind == "gpu"
    }

    /// From a GRES list such as `gpu:a100:4(S:0-1),shard:8`.
    pub fn from_gres(list: &'a str) -> Self {
        let mut gpus = Self::default();
        for item in list.split(',').filter_map(|item| item.split('(').next()) {
            match item.rsplit_once(':').and_then(|(name, n)| Some((name, count(n)?))) {
                Some((name, count)) => gpus.add(name, || Some(count)),
                None => gpus.add(item, || Some(1)),
            };
        }
        gpus
    }

    /// As Slurm counts them: a slice is one.
    pub fn count(&self) -> u32 {
        self.plain.max(self.typed.iter().fold(0, |sum, (_, count)| sum.saturating_add(*count)))
    }

    pub fn parts(&self) -> GpuParts {
        let (plain, typed) = (self.plain_parts, self.typed_parts);
        GpuParts { shards: plain.shards.max(typed.shards), mps: plain.mps.max(typed.mps) }
    }

    pub fn has_slices(&self) -> bool {
        self.typed.iter().any(|(model, _)| slice_part(model).is_some())
    }

    pub fn cards(&self) -> u32 {
        if self.has_slices() { gpu::cards(self.typed.iter().copied()) } else { self.count() }
    }
}
