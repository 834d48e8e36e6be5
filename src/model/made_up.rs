//! A made-up job, for the demo and for benchmarks. Each scheduler can write its record.

use fastrand::Rng;

use super::Timestamp;

/// What someone runs again and again.
#[derive(Clone, Copy, Default)]
pub struct JobPattern {
    pub name: &'static str,
    pub cores: u32,
    pub busy: f64,
    pub gib: u32,
    pub peak_gib: f64,
    pub hours: f64,
    pub limit_hours: u32,
    pub gpus: u32,
    pub gpu_use: f64,
    pub mpi: bool,
    pub array: bool,
}

/// One job, on one node.
#[derive(Default)]
pub struct MadeUpJob {
    pub id: u64,
    /// The array's id and the task's number.
    pub array: Option<(u64, u32)>,
    pub user: String,
    pub account: String,
    pub name: String,
    pub pattern: JobPattern,
    pub node: u32,
    pub submit: Timestamp,
    pub start: Timestamp,
    pub end: Timestamp,
    pub cpu_seconds: u64,
    pub peak_kib: u64,
    pub failed: bool,
}

impl JobPattern {
    /// One run of it, with figures that vary a little. The caller gives it an id and names.
    pub fn job(self, end: Timestamp, random: &mut Rng) -> MadeUpJob {
        let mut near = |value: f64, spread: f64| value * (1.0 - spread * random.f64());
        let limit = f64::from(self.limit_hours) * 3600.0;
        let elapsed = near(self.hours * 3600.0 * 1.2, 0.35).min(limit).max(1.0) as i64;
        let cpu_seconds = (near(self.busy, 0.06) * elapsed as f64).ceil() as u64;
        let peak_kib = near(self.peak_gib * 1_048_576.0, 0.15) as u64;

        let node = random.u32(1..=if self.gpus > 0 { 16 } else { 200 });
        let start = end - elapsed;
        let wait = 20_000f64.powf(random.f64()) as i64;
        let failed = random.u8(..25) == 0;

        MadeUpJob {
            pattern: self,
            node,
            submit: start - wait,
            start,
            end,
            cpu_seconds,
            peak_kib,
            failed,
            ..MadeUpJob::default()
        }
    }
}

impl MadeUpJob {
    pub fn partition(&self) -> &'static str {
        if self.pattern.gpus > 0 { "gpu" } else { "cpu" }
    }

    pub fn host(&self) -> String {
        format!("{}{:03}", self.partition(), self.node)
    }

    pub fn has_timed_out(&self) -> bool {
        self.elapsed() >= u64::from(self.pattern.limit_hours) * 3600
    }

    pub fn elapsed(&self) -> u64 {
        self.end.abs_diff(self.start)
    }
}

/// `HH:MM:SS`.
pub fn clock(seconds: u64) -> String {
    format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}
