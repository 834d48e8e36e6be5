//! One week's decisions, for everyone on every cluster.

use std::collections::{BTreeMap, BTreeSet};

use super::case::{self, Observation, Step};
use super::settings::{Delivery, Settings};
use crate::model::{Case, Decision, Finding, Kind, Reason, UserWeek, Week};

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
    /// Whether a user is exempt from a rule.
    pub is_exempt: &'a dyn Fn(&str, &str) -> bool,
    /// Users who have a message about this week or a later one.
    pub written: &'a BTreeSet<String>,
    /// First notices already sent about this week.
    pub notices: usize,
    /// Why a user cannot be written to, if they cannot.
    pub obstacle: &'a dyn Fn(&str) -> Option<Reason>,
    /// What has been decided about a case in this week and later ones, if it may be mended.
    pub course: &'a dyn Fn(&Case) -> Vec<(Week, Reason)>,
}

/// A decision, before it is known whether its user is written to.
struct Proposal<'a> {
    decision: Decision,
    finding: Option<&'a Finding>,
    delivery: Delivery,
}

impl Proposal<'_> {
    fn hold(&mut self, reason: Reason) {
        let decision = &mut self.decision;
        (decision.reason, decision.writes, decision.once_sent) = (reason, None, None);
    }

    fn is_mention(&self) -> bool {
        self.decision.reason == Reason::Mentioned
    }
}

/// The kind of the one message that covers a user's decisions, if they call for any.
pub fn kind_of<'d>(decisions: impl IntoIterator<Item = &'d Decision>) -> Option<Kind> {
    decisions.into_iter().filter_map(|decision| decision.writes).max()
}

fn own_kind(proposals: &[Proposal]) -> Option<Kind> {
    kind_of(
        proposals
            .iter()
            .filter(|proposal| !proposal.is_mention())
            .map(|proposal| &proposal.decision),
    )
}

/// Decides a week. The result is in order of user.
pub fn decide(
    settings: &Settings,
    week: Week,
    clusters: &[ClusterWeek],
    background: &Background,
) -> Vec<Decision> {
    let mut by_user = BTreeMap::<String, Vec<Proposal>>::new();
    for proposal in clusters.iter().flat_map(|cluster| propose(settings, week, cluster, background))
    {
        by_user.entry(proposal.decision.user.clone()).or_default().push(proposal);
    }
    let hold_all = |proposals: &mut [Proposal], reason| {
        let writing = proposals.iter_mut().filter(|proposal| proposal.decision.writes.is_some());
        writing.for_each(|proposal| proposal.hold(reason));
    };

    let mut first_notices = Vec::new();
    for (user, proposals) in &mut by_user {
        let Some(kind) = own_kind(proposals) else { continue };
        let written = background.written.contains(user).then_some(Reason::AlreadyWritten);
        if let Some(reason) = written.or_else(|| (background.obstacle)(user)) {
            hold_all(proposals, reason);
        } else if kind == Kind::Notice {
            let opening = proposals.iter().filter(|proposal| {
                matches!(proposal.decision.reason, Reason::FirstFinding | Reason::OtherWork)
            });
            let severity =
                opening.filter_map(|proposal| proposal.finding).map(|finding| finding.severity);
            first_notices.push((severity.sum::<f64>(), proposals));
        }
    }
    first_notices.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (_, proposals) in
        first_notices.into_iter().skip(settings.max_notices.saturating_sub(background.notices))
    {
        hold_all(proposals, Reason::WeeklyCap);
    }

    let settle = |proposals: Vec<Proposal<'_>>| {
        let carries_mentions = own_kind(&proposals) >= Some(Kind::Notice);
        let settle_one = |mut proposal: Proposal| {
            if proposal.is_mention() && !carries_mentions {
                proposal.hold(Reason::MentionOnly);
            }
            let mut decision = proposal.decision;
            if matches!(proposal.delivery, Delivery::Rehearsal | Delivery::Preview) {
                (decision.now, decision.once_sent) = (None, None);
                if decision.writes.is_some() || decision.reason == Reason::Escalated {
                    let rehearsal = proposal.delivery == Delivery::Rehearsal;
                    decision.reason = if rehearsal { Reason::Rehearsal } else { Reason::Preview };
                }
            }
            decision
        };
        proposals.into_iter().map(settle_one).collect::<Vec<_>>()
    };
    by_user.into_values().flat_map(settle).collect()
}

/// What each finding and each case on one cluster calls for by itself.
fn propose<'a>(
    settings: &Settings,
    week: Week,
    cluster: &ClusterWeek<'a>,
    background: &Background,
) -> Vec<Proposal<'a>> {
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
        let own = user_weeks.get(user);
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
        let Some(Step { reason, writes, now, next }) = step else { continue };
        let blocked = match cluster.delivery {
            _ if writes.is_none() && next.is_none() => None,
            _ if (background.is_exempt)(user, rule) => Some(Reason::Exempt),
            Delivery::NoMail => Some(Reason::NoMail),
            Delivery::CatchUp => Some(Reason::PastWeek),
            _ => None,
        };
        // Escalating sends nothing, so it need not wait for a message.
        let (now, once_sent) =
            if writes.is_none() && blocked.is_none() { (next.or(now), None) } else { (now, next) };
        let (cluster_name, user, rule) =
            (cluster.cluster.to_owned(), user.to_owned(), rule.to_owned());
        let decision = Decision {
            cluster: cluster_name,
            user,
            rule,
            reason,
            writes,
            before: case.cloned(),
            now,
            once_sent,
        };
        let mut proposal = Proposal { decision, finding, delivery: cluster.delivery };
        if let Some(reason) = blocked {
            proposal.hold(reason);
        }
        proposals.push(proposal);
    }
    proposals
}
