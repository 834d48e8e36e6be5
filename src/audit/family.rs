//! One user's runs of one name with one request.

use compact_str::CompactString;

use super::exceptions;
use crate::launcher::{self, Launched, Role};
use crate::model::{Bytes, Edit, FamilyWeek, Namesake, Placement, Request, Seconds, Size, State};
use crate::tally::{Busy, Group, stem_of_name, threads_per_core};

/// With this many runs, those too short for sampled figures are still judged for CPU.
pub const RUNS_TO_JUDGE_BRIEF_ONES: u64 = 100;
/// A GPU that is used this much was worked on, whatever the cores did.
const BUSY_GPU: f64 = 0.05;

/// What a family's runs have in common, beside their GPU model and, if they did the work, their ranks.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FamilyId {
    pub stem: CompactString,
    pub partition: CompactString,
    pub size: Size,
}

/// Enough of a run to find its family.
#[derive(PartialEq)]
pub struct Member {
    pub stem: CompactString,
    pub partition: CompactString,
    pub request: Request,
    pub state: State,
}

#[derive(Clone, Debug)]
pub struct Family {
    pub id: FamilyId,
    /// These two are those of most of its work.
    pub request: Request,
    pub placement: Option<Placement>,
    pub groups: Vec<Group>,
    /// The rare runs that needed far more than the rest, which are no part of `groups`.
    pub exceptions: Vec<Group>,
    /// Runs of its name that have not ended.
    pub running: Vec<Group>,
    pub in_pipeline: Option<InPipeline>,
    /// Other steps that a setting for this one may reach.
    pub namesakes: Vec<Namesake>,
}

/// What a family is to a pipeline, beyond what its own runs show.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InPipeline {
    /// Runs of it failed, and were tried again with more.
    Retried,
    /// Those later attempts.
    Retry,
    /// It looks like the job that submits the tasks and waits for them.
    Head,
}

/// Whether it ended at its limit, or was cancelled, with next to nothing going on.
pub fn is_stuck(group: &Group) -> bool {
    matches!(group.state(), State::Timeout | State::Cancelled)
        && group.busy().is_some_and(|busy| busy <= Busy::UnderHalf)
        && !has_busy_gpus(group)
}

fn was_busy(group: &Group) -> bool {
    group.busy() > Some(Busy::UnderHalf) || has_busy_gpus(group)
}

/// Whether it was stopped, as a pool's workers and a portal's sessions are meant to be.
fn was_stopped_as_usual(group: &Group) -> bool {
    matches!(group.state(), State::Timeout | State::Cancelled)
        && launcher::role_of(&group.key.stem).ends_by_being_stopped()
}

/// Whether it was an interactive session that its owner closed after working in it.
/// Its status is only that of its last command, or of the signal that closed it.
/// A script that is piped to `qsub` has the same name, so one that soon ended shows nothing.
fn was_closed(group: &Group) -> bool {
    const NAMES_OF_SESSIONS: [&str; 4] = ["STDIN", "QLOGIN", "QRLOGIN", "interactive"];
    const LEAST_HOURS: f64 = 1.0;
    matches!(group.state(), State::Cancelled | State::Failed)
        && !group.key.class.ran_out_of_memory
        && NAMES_OF_SESSIONS.iter().any(|name| name.eq_ignore_ascii_case(&group.key.stem))
        && group.hours() >= LEAST_HOURS * group.jobs() as f64
}

pub fn timed_out_busy(group: &Group) -> bool {
    group.state() == State::Timeout && was_busy(group) && !was_stopped_as_usual(group)
}

/// Whether it did the work, so that its figures show what the work needs.
pub fn vouches(group: &Group) -> bool {
    let could_have =
        || group.state() == State::Timeout || was_stopped_as_usual(group) || was_closed(group);
    group.state() == State::Completed || (was_busy(group) && could_have())
}

fn has_busy_gpus(group: &Group) -> bool {
    group.most_gpu_use().is_some_and(|used| used >= BUSY_GPU)
}

pub fn highest(figures: impl Iterator<Item = f64>) -> Option<f64> {
    figures.reduce(f64::max)
}

