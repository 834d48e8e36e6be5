//! Replays a log through the code that writes memory advice.
//!
//! The log is read twice: once for each week's peaks, and once to hold every job against the
//! advice that the weeks before its own would have given. Two simpler methods are scored beside it.

use anyhow::Result;
use foldhash::HashMap;
use serde::Serialize;

use crate::analysis::read::{Past, audit_records, cluster_of, lens};
use crate::audit::{self, History, memory_for, stem_of};
use crate::model::{Bytes, Firmness, Job, Week, text};
use crate::scheduler::{Query, Records, Source};

pub const METHODS: [&str; 4] =
    ["firm", "provisional", "last week's peak x 1.2", "90th percentile + 15%"];
/// The 90th percentile is taken over at most this many of a family's jobs in a week.
const MOST_PEAKS_A_WEEK: usize = 200;
/// The simpler methods need every family's peaks, and are scored on the first so many family-weeks.
const MOST_FAMILY_WEEKS: usize = 300_000;

#[derive(Clone, Copy, Default)]
struct Tally {
    advised: u64,
    exceeded: u64,
    freed_gib_hours: f64,
}

#[derive(Serialize)]
pub struct Score {
    pub advice: &'static str,
    pub part: &'static str,
    pub jobs_advised: u64,
    pub jobs_exceeding: u64,
    pub exceed_share: Option<f64>,
    pub freed_gib_hours: f64,
    pub wasted_gib_hours: f64,
    pub freed_share: Option<f64>,
}

#[derive(Serialize)]
pub struct AdvisedJob<'a> {
    pub id: &'a str,
    pub cluster: &'a str,
    pub user: &'a str,
    pub week: Week,
    pub advised_mem_bytes: Bytes,
    pub firm: bool,
    pub mem_bytes: Bytes,
    pub mem_peak_bytes: Bytes,
}

#[derive(Default)]
pub struct Backtest {
    /// By half of the log, then by method.
    tallies: [[Tally; METHODS.len()]; 2],
    wasted_gib_hours: [f64; 2],
    pub jobs: u64,
    /// Jobs that used more than they asked for, which no advice could be blamed for.
    pub over_own_request: u64,
    /// Whether the simpler methods saw only part of the log.
    pub comparison_cut_short: bool,
    pub records: Records,
}

fn key(parts: impl std::hash::Hash) -> u64 {
    std::hash::BuildHasher::hash_one(&foldhash::quality::FixedState::default(), parts)
}

fn family_key(cluster: &str, job: &Job, stem: &mut String) -> u64 {
    stem_of(job, stem);
    key((cluster, job.user, &*stem, job.request.cores, job.request.memory))
}

/// What the simpler methods would advise in `week`.
fn simple_advice(
    peaks: &HashMap<(u64, Week), Vec<Bytes>>,
    family: u64,
    week: Week,
) -> [Option<Bytes>; 2] {
    let last_week = peaks.get(&(family, week - 1)).and_then(|peaks| peaks.iter().max());
    let mut recent: Vec<_> = (week - 4)
        .through(week - 1)
        .filter_map(|week| peaks.get(&(family, week)))
        .flatten()
        .collect();
    recent.sort_unstable();
    let ninetieth = recent.get((recent.len() * 9).div_ceil(10).wrapping_sub(1));
    [last_week.map(|peak| peak.times(1.2)), ninetieth.map(|peak| peak.times(1.15))]
}

