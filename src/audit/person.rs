//! One person's jobs on one cluster, from groups to all that any command shows of them.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::settings::ClusterWeek;
use super::standing::{self, Latest};
use super::user_week::{self, Runs};
use crate::model::{History, Morning, Script, State, UserWeek, Week};
use crate::tally::{Group, up_to_morning};

pub struct Person<'a> {
    pub user: &'a str,
    pub groups: BTreeMap<Week, Vec<Group>>,
    /// What is on record of earlier weeks. With none, advice counts as given in the week that it
    /// would have been.
    pub stored: Option<History>,
    /// Weeks before this one are only evidence.
    pub first: Week,
    /// Weeks whose records are not believed, and so shape no later one.
    pub fused: &'a [Week],
    pub cluster: &'a dyn Fn(Week) -> Option<ClusterWeek<'a>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Wanted {
    /// Each week as it was judged at its end.
    #[default]
    Weeks,
    /// The same for someone to act on now, so their advice is each script's standing answer.
    CurrentFindings,
    /// Those, and the answer of every script.
    Everything,
    /// Only the answers. The advice that was given must be on record, as no finding shows it.
    Answers,
}

#[derive(Default)]
pub struct Audit {
    /// In order.
    pub weeks: Vec<UserWeek>,
    /// Worst first.
    pub scripts: Vec<Script>,
    /// With these weeks in it. It is empty unless only the answers were wanted.
    pub history: History,
}

impl Person<'_> {
    pub fn audit(mut self, wanted: Wanted) -> Audit {
        let running = self.take_running();
        let (mut history, mut latest) =
            (self.stored.clone().unwrap_or_default(), Latest::default());
        let mut weeks = Vec::new();
        let has_several_weeks = self.groups.len() > 1;
        let has_every_script = matches!(wanted, Wanted::Everything | Wanted::Answers);
        let needs_findings = wanted != Wanted::Answers;
        let keeps_families =
            has_every_script || (wanted == Wanted::CurrentFindings && has_several_weeks);

        for (week, ended) in std::mem::take(&mut self.groups) {
            let Some(cluster) = (self.cluster)(week) else { continue };
            let runs = Runs { user: self.user, ended, running: &running, needs_findings };
            let (own, families) = user_week::audit(runs, &cluster, &mut history);
            self.close(&own, &mut history);
            if keeps_families && !self.fused.contains(&week) {
                latest.add(families, &own, week >= self.first, &cluster);
            }
            weeks.extend((week >= self.first).then_some(own));
        }

        let findings = weeks.iter().flat_map(|own| &own.findings);
        let advised: BTreeSet<_> =
            findings.flat_map(|finding| &finding.advice).map(|advice| &*advice.family).collect();
        let is_wanted = |stem: &str| has_every_script || advised.contains(stem);
        let mut scripts = latest.answers(is_wanted, self.user, &history, self.cluster);
        standing::restate(&mut weeks, &scripts);
        scripts.sort_by(Script::worst_first);
        let history = if needs_findings { History::default() } else { history };
        Audit { weeks, scripts, history }
    }

    /// Calls `visit` for each morning, in order, with the answers for the names that have run since
    /// the morning before. The groups must have been tallied by morning.
    pub fn replay(mut self, mut visit: impl FnMut(Morning, Vec<Script>)) -> Result<()> {
        let (mut history, mut latest) = (History::default(), Latest::default());
        self.take_running();

        for (week, groups) in std::mem::take(&mut self.groups) {
            let Some(cluster) = (self.cluster)(week) else { continue };
            let mut stems = BTreeMap::<Morning, BTreeSet<&str>>::new();
            for key in groups.iter().map(|group| &group.key) {
                key.morning.map(|morning| stems.entry(morning).or_default().insert(&key.stem));
            }

            latest.forget_before(History::first_before(week));
            let mut whole_week = None;
            for (morning, have_run) in stems {
                let ended = up_to_morning(&groups, Some(morning))?;
                let runs = Runs { user: self.user, ended, running: &[], needs_findings: true };
                let (own, families) = user_week::audit(runs, &cluster, &mut history);
                latest.add(families, &own, false, &cluster);
                let has_run = |stem: &str| have_run.contains(stem);
                visit(morning, latest.answers(has_run, self.user, &history, self.cluster));
                whole_week = Some(own);
            }
            whole_week.inspect(|own| self.close(own, &mut history));
        }
        Ok(())
    }

    fn take_running(&mut self) -> Vec<Group> {
        let is_running = |group: &mut Group| group.state() == State::Running;
        let all = self.groups.values_mut().flat_map(|groups| groups.extract_if(.., is_running));
        let running = all.collect();
        self.groups.retain(|_, ended| !ended.is_empty());
        running
    }

    /// Leaves a week in the history as later weeks are to see it.
    fn close(&self, own: &UserWeek, history: &mut History) {
        if self.fused.contains(&own.week) {
            history.add_week(own.week, Vec::new());
        } else if self.stored.is_none() {
            history.add_advice(own.week, own.advised());
        }
    }
}
