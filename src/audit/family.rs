//! What is kept of one user's week while jobs stream in. All of it can be merged.

use std::hash::BuildHasher;

use serde::{Deserialize, Serialize};

use super::rules::Suspicion;
use super::run::Run;
use crate::model::{Bytes, Peak, Placement, Request, Seconds, State, Totals, Week, text};

/// Past this many name stems, names say nothing, and a user's families fold by request alone.
pub const MOST_STEMS: usize = 100;
/// Past this many families, a user's further jobs are counted and not judged.
pub const MOST_FAMILIES: usize = 2000;
/// The stem of a folded family.
pub const ANY_STEM: &str = "*";
const MOST_SLICES: usize = 200;
const SAMPLES_PER_MARK: usize = 3;
const LONGEST_NAME: usize = 80;

pub fn hash(value: impl std::hash::Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

/// A job that may be shown as one of the worst.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sample {
    /// The id and then the name, in one allocation.
    label: String,
    id_length: u16,
    pub elapsed: Seconds,
    pub busy_cores: Option<f32>,
    pub gpu_use: Option<f32>,
    pub peak: Option<Bytes>,
    pub waste: f64,
}

impl Sample {
    fn new(run: &Run, waste: f64) -> Self {
        let id = run.job.full_id();
        Self {
            label: [&id, text::prefix(&run.job.name, LONGEST_NAME)].concat(),
            id_length: id.len() as u16,
            elapsed: run.job.elapsed,
            busy_cores: run.busy_cores.map(|busy| busy as f32),
            gpu_use: run.gpu_use.map(|used| used as f32),
            peak: run.peak,
            waste,
        }
    }

    pub fn id_and_name(&self) -> (&str, &str) {
        self.label.split_at_checked(self.id_length.into()).unwrap_or_default()
    }
}

/// The jobs of a family that one rule suspects, and that are alike in all it will ask later.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mark {
    /// The rule's place in the list.
    pub rule: u8,
    /// How many weeks before the one they ended in they were submitted.
    pub age: u8,
    /// See [`Suspicion`].
    pub class: u32,
    pub level: f64,
    pub waste: f64,
    pub jobs: u64,
    pub hours: f64,
    /// Most waste first.
    pub samples: Vec<Sample>,
}

impl Mark {
    fn offer(&mut self, waste: f64, sample: impl FnOnce() -> Sample) {
        if self.samples.get(SAMPLES_PER_MARK - 1).is_none_or(|least| waste > least.waste) {
            self.samples.truncate(SAMPLES_PER_MARK - 1);
            self.samples.reserve_exact(1);
            self.samples.insert(self.samples.partition_point(|s| s.waste >= waste), sample());
        }
    }
}

/// What the jobs of a family did, over all of them.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Traits {
    pub hours: f64,
    /// Of nodes that are priced whole.
    pub node_cost: f64,
    pub measured_jobs: u32,
    pub judged_jobs: u32,
    pub peak: Option<Bytes>,
    pub sizing_peak: Option<Bytes>,
    pub gpu_memory_peak: Option<Bytes>,
    pub most_busy_cores: Option<f64>,
    pub most_gpu_use: Option<f64>,
    pub longest: Seconds,
    /// The largest share of any node that it ran on.
    pub share: Bytes,
    pub share_assumed: bool,
    pub completed: bool,
    pub out_of_memory: bool,
    pub timed_out: bool,
    pub many_tasks: bool,
    pub address_space_known: bool,
    pub on_gpu_node: bool,
    /// A job was given more cores than it asked for.
    pub widened: bool,
    /// The same, and not by being given whole nodes, which a user can ask for.
    pub widened_by_site: bool,
}

fn larger(a: Option<f64>, b: Option<f64>) -> Option<f64> {
    if b > a { b } else { a }
}

