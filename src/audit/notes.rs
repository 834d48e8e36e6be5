//! What administrators should know of a week: what was assumed, and which rules could not run.

use std::collections::BTreeMap;

use super::settings::ClusterWeek;
use crate::model::{Action, Gap, Missing, Note, Totals};

/// `totals` are those of everyone.
pub fn notes_on(cluster: &ClusterWeek, totals: &Totals) -> Vec<Note> {
    let facts = cluster.facts;
    let mut lacking = BTreeMap::<Missing, Vec<String>>::new();
    for settings in cluster.settings.rules.on(cluster.cluster) {
        let Some(missing) =
            settings.rule.lacks(totals, facts).filter(|_| settings.action != Action::Off)
        else {
            continue;
        };
        let none_judged = totals.judged_jobs == 0 && missing.needs_judged_jobs();
        let missing = if none_judged { Missing::JudgedJobs } else { missing };
        lacking.entry(missing).or_default().push(settings.definition.name.to_owned());
    }

    let mut notes: Vec<_> =
        lacking.into_iter().map(|(missing, rules)| Note::CouldNotRun { rules, missing }).collect();
    if cluster.memory_per_core.is_none() && !cluster.charged_by_request && facts.on_unknown_memory {
        notes.push(
            if facts.on_known_memory { Gap::ShareAssumedForSome } else { Gap::ShareAssumed }.into(),
        );
    }
    notes
}
