//! Cores held and left idle.

use serde::Deserialize;

use crate::audit::context::Context;
use crate::audit::family::{Family, InPipeline, is_stuck, timed_out_busy};
use crate::audit::reshape::is_plainly_serial;
use crate::audit::rule::{self, Amount, Definition, Fraction, Rule};
use crate::audit::verdict::{Needs, Verdict, Waste};
use crate::launcher::Role;
use crate::model::{Action, Bytes, Cause, Caveat, Missing, Observed, SiteSetting, Totals, Unit};
use crate::tally::{Busy, Group};

/// Work that kept fewer cores busy can come down to one just by running slower.
const PLAINLY_PARALLEL: f64 = 2.1;

pub const DEFINITION: Definition = Definition {
    name: "low-cpu",
    summary: "holds far more cores than it keeps busy",
    explanation: "\
A job with no GPU is wasteful when the cores it needed, divided by the cores it held, is under \
`below` (0.5). It needed the larger of its busy cores and the cores whose share of memory holds the \
largest peak under its name, rounded up. Two hyperthreads are one core. Waste is (held - needed) x hours.

Idle cores are closed to everyone else, and a wide job waits longer to start. A program that is not \
parallel runs no faster on 32 cores than on one.

Left alone: jobs that need their cores' memory, unless the cluster is `charged_by_request`; a name whose recent runs needed the cores, unless it \
has turned serial or stuck; cores that the site added or shares out among jobs; jobs on GPU nodes at a \
site that records no GPUs; and one-core jobs, whose idle hours are shown to administrators only. So are \
several whole nodes that are a quarter filled or more with busy ranks.

The advice tells apart a serial program, poor scaling, a job that did nothing, one that hung, \
a pipeline's head job, a pool of workers and a session that was left open. Fewer \
cores for a parallel job is offered as something to try, with more time, and not while most of its hours run into the time limit.",
    template: include_str!("../../../templates/rules/low-cpu.hbs"),
    unit: Unit::CoreHours,
    waste_is_idle: true,
    action: Action::Notify,
    min_waste: 500.0,
    concerns: &[Amount::Cores],
    unused: |group| f64::from(group.cores()) * group.hours() - group.sums.usage.cpu_hours(),
    share: rule::share_of_cores,
    build: rule::build::<LowCpu>,
};

/// Busy cores are an average, and a parallel phase needs more than that.
const HEADROOM: f64 = 1.25;
/// One to wait on, and one for the small steps that it runs itself.
const CORES_OF_A_HEAD: f64 = 2.0;
/// Where memory decides the cores, a request is fair unless the work needs less of it than this.
const FAIR_USE_OF_MEMORY: f64 = 0.35;
/// Ranks this busy, on a quarter of their nodes' cores or more, may be spread out on purpose.
const BUSY_RANK: f64 = 0.85;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct LowCpu {
    below: Fraction,
}

impl Default for LowCpu {
    fn default() -> Self {
        Self { below: Fraction(0.5) }
    }
}

/// How a site hands out cores.
#[derive(Clone, Copy)]
struct Handout {
    /// A job gets one part in this many of each core's time.
    jobs_per_core: f64,
    /// Cores come in lots of this many.
    lot: u32,
    /// It takes no job with fewer.
    fewest: u32,
}

const ONE_BY_ONE: Handout = Handout { jobs_per_core: 1.0, lot: 1, fewest: 1 };

impl Handout {
    fn at_site(family: &Family, context: &Context) -> Self {
        let on_a_node = family.cores() / family.request.node_count();
        Self {
            jobs_per_core: context.limits.jobs_per_core.unwrap_or(1).into(),
            lot: if context.gives_whole_nodes(family) { on_a_node.max(1) } else { 1 },
            fewest: context.limits.fewest_cores.unwrap_or(1).div_ceil(family.threads_per_core()),
        }
    }

    fn is_one_by_one(self) -> bool {
        self.jobs_per_core == 1.0 && self.lot == 1 && self.fewest <= 1
    }

    /// The cores to hold for so many busy ones, and at least `for_memory`.
    fn cores_for(self, busy: f64, for_memory: u32) -> u32 {
        let busy = busy * self.jobs_per_core;
        let for_work = if Busy::of(busy) <= Busy::One { 1 } else { (busy - 1e-6).ceil() as u32 };
        for_work.max(for_memory).max(self.fewest).div_ceil(self.lot).saturating_mul(self.lot)
    }
}

