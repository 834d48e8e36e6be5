//! What one account held, used and paid, and the changes that would save it most.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::audit::rules;
use crate::model::{Action, Finding, Prices, Stage, Totals, Week};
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
            findings.extend(unmended(store, user)?.into_iter().filter(is_believed));
        }
        let changes = best_changes(&findings, account);
        Ok(Self { account: account.to_owned(), first, last, members, incomplete, changes })
    }

    pub fn totals(&self) -> Totals {
        Totals::sum(self.members.iter().map(|(_, totals)| totals))
    }
}

/// A user's findings that they could be told of, and have not since put right. In order of week.
fn unmended(store: &Store, user: &str) -> Result<Vec<Finding>> {
    let (cases, exemptions) = (store.cases_of(user)?, store.exemptions()?);
    let mut findings = store.findings_of(user)?;
    findings.retain(|Finding { cluster, rule, week, action, .. }| {
        let mut its_cases =
            cases.iter().filter(|case| case.cluster == *cluster && case.rule == *rule);
        *action >= Action::Mention
            && !its_cases.any(|case| case.stage == Stage::Resolved && case.since >= *week)
            && !exemptions.iter().any(|one| one.spares(user, *week, cluster, rule))
    });
    Ok(findings)
}

fn best_changes(findings: &[Finding], account: &str) -> Vec<Change> {
    let mut changes = BTreeMap::<_, Change>::new();
    for finding in findings {
        for advice in finding.advice.iter().filter(|advice| advice.frees > 0.0) {
            if advice.account.as_ref().unwrap_or(&finding.account) != account {
                continue;
            }
            let key = (&finding.user, &finding.cluster, &advice.family, &finding.rule);
            let (frees, money) =
                changes.get(&key).map_or((0.0, 0.0), |sum| (sum.frees, sum.money.unwrap_or(0.0)));
            let change = Change {
                finding: Finding { advice: vec![advice.clone()], families: 1, ..finding.clone() },
                frees: frees + advice.frees,
                money: finding.cost.map(|cost| money + cost * advice.frees / finding.waste),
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
