//! Everything on record about one user.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::model::{Audience, Case, Exemption, Finding, JobScope, Totals, Week};
use crate::store::{DecisionRow, Grouping, MessageFilter, MessageRow, Note, Store, UsageFilter};

pub struct WeekOnRecord {
    pub week: Week,
    pub totals: Totals,
    pub findings: Vec<Finding>,
    pub decisions: Vec<DecisionRow>,
    pub messages: Vec<MessageRow>,
}

pub struct UserRecord {
    pub user: String,
    /// Those in which they ran jobs or something was decided, in order.
    pub weeks: Vec<WeekOnRecord>,
    /// Those on which they have run jobs.
    pub clusters: Vec<String>,
    pub cases: Vec<Case>,
    /// Their own, and those for anyone that may cover jobs of theirs.
    pub exemptions: Vec<Exemption>,
    pub notes: Vec<Note>,
}

impl WeekOnRecord {
    pub fn finding_behind(&self, decision: &DecisionRow) -> Option<&Finding> {
        let mut findings = self.findings.iter();
        findings
            .find(|finding| finding.cluster == decision.cluster && finding.rule == decision.rule)
    }

    pub fn message_after(&self, decision: &DecisionRow) -> Option<&MessageRow> {
        self.messages.iter().find(|message| Some(message.id) == decision.message)
    }
}

impl UserRecord {
    pub fn of(store: &Store, user: &str) -> Result<Self> {
        let mut weeks = BTreeMap::<Week, WeekOnRecord>::new();
        fn entry(weeks: &mut BTreeMap<Week, WeekOnRecord>, week: Week) -> &mut WeekOnRecord {
            let empty = || WeekOnRecord {
                week,
                totals: Totals::default(),
                findings: vec![],
                decisions: vec![],
                messages: vec![],
            };
            weeks.entry(week).or_insert_with(empty)
        }
        let their_jobs = UsageFilter { user: Some(user), ..UsageFilter::always() };
        let clusters = store.usage(Grouping::Cluster, their_jobs)?;
        for (week, totals) in store.usage(Grouping::Week, their_jobs)? {
            entry(&mut weeks, week.parse().map_err(anyhow::Error::msg)?).totals = totals;
        }
        for finding in store.findings_of(user)? {
            entry(&mut weeks, finding.week).findings.push(finding);
        }
        for decision in store.decisions_of(user)? {
            entry(&mut weeks, decision.week).decisions.push(decision);
        }
        for message in store.messages(&MessageFilter {
            user: Some(user),
            audience: Some(Audience::User),
            ..Default::default()
        })? {
            entry(&mut weeks, message.week).messages.push(message);
        }
        let mut exemptions = Vec::new();
        for exemption in store.exemptions()? {
            let theirs =
                JobScope { user: Some(user.to_owned()), job_name: None, ..exemption.jobs.clone() };
            let is_for_anyone = exemption.jobs.user.is_none();
            if exemption.jobs.user == theirs.user
                || (is_for_anyone && store.has_jobs_in(&theirs)?)
            {
                exemptions.push(exemption);
            }
        }
        Ok(Self {
            user: user.to_owned(),
            weeks: weeks.into_values().collect(),
            clusters: clusters.into_iter().map(|(name, _)| name).collect(),
            cases: store.cases_of(user)?,
            exemptions,
            notes: store.notes(user)?,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.weeks.is_empty()
            && self.cases.is_empty()
            && self.exemptions.is_empty()
            && self.notes.is_empty()
    }
}