impl Traits {
    #[inline]
    pub fn of(run: &Run, node_cost: f64) -> Self {
        let (job, widened) = (run.job, run.was_widened());
        Self {
            hours: run.hours,
            node_cost,
            measured_jobs: run.seen_peak.is_some().into(),
            judged_jobs: run.peak.is_some().into(),
            peak: run.seen_peak,
            sizing_peak: run.sizing_peak(),
            gpu_memory_peak: job.gpu_memory_peak,
            most_busy_cores: run.busy_cores,
            most_gpu_use: run.gpu_use,
            longest: job.elapsed,
            share: run.share_or_assumed(),
            share_assumed: run.share.is_none(),
            completed: job.state == State::Completed,
            out_of_memory: job.state == State::OutOfMemory,
            timed_out: job.state == State::Timeout,
            many_tasks: job.tasks.is_some_and(|tasks| tasks > 1),
            address_space_known: job.address_space_peak.is_some(),
            on_gpu_node: run.placement.is_some_and(|nodes| nodes.gpus > 0),
            widened,
            widened_by_site: widened && run.holds_whole_nodes() != Some(true),
        }
    }

    #[inline]
    pub fn add(&mut self, other: &Self) {
        self.hours += other.hours;
        self.node_cost += other.node_cost;
        self.measured_jobs = self.measured_jobs.saturating_add(other.measured_jobs);
        self.judged_jobs = self.judged_jobs.saturating_add(other.judged_jobs);
        self.peak = self.peak.max(other.peak);
        self.sizing_peak = self.sizing_peak.max(other.sizing_peak);
        self.gpu_memory_peak = self.gpu_memory_peak.max(other.gpu_memory_peak);
        self.most_busy_cores = larger(self.most_busy_cores, other.most_busy_cores);
        self.most_gpu_use = larger(self.most_gpu_use, other.most_gpu_use);
        self.longest = self.longest.max(other.longest);
        self.share = self.share.max(other.share);
        self.share_assumed |= other.share_assumed;
        self.completed |= other.completed;
        self.out_of_memory |= other.out_of_memory;
        self.timed_out |= other.timed_out;
        self.many_tasks |= other.many_tasks;
        self.address_space_known |= other.address_space_known;
        self.on_gpu_node |= other.on_gpu_node;
        self.widened |= other.widened;
        self.widened_by_site |= other.widened_by_site;
    }
}

/// One user's jobs with the same partition, request and name stem.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Family {
    /// Stands for the partition and the request.
    pub request_key: u64,
    pub stem: String,
    /// These four are those of its first job.
    pub name: String,
    pub account: u32,
    pub gpu_type: String,
    pub placement: Option<Placement>,
    pub partition: u32,
    pub request: Request<'static>,
    pub threads_per_core: u32,
    pub traits: Traits,
    pub marks: Vec<Mark>,
}

impl Family {
    pub fn new(run: &Run, stem: &str, request_key: u64, partition: u32, account: u32) -> Self {
        Self {
            request_key,
            stem: stem.to_owned(),
            name: text::prefix(&run.job.name, LONGEST_NAME).to_owned(),
            account,
            gpu_type: text::prefix(run.gpu_type, LONGEST_NAME).to_owned(),
            placement: run.placement,
            partition,
            request: run.job.request.to_owned(),
            threads_per_core: run.threads_per_core,
            traits: Traits::default(),
            marks: Vec::new(),
        }
    }

    pub fn physical_cores(&self) -> f64 {
        f64::from(self.request.cores.div_ceil(self.threads_per_core.max(1)))
    }

    #[inline]
    fn mark_for(&mut self, rule: u8, age: u8, class: u32) -> &mut Mark {
        let found = self.marks.iter().position(|m| (m.rule, m.age, m.class) == (rule, age, class));
        let at = found.unwrap_or_else(|| {
            self.marks.reserve_exact(1);
            self.marks.push(Mark {
                rule,
                age,
                class,
                level: 0.0,
                waste: 0.0,
                jobs: 0,
                hours: 0.0,
                samples: Vec::new(),
            });
            self.marks.len() - 1
        });
        &mut self.marks[at]
    }

    /// Returns whether that took a new mark.
    #[inline]
    pub fn mark(&mut self, rule: u8, age: u8, suspicion: Suspicion, run: &Run) -> bool {
        let mark = self.mark_for(rule, age, suspicion.class);
        mark.jobs += 1;
        mark.hours += run.hours;
        mark.waste += suspicion.waste;
        mark.level = mark.level.max(suspicion.level);
        mark.offer(suspicion.waste, || Sample::new(run, suspicion.waste));
        mark.jobs == 1
    }

