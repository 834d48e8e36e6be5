//! What one week does to one case.

use crate::model::{Action, Case, Finding, Kind, Reason, Stage, Week};

const WEEKS_TO_RESOLVE: u32 = 2;
/// How long a case outlasts its user's silence, and how long a resolved one can reopen.
const WEEKS_TO_FORGET: i32 = 12;
/// Thanks that could not go out for this long would only puzzle.
const WEEKS_TO_THANK: i32 = 4;
/// A week is active with this part of the core-hours of the week that opened the case.
const ACTIVE_PART: f64 = 0.1;

/// One user's week, as far as one rule goes.
pub struct Observation<'a> {
    pub week: Week,
    pub partial: bool,
    pub core_hours: f64,
    /// `None` if the rule lacked its input.
    pub waste: Option<f64>,
    pub finding: Option<&'a Finding>,
}

pub struct Step {
    pub reason: Reason,
    pub writes: Option<Kind>,
    /// The case whatever else happens.
    pub now: Option<Case>,
    /// The case if the message gets through or, with no message, if the user may be escalated.
    pub next: Option<Case>,
}

impl Step {
    pub fn held(reason: Reason) -> Self {
        Self { reason, writes: None, now: None, next: None }
    }

    fn changed(reason: Reason, case: Case) -> Self {
        Self { now: Some(case), ..Self::held(reason) }
    }
}

/// `None` when there is nothing to decide.
pub fn step(case: Option<&Case>, seen: &Observation, grace: i32) -> Option<Step> {
    let Some(case) = case.filter(|case| case.stage.is_open()) else {
        return without_open_case(case, seen, grace);
    };
    let weaker_finding = seen.finding.is_some_and(|finding| finding.action != Action::Notify);
    let active = seen.waste.is_some()
        && !weaker_finding
        && seen.core_hours >= case.opening_core_hours * ACTIVE_PART;
    let quiet_weeks = seen.week - case.last_active - i32::from(active || seen.partial);
    if quiet_weeks >= WEEKS_TO_FORGET {
        let lapsed = Case { stage: Stage::Lapsed, since: seen.week, ..case.clone() };
        let fresh = without_open_case(None, seen, grace).unwrap_or(Step::held(Reason::Lapsed));
        return Some(Step { now: Some(lapsed), ..fresh });
    }
    if !active {
        return Some(Step::held(if weaker_finding {
            Reason::ReportOnly
        } else {
            Reason::QuietWeek
        }));
    }
    let waste = seen.finding.map_or(seen.waste.unwrap_or(0.0), |finding| finding.waste);
    let counted = Case {
        last_active: seen.week,
        last_counted: seen.week,
        latest_waste: waste,
        ..case.clone()
    };
    match seen.finding {
        Some(finding) => {
            Some(flagged_again(Case { clean_weeks: 0, ..counted }, finding, seen, grace))
        }
        // The rest of the week may yet be wasteful.
        None if seen.partial || seen.week <= case.last_counted => None,
        None if case.clean_weeks + 1 < WEEKS_TO_RESOLVE => Some(Step::changed(
            Reason::CleanWeek,
            Case { clean_weeks: case.clean_weeks + 1, ..counted },
        )),
        None => Some(thank(Case {
            stage: Stage::Resolved,
            since: seen.week,
            clean_weeks: WEEKS_TO_RESOLVE,
            thanks_due: true,
            ..counted
        })),
    }
}

fn thank(resolved: Case) -> Step {
    let thanked = Case { thanks_due: false, ..resolved.clone() };
    Step {
        reason: Reason::Improved,
        writes: Some(Kind::Thanks),
        now: Some(resolved),
        next: Some(thanked),
    }
}

/// The case once its user has been told of this week's waste.
fn told(case: &Case, stage: Stage, week: Week, waste: f64) -> Case {
    let case = Case { stage, since: week, last_message: week, grace_from: week, ..case.clone() };
    Case { told_waste: waste, baseline: waste, latest_waste: waste, ..case }
}

fn flagged_again(case: Case, finding: &Finding, seen: &Observation, grace: i32) -> Step {
    let (week, waste) = (seen.week, finding.waste);
    let (stage, writes) = match case.stage {
        Stage::Escalated => return Step::changed(Reason::AlreadyEscalated, case),
        _ if finding.justified => return Step::changed(Reason::Justified, case),
        _ if week - case.grace_from < grace => return Step::changed(Reason::Grace, case),
        _ if !finding.holds_since(case.last_message) => {
            return Step::changed(Reason::OlderJobs, case);
        }
        // Part of a week always looks like an improvement, so it sets no baseline.
        _ if waste <= case.baseline / 2.0 && seen.partial => {
            return Step::changed(Reason::Halved, case);
        }
        _ if waste <= case.baseline / 2.0 => {
            return Step::changed(
                Reason::Halved,
                Case { grace_from: week, baseline: waste, ..case },
            );
        }
        Stage::Notified => (Stage::Reminded, Kind::Reminder),
        Stage::Reminded => (Stage::Final, Kind::Final),
        _ => {
            let next = Some(Case { stage: Stage::Escalated, since: week, ..case.clone() });
            return Step { next, ..Step::changed(Reason::Escalated, case) };
        }
    };
    let next = Some(told(&case, stage, week, waste));
    Step { writes: Some(writes), next, ..Step::changed(Reason::StillFlagged, case) }
}

/// `ended` is the user's last case under this rule, if they had one.
fn without_open_case(ended: Option<&Case>, seen: &Observation, grace: i32) -> Option<Step> {
    let week = seen.week;
    let ended_within =
        |stage, weeks| ended.filter(|case| case.stage == stage && week - case.since <= weeks);
    let finding = match seen.finding {
        Some(finding) if finding.action == Action::Notify => finding,
        Some(finding) if finding.action == Action::Mention => {
            return Some(Step { writes: Some(Kind::Notice), ..Step::held(Reason::Mentioned) });
        }
        Some(_) => return Some(Step::held(Reason::ReportOnly)),
        None => {
            return ended_within(Stage::Resolved, WEEKS_TO_THANK)
                .filter(|case| case.thanks_due)
                .cloned()
                .map(thank);
        }
    };
    if ended_within(Stage::Closed, grace).is_some() {
        return Some(Step::held(Reason::Grace));
    }
    let fresh = Case::open(finding, seen.core_hours);
    Some(match ended_within(Stage::Resolved, WEEKS_TO_FORGET) {
        Some(_) if finding.justified => Step::held(Reason::Justified),
        Some(old) => Step {
            reason: Reason::Relapse,
            writes: Some(Kind::Reminder),
            now: Some(Case { thanks_due: false, ..old.clone() }),
            next: Some(Case {
                stage: Stage::Reminded,
                opened: old.opened,
                opening_waste: old.opening_waste,
                relapse: true,
                ..fresh
            }),
        },
        None => Step {
            reason: Reason::FirstFinding,
            writes: Some(Kind::Notice),
            now: None,
            next: Some(fresh),
        },
    })
}
