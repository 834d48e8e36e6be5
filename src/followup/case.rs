//! What one week does to one case.

use std::collections::BTreeSet;

use super::change::{self, Change};
use crate::model::{
    Action, Advice, Case, Finding, Kind, Pressure, Reason, Stage, Standing, Told, Week,
};

const WEEKS_TO_RESOLVE: u32 = 2;
/// How long a case outlasts its user's silence, and how long a resolved one can reopen.
const WEEKS_TO_FORGET: i32 = 12;
const LETTERS_TO_SLOW_DOWN: usize = 3;
/// Thanks that could not go out for this long would only puzzle.
const WEEKS_TO_THANK: i32 = 4;

/// One user's week, as far as one rule goes.
pub struct Observation<'a> {
    pub week: Week,
    pub partial: bool,
    pub core_hours: f64,
    /// `None` if they ran nothing, or the rule lacked its input.
    pub standing: Option<&'a Standing>,
    pub finding: Option<&'a Finding>,
    /// Jobs of theirs ran short after following our advice.
    pub had_a_setback: bool,
}

impl Observation<'_> {
    fn change_in(&self, case: &Case) -> Change {
        self.standing.map(|standing| change::since(case, standing)).unwrap_or_default()
    }

    fn told_of<'c>(&self, advice: &Advice, case: &'c Case) -> Option<&'c Told> {
        change::told_of(advice, case, self.standing?)
    }

    /// The case as it is after a first notice.
    fn new_case(&self, finding: &Finding) -> Case {
        let about = self.standing.map(|standing| change::written_about(finding, standing));
        Case::open(finding, self.core_hours, about.unwrap_or_default())
    }
}

pub struct Step {
    pub reason: Reason,
    pub writes: Option<Kind>,
    /// The case whatever else happens.
    pub now: Option<Case>,
    /// The case if the message gets through or, with no message, if the user may be escalated.
    pub next: Option<Case>,
    /// The part of the finding that the message tells of, where that is not all of it.
    pub narrowed: Option<Finding>,
}

impl Step {
    pub fn held(reason: Reason) -> Self {
        Self { reason, writes: None, now: None, next: None, narrowed: None }
    }

    fn changed(reason: Reason, case: Case) -> Self {
        Self { now: Some(case), ..Self::held(reason) }
    }

    fn writing(self, kind: Kind, next: Case) -> Self {
        Self { writes: Some(kind), next: Some(next), ..self }
    }
}

/// `None` when there is nothing to decide.
pub fn step(case: Option<&Case>, seen: &Observation, grace: i32) -> Option<Step> {
    let Some(case) = case.filter(|case| case.stage.is_open()) else {
        return without_open_case(case, seen, grace);
    };
    // A look at the week under way may have opened it.
    if seen.week < case.last_message {
        return seen.finding.map(|_| Step::held(Reason::AlreadyWritten));
    }

    let change = seen.change_in(case);
    let flagged = seen.finding.filter(|finding| finding.action == Action::Notify);
    let has_weaker_finding = seen.finding.is_some() && flagged.is_none();
    let active = flagged.is_some() || (change.active && !has_weaker_finding && !seen.had_a_setback);

    let quiet_weeks = seen.week - case.last_active - i32::from(active || seen.partial);
    if quiet_weeks >= WEEKS_TO_FORGET {
        let fresh = without_open_case(None, seen, grace).unwrap_or(Step::held(Reason::Lapsed));
        return Some(Step { now: Some(ended(case, Stage::Lapsed, seen.week)), ..fresh });
    }
    if !active {
        return Some(Step::held(if has_weaker_finding {
            Reason::ReportOnly
        } else {
            Reason::QuietWeek
        }));
    }

    let counted = Case {
        last_active: seen.week,
        last_counted: seen.week.max(case.last_counted),
        latest_waste: flagged.map_or(change.waste, |finding| finding.waste),
        improved: if change.active { change.improved } else { case.improved },
        about: seen
            .standing
            .map_or_else(|| case.about.clone(), |now| change::with_the_mended(&case.about, now)),
        ..case.clone()
    };
    match flagged {
        Some(finding) => {
            Some(flagged_again(Case { clean_weeks: 0, ..counted }, finding, change, seen, grace))
        }
        // The rest of the week may yet be wasteful.
        None if seen.partial || seen.week <= case.last_counted => None,
        None => Some(clean_week(Case { clean_weeks: case.clean_weeks + 1, ..counted }, seen.week)),
    }
}

