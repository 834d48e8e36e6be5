//! What `me`, `job` and `fix` start from: what is published, and the records that the caller can read.

use anyhow::{Context as _, Result, anyhow};
use tempfile::NamedTempFile;

use super::reading::copy_pipes;
use super::{Context, Selection};
use crate::audit;
use crate::model::{Period, Timestamp};
use crate::records::Query;
use crate::report::published::Own;
use crate::report::reading::asking::Asking;
use crate::scheduler::{Cluster, ClusterSettings};

pub struct Sources {
    pub published: Option<Own>,
    /// Empty if the records are closed to the caller, so that only what is published can answer.
    pub clusters: Vec<(Cluster, Query)>,
    /// All the clusters, where the logs or the listings of any are closed.
    pub closed: Vec<ClusterSettings>,
    pub settings: audit::Settings,
    now: Timestamp,
    _copies: Vec<NamedTempFile>,
}

impl Sources {
    /// `default` is the period for a cluster, if none was named.
    pub fn open(
        user: Option<&str>,
        selection: &Selection,
        context: &Context,
        default: impl Fn(&ClusterSettings) -> Period,
    ) -> Result<Self> {
        let Context { config, now, .. } = context;
        let folder = config.publish_dir.as_deref().filter(|_| selection.input.files.is_empty());
        let mut published = user.and_then(|user| Own::read(folder, user));
        if let Some((own, cluster)) = published.as_mut().zip(selection.input.cluster.as_deref()) {
            own.answers.keep_only(cluster);
        }

        let can_stand_in = published.is_some() && selection.input.nodes.is_empty();
        let open = |cluster: ClusterSettings| match &published {
            Some(own) if selection.input.nodes.is_empty() => {
                own.open(cluster, &config.calendar, *now)
            }
            _ => Cluster::open(cluster, &config.calendar),
        };
        let wanted = selection.with_periods(context, default)?;
        let all = Vec::from_iter(wanted.iter().map(|(cluster, _)| cluster.clone()));
        let opened = if can_stand_in && !all.iter().all(ClusterSettings::has_readable_files) {
            Err(anyhow!("the logs cannot be read"))
        } else {
            wanted.into_iter().map(|(cluster, query)| Ok((open(cluster)?, query))).collect()
        };
        let (mut clusters, closed) = match opened {
            Err(error) if can_stand_in => {
                tracing::debug!("going by what is published, as {error:#}");
                (Vec::new(), all)
            }
            opened => (opened?, Vec::new()),
        };
        let _copies = copy_pipes(&mut clusters)?;
        let settings = selection.settings(context);
        Ok(Self { published, clusters, closed, settings, now: *now, _copies })
    }

    /// Says that an answer is the published one. It fails if that is too old to edit a file by.
    pub fn go_by_published(&self, cluster: &str, context: &Context) -> Result<()> {
        let date = self.published.as_ref().and_then(|own| own.recent_date(cluster, self.now));
        let date = date.context(
            "your jobs cannot be read, and what is published of them is over eight days old. Tell the administrators",
        )?;
        let date = context.config.calendar.show(date);
        tracing::info!("This goes by your jobs up to {date}, as later ones cannot be read.");
        Ok(())
    }

    pub fn asking<'a>(&'a self, cluster: &'a Cluster, query: &'a Query) -> Asking<'a> {
        let (settings, published) = (&self.settings, self.published.as_ref());
        Asking { cluster, query, settings, published, now: self.now }
    }
}
