//! What one account held, used and paid, and the changes that would save it most.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::audit::rules;
use crate::model::{Action, Exemption, Finding, Prices, Totals, Week};
use crate::store::{Grouping, Store, UsageFilter, WeekStatus};

const CHANGES: usize = 3;

pub struct Statement {
    pub account: String,
    pub first: Week,
    pub last: Week,
    /// Those with the most unused first.
    pub members: Vec<(String, Totals)>,
    /// Weeks of the period that no cluster has, or that one has only in part.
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

        let recorded = store.weeks()?;
        let is_whole = |week: &Week| {
            let mut statuses =
                recorded.iter().filter(|row| row.week == *week).map(|row| row.status).peekable();
            statuses.peek().is_some() && statuses.all(|status| status == WeekStatus::Complete)
        };
        let incomplete = first.through(last).filter(|week| !is_whole(week)).collect();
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
    for Finding { cluster, rule, week, advice, .. } in &findings {
        last_flagged.extend(
            advice.iter().map(|one| ((cluster.clone(), rule.clone(), one.family.clone()), *week)),
        );
    }
    let last_run = store.last_runs(user)?;
    for Finding { cluster, rule, week, advice, .. } in &mut findings {
        advice.retain(|one| {
            let is_exempt = |Exemption { jobs, .. }: &Exemption| {
                jobs.has_user(user) && jobs.has_account(account) && jobs.has_name(&one.name)
            };
            let flagged = last_flagged.get(&(cluster.clone(), rule.clone(), one.family.clone()));
            flagged >= last_run.get(&(cluster.clone(), one.family.clone()))
                && !exemptions
                    .iter()
                    .filter(|one| one.holds_in(*week, cluster, rule))
                    .any(is_exempt)
        });
    }
    Ok(findings)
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
    let mut seen = std::collections::BTreeSet::new();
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
