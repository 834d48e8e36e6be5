//! A group's longest runs, kept to be named in a message.
//!
//! Most groups are small, so most runs are kept, and few are ever looked at. They stay packed until
//! then, in a form whose bytes sort the longest first and ties by id.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::run::Run;
use super::usage::WHOLE;
use crate::model::{Bytes, Seconds, text};

/// A group that is small enough to be a rare exception keeps every run, to name them.
const SMALL_GROUP: u8 = 10;
/// A larger one keeps as many as a finding shows.
const KEPT_OF_A_LARGE_GROUP: usize = 5;
const LONGEST_NAME: usize = 80;
/// Room for about three.
const FIRST_BYTES: usize = 128;
/// No text has this byte, so it can end an id.
const END_OF_ID: u8 = 0xff;

#[derive(Clone, Debug)]
pub struct Sample {
    pub elapsed: Seconds,
    pub id: CompactString,
    pub name: CompactString,
    pub busy_cores: f64,
    /// From 0 to 1.
    pub gpu_use: f64,
    pub peak: Bytes,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Samples {
    /// Each with its length before it.
    packed: Vec<u8>,
    /// A shorter run than this cannot be one of them.
    shortest: Seconds,
    count: u8,
    is_of_a_large_group: bool,
}

impl Samples {
    #[inline(always)]
    pub fn offer(&mut self, run: &Run) {
        if run.job.elapsed >= self.shortest {
            self.push(run);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.packed.extend_from_slice(&other.packed);
        self.count += other.count;
        self.is_of_a_large_group |= other.is_of_a_large_group;
        self.thin();
    }

    /// The same ones in the same order, however the runs came.
    pub fn longest_first(&self) -> impl Iterator<Item = Sample> {
        let kept = if self.is_of_a_large_group { KEPT_OF_A_LARGE_GROUP } else { usize::MAX };
        self.sorted().into_iter().take(kept).filter_map(unpack)
    }

    pub fn weight(&self) -> usize {
        self.packed.capacity()
    }

    fn push(&mut self, run: &Run) {
        let (job, usage, packed) = (run.job, &run.usage, &mut self.packed);
        let (id, name) = (job.id_parts(), text::prefix(&job.name, LONGEST_NAME));
        let length = 4 + id.iter().map(|part| part.len()).sum::<usize>() + 1 + name.len() + 16;
        packed.reserve(if packed.is_empty() { FIRST_BYTES } else { 2 + length });

        packed.extend_from_slice(&(length as u16).to_le_bytes());
        packed.extend_from_slice(&(!job.elapsed.0).to_be_bytes());
        for part in id.into_iter().filter(|part| !part.is_empty()) {
            packed.extend_from_slice(part.as_bytes());
        }
        packed.push(END_OF_ID);
        packed.extend_from_slice(name.as_bytes());
        packed.extend_from_slice(&usage.most_busy_millicores.to_le_bytes());
        packed.extend_from_slice(&usage.most_gpu_use.to_le_bytes());
        packed.extend_from_slice(&usage.peak.0.to_le_bytes());
        self.count += 1;
        self.thin();
    }

    fn sorted(&self) -> Vec<&[u8]> {
        let (mut all, mut rest) = (Vec::with_capacity(self.count.into()), &self.packed[..]);
        while let Some((length, after)) = rest.split_first_chunk()
            && let Some((sample, after)) =
                after.split_at_checked(u16::from_le_bytes(*length).into())
        {
            all.push(sample);
            rest = after;
        }
        // The first four bytes nearly always decide.
        all.sort_unstable_by_key(|sample| (std::cmp::Reverse(elapsed_of(sample)), *sample));
        all
    }

    #[inline(always)]
    fn thin(&mut self) {
        if self.count > SMALL_GROUP {
            self.keep_the_longest();
        }
    }

    fn keep_the_longest(&mut self) {
        let mut packed = Vec::with_capacity(self.packed.capacity());
        let mut shortest = Seconds(0);
        for sample in self.sorted().into_iter().take(KEPT_OF_A_LARGE_GROUP) {
            packed.extend_from_slice(&(sample.len() as u16).to_le_bytes());
            packed.extend_from_slice(sample);
            shortest = elapsed_of(sample);
        }
        *self = Self {
            packed,
            shortest,
            count: KEPT_OF_A_LARGE_GROUP as u8,
            is_of_a_large_group: true,
        };
    }
}

fn elapsed_of(sample: &[u8]) -> Seconds {
    Seconds(sample.first_chunk().map_or(0, |bytes| !u32::from_be_bytes(*bytes)))
}

fn unpack(sample: &[u8]) -> Option<Sample> {
    let (rest, peak) = sample.get(4..)?.split_last_chunk()?;
    let (rest, gpu_use) = rest.split_last_chunk()?;
    let (rest, busy_millicores) = rest.split_last_chunk()?;
    let mut texts = rest.split(|byte| *byte == END_OF_ID).map(CompactString::from_utf8_lossy);
    Some(Sample {
        elapsed: elapsed_of(sample),
        id: texts.next()?,
        name: texts.next()?,
        busy_cores: f64::from(u32::from_le_bytes(*busy_millicores)) / 1000.0,
        gpu_use: f64::from(u32::from_le_bytes(*gpu_use)) / WHOLE,
        peak: Bytes(u64::from_le_bytes(*peak)),
    })
}
