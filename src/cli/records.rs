//! The arguments of the commands that read accounting records.

use std::path::PathBuf;

use anyhow::Result;

use super::shared::{Output, SelectionArgs};
use crate::commands::{Context, Ending, Selection, audit, backtest, fix, job, jobs, me, stats};
use crate::render::Screen;
use crate::scheduler::Keep;

/// Show findings, with no settings, database or mail needed
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit audit sacct.txt --nodes nodes.txt
  jobaudit audit /var/spool/pbs/server_priv/accounting --week 2026-W51 --json")]
pub struct Audit {
    /// Show every finding and user, not just the worst
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    output: Output,
}

impl Audit {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        audit::run(&self.selection.into(), self.all, self.output.form(), context, screen)
    }
}

/// List the jobs as they were understood
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit jobs sacct.txt --user ana
  zcat accounting.gz | jobaudit jobs - --csv > jobs.csv")]
pub struct Jobs {
    /// Only this user's
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// Also list repeats, and jobs that never started or have not ended
    #[arg(long)]
    every_record: bool,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    output: Output,
}

impl Jobs {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let keep = if self.every_record { Keep::EveryRecord } else { Keep::Finished };
        jobs::run(
            &self.selection.into(),
            self.user.as_deref(),
            keep,
            self.output.form(),
            context,
            screen,
        )
    }
}

/// Sum up jobs, run time, wait, slots, efficiency and cost
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit stats accounting --by user
  jobaudit stats /var/spool/pbs/server_priv/accounting --by instancetype --from 2026-12-01")]
pub struct Stats {
    /// user, account, partition, qos, cluster, state, day, week, month, or a site resource
    #[arg(long, value_name = "KEY", default_value = "all")]
    by: String,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    output: Output,
}

impl Stats {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        stats::run(&self.selection.into(), &self.by, self.output.form(), context, screen)
    }
}

/// Show what jobs or arrays used of what they held, and what to change
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit job 4711 4712
  jobaudit job 4711_3 sacct.txt")]
pub struct Job {
    /// As the scheduler writes it; an array's own id covers all its tasks. More ids may follow
    id: String,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    output: Output,
}

impl Job {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let mut selection = Selection::from(self.selection);
        let is_an_id = |word: &mut PathBuf| {
            let text = word.to_string_lossy();
            let (number, rest) =
                text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
            let goes_on_like_one = rest.is_empty() || rest.starts_with(['_', '.', '[', '+', ',']);
            !number.is_empty()
                && goes_on_like_one
                && !text.contains(['/', '*', '?'])
                && !word.exists()
        };
        let more =
            selection.input.files.extract_if(.., is_an_id).map(|id| id.display().to_string());
        let lists: Vec<_> = [self.id].into_iter().chain(more).collect();
        let ids: Vec<_> = lists.iter().flat_map(|list| each_id(list)).map(str::to_owned).collect();
        job::run(&ids, &selection, self.output.form(), context, screen)
    }
}

/// A comma in brackets is part of an array's range.
fn each_id(list: &str) -> impl Iterator<Item = &str> {
    let mut in_brackets = false;
    list.split_terminator(move |sign| {
        in_brackets = sign == '[' || (in_brackets && sign != ']');
        sign == ',' && !in_brackets
    })
}

/// Show your own jobs as the weekly run would judge them
///
/// With no files and no period, it covers last week and this week so far, and for a page the last
/// eight weeks.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit me
  jobaudit me --from 2026-11-01 --html jobs.html")]
pub struct Me {
    /// Whose jobs [default: yours]
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// Write a page to explore them; - is standard output
    #[arg(long, value_name = "FILE", conflicts_with_all = ["json", "csv"])]
    html: Option<PathBuf>,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    output: Output,
}

impl Me {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        me::run(
            &self.selection.into(),
            self.user,
            self.html.as_deref(),
            self.output.form(),
            context,
            screen,
        )
    }
}

/// Show the advice for a job script as a diff, or make the change
///
/// It finds the script's recent jobs by their name: the one that it gives them, or else its file's.
/// Only directives change. It exits with 1, and says why, when it has no job to go by or the change
/// would not be safe.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit fix job.sh
  jobaudit fix job.sh --write
  jobaudit fix job.sh sacct.txt --user ana")]
pub struct Fix {
    /// The script, with its #SBATCH, #PBS, #$ or #BSUB lines
    script: PathBuf,
    /// Whose jobs [default: yours]
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// Go by this job of the script, whatever its name
    #[arg(long, value_name = "ID")]
    job: Option<String>,
    /// Edit the script in place
    #[arg(long)]
    write: bool,
    #[command(flatten)]
    selection: SelectionArgs,
}

impl Fix {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let Self { script, user, job, write, selection } = self;
        let wanted = fix::Wanted { script: &script, user, job, write };
        fix::run(&wanted, &selection.into(), context, screen)
    }
}

/// Measure how safe and how useful memory advice would have been on a log
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit backtest last-year.txt.gz
  jobaudit backtest last-year.txt.gz --per-job --csv")]
pub struct Backtest {
    /// List each advised job, as JSON unless --csv is given
    #[arg(long)]
    per_job: bool,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    output: Output,
}

impl Backtest {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        backtest::run(&self.selection.into(), self.per_job, self.output.form(), context, screen)
    }
}
