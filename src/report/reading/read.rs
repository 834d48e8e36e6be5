//! Joins a cluster to the audit: tallies its jobs, then judges every user's weeks, in bounded memory.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use crate::audit::{Audit, ClusterWeek, Person, Settings, Wanted, notes_on};
use crate::input::threads::map_on_threads;
use crate::model::{
    History, Inventory, Job, Morning, Note, Observed, Script, State, Totals, UserWeek, Week,
    WeekSummary,
};
use crate::records::{Keep, Query, Records};
use crate::scheduler::Cluster;
use crate::tally::{Scheme, Table, Tables, Tally, User};

/// How many results are held at once: of so many users, and of so many of their weeks in all.
const USERS_AT_ONCE: usize = 256;
const USER_WEEKS_AT_ONCE: usize = 1536;

/// Where earlier weeks come from.
#[derive(Clone, Copy, Default)]
pub enum Past<'a> {
    /// From the same records. Advice counts as given in the week that it would have been.
    #[default]
    SameRecords,
    /// From a record of each user.
    Stored(&'a dyn Fn(&str) -> Result<History>),
}

/// Whom to judge, and on what.
#[derive(Clone, Copy, Default)]
pub struct Judging<'a> {
    pub past: Past<'a>,
    pub user: Option<&'a str>,
    /// Weeks whose records are not believed, and so shape no later one.
    pub fused: &'a [Week],
    pub wanted: Wanted,
}

/// By cluster and week.
pub type Summaries = BTreeMap<(String, Week), WeekSummary>;
type ActiveUsers<'t> = BTreeMap<(&'t str, Week), BTreeSet<&'t str>>;

/// A cluster's jobs, added up.
pub struct Tallied<'a> {
    cluster: &'a Cluster,
    settings: &'a Settings,
    scheme: Scheme,
    tally: Tally,
    /// Weeks before this one are only history.
    first: Week,
    threads: usize,
    pub records: Records,
}

impl<'a> Tallied<'a> {
    /// The jobs of the query's period, and of the weeks before it that its verdicts rest on.
    pub fn with_history(
        cluster: &'a Cluster,
        query: &Query,
        settings: &'a Settings,
    ) -> Result<Self> {
        Self::read(cluster, query, settings, History::WEEKS - 1)
    }

    /// The jobs of the query's period, and of so many weeks before it.
    pub fn read(
        cluster: &'a Cluster,
        query: &Query,
        settings: &'a Settings,
        earlier_weeks: i32,
    ) -> Result<Self> {
        Self::read_and_visit(cluster, query, settings, earlier_weeks, &|_| {})
    }

    /// `visit` sees the jobs too, in no order. It sees all of them again if some are recorded twice.
    pub fn read_and_visit(
        cluster: &'a Cluster,
        query: &Query,
        settings: &'a Settings,
        earlier_weeks: i32,
        visit: &(dyn Fn(&[&Job]) + Sync),
    ) -> Result<Self> {
        let (calendar, scheme) = (&cluster.calendar, settings.scheme());
        let first = calendar.week_of(query.period.from);
        let mut wider =
            Query { resources: scheme.needs_resources(), keep: Keep::Running, ..query.clone() };
        if earlier_weeks > 0 {
            wider.period.from = calendar.period(first - earlier_weeks, first).from.max(0);
            wider.counted_from = query.period.from;
        }

        let left_out = calendar.period(first, first).from..query.period.from;
        let new_table = || Table::new(&scheme, &cluster.site.inventory, calendar);
        let new_tables = |threads| Tables::new(threads, settings.memory_budget, new_table);
        let add = |tables: &Tables, jobs: &[&Job]| {
            visit(jobs);
            let is_wanted = |job: &&Job| !(job.is_finished() && left_out.contains(&job.end));
            tables.add(jobs.iter().copied().filter(is_wanted), |job| cluster.name_for(job))
        };
        let (tables, records) = cluster.gather(&wider, new_tables, add)?;
        Self::of(tables, records, cluster, query, settings)
    }