/// Joins a week's groups into families.
pub fn families(mut groups: Vec<Group>) -> Vec<Family> {
    fn id_of(group: &Group) -> (&str, &str, Size, &str) {
        (&group.key.stem, &group.key.partition, group.request().size(), &group.request().gpu_model)
    }
    // Groups are large, and this moves each but once.
    groups.sort_by_cached_key(|group| {
        let (key, request) = (&group.key, group.request());
        (key.stem.clone(), key.partition.clone(), request.size(), request.gpu_model.clone())
    });
    let lengths: Vec<_> = groups.chunk_by(|a, b| id_of(a) == id_of(b)).map(<[_]>::len).collect();

    let mut groups = groups.into_iter();
    let mut families = Vec::with_capacity(lengths.len());
    for length in lengths {
        split_by_ranks(groups.by_ref().take(length).collect(), &mut families);
    }
    families
}

/// Runs that did the work with different ranks had different requests. A run that did not may have
/// ended before its ranks started, so it shows nothing.
fn split_by_ranks(mut groups: Vec<Group>, families: &mut Vec<Family>) {
    let ranks_shown = |group: &Group| vouches(group).then_some(group.request().ranks);
    let main = groups.iter().filter_map(ranks_shown).max();
    while let Some(other) = groups.iter().filter_map(ranks_shown).find(|ranks| Some(*ranks) != main)
    {
        let theirs = groups.extract_if(.., |group| ranks_shown(group) == Some(other));
        families.extend(Family::of(theirs.collect()));
    }
    families.extend(Family::of(groups));
}

impl Family {
    fn of(mut groups: Vec<Group>) -> Option<Self> {
        if groups.iter().map(Group::jobs).sum::<u64>() >= RUNS_TO_JUDGE_BRIEF_ONES {
            let brief = groups.iter_mut().filter(|group| group.key.class.is_brief);
            brief.for_each(|group| group.key.class.not_judged = None);
        }
        let exceptions = exceptions::take_from(&mut groups);

        let main = main_group(&groups)?;
        let (stem, partition) = (main.key.stem.clone(), main.key.partition.clone());
        Some(Self {
            id: FamilyId { stem, partition, size: main.request().size() },
            request: main.request().clone(),
            placement: usual_placement(&groups),
            groups,
            exceptions,
            running: Vec::new(),
            in_pipeline: None,
            namesakes: Vec::new(),
        })
    }

    pub fn role(&self) -> Role {
        launcher::role_of(&self.id.stem)
    }

    /// For a launcher's family: its stem in weeks that were stored with no regard to launchers.
    pub fn alias(&self) -> Option<String> {
        Launched::from_stem(&self.id.stem).map(|_| stem_of_name(&self.name()))
    }

    pub fn is(&self, part: InPipeline) -> bool {
        self.in_pipeline == Some(part)
    }

    /// The name of a run that did much of its work.
    pub fn name(&self) -> String {
        let longest =
            main_group(&self.groups).and_then(|group| group.sums.samples.longest_first().next());
        longest.map(|run| run.name.into()).unwrap_or_default()
    }

    /// Whether its runs are seen to have more than one name.
    pub fn has_several_names(&self) -> bool {
        let name = self.name();
        self.all_groups()
            .flat_map(|group| group.sums.samples.longest_first())
            .any(|run| run.name != name)
    }

    pub fn has(&self, run: &Member) -> bool {
        (&self.id.stem, &self.id.partition) == (&run.stem, &run.partition)
            && self
                .all_groups()
                .any(|group| group.state() == run.state && *group.request() == run.request)
    }

    /// Its groups and its exceptions.
    pub fn all_groups(&self) -> impl Iterator<Item = &Group> {
        self.groups.iter().chain(&self.exceptions)
    }

    pub fn vouching(&self) -> impl Iterator<Item = &Group> {
        self.groups.iter().filter(|group| vouches(group))
    }

    pub fn did_the_work(&self) -> bool {
        self.vouching().next().is_some()
    }

    pub fn jobs_that(&self, test: impl Fn(&Group) -> bool) -> u64 {
        self.groups.iter().filter(|group| test(group)).map(Group::jobs).sum()
    }

    pub fn ran_out_of_memory(&self) -> bool {
        self.groups.iter().any(|group| group.key.class.ran_out_of_memory)
    }

    pub fn timed_out_busy(&self) -> bool {
        self.groups.iter().any(timed_out_busy)
    }

    /// Whether tasks of an array have yet to end, so that those that did may be the easy ones.
    pub fn is_an_unfinished_array(&self) -> bool {
        self.running.iter().any(|group| !group.sums.indices.is_empty())
    }

    pub fn threads_per_core(&self) -> u32 {
        threads_per_core(&self.request, self.placement)
    }

