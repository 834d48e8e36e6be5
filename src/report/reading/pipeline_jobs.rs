//! The pipelines that someone has run with a workflow tool, and the answers for their steps.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::inspect::Asking;
use crate::launcher::{self, Launched, Launcher, UnitName};
use crate::model::{History, Script, Timestamp};
use crate::records::Query;
use crate::scheduler::Cluster;

/// A step that last ran this long before the others is no longer part of its pipeline.
pub const SPAN: i64 = History::WEEKS as i64 * 7 * 86_400;

#[derive(Default)]
pub struct Pipeline {
    /// What the records tell it from others by. It may be empty.
    pub name: String,
    pub user: String,
    pub cluster: String,
    /// The id of its latest job, and when that ended.
    pub job: String,
    pub end: Timestamp,
    /// When each of its steps last ended.
    pub units: BTreeMap<String, Timestamp>,
}

impl Pipeline {
    pub fn all(tool: &dyn Launcher, cluster: &Cluster, query: &Query) -> Result<Vec<Self>> {
        let mut all = BTreeMap::<_, Self>::new();
        let records = cluster.read(query, &mut |job| {
            let Some((by, UnitName::Exact(unit))) = launcher::recognise(job) else { return Ok(()) };
            if by.name() == tool.name() {
                let key = [job.user, cluster.name_for(job), by.pipeline_of(job, unit)];
                let known = all.entry(key.map(str::to_owned)).or_default();
                let last = known.units.entry(unit.to_owned()).or_default();
                *last = job.end.max(*last);
                if job.end >= known.end {
                    (known.job, known.end) = (job.full_id().into(), job.end);
                }
            }
            Ok(())
        })?;
        // Advice from part of the records could be below a peak in the rest.
        if let Some(failure) = records.failures.first() {
            bail!("{failure}");
        }
        let named = |([user, cluster, name], mut own): ([String; 3], Self)| {
            own.units.retain(|_, last| own.end - *last <= SPAN);
            Self { user, cluster, name, ..own }
        };
        Ok(all.into_iter().map(named).collect())
    }

    /// The answers for its steps, as `me` shows them.
    pub fn standing(&self, tool: &dyn Launcher, asking: Asking) -> Result<Vec<Script>> {
        let since = self.units.values().copied().min().unwrap_or(self.end);
        let is_its_own = |Launched { launcher, unit }: Launched| {
            launcher.name() == tool.name() && unit.is_some_and(|unit| self.units.contains_key(unit))
        };
        let mut all = asking.scripts(&self.user, since)?;
        all.retain(|it| {
            let is_a_step = Launched::from_stem(&it.id.stem).is_some_and(is_its_own);
            is_a_step && it.cluster == self.cluster && !it.is_replaced
        });
        Ok(all)
    }
}
