//! The people of the demo, and what each of them runs in each week.

use crate::model::Period;
use crate::model::made_up::{JobPattern, MadeUpJob};

pub const ACCOUNTS: [&str; 4] = ["physics", "genomics", "vision", "climate"];
pub const DEAF: &str = "ben";
pub const EXEMPT: &str = "erin";

struct Person {
    user: &'static str,
    account: &'static str,
    story: &'static str,
    /// Their pattern and their number of jobs, by the week's number.
    week: fn(i32) -> (JobPattern, u32),
}

const fn cpu(
    name: &'static str,
    cores: u32,
    busy: f64,
    gib: u32,
    peak_gib: f64,
    hours: f64,
) -> JobPattern {
    let limit_hours = (hours * 2.0) as u32 + 1;
    JobPattern {
        name,
        cores,
        busy,
        gib,
        peak_gib,
        hours,
        limit_hours,
        gpus: 0,
        gpu_use: 0.0,
        mpi: false,
        array: false,
    }
}

const TINY: JobPattern = JobPattern { array: true, ..cpu("score", 1, 0.9, 1, 0.3, 0.004) };
const TRAINING: JobPattern =
    JobPattern { gpus: 1, gpu_use: 0.85, ..cpu("train", 16, 7.0, 96, 41.0, 9.0) };

const CAST: [Person; 7] = [
    Person {
        user: "ana",
        account: "climate",
        story: "runs a serial program on 32 cores, and improves at once",
        week: |week| {
            (
                if week < 2 {
                    cpu("regrid", 32, 0.99, 16, 2.9, 5.0)
                } else {
                    cpu("regrid", 1, 0.99, 6, 2.9, 5.0)
                },
                if week < 2 { 12 } else { 60 },
            )
        },
    },
    Person {
        user: DEAF,
        account: "physics",
        story: "ignores every message, and is escalated",
        week: |_| (cpu("lattice", 48, 6.0, 96, 14.0, 7.0), 16),
    },
    Person {
        user: "chloe",
        account: "genomics",
        story: "goes on holiday, which counts neither way",
        week: |week| {
            (
                cpu("assemble", 8, 7.2, if week < 9 { 240 } else { 64 }, 26.0, 6.0),
                if (3..7).contains(&week) { 0 } else { 14 },
            )
        },
    },
    Person {
        user: "dev",
        account: "genomics",
        story: "bundles his tiny jobs, and later relapses",
        week: |week| {
            if (2..10).contains(&week) {
                (JobPattern { hours: 0.8, limit_hours: 2, ..TINY }, 8)
            } else {
                (TINY, 1600)
            }
        },
    },
    Person {
        user: EXEMPT,
        account: "physics",
        story: "is exempt for a scaling study",
        week: |_| (cpu("scaling", 64, 14.0, 64, 9.0, 2.0), 10),
    },
    Person {
        user: "farid",
        account: "vision",
        story: "blocks GPUs with memory until he is reminded",
        week: |week| {
            (if (3..7).contains(&week) { JobPattern { gib: 480, ..TRAINING } } else { TRAINING }, 8)
        },
    },
    Person {
        user: "gita",
        account: "vision",
        story: "has just begun to leave GPUs idle",
        week: |week| {
            (
                if week < 11 {
                    TRAINING
                } else {
                    JobPattern { name: "finetune", gpus: 4, gpu_use: 0.14, ..TRAINING }
                },
                6,
            )
        },
    },
];

/// People who do nothing wrong.
const OTHERS: [&str; 18] = [
    "hana", "ivan", "jun", "kofi", "lena", "mei", "noor", "omar", "pia", "quinn", "ravi", "sara",
    "tomas", "uma", "vera", "wen", "yara", "zoe",
];
const GOOD_PATTERNS: [JobPattern; 4] = [
    JobPattern { mpi: true, ..cpu("md", 64, 59.0, 128, 84.0, 4.0) },
    cpu("align", 16, 13.0, 60, 44.0, 3.0),
    TRAINING,
    JobPattern { mpi: true, ..cpu("ocean", 32, 28.0, 120, 70.0, 6.0) },
];

pub fn stories() -> impl Iterator<Item = (&'static str, &'static str)> {
    CAST.iter().map(|person| (person.user, person.story))
}

pub fn jobs(week: i32, period: Period) -> Vec<MadeUpJob> {
    let mut random = fastrand::Rng::with_seed(week.unsigned_abs().into());
    let cast = CAST.iter().map(|person| (person.user, person.account, (person.week)(week)));
    let others: Vec<_> = OTHERS
        .iter()
        .enumerate()
        .map(|(at, user)| (*user, ACCOUNTS[at % 4], (GOOD_PATTERNS[at % 4], random.u32(3..22))))
        .collect();
    let (mut id, mut jobs) = (480_000 + u64::from(week.unsigned_abs()) * 10_000, Vec::new());
    for (user, account, (pattern, count)) in cast.chain(others) {
        let first = id;
        for task in 1..=count {
            let end = random.i64(period.from + 86_400..period.to);
            let (name, array) = if pattern.array {
                (pattern.name.to_owned(), Some((first, task)))
            } else {
                (format!("{}_{task:02}", pattern.name), None)
            };
            jobs.push(MadeUpJob {
                id,
                array,
                user: user.into(),
                account: account.into(),
                name,
                ..pattern.job(end, &mut random)
            });
            id += 1;
        }
    }
    jobs
}