impl Backtest {
    pub fn read(
        &mut self,
        source: &Source,
        query: &Query,
        settings: &audit::Settings,
        each: &mut (dyn FnMut(AdvisedJob) -> Result<()> + Send),
    ) -> Result<()> {
        let (calendar, mut stem) = (&source.calendar, String::new());
        let silent =
            audit::Settings { rules: settings.rules.clone().all_off(), ..settings.clone() };
        let mut all_before = query.clone();
        all_before.period.from =
            (query.period.from - i64::from(History::WEEKS + 1) * 7 * 86_400).max(0);

        let mut histories = HashMap::<u64, History>::default();
        let mut peaks = HashMap::<(u64, Week), Vec<Bytes>>::default();
        let mut watch = |job: &Job| {
            let Some(peak) = job.memory_peak.filter(|peak| Some(*peak) <= job.request.memory)
            else {
                return;
            };
            let slot =
                (family_key(cluster_of(source, job), job, &mut stem), calendar.week_of(job.end));
            if peaks.len() < MOST_FAMILY_WEEKS || peaks.contains_key(&slot) {
                let known = peaks.entry(slot).or_default();
                // The largest peak is always kept.
                if known.len() < MOST_PEAKS_A_WEEK
                    || known
                        .last()
                        .is_some_and(|last| peak > *last && known.iter().all(|k| peak > *k))
                {
                    known.push(peak);
                }
            }
        };
        let first_pass = audit_records(
            source,
            &all_before,
            &silent,
            Past::SameRecords,
            &mut watch,
            &mut |cluster, own| {
                histories
                    .entry(key((cluster, own.user.as_str())))
                    .or_default()
                    .add_peaks(own.week, own.peaks);
                Ok(())
            },
        )?;
        self.comparison_cut_short |= peaks.len() >= MOST_FAMILY_WEEKS;
        let weeks = first_pass
            .weeks
            .keys()
            .map(|(_, week)| *week)
            .filter(|week| *week >= calendar.week_of(query.period.from));
        let middle =
            weeks.clone().min().zip(weeks.max()).map(|(first, last)| first + (last - first) / 2);

        let lens = lens(source, settings);
        let mut advice = HashMap::<u64, [Option<Bytes>; METHODS.len()]>::default();
        let records = source.read(query, &mut |job| {
            let Some((held, peak)) = job.request.memory.zip(lens.look(job).seen_peak) else {
                return Ok(());
            };
            if peak > held {
                self.over_own_request += 1;
                return Ok(());
            }
            let (cluster, week) = (cluster_of(source, job), calendar.week_of(job.end));
            let family = family_key(cluster, job, &mut stem);
            if advice.len() > 100_000 {
                advice.clear();
            }
            let advised = *advice.entry(key((family, week, &job.request))).or_insert_with(|| {
                let history = histories.get(&key((cluster, job.user)));
                let ours =
                    history.and_then(|history| memory_for(&stem, &job.request, history, week - 1));
                let when = |wanted| {
                    ours.filter(|(_, firmness)| *firmness == wanted).map(|(memory, _)| memory)
                };
                let [last_week, ninetieth] = simple_advice(&peaks, family, week)
                    .map(|memory| memory.filter(|memory| *memory < held));
                [when(Firmness::Firm), when(Firmness::Provisional), last_week, ninetieth]
            });

            let (half, hours) = (usize::from(Some(week) > middle), job.elapsed.hours());
            let needed = job
                .host_peak
                .map_or(peak, |on_one| on_one.times(job.request.nodes.into()).max(peak));
            self.jobs += 1;
            self.wasted_gib_hours[half] += (held.gib() - peak.gib()) * hours;
            for (tally, memory) in self.tallies[half].iter_mut().zip(advised) {
                let Some(memory) = memory else { continue };
                tally.advised += 1;
                tally.exceeded += u64::from(needed > memory);
                tally.freed_gib_hours +=
                    if needed > memory { 0.0 } else { (held.gib() - memory.gib()) * hours };
            }
            let Some(advised_mem_bytes) = advised[0].or(advised[1]) else { return Ok(()) };
            let (id, user, firm) = (&*job.full_id(), job.user, advised[0].is_some());
            each(AdvisedJob {
                id,
                cluster,
                user,
                week,
                advised_mem_bytes,
                firm,
                mem_bytes: held,
                mem_peak_bytes: peak,
            })
        })?;
        self.records.absorb(records);
        Ok(())
    }

    pub fn scores(&self) -> Vec<Score> {
        let parts: [(&str, &[usize]); 3] =
            [("whole", &[0, 1]), ("first half", &[0]), ("second half", &[1])];
        let score = |method: usize, (part, halves): (&'static str, &[usize])| {
            let tallies = halves.iter().map(|half| self.tallies[*half][method]);
            let (advised, exceeded) = (
                tallies.clone().map(|t| t.advised).sum(),
                tallies.clone().map(|t| t.exceeded).sum(),
            );
            let freed = tallies.map(|tally| tally.freed_gib_hours).sum();
            let wasted = halves.iter().map(|half| self.wasted_gib_hours[*half]).sum();
            Score {
                advice: METHODS[method],
                part,
                jobs_advised: advised,
                jobs_exceeding: exceeded,
                exceed_share: text::ratio(exceeded as f64, advised as f64),
                freed_gib_hours: freed,
                wasted_gib_hours: wasted,
                freed_share: text::ratio(freed, wasted),
            }
        };
        (0..METHODS.len()).flat_map(|method| parts.map(|part| score(method, part))).collect()
    }
}
