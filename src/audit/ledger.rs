//! Adds one cluster's jobs up as they stream by.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::family::{Families, Family, Traits, hash};
use super::rulebook::RuleSettings;
use super::week::WeekFacts;
use super::{Lens, Settings, stem_of};
use crate::model::{ByName, Calendar, Job, NotJudged, Period, Timestamp, Week};

/// The most users, accounts or partitions on one cluster. More means that a column is misread.
const MOST_NAMES: usize = 200_000;
/// Roughly what each takes in memory, in bytes.
const WEEK_WEIGHT: usize = 500;
const FAMILY_WEIGHT: usize = 480;
const MARK_WEIGHT: usize = 300;

/// Gives each distinct name a number.
#[derive(Default)]
pub struct Names {
    numbers: ByName<u32>,
    pub all: Vec<Box<str>>,
}

impl Names {
    #[inline(always)]
    fn number(&mut self, name: &str, kind: &str) -> Result<u32> {
        self.numbers.get(name).copied().map_or_else(|| self.add(name, kind), Ok)
    }

    #[cold]
    fn add(&mut self, name: &str, kind: &str) -> Result<u32> {
        if self.all.len() == MOST_NAMES {
            bail!(
                "the records name more than {MOST_NAMES} {kind}; check that their columns are in the right order"
            );
        }
        self.numbers.insert(name, self.all.len() as u32);
        self.all.push(name.into());
        Ok(self.all.len() as u32 - 1)
    }
}

pub struct Ledger<'a> {
    pub(super) cluster: String,
    pub(super) settings: &'a Settings,
    pub(super) lens: Lens<'a>,
    calendar: &'a Calendar,
    pub(super) users: Names,
    pub(super) accounts: Names,
    pub(super) partitions: Names,
    /// The rules as they apply in each partition.
    pub(super) tuned: Vec<Arc<[RuleSettings]>>,
    /// By user number, in order of week.
    weeks: Vec<Vec<Families>>,
    pub(super) facts: BTreeMap<Week, WeekFacts>,
    /// The week of the last job, which is nearly always that of the next.
    current: Option<(Week, Period)>,
    stem: String,
    weight: usize,
}

impl<'a> Ledger<'a> {
    pub fn new(
        cluster: &str,
        settings: &'a Settings,
        lens: Lens<'a>,
        calendar: &'a Calendar,
    ) -> Self {
        Self {
            cluster: cluster.to_owned(),
            settings,
            lens,
            calendar,
            users: Names::default(),
            accounts: Names::default(),
            partitions: Names::default(),
            tuned: Vec::new(),
            weeks: Vec::new(),
            facts: BTreeMap::new(),
            current: None,
            stem: String::new(),
            weight: 0,
        }
    }

    pub fn cluster(&self) -> &str {
        &self.cluster
    }

    /// Roughly how many bytes its users' weeks take.
    pub fn weight(&self) -> usize {
        self.weight
    }

    #[inline]
    fn week_of(&mut self, end: Timestamp) -> (Week, Period) {
        match self.current {
            Some(current) if current.1.contains(end) => current,
            _ => {
                let week = self.calendar.week_of(end);
                *self.current.insert((week, self.calendar.period(week, week)))
            }
        }
    }

    pub fn add(&mut self, job: &Job) -> Result<()> {
        let (week, period) = self.week_of(job.end);
        let user = self.users.number(job.user, "users")?;
        let account = self.accounts.number(job.account, "accounts")?;
        let partition = self.partitions.number(job.partition, "partitions")?;
        if self.tuned.len() == partition as usize {
            self.tuned.push(self.settings.rules.in_force(&self.cluster, job.partition));
        }
        if self.weeks.len() == user as usize {
            self.weeks.push(Vec::new());
        }
        let weeks = &mut self.weeks[user as usize];
        let found = match weeks.last() {
            Some(last) if last.week == week => Ok(weeks.len() - 1),
            _ => weeks.binary_search_by_key(&week, |known| known.week),
        };
        let at = found.unwrap_or_else(|at| {
            weeks.insert(at, Families::new(week));
            self.weight += WEEK_WEIGHT;
            at
        });
        let own = &mut weeks[at];

        let mut run = self.lens.look(job);
        stem_of(job, &mut self.stem);
        let request_key = hash((partition, &job.request));
        let known = own.find(request_key, &self.stem);
        let family = known.or_else(|| {
            self.weight += FAMILY_WEIGHT;
            own.has_room()
                .then(|| own.adopt(Family::new(&run, &self.stem, request_key, partition, account)))
        });
        if family.is_none() {
            run.distrust(NotJudged::TooManyFamilies);
        }
        run.add_to(own.slice((account, partition)), self.lens.prices);

        let facts = self.facts.entry(week).or_default();
        let in_partition = facts.note(&run, partition);
        if let Some(limit) = job.request.time_limit.filter(|_| known.is_none()) {
            in_partition.note_limit(limit, user);
        }
        if self.settings.most_active.is_some() {
            let request = &job.request;
            let held = [
                request.cores.into(),
                request.memory.unwrap_or_default().gib(),
                request.gpu_count().into(),
            ];
            let activity = facts.activity.entry(user).or_default();
            activity.iter_mut().zip(held).for_each(|(sum, held)| *sum += (held * run.hours) as f32);
            activity[3] += 1.0;
        }

        let Some(family) = family.map(|at| &mut own.families[at]) else { return Ok(()) };
        family.traits.add(&Traits::of(&run, self.lens.prices.of_nodes(job).unwrap_or(0.0)));
        let early = period.from - job.submit.unwrap_or(job.start);
        let age = if early > 0 { (1 + (early - 1) / (7 * 86_400)).min(60) as u8 } else { 0 };
        for tuned in self.tuned[partition as usize].iter() {
            let Some(suspicion) = tuned.rule.suspect(&run) else { continue };
            facts.has_resource_use |= !job.resources.is_empty() && tuned.rule.needs_resources();
            if !tuned.excludes(job) && family.mark(tuned.number, age, suspicion, &run) {
                self.weight += MARK_WEIGHT;
            }
        }
        Ok(())
    }

    /// Hands over what it holds for each user, by user number, to be merged back later.
    pub fn drain(&mut self) -> impl Iterator<Item = Vec<Families>> {
        self.weight = 0;
        self.weeks.iter_mut().map(|weeks| {
            let successor = weeks.last().map(Families::successor);
            let mut drained = std::mem::replace(weeks, Vec::from_iter(successor));
            drained.retain(|week| !week.slices.is_empty());
            drained
        })
    }
}