    /// The jobs of the query's period, each of which `visit` sees too, in the order of the records.
    pub fn read_in_order(
        cluster: &'a Cluster,
        query: &Query,
        settings: &'a Settings,
        mut visit: impl FnMut(&Job) + Send,
    ) -> Result<Self> {
        let scheme = settings.scheme();
        let new_table = || Table::new(&scheme, &cluster.site.inventory, &cluster.calendar);
        let tables = Tables::new(1, settings.memory_budget, new_table);
        let query = Query { resources: scheme.needs_resources(), ..query.clone() };
        let records = cluster.read(&query, &mut |job| {
            visit(job);
            tables.add_one(job, cluster.name_for(job))
        })?;
        Self::of(tables, records, cluster, &query, settings)
    }

    fn of(
        tables: Tables,
        mut records: Records,
        cluster: &'a Cluster,
        query: &Query,
        settings: &'a Settings,
    ) -> Result<Self> {
        let (scheme, first) = (settings.scheme(), cluster.calendar.week_of(query.period.from));
        records.notes.extend(cluster.site.notes.iter().cloned());

        let threads = tables.threads;
        let listed = cluster.with_policies(query.user.as_deref(), &mut records.notes);
        let mut tally = Tally::merge(tables, listed.into())?;
        // One person's jobs show little of their cluster.
        if let Some(seen) = cluster.site.seen_by_everyone.as_ref().filter(|_| query.user.is_some())
        {
            let weeks = tally.facts.values_mut().flat_map(BTreeMap::values_mut);
            weeks.for_each(|facts| facts.seen.merge(seen));
        }
        if let Some((ran_on, listed)) =
            tally.unknown_hosts().zip(cluster.site.inventory.first_name())
        {
            records
                .notes
                .insert(Note::UnknownNodes { ran_on: ran_on.into(), listed: listed.into() });
        }
        Ok(Self { cluster, settings, scheme, tally, first, threads, records })
    }

    /// Calls `visit` with the cluster and the audit of each user, in order of those two.
    pub fn judge(&self, judging: Judging, mut visit: impl FnMut(&str, Audit)) -> Result<Summaries> {
        let is_wanted = |user: &&User| judging.user.is_none_or(|name| name == user.name);
        let users: Vec<_> = self.tally.users.iter().filter(is_wanted).collect();
        let most_active = self.most_active().transpose()?;
        let Judging { fused, wanted, .. } = judging;
        let mut summaries = Summaries::new();

        for users in users.chunks(self.users_at_once()) {
            let with_history = |user: &&'_ User| match judging.past {
                Past::SameRecords => Ok(None),
                Past::Stored(load) => load(&user.name).map(Some),
            };
            let histories = users.iter().map(with_history).collect::<Result<Vec<_>>>()?;
            let work = users.iter().zip(histories).collect();
            let judged = map_on_threads(work, self.threads, |(user, stored)| {
                self.with(user, fused, |person| Ok(Person { stored, ..person }.audit(wanted)))
            })?;

            for (user, mut audit) in users.iter().zip(judged) {
                for own in &mut audit.weeks {
                    if most_active.as_ref().is_some_and(|active| !is_among(user, own.week, active))
                    {
                        leave_out(own);
                    }
                    summaries.entry((user.cluster.clone(), own.week)).or_default().add_user(own);
                }
                visit(&user.cluster, audit);
            }
        }

