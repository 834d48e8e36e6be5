//! The arguments that say which records to read.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;

use super::{Context, Ending, refuse};
use crate::model::{Bytes, Period, Seconds, Week, text};
use crate::scheduler::{self, ClusterSettings, Format, Query, Records, Source};

#[derive(clap::Args)]
#[command(next_help_heading = "Records")]
pub struct Input {
    /// Accounting files, folders or globs; - is standard input [default: the configured clusters,
    /// else this host's scheduler]
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// slurm, pbs, gridengine, lsf or swf [default: detected]
    #[arg(long)]
    format: Option<Format>,
    /// The columns of sacct output that has no header
    #[arg(long, value_delimiter = ',', value_name = "A,B,...")]
    columns: Vec<String>,
    /// The scheduler's listing of nodes, partitions or complexes; may be repeated
    #[arg(long, value_name = "FILE")]
    nodes: Vec<PathBuf>,
    /// The memory that comes with a core, such as 4G
    #[arg(long, value_name = "SIZE")]
    memory_per_core: Option<Bytes>,
    /// Only this configured cluster; with files, the cluster that they are from
    #[arg(long, value_name = "NAME")]
    cluster: Option<String>,
    /// Read all of each file, even where it looks to be outside the period
    #[arg(long)]
    read_all: bool,
    /// Threads for parsing [default: every core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl Input {
    pub fn threads(&self) -> usize {
        self.threads.or(std::thread::available_parallelism().ok()).map_or(1, usize::from)
    }

