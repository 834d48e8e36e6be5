//! Asking a scheduler about the jobs that it is running.

use std::io::{BufRead, BufReader, Read};
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, bail, ensure};

use super::settings::ClusterSettings;
use crate::input::{self, command};
use crate::model::{Bytes, Calendar, Reading, RunningJob, Seconds, Timestamp};

const LONGEST_CALL: Seconds = Seconds(120);
/// In bytes. The largest sites' answers are a fraction of this, and what is kept of one fits in memory.
const LARGEST_ANSWER: u64 = 128 << 20;
const LONGEST_LINE: u64 = 1 << 20;

/// A scheduler's running jobs.
pub trait Queue: Sync {
    /// Suspended ones too, and each with its reading if that comes with the list.
    fn running(&self, asking: &Asking) -> Result<Vec<RunningJob>>;

    /// Why it lists only this user's own, if it does.
    fn hides_jobs(&self, _: &Asking) -> Option<String> {
        None
    }

    /// Whether readings take calls of their own, and so are had only for some jobs.
    fn samples_apart(&self) -> bool {
        false
    }

    /// Takes those. It fails if it may not, and returns what kept it from some.
    fn sample(&self, _: &Asking, _: &mut [&mut RunningJob]) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// The words of a command that shows a job, and of one that ends it and no other.
    fn how_to_look(&self, id: &str, settings: &ClusterSettings) -> Vec<String>;
    fn how_to_cancel(&self, id: &str, settings: &ClusterSettings) -> Vec<String>;
    /// And of one by which its owner marks it to be kept.
    fn how_to_keep(&self, id: &str, settings: &ClusterSettings) -> Vec<String>;
}

/// One pass of questions to a cluster.
#[derive(Clone, Copy)]
pub struct Asking<'a> {
    pub settings: &'a ClusterSettings,
    pub calendar: &'a Calendar,
    pub now: Timestamp,
    /// No call runs past this.
    pub deadline: Instant,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct TooSlow(String);

impl Asking<'_> {
    /// Hands on each line of a program's output as it comes, and returns its complaints.
    pub(super) fn lines(&self, command: &mut Command, take: impl FnMut(&str)) -> Result<String> {
        self.lines_despite(&[], command, take)
    }

    /// The same for a program that also fails with complaints that are `harmless`.
    pub(super) fn lines_despite(
        &self,
        harmless: &[&str],
        command: &mut Command,
        mut take: impl FnMut(&str),
    ) -> Result<String> {
        let program = command.get_program().to_string_lossy().into_owned();
        let left = self.deadline.saturating_duration_since(Instant::now()).as_secs_f64().ceil();
        let limit = Seconds(left as u32).min(LONGEST_CALL).min(self.settings.time_limit());
        if limit.0 == 0 {
            bail!(TooSlow(format!("there was no time left for {program}")));
        }

        let finished = command::run(command, limit, |output| {
            let (mut answer, mut line) = (BufReader::new(output).take(LARGEST_ANSWER), Vec::new());
            while answer
                .by_ref()
                .take(LONGEST_LINE)
                .read_until(b'\n', &mut line)
                .is_ok_and(|read| read > 0)
            {
                take(&input::text(line.strip_suffix(b"\n").unwrap_or(&line)));
                line.clear();
            }
            answer.limit() > 0
        })?;
        ensure!(
            finished.output,
            "{program} printed more than {}, which no cluster's jobs come to",
            Bytes(LARGEST_ANSWER)
        );
        let is_harmless = |line: &str| harmless.iter().any(|words| line.contains(words));
        let only_grumbles = !finished.stderr.is_empty() && finished.stderr.lines().all(is_harmless);
        match finished.failure(limit) {
            Some(failure) if finished.status.is_none() => {
                bail!(TooSlow(format!("{program} {failure}")))
            }
            Some(failure) if !only_grumbles => bail!("{program} {failure}"),
            _ => Ok(finished.stderr),
        }
    }
}

/// More running jobs than any cluster has.
pub(super) const MOST_JOBS: usize = 200_000;

/// Whether it can stand in a command, and be taken for nothing but one job.
pub(super) fn is_one_job(id: &str) -> bool {
    id.starts_with(|c: char| c.is_ascii_digit())
        && !id.contains("[]")
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-[]".contains(&byte))
}

/// Work that was started by ssh escapes the count. So a job on several hosts is measured only once it
/// has used more than one host could have given it.
pub(super) fn if_all_hosts_count(
    reading: Reading,
    job: &RunningJob,
    on_one_host: u32,
) -> Option<Reading> {
    let from_one_host = f64::from(on_one_host) * job.ran.as_f64();
    (on_one_host >= job.cores || reading.cpu_seconds > from_one_host).then_some(reading)
}

pub(super) fn words(all: &[&str]) -> Vec<String> {
    all.iter().map(|word| (*word).to_owned()).collect()
}
