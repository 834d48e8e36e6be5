//! Cores held and left idle.

use serde::Deserialize;

use crate::audit::context::Context;
use crate::audit::family::{Family, InPipeline};
use crate::audit::handout::Handout;
use crate::audit::reshape::is_plainly_serial;
use crate::audit::rule::{self, Amount, Definition, Fraction, Rule};
use crate::audit::runs::is_stuck;
use crate::audit::verdict::{Needs, Verdict, Waste};
use crate::launcher::Role;
use crate::model::{Action, Bytes, Cause, Caveat, Missing, Observed, SiteSetting, Totals, Unit};
use crate::tally::{Busy, Group};

/// Work that kept fewer cores busy can come down to one just by running slower.
const PLAINLY_PARALLEL: f64 = 2.1;

pub const DEFINITION: Definition = Definition {
    name: "low-cpu",
    summary: "leaves most of their cores idle",
    explanation: "\
Nobody else can use an idle core, and a wide job waits longer to start.

A job with no GPU is flagged when it needed less than `below` (0.5) of its cores. It needed its busy cores, \
or enough cores for their share of memory to hold its recent peak, whichever is more. Two hyperthreads count \
as one core. The waste is the other cores times the hours.

A job is not flagged if recent runs needed the cores, unless it has since turned serial or hung. The rule \
also skips cores that the site added or shares among jobs, and GPU nodes at a site that records no GPUs. \
Only administrators hear of idle one-core jobs.

An MPI job may leave cores free on purpose, for memory bandwidth. If it holds several whole nodes, and its \
busy ranks fill a quarter of them, only administrators hear of it.

The advice depends on the cause, such as a serial program, poor scaling or a job that hung. For a parallel \
job, fewer cores are offered as something to try.",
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

/// A family in the light of how its site hands out cores.
#[derive(Clone, Copy)]
struct Evidence<'a> {
    family: &'a Family,
    context: &'a Context<'a>,
    handout: Handout,
    below: f64,
    /// Cores count as idle even if their share of memory is in use, or they are just `below` busy.
    /// That is no waste to write to anyone about, but fewer would do.
    is_for_a_hint: bool,
}

