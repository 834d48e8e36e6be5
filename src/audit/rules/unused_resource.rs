//! A site's own resource, asked for and not used.

use serde::Deserialize;

use super::{Definition, Evidence, Fraction, Mark, Rule, Run, Suspicion, WeekFacts};
use crate::model::{Action, Change, Totals, Unit, Value};

pub const DEFINITION: Definition = Definition {
    name: "unused-resource",
    summary: "asks for far more of a site resource, such as scratch, than it uses",
    explanation: "\
For sites that record a job's use of a resource as well as its request. A family is wasteful when its \
largest use, divided by its request, is under `below` (0.25). Waste is (requested - largest use) x hours, \
with sizes in GiB. The rule is off until the site names the resource:

    [rules.unused-resource]
    action = \"notify\"
    resource = \"dynscratch\"
    used = \"scratch_peak\"   # only where use is recorded under another name

Left alone: jobs whose use of it is not recorded. `jobaudit jobs --json` shows what each job carries.

The advice is twice the largest use, and at least a tenth of the request.",
    template: include_str!("../../../templates/rules/unused-resource.hbs"),
    unit: Unit::UnitHours,
    waste_is_idle: false,
    action: Action::Off,
    min_waste: 1000.0,
    build: super::build::<UnusedResource>,
};

/// A mark's class is the request, as the bits of an `f32` whose sign says that it is a size.
fn class(requested: f64, is_size: bool) -> u32 {
    (if is_size { -requested } else { requested } as f32).to_bits()
}

fn requested(mark: &Mark) -> f64 {
    f32::from_bits(mark.class).abs().into()
}

/// The largest use among all the family's jobs with the same request.
fn largest_use(evidence: &Evidence, mark: &Mark) -> f64 {
    let alike = evidence
        .family
        .marks
        .iter()
        .filter(|other| (other.rule, other.class) == (mark.rule, mark.class));
    alike.map(|other| other.level).fold(0.0, f64::max)
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct UnusedResource {
    resource: String,
    used: Option<String>,
    below: Fraction,
}

impl Default for UnusedResource {
    fn default() -> Self {
        Self { resource: String::new(), used: None, below: Fraction(0.25) }
    }
}

impl Rule for UnusedResource {
    /// Every measured job is marked, as one that used much clears the others.
    fn suspect(&self, run: &Run) -> Option<Suspicion> {
        let asked =
            run.job.resource(&self.resource)?.requested.as_ref().filter(|_| run.is_judged())?;
        let used = run.job.resource(self.used.as_ref().unwrap_or(&self.resource))?.used.as_ref()?;
        let is_size = matches!(asked, Value::Size(_));
        // A size with no unit is in bytes.
        let scale = if is_size && !matches!(used, Value::Size(_)) { 1024f64.powi(-3) } else { 1.0 };
        let (asked, used) = (asked.quantity()?, used.quantity()? * scale);
        Some(Suspicion {
            waste: (asked - used).max(0.0) * run.hours,
            class: class(asked, is_size),
            level: used,
        })
    }

    fn waste(&self, evidence: &Evidence, mark: &Mark) -> f64 {
        let (asked, used) = (requested(mark), largest_use(evidence, mark));
        if used < asked * self.below.0 { (asked - used) * mark.hours } else { 0.0 }
    }

    fn advise(&self, evidence: &Evidence, marks: &[&Mark]) -> (&'static str, Change) {
        let enough =
            |mark: &&Mark| (largest_use(evidence, mark) * 2.0).max(requested(mark) / 10.0).ceil();
        let is_size = marks.iter().any(|mark| f32::from_bits(mark.class) < 0.0);
        let amount = format!(
            "{}{}",
            marks.iter().map(enough).fold(1.0, f64::max),
            if is_size { "G" } else { "" }
        );
        (
            "oversized",
            Change { resource: Some((self.resource.clone(), amount)), ..Change::default() },
        )
    }

    fn lacks(&self, totals: &Totals, facts: &WeekFacts) -> Option<&'static str> {
        if self.resource.is_empty() {
            return Some("no resource is named. See `jobaudit rules unused-resource`");
        }
        (!facts.has_resource_use || totals.judged_jobs == 0)
            .then_some("no judged job has both its request and its use of the resource recorded")
    }

    fn needs_resources(&self) -> bool {
        true
    }
}
