//! Replays a log through the code that gives real answers.
//!
//! The log is read for the answers of each morning, and then again to hold every job against the
//! answer that stood when it was submitted.

use anyhow::Result;
use foldhash::HashMap;

use crate::audit;
use crate::model::{
    ANY_NAME, Bytes, Edit, Firmness, History, Job, Morning, Script, ScriptId, Seconds, Week, text,
};
use crate::records::{Query, Records};
use crate::report::reading::read::Tallied;
use crate::scheduler::Cluster;
use crate::tally::{Run, stem_of};

/// Helper threads can take a program a little past its cores.
const PAST_ITS_CORES: f64 = 1.05;
/// A shorter run is mostly its start, and nobody would notice it slow.
const SHORTEST_TO_SLOW: Seconds = Seconds(600);

/// What a score is for: memory, by its firmness, or cores.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Memory(Firmness),
    Cores,
}

#[derive(Clone, Copy, Default)]
struct Count {
    advised: u64,
    exceeded: u64,
    freed: f64,
}

pub struct Score {
    pub advice: &'static str,
    pub part: &'static str,
    pub jobs_advised: u64,
    pub jobs_exceeding: u64,
    /// In core-hours for cores, and else in GiB-hours, as is the next.
    pub freed: f64,
    pub wasted: f64,
    pub is_of_cores: bool,
}

impl Score {
    pub fn exceed_share(&self) -> Option<f64> {
        text::ratio(self.jobs_exceeding as f64, self.jobs_advised as f64)
    }

    pub fn freed_share(&self) -> Option<f64> {
        text::ratio(self.freed, self.wasted)
    }
}

/// The parts of an answer that are cuts.
#[derive(Clone, Copy)]
pub struct Cuts {
    pub cores: Option<u32>,
    pub memory: Option<(Bytes, Firmness)>,
}

impl Cuts {
    fn of(script: &Script) -> Option<Self> {
        let Edit { cores, memory, firmness, .. } = *script.answer.edit()?;
        let cores = cores.filter(|cores| *cores < script.request.cores);
        let cuts = Self { cores, memory: memory.zip(firmness) };
        (cuts.cores.is_some() || cuts.memory.is_some()).then_some(cuts)
    }
}

pub struct AdvisedJob<'a> {
    pub job: &'a Job<'a>,
    pub cluster: &'a str,
    pub week: Week,
    pub cuts: Cuts,
    pub peak: Option<Bytes>,
}

/// From some morning on, the cuts for each request that one name had.
type Renewal = (Morning, Vec<(ScriptId, Cuts)>);

/// What stood on each morning.
#[derive(Default)]
struct Answers {
    /// By cluster, user and stem, and then in order.
    by_name: HashMap<[String; 3], Vec<Renewal>>,
    /// The last week of the log's first half.
    middle: Option<Week>,
}

impl Answers {
    fn read(cluster: &Cluster, query: &Query, settings: &audit::Settings) -> Result<Self> {
        let by_morning = audit::Settings { by_morning: true, ..settings.clone() };
        let tallied = Tallied::read(cluster, query, &by_morning, History::WEEKS)?;
        let mut answers = Self { middle: tallied.middle_week(), ..Self::default() };

        tallied.replay(|name, user, morning, scripts| {
            for of_a_name in scripts.chunk_by(|a, b| a.id.stem == b.id.stem) {
                let cuts = of_a_name.iter().filter_map(|it| Some((it.id.clone(), Cuts::of(it)?)));
                let key = [name, user, &of_a_name[0].id.stem].map(str::to_owned);
                let (cuts, known) = (Vec::from_iter(cuts), answers.by_name.entry(key).or_default());
                if !cuts.is_empty() || known.last().is_some_and(|(_, last)| !last.is_empty()) {
                    known.push((morning, cuts));
                }
            }
        })?;
        Ok(answers)
    }

    /// Its week may have had too many names to tell apart.
    fn for_job(&self, cluster: &str, job: &Job, morning: Morning) -> Option<Cuts> {
        let mut spare = String::new();
        let for_stem = |stem: &str| {
            let all = self.by_name.get(&[cluster, job.user, stem].map(str::to_owned))?;
            let (since, cuts) = all[..all.partition_point(|(from, _)| *from <= morning)].last()?;
            let id = ScriptId::new(stem, job.partition, &job.request);
            let own = cuts.iter().find(|(known, _)| *known == id).map(|(_, cuts)| *cuts);
            (morning.days_since(*since) <= History::WEEKS * 7).then_some(own)
        };
        for_stem(stem_of(job, &mut spare)).or_else(|| for_stem(ANY_NAME))?
    }
}