/// The cores whose share of memory holds what a group needed. With no peak, that is all it held.
fn cores_for_memory(group: &Group, family: &Family, context: &Context) -> u32 {
    let need = if group.peak().is_some() {
        context.proven_need(family)
    } else {
        context.reserved_memory(family)
    };
    let most = context
        .limits
        .most_memory_per_core
        .map(|each| each.times(family.threads_per_core().into()));
    let each = [context.share(group.key.placement).nonzero(), most].into_iter().flatten().min();
    let cores = |(need, each): (Bytes, Bytes)| need.0.div_ceil(each.0.max(1));
    need.zip(each).map_or(0, cores).min(u32::MAX.into()) as u32
}

impl LowCpu {
    fn is_wasteful(&self, needed: u32, held: u32) -> bool {
        f64::from(needed) < f64::from(held) * self.below.0
    }

    /// Whether some recent run of its name kept enough cores busy to need the request.
    fn has_run_in_parallel(&self, family: &Family, context: &Context, handout: Handout) -> bool {
        let busy = context.recent.busy_cores().unwrap_or(0.0);
        !self.is_wasteful(Handout { fewest: 1, ..handout }.cores_for(busy, 0), family.cores())
    }

    fn waste(&self, family: &Family, context: &Context, handout: Handout) -> Option<Waste> {
        let varies_by_nature = family.role().ends_by_being_stopped();
        let was_parallel = self.has_run_in_parallel(family, context, handout);
        Waste::of(family, |group| {
            let (least_busy, most_busy) = (group.least_busy_cores()?, group.most_busy_cores()?);
            let has_turned_serial = group.busy() == Some(Busy::One)
                && context.recent.busy_cores() > Some(PLAINLY_PARALLEL);
            let has_broken = (has_turned_serial && !varies_by_nature) || is_stuck(group);
            if (was_parallel && !has_broken) || context.may_hide_gpus(group.key.placement) {
                return None;
            }

            let for_memory = cores_for_memory(group, family, context);
            let needed = handout.cores_for(most_busy, for_memory);
            let each_by_its_own =
                handout.is_one_by_one() && handout.cores_for(least_busy, 0) >= for_memory;
            let needed_hours = match each_by_its_own {
                true => group.sums.usage.needed_core_seconds as f64 / 3600.0,
                false => f64::from(needed) * group.hours(),
            };
            self.is_wasteful(needed, group.cores())
                .then(|| f64::from(group.cores()) * group.hours() - needed_hours)
        })
    }

    fn explain(
        &self,
        waste: Waste,
        family: &Family,
        context: &Context,
        handout: Handout,
    ) -> Verdict {
        if family.role() == Role::Worker {
            return Verdict::new(waste, Cause::IdlePool);
        }
        let for_memory =
            waste.groups(family).map(|(group, _)| cores_for_memory(group, family, context)).max();
        let for_memory = for_memory.unwrap_or(0);
        if family.is(InPipeline::Head) && !self.has_run_in_parallel(family, context, handout) {
            let cores = handout.cores_for(CORES_OF_A_HEAD, for_memory);
            let needs = Needs { cores: Some(cores), ..Needs::default() };
            return Verdict::new(waste, Cause::Head).needing(needs);
        }
        if waste.in_groups(family, is_stuck) * 2.0 > waste.total() {
            let cause = if family.role() == Role::Session { Cause::LeftOpen } else { Cause::Stuck };
            return Verdict::new(waste, cause).only_of(is_stuck);
        }
        if self.has_run_in_parallel(family, context, handout) {
            return Verdict::new(waste, Cause::Broke).only_of(|group| !is_stuck(group));
        }
        if !family.did_the_work() {
            return Verdict::new(waste, Cause::Unfinished);
        }

        let busy = context.recent.busy_cores().unwrap_or(0.0);
        let ranks = family.request.rank_count();
        let is_serial =
            ranks == 1 && handout.jobs_per_core == 1.0 && is_plainly_serial(family, context);
        let cause = match Busy::of(busy) {
            _ if family.was_widened() && handout.lot == 1 => Cause::Exclusive,
            _ if is_serial => Cause::Serial,
            _ if seldom_ends(family, context) => return Verdict::new(waste, Cause::TimedOut),
            Busy::Idle if ranks > 1 => return Verdict::new(waste, Cause::Idle),
            Busy::Idle => Cause::Idle,
            Busy::Several => Cause::Scaling,
            _ if ranks > 1 => Cause::Scaling,
            _ => Cause::Light,
        };

        // Ranks that keep one core busy each, or less, start no threads.
        let with_headroom = match Busy::of(busy / f64::from(ranks)) {
            Busy::Several => busy * HEADROOM,
            _ => (busy * HEADROOM).min(ranks.into()),
        };
        let cores = handout.cores_for(with_headroom, for_memory);
        let needs = Needs {
            cores: Some(cores),
            nodes: (handout.lot > 1).then(|| cores / handout.lot),
            longer_limit: context
                .recent
                .more_time_than(family.request.time_limit)
                .filter(|_| family.timed_out_busy()),
            // Work that was started outside the job hides its memory as well.
            less_memory: cause != Cause::Idle,
            ..Needs::default()
        };
        Verdict::new(waste, cause).needing(needs)
    }
}

