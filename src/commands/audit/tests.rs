//! That `audit --json` depends on the jobs alone: not on their order, the threads, or the memory.

use std::path::Path;

use anyhow::{Context, Result};
use fastrand::Rng;

use crate::config::Config;
use crate::demo::workload::{Variety, Workload};
use crate::input::blocks::BLOCK;
use crate::model::made_up::{JobPattern, MadeUpJob};
use crate::model::{ANY_NAME, Period};
use crate::records::Query;
use crate::report::audit::json::Audit;
use crate::report::reading::overview::Overview;
use crate::scheduler::made_up::LogWriter;
use crate::scheduler::{Cluster, Format};

const MONDAY: i64 = 1_735_516_800;
const WEEK: i64 = 7 * 86_400;
const WEEKS: i64 = 3;
const PLENTY: usize = 1 << 30;
/// Threads and bytes. A group takes hundreds of bytes and a log has hundreds of groups, so the
/// small budgets spill many times, and a budget of nothing spills after every block.
const WAYS_TO_READ: [(usize, usize); 6] =
    [(1, PLENTY), (1, 0), (2, 40_000), (3, PLENTY), (7, 200_000), (16, 20_000)];
/// With no floors, nearly every sum is in the output.
const SETTINGS: &str = r#"
timezone = "UTC"
[rules]
low-cpu = { min_waste = 0, min_share = 0 }
low-memory = { min_waste = 0, min_share = 0 }
low-gpu = { min_waste = 0, min_share = 0 }
gpu-hoarding = { min_waste = 0, min_share = 0 }
long-time-limit = { min_waste = 0, min_share = 0 }
short-jobs = { min_waste = 0, min_share = 0 }
"#;

/// Each week, two wasteful runs under each of so many names. All last as long, so that the worst
/// of them are ties.
fn under_many_names(user: &str, names: u8, random: &mut Rng) -> Vec<MadeUpJob> {
    let pattern = JobPattern {
        cores: 32,
        busy: 1.0,
        gib: 16,
        peak_gib: 2.0,
        hours: 2.0,
        limit_hours: 4,
        ..JobPattern::default()
    };
    let mut jobs = Vec::new();
    for week in 0..WEEKS {
        for name in (0..names).chain(0..names) {
            let end = MONDAY + week * WEEK + random.i64(86_400..WEEK);
            let letters = [name / 16, name % 16].map(|digit| char::from(b'g' + digit));
            jobs.push(MadeUpJob {
                id: u64::from(names) * 100_000 + jobs.len() as u64,
                user: user.into(),
                account: format!("lab{}", name % 2),
                name: format!("run_{}", String::from_iter(letters)),
                submit: end - 7300,
                start: end - 7200,
                cpu_seconds: 7200,
                ..pattern.job(end, random)
            });
        }
    }
    jobs
}

/// In order of ending.
fn jobs(random: &mut Rng) -> Vec<MadeUpJob> {
    let period = Period { from: MONDAY, to: MONDAY + WEEKS * WEEK };
    let mut jobs =
        Vec::from_iter(Workload::new(random.u64(..), 20, 2000, period, Variety::default()));
    jobs.extend(under_many_names("at_the_limit", 100, random));
    jobs.extend(under_many_names("just_over", 101, random));
    jobs.extend(under_many_names("far_over", 160, random));
    jobs.sort_by_key(|job| job.end);
    jobs
}

/// A log's header, and the rows of each job.
struct Log {
    header: Vec<u8>,
    jobs: Vec<Vec<u8>>,
}

impl Log {
    /// Some jobs are there twice alike, and some have a copy that lacks half of the CPU time.
    fn with_duplicates(writer: &LogWriter, seed: u64) -> Result<Self> {
        let mut log = Self { header: Vec::new(), jobs: Vec::new() };
        writer.write(&mut log.header, [], true)?;

        let made = || jobs(&mut Rng::with_seed(seed));
        let mut random = Rng::with_seed(seed);
        for (job, mut copy) in made().into_iter().zip(made()) {
            log.add(writer, job)?;
            if random.bool() {
                copy.cpu_seconds /= 2;
            }
            if random.u8(..10) == 0 {
                log.add(writer, copy)?;
            }
        }
        Ok(log)
    }

