//! A week as administrators need to see it, and a month as an account's owner does.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::audit::rules;
use crate::model::{
    Audience, Calendar, Case, Dialect, Finding, Kind, SettingWaste, Stage, Status, Totals, Week,
};
use crate::report::coverage::schedulers;
use crate::report::status::to_do::ToDo;
use crate::store::{
    DecisionRow, Grouping, MessageFilter, MessageRow, Store, UsageFilter, WeekRow, WeekStatus,
};
use crate::watch::Freed;

pub struct Digest {
    pub week: Week,
    /// This week on each cluster, and any other week that administrators have not been told of.
    pub weeks: Vec<WeekRow>,
    /// Worst first.
    pub findings: Vec<Finding>,
    pub decisions: Vec<DecisionRow>,
    pub written: Vec<MessageRow>,
    pub improved: Vec<Case>,
    pub to_do: ToDo,
    /// By the warnings that were sent in the week.
    pub freed: Freed,
    /// The cluster and id of each running job that is idle, and marked to be kept.
    pub kept_jobs: Vec<(String, String)>,
    /// Users and their hours, most first.
    pub idle_on_one_core: Vec<(String, f64)>,
    pub schedulers: BTreeMap<String, Dialect>,
}

impl Digest {
    pub fn of(store: &Store, week: Week, calendar: &Calendar) -> Result<Self> {
        let mut weeks = store.weeks()?;
        let schedulers = schedulers(&weeks);
        weeks.retain(|row| row.week == week || !row.digested);
        let mut findings = store.findings_in(week)?;
        findings.sort_by(Finding::worst_first);

        let of_week = MessageFilter { first: Some(week), last: Some(week), ..Default::default() };
        let mut messages = store.messages(&of_week)?;
        messages.retain(|message| !message.kind.is_about_running_jobs());
        messages.retain(|message| message.kind != Kind::JobEnd);
        let written = written_in(week, &messages);
        let period = calendar.period(week, week);
        let warnings = store.warnings_sent_since(period.from)?;
        let freed = Freed::by(warnings.iter().filter(|warning| warning.sent_at < Some(period.to)));
        let mut to_do = ToDo::of(store, week, calendar)?;
        to_do.undelivered.retain(|message| message.audience != Audience::Admin);

        let resolved = store.cases(true)?.into_iter().filter(|case| case.stage == Stage::Resolved);
        let first_new = weeks.first().map_or(week, |row| row.week);
        let users = store.usage(Grouping::User, UsageFilter::weeks(week, week))?.into_iter();
        let mut idle: Vec<_> = users
            .map(|(user, totals)| (user, totals.idle_one_core_hours))
            .filter(|(_, hours)| *hours > 0.0)
            .collect();
        idle.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(Self {
            week,
            findings,
            decisions: store.decisions_in(week)?,
            written,
            improved: resolved.filter(|case| (first_new..=week).contains(&case.since)).collect(),
            to_do,
            freed,
            kept_jobs: store.kept_jobs()?,
            idle_on_one_core: idle,
            weeks,
            schedulers,
        })
    }

    /// For a dry run, which tries to deliver nothing, and so has no word on what is queued.
    pub fn overlook_the_queue(&mut self) {
        self.to_do.undelivered.retain(|message| message.status != Status::Queued);
    }

    /// Its own week, on each cluster.
    pub fn this_week(&self) -> impl Iterator<Item = &WeekRow> {
        self.weeks.iter().filter(|row| row.week == self.week)
    }

    pub fn totals(&self) -> Totals {
        Totals::sum(self.this_week().map(|row| &row.summary.totals))
    }

    pub fn decision_on(&self, finding: &Finding) -> Option<&DecisionRow> {
        let same = |row: &&DecisionRow| {
            (&row.cluster, &row.user, &row.rule) == (&finding.cluster, &finding.user, &finding.rule)
        };
        self.decisions.iter().find(same)
    }

    /// What the site's own settings caused, where that comes to a finding's worth. Worst first.
    pub fn setting_waste(&self) -> Vec<(&WeekRow, &SettingWaste)> {
        let severity = |caused: &SettingWaste| {
            rules::named(&caused.rule).map_or(0.0, |rule| caused.waste / rule.min_waste)
        };
        let believed = self.this_week().filter(|row| row.status != WeekStatus::Fused);
        let mut all: Vec<_> = believed
            .flat_map(|row| row.summary.setting_waste.iter().map(move |caused| (row, caused)))
            .filter(|(_, caused)| severity(caused) >= 1.0)
            .collect();
        all.sort_by(|(_, a), (_, b)| severity(b).total_cmp(&severity(a)));
        all
    }
}

/// One account's month.
pub struct AccountMonth {
    pub account: String,
    pub first: Week,
    pub last: Week,
    /// Those with the most left idle first.
    pub members: Vec<(String, Totals)>,
}

/// Every account in the last month that is over by the end of `week`. A week belongs to the month
/// that holds most of it.
pub fn last_month(store: &Store, week: Week) -> Result<Vec<AccountMonth>> {
    let ends_month = |week: &Week| week.month() != (*week + 1).month();
    let last = (week - 5).through(week).filter(ends_month).last().unwrap_or(week);
    let first = (last - 5).through(last).find(|week| week.month() == last.month()).unwrap_or(last);
    let mut months = Vec::<AccountMonth>::new();
    for (account, user, totals) in
        store.usage_by([Grouping::Account, Grouping::User], UsageFilter::weeks(first, last))?
    {
        match months.last_mut().filter(|month| month.account == account) {
            Some(month) => month.members.push((user, totals)),
            None => {
                months.push(AccountMonth { account, first, last, members: vec![(user, totals)] })
            }
        }
    }
    for month in &mut months {
        month.members.sort_by(|a, b| b.1.idleness().total_cmp(&a.1.idleness()));
    }
    Ok(months)
}

/// The week's messages to users or, with none, those of its latest rehearsal.
fn written_in(week: Week, messages: &[MessageRow]) -> Vec<MessageRow> {
    let to = |audience| messages.iter().filter(move |m| m.week == week && m.audience == audience);
    if to(Audience::User).next().is_some() {
        return to(Audience::User).cloned().collect();
    }
    let is_latest = |m: &&MessageRow| {
        !to(Audience::Rehearsal).any(|o| o.id > m.id && (&o.user, o.kind) == (&m.user, m.kind))
    };
    to(Audience::Rehearsal).filter(is_latest).cloned().collect()
}
