//! How a run went, coarsely enough that many runs are alike.

use serde::{Deserialize, Serialize};

use crate::model::{NotJudged, State};

/// How many cores a run kept busy, on average.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Busy {
    /// Under 0.05.
    Idle,
    UnderHalf,
    /// Under 0.9.
    UnderOne,
    /// Up to 1.05, as helper threads can take a serial program a little past one core.
    One,
    Several,
}

impl Busy {
    #[inline]
    pub fn of(cores: f64) -> Self {
        match cores {
            ..0.05 => Self::Idle,
            ..0.5 => Self::UnderHalf,
            ..0.9 => Self::UnderOne,
            ..=1.05 => Self::One,
            _ => Self::Several,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum GpuReading {
    None,
    /// Which is also what a device that cannot report reads.
    Zero,
    AboveZero,
    /// Two sources contradict each other.
    Disputed,
}

impl GpuReading {
    pub fn is_sound(self) -> bool {
        matches!(self, Self::Zero | Self::AboveZero)
    }
}

/// Under an eighth, a quarter or a half of what was held, or more. A run that needed a quarter or
/// more is never in one band with a run that needed less than half as much.
#[inline]
pub fn band(used: f64, held: f64) -> u8 {
    u8::from(used * 8.0 >= held) + u8::from(used * 4.0 >= held) + u8::from(used * 2.0 >= held)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Class {
    pub state: State,
    pub not_judged: Option<NotJudged>,
    /// It is too short for sampled figures, and long enough for its CPU time.
    pub is_brief: bool,
    /// How many of the scheme's edges its length reaches.
    pub length: u8,
    /// The records give it no length, though its end is long after its start.
    pub lost_its_length: bool,
    /// `None` unless its CPU time can be trusted.
    pub busy: Option<Busy>,
    pub busy_band: u8,
    /// Whether it has any CPU time on record, trusted or not.
    pub has_cpu_time: bool,
    /// `None` if no peak was seen.
    pub peak_band: Option<u8>,
    /// Its peak fills its request, and may be file cache.
    pub is_full_of_cache: bool,
    /// It was recorded so, or failed with all its memory in use.
    pub ran_out_of_memory: bool,
    pub has_address_space: bool,
    pub gpu: GpuReading,
    pub idle_gpus: u8,
    pub has_gpu_memory: bool,
}

impl Class {
    /// Different for every class, and quicker to hash than its fields one by one.
    #[inline(always)]
    pub fn packed(&self) -> u128 {
        let Self {
            state,
            not_judged,
            is_brief,
            length,
            lost_its_length,
            busy,
            busy_band,
            has_cpu_time,
            peak_band,
            has_address_space,
            gpu,
            idle_gpus,
            has_gpu_memory,
            is_full_of_cache,
            ran_out_of_memory,
        } = *self;
        let not_judged = not_judged.map_or(u8::MAX, |reason| reason as u8);
        let busy = busy.map_or(u8::MAX, |busy| busy as u8);
        u128::from_le_bytes([
            state as u8,
            not_judged,
            is_brief.into(),
            length,
            lost_its_length.into(),
            busy,
            busy_band,
            has_cpu_time.into(),
            peak_band.unwrap_or(u8::MAX),
            has_address_space.into(),
            gpu as u8,
            idle_gpus,
            has_gpu_memory.into(),
            is_full_of_cache.into(),
            ran_out_of_memory.into(),
            0,
        ])
    }
}
