//! All that bears on a family, beyond its own runs.

use super::exempt::Exempt;
use super::family::{Family, InPipeline};
use super::recent::Recent;
use super::runs::is_stuck;
use crate::model::{
    Advised, Bytes, Caveat, DefaultMemory, FamilyWeek, Limits, ObservedPartition, PeakDoubt, Per,
    Placement, SiteFacts, SiteSetting, Week,
};
use crate::tally::Scheme;

/// What comes with a core when nothing says.
const ASSUMED_SHARE: Bytes = Bytes(4 << 30);
/// So many good runs show what a script needs, though it sometimes hangs.
const ENOUGH_TO_GO_BY: u64 = 10;

pub struct Context<'a> {
    pub week: Week,
    pub site: &'a SiteFacts,
    pub scheme: &'a Scheme,
    /// All that its jobs must keep to.
    pub limits: Limits,
    /// Its name's runs, this week's included.
    pub recent: Recent<'a>,
    /// What we have told the user to ask for under its name.
    pub advised: Vec<&'a Advised>,
    pub(super) partition: Option<&'a ObservedPartition>,
    pub(super) memory_per_core: Option<Bytes>,
    pub(super) exempt: Exempt<'a>,
    pub(super) chose_whole_nodes: bool,
}

impl<'a> Context<'a> {
    /// Its partition, as the week's jobs show it.
    pub fn partition(&self) -> Option<&ObservedPartition> {
        self.partition
    }

    pub fn known_share(&self, nodes: Option<Placement>) -> Option<Bytes> {
        self.memory_per_core.or_else(|| nodes?.memory_per_core())
    }

    /// The memory that comes with one physical core. None does where all of it is billed.
    pub fn share(&self, nodes: Option<Placement>) -> Bytes {
        self.known_share(nodes).unwrap_or(ASSUMED_SHARE)
    }

    /// Whether its memory is known to be no more than comes with so many physical cores.
    pub fn is_within_the_share_of(&self, cores: u32, family: &Family) -> bool {
        let share = self.known_share(family.placement).map(|each| each.times(cores.into()));
        family.request.memory <= share
    }

    pub fn share_caveat(&self, family: &Family) -> Option<Caveat> {
        self.known_share(family.placement).is_none().then_some(Caveat::ShareAssumed)
    }

    /// The memory that its jobs keep from others. `None` if its request reserves none here.
    pub fn reserved_memory(&self, family: &Family) -> Option<Bytes> {
        let request = &family.request;
        let reserves = !request.memory_request.stands_in || self.site.seen.stand_ins_reserve();
        if reserves { request.memory } else { None }
    }

    /// The most memory that so many of its nodes have, and that the site allows on them.
    pub fn most_memory(&self, family: &Family, nodes: u32) -> Option<Bytes> {
        let on_its_nodes = family.placement.and_then(|placed| placed.resized(nodes).memory);
        let with_the_most_cores = self.limits.most_memory_per_core.zip(self.limits.most_cores);
        let by_cores = with_the_most_cores.map(|(each, cores)| each.times(cores.into()));
        [on_its_nodes, self.limits.most_memory_on(nodes), by_cores].into_iter().flatten().min()
    }

    /// Whether any recent run with its amounts did the work, or a later attempt at one did.
    pub fn has_done_the_work(&self, family: &Family) -> bool {
        let is_alike = |runs: &FamilyWeek| {
            runs.size.amounts() == family.id.size.amounts() || family.is(InPipeline::Retried)
        };
        family.did_the_work()
            || self.recent.all().any(|runs| is_alike(runs) && runs.judged_jobs > 0)
    }

    /// Whether its runs that hung are few beside the recent ones that did the work with its amounts.
    pub fn mostly_works(&self, family: &Family) -> bool {
        let alike =
            self.recent.all().filter(|runs| runs.size.amounts() == family.id.size.amounts());
        let good: u64 = alike.map(|runs| u64::from(runs.judged_jobs)).sum();
        good >= ENOUGH_TO_GO_BY.max(family.jobs_that(is_stuck))
    }

    /// The most memory that its name is known to need.
    pub fn proven_need(&self, family: &Family) -> Option<Bytes> {
        self.recent.proven_need(self.site.peaks(), &family.request)
    }

    /// Whether peaks can miss spikes here, and its name has died for memory: lately, or at a figure
    /// that we then had to raise.
    pub fn peaks_have_misled(&self) -> bool {
        let was_raised =
            |advised: &&Advised| advised.replaced.is_some_and(|size| advised.memory > size.memory);
        self.site.peaks().miss_spikes()
            && (self.recent.all().any(|runs| runs.out_of_memory)
                || self.advised.iter().any(was_raised))
    }

