//! `tune`.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::Value;

use crate::model::text::amount;
use crate::model::{Finding, Unit};
use crate::report::document::Document;
use crate::report::document::table::Table;
use crate::report::words::{listed, quantity};

const MOST_NAMED: usize = 8;

/// What one value of a setting would have done. For a rule's setting, all is of that rule alone.
#[derive(Serialize)]
pub struct Outcome {
    /// A number or a boolean where it is one, and otherwise text.
    pub value: Value,
    /// How many have a finding.
    pub users: usize,
    pub findings: usize,
    /// Of the findings that are in `unit`.
    pub waste: f64,
    pub unit: Unit,
    /// Notices, reminders and final messages.
    pub messages: usize,
    pub waste_by_unit: BTreeMap<Unit, f64>,
    /// Who has a finding.
    pub flagged: BTreeSet<String>,
}

impl Outcome {
    pub fn new<'f>(
        value: &str,
        findings: impl Iterator<Item = &'f Finding>,
        unit: Unit,
        messages: usize,
    ) -> Self {
        let (mut waste_by_unit, mut flagged, mut count) = (BTreeMap::new(), BTreeSet::new(), 0);
        for finding in findings {
            *waste_by_unit.entry(finding.unit).or_default() += finding.waste;
            flagged.insert(finding.user.clone());
            count += 1;
        }
        Self {
            value: value.parse().unwrap_or_else(|_| value.into()),
            users: flagged.len(),
            findings: count,
            waste: waste_by_unit.get(&unit).copied().unwrap_or(0.0),
            unit,
            messages,
            waste_by_unit,
            flagged,
        }
    }

    fn value_as_typed(&self) -> String {
        self.value.as_str().map_or_else(|| self.value.to_string(), str::to_owned)
    }
}

pub fn printout(key: &str, outcomes: &[Outcome]) -> Document {
    let mut table = Table::new(&["VALUE", ">USERS", ">FINDINGS", ">MESSAGES", "WASTE"]);
    for outcome in outcomes {
        let waste = outcome.waste_by_unit.iter().map(|(unit, waste)| quantity(*waste, *unit));
        let waste = waste.reduce(|all, one| format!("{all}, {one}")).unwrap_or("none".into());
        let [users, findings, messages] =
            [outcome.users, outcome.findings, outcome.messages].map(|count| amount(count as f64));
        table.add([outcome.value_as_typed(), users, findings, messages, waste]);
    }

    let mut out = Document::default();
    out.title(format!("What each value of {key} would have done"));
    out.table(table);
    out.blank();
    for pair in outcomes.windows(2) {
        let [from, to] = [&pair[0], &pair[1]].map(Outcome::value_as_typed);
        for (change, has, lacks) in [("adds", &pair[1], &pair[0]), ("drops", &pair[0], &pair[1])] {
            if let Some(names) = some_of(has.flagged.difference(&lacks.flagged).cloned().collect())
            {
                out.say(format!("From {from} to {to} {change} {names}."));
            }
        }
    }
    out.say("Messages are the notices, reminders and final messages of a site that began with these weeks. Nothing was stored.");
    out
}

fn some_of(mut names: Vec<String>) -> Option<String> {
    if names.len() > MOST_NAMED {
        let others = names.split_off(MOST_NAMED - 1).len();
        names.push(format!("{others} more"));
    }
    (!names.is_empty()).then(|| listed(&names))
}