/// Whether most of its hours ran into the time limit, and nothing shows how long the work takes.
fn seldom_ends(family: &Family, context: &Context) -> bool {
    let hours = |test: fn(&Group) -> bool| {
        family.groups.iter().filter(|group| test(group)).map(Group::hours).sum::<f64>()
    };
    let has_ended_before = context.recent.all().any(|runs| runs.judged_jobs > 0 && !runs.timed_out);
    hours(timed_out_busy) * 2.0 > hours(|_| true) && !has_ended_before
}

/// Whether its cores follow from a memory request that is not itself wasteful.
fn cores_come_with_fair_memory(family: &Family, context: &Context) -> bool {
    let fair = family.request.memory.map(|held| held.times(FAIR_USE_OF_MEMORY));
    context.memory_explains_cores(family)
        && (context.recent.need().is_none() || context.proven_need(family) >= fair)
}

/// Several whole nodes, half filled with busy ranks, as for memory bandwidth.
fn is_spread_on_purpose(family: &Family) -> bool {
    let request = &family.request;
    let asked = request.cores_asked.filter(|_| family.was_widened());
    let processes = f64::from(asked.or(request.ranks).unwrap_or(0));
    let mut measured = family.vouching().filter_map(Group::least_busy_cores).peekable();
    request.nodes > 1
        && family.holds_whole_nodes().unwrap_or(family.was_widened())
        && processes * 4.0 >= f64::from(family.cores())
        && measured.peek().is_some()
        && measured.all(|busy| busy >= processes * BUSY_RANK)
}

impl Rule for LowCpu {
    fn judge(&self, family: &Family, context: &Context) -> Option<Verdict> {
        if family.request.is_a_gpu_job() {
            return None;
        }
        let as_held = self.waste(family, context, ONE_BY_ONE)?;
        let limits = &context.limits;
        let of_the_site = |setting, is_listed: bool| {
            is_listed.then(|| Verdict::new(as_held.clone(), Cause::Oversized).caused_by(setting))
        };

        let added = context.added_cores(family) && !context.gives_whole_nodes(family);
        if added || cores_come_with_fair_memory(family, context) {
            return of_the_site(
                SiteSetting::MostMemoryPerCore,
                context.memory_explains_cores(family),
            );
        }
        let handout = Handout::at_site(family, context);
        let Some(waste) = self.waste(family, context, handout) else {
            return of_the_site(SiteSetting::WholeNodes, limits.whole_nodes)
                .or_else(|| {
                    of_the_site(SiteSetting::Oversubscription, limits.jobs_per_core.is_some())
                })
                .or_else(|| of_the_site(SiteSetting::Minimum, handout.fewest > 1));
        };

        let verdict = self.explain(waste, family, context, handout);
        let on_purpose = !verdict.cause.is_a_fault() && is_spread_on_purpose(family);
        let caveat = context.share_caveat(family).or(on_purpose.then_some(Caveat::HalfFilledNodes));
        let setting = if verdict.cause == Cause::Exclusive {
            context.default_whole_nodes(family)
        } else {
            (family.request.cores_by_default && !verdict.cause.is_a_fault())
                .then_some(SiteSetting::DefaultCores)
        };
        Some(Verdict { caveat, setting, ..verdict })
    }

    fn lacks(&self, totals: &Totals, _: &Observed) -> Option<Missing> {
        (totals.cpu_held_hours <= totals.judged_core_hours * 0.1).then_some(Missing::CpuTime)
    }
}
