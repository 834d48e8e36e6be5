//! What a tally must tell apart, beyond what it always does.

use std::collections::BTreeMap;

use foldhash::HashSet;
use serde::Deserialize;

use super::label::Label;
use crate::model::{Job, JobScope, NamePattern, Prices, Seconds, State, hostlist};

/// The jobs that match any one of these.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct JobFilter {
    pub partitions: HashSet<String>,
    pub qos: HashSet<String>,
    pub accounts: HashSet<String>,
    pub users: HashSet<String>,
    pub job_names: Vec<NamePattern>,
    /// Single hosts.
    pub nodes: HashSet<String>,
}

impl JobFilter {
    pub fn matches(&self, job: &Job) -> bool {
        self.partitions.contains(job.partition)
            || self.qos.contains(job.qos)
            || self.accounts.contains(job.account)
            || self.users.contains(job.user)
            || self.job_names.iter().any(|pattern| pattern.matches(&job.name))
            || self.has_a_node_of(job)
    }

    /// Has `nodes` be single hosts, where they were lists.
    pub fn expand_nodes(&mut self) -> Result<(), String> {
        for list in std::mem::take(&mut self.nodes) {
            let listed = hostlist::each(&list, |host| self.nodes.extend([host.to_owned()]));
            listed.map_err(|error| format!("`exclude` has the nodes `{list}`: {error}"))?;
        }
        Ok(())
    }

    fn has_a_node_of(&self, job: &Job) -> bool {
        let mut found = false;
        if !self.nodes.is_empty() {
            let _ = hostlist::each(&job.hosts, |host| {
                let short = host.split('.').next().unwrap_or(host);
                found |= self.nodes.contains(host) || self.nodes.contains(short);
            });
        }
        found
    }
}

/// A site resource whose request and use are to be kept, by their names in the records.
#[derive(Clone, Debug, PartialEq)]
pub struct ResourceUse {
    pub requested: String,
    pub used: String,
}

#[derive(Clone, Debug, Default)]
pub struct Scheme {
    /// Usage is trusted from this length on.
    pub min_runtime: Seconds,
    /// CPU time alone is trusted from this length on, where there are enough runs.
    pub min_cpu_runtime: Seconds,
    /// No group has runs on both sides of one of these lengths.
    pub length_edges: Vec<Seconds>,
    /// No group has runs both inside and outside one of these.
    pub filters: Vec<JobFilter>,
    /// Nor of one of these, whatever their clusters. Their places follow those of the filters.
    pub scopes: Vec<JobScope>,
    /// The owner of each job that `watch` warned about, by its id. Runs of those that were cut short
    /// have the place after the scopes.
    pub warned: BTreeMap<String, String>,
    pub resources: Vec<ResourceUse>,
    pub prices: Prices,
    /// No group has runs with different values of this.
    pub label: Option<Label>,
    /// No group has runs that ended on both sides of a morning.
    pub by_morning: bool,
}

impl Scheme {
    /// Whether jobs must be read with their site resources.
    pub fn needs_resources(&self) -> bool {
        self.prices.node_hour.is_some()
            || !self.resources.is_empty()
            || self.label.as_ref().is_some_and(Label::is_a_resource)
    }

    /// The places of the filters and scopes that a job matches.
    #[inline(always)]
    pub(super) fn filters_matching(&self, job: &Job) -> Vec<u32> {
        if self.filters.is_empty() && self.scopes.is_empty() && self.warned.is_empty() {
            return Vec::new();
        }
        self.places_matching(job)
    }

    fn places_matching(&self, job: &Job) -> Vec<u32> {
        let in_filters = self.filters.iter().map(|filter| filter.matches(job));
        let in_scopes = self.scopes.iter().map(|scope| scope.has(job));
        let in_all = in_filters.chain(in_scopes).chain([self.was_cancelled_when_warned(job)]);
        let matching = in_all.zip(0..).filter(|(matches, _)| *matches);
        matching.map(|(_, place)| place).collect()
    }

    /// Some schedulers record a job that its owner ended as one that failed.
    fn was_cancelled_when_warned(&self, job: &Job) -> bool {
        matches!(job.state, State::Cancelled | State::Failed) && {
            let id = job.full_id();
            let whole_job = id.split('+').next().unwrap_or_default();
            self.warned.get(whole_job).is_some_and(|user| user == job.user)
        }
    }

    /// The places among `scopes` of those that a group's key has. The place after them is for `warned`.
    pub fn scopes_among<'k>(&self, filters: &'k [u32]) -> impl Iterator<Item = usize> + use<'k> {
        let first = self.filters.len();
        filters.iter().filter_map(move |place| (*place as usize).checked_sub(first))
    }
}
