//! Arguments that several commands take.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::dates::WeekName;
use super::{Input, Selection, When};
use crate::model::{Bytes, Seconds};
use crate::report::write::Form;
use crate::scheduler::Format;

#[derive(clap::Args)]
#[command(next_help_heading = "Records")]
pub struct InputArgs {
    /// Accounting files, folders or globs; - is standard input [default: the configured clusters,
    /// else this host's scheduler]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// slurm, pbs, gridengine, lsf or swf [default: detected]
    #[arg(long, hide_short_help = true)]
    format: Option<Format>,
    /// The columns of sacct output that has no header
    #[arg(long, value_delimiter = ',', value_name = "A,B,...", hide_short_help = true)]
    columns: Vec<String>,
    /// The scheduler's listing of nodes, partitions or complexes; may be repeated
    #[arg(long, value_name = "FILE")]
    nodes: Vec<PathBuf>,
    /// The memory that comes with a core, such as 4G
    #[arg(long, value_name = "SIZE", hide_short_help = true)]
    memory_per_core: Option<Bytes>,
    /// Only this configured cluster; with files, the cluster that they are from
    #[arg(long, value_name = "NAME")]
    cluster: Option<String>,
    /// Read all of each file, even where it looks to be outside the period
    #[arg(long, hide_short_help = true)]
    read_all: bool,
    /// Threads for parsing [default: every core]
    #[arg(long, value_name = "N", hide_short_help = true)]
    threads: Option<NonZeroUsize>,
}

impl From<InputArgs> for Input {
    fn from(args: InputArgs) -> Self {
        Self {
            files: args.files,
            format: args.format,
            columns: args.columns,
            nodes: args.nodes,
            memory_per_core: args.memory_per_core,
            cluster: args.cluster,
            read_all: args.read_all,
            threads: args.threads,
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Period")]
struct WhenArgs {
    /// Jobs that ended in this week: this, last, or one such as 2026-W51
    #[arg(long, conflicts_with_all = ["from", "to"])]
    week: Option<WeekName>,
    /// Jobs that ended from then on: a date, a time, today, yesterday, or 7d for a week ago
    #[arg(long, value_name = "DATE")]
    from: Option<String>,
    /// Jobs that ended before then
    #[arg(long, value_name = "DATE")]
    to: Option<String>,
}

/// What a command that reads jobs is told.
#[derive(clap::Args)]
pub struct SelectionArgs {
    #[command(flatten)]
    input: InputArgs,
    /// Judge the usage of jobs that ran at least this long [default: 10m, and 2m for the CPU time of 100 runs or more]
    #[arg(long, value_name = "TIME", help_heading = "Records", hide_short_help = true)]
    min_runtime: Option<Seconds>,
    #[command(flatten)]
    when: WhenArgs,
}

impl From<SelectionArgs> for Selection {
    fn from(args: SelectionArgs) -> Self {
        let WhenArgs { week, from, to } = args.when;
        Self {
            input: args.input.into(),
            min_runtime: args.min_runtime,
            when: When { week, from, to },
        }
    }
}

#[derive(clap::Args, Clone, Copy)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// One JSON object a line
    #[arg(long)]
    json: bool,
    /// Comma-separated values
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

impl Output {
    pub fn form(self) -> Form {
        match self {
            Self { json: true, .. } => Form::Json,
            Self { csv: true, .. } => Form::Csv,
            _ => Form::People,
        }
    }
}
