//! The pipelines that someone has run with a workflow tool, and the answers for their steps.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::launcher::{self, Launched, UnitName};
use crate::model::{History, Job, Script, Timestamp};
use crate::records::Query;
use crate::scheduler::Cluster;

/// A step that last ran this long before the others is no longer part of its pipeline.
pub const SPAN: i64 = History::WEEKS as i64 * 7 * 86_400;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Pipeline {
    pub tool: String,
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

/// Takes jobs in any order.
#[derive(Default)]
pub struct Pipelines(BTreeMap<[String; 4], Pipeline>);

impl Pipelines {
    pub fn read(cluster: &Cluster, query: &Query) -> Result<Vec<Pipeline>> {
        let mut all = Self::default();
        let records = cluster.read(query, &mut |job| {
            all.add(job, cluster.name_for(job));
            Ok(())
        })?;
        // Advice from part of the records could be below a peak in the rest.
        if let Some(failure) = records.failures.first() {
            bail!("{failure}");
        }
        Ok(all.finish())
    }

    pub fn add(&mut self, job: &Job, cluster: &str) {
        let Some((by, UnitName::Exact(unit))) = launcher::recognise(job) else { return };
        let key = [by.name(), job.user, cluster, by.pipeline_of(job, unit)];
        let known = self.0.entry(key.map(str::to_owned)).or_default();
        let last = known.units.entry(unit.to_owned()).or_default();
        *last = job.end.max(*last);
        if job.end >= known.end {
            (known.job, known.end) = (job.full_id().into(), job.end);
        }
    }

    pub fn finish(self) -> Vec<Pipeline> {
        let named = |([tool, user, cluster, name], mut own): ([String; 4], Pipeline)| {
            own.drop_old_steps();
            Pipeline { tool, user, cluster, name, ..own }
        };
        self.0.into_iter().map(named).collect()
    }
}

impl Pipeline {
    pub fn is_the_same_as(&self, other: &Self) -> bool {
        (&self.tool, &self.name, &self.cluster) == (&other.tool, &other.name, &other.cluster)
    }

    /// Takes in the steps that only an earlier account of it has.
    pub fn absorb(&mut self, earlier: Self) {
        for (unit, end) in earlier.units {
            self.units.entry(unit).or_insert(end);
        }
        self.drop_old_steps();
    }

    fn drop_old_steps(&mut self) {
        self.units.retain(|_, last| self.end - *last <= SPAN);
    }

    /// When the step ended that has not run for longest.
    pub fn oldest_end(&self) -> Timestamp {
        self.units.values().copied().min().unwrap_or(self.end)
    }

    /// Whether jobs of this family on this cluster are one of its steps.
    pub fn has(&self, cluster: &str, stem: &str) -> bool {
        let is_its_own = |Launched { launcher, unit }: Launched| {
            launcher.name() == self.tool && unit.is_some_and(|unit| self.units.contains_key(unit))
        };
        cluster == self.cluster && Launched::from_stem(stem).is_some_and(is_its_own)
    }

    /// The answers for its steps, out of all its owner's.
    pub fn steps(&self, mut scripts: Vec<Script>) -> Vec<Script> {
        scripts.retain(|it| self.has(&it.cluster, &it.id.stem) && !it.is_replaced);
        scripts
    }
}
