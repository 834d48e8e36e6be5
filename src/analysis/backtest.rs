//! Replays a log through the code that writes memory advice.
//!
//! The log is read for each week's peaks, and then again to hold every job against the
//! advice that the weeks before its own would have given. Two simpler methods are scored beside it.

use anyhow::Result;
use foldhash::HashMap;

use super::read::{Judging, Tallied};
use crate::audit::{self, Recent, memory_figure};
use crate::model::{Bytes, Firmness, History, Job, Peaks, Week, text};
use crate::scheduler::{Cluster, Query, Records};
use crate::tally::{Run, stem_of};

pub const METHODS: [&str; 4] =
    ["firm", "provisional", "last week's peak x 1.2", "90th percentile + 15%"];
/// The 90th percentile is taken over at most this many of a family's jobs in a week.
const MOST_PEAKS_A_WEEK: usize = 200;
/// The simpler methods need every family's peaks, and are scored on the first so many family-weeks.
const MOST_FAMILY_WEEKS: usize = 300_000;

#[derive(Clone, Copy, Default)]
struct Count {
    advised: u64,
    exceeded: u64,
    freed_gib_hours: f64,
}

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
    tallies: [[Count; METHODS.len()]; 2],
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

fn family_key(cluster: &str, job: &Job, stem: &str) -> u64 {
    key((cluster, job.user, stem, job.request.cores, job.request.memory))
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

/// What each of [`METHODS`] advises.
type Figures = [Option<Bytes>; METHODS.len()];

/// What was known before each week.
#[derive(Default)]
struct Past {
    /// By the key of a cluster and user.
    histories: HashMap<u64, History>,
    /// By a family's key and week.
    peaks: HashMap<(u64, Week), Vec<Bytes>>,
    /// The last week of the log's first half.
    middle: Option<Week>,
    worked_out: HashMap<u64, Figures>,
    /// Where a stem is written.
    spare: String,
    meaning: Peaks,
}

impl Past {
    fn read(cluster: &Cluster, query: &Query, settings: &audit::Settings) -> Result<Self> {
        let mut past = Self { meaning: cluster.site.inventory.peaks, ..Self::default() };
        let first = cluster.calendar.week_of(query.period.from);
        let mut earlier_too = query.clone();
        earlier_too.period.from =
            cluster.calendar.period(first - History::WEEKS, first).from.max(0);

        let silent =
            audit::Settings { rules: settings.rules.clone().all_off(), ..settings.clone() };
        let weeks = Tallied::read(cluster, &earlier_too, &silent, 0)?.judge(
            Judging::default(),
            |name, own| {
                past.histories
                    .entry(key((name, own.user.as_str())))
                    .or_default()
                    .add_week(own.week, own.families);
            },
        )?;
        let weeks = weeks.keys().map(|(_, week)| *week).filter(|week| *week >= first);
        past.middle =
            weeks.clone().min().zip(weeks.max()).map(|(first, last)| first + (last - first) / 2);

        cluster.read(&earlier_too, &mut |job| {
            past.note_peak(cluster.name_for(job), job, cluster.calendar.week_of(job.end));
            Ok(())
        })?;
        Ok(past)
    }

    fn note_peak(&mut self, cluster: &str, job: &Job, week: Week) {
        let Some(peak) = job.memory_peak.filter(|peak| Some(*peak) <= job.request.memory) else {
            return;
        };
        let slot = (family_key(cluster, job, stem_of(job, &mut self.spare)), week);
        if self.peaks.len() < MOST_FAMILY_WEEKS || self.peaks.contains_key(&slot) {
            let known = self.peaks.entry(slot).or_default();
            // The largest peak is always kept.
            if known.len() < MOST_PEAKS_A_WEEK || known.iter().rev().all(|earlier| peak > *earlier)
            {
                known.push(peak);
            }
        }
    }

    fn advice(&mut self, cluster: &str, job: &Job, week: Week) -> Figures {
        let stem = stem_of(job, &mut self.spare);
        let (family, request) = (family_key(cluster, job, stem), &job.request);
        if self.worked_out.len() > MOST_FAMILY_WEEKS {
            self.worked_out.clear();
        }
        *self.worked_out.entry(key((family, week, request))).or_insert_with(|| {
            let history = self.histories.get(&key((cluster, job.user)));
            let recent = history.map(|history| Recent::of(stem, request, history, week - 1));
            let ours = recent
                .and_then(|recent| memory_figure(request, request, &recent, self.meaning, true));
            let when =
                |wanted| ours.filter(|(_, firmness)| *firmness == wanted).map(|(memory, _)| memory);

            let is_a_cut = |memory: &Bytes| Some(*memory) < request.memory;
            let [last_week, ninetieth] =
                simple_advice(&self.peaks, family, week).map(|memory| memory.filter(is_a_cut));
            [when(Firmness::Firm), when(Firmness::Provisional), last_week, ninetieth]
        })
    }
}

impl Backtest {
    pub fn read(
        &mut self,
        cluster: &Cluster,
        query: &Query,
        settings: &audit::Settings,
        each: &mut (dyn FnMut(AdvisedJob) -> Result<()> + Send),
    ) -> Result<()> {
        let mut past = Past::read(cluster, query, settings)?;
        self.comparison_cut_short |= past.peaks.len() >= MOST_FAMILY_WEEKS;

        let scheme = settings.scheme();
        let records = cluster.read(query, &mut |job| {
            let run = Run::of(job, &cluster.site.inventory, &scheme);
            let Some((held, peak)) = job.request.memory.zip(run.seen_peak()) else { return Ok(()) };
            if peak > held {
                self.over_own_request += 1;
                return Ok(());
            }

            let (name, week) = (cluster.name_for(job), cluster.calendar.week_of(job.end));
            let advised = past.advice(name, job, week);
            self.score(job, held, peak, usize::from(Some(week) > past.middle), advised);

            let [firm, provisional, ..] = advised;
            let Some(advised_mem_bytes) = firm.or(provisional) else { return Ok(()) };
            each(AdvisedJob {
                id: &job.full_id(),
                cluster: name,
                user: job.user,
                week,
                advised_mem_bytes,
                firm: firm.is_some(),
                mem_bytes: held,
                mem_peak_bytes: peak,
            })
        })?;
        self.records.absorb(records);
        Ok(())
    }

    /// Every job counts against the advice for its family, rare exceptions too.
    fn score(&mut self, job: &Job, held: Bytes, peak: Bytes, half: usize, advised: Figures) {
        let hours = job.elapsed.hours();
        let needed =
            job.host_peak.map_or(peak, |on_one| on_one.times(job.request.nodes.into()).max(peak));
        self.jobs += 1;
        self.wasted_gib_hours[half] += (held.gib() - peak.gib()) * hours;

        for (tally, memory) in self.tallies[half].iter_mut().zip(advised) {
            let Some(memory) = memory else { continue };
            tally.advised += 1;
            if needed > memory {
                tally.exceeded += 1;
            } else {
                tally.freed_gib_hours += (held.gib() - memory.gib()) * hours;
            }
        }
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
