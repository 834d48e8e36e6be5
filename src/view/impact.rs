//! `impact` for scripts, and the notes that go with it for people.

use serde::Serialize;

use super::phrases::{Phrase, Remark};
use crate::analysis::impact::{self, ENOUGH_PEOPLE, WEEKS_AFTER};
use crate::model::Unit;

/// Those who were written to about a rule, beside those who were flagged and were not.
#[derive(Serialize)]
pub struct Impact {
    pub rule: &'static str,
    pub unit: Unit,
    pub written_to: Cohort,
    pub not_written_to: Cohort,
    pub too_few_to_compare: bool,
}

impl From<&impact::Impact> for Impact {
    fn from(impact: &impact::Impact) -> Self {
        Self {
            rule: impact.rule,
            unit: impact.unit,
            written_to: (&impact.written_to).into(),
            not_written_to: (&impact.not_written_to).into(),
            too_few_to_compare: impact.too_few_to_compare,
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

impl From<&impact::Cohort> for Cohort {
    fn from(cohort: &impact::Cohort) -> Self {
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
}

impl ImpactRow {
    pub fn both_of(impact: &impact::Impact) -> [Self; 2] {
        let row = |written_to, cohort: &impact::Cohort| Self {
            rule: impact.rule,
            unit: impact.unit,
            written_to,
            cohort: cohort.into(),
            too_few_to_compare: impact.too_few_to_compare,
        };
        [row(true, &impact.written_to), row(false, &impact.not_written_to)]
    }
}

pub fn method() -> String {
    Remark::ImpactMethod.phrase_with(&[("weeks", &WEEKS_AFTER)])
}

/// A caution, if any rule has too few people.
pub fn too_few(impacts: &[impact::Impact]) -> Option<String> {
    let doubtful = impacts.iter().filter(|impact| impact.too_few_to_compare);
    let rules: Vec<_> = doubtful.map(|impact| impact.rule).collect();
    if rules.is_empty() {
        return None;
    }
    Some(Remark::TooFew.phrase_with(&[("rules", &rules.join(", ")), ("people", &ENOUGH_PEOPLE)]))
}
