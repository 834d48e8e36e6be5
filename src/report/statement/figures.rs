//! What one account held, used and paid, and the changes that would save it most.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use crate::audit::rules;
use crate::model::{Action, Advice, Exemption, FamilyWeek, Finding, Prices, Totals, Week};
use crate::report::coverage::Coverage;
use crate::store::{Grouping, Store, UsageFilter};

const CHANGES: usize = 3;

pub struct Statement {
    pub account: String,
    pub first: Week,
    pub last: Week,
    /// Those with the most unused first.
    pub members: Vec<(String, Totals)>,
    /// Weeks of the period that no cluster has, or that one lacks in whole or in part.
    pub incomplete: Vec<Week>,
    /// Those in which it ran jobs that have no cost.
    pub unpriced: Vec<String>,
    /// Best first.
    pub changes: Vec<Change>,
}

/// The latest advice for one member's family.
pub struct Change {
    /// With no other family's advice.
    pub finding: Finding,
    /// What it would have freed in all of the period, in the finding's unit.
    pub frees: f64,
    pub money: Option<f64>,
}

impl Statement {
    pub fn of(
        store: &Store,
        account: &str,
        first: Week,
        last: Week,
        prices: &Prices,
    ) -> Result<Self> {
        let filter = UsageFilter { account: Some(account), ..UsageFilter::weeks(first, last) };
        let mut members = store.usage(Grouping::User, filter)?;
        prices.rank(&mut members);

        let by_week = store.usage(Grouping::Week, filter)?.into_iter();
        let unpriced =
            by_week.filter(|(_, totals)| totals.cost == 0.0).map(|(week, _)| week).collect();

        let coverage = Coverage::of(store)?;
        let incomplete = first.through(last).filter(|week| !coverage.is_whole(*week)).collect();

        let recorded = store.weeks()?;
        let is_believed = |finding: &Finding| {
            let mut own = recorded
                .iter()
                .filter(|row| row.week == finding.week && row.cluster == finding.cluster);
            (first..=last).contains(&finding.week) && own.all(|row| row.status.counts())
        };

        let mut findings = Vec::new();
        for (user, _) in &members {
            findings.extend(unmended(store, user, account)?.into_iter().filter(is_believed));
        }
        let changes = best_changes(&findings, account);
        Ok(Self {
            account: account.to_owned(),
            first,
            last,
            members,
            incomplete,
            unpriced,
            changes,
        })
    }

    pub fn totals(&self) -> Totals {
        Totals::sum(self.members.iter().map(|(_, totals)| totals))
    }
}

/// A user's findings, in order of week, with only the advice that they could be given today.
fn unmended(store: &Store, user: &str, account: &str) -> Result<Vec<Finding>> {
    let exemptions = store.exemptions()?;
    let mut findings = store.findings_of(user)?;
    findings.retain(|finding| finding.action >= Action::Mention);

    let mut last_flagged = BTreeMap::new();
    for finding in &findings {
        for advice in &finding.advice {
            let key = (finding.cluster.clone(), finding.rule.clone(), advice.family.clone());
            last_flagged.insert(key, (finding, advice));
        }
    }
    let mut going_on = BTreeSet::new();
    for (key, (finding, advice)) in last_flagged {
        if still_holds(store, finding, advice)? {
            going_on.insert(key);
        }
    }

    for Finding { cluster, rule, week, advice, .. } in &mut findings {
        advice.retain(|one| {
            let is_exempt = |Exemption { jobs, .. }: &Exemption| {
                jobs.has_user(user) && jobs.has_account(account) && jobs.has_name(&one.name)
            };
            let mut in_force = exemptions.iter().filter(|one| one.holds_in(*week, cluster, rule));
            going_on.contains(&(cluster.clone(), rule.clone(), one.family.clone()))
                && !in_force.any(is_exempt)
        });
    }
    Ok(findings)
}

/// Whether a family's last advice is still to be taken. A week without a finding does not show that
/// it was: the same script may only have run too little to reach the floor.
fn still_holds(store: &Store, finding: &Finding, advice: &Advice) -> Result<bool> {
    let Finding { cluster, user, rule, week, .. } = finding;
    let later = store.runs_after(cluster, user, &advice.family, *week)?;
    let Some(&(last_week, _)) = later.last() else { return Ok(true) };
    if !later.iter().all(|(_, runs)| would_hold(advice, runs)) {
        return Ok(false);
    }

    let is_unchanged = |runs: &FamilyWeek| match advice.edit.time_limit {
        Some(_) => runs.size == advice.request.size(),
        None => runs.size.amounts() == advice.request.size().amounts(),
    };
    let latest = later.iter().filter(|(week, runs)| *week == last_week && is_unchanged(runs));
    let Some(judged_jobs) = latest.map(|(_, runs)| runs.judged_jobs).max() else {
        return Ok(false);
    };

    // With the request as it was, the program may have been mended.
    let waste = store.waste_by_week(cluster, user, rule, last_week, last_week)?;
    Ok(judged_jobs == 0 || waste.iter().all(|(_, waste)| *waste > 0.0))
}

/// Whether the advised request would have been enough for these runs.
fn would_hold(Advice { edit, .. }: &Advice, runs: &FamilyWeek) -> bool {
    let covers = |advised: Option<u32>, busy: Option<f64>| {
        advised.zip(busy).is_none_or(|(advised, busy)| busy.round() <= f64::from(advised))
    };
    covers(edit.cores, runs.busy_cores())
        && covers(edit.gpus, runs.busy_gpus)
        && edit.memory.is_none_or(|memory| runs.even_need().max(runs.need()) <= Some(memory))
        && edit.time_limit.is_none_or(|limit| runs.longest_at_work <= limit)
}

fn best_changes(findings: &[Finding], account: &str) -> Vec<Change> {
    let mut changes = BTreeMap::<_, Change>::new();
    for finding in findings {
        for advice in &finding.advice {
            let frees = advice.frees * finding.part_in(account, advice);
            if frees <= 0.0 {
                continue;
            }
            let key = (&finding.user, &finding.cluster, &advice.family, &finding.rule);
            let (so_far, money) =
                changes.get(&key).map_or((0.0, Some(0.0)), |sum| (sum.frees, sum.money));
            let change = Change {
                finding: Finding { advice: vec![advice.clone()], families: 1, ..finding.clone() },
                frees: so_far + frees,
                money: money
                    .zip(finding.cost)
                    .map(|(money, cost)| money + cost * frees / finding.waste),
            };
            changes.insert(key, change);
        }
    }

    let mut changes: Vec<_> = changes.into_values().collect();
    let all_are_priced = changes.iter().all(|change| change.money.is_some());
    let worth = |Change { finding, frees, money }: &Change| match rules::named(&finding.rule) {
        _ if all_are_priced => money.unwrap_or(0.0),
        Ok(rule) => frees / rule.min_waste,
        Err(_) => 0.0,
    };
    changes.retain(|change| worth(change) > 0.0);
    changes.sort_by(|a, b| worth(b).total_cmp(&worth(a)));

    // One edit covers all of a family's findings.
    let mut seen = BTreeSet::new();
    changes.retain(|Change { finding, .. }| {
        seen.insert((
            finding.user.clone(),
            finding.cluster.clone(),
            finding.advice[0].family.clone(),
        ))
    });
    changes.truncate(CHANGES);
    changes
}
