//! Each script's standing answer: its last runs with a request, judged by all that is known since.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::evidence;
use super::family::{Family, InPipeline};
use super::findings::RuleWeek;
use super::judged::Judged;
use super::settings::ClusterWeek;
use crate::model::{Bytes, Finding, History, Script, ScriptId, Totals, UserWeek, Week};
use crate::tally::Group;

struct LastRuns {
    family: Family,
    /// All that its owner ran in that week.
    beside: Totals,
    last_week: Week,
    /// That is so of any of its weeks.
    seemed_too_large: bool,
    /// Of all weeks that count, as is the next.
    totals: Totals,
    peak: Option<Bytes>,
}

/// For each script and request, the family that its answer goes by.
#[derive(Default)]
pub struct Latest {
    by_id: BTreeMap<ScriptId, LastRuns>,
    /// The last week in which each name ran.
    weeks: BTreeMap<String, Week>,
}

impl Latest {
    /// Weeks come in order. The runs of one that `counts` are added to their scripts' totals.
    pub fn add(&mut self, families: Vec<Family>, own: &UserWeek, counts: bool, on: &ClusterWeek) {
        for family in families {
            let (mut totals, mut peak) = (Totals::default(), None);
            for group in family.all_groups().filter(|_| counts) {
                totals.add(&group.totals(&on.settings.prices, on.site));
                peak = peak.max(group.peak());
            }

            self.weeks.insert(family.id.stem.to_string(), own.week);
            let (beside, last_week, seemed_too_large) =
                (own.totals, own.week, family.seemed_too_large);
            let new = LastRuns { family, beside, last_week, seemed_too_large, totals, peak };
            match self.by_id.entry(new.family.script()) {
                Entry::Vacant(place) => drop(place.insert(new)),
                Entry::Occupied(known) => known.into_mut().add(new),
            }
        }
    }

    pub fn forget_before(&mut self, week: Week) {
        self.by_id.retain(|_, runs| runs.last_week >= week);
    }

    pub fn answers<'a>(
        &self,
        is_wanted: impl Fn(&str) -> bool,
        user: &str,
        history: &History,
        cluster: &dyn Fn(Week) -> Option<ClusterWeek<'a>>,
    ) -> Vec<Script> {
        let wanted = self.by_id.iter().filter(|(id, _)| is_wanted(&id.stem));
        let answer = |(id, runs): (&ScriptId, &LastRuns)| {
            let as_of = *self.weeks.get(&id.stem)?;
            Some(runs.answer(as_of, user, history, &cluster(runs.family.week)?))
        };
        wanted.filter_map(answer).collect()
    }
}

impl LastRuns {
    /// A week of nothing but trials or false starts takes no answer away.
    fn add(&mut self, new: Self) {
        self.totals.add(&new.totals);
        self.peak = self.peak.max(new.peak);
        self.last_week = new.last_week;
        self.seemed_too_large |= new.seemed_too_large;

        let tells = |family: &Family| {
            family.groups.iter().any(Group::is_judged)
                || family.ran_out_of_memory()
                || family.was_a_flood
        };
        let is_stale = self.family.week < History::first_before(new.family.week);
        if tells(&new.family) || !tells(&self.family) || is_stale {
            (self.family, self.beside) = (new.family, new.beside);
        }
    }

    fn answer(&self, as_of: Week, user: &str, history: &History, on: &ClusterWeek) -> Script {
        let family = &self.family;
        let judged = Judged::new(family, user, as_of, history, on);
        let answer = judged.answer();

        let reason = |(rule, verdict)| {
            RuleWeek::alone(rule, &judged, verdict, self.beside).whole_finding(user, on)
        };
        let mut reasons: Vec<_> = judged.reasons().map(reason).collect();
        reasons.sort_by(Finding::worst_first);
        let mut runs = family.all_groups().flat_map(|group| group.sums.samples.longest_first());
        Script {
            id: family.script(),
            cluster: on.cluster.to_owned(),
            name: family.name(),
            has_several_names: family.has_several_names(),
            example: runs.next().map(|run| run.id.to_string()).unwrap_or_default(),
            request: family.request.clone(),
            is_outgrown: self.seemed_too_large
                && !judged.holds_too_much()
                && !answer.calls_for_action(),
            answer: answer.clone(),
            reasons,
            setback: evidence::setback(&judged),
            last_week: self.last_week,
            is_replaced: family.is(InPipeline::Retry) || judged.successor().is_some(),
            totals: self.totals,
            peak: self.peak,
        }
    }
}

/// Has findings give the answers that stand now. Advice that no longer holds is dropped, and so is
/// a finding that is left with none.
pub fn restate(weeks: &mut [UserWeek], scripts: &[Script]) {
    let by_id: foldhash::HashMap<_, _> =
        scripts.iter().map(|script| (&script.id, script)).collect();
    for own in weeks {
        own.findings.retain_mut(|finding| {
            let (rule, had_advice) = (finding.rule.clone(), !finding.advice.is_empty());
            finding.keep_advice(|advice| {
                let Some(script) = by_id.get(&advice.script()) else { return true };
                let reason = script.reasons.iter().find(|reason| reason.rule == rule);
                match reason.and_then(|reason| reason.advice.first()) {
                    Some(now) => advice.bring_up_to(now),
                    None => return advice.edit.is_empty(),
                }
                true
            });
            !had_advice || !finding.advice.is_empty()
        });
    }
}