    fn merge(&mut self, other: Self) {
        self.traits.add(&other.traits);
        for theirs in other.marks {
            let mark = self.mark_for(theirs.rule, theirs.age, theirs.class);
            mark.jobs += theirs.jobs;
            mark.hours += theirs.hours;
            mark.waste += theirs.waste;
            mark.level = mark.level.max(theirs.level);
            theirs.samples.into_iter().for_each(|sample| mark.offer(sample.waste, || sample));
        }
    }

    pub fn to_peak(&self) -> Peak {
        let traits = &self.traits;
        Peak {
            stem: self.stem.clone(),
            cores: self.request.cores,
            memory: self.request.memory,
            peak: traits.sizing_peak,
            longest: traits.longest,
            measured_jobs: traits.measured_jobs,
            judged_jobs: traits.judged_jobs,
            out_of_memory: traits.out_of_memory,
            timed_out: traits.timed_out,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Families {
    pub week: Week,
    /// By account and partition.
    pub slices: Vec<((u32, u32), Totals)>,
    /// The hashes of its stems, until there are too many.
    stems: Vec<u32>,
    folded: bool,
    keys: Vec<u64>,
    pub families: Vec<Family>,
}

impl Families {
    pub fn new(week: Week) -> Self {
        Self {
            week,
            slices: Vec::new(),
            stems: Vec::new(),
            folded: false,
            keys: Vec::new(),
            families: Vec::new(),
        }
    }

    /// An empty week that remembers the stems, so that it folds when the whole would have.
    pub fn successor(&self) -> Self {
        Self { stems: self.stems.clone(), folded: self.folded, ..Self::new(self.week) }
    }

    #[inline]
    pub fn slice(&mut self, key: (u32, u32)) -> &mut Totals {
        let found = self.slices.iter().position(|(known, _)| *known == key);
        let at = found.unwrap_or_else(|| {
            if self.slices.len() < MOST_SLICES {
                self.slices.reserve_exact(1);
                self.slices.push((key, Totals::default()));
            }
            self.slices.len() - 1
        });
        &mut self.slices[at].1
    }

    #[inline]
    fn key(&self, request_key: u64, stem: &str) -> u64 {
        if self.folded { request_key } else { request_key ^ hash(stem) }
    }

    #[inline]
    pub fn find(&self, request_key: u64, stem: &str) -> Option<usize> {
        let key = self.key(request_key, stem);
        self.keys.iter().position(|known| *known == key)
    }

    pub fn has_room(&self) -> bool {
        self.families.len() < MOST_FAMILIES
    }

    /// Takes a family in, joining it to its like if there is one, and returns where it is.
    pub fn adopt(&mut self, mut family: Family) -> usize {
        let stem = hash(&family.stem) as u32;
        if !self.folded && !self.stems.contains(&stem) {
            self.stems.push(stem);
            if self.stems.len() > MOST_STEMS {
                self.fold();
            }
        }
        if self.folded {
            ANY_STEM.clone_into(&mut family.stem);
        }
        if let Some(at) = self.find(family.request_key, &family.stem) {
            self.families[at].merge(family);
            return at;
        }
        self.keys.push(self.key(family.request_key, &family.stem));
        // Most weeks have a few families, and doubling would waste half our memory on them.
        if self.families.len() == self.families.capacity() {
            self.families.reserve_exact(1 + self.families.len() / 4);
        }
        self.families.push(family);
        self.families.len() - 1
    }

    fn fold(&mut self) {
        (self.folded, self.stems, self.keys) = (true, Vec::new(), Vec::new());
        for family in std::mem::take(&mut self.families) {
            self.adopt(family);
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (key, totals) in other.slices {
            self.slice(key).add(&totals);
        }
        if other.folded && !self.folded {
            self.fold();
        }
        for family in other.families {
            if self.has_room() || self.find(family.request_key, &family.stem).is_some() {
                self.adopt(family);
            }
        }
    }
}
