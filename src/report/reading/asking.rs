//! The one way to a person's answers: from what is published, with their newer records.

use anyhow::Result;

use super::read::{Judging, Past, Summaries, Tallied};
use crate::audit;
use crate::audit::{Audit, Wanted};
use crate::model::{History, Period, Script, Timestamp, Week};
use crate::records::Query;
use crate::report::published::{self, Evidence, Own};
use crate::scheduler::Cluster;

const WEEK: i64 = 7 * 86_400;

/// Whose jobs are judged, on what, and when.
#[derive(Clone, Copy)]
pub struct Asking<'a> {
    pub cluster: &'a Cluster,
    pub query: &'a Query,
    pub settings: &'a audit::Settings,
    /// What is published for the caller.
    pub published: Option<&'a Own>,
    pub now: Timestamp,
}

impl<'a> Asking<'a> {
    /// The whole weeks from the one that has `moment` up to now.
    pub(super) fn since(&self, moment: Timestamp) -> Period {
        let calendar = &self.cluster.calendar;
        let week = calendar.week_of(moment);
        let from = calendar.period(week, week).from.max(0);
        let is_live = self.cluster.settings.is_live();
        Period { from, to: if is_live { self.now.max(moment) + 60 } else { Period::ALWAYS.to } }
    }

    /// Unless it is someone else's, or was published long ago.
    pub(super) fn recently_published(&self, user: &str) -> Option<&'a Own> {
        self.published.filter(|own| own.user == user && self.date_of(own).is_some())
    }

    pub(super) fn date_of(&self, own: &Own) -> Option<Timestamp> {
        own.recent_date(&self.cluster.settings.name, self.now)
    }

    /// The caller's runs that are newer than their published evidence. A live scheduler is asked
    /// for them once, however often they are read.
    pub(super) fn recent_runs(&self) -> Option<Query> {
        let user = &self.published.filter(|_| self.cluster.settings.is_live())?.user;
        let first = self.first_week_to_read(user)?;
        let period = self.since(self.cluster.calendar.period(first, first).from);
        Some(self.at_once(user, Query { user: Some(user.clone()), period, ..self.query.clone() }))
    }

    fn evidence(&self, user: &str) -> Option<&'a Evidence> {
        self.published.filter(|own| own.user == user)?.evidence(&self.cluster.settings.name)
    }

    /// The weeks before this one need not be read, as their evidence is published.
    fn first_week_to_read(&self, user: &str) -> Option<Week> {
        self.evidence(user)?;
        Some(self.cluster.calendar.week_of(self.date_of(self.published?)?) - 1)
    }

    /// A query for one person's records that a live scheduler can answer in one go, if they are known to be few.
    pub(super) fn at_once(&self, user: &str, query: Query) -> Query {
        let is_short = |first| self.cluster.calendar.week_of(query.period.from) >= first;
        let are_few = self.recently_published(user).is_some()
            && self.first_week_to_read(user).is_none_or(is_short)
            && (self.now..self.now + WEEK).contains(&query.period.to)
            && query.period.from >= self.now - i64::from(2 * History::WEEKS) * WEEK;
        let first_start = self.evidence(user).and_then(|own| own.first_start);
        Query { first_start: are_few.then(|| first_start.unwrap_or(self.now)), ..query }
    }

    /// Some verdicts rest on other people's jobs. Those are read from files, and not asked of a live
    /// scheduler, which every user doing so would burden.
    pub(super) fn audit(
        &self,
        user: &str,
        period: Period,
    ) -> Result<(Vec<(String, Audit)>, Summaries)> {
        let only_theirs = self.cluster.settings.is_live().then(|| user.to_owned());
        let query = Query { user: only_theirs, ..Query::new(period, self.query.threads) };
        let query = self.at_once(user, query);

        let week = self.cluster.calendar.week_of(period.from);
        let tallied = match self.first_week_to_read(user).filter(|first| *first <= week) {
            Some(first) => Tallied::read(self.cluster, &query, self.settings, week - first)?,
            None => Tallied::with_history(self.cluster, &query, self.settings)?,
        };

        let evidence = self.evidence(user);
        let stored = |_: &str| Ok(evidence.map(|own| own.history.clone()).unwrap_or_default());
        let past = if evidence.is_some() { Past::Stored(&stored) } else { Past::SameRecords };
        let judging = Judging { user: Some(user), wanted: Wanted::Everything, past, fused: &[] };
        let mut audits = Vec::new();
        let weeks = tallied.judge(judging, |on, own| audits.push((on.to_owned(), own)))?;
        Ok((audits, weeks))
    }

    /// The standing answers of all that someone has run since a moment.
    pub fn scripts(&self, user: &str, since: Timestamp) -> Result<Vec<Script>> {
        let calendar = &self.cluster.calendar;
        let read = |period| -> Result<Vec<_>> {
            Ok(self.audit(user, period)?.0.into_iter().flat_map(|(_, own)| own.scripts).collect())
        };

        let is_published = |first: &Week| calendar.week_of(since) > *first - History::WEEKS;
        if let Some(first) = self.first_week_to_read(user).filter(is_published) {
            let mut scripts = read(self.since(calendar.period(first, first).from))?;
            let all = self.published.into_iter().flat_map(Own::scripts);
            let earlier = all.filter(|script| script.cluster == self.cluster.settings.name);
            published::keep_standing(&mut scripts, earlier.cloned());
            return Ok(scripts);
        }

        let mut period = self.since(since);
        let lately = self.since(self.now - i64::from(History::ADVICE_WEEKS) * WEEK);
        // Asking a live scheduler for years would be a heavy price for one old job.
        if self.cluster.settings.is_live() && period.from < lately.from {
            period.to = period.from + i64::from(History::WEEKS) * WEEK;
        }
        read(period)
    }
}
