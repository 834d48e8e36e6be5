//! What the time between two samples of a job shows.

use std::collections::BTreeMap;

use crate::model::{GpuReading, Reading, RunningJob, Sample, Seconds};

/// By job id.
pub type Samples = BTreeMap<String, Sample>;

/// Of one core, however many the job has.
pub const STILL_CPU: f64 = 0.02;
/// A job can keep its GPUs busy with very little, so it must be stiller unless those read idle.
const STILL_CPU_BESIDE_GPUS: f64 = 0.002;
/// Bytes a second. A script that wakes each minute reads less, and one that starts short programs more.
const STILL_IO: f64 = 1024.0;
/// A little more than the timer's period.
const BETWEEN_PASSES: Seconds = Seconds(20 * 60);

#[derive(Clone, Copy, PartialEq)]
pub enum Interval {
    Still,
    AtWork,
    /// There is no earlier sample of this run, too long has passed since, or a counter fell.
    Unknown,
}

fn shows_all_work(job: &RunningJob, reading: Reading) -> bool {
    let reads_its_gpus =
        !job.shares_a_gpu && (job.gpus == 0 || job.gpu_reading != GpuReading::None);
    let is_up_to_date = reading.unreported_seconds <= STILL_CPU * BETWEEN_PASSES.as_f64();
    reads_its_gpus && is_up_to_date && !job.has_no_step && !job.is_marked_to_keep()
}

/// The sample to keep, and what has happened since the last.
pub fn track(
    last: Option<&Sample>,
    job: &RunningJob,
    reading: Reading,
    idle_for: Seconds,
) -> (Sample, Interval) {
    let ran = job.ran;
    let fresh = Sample {
        start: job.start,
        ran,
        reading,
        still_since: ran,
        gpus_unused_since: ran,
        sure_since: ran,
        was_missed: false,
        is_kept: false,
    };
    let Some(last) = last.filter(|last| last.start == job.start && last.ran <= ran) else {
        return (fresh, Interval::Unknown);
    };
    if reading.steps != last.reading.steps {
        return (fresh, Interval::AtWork);
    }

    let passed = Seconds(ran.0 - last.ran.0);
    let longest = idle_for.times(0.5).max(idle_for.min(BETWEEN_PASSES));
    let is_a_gap = last.was_missed || (passed > idle_for.times(0.5) && passed >= longest);
    // Across a long gap, an hour's work would pass for a trickle.
    let seconds = passed.min(longest).as_f64();
    let cpu = reading.cpu_seconds - last.reading.cpu_seconds;
    let io = reading.io_bytes.zip(last.reading.io_bytes).map_or(0.0, |(now, then)| now - then);
    let gpus_read_idle = match job.gpu_reading {
        GpuReading::Idle { gpus, .. } => gpus == job.gpus,
        _ => job.gpus == 0 && !job.shares_a_gpu,
    };
    let most_cpu = if gpus_read_idle { STILL_CPU } else { STILL_CPU_BESIDE_GPUS };

    let interval = match job.gpu_reading {
        _ if cpu > most_cpu * seconds || io > STILL_IO * seconds => Interval::AtWork,
        GpuReading::Busy | GpuReading::Spinning { .. } => Interval::AtWork,
        GpuReading::Idle { .. } if !gpus_read_idle => Interval::AtWork,
        GpuReading::Missing => Interval::Unknown,
        _ if is_a_gap || cpu < 0.0 || io < 0.0 => Interval::Unknown,
        _ => Interval::Still,
    };
    let gpus_stay_unused = job.gpu_reading == GpuReading::NeverUsed && !is_a_gap;
    // Where reading is not counted, only the CPU time that it takes can show it.
    let could_be_reading = reading.io_bytes.is_none() && cpu > STILL_CPU_BESIDE_GPUS * seconds;
    let is_sure = interval == Interval::Still && !could_be_reading && shows_all_work(job, reading);
    let sample = Sample {
        sure_since: if is_sure { last.sure_since } else { ran },
        still_since: if interval == Interval::Still { last.still_since } else { ran },
        gpus_unused_since: if gpus_stay_unused { last.gpus_unused_since } else { ran },
        ..fresh
    };
    (sample, interval)
}