    /// The clusters to read. Their names are empty where the records must supply them.
    pub fn clusters(&self, context: &Context) -> Result<Vec<ClusterSettings>> {
        let configured = &context.config.clusters;
        let mut clusters = configured.clone();
        clusters.retain(|cluster| self.cluster.as_ref().is_none_or(|name| *name == cluster.name));
        let names = || {
            configured.iter().map(|cluster| cluster.name.as_str()).collect::<Vec<_>>().join(", ")
        };
        if clusters.is_empty() && !configured.is_empty() {
            return Err(refuse(format!(
                "no cluster of that name is configured; there are: {}",
                names()
            )));
        }
        if !self.files.is_empty() && clusters.len() > 1 {
            clusters.retain(|cluster| self.format.is_some() && cluster.format == self.format);
            if clusters.len() != 1 {
                return Err(refuse(format!(
                    "say with --cluster which cluster these files are from: {}",
                    names()
                )));
            }
        }
        if clusters.is_empty() {
            let found = if self.files.is_empty() {
                scheduler::local::find()
            } else {
                Some(ClusterSettings::default())
            };
            let found = found.ok_or_else(|| {
                refuse("there are no records to read: no file was given, no [[cluster]] is configured, and no scheduler was found on this host. Give an accounting file, or try `jobaudit demo`")
            })?;
            clusters
                .push(ClusterSettings { name: self.cluster.clone().unwrap_or_default(), ..found });
        }
        for cluster in &mut clusters {
            if !self.files.is_empty() {
                cluster.files.clone_from(&self.files);
            }
            if !self.columns.is_empty() {
                cluster.columns.clone_from(&self.columns);
            }
            cluster.nodes.extend(self.nodes.iter().cloned());
            cluster.format = self.format.or(cluster.format);
            cluster.memory_per_core = self.memory_per_core.or(cluster.memory_per_core);
            cluster.read_all |= self.read_all;
            if cluster.is_live() && !cluster.asks_slurm() {
                return Err(refuse(format!(
                    "the cluster {} has no `files`, and only Slurm can be asked directly; set them, or give a file",
                    cluster.name
                )));
            }
        }
        Ok(clusters)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Period")]
pub struct When {
    /// Jobs that ended in this week, such as 2026-W51 [default: all that is in files; last week
    /// from a scheduler]
    #[arg(long, conflicts_with_all = ["from", "to"])]
    week: Option<Week>,
    /// Jobs that ended at or after this date or time
    #[arg(long, value_name = "DATE")]
    from: Option<String>,
    /// Jobs that ended before this date or time
    #[arg(long, value_name = "DATE")]
    to: Option<String>,
}

impl When {
    /// `None` if no period was named.
    fn period(&self, context: &Context, live: bool) -> Result<Option<Period>> {
        let calendar = &context.config.calendar;
        let moment = |text: &Option<String>| {
            text.as_deref().map(|text| calendar.parse(text)).transpose().map_err(refuse)
        };
        let mut period = match (self.week, moment(&self.from)?, moment(&self.to)?) {
            (Some(week), ..) => calendar.period(week, week),
            (None, None, None) => return Ok(None),
            (None, from, to) => {
                let to = to.unwrap_or(if live { context.now + 1 } else { Period::ALWAYS.to });
                Period { from: from.unwrap_or(if live { to - 7 * 86_400 } else { 0 }), to }
            }
        };
        if period.from >= period.to {
            return Err(refuse(
                "the period is empty: --from must be before --to, which is itself left out",
            ));
        }
        if live {
            period.to = period.to.min(context.now + 60);
        }
        Ok(Some(period))
    }
}

/// What a command that reads jobs is told.
#[derive(clap::Args)]
pub struct Selection {
    #[command(flatten)]
    pub input: Input,
    /// Judge the usage of jobs that ran at least this long [default: 10m]
    #[arg(long, value_name = "TIME", help_heading = "Records")]
    min_runtime: Option<Seconds>,
    #[command(flatten)]
    when: When,
}

impl Selection {
    pub fn settings(&self, context: &Context) -> crate::audit::Settings {
        let settings = context.config.audit.clone();
        crate::audit::Settings {
            min_runtime: self.min_runtime.unwrap_or(settings.min_runtime),
            ..settings
        }
    }

    /// Each cluster with its query. `default` is the period for a source, if none was named.
    pub fn sources_with(
        &self,
        context: &Context,
        default: impl Fn(&ClusterSettings) -> Period,
    ) -> Result<Vec<(Source, Query)>> {
        let open = |cluster: ClusterSettings| {
            let period =
                self.when.period(context, cluster.is_live())?.unwrap_or_else(|| default(&cluster));
            Ok((
                Source::open(cluster, &context.config.calendar)?,
                Query::new(period, self.input.threads()),
            ))
        };
        self.input.clusters(context)?.into_iter().map(open).collect()
    }

    pub fn sources(&self, context: &Context) -> Result<Vec<(Source, Query)>> {
        let last_week = context.this_week() - 1;
        let last_week = context.config.calendar.period(last_week, last_week);
        self.sources_with(
            context,
            |cluster| if cluster.is_live() { last_week } else { Period::ALWAYS },
        )
    }
}

/// Reads each source. One that cannot be read does not stop the others; its error is returned.
pub fn read_each(
    sources: &[(Source, Query)],
    mut read: impl FnMut(&Source, &Query) -> Result<()>,
) -> Result<Vec<String>> {
    let mut failures = Vec::new();
    for (source, query) in sources {
        match read(source, query) {
            Err(error) if sources.len() > 1 && !error.is::<std::io::Error>() => {
                failures.push(format!("{}: {error:#}", source.settings.name))
            }
            outcome => outcome?,
        }
    }
    Ok(failures)
}

pub fn warn_of_skips(records: &Records) {
    records.problems.iter().for_each(|problem| tracing::warn!("skipped {problem}"));
    if records.unreadable() > 0 {
        let unreadable = text::count(records.unreadable(), "record");
        tracing::warn!(
            "{unreadable} could not be read: {}. Mend those lines, or save the log again",
            records.summary()
        );
    }
}

/// Logs what went wrong in a read, and `notes` that the output had no place for.
pub fn conclude(
    records: &Records,
    mut failures: Vec<String>,
    notes: impl IntoIterator<Item = String>,
) -> Ending {
    warn_of_skips(records);
    notes.into_iter().for_each(|note| tracing::info!("{note}"));
    failures.extend(records.failures.iter().cloned());
    if records.unreadable() > 0 && records.unreadable() == records.read + records.passed_over {
        failures.push("no record could be read; check --format and --columns".into());
    } else if records.used == 0 && failures.is_empty() {
        tracing::warn!(
            "no finished job was found ({}); check the files and the period. Unless --week or --from says otherwise, a live scheduler is asked about last week",
            records.summary()
        );
    }
    Ending::after(&failures)
}

/// Whether there is anything to show, rather than only an error.
pub fn read_anything(records: &Records, failures: &[String]) -> bool {
    records.read > 0 || (failures.is_empty() && records.failures.is_empty())
}
