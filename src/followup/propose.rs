//! What each finding and each case calls for by itself.

use std::collections::{BTreeMap, BTreeSet};

use super::case::{self, Observation, Step};
use super::confirm::{self, EarlierWeek};
use super::settings::{Delivery, Settings};
use crate::model::{Advice, Case, Decision, Draw, Finding, Kind, Reason, Stage, UserWeek, Week};

/// What a decision to put our own advice right is filed under, in place of a rule.
const OUR_ADVICE: &str = "our-advice";

/// One cluster's part of a week.
pub struct ClusterWeek<'a> {
    pub cluster: &'a str,
    pub user_weeks: &'a [UserWeek],
    pub delivery: Delivery,
    /// The week is not over, or days of it are missing.
    pub partial: bool,
    pub fused: bool,
}

/// What is known from before.
pub struct Background<'a> {
    /// The latest case of each cluster, user and rule.
    pub cases: &'a [Case],
    /// Whether a user is exempt, on a cluster, from a rule.
    pub is_exempt: &'a dyn Fn(&str, &str, &str) -> bool,
    /// The users and addresses that have a message about this week or a later one.
    pub written: &'a BTreeSet<String>,
    /// First notices already sent about this week.
    pub notices: usize,
    /// A user's address in lower case, or why they cannot be written to.
    pub address: &'a dyn Fn(&str) -> Result<String, Reason>,
    /// What has been decided about a case in this week and later ones, if it may be mended.
    pub course: &'a dyn Fn(&Case) -> Vec<(Week, Reason)>,
    /// By cluster and user, newest first. Needed only for findings that must be confirmed.
    pub earlier: &'a BTreeMap<(String, String), Vec<EarlierWeek>>,
    /// All that the trial has drawn, and what it draws from.
    pub draws: &'a [Draw],
    pub seed: u64,
}

impl Background<'_> {
    /// That of a site where nothing is on record, and each user has an address of their own.
    pub fn blank() -> Self {
        Self {
            cases: &[],
            is_exempt: &|_, _, _| false,
            written: const { &BTreeSet::new() },
            notices: 0,
            address: &|user| Ok(user.to_owned()),
            course: &|_| Vec::new(),
            earlier: const { &BTreeMap::new() },
            draws: &[],
            seed: 0,
        }
    }
}

/// A decision, before it is known whether its user is written to.
pub struct Proposal {
    /// How many scripts it corrects our advice on.
    pub corrections: usize,
    pub decision: Decision,
    pub delivery: Delivery,
}

impl Proposal {
    pub fn hold(&mut self, reason: Reason) {
        let decision = &mut self.decision;
        decision.reason = reason;
        (decision.writes, decision.once_sent, decision.finding) = (None, None, None);
    }

    pub fn is_mention(&self) -> bool {
        self.decision.reason == Reason::Mentioned
    }
}