        for ((name, week), summary) in &mut summaries {
            let Some(cluster) = self.cluster_week(name, *week) else { continue };
            summary.dialect = cluster.site.seen.dialect;
            summary.notes.extend(notes_on(&cluster, &summary.totals));
        }
        Ok(summaries)
    }

    /// Calls `visit` with a cluster, a user, and the answers that were renewed for them on a morning.
    pub fn replay(&self, mut visit: impl FnMut(&str, &str, Morning, Vec<Script>)) -> Result<()> {
        for user in &self.tally.users {
            let visit = |morning, scripts| visit(&user.cluster, &user.name, morning, scripts);
            self.with(user, &[], |person| person.replay(visit))?;
        }
        Ok(())
    }

    /// The last week of the first half of those that are not only history.
    pub fn middle_week(&self) -> Option<Week> {
        let all = self.tally.facts.values().flat_map(|weeks| weeks.range(self.first..));
        let weeks = all.map(|(week, _)| *week);
        weeks.clone().min().zip(weeks.max()).map(|(first, last)| first + (last - first) / 2)
    }

    /// With the limits on each user. `None` if there was no job.
    pub fn inventory(&self) -> Option<&Inventory> {
        Some(&self.tally.facts.values().flat_map(BTreeMap::values).next()?.listed)
    }

    /// By cluster.
    pub fn seen_in_all_weeks(&self) -> impl Iterator<Item = (String, Observed)> {
        self.tally.facts.iter().map(|(name, weeks)| {
            let mut all = Observed::default();
            weeks.values().for_each(|facts| all.merge(&facts.seen));
            (name.clone(), all)
        })
    }

    pub fn into_records(self) -> Records {
        self.tally.discard();
        self.records
    }

    /// Fewer for a long period, but enough that no thread goes without.
    fn users_at_once(&self) -> usize {
        let weeks = self.tally.facts.values().map(|weeks| weeks.range(self.first..).count());
        let fit = USER_WEEKS_AT_ONCE / weeks.max().unwrap_or(0).max(1);
        fit.max(2 * self.threads).min(USERS_AT_ONCE)
    }

    fn cluster_week<'w>(&'w self, name: &'w str, week: Week) -> Option<ClusterWeek<'w>> {
        Some(ClusterWeek {
            cluster: name,
            week,
            site: self.tally.facts.get(name)?.get(&week)?,
            memory_per_core: self.cluster.settings.memory_per_core,
            charged_by_request: self.cluster.settings.charged_by_request,
            settings: self.settings,
            scheme: &self.scheme,
        })
    }

    fn with<T>(
        &self,
        user: &User,
        fused: &[Week],
        audit: impl FnOnce(Person) -> Result<T>,
    ) -> Result<T> {
        audit(Person {
            user: &user.name,
            groups: self.tally.groups_of(user)?,
            stored: None,
            first: self.first,
            fused,
            cluster: &|week| self.cluster_week(&user.cluster, week),
        })
    }

    /// Where the site audits only its most active users: those in the top so many by any measure.
    fn most_active(&self) -> Option<Result<ActiveUsers<'_>>> {
        let most = self.settings.most_active?;
        let measures: [fn(&Totals) -> f64; 4] =
            [|t| t.core_hours, |t| t.gib_hours, |t| t.gpu_hours, |t| t.jobs as f64];
        let top = |mut users: Vec<_>| {
            let mut names = BTreeSet::new();
            for measure in measures {
                users.sort_by(|(a, of_a): &(&str, Totals), (b, of_b)| {
                    measure(of_b).total_cmp(&measure(of_a)).then(a.cmp(b))
                });
                let active = users.iter().take(most).filter(|(_, totals)| measure(totals) > 0.0);
                names.extend(active.map(|(name, _)| *name));
            }
            names
        };
        Some(
            self.totals()
                .map(|weeks| weeks.into_iter().map(|(week, users)| (week, top(users))).collect()),
        )
    }

    /// Every user's totals, by cluster and week.
    fn totals(&self) -> Result<BTreeMap<(&str, Week), Vec<UserTotals<'_>>>> {
        let mut weeks = BTreeMap::<_, Vec<_>>::new();
        for user in &self.tally.users {
            for (week, groups) in self.tally.groups_of(user)? {
                let Some(cluster) = self.cluster_week(&user.cluster, week) else { continue };
                let mut totals = Totals::default();
                for group in groups.iter().filter(|group| group.state() != State::Running) {
                    totals.add(&group.totals(&self.settings.prices, cluster.site));
                }
                weeks
                    .entry((user.cluster.as_str(), week))
                    .or_default()
                    .push((user.name.as_str(), totals));
            }
        }
        Ok(weeks)
    }
}

type UserTotals<'t> = (&'t str, Totals);

fn is_among(user: &User, week: Week, active: &ActiveUsers) -> bool {
    active
        .get(&(user.cluster.as_str(), week))
        .is_some_and(|names| names.contains(user.name.as_str()))
}

/// Someone who is left out is neither flagged nor cleared.
fn leave_out(own: &mut UserWeek) {
    let findings = std::mem::take(&mut own.findings);
    own.standings.retain(|standing| findings.iter().all(|finding| finding.rule != standing.rule));
}