impl Evidence<'_> {
    fn is_too_many(&self, needed: u32, held: u32) -> bool {
        let (needed, most) = (f64::from(needed), f64::from(held) * self.below);
        needed < most || (self.is_for_a_hint && needed == most)
    }

    fn busy(&self) -> f64 {
        self.context.recent.busy_cores().unwrap_or(0.0)
    }

    /// Whether recent runs of its name kept enough cores busy to need the request.
    fn has_run_in_parallel(&self) -> bool {
        let needed = Handout { fewest: 1, ..self.handout }.cores_for(self.busy(), 0);
        !self.is_too_many(needed, self.family.cores())
    }

    fn cores_for_memory(&self, group: &Group) -> u32 {
        if self.is_for_a_hint { 0 } else { cores_for_memory(group, self.family, self.context) }
    }

    fn waste(&self) -> Option<Waste> {
        let Self { family, context, handout, .. } = *self;
        let can_break = !family.role().ends_by_being_stopped() && self.busy() > PLAINLY_PARALLEL;
        let was_parallel = self.has_run_in_parallel();
        Waste::of(family, |group| {
            let (least_busy, most_busy) = (group.least_busy_cores()?, group.most_busy_cores()?);
            let has_broken = (can_break && group.busy() == Some(Busy::One)) || is_stuck(group);
            if (was_parallel && !has_broken) || context.may_hide_gpus(group.key.placement) {
                return None;
            }

            let for_memory = self.cores_for_memory(group);
            let needed = handout.cores_for(most_busy, for_memory);
            let each_by_its_own =
                handout.is_one_by_one() && handout.cores_for(least_busy, 0) >= for_memory;
            let needed_hours = match each_by_its_own {
                true => group.sums.usage.needed_core_seconds as f64 / 3600.0,
                false => f64::from(needed) * group.hours(),
            };
            self.is_too_many(needed, group.cores())
                .then(|| f64::from(group.cores()) * group.hours() - needed_hours)
        })
    }

    /// The first of these that fits.
    fn diagnose(&self, waste: &Waste) -> Cause {
        let Self { family, context, handout, .. } = *self;
        let is_one_process = family.request.rank_count() == 1;
        let mostly_stuck = waste.in_groups(family, is_stuck) * 2.0 > waste.total();
        match Busy::of(self.busy()) {
            _ if family.role() == Role::Worker => Cause::IdlePool,
            _ if family.is(InPipeline::Head) && !self.has_run_in_parallel() => Cause::Head,
            _ if mostly_stuck && family.role() == Role::Session => Cause::LeftOpen,
            _ if mostly_stuck => Cause::Stuck,
            _ if self.has_run_in_parallel() => Cause::Broke,
            _ if !context.has_done_the_work(family) => Cause::Unfinished,
            _ if family.was_widened() && handout.lot == 1 => Cause::Exclusive,
            _ if is_one_process
                && handout.jobs_per_core == 1.0
                && is_plainly_serial(family, context) =>
            {
                Cause::Serial
            }
            _ if seldom_ends(family, context) => Cause::TimedOut,
            Busy::Idle => Cause::Idle,
            Busy::Several => Cause::Scaling,
            _ if is_one_process => Cause::Light,
            _ => Cause::Scaling,
        }
    }

    /// A cause that is not named here gets a question.
    fn prescribe(&self, cause: Cause) -> Needs {
        match cause {
            Cause::Head => {
                let cores = self.handout.cores_for(CORES_OF_A_HEAD, 0);
                Needs { cores: Some(cores), ..Needs::default() }
            }
            Cause::Serial | Cause::Light | Cause::Scaling | Cause::Exclusive => {
                Needs { less_memory: true, ..self.fewer_cores() }
            }
            // Its good runs need no more, and those that hang will hold less meanwhile.
            Cause::Stuck
                if self.context.mostly_works(self.family) && !self.has_run_in_parallel() =>
            {
                Needs { less_memory: true, longer_limit: None, ..self.fewer_cores() }
            }
            // Work that was started outside the job hides its memory as well.
            Cause::Idle if self.family.request.rank_count() == 1 => self.fewer_cores(),
            _ => Needs::default(),
        }
    }

    fn fewer_cores(&self) -> Needs {
        let Self { family, context, handout, .. } = *self;
        let (busy, ranks) = (self.busy(), f64::from(family.request.rank_count()));
        // Ranks that keep one core busy each, or less, start no threads.
        let with_headroom = match Busy::of(busy / ranks) {
            Busy::Several => busy * HEADROOM,
            _ => (busy * HEADROOM).min(ranks),
        };
        let cores = handout.cores_for(with_headroom, 0);
        let more_time = || context.recent.more_time_than(family.request.time_limit);
        Needs {
            cores: Some(cores),
            nodes: (handout.lot > 1).then(|| cores / handout.lot),
            longer_limit: if family.timed_out_busy() { more_time() } else { None },
            ..Needs::default()
        }
    }

    fn verdict(&self) -> Option<Verdict> {
        let Self { family, context, .. } = *self;
        let waste = self.waste()?;
        let cause = self.diagnose(&waste);

        let on_purpose = !cause.is_a_fault() && is_spread_on_purpose(family);
        let by_default = family.request.cores_by_default && !cause.is_a_fault();
        Some(Verdict {
            needs: self.prescribe(cause),
            affects: match cause {
                Cause::Stuck | Cause::LeftOpen => Some(is_stuck),
                Cause::Broke => Some(|group| !is_stuck(group)),
                _ => None,
            },
            caveat: on_purpose.then_some(Caveat::HalfFilledNodes).or(context.share_caveat(family)),
            setting: match cause {
                Cause::Exclusive => context.default_whole_nodes(family),
                _ => by_default.then_some(SiteSetting::DefaultCores),
            },
            is_a_hint: self.is_for_a_hint,
            ..Verdict::new(waste, cause)
        })
    }

    /// The setting that accounts for cores that are idle only as this site hands them out.
    fn setting_at_fault(&self) -> Option<SiteSetting> {
        let limits = &self.context.limits;
        let all = [
            (limits.whole_nodes, SiteSetting::WholeNodes),
            (limits.jobs_per_core.is_some(), SiteSetting::Oversubscription),
            (self.handout.fewest > 1, SiteSetting::Minimum),
        ];
        all.into_iter().find(|(applies, _)| *applies).map(|(_, setting)| setting)
    }
}

/// Whether most of its hours ran into the time limit, and nothing shows how long the work takes.
fn seldom_ends(family: &Family, context: &Context) -> bool {
    let timed_out = family.groups.iter().filter(|group| family.lacked_time(group));
    let all_hours: f64 = family.groups.iter().map(Group::hours).sum();
    let completed: u64 = context.recent.all().map(|runs| u64::from(runs.completed_jobs)).sum();
    let has_ended_before = completed > family.jobs_that(|group| family.lacked_time(group))
        || context.recent.all().any(|runs| runs.completed_jobs > 0 && !runs.timed_out);
    timed_out.map(Group::hours).sum::<f64>() * 2.0 > all_hours && !has_ended_before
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
        let (handout, below) = (Handout::at_site(family, context), self.below.0);
        let seen = Evidence { family, context, handout, below, is_for_a_hint: false };
        let of_the_site = |setting: Option<SiteSetting>| {
            let setting = setting?;
            let as_held = Evidence { handout: Handout::ONE_BY_ONE, ..seen }.waste()?;
            Some(Verdict::new(as_held, Cause::Oversized).caused_by(setting))
        };

        let added = context.added_cores(family) && !context.gives_whole_nodes(family);
        if added || cores_come_with_fair_memory(family, context) {
            let is_listed = context.memory_explains_cores(family);
            return of_the_site(is_listed.then_some(SiteSetting::MostMemoryPerCore));
        }
        let hint = || {
            let verdict = Evidence { is_for_a_hint: true, ..seen }.verdict()?;
            (verdict.needs.less_memory).then_some(verdict)
        };
        seen.verdict().or_else(|| of_the_site(seen.setting_at_fault())).or_else(hint)
    }

    fn lacks(&self, totals: &Totals, _: &Observed) -> Option<Missing> {
        (totals.cpu_held_hours <= totals.judged_core_hours * 0.1).then_some(Missing::CpuTime)
    }
}