/// A week that is audited again, after later ones, may turn out to have been clean or not. `course` is
/// what was decided in it and since.
pub fn mend(case: &Case, seen: &Observation, course: &[(Week, Reason)]) -> Option<Step> {
    let (then, later): (Vec<_>, Vec<_>) = course.iter().partition(|(week, _)| *week == seen.week);
    let is_clean = |(_, reason): &&(Week, Reason)| *reason == Reason::CleanWeek;
    let says_nothing = |entry: &&(Week, Reason)| is_clean(entry) || entry.1 == Reason::QuietWeek;
    let still_counts = case.stage.is_open() && seen.week > case.last_message && !course.is_empty();
    if !still_counts || !later.iter().all(says_nothing) {
        return None;
    }

    let clean_since = later.iter().copied().filter(|entry| is_clean(entry)).count() as u32;
    let was_clean = then.iter().any(is_clean);
    let is_flagged = seen.finding.is_some_and(|finding| finding.action == Action::Notify);
    let is_clean_now = seen.finding.is_none() && !seen.partial && seen.change_in(case).active;
    if is_flagged {
        Some(Step::changed(Reason::PastWeek, Case { clean_weeks: clean_since, ..case.clone() }))
    } else if is_clean_now && !was_clean {
        // Thanks wait for the next week that can bring mail.
        let clean_weeks = (case.clean_weeks + 1).min(WEEKS_TO_RESOLVE - 1);
        Some(Step::changed(Reason::CleanWeek, Case { clean_weeks, ..case.clone() }))
    } else {
        None
    }
}

fn ended(case: &Case, stage: Stage, week: Week) -> Case {
    Case { stage, since: week, ..case.clone() }
}

fn clean_week(case: Case, week: Week) -> Step {
    if case.clean_weeks < WEEKS_TO_RESOLVE {
        Step::changed(Reason::CleanWeek, case)
    } else if case.improved {
        thank(Case { thanks_due: true, ..ended(&case, Stage::Resolved, week) })
    } else {
        Step::changed(Reason::NoChange, ended(&case, Stage::Lapsed, week))
    }
}

fn thank(resolved: Case) -> Step {
    let thanked = Case { thanks_due: false, ..resolved.clone() };
    Step::changed(Reason::Improved, resolved).writing(Kind::Thanks, thanked)
}

/// Why a finding that gets one notice gets no more.
fn one_notice_only(finding: &Finding) -> Option<Reason> {
    let reason = if finding.justified { Reason::Justified } else { Reason::SiteDefault };
    (finding.pressure == Pressure::Notice).then_some(reason)
}

fn flagged_again(
    case: Case,
    finding: &Finding,
    change: Change,
    seen: &Observation,
    grace: i32,
) -> Step {
    let (week, waste) = (seen.week, finding.waste);
    let is_other_work = change.waste == 0.0 || (case.improved && change.waste < finding.min_waste);

    if case.stage == Stage::Escalated && !(is_other_work && case.improved) {
        return Step::changed(Reason::AlreadyEscalated, case);
    }
    if let Some(reason) = one_notice_only(finding) {
        return Step::changed(reason, case);
    }
    if week - case.grace_from < grace && !(is_other_work && case.improved) {
        return wait(Reason::Grace, case, finding, seen, grace);
    }
    if !finding.holds_since(case.last_message) {
        return wait(Reason::OlderJobs, case, finding, seen, grace);
    }
    if is_other_work {
        if !case.improved && is_unheeded(&case, week, grace) {
            return Step::changed(Reason::Grace, case);
        }
        let mut new = seen.new_case(finding);
        if !case.improved {
            new.about.extend(still_open(&case, &new.about, week));
        }
        let stage = if case.improved { Stage::Resolved } else { Stage::Lapsed };
        let old = Case { latest_waste: change.waste, ..ended(&case, stage, week) };
        return Step::changed(Reason::OtherWork, old).writing(Kind::Notice, new);
    }
    if waste <= case.baseline / 2.0 {
        // Part of a week always looks like an improvement, so it sets no baseline.
        let case =
            if seen.partial { case } else { Case { grace_from: week, baseline: waste, ..case } };
        return wait(Reason::Halved, case, finding, seen, grace);
    }
    next_stage(case, finding, seen, grace)
}

/// What we said of scripts that are not mended, and that the message in hand is not about.
fn still_open(case: &Case, in_hand: &[Told], week: Week) -> Vec<Told> {
    let is_open = |told: &&Told| {
        !told.is_mended
            && week - told.week < WEEKS_TO_FORGET
            && in_hand.iter().all(|new| new.then.stem != told.then.stem)
    };
    case.about.iter().filter(is_open).cloned().collect()
}

/// Whether several letters have changed nothing, so that a new script waits for the last one's grace.
fn is_unheeded(case: &Case, week: Week, grace: i32) -> bool {
    let weeks: BTreeSet<_> = still_open(case, &[], week).iter().map(|told| told.week).collect();
    weeks.len() >= LETTERS_TO_SLOW_DOWN && week - case.last_message < grace
}

/// Nothing more is said of the scripts that the case is about. Others get a first notice, if they
/// reach the floor by themselves, and the case is then about them too.
fn wait(reason: Reason, case: Case, finding: &Finding, seen: &Observation, grace: i32) -> Step {
    let others = finding.narrowed_to(|advice| seen.told_of(advice, &case).is_none());
    let is_slight = others.waste == 0.0 || others.waste < finding.min_waste;
    if case.about.is_empty() || is_slight || is_unheeded(&case, seen.week, grace) {
        return Step::changed(reason, case);
    }
    let mut told = Case { last_message: seen.week, told_waste: finding.waste, ..case.clone() };
    told.baseline += others.waste;
    told.about.extend(seen.new_case(&others).about);
    let step = Step::changed(Reason::OtherWork, case).writing(Kind::Notice, told);
    Step { narrowed: Some(others), ..step }
}