    fn add(&mut self, writer: &LogWriter, job: MadeUpJob) -> Result<()> {
        let mut rows = Vec::new();
        writer.write(&mut rows, [job], true)?;
        self.jobs.push(rows.split_off(self.header.len()));
        Ok(())
    }

    fn bytes(&self) -> Vec<u8> {
        [self.header.clone(), self.jobs.concat()].concat()
    }
}

fn audit(config: &Config, log: &Path, threads: usize, budget: usize) -> Result<Audit> {
    let mut cluster = config.clusters.first().context("no cluster")?.clone();
    cluster.files = vec![log.into()];
    cluster.read_all = true;
    let cluster = Cluster::open(cluster, &config.calendar)?;

    let mut settings = config.audit.clone();
    settings.memory_budget = budget;
    let mut overview = Overview::default();
    overview.read(&cluster, &Query::new(Period::ALWAYS, threads), &settings)?;
    Ok(Audit::from(&overview))
}

fn assert_has_the_hard_cases(audit: &Audit) {
    let is_folded = |user: &str| {
        let own = audit.findings.iter().filter(|finding| finding.user == user);
        own.flat_map(|finding| &finding.advice).any(|advice| advice.family == ANY_NAME)
    };
    assert_eq!(["at_the_limit", "just_over", "far_over"].map(is_folded), [false, true, true]);
    assert!(audit.records.read > audit.records.used + 100, "too few duplicates");
    assert!(audit.findings.len() > 30);
    assert!(audit.findings.iter().any(|finding| finding.week != audit.findings[0].week));
}

/// Shows only the place where they part, as each has thousands of lines.
fn assert_same(expected: &str, found: &str, how: &str) {
    let alike = expected.lines().zip(found.lines()).take_while(|(a, b)| a == b).count();
    let around = |json: &str| {
        Vec::from_iter(json.lines().skip(alike.saturating_sub(12)).take(20)).join("\n")
    };
    assert!(expected == found, "{how}: expected\n{}\nfound\n{}", around(expected), around(found));
}

fn assert_one_answer(format: Format, seed: u64) -> Result<()> {
    let writer = LogWriter::of(format)?;
    let config =
        Config::parse(&format!("{SETTINGS}{}files = \"log\"", writer.cluster_settings()), None)?;
    let mut log = Log::with_duplicates(&writer, seed)?;
    assert!(log.bytes().len() > 10 * BLOCK);

    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, log.bytes())?;
    let in_order = audit(&config, file.path(), 1, PLENTY)?;
    assert_has_the_hard_cases(&in_order);
    let expected = serde_json::to_string_pretty(&in_order)?;

    let mut random = Rng::with_seed(seed);
    for (round, (threads, budget)) in WAYS_TO_READ.into_iter().enumerate() {
        match round {
            0 => log.jobs.reverse(),
            _ => random.shuffle(&mut log.jobs),
        }
        std::fs::write(&file, log.bytes())?;
        let found = serde_json::to_string_pretty(&audit(&config, file.path(), threads, budget)?)?;
        assert_same(&expected, &found, &format!("{threads} threads and {budget} bytes"));
    }
    Ok(())
}

#[test]
fn slurm_jobs_give_one_answer_however_they_are_read() -> Result<()> {
    assert_one_answer(Format::Slurm, 1)
}

#[test]
fn pbs_jobs_give_one_answer_however_they_are_read() -> Result<()> {
    assert_one_answer(Format::Pbs, 2)
}

#[test]
fn grid_engine_jobs_give_one_answer_however_they_are_read() -> Result<()> {
    assert_one_answer(Format::GridEngine, 3)
}

#[test]
fn lsf_jobs_give_one_answer_however_they_are_read() -> Result<()> {
    assert_one_answer(Format::Lsf, 4)
}
