//! GPUs held and left idle.

use serde::Deserialize;

use crate::audit::context::Context;
use crate::audit::family::Family;
use crate::audit::rule::{self, Amount, Definition, Fraction, Rule};
use crate::audit::verdict::{Needs, Verdict, Waste};
use crate::model::{Action, Cause, Missing, Observed, SiteSetting, Totals, Unit};
use crate::tally::{GpuReading, Group};

pub const DEFINITION: Definition = Definition {
    name: "low-gpu",
    summary: "leaves their GPUs mostly idle",
    explanation: "\
GPUs are scarce, and an idle one usually means that the program never found it or is waiting for data.

A family is flagged when its highest recent GPU use is less than `below` (0.2), or when it holds three GPUs \
or more and one could do all their work. A GPU that is idle for a whole job is flagged too. The waste is the \
idle part of the GPU-hours, and a MIG slice counts as its part of a card.

Readings come from Jobstats, from Slurm's `gres/gpuutil`, or from the resource that `gpu_use` names. If \
Prometheus has power or tensor activity, a job whose GPUs read 100% for hours with no sign of work gets a \
question, as it may be deadlocked.

The rule skips readings that are missing, impossible or contradictory, and jobs on shards or MPS shares, \
whose device others use too. A device that cannot report reads 0, so 0 counts only if the same GPU model or \
kind of node read more that week. Slurm's 0 never counts for what may be a MIG slice. Nobody is blamed for \
the site's minimum of GPUs.

`gres/gpuutil` is ignored before Slurm 23.02.6. Before 24.05.1 it covers only the last GPU of each task, and \
it is read that way unless `slurm_version` shows a newer Slurm.",
    unit: Unit::GpuHours,
    waste_is_idle: true,
    action: Action::Notify,
    min_waste: 48.0,
    concerns: &[Amount::Gpus],
    unused: idle_hours,
    share: rule::share_of_gpus,
    build: rule::build::<LowGpu>,
};

/// This many GPUs are wasteful, whatever their average, when one could do all their work.
const SEVERAL: u32 = 3;
/// Readings are rounded.
const ONE_GPU: f64 = 1.02;
const HEADROOM: f64 = 1.25;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct LowGpu {
    below: Fraction,
}

impl Default for LowGpu {
    fn default() -> Self {
        Self { below: Fraction(0.2) }
    }
}

fn idle_hours(group: &Group) -> f64 {
    group.cards().unwrap_or(0.0) * (group.hours() - group.sums.usage.gpu_use_hours())
}

fn reads_zero(group: &Group) -> bool {
    group.key.class.gpu == GpuReading::Zero
}

/// Its GPUs that read idle throughout beside others that did not.
fn idle_beside_busy(group: &Group) -> u32 {
    if reads_zero(group) { 0 } else { group.key.class.idle_gpus.into() }
}

/// Its GPUs' hours at full use with no sign of work.
fn spin_hours(group: &Group) -> Option<f64> {
    group.most_gpu_use()?;
    Some(group.cards()? * group.sums.usage.gpu_spin_seconds as f64 / 3600.0)
}

impl LowGpu {
    /// Whether some recent run of its name needed the GPUs.
    fn has_been_busy(&self, held: u32, busy: f64) -> bool {
        busy >= f64::from(held) * self.below.0 && (held < SEVERAL || busy > ONE_GPU)
    }

    /// The GPUs that no run left idle throughout, and the fewest that would do their work.
    fn in_use_and_enough(&self, family: &Family, busy: f64) -> (u32, u32) {
        let held = family.request.gpu_count();
        let measured = family.vouching().filter(|group| group.most_gpu_use().is_some());
        let in_use = held.saturating_sub(measured.map(idle_beside_busy).min().unwrap_or(0));
        let enough = match busy {
            _ if self.has_been_busy(held, busy) => in_use.max((busy / ONE_GPU).ceil() as u32),
            ..=ONE_GPU => 1,
            _ => in_use.min((busy * HEADROOM).ceil() as u32),
        };
        (in_use, enough)
    }

