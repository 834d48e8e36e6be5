//! Of all the advice in one person's weeks, what they have yet to act on.

use std::collections::BTreeSet;

use super::later_runs::LaterRuns;
use crate::model::{Advice, Finding, Setback, Size, UserWeek};

/// A cluster, a name stem and a request. Requests that differ only in their time limit are one script.
type Script<'w> = (&'w str, String, Size);

fn script<'w>(cluster: &'w str, stem: &str, size: Size) -> Script<'w> {
    (cluster, stem.to_owned(), Size { time_limit: None, ..size })
}

#[derive(Default)]
pub struct StillToChange {
    /// Worst first, and each with only the families that no later week has advice on.
    pub findings: Vec<Finding>,
    /// With their clusters.
    pub setbacks: Vec<(String, Setback)>,
    /// How many scripts have since had their request changed, and how many have needed more.
    pub changed: usize,
    pub outgrown: usize,
}

impl StillToChange {
    /// `weeks` are with their clusters, and in order within each.
    pub fn of(weeks: &[(String, UserWeek)], later: &LaterRuns) -> Self {
        let mut found = Self::default();
        let [mut seen_later, mut changed, mut outgrown] = <[BTreeSet<Script>; 3]>::default();
        for (cluster, week) in weeks.iter().rev() {
            let mut seen_now = BTreeSet::new();
            for setback in &week.setbacks {
                let (stem, size) = (setback.family.as_str(), setback.request.size());
                let script = script(cluster, stem, size);
                if !seen_later.contains(&script)
                    && !later.have_replaced(cluster, (stem, size), |other| other != size)
                {
                    found.setbacks.push((cluster.clone(), setback.clone()));
                }
                seen_now.insert(script);
            }

            let mut is_current = |advice: &Advice, is_outgrown: bool| {
                let (stem, size) = (advice.family.as_str(), advice.request.size());
                let script = script(cluster, stem, size);
                seen_now.insert(script.clone());
                if seen_later.contains(&script) {
                    false
                } else if later.have_replaced(cluster, (stem, size), |other| answers(advice, other))
                {
                    changed.insert(script);
                    false
                } else if is_outgrown {
                    outgrown.insert(script);
                    false
                } else {
                    true
                }
            };
            for advice in &week.outgrown {
                is_current(advice, true);
            }
            for mut finding in week.findings.iter().cloned() {
                finding.keep_advice(|advice| is_current(advice, false));
                found.findings.extend(Some(finding).filter(|finding| !finding.advice.is_empty()));
            }
            seen_later.extend(seen_now);
        }

        found.findings.sort_by(Finding::worst_first);
        Self { changed: changed.len(), outgrown: outgrown.len(), ..found }
    }
}

/// Whether a request differs in an amount that the advice is about.
fn answers(advice: &Advice, other: Size) -> bool {
    let (held, advised) = (advice.request.size(), advice.edit.applied_to(&advice.request).size());
    let amounts = |size: Size| (size.cores, size.nodes, size.gpus, size.memory);
    if amounts(advised) == amounts(held) && advised.time_limit != held.time_limit {
        other.time_limit != held.time_limit
    } else {
        amounts(other) != amounts(held)
    }
}
