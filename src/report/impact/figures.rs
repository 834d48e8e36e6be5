//! Whether writing to people changes anything.
//!
//! People are flagged in a bad week, and a bad week tends to be followed by a better one whatever
//! anyone does. Only the trial tells the two apart. Beside it stands how waste changed, for those who
//! were written to and for those who were flagged and were not.

use std::collections::BTreeMap;

use anyhow::Result;

use super::effect::ENOUGH_PEOPLE;
use super::trial::{Comparison, Trial};
use crate::audit::rules;
use crate::model::{Unit, Week, text};
use crate::store::Store;
use crate::watch::Freed;

/// How many weeks after the first count as "after".
pub const WEEKS_AFTER: i32 = 8;

/// Waste a week, averaged over people.
#[derive(Clone, Copy, Default)]
pub struct Cohort {
    pub users: usize,
    /// In the week that they were first flagged or written about.
    pub before: Option<f64>,
    /// In the weeks after it in which they ran jobs.
    pub after: Option<f64>,
    /// As a part of `before`; negative is less waste.
    pub change: Option<f64>,
}

pub struct Impact {
    pub rule: &'static str,
    pub unit: Unit,
    pub written_to: Cohort,
    pub not_written_to: Cohort,
    pub too_few_to_compare: bool,
    /// `None` unless people were drawn under this rule.
    pub trial: Option<Comparison>,
    /// By warnings about running jobs.
    pub freed: Freed,
}

fn mean(values: impl Iterator<Item = f64> + Clone) -> Option<f64> {
    text::ratio(values.clone().sum(), values.count() as f64)
}

impl Cohort {
    fn new(people: &[(f64, f64)]) -> Self {
        let (before, after) =
            (mean(people.iter().map(|own| own.0)), mean(people.iter().map(|own| own.1)));
        let change =
            before.zip(after).and_then(|(before, after)| text::ratio(after - before, before));
        Self { users: people.len(), before, after, change }
    }
}

pub fn impact(store: &Store, trial: &Trial) -> Result<Vec<Impact>> {
    let mut first_contact = BTreeMap::new();
    for case in store.cases(true)? {
        first_contact.entry((case.cluster, case.user, case.rule)).or_insert(case.opened);
    }
    // By rule: those written to, then the others; each person's waste before and after.
    let mut people = BTreeMap::<String, [Vec<(f64, f64)>; 2]>::new();
    for (cluster, user, rule, flagged) in store.first_flagged()? {
        let contacted = first_contact.get(&(cluster.clone(), user.clone(), rule.clone())).copied();
        let before_and_after = |first: Week, last: Week| -> Result<_> {
            let weeks = store.waste_by_week(&cluster, &user, &rule, first, last)?;
            let before = weeks.iter().find(|(week, _)| *week == first).map(|(_, waste)| *waste);
            Ok(before
                .zip(mean(weeks.iter().filter(|(week, _)| *week > first).map(|(_, waste)| *waste))))
        };
        let [written, others] = people.entry(rule.clone()).or_default();
        if let Some(week) = contacted {
            written.extend(before_and_after(week, week + WEEKS_AFTER)?);
        }
        // Someone written to soon after was chosen for staying wasteful, and would bias the others.
        if contacted.is_none_or(|week| week - flagged >= WEEKS_AFTER) {
            others.extend(before_and_after(flagged, flagged + WEEKS_AFTER)?);
        }
    }
    let warnings = store.warnings_sent_since(0)?;
    let row = |definition: &&crate::audit::Definition| {
        let [written_to, not_written_to] = people
            .get(definition.name)
            .map(|both| both.each_ref().map(|people| Cohort::new(people)))
            .unwrap_or_default();
        let too_few_to_compare = written_to.users.min(not_written_to.users) < ENOUGH_PEOPLE;
        Impact {
            rule: definition.name,
            unit: definition.unit,
            written_to,
            not_written_to,
            too_few_to_compare,
            trial: trial.under(definition.name),
            freed: Freed::by(warnings.iter().filter(|warning| warning.rule == definition.name)),
        }
    };
    Ok(rules::ALL
        .iter()
        .map(row)
        .filter(|row| {
            row.written_to.users + row.not_written_to.users > 0
                || row.trial.is_some()
                || row.freed.warned > 0
        })
        .collect())
}

/// Under all rules.
pub fn freed(impacts: &[Impact]) -> Freed {
    let add = |sum: Freed, Impact { freed, .. }: &Impact| Freed {
        warned: sum.warned + freed.warned,
        ended: sum.ended + freed.ended,
        core_hours: sum.core_hours + freed.core_hours,
        gpu_hours: sum.gpu_hours + freed.gpu_hours,
    };
    impacts.iter().fold(Freed::default(), add)
}
