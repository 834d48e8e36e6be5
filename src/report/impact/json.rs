//! `impact` for scripts, and the notes that go with it for people.

use serde::Serialize;

use super::effect::ENOUGH_PEOPLE;
use super::figures::{self, WEEKS_AFTER};
use crate::model::Unit;
use crate::report::book::phrases::{Phrase, Remark};
use crate::watch::Freed;

/// Those who were written to about a rule, beside those who were flagged and were not.
#[derive(Serialize)]
pub struct Impact {
    pub rule: &'static str,
    pub unit: Unit,
    pub written_to: Cohort,
    pub not_written_to: Cohort,
    pub too_few_to_compare: bool,
    #[serde(flatten)]
    pub trial: Trial,
    #[serde(flatten)]
    pub watch: Watch,
}

impl From<&figures::Impact> for Impact {
    fn from(impact: &figures::Impact) -> Self {
        Self {
            rule: impact.rule,
            unit: impact.unit,
            written_to: (&impact.written_to).into(),
            not_written_to: (&impact.not_written_to).into(),
            too_few_to_compare: impact.too_few_to_compare,
            trial: impact.into(),
            watch: (&impact.freed).into(),
        }
    }
}

/// What the trial shows under one rule. The figures are `None` until each side has enough people.
#[derive(Serialize)]
pub struct Trial {
    /// People were drawn at random under this rule.
    pub randomised: bool,
    /// How much less those written to wasted than those who waited: 0.4 is 40% less.
    pub effect: Option<f64>,
    /// The ends of its 95% interval.
    pub effect_low: Option<f64>,
    pub effect_high: Option<f64>,
    /// In the rule's unit, over the weeks of waiting. It is an estimate, and may be negative.
    pub saved: Option<f64>,
    /// People whose weeks are over.
    pub trial_written_to: usize,
    pub trial_waited: usize,
    /// About how many more it takes to tell.
    pub people_needed: Option<usize>,
}

impl From<&figures::Impact> for Trial {
    fn from(impact: &figures::Impact) -> Self {
        let trial = impact.trial.as_ref();
        let effect = trial.and_then(|trial| trial.effect);
        Self {
            randomised: trial.is_some(),
            effect: effect.map(|effect| effect.estimate),
            effect_low: effect.map(|effect| effect.low),
            effect_high: effect.map(|effect| effect.high),
            saved: effect.map(|effect| effect.saved),
            trial_written_to: trial.map_or(0, |trial| trial.written_to),
            trial_waited: trial.map_or(0, |trial| trial.waited),
            people_needed: trial.and_then(|trial| trial.needed),
        }
    }
}

/// What came of the warnings about running jobs under one rule.
#[derive(Serialize)]
pub struct Watch {
    pub jobs_warned: usize,
    /// Those that ended soon after, and the most that this freed.
    pub jobs_ended: usize,
    pub freed_core_hours: f64,
    pub freed_gpu_hours: f64,
}

impl From<&Freed> for Watch {
    fn from(freed: &Freed) -> Self {
        Self {
            jobs_warned: freed.warned,
            jobs_ended: freed.ended,
            freed_core_hours: freed.core_hours,
            freed_gpu_hours: freed.gpu_hours,
        }
    }
}

/// Waste a week, averaged over people.
#[derive(Serialize)]
pub struct Cohort {
    pub users: usize,
    /// In the week that they were first flagged or written about.
    pub before: Option<f64>,
    /// In the weeks after it in which they ran jobs.
    pub after: Option<f64>,
    /// As a part of `before`; negative is less waste.
    pub change: Option<f64>,
}

impl From<&figures::Cohort> for Cohort {
    fn from(cohort: &figures::Cohort) -> Self {
        Self {
            users: cohort.users,
            before: cohort.before,
            after: cohort.after,
            change: cohort.change,
        }
    }
}

/// One cohort of a rule as a row of CSV.
#[derive(Serialize)]
pub struct ImpactRow {
    pub rule: &'static str,
    pub unit: Unit,
    pub written_to: bool,
    #[serde(flatten)]
    pub cohort: Cohort,
    pub too_few_to_compare: bool,
    #[serde(flatten)]
    pub trial: Trial,
    #[serde(flatten)]
    pub watch: Watch,
}

impl ImpactRow {
    pub fn both_of(impact: &figures::Impact) -> [Self; 2] {
        let row = |written_to, cohort: &figures::Cohort| Self {
            rule: impact.rule,
            unit: impact.unit,
            written_to,
            cohort: cohort.into(),
            too_few_to_compare: impact.too_few_to_compare,
            trial: impact.into(),
            watch: (&impact.freed).into(),
        };
        [row(true, &impact.written_to), row(false, &impact.not_written_to)]
    }
}

pub fn method() -> String {
    Remark::ImpactMethod.phrase_with(&[("weeks", &WEEKS_AFTER)])
}

/// A caution, if any rule has too few people.
pub fn too_few(impacts: &[figures::Impact]) -> Option<String> {
    let doubtful = impacts.iter().filter(|impact| impact.too_few_to_compare);
    let rules: Vec<_> = doubtful.map(|impact| impact.rule).collect();
    if rules.is_empty() {
        return None;
    }
    Some(Remark::TooFew.phrase_with(&[("rules", &rules.join(", ")), ("people", &ENOUGH_PEOPLE)]))
}
