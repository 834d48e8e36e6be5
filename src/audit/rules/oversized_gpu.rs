//! Large GPUs doing what a small one could.

use serde::Deserialize;

use crate::audit::context::Context;
use crate::audit::family::Family;
use crate::audit::rule::{self, Definition, Fraction, Rule};
use crate::audit::verdict::{Needs, Verdict, Waste};
use crate::model::{Action, Bytes, Cause, Missing, Observed, Totals, Unit};
use crate::tally::Group;

pub const DEFINITION: Definition = Definition {
    name: "oversized-gpu",
    summary: "takes a large GPU for work that fits a smaller one",
    explanation: "\
A family is flagged when its recent GPU use and that week's GPU memory both fit a smaller GPU, with a fifth \
to spare. Both must be recorded. The waste is all its GPU-hours. To turn the rule on, describe your GPUs:

    [rules.oversized-gpu]
    action = \"mention\"
    smaller = [{ than = \"a100\", name = \"t4\", memory = \"16G\", speed = 0.25 }]

Spell the models as the scheduler does. `speed` is the smaller GPU's speed as a part of the larger one's. \
The first entry that fits is advised. Jobs that never used their GPU are left to `low-gpu`.",
    unit: Unit::GpuHours,
    waste_is_idle: false,
    action: Action::Off,
    min_waste: 48.0,
    concerns: &[],
    unused: gpu_hours,
    share: rule::share_of_gpus,
    build: rule::build::<OversizedGpu>,
};

const SPARE: f64 = 1.2;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Smaller {
    than: String,
    name: String,
    #[serde(deserialize_with = "Bytes::setting")]
    memory: Option<Bytes>,
    speed: Fraction,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct OversizedGpu {
    smaller: Vec<Smaller>,
}

fn gpu_hours(group: &Group) -> f64 {
    f64::from(group.request().gpu_count()) * group.hours()
}

impl Rule for OversizedGpu {
    fn judge(&self, family: &Family, context: &Context) -> Option<Verdict> {
        let used = context.recent.busy_gpus()? / f64::from(family.request.gpu_count().max(1));
        let memory = family.groups.iter().map(|group| group.sums.usage.gpu_memory_peak).max()?;
        let fits = |smaller: &&Smaller| {
            used * SPARE <= smaller.speed.0 && Some(memory.times(SPARE)) <= smaller.memory
        };

        self.smaller.iter().filter(fits).find_map(|smaller| {
            let waste = Waste::of(family, |group| {
                let is_measured = group.most_gpu_use()? > 0.0 && group.key.class.has_gpu_memory;
                (is_measured && smaller.than.eq_ignore_ascii_case(&group.key.gpu_type))
                    .then(|| gpu_hours(group))
            })?;
            let needs = Needs { gpu_model: Some(smaller.name.clone()), ..Needs::default() };
            Some(Verdict::new(waste, Cause::FitsSmaller).needing(needs))
        })
    }

    fn lacks(&self, totals: &Totals, seen: &Observed) -> Option<Missing> {
        if self.smaller.is_empty() {
            return Some(Missing::SmallerGpus);
        }
        let is_unread = totals.gpu_held_hours == 0.0 || !seen.has_gpu_memory;
        (totals.gpu_hours > 0.0 && is_unread).then_some(Missing::GpuMemory)
    }
}