#[derive(Default)]
pub struct Backtest {
    /// By whether they are of the log's second half, as are the next two.
    counts: [HashMap<Kind, Count>; 2],
    wasted_gib_hours: [f64; 2],
    wasted_core_hours: [f64; 2],
    pub jobs: u64,
    /// Jobs that used more memory than they asked for, which no advice could be blamed for.
    pub over_own_request: u64,
    pub records: Records,
}

impl Backtest {
    pub fn read(
        &mut self,
        cluster: &Cluster,
        query: &Query,
        settings: &audit::Settings,
        each: &mut (dyn FnMut(AdvisedJob) -> Result<()> + Send),
    ) -> Result<()> {
        let (answers, scheme) = (Answers::read(cluster, query, settings)?, settings.scheme());
        let records = cluster.read(query, &mut |job| {
            let run = Run::of(job, &cluster.site.inventory, &scheme);
            if job.request.memory.is_some_and(|held| run.seen_peak() > Some(held)) {
                self.over_own_request += 1;
                return Ok(());
            }

            let (name, week) = (cluster.name_for(job), cluster.calendar.week_of(job.end));
            let morning = cluster.calendar.morning_before(job.submit.unwrap_or(job.start));
            let cuts = answers.for_job(name, job, morning);
            let half = usize::from(Some(week) > answers.middle);
            self.jobs += 1;
            self.score_memory(&run, half, cuts.and_then(|cuts| cuts.memory));
            self.score_cores(&run, half, cuts.and_then(|cuts| cuts.cores));

            let advised =
                |cuts| AdvisedJob { job, cluster: name, week, cuts, peak: run.seen_peak() };
            cuts.map(advised).map_or(Ok(()), &mut *each)
        })?;
        self.records.absorb(records);
        Ok(())
    }

    /// Every job counts against the advice for its script, rare exceptions too.
    fn score_memory(&mut self, run: &Run, half: usize, cut: Option<(Bytes, Firmness)>) {
        let (job, hours) = (run.job, run.job.elapsed.hours());
        let Some((held, peak)) = job.request.memory.zip(run.seen_peak()) else { return };
        self.wasted_gib_hours[half] += (held.gib() - peak.gib()) * hours;

        let Some((memory, firmness)) = cut else { return };
        let on_the_fullest = job.host_peak.map(|on_one| on_one.times(job.request.nodes.into()));
        let count = self.counts[half].entry(Kind::Memory(firmness)).or_default();
        count.advised += 1;
        if on_the_fullest.max(Some(peak)) > Some(memory) {
            count.exceeded += 1;
        } else {
            count.freed += (held.gib() - memory.gib()) * hours;
        }
    }

    /// A job that had more cores busy than it is given takes longer by that ratio.
    fn score_cores(&mut self, run: &Run, half: usize, cut: Option<u32>) {
        let (job, held) = (run.job, f64::from(run.job.request.cores));
        let Some(busy) = job.busy_cores().map(|busy| busy.min(held)) else { return };
        self.wasted_core_hours[half] += (held - busy) * job.elapsed.hours();

        let (Some(cores), true) = (cut.map(f64::from), job.elapsed >= SHORTEST_TO_SLOW) else {
            return;
        };
        let count = self.counts[half].entry(Kind::Cores).or_default();
        count.advised += 1;
        count.exceeded += u64::from(busy > cores * PAST_ITS_CORES);
        count.freed += (held - cores.max(busy)) * job.elapsed.hours();
    }

    pub fn scores(&self) -> Vec<Score> {
        let kinds =
            [Kind::Memory(Firmness::Firm), Kind::Memory(Firmness::Provisional), Kind::Cores];
        let parts = [("whole", 0..2), ("first half", 0..1), ("second half", 1..2)];
        let mut scores = Vec::new();
        for kind in kinds {
            let (advice, wasted) = match kind {
                Kind::Memory(firmness) => (firmness.name(), self.wasted_gib_hours),
                Kind::Cores => ("cores", self.wasted_core_hours),
            };
            for (part, halves) in parts.clone() {
                let counts = || self.counts[halves.clone()].iter().filter_map(|all| all.get(&kind));
                scores.push(Score {
                    advice,
                    part,
                    jobs_advised: counts().map(|count| count.advised).sum(),
                    jobs_exceeding: counts().map(|count| count.exceeded).sum(),
                    freed: counts().fold(0.0, |sum, count| sum + count.freed),
                    wasted: wasted[halves.clone()].iter().sum(),
                    is_of_cores: kind == Kind::Cores,
                });
            }
        }
        scores
    }
}
