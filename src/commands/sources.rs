//! What `me`, `job` and `fix` start from: what is published, and the records that the caller can read.

use anyhow::Result;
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
        let published = user.and_then(|user| Own::read(folder, user));

        let can_stand_in = published.is_some() && selection.when.is_open();
        let open = |cluster: ClusterSettings| match &published {
            Some(own) if selection.input.nodes.is_empty() => {
                own.open(cluster, &config.calendar, *now)
            }
            _ => Cluster::open(cluster, &config.calendar),
        };
        let wanted = selection.with_periods(context, default)?;
        let is_closed = can_stand_in && wanted.iter().any(|(it, _)| !it.has_readable_files());
        let readable = wanted.into_iter().filter(|_| !is_closed);
        let mut clusters = match readable.map(|(it, query)| Ok((open(it)?, query))).collect() {
            Err::<_, anyhow::Error>(_) if can_stand_in => Vec::new(),
            opened => opened?,
        };
        let _copies = copy_pipes(&mut clusters)?;
        Ok(Self { published, clusters, settings: selection.settings(context), now: *now, _copies })
    }

    pub fn asking<'a>(&'a self, cluster: &'a Cluster, query: &'a Query) -> Asking<'a> {
        let (settings, published) = (&self.settings, self.published.as_ref());
        Asking { cluster, query, settings, published, now: self.now }
    }
}
