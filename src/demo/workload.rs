//! A seeded stream of realistic jobs: a few users run most of them, each has a handful of patterns,
//! some of those are wasteful, and jobs come in bursts and arrays.

use std::num::NonZeroU32;

use fastrand::Rng;

use crate::model::Period;
use crate::model::made_up::{JobPattern, MadeUpJob};

const PROGRAMS: [&str; 20] = [
    "md", "relax", "bwa_mem", "align", "train", "infer", "wrf", "cfd", "fit", "mcmc", "dock",
    "blast", "gatk", "dft", "regrid", "render", "sweep", "assemble", "nbody", "post",
];

/// How many of their latest patterns a user goes back to.
const PATTERNS_IN_USE: usize = 8;

/// How much the jobs differ from one another.
#[derive(Clone, Copy, Default)]
pub struct Variety {
    /// No name shares anything with another.
    pub unique_names: bool,
    /// About so many jobs share a user, name and request. `None` for as many as there are.
    pub family_size: Option<NonZeroU32>,
}

pub struct Workload {
    random: Rng,
    patterns: Vec<Vec<JobPattern>>,
    period: Period,
    total: u64,
    made: u64,
    variety: Variety,
    /// Jobs since the last new pattern.
    repeats: u32,
    burst: Burst,
}

/// Jobs that one user submitted together.
#[derive(Clone, Copy, Default)]
struct Burst {
    user: usize,
    pattern: JobPattern,
    first_id: u64,
    left: u32,
}

fn pattern(random: &mut Rng) -> JobPattern {
    let cores = [1, 1, 1, 2, 4, 4, 8, 8, 16, 32, 64][random.usize(..11)];
    let gpus = if random.u8(..10) == 0 { [1, 1, 2, 4][random.usize(..4)] } else { 0 };
    let gib = (cores * [1, 2, 4, 4, 8, 32][random.usize(..6)]).min(256);
    let hours = if random.u8(..12) == 0 { 0.006 } else { 0.05 * 200f64.powf(random.f64()) };
    let part = |random: &mut Rng| {
        if random.u8(..12) == 0 { 0.03 + random.f64() * 0.2 } else { 0.6 + random.f64() * 0.38 }
    };
    JobPattern {
        name: PROGRAMS[random.usize(..PROGRAMS.len())],
        cores,
        busy: f64::from(cores) * part(random),
        gib,
        peak_gib: f64::from(gib) * part(random),
        hours,
        limit_hours: (hours * 1.3) as u32 + [1, 2, 4, 24][random.usize(..4)],
        gpus,
        gpu_use: part(random),
        mpi: cores >= 8 && gpus == 0 && random.bool(),
        array: cores <= 4 && random.bool(),
    }
}

impl Workload {
    pub fn new(seed: u64, users: u32, total: u64, period: Period, variety: Variety) -> Self {
        let mut random = Rng::with_seed(seed);
        let patterns = (0..users)
            .map(|_| (0..random.u8(2..=8)).map(|_| pattern(&mut random)).collect())
            .collect();
        Self {
            random,
            patterns,
            period,
            total,
            made: 0,
            variety,
            repeats: 0,
            burst: Burst::default(),
        }
    }

    fn start_burst(&mut self, first_id: u64) {
        let user = (self.random.f64().powi(2) * self.patterns.len() as f64) as usize;
        let pattern = self.next_pattern(user);
        let left = if pattern.array { self.random.u32(2..12) } else { 1 };
        self.repeats = self.repeats.saturating_add(left);
        self.burst = Burst { user, pattern, first_id, left };
    }

    fn next_pattern(&mut self, user: usize) -> JobPattern {
        let own = &mut self.patterns[user];
        let Some(size) = self.variety.family_size.filter(|size| self.repeats >= size.get()) else {
            return own[self.random.usize(..own.len())];
        };

        self.repeats -= size.get();
        let new = pattern(&mut self.random);
        own.insert(0, new);
        own.truncate(PATTERNS_IN_USE);
        new
    }

    fn job_name(&mut self, pattern: JobPattern) -> String {
        let random = &mut self.random;
        match random.u8(..4) {
            _ if self.variety.unique_names => (0..12).map(|_| random.char('g'..='z')).collect(),
            _ if pattern.array => pattern.name.to_owned(),
            0 => format!("{}_{}", pattern.name, random.u16(..)),
            1 => format!("{}_SRR{:07}", pattern.name, random.u32(..9_999_999)),
            2 => format!("{}-{:07x}7", pattern.name, random.u32(..1 << 28)),
            // This would make two families of one pattern.
            _ if self.variety.family_size.is_some() => pattern.name.to_owned(),
            _ => format!("{}.sh", pattern.name),
        }
    }
}

impl Iterator for Workload {
    type Item = MadeUpJob;

    /// In order of ending.
    fn next(&mut self) -> Option<MadeUpJob> {
        if self.made == self.total {
            return None;
        }

        let id = 1_000_000 + self.made;
        if self.burst.left == 0 {
            self.start_burst(id);
        }
        let Burst { user, pattern, first_id, .. } = self.burst;

        let length = (self.period.to - self.period.from) as f64;
        let end = self.period.from + (length * self.made as f64 / self.total as f64) as i64;
        self.made += 1;
        self.burst.left -= 1;

        Some(MadeUpJob {
            id,
            array: pattern.array.then(|| (first_id, (id - first_id) as u32 + 1)),
            user: format!("user{user:04}"),
            account: format!("lab{:03}", user / 8),
            name: self.job_name(pattern),
            ..pattern.job(end, &mut self.random)
        })
    }
}