pub fn propose(
    settings: &Settings,
    week: Week,
    cluster: &ClusterWeek,
    background: &Background,
) -> Vec<Proposal> {
    let user_weeks: BTreeMap<_, _> =
        cluster.user_weeks.iter().map(|own| (own.user.as_str(), own)).collect();
    let mut subjects = BTreeMap::<(&str, &str), (Option<&Case>, Option<&Finding>)>::new();
    for case in background.cases.iter().filter(|case| case.cluster == cluster.cluster) {
        subjects.entry((&case.user, &case.rule)).or_default().0 = Some(case);
    }
    for finding in cluster.user_weeks.iter().flat_map(|own| &own.findings) {
        subjects.entry((&finding.user, &finding.rule)).or_default().1 = Some(finding);
    }

    for own in cluster.user_weeks.iter().filter(|own| !own.setbacks.is_empty()) {
        subjects.entry((&own.user, OUR_ADVICE)).or_default();
    }

    let mut proposals = Vec::new();
    for ((user, rule), (case, finding)) in subjects {
        let own = user_weeks.get(user).copied();
        let observation = Observation {
            week,
            partial: cluster.partial,
            core_hours: own.map_or(0.0, |own| own.totals.core_hours),
            standing: own
                .and_then(|own| own.standings.iter().find(|standing| standing.rule == rule)),
            had_a_setback: own.is_some_and(|own| !own.setbacks.is_empty()),
            finding,
        };
        let step = match (cluster.delivery, cluster.fused) {
            (_, true) => finding.map(|_| Step::held(Reason::Fuse)),
            (Delivery::Past, _) => {
                let mended = case
                    .and_then(|case| case::mend(case, &observation, &(background.course)(case)));
                mended.or(finding.map(|_| Step::held(Reason::PastWeek)))
            }
            _ if rule == OUR_ADVICE => {
                Some(Step { writes: Some(Kind::Correction), ..Step::held(Reason::AdviceFailed) })
            }
            _ => case::step(case, &observation, settings.grace_weeks.into()),
        };
        let Some(Step { reason, writes, now, next, narrowed }) = step else { continue };
        let blocked = match cluster.delivery {
            _ if writes.is_none() && next.is_none() => None,
            _ if (background.is_exempt)(user, cluster.cluster, rule) => Some(Reason::Exempt),
            _ if reason == Reason::FirstFinding
                && finding.is_some_and(|it| was_asked(it, background)) =>
            {
                Some(Reason::NeedsPerson)
            }
            Delivery::NoMail => Some(Reason::NoMail),
            Delivery::CatchUp => Some(Reason::PastWeek),
            _ if reason == Reason::FirstFinding
                && !is_confirmed(settings, finding, own, background) =>
            {
                Some(Reason::Unconfirmed)
            }
            _ => None,
        };
        // Escalating sends nothing, so it need not wait for a message.
        let (now, once_sent) =
            if writes.is_none() && blocked.is_none() { (next.or(now), None) } else { (now, next) };
        let (cluster_name, user, rule) =
            (cluster.cluster.to_owned(), user.to_owned(), rule.to_owned());
        let decision = Decision {
            scripts_left_out: 0,
            cluster: cluster_name,
            user,
            rule,
            reason,
            writes,
            before: case.cloned(),
            now,
            once_sent,
            finding: writes.and_then(|_| narrowed.or_else(|| finding.cloned())),
        };
        let corrections =
            own.filter(|_| writes == Some(Kind::Correction)).map_or(0, |own| own.setbacks.len());
        let mut proposal = Proposal { decision, corrections, delivery: cluster.delivery };
        if let Some(reason) = blocked {
            proposal.hold(reason);
        }
        proposals.push(proposal);
    }
    proposals
}

/// Whether it has only a fault to ask about, of scripts that another rule has asked about twice.
fn was_asked(finding: &Finding, background: &Background) -> bool {
    let is_theirs = |case: &&Case| {
        case.user == finding.user
            && case.cluster == finding.cluster
            && case.stage == Stage::Reminded
    };
    let was_asked = |advice: &Advice| {
        let mut told = background.cases.iter().filter(is_theirs).flat_map(|case| &case.about);
        told.any(|told| told.then.stem == advice.family && !told.had_lines && !told.is_mended)
    };
    let is_a_repeat = |it: &Advice| it.edit.is_empty() && it.cause.is_a_fault() && was_asked(it);
    !finding.advice.is_empty() && finding.advice.iter().all(is_a_repeat)
}

fn is_confirmed(
    settings: &Settings,
    finding: Option<&Finding>,
    own: Option<&UserWeek>,
    background: &Background,
) -> bool {
    let Some((Finding { cluster, user, rule, unit, .. }, own)) = finding.zip(own) else {
        return true;
    };
    let earlier = background.earlier.get(&(cluster.clone(), user.clone()));
    let weeks =
        confirm::weeks_in_a_row(rule, *unit, &own.totals, earlier.map_or(&[], Vec::as_slice));
    weeks >= settings.confirm_weeks.into()
}
