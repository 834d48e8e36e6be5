//! A site's own resource, asked for and not used.

use serde::Deserialize;

use crate::audit::context::Context;
use crate::audit::family::Family;
use crate::audit::rule::{self, Definition, Fraction, Rule};
use crate::audit::runs::highest;
use crate::audit::verdict::{Needs, Verdict, Waste};
use crate::model::{Action, Cause, Missing, Observed, ResourceAmount, Totals, Unit};
use crate::tally::{Group, ResourceUse, Scheme};

pub const DEFINITION: Definition = Definition {
    name: "unused-resource",
    summary: "reserves far more of a resource, such as scratch, than they use",
    explanation: "\
A family is flagged when its largest use that week is less than `below` (0.25) of its request. The waste is \
the unused amount times the hours, with sizes in GiB. The advice is twice the largest use, and at least a \
tenth of the request.

The records must have both the request and the use, which `jobaudit jobs --json` shows. To turn the rule on, \
name the resource:

    [rules.unused-resource]
    action = \"notify\"
    resource = \"dynscratch\"
    used = \"scratch_peak\"   # only where use is recorded under another name",
    unit: Unit::UnitHours,
    waste_is_idle: false,
    action: Action::Off,
    min_waste: 1000.0,
    concerns: &[],
    unused: |group| {
        let unused = |place| Some(asked(group, place)? - group.sums.resource_peaks.get(place)?);
        (0..group.key.resources.len()).filter_map(unused).sum::<f64>().max(0.0) * group.hours()
    },
    share: rule::share_of_cores,
    build: rule::build::<UnusedResource>,
};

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

/// `place` is that of the resource in the scheme.
fn asked(group: &Group, place: usize) -> Option<f64> {
    Some((*group.key.resources.get(place)?)?.thousandths as f64 / 1000.0)
}

impl UnusedResource {
    fn names(&self) -> ResourceUse {
        let used = self.used.as_ref().unwrap_or(&self.resource);
        ResourceUse { requested: self.resource.clone(), used: used.clone() }
    }
}

impl Rule for UnusedResource {
    fn judge(&self, family: &Family, context: &Context) -> Option<Verdict> {
        let place = context.scheme.resources.iter().position(|names| *names == self.names())?;
        // Runs that asked for different amounts needed different amounts.
        let largest_use = |amount: f64| {
            let alike = family.groups.iter().filter(|group| asked(group, place) == Some(amount));
            highest(alike.filter_map(|group| group.sums.resource_peaks.get(place).copied()))
        };
        let waste = Waste::of(family, |group| {
            let amount = asked(group, place).filter(|_| group.is_fully_judged())?;
            let used = largest_use(amount)?;
            (used < amount * self.below.0).then(|| (amount - used) * group.hours())
        })?;

        let enough = |amount: f64| Some((largest_use(amount)? * 2.0).max(amount / 10.0).ceil());
        let amounts = waste.groups(family).filter_map(|(group, _)| enough(asked(group, place)?));
        let is_size = waste
            .groups(family)
            .any(|(group, _)| group.key.resources[place].is_some_and(|asked| asked.is_size));
        let resource = ResourceAmount {
            name: self.resource.clone(),
            amount: highest(amounts)?.max(1.0) as u64,
            is_size,
        };
        Some(
            Verdict::new(waste, Cause::Oversized)
                .needing(Needs { resource: Some(resource), ..Needs::default() }),
        )
    }

    fn lacks(&self, totals: &Totals, seen: &Observed) -> Option<Missing> {
        if self.resource.is_empty() {
            return Some(Missing::ResourceName);
        }
        (!seen.has_resource_use || totals.judged_jobs == 0).then_some(Missing::ResourceUse)
    }

    fn prepare(&self, scheme: &mut Scheme) {
        if !self.resource.is_empty() && !scheme.resources.contains(&self.names()) {
            scheme.resources.push(self.names());
        }
    }
}