    /// Physical: two hyperthreads are one.
    pub fn cores(&self) -> u32 {
        self.request.cores.div_ceil(self.threads_per_core())
    }

    pub fn longest(&self) -> Seconds {
        self.groups.iter().map(Group::longest).max().unwrap_or_default()
    }

    pub fn peak(&self) -> Option<Bytes> {
        self.groups.iter().filter_map(Group::peak).max()
    }

    pub fn holds_whole_nodes(&self) -> Option<bool> {
        self.placement.map(|nodes| self.request.cores >= nodes.cpus)
    }

    /// Whether it was given more cores than it asked for, beyond filling a core's threads.
    pub fn was_widened(&self) -> bool {
        let threads = self.threads_per_core();
        let rounding = (threads - 1).saturating_mul(self.request.node_count());
        self.request.cores_asked.is_some_and(|asked| {
            asked > 0
                && self.request.cores
                    > asked.saturating_mul(threads).max(asked.saturating_add(rounding))
        })
    }

    /// Whether its request limits address space, of which the records show nothing.
    pub fn hides_address_space(&self) -> bool {
        self.request.memory_request.limits_address_space
            && !self.vouching().any(|group| group.key.class.has_address_space)
    }

    /// What later weeks remember of it. Any run can raise a figure.
    pub fn to_remember(&self) -> FamilyWeek {
        let all = || self.groups.iter().chain(&self.running);
        let measured = || self.vouching().filter(|group| group.peak().is_some());
        let count = |jobs: u64| jobs.min(u32::MAX.into()) as u32;
        let gpus = f64::from(self.request.gpu_count());
        FamilyWeek {
            stem: self.id.stem.to_string(),
            cores: self.request.cores,
            memory: self.request.memory,
            time_limit: self.request.time_limit,
            peak: all().filter_map(Group::peak).max(),
            even_peak: all().filter_map(|group| group.sums.usage.even_peak.nonzero()).max(),
            peak_with_files: all()
                .filter_map(|group| group.sums.usage.peak_with_files.nonzero())
                .max(),
            resident_peak: all().filter_map(|group| group.sums.usage.resident_peak.nonzero()).max(),
            busy_cores: highest(self.groups.iter().filter_map(Group::most_busy_cores)),
            busy_gpus: highest(self.groups.iter().filter_map(Group::most_gpu_use))
                .map(|used| used * gpus),
            gpu_memory_peak: all()
                .filter_map(|group| group.sums.usage.gpu_memory_peak.nonzero())
                .max(),
            longest: all().map(Group::longest).max().unwrap_or_default(),
            vouching_jobs: count(measured().map(Group::jobs).sum()),
            judged_jobs: count(
                measured().filter(|group| group.is_fully_judged()).map(Group::jobs).sum(),
            ),
            out_of_memory: self.ran_out_of_memory(),
            timed_out: self.timed_out_busy(),
            had_exceptions: !self.exceptions.is_empty(),
        }
    }

    /// The same work, as if it had run with the edited request.
    pub fn after(&self, edit: &Edit) -> Self {
        let mut after = self.clone();
        after.request = edit.applied_to(&self.request);
        after.id.size = after.request.size();

        let resize =
            |nodes: Option<Placement>| nodes.map(|on| on.resized(edit.nodes.unwrap_or(on.nodes)));
        let (gpus, gpus_after) = (self.request.gpu_count(), after.request.gpu_count());
        let load = f64::from(gpus) / f64::from(gpus_after.max(1));
        after.placement = resize(self.placement);
        for group in &mut after.groups {
            group.key.request.clone_from(&after.request);
            group.key.placement = resize(group.key.placement);
            if gpus_after < gpus {
                group.concentrate_gpu_use(load);
            }
        }
        after
    }
}

fn main_group(groups: &[Group]) -> Option<&Group> {
    groups.iter().max_by_key(|group| (vouches(group), group.sums.usage.seconds))
}

/// The kind of node that it spent longest on.
fn usual_placement(groups: &[Group]) -> Option<Placement> {
    let first = groups.first()?.key.placement;
    if groups.iter().all(|group| group.key.placement == first) {
        return first;
    }
    let mut seconds = std::collections::BTreeMap::<_, u64>::new();
    for group in groups {
        let sum = seconds.entry(group.key.placement).or_default();
        *sum = sum.saturating_add(group.sums.usage.seconds);
    }
    seconds.into_iter().max_by_key(|(_, seconds)| *seconds)?.0
}
