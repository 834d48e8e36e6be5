//! One user's runs of one script in one week, with one set of amounts and any time limits.

use std::cmp::{Ordering, Reverse};
use std::collections::BTreeMap;

use compact_str::CompactString;

use super::exceptions;
use super::runs::{has_completed, highest, is_stuck, timed_out_busy, vouches};
use crate::launcher::{self, Role};
use crate::model::{
    Bytes, Edit, FamilyWeek, Load, Namesake, Placement, Request, ScriptId, Seconds, Size, Span,
    Week,
};
use crate::tally::{Group, threads_per_core};

/// With this many runs, those too short for sampled figures are still judged for CPU.
const RUNS_TO_JUDGE_BRIEF_ONES: u64 = 100;
/// A run that takes less than this part of the usual time is only a trial.
pub const REAL_WORK: f64 = 0.25;
/// Some people work out a new limit for every job.
const MOST_LIMITS_COMPARED: usize = 16;

/// What a family's runs have in common, beside their GPU model and, if they did the work, their ranks.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FamilyId {
    pub stem: CompactString,
    pub partition: CompactString,
    /// With the time limit that is now in use.
    pub size: Size,
}

#[derive(Clone, Debug)]
pub struct Family {
    pub id: FamilyId,
    pub week: Week,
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
    /// As it was judged at the end of its week, it held more than it needed.
    pub seemed_too_large: bool,
    /// Its tiny jobs were many enough to speak of, though none is long enough to be judged.
    pub was_a_flood: bool,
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

/// Joins a week's groups into families.
pub fn families(mut groups: Vec<Group>) -> Vec<Family> {
    // A pipeline's task that is tried again with more time is no part of its first attempt.
    fn size_of(group: &Group) -> Size {
        let size = group.request().size();
        if launcher::role_of(&group.key.stem) == Role::Task { size } else { size.amounts() }
    }
    fn id_of(group: &Group) -> (&str, &str, Size, &str) {
        (&group.key.stem, &group.key.partition, size_of(group), &group.request().gpu_model)
    }
    // Groups are large, and this moves each but once.
    groups.sort_by_cached_key(|group| {
        let (key, request) = (&group.key, group.request());
        (key.stem.clone(), key.partition.clone(), size_of(group), request.gpu_model.clone())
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
            week: main.key.week,
            request: main.request().clone(),
            placement: usual_placement(&groups),
            groups,
            exceptions,
            running: Vec::new(),
            in_pipeline: None,
            namesakes: Vec::new(),
            seemed_too_large: false,
            was_a_flood: false,
        })
    }

    pub fn role(&self) -> Role {
        launcher::role_of(&self.id.stem)
    }