/// Each script goes on from what we last said of it, once it has had its own grace.
fn next_stage(case: Case, finding: &Finding, seen: &Observation, grace: i32) -> Step {
    let is_waiting = |told: &Told| seen.week - told.week < grace;
    let known = || finding.advice.iter().filter_map(|advice| seen.told_of(advice, &case));
    let due: Vec<_> = known().filter(|told| !is_waiting(told)).collect();
    let has_waiting = known().any(is_waiting);
    if due.is_empty() && has_waiting {
        return wait(Reason::Grace, case, finding, seen, grace);
    }

    // A message that bounced has taken the case back a stage.
    let reached =
        due.iter().map(|told| told.stage).max().map_or(case.stage, |it| it.min(case.stage));
    let was_given_lines =
        due.is_empty() || due.iter().any(|told| told.had_lines && told.stage >= reached);
    let (stage, kind) = match reached {
        Stage::Notified => (Stage::Reminded, Kind::Reminder),
        _ if finding.pressure < Pressure::Lines => {
            return wait(Reason::NeedsPerson, case, finding, seen, grace);
        }
        _ if !was_given_lines => (Stage::Reminded, Kind::Reminder),
        Stage::Reminded => (Stage::Final, Kind::Final),
        _ => {
            let next = Some(ended(&case, Stage::Escalated, seen.week));
            return Step { next, ..Step::changed(Reason::Escalated, case) };
        }
    };

    let is_due = |advice: &Advice| !seen.told_of(advice, &case).is_some_and(is_waiting);
    // A threat is only about what has had a reminder. Other scripts get their own notice.
    let is_pressed = |advice: &Advice| is_due(advice) && seen.told_of(advice, &case).is_some();
    let mut narrowed = match kind {
        Kind::Final if !due.is_empty() && !finding.advice.iter().all(is_pressed) => {
            finding.narrowed_to(is_pressed)
        }
        _ if has_waiting => finding.narrowed_to(is_due),
        _ => finding.clone(),
    };
    // A reminder is first of all about what was said before.
    narrowed.advice.sort_by_key(|advice| seen.told_of(advice, &case).is_none());
    let mut told =
        Case { stage, relapse: case.relapse, ..continuing(&case, seen.new_case(finding)) };
    told.about = seen.new_case(&narrowed).about;
    for script in &mut told.about {
        let mut own = finding.advice.iter().filter(|advice| advice.family == script.then.stem);
        if due.is_empty() || own.any(|advice| seen.told_of(advice, &case).is_some()) {
            script.stage = stage;
        }
    }
    told.about.extend(still_open(&case, &told.about, seen.week));
    told.about.extend(case.about.iter().filter(|told| told.is_mended && is_waiting(told)).cloned());
    Step {
        narrowed: Some(narrowed),
        ..Step::changed(Reason::StillFlagged, case).writing(kind, told)
    }
}

/// A case that has just had a message, as a part of an earlier one.
fn continuing(earlier: &Case, told: Case) -> Case {
    Case {
        opened: earlier.opened,
        opening_waste: earlier.opening_waste,
        opening_core_hours: earlier.opening_core_hours,
        ..told
    }
}

/// `last` is the user's last case under this rule, if they had one.
fn without_open_case(last: Option<&Case>, seen: &Observation, grace: i32) -> Option<Step> {
    let ended_within =
        |stage, weeks| last.filter(|case| case.stage == stage && seen.week - case.since <= weeks);
    let Some(finding) = seen.finding else {
        let unthanked =
            ended_within(Stage::Resolved, WEEKS_TO_THANK).filter(|case| case.thanks_due);
        return unthanked.cloned().map(thank);
    };
    match finding.action {
        Action::Notify => {}
        Action::Mention => {
            return Some(Step { writes: Some(Kind::Notice), ..Step::held(Reason::Mentioned) });
        }
        Action::Report | Action::Off => return Some(Step::held(Reason::ReportOnly)),
    }
    if ended_within(Stage::Closed, grace).is_some() {
        return Some(Step::held(Reason::Grace));
    }

    let fresh = seen.new_case(finding);
    let has_come_back =
        |case: &&Case| seen.change_in(case).waste >= finding.min_waste.min(finding.waste / 2.0);
    let Some(old) = ended_within(Stage::Resolved, WEEKS_TO_FORGET).filter(has_come_back) else {
        return Some(Step::held(Reason::FirstFinding).writing(Kind::Notice, fresh));
    };
    if let Some(reason) = one_notice_only(finding) {
        return Some(Step::held(reason));
    }
    let mut reopened = Case { stage: Stage::Reminded, relapse: true, ..continuing(old, fresh) };
    reopened.about.iter_mut().for_each(|script| script.stage = Stage::Reminded);
    Some(
        Step::changed(Reason::Relapse, Case { thanks_due: false, ..old.clone() })
            .writing(Kind::Reminder, reopened),
    )
}
