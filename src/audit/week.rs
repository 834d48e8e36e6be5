//! What is known of a whole cluster's week.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::run::Run;
use crate::model::{NotJudged, Placement, Scheduler, Seconds, Totals};

const MOST_LIMITS: usize = 32;
const MOST_LISTED: usize = 5;
/// How many people must share a time limit before it is taken for a default.
const USERS_OF_A_DEFAULT: usize = 3;

/// What the week's jobs show of a partition.
#[derive(Clone, Debug, Default)]
pub struct PartitionWeek {
    pub records_gpus: bool,
    /// Some job held part of a node, so the site does not give whole nodes.
    pub shares_nodes: bool,
    /// The first few time limits, each with its families and its first few users.
    limits: Vec<(Seconds, u32, Vec<u32>)>,
}

impl PartitionWeek {
    pub fn note_limit(&mut self, limit: Seconds, user: u32) {
        let room = self.limits.len() < MOST_LIMITS;
        match self.limits.iter_mut().find(|(known, ..)| *known == limit) {
            Some((_, families, users)) => {
                *families += 1;
                if users.len() < USERS_OF_A_DEFAULT && !users.contains(&user) {
                    users.push(user);
                }
            }
            None if room => self.limits.push((limit, 1, vec![user])),
            None => {}
        }
    }

    /// The commonest limit, if several people have it: a default looks just like a choice.
    pub fn likely_default_limit(&self) -> Option<Seconds> {
        let (limit, _, users) =
            self.limits.iter().max_by_key(|(limit, families, _)| (*families, *limit))?;
        (users.len() >= USERS_OF_A_DEFAULT).then_some(*limit)
    }
}

/// CPUs, GPUs and memory.
type NodeKind = (u32, u32, Option<u64>);

fn kind(on: &Placement) -> NodeKind {
    let nodes = on.nodes.max(1);
    (on.cpus / nodes, on.gpus / nodes, on.memory.map(|memory| memory.0 / u64::from(nodes)))
}

/// Facts that rules need from beyond one user's jobs.
#[derive(Clone, Debug, Default)]
pub struct WeekFacts {
    /// By the partition's number.
    pub partitions: foldhash::HashMap<u32, PartitionWeek>,
    /// GPU models on which some job read above zero.
    pub busy_gpu_types: BTreeSet<String>,
    /// The kinds of node on which some job recorded a GPU.
    gpu_nodes_in_use: BTreeSet<NodeKind>,
    pub jobs_with_known_nodes: u64,
    pub jobs_on_gpu_nodes: u64,
    pub jobs_with_assumed_share: u64,
    pub has_time_limits: bool,
    pub has_gpu_memory: bool,
    pub has_resource_use: bool,
    /// By user number: core-hours, GiB-hours, GPU-hours and jobs. Kept only for `most_active`.
    pub activity: foldhash::HashMap<u32, [f32; 4]>,
    pub summary: WeekSummary,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Unjudged {
    pub jobs: u64,
    pub core_hours: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct WeekSummary {
    pub scheduler: Scheduler,
    pub users: u64,
    pub totals: Totals,
    pub not_judged: BTreeMap<NotJudged, Unjudged>,
    /// The first few jobs that may have been measured on one node only, as `id (user)`.
    pub possibly_unmeasured: Vec<String>,
    /// What was assumed, and which rules lacked their input.
    pub notes: BTreeSet<String>,
}

impl WeekSummary {
    pub fn add(&mut self, other: &Self) {
        self.totals.add(&other.totals);
        for (reason, theirs) in &other.not_judged {
            let ours = self.not_judged.entry(*reason).or_default();
            ours.jobs += theirs.jobs;
            ours.core_hours += theirs.core_hours;
        }
        let room = MOST_LISTED.saturating_sub(self.possibly_unmeasured.len());
        self.possibly_unmeasured.extend(other.possibly_unmeasured.iter().take(room).cloned());
    }
}

impl WeekFacts {
    #[inline]
    pub fn note(&mut self, run: &Run, partition: u32) -> &mut PartitionWeek {
        let job = run.job;
        self.summary.scheduler = job.request.scheduler;
        if let Some(reason) = run.not_judged {
            let unjudged = self.summary.not_judged.entry(reason).or_default();
            unjudged.jobs += 1;
            unjudged.core_hours += job.core_hours();
            let listed = &mut self.summary.possibly_unmeasured;
            if reason == NotJudged::PossiblyUnmeasured && listed.len() < MOST_LISTED {
                listed.push(format!("{} ({})", job.full_id(), job.user));
            }
        }
        let busy_gpu = job.gpu_use.is_some_and(|used| used > 0.0);
        if busy_gpu
            && self.busy_gpu_types.len() < 1000
            && !self.busy_gpu_types.contains(run.gpu_type)
        {
            self.busy_gpu_types.insert(run.gpu_type.to_owned());
        }
        if let Some(on) = run.placement.filter(|on| job.request.gpu_count() > 0 && on.nodes == 1) {
            self.gpu_nodes_in_use.insert(kind(&on));
        }
        self.jobs_with_known_nodes += u64::from(run.placement.is_some());
        self.jobs_on_gpu_nodes += u64::from(run.placement.is_some_and(|nodes| nodes.gpus > 0));
        self.jobs_with_assumed_share += u64::from(run.share.is_none());
        self.has_time_limits |= job.request.time_limit.is_some();
        self.has_gpu_memory |= job.gpu_memory_peak.is_some();
        let seen = self.partitions.entry(partition).or_default();
        seen.records_gpus |= job.request.gpu_count() > 0;
        seen.shares_nodes |= run.holds_whole_nodes() == Some(false);
        seen
    }

    pub fn records_gpus_on(&self, nodes: &Placement) -> bool {
        self.gpu_nodes_in_use.contains(&kind(nodes))
    }

    /// The users in the top `most` by any measure.
    pub fn most_active(&self, most: usize) -> foldhash::HashSet<u32> {
        let top = |measure: usize| {
            let mut ranked: Vec<_> =
                self.activity.iter().map(|(user, all)| (all[measure], *user)).collect();
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
            ranked.into_iter().take(most).filter(|(amount, _)| *amount > 0.0).map(|(_, user)| user)
        };
        (0..4).flat_map(top).collect()
    }
}