    pub fn script(&self) -> ScriptId {
        ScriptId::new(&self.id.stem, &self.id.partition, &self.request)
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

    /// Whether these runs were still working at a limit as long as the one now in use.
    pub fn lacked_time(&self, group: &Group) -> bool {
        timed_out_busy(group) && group.request().time_limit >= self.request.time_limit
    }

    pub fn timed_out_busy(&self) -> bool {
        self.groups.iter().any(|group| self.lacked_time(group))
    }

    /// The time limits that its owner has not given up, each with its longest run.
    pub fn limits_in_use(&self) -> Vec<(Option<Seconds>, Seconds)> {
        limits_in_use(&self.groups)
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

    pub fn longest_at_work(&self) -> Seconds {
        longest_at_work(self.groups.iter())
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

    /// What later weeks remember of it: its runs with shorter limits than the one in use, with that
    /// one, and with longer ones.
    pub fn to_remember(&self) -> impl Iterator<Item = FamilyWeek> {
        let sides = [Ordering::Less, Ordering::Equal, Ordering::Greater];
        sides.into_iter().filter_map(|side| self.runs_with(side))
    }

    /// Those whose limit is on this `side` of the one in use. Any run can raise a figure.
    pub fn runs_with(&self, side: Ordering) -> Option<FamilyWeek> {
        let is_on_it =
            move |it: &&Group| it.request().time_limit.cmp(&self.request.time_limit) == side;
        let ended = || self.groups.iter().filter(is_on_it);
        let time_limit = ended().map(|group| group.request().time_limit).max()?;
        let all = || ended().chain(&self.running);
        let measured = || ended().filter(|group| vouches(group) && group.peak().is_some());
        let count = |jobs: u64| jobs.min(u32::MAX.into()) as u32;
        let gpus = f64::from(self.request.gpu_count());
        Some(FamilyWeek {
            stem: self.id.stem.to_string(),
            size: Size { time_limit, ..self.id.size },
            span: ended().map(|group| group.sums.usage.span).reduce(Span::and).unwrap_or_default(),
            peak: all().filter_map(Group::peak).max(),
            even_peak: all().filter_map(|group| group.sums.usage.even_peak.nonzero()).max(),
            peak_with_files: all()
                .filter_map(|group| group.sums.usage.peak_with_files.nonzero())
                .max(),
            resident_peak: all().filter_map(|group| group.sums.usage.resident_peak.nonzero()).max(),
            loads: loads(ended()),
            busy_gpus: highest(ended().filter_map(Group::most_gpu_use)).map(|used| used * gpus),
            gpu_memory_peak: all()
                .filter_map(|group| group.sums.usage.gpu_memory_peak.nonzero())
                .max(),
            gpu_memory_in_all: all()
                .filter_map(|group| group.sums.usage.gpu_memory_in_all.nonzero())
                .max(),
            longest: all().map(Group::longest).max().unwrap_or_default(),
            longest_at_work: longest_at_work(all()),
            vouching_jobs: count(measured().map(Group::jobs).sum()),
            judged_jobs: count(
                measured().filter(|group| group.is_fully_judged()).map(Group::jobs).sum(),
            ),
            completed_jobs: count(ended().filter(|it| has_completed(it)).map(Group::jobs).sum()),
            out_of_memory: ended().any(|group| group.key.class.ran_out_of_memory),
            timed_out: ended().any(timed_out_busy),
            had_exceptions: !self.exceptions.is_empty(),
            exceptions: if side.is_eq() {
                exceptions::named(&self.exceptions, &self.groups)
            } else {
                Vec::new()
            },
        })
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

fn longest_at_work<'g>(groups: impl Iterator<Item = &'g Group>) -> Seconds {
    groups.filter(|group| !is_stuck(group)).map(Group::longest).max().unwrap_or_default()
}

fn loads<'g>(groups: impl Iterator<Item = &'g Group>) -> Vec<Load> {
    let mut by_band = BTreeMap::<u8, Load>::new();
    for group in groups {
        let Some(busy_cores) = group.load() else { continue };
        let none = Load { busy_cores, seconds: 0, longest: Seconds(0) };
        let load = by_band.entry(group.key.class.busy_band).or_insert(none);
        load.busy_cores = load.busy_cores.max(busy_cores);
        load.seconds = load.seconds.saturating_add(group.sums.usage.seconds);
        load.longest = load.longest.max(group.longest());
    }
    by_band.into_values().collect()
}

/// In order, each with its longest run. One is given up once real work follows with another.
fn limits_in_use(groups: &[Group]) -> Vec<(Option<Seconds>, Seconds)> {
    let mut all = BTreeMap::<_, (Span, Seconds)>::new();
    for group in groups {
        let span = group.sums.usage.span;
        let known = all.entry(group.request().time_limit).or_insert((span, Seconds(0)));
        *known = (known.0.and(span), known.1.max(longest_at_work([group].into_iter())));
    }
    let mut newest = Vec::from_iter(all.values());
    newest.sort_by_key(|(span, _)| Reverse(span.first_submit));
    newest.truncate(MOST_LIMITS_COMPARED);
    let is_given_up = |(span, longest): (Span, Seconds)| {
        newest.iter().any(|(later, took)| later.follows(span) && *took >= longest.times(REAL_WORK))
    };
    let in_use = all.iter().filter(|(_, runs)| !is_given_up(**runs));
    in_use.map(|(limit, (_, longest))| (*limit, *longest)).collect()
}

/// The one that did most of the work under the longest limit in use.
fn main_group(groups: &[Group]) -> Option<&Group> {
    let first = groups.first()?.request().time_limit;
    let has_one_limit = groups.iter().all(|group| group.request().time_limit == first);
    let limit = if has_one_limit { first } else { limits_in_use(groups).last()?.0 };

    // Only a run that did the work shows its ranks.
    let ranks = groups.iter().find(|group| vouches(group)).map(|group| group.request().ranks);
    groups.iter().max_by_key(|group| {
        let (request, seconds) = (group.request(), group.sums.usage.seconds);
        let has_its_ranks = ranks.is_none_or(|ranks| ranks == request.ranks);
        (has_its_ranks, request.time_limit == limit, vouches(group), seconds)
    })
}

/// The kind of node that it spent longest on.
fn usual_placement(groups: &[Group]) -> Option<Placement> {
    let first = groups.first()?.key.placement;
    if groups.iter().all(|group| group.key.placement == first) {
        return first;
    }
    let mut seconds = BTreeMap::<_, u64>::new();
    for group in groups {
        let sum = seconds.entry(group.key.placement).or_default();
        *sum = sum.saturating_add(group.sums.usage.seconds);
    }
    seconds.into_iter().max_by_key(|(_, seconds)| *seconds)?.0
}
