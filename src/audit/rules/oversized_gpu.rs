//! Large GPUs doing what a small one could.

use serde::Deserialize;

use super::{Definition, Evidence, Flagged, Fraction, Mark, Rule, Run, Suspicion, WeekFacts};
use crate::model::{Action, Bytes, Change, Totals, Unit, text};

pub const DEFINITION: Definition = Definition {
    name: "oversized-gpu",
    summary: "takes a large GPU for work that fits a smaller one",
    explanation: "\
A family is wasteful when its GPU use and its GPU memory, each with a fifth to spare, fit a smaller GPU \
that the site names. Waste is the GPU-hours of such jobs. The rule is off until the site describes its \
GPUs; the first entry that fits is advised:

    [rules.oversized-gpu]
    action = \"mention\"
    smaller = [{ than = \"a100\", name = \"t4\", memory = \"16G\", speed = 0.25 }]

`than` and `name` are GPU models as the scheduler spells them, and `speed` is what the smaller does as a \
part of what the larger does.

Left alone: jobs whose GPU use or GPU memory is not recorded, and jobs that used no GPU at all, which \
are for `low-gpu`.",
    template: include_str!("../../../templates/rules/oversized-gpu.hbs"),
    unit: Unit::GpuHours,
    waste_is_idle: false,
    action: Action::Off,
    min_waste: 48.0,
    build: super::build::<OversizedGpu>,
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

impl OversizedGpu {
    fn fitting(&self, model: &str, used: Option<f64>, memory: Option<Bytes>) -> Option<&Smaller> {
        let (used, memory) = (used.filter(|used| *used > 0.0)?, memory?);
        self.smaller.iter().find(|smaller| {
            smaller.than.eq_ignore_ascii_case(model)
                && used * SPARE <= smaller.speed.0
                && Some(memory.times(SPARE)) <= smaller.memory
        })
    }

    fn fitting_family(&self, evidence: &Evidence) -> Option<&Smaller> {
        let traits = &evidence.family.traits;
        self.fitting(&evidence.family.gpu_type, traits.most_gpu_use, traits.gpu_memory_peak)
    }
}

impl Rule for OversizedGpu {
    fn suspect(&self, run: &Run) -> Option<Suspicion> {
        self.fitting(run.gpu_type, run.gpu_use, run.job.gpu_memory_peak)?;
        Some(Suspicion::of(f64::from(run.job.request.gpu_count()) * run.hours, 0))
    }

    fn waste(&self, evidence: &Evidence, mark: &Mark) -> f64 {
        self.fitting_family(evidence).map_or(0.0, |_| mark.waste)
    }

    fn advise(&self, evidence: &Evidence, _: &[&Mark]) -> (&'static str, Change) {
        let gpu_type = self.fitting_family(evidence).map(|smaller| smaller.name.clone());
        ("fits-smaller", Change { gpu_type, ..Change::default() })
    }

    fn lacks(&self, totals: &Totals, facts: &WeekFacts) -> Option<&'static str> {
        if self.smaller.is_empty() {
            return Some("no smaller GPU is described. See `jobaudit rules oversized-gpu`");
        }
        (totals.gpu_hours > 0.0 && (totals.gpu_held_hours == 0.0 || !facts.has_gpu_memory))
            .then_some("no judged job has both its GPU use and its GPU memory recorded")
    }

    fn share(&self, flagged: &Flagged, totals: &Totals) -> Option<f64> {
        text::ratio(flagged.gpu_hours, totals.gpu_held_hours)
    }
}
