//! Which records a command reads.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;

use super::context::Context;
use super::dates::{self, WeekName};
use super::ending::refuse;
use crate::model::{Bytes, Period, Seconds};
use crate::records::Query;
use crate::scheduler::{Cluster, ClusterSettings, Format};
use crate::{audit, scheduler};

/// Where records come from. What is given here takes the place of the settings.
#[derive(Default)]
pub struct Input {
    pub files: Vec<PathBuf>,
    pub format: Option<Format>,
    pub columns: Vec<String>,
    pub nodes: Vec<PathBuf>,
    pub memory_per_core: Option<Bytes>,
    pub cluster: Option<String>,
    pub read_all: bool,
    pub threads: Option<NonZeroUsize>,
}

impl Input {
    pub fn threads(&self) -> usize {
        self.threads.or(std::thread::available_parallelism().ok()).map_or(1, usize::from)
    }

    /// The clusters to read. Their names are empty where the records must supply them.
    pub fn clusters(&self, context: &Context) -> Result<Vec<ClusterSettings>> {
        let configured = &context.config.clusters;
        let mut clusters = if configured.is_empty() {
            vec![self.unconfigured()?]
        } else {
            self.choose_from(configured)?
        };

        for cluster in &mut clusters {
            self.apply_to(cluster);
            if cluster.is_live() && !cluster.can_be_asked() {
                return Err(refuse(format!(
                    "the cluster {} has no `files`, and only Slurm can be asked directly; set them, or give a file",
                    cluster.name
                )));
            }
        }
        Ok(clusters)
    }

    /// The cluster behind the given files, or else this host's.
    fn unconfigured(&self) -> Result<ClusterSettings> {
        let found = if self.files.is_empty() {
            scheduler::local::find()
        } else {
            Some(ClusterSettings::default())
        };
        let Some(found) = found else {
            return Err(refuse(
                "there are no records to read: no file was given, no [[cluster]] is configured, and no \
                 scheduler was found on this host. Give an accounting file, or try `jobaudit demo`",
            ));
        };
        Ok(ClusterSettings { name: self.cluster.clone().unwrap_or_default(), ..found })
    }

    fn choose_from(&self, configured: &[ClusterSettings]) -> Result<Vec<ClusterSettings>> {
        let names: Vec<_> = configured.iter().map(|cluster| cluster.name.as_str()).collect();
        let names = names.join(", ");

        let mut clusters = configured.to_vec();
        clusters.retain(|cluster| self.cluster.as_ref().is_none_or(|name| *name == cluster.name));
        if clusters.is_empty() {
            return Err(refuse(format!(
                "no cluster of that name is configured; there are: {names}"
            )));
        }

        // Files are from one cluster, and their format may be enough to tell which.
        if !self.files.is_empty() && clusters.len() > 1 {
            clusters.retain(|cluster| self.format.is_some() && cluster.format == self.format);
            if clusters.len() != 1 {
                return Err(refuse(format!(
                    "say with --cluster which cluster these files are from: {names}"
                )));
            }
        }
        Ok(clusters)
    }

    fn apply_to(&self, cluster: &mut ClusterSettings) {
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
    }
}

/// The period that was asked for, with its ends as they were typed.
pub struct When {
    pub week: Option<WeekName>,
    pub from: Option<String>,
    pub to: Option<String>,
}

impl When {
    pub fn is_open(&self) -> bool {
        self.week.is_none() && self.from.is_none() && self.to.is_none()
    }

    /// `None` if no period was named.
    fn period(&self, context: &Context, live: bool) -> Result<Option<Period>> {
        let calendar = &context.config.calendar;
        let moment = |text: &Option<String>| {
            text.as_deref().map(|text| dates::moment(text, context)).transpose()
        };
        let week = self.week.map(|name| name.week(context));
        let mut period = match (week, moment(&self.from)?, moment(&self.to)?) {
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
pub struct Selection {
    pub input: Input,
    pub min_runtime: Option<Seconds>,
    pub when: When,
}

impl Selection {
    pub fn settings(&self, context: &Context) -> audit::Settings {
        let mut settings = context.config.audit.clone();
        settings.min_runtime = self.min_runtime.or(settings.min_runtime);
        settings
    }

    /// Each cluster's settings with its query. `default` is its period, if none was named.
    pub fn with_periods(
        &self,
        context: &Context,
        default: impl Fn(&ClusterSettings) -> Period,
    ) -> Result<Vec<(ClusterSettings, Query)>> {
        let with_query = |cluster: ClusterSettings| {
            let named = self.when.period(context, cluster.is_live())?;
            let period = named.unwrap_or_else(|| default(&cluster));
            Ok((cluster, Query::new(period, self.input.threads())))
        };
        self.input.clusters(context)?.into_iter().map(with_query).collect()
    }

    /// The same, ready to be read.
    pub fn open_with(
        &self,
        context: &Context,
        default: impl Fn(&ClusterSettings) -> Period,
    ) -> Result<Vec<(Cluster, Query)>> {
        let open =
            |(cluster, query)| Ok((Cluster::open(cluster, &context.config.calendar)?, query));
        self.with_periods(context, default)?.into_iter().map(open).collect()
    }

    /// Unless a period was named, files are read whole and a live scheduler is asked about last week.
    pub fn open(&self, context: &Context) -> Result<Vec<(Cluster, Query)>> {
        let last_week = context.this_week() - 1;
        let last_week = context.config.calendar.period(last_week, last_week);
        self.open_with(
            context,
            |cluster| if cluster.is_live() { last_week } else { Period::ALWAYS },
        )
    }
}