    /// What its owner should know of the peak, beside an edit that `cuts_memory` or does not.
    pub fn peak_doubt(&self, family: &Family, cuts_memory: bool) -> Option<PeakDoubt> {
        let need = self.recent.need();
        if !cuts_memory {
            (self.proven_need(family) < need).then_some(PeakDoubt::Cache)
        } else if self.site.peaks().miss_spikes() {
            Some(PeakDoubt::Sampled)
        } else {
            (self.recent.possible_need() > need).then_some(PeakDoubt::StepsAddUp)
        }
    }

    /// Whether the records leave open what the written figure is multiplied by. A run that used more
    /// than that figure settles it.
    pub fn memory_is_uncertain(&self, family: &Family) -> bool {
        let request = &family.request;
        let was_multiplied = request.memory_parts() > 1 && family.peak() > request.written_memory();
        request.memory_request.assumed && !was_multiplied
    }

    /// Whether the site, and not the user, chose whole nodes. A user's own request for them looks the
    /// same, so it counts as their choice only where other jobs share nodes, or their script shows it.
    pub fn gives_whole_nodes(&self, family: &Family) -> bool {
        let shares_nodes = self.partition.is_some_and(|partition| partition.shares_nodes);
        let is_a_choice = shares_nodes || self.chose_whole_nodes;
        self.limits.whole_nodes
            || (family.was_widened() && !is_a_choice && !self.memory_explains_cores(family))
    }

    /// The default behind its whole nodes, if it held some that it need not have asked for.
    pub fn default_whole_nodes(&self, family: &Family) -> Option<SiteSetting> {
        let is_default = self.limits.whole_nodes_by_default == Some(true) && family.was_widened();
        is_default.then_some(SiteSetting::DefaultWholeNodes)
    }

    /// The fewest cores that the site lets so much memory go with.
    pub fn cores_to_cover(&self, memory: Option<Bytes>) -> Option<u32> {
        let cores = memory?.0.div_ceil(self.limits.most_memory_per_core?.0.max(1));
        Some(cores.min(u32::MAX.into()) as u32)
    }

    /// Whether it holds just the cores that the site would have added to cover its memory.
    pub fn memory_explains_cores(&self, family: &Family) -> bool {
        let request = &family.request;
        let rounding = request
            .rank_count()
            .max(request.node_count())
            .saturating_mul(family.threads_per_core());
        self.cores_to_cover(request.memory)
            .is_some_and(|cover| request.cores.abs_diff(cover) < rounding)
    }

    /// Whether the site gave it cores that it did not ask for, other than as whole nodes.
    pub fn added_cores(&self, family: &Family) -> bool {
        family.was_widened()
            && (family.holds_whole_nodes() != Some(true) || self.memory_explains_cores(family))
    }

    pub fn records_gpus(&self) -> bool {
        self.partition.is_some_and(|partition| partition.records_gpus)
    }

    /// Whether a job on these nodes may have held GPUs that the site does not record. Another job's
    /// GPU on the same kind of node, through any partition, shows that it does.
    pub fn may_hide_gpus(&self, nodes: Option<Placement>) -> bool {
        nodes.is_some_and(|on| {
            let hides_cards = !self.records_gpus() && !self.site.seen.records_gpus_on(&on);
            on.gpus > 0 && (hides_cards || self.may_hide_parts_of(on))
        })
    }

    /// A site may hand out shards and record only whole GPUs.
    pub fn may_hide_parts_of(&self, nodes: Placement) -> bool {
        !nodes.gpu_parts.is_empty() && !self.site.seen.has_gpu_parts
    }

    /// The default that its memory equals, unless the records show that the user typed the amount.
    pub fn default_memory(&self, family: &Family) -> Option<SiteSetting> {
        let request = &family.request;
        let held = request.memory.filter(|_| !request.memory_request.was_typed)?;
        let is = |each: Bytes, times: u32| {
            (each.0.saturating_mul(times.into())).abs_diff(held.0) <= held.0 / 200
        };

        if self.limits.default_memory_per_gpu.is_some_and(|each| is(each, request.gpu_count())) {
            return Some(SiteSetting::DefaultMemoryPerGpu);
        }
        let all_there_is = family.placement.and_then(|nodes| nodes.memory);
        match self.limits.default_memory {
            Some(DefaultMemory::PerNode(each)) if is(each, request.node_count()) => {
                Some(SiteSetting::DefaultMemoryPerNode)
            }
            Some(DefaultMemory::PerJob(all)) if is(all, 1) => {
                Some(SiteSetting::DefaultMemoryPerNode)
            }
            Some(DefaultMemory::WholeNode) if all_there_is.is_some_and(|all| is(all, 1)) => {
                Some(SiteSetting::DefaultMemoryPerNode)
            }
            Some(DefaultMemory::PerCore(each)) if is(each, request.cores) => {
                Some(SiteSetting::DefaultMemoryPerCore)
            }
            _ if !request.memory_request.by_default => None,
            _ if request.memory_request.per == Some(Per::Node) => {
                Some(SiteSetting::DefaultMemoryPerNode)
            }
            _ => Some(SiteSetting::DefaultMemoryPerCore),
        }
    }
}