    /// The first of these that fits.
    fn diagnose(&self, waste: &Waste, family: &Family, busy: f64) -> Cause {
        let held = family.request.gpu_count();
        let was_busy = self.has_been_busy(held, busy);
        let mostly_zero = waste.in_groups(family, reads_zero) * 2.0 > waste.total();
        let (in_use, enough) = self.in_use_and_enough(family, busy);
        match () {
            _ if mostly_zero && was_busy => Cause::Broke,
            _ if mostly_zero => Cause::Unused,
            _ if !family.did_the_work() => Cause::Unfinished,
            _ if was_busy || in_use < held => Cause::SomeIdle,
            _ if enough < held => Cause::TooMany,
            _ => Cause::Starved,
        }
    }

    fn prescribe(&self, cause: Cause, family: &Family, busy: f64) -> Needs {
        let (in_use, enough) = self.in_use_and_enough(family, busy);
        // Work that already runs out of time gets nothing slower, unless what goes did none of it.
        let gpus = if family.timed_out_busy() { in_use.max(enough) } else { enough };
        let is_a_cut =
            matches!(cause, Cause::SomeIdle | Cause::TooMany) && gpus < family.request.gpu_count();
        Needs { gpus: is_a_cut.then_some(gpus), ..Needs::default() }
    }

    fn explain(&self, waste: Waste, family: &Family, busy: f64) -> Verdict {
        let cause = self.diagnose(&waste, family, busy);
        let verdict = Verdict::new(waste, cause).needing(self.prescribe(cause, family, busy));
        match cause {
            Cause::Broke | Cause::Unused => verdict.only_of(reads_zero),
            Cause::SomeIdle => verdict.only_of(|group| idle_beside_busy(group) > 0),
            _ => verdict,
        }
    }

    fn idle(&self, family: &Family, context: &Context) -> Option<Verdict> {
        let request = &family.request;
        let busy = context.recent.busy_gpus().filter(|_| request.gpu_count() > 0)?;
        let was_busy = self.has_been_busy(request.gpu_count(), busy);
        let waste = Waste::of(family, |group| {
            group.most_gpu_use()?;
            if reads_zero(group) {
                // A device that cannot report reads zero too.
                let reports =
                    context.site.seen.gpu_reports(&group.key.gpu_type, group.key.placement);
                reports.then(|| idle_hours(group))
            } else if was_busy {
                let each = group.cards()? / f64::from(request.gpu_count());
                Some(f64::from(idle_beside_busy(group)) * each * group.hours())
            } else {
                Some(idle_hours(group))
            }
        })?;

        let verdict = self.explain(waste, family, busy);
        // A whole-node partition hands out GPUs that nobody asked for.
        let were_handed_out =
            context.gives_whole_nodes(family) && request.gpu_count() > request.nodes;
        if were_handed_out && !verdict.cause.is_a_fault() {
            return context.limits.whole_nodes.then(|| verdict.caused_by(SiteSetting::WholeNodes));
        }
        let is_the_fewest = context.limits.fewest_gpus >= Some(request.gpu_count());
        if is_the_fewest && matches!(verdict.cause, Cause::TooMany | Cause::SomeIdle) {
            return Some(verdict.caused_by(SiteSetting::Minimum));
        }
        Some(verdict)
    }
}

impl Rule for LowGpu {
    fn judge(&self, family: &Family, context: &Context) -> Option<Verdict> {
        let spinning =
            Waste::of(family, spin_hours).map(|waste| Verdict::new(waste, Cause::Spinning));
        let both = self.idle(family, context).into_iter().chain(spinning);
        both.max_by(|a, b| a.waste.total().total_cmp(&b.waste.total()))
    }

    fn lacks(&self, totals: &Totals, seen: &Observed) -> Option<Missing> {
        let is_unread = totals.gpu_held_hours == 0.0 || !seen.any_gpu_reports();
        (totals.gpu_hours > 0.0 && is_unread).then_some(Missing::GpuUse)
    }
}
