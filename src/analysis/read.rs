//! Joins a source to the audit: reads its jobs and appraises every user's weeks, in bounded memory.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::spill::Spill;
use crate::audit::{self, Families, History, Judge, Ledger, Lens, WeekSummary};
use crate::model::{Job, UserWeek, Week};
use crate::scheduler::{Query, Records, Source};

/// When the ledgers reach this many bytes, they move to a temporary file.
const LARGEST_LEDGERS: usize = 72 << 20;
const MOST_CLUSTERS: usize = 100;

/// Where earlier weeks come from.
pub enum Past<'a> {
    /// From the same records. Advice counts as given in the week that it would have been.
    SameRecords,
    /// From a record of a cluster's user.
    Stored(&'a dyn Fn(&str) -> Result<History>),
}

pub struct ReadWeeks {
    pub records: Records,
    /// By cluster and week.
    pub weeks: BTreeMap<(String, Week), WeekSummary>,
}

/// A configured cluster has its name. Otherwise the records name it, or else their format does.
pub fn cluster_of<'a>(source: &'a Source, job: &Job<'a>) -> &'a str {
    match (source.settings.name.as_str(), job.cluster) {
        ("", "") => job.request.scheduler.name(),
        ("", named) | (named, _) => named,
    }
}

pub fn lens<'a>(source: &'a Source, settings: &'a audit::Settings) -> Lens<'a> {
    Lens {
        inventory: &source.site.inventory,
        memory_per_core: source.settings.memory_per_core,
        min_runtime: settings.min_runtime,
        prices: &settings.prices,
    }
}

/// Calls `visit` with the cluster and the user_week of each user's week in the query's period: a
/// user at a time, and their weeks in order. `watch` sees each job on the way.
pub fn audit_records(
    source: &Source,
    query: &Query,
    settings: &audit::Settings,
    past: Past,
    watch: &mut (dyn FnMut(&Job) + Send),
    visit: &mut dyn FnMut(&str, UserWeek) -> Result<()>,
) -> Result<ReadWeeks> {
    let calendar = &source.calendar;
    let first = calendar.week_of(query.period.from);
    let mut wider =
        Query { resources: query.resources || settings.needs_resources(), ..query.clone() };
    // Asking a live scheduler for two more months would be a heavy price for firmer advice.
    if matches!(past, Past::SameRecords) && !source.settings.is_live() {
        wider.period.from = calendar.period(first - (History::WEEKS - 1), first).from.max(0);
        wider.counted_from = query.period.from;
    }
    let left_out = calendar.period(first, first).from..query.period.from;

    let mut ledgers = Vec::<(Ledger, Spill)>::new();
    let mut records = source.read(&wider, &mut |job| {
        if job.end >= query.period.from || !job.is_finished() {
            watch(job);
        }
        if left_out.contains(&job.end) || !job.is_finished() {
            return Ok(());
        }
        let cluster = cluster_of(source, job);
        let at = match ledgers.iter().position(|(ledger, _)| ledger.cluster() == cluster) {
            Some(at) => at,
            None if ledgers.len() == MOST_CLUSTERS => {
                bail!("the records name more than {MOST_CLUSTERS} clusters; check their columns")
            }
            None => {
                ledgers.push((
                    Ledger::new(cluster, settings, lens(source, settings), calendar),
                    Spill::default(),
                ));
                ledgers.len() - 1
            }
        };
        ledgers[at].0.add(job)?;
        if ledgers.iter().map(|(ledger, _)| ledger.weight()).sum::<usize>() > LARGEST_LEDGERS {
            ledgers.iter_mut().try_for_each(|(ledger, spill)| spill.write(ledger.drain()))?;
        }
        Ok(())
    })?;
    records.notes.extend(source.site.warnings.iter().cloned());

    let mut weeks = BTreeMap::new();
    for (mut ledger, spill) in ledgers {
        let cluster = ledger.cluster().to_owned();
        let in_memory: Vec<_> = ledger.drain().collect();
        let mut judge = Judge::new(ledger);
        for (user, latest) in in_memory.into_iter().enumerate() {
            let mut own = BTreeMap::<Week, Families>::new();
            let mut merge = |part: Families| match own.get_mut(&part.week) {
                Some(known) => known.merge(part),
                None => drop(own.insert(part.week, part)),
            };
            spill.read(user, &mut merge)?;
            latest.into_iter().for_each(merge);

            let mut history = match past {
                Past::Stored(load) => load(&judge.users()[user])?,
                Past::SameRecords => History::default(),
            };
            for week in own.into_values() {
                let user_week = judge.appraise(user, &week, &mut history);
                if matches!(past, Past::SameRecords) {
                    history.assume_told(&user_week);
                }
                if user_week.week >= first {
                    visit(&cluster, user_week)?;
                }
            }
        }
        let in_period = judge.finish().into_iter().filter(|(week, _)| *week >= first);
        weeks.extend(in_period.map(|(week, summary)| ((cluster.clone(), week), summary)));
    }
    Ok(ReadWeeks { records, weeks })
}
