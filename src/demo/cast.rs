//! The people of the demo, and what each of them runs in each week.

use std::collections::BTreeSet;

use super::students;
use crate::model::Period;
use crate::model::made_up::{JobPattern, MadeUpJob};

pub const ACCOUNTS: [&str; 4] = ["physics", "genomics", "vision", "climate"];
pub const DEAF: &str = "ben";
pub const EXEMPT: &str = "erin";
pub const ASKED: &str = "ines";

struct Person {
    user: &'static str,
    account: &'static str,
    story: &'static str,
    /// What they run, by the week's number.
    week: fn(i32) -> Runs,
}

struct Runs {
    count: u32,
    pattern: JobPattern,
}

fn runs(count: u32, pattern: JobPattern) -> Runs {
    Runs { count, pattern }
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

const ASSEMBLY: JobPattern = cpu("assemble", 8, 7.2, 240, 26.0, 6.0);
const TINY: JobPattern = JobPattern { array: true, ..cpu("score", 1, 0.9, 1, 0.3, 0.004) };
const TRAINING: JobPattern =
    JobPattern { gpus: 1, gpu_use: 0.85, ..cpu("train", 16, 7.0, 96, 41.0, 9.0) };

const CAST: [Person; 7] = [
    Person {
        user: "ana",
        account: "climate",
        story: "runs a serial program on 32 cores, and improves at once",
        week: |week| match week {
            ..2 => runs(12, cpu("regrid", 32, 0.99, 16, 2.9, 5.0)),
            _ => runs(60, cpu("regrid", 1, 0.99, 6, 2.9, 5.0)),
        },
    },
    Person {
        user: DEAF,
        account: "physics",
        story: "ignores every message, and is escalated",
        week: |_| runs(16, cpu("lattice", 48, 6.0, 96, 14.0, 7.0)),
    },
    Person {
        user: "chloe",
        account: "genomics",
        story: "goes on holiday, which counts neither way",
        week: |week| match week {
            3..7 => runs(0, ASSEMBLY),
            9.. => runs(14, JobPattern { gib: 64, ..ASSEMBLY }),
            _ => runs(14, ASSEMBLY),
        },
    },
    Person {
        user: "dev",
        account: "genomics",
        story: "bundles his tiny jobs, and later relapses",
        week: |week| match week {
            2..10 => runs(8, JobPattern { hours: 0.8, limit_hours: 2, ..TINY }),
            _ => runs(1600, TINY),
        },
    },
    Person {
        user: EXEMPT,
        account: "physics",
        story: "is exempt for a scaling study",
        week: |_| runs(10, cpu("scaling", 64, 14.0, 64, 9.0, 2.0)),
    },
    Person {
        user: "farid",
        account: "vision",
        story: "blocks GPUs with memory until he is reminded",
        week: |week| match week {
            3..7 => runs(8, JobPattern { gib: 480, ..TRAINING }),
            _ => runs(8, TRAINING),
        },
    },
    Person {
        user: "gita",
        account: "vision",
        story: "has just begun to leave GPUs idle",
        week: |week| match week {
            ..11 => runs(6, TRAINING),
            _ => runs(6, JobPattern { name: "finetune", gpus: 4, gpu_use: 0.14, ..TRAINING }),
        },
    },
];

/// No smaller request would mend her jobs, so she gets no lines.
const STUCK: Person = Person {
    user: ASKED,
    account: "climate",
    story: "has jobs hang until their limit, and is asked why",
    week: |week| match week {
        ..10 => runs(0, HANGING),
        _ => runs(5, HANGING),
    },
};
const HANGING: JobPattern =
    JobPattern { limit_hours: 12, ..cpu("couple", 32, 0.02, 8, 5.0, 100.0) };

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
    CAST.iter().chain([&STUCK]).map(|person| (person.user, person.story))
}

/// `written_to` are those who have had a notice.
pub fn jobs(week: i32, period: Period, written_to: &BTreeSet<String>) -> Vec<MadeUpJob> {
    let mut random = fastrand::Rng::with_seed(week.unsigned_abs().into());

    let mut everyone = Vec::new();
    for person in &CAST {
        everyone.push((person.user, person.account, (person.week)(week)));
    }
    for (at, user) in OTHERS.into_iter().enumerate() {
        let own = runs(random.u32(3..22), GOOD_PATTERNS[at % GOOD_PATTERNS.len()]);
        everyone.push((user, ACCOUNTS[at % ACCOUNTS.len()], own));
    }

    let students = students::at_work(week, written_to);
    for (user, count, cores) in &students {
        everyone.push((
            user,
            students::ACCOUNT,
            runs(*count, cpu("thesis", *cores, 0.98, 4, 1.7, 6.0)),
        ));
    }

    everyone.push((STUCK.user, STUCK.account, (STUCK.week)(week)));

    let mut id = 480_000 + u64::from(week.unsigned_abs()) * 10_000;
    let mut jobs = Vec::new();
    for (user, account, Runs { count, pattern }) in everyone {
        let first_id = id;
        for task in 1..=count {
            let end = random.i64(period.from + 86_400..period.to);
            let name = if pattern.array {
                pattern.name.to_owned()
            } else {
                format!("{}_{task:02}", pattern.name)
            };
            jobs.push(MadeUpJob {
                id,
                array: pattern.array.then_some((first_id, task)),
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
