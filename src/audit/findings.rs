//! One rule's verdicts on a user's families, to a standing and a finding.

use std::collections::BTreeMap;

use super::context::Context;
use super::exceptions;
use super::family::{Family, InPipeline, highest};
use super::followed::follows_advice;
use super::judged::Judged;
use super::rule::Amount;
use super::rulebook::RuleSettings;
use super::settings::ClusterWeek;
use super::tool_setting;
use super::verdict::Verdict;
use crate::launcher::Launched;
use crate::model::{
    Action, Advice, Bytes, Cause, Edit, Example, Exception, Finding, Pressure, Prices, Progress,
    Standing, Totals, Unit, text,
};
use crate::tally::Group;

const FAMILIES_SHOWN: usize = 5;
const JOBS_SHOWN: usize = 5;
/// A step is worth its lines with this part of a finding's waste, or of what the average step has.
const LEAST_PART_OF_ALL: f64 = 0.004;
const LEAST_PART_OF_THE_MEAN: f64 = 0.5;

/// One family's part in a finding.
#[derive(Clone, Copy)]
pub struct Wasteful<'j> {
    /// Its place among the user's families.
    pub place: usize,
    pub judged: &'j Judged<'j>,
    pub verdict: &'j Verdict,
    pub action: Action,
    pub waste: f64,
}

impl<'j> Wasteful<'j> {
    fn groups(&self) -> impl Iterator<Item = (&'j Group, f64)> {
        self.verdict.waste.groups(self.judged.family)
    }

    fn jobs(&self) -> u64 {
        self.groups().map(|(group, _)| group.jobs()).sum()
    }
}

/// One rule, over all of a user's week.
pub struct RuleWeek<'j> {
    /// Its place in `rules::ALL`, and its settings for the whole cluster.
    pub rule: usize,
    pub settings: &'j RuleSettings,
    /// All that the user held and is answerable for.
    all: Totals,
    /// Those with the strongest action first, and then the most waste.
    pub wasteful: Vec<Wasteful<'j>>,
    excused: f64,
}

fn total_waste<'w>(families: impl IntoIterator<Item = &'w Wasteful<'w>>) -> f64 {
    families.into_iter().fold(0.0, |sum, family| sum + family.waste)
}

/// Forgives the noise of floating point.
fn reaches(value: f64, floor: f64) -> bool {
    value >= floor * (1.0 - 1e-9)
}

impl<'j> RuleWeek<'j> {
    pub fn new(
        rule: usize,
        settings: &'j RuleSettings,
        families: &'j [Judged],
        all: Totals,
    ) -> Self {
        let part = |(place, judged): (usize, &'j Judged)| {
            let verdict = judged.verdict(rule)?;
            Some(Wasteful {
                place,
                judged,
                verdict,
                action: judged.action(rule, verdict),
                waste: verdict.waste.total(),
            })
        };
        let mut wasteful: Vec<_> = families.iter().enumerate().filter_map(part).collect();
        wasteful.sort_by(|a, b| b.action.cmp(&a.action).then(b.waste.total_cmp(&a.waste)));
        let excused = families.iter().flat_map(|judged| &judged.excused);
        let excused =
            excused.filter(|(of, _)| *of == rule).fold(0.0, |sum, (_, waste)| sum + waste);
        Self { rule, settings, all, wasteful, excused }
    }

    fn share(&self, families: &[Wasteful]) -> f64 {
        let mut held = Totals::default();
        for family in families {
            let site = family.judged.context.site;
            family
                .groups()
                .for_each(|(group, _)| held.add(&group.totals(&Prices::default(), site)));
        }
        (self.settings.definition.share)(&held, total_waste(families), &self.all).unwrap_or(0.0)
    }

    /// The families of the strongest action that reach the floors, with any of a stronger one.
    pub fn over_the_floors(&self) -> Option<&[Wasteful<'j>]> {
        let mut end = 0;
        for alike in self.wasteful.chunk_by(|a, b| a.action == b.action) {
            end += alike.len();
            let families = &self.wasteful[..end];
            if reaches(total_waste(families), self.settings.min_waste)
                && reaches(self.share(families), self.settings.min_share)
            {
                return Some(families);
            }
        }
        None
    }

    /// `families` are those whose progress follow-up will ask about.
    pub fn standing(&self, families: &[Judged]) -> Standing {
        let definition = self.settings.definition;
        Standing {
            rule: definition.name,
            waste: total_waste(&self.wasteful),
            excused: self.excused,
            unit: definition.unit,
            min_waste: self.settings.min_waste,
            share: self.share(&self.wasteful),
            min_share: self.settings.min_share,
            families: families.iter().map(|judged| self.progress(judged)).collect(),
        }
    }

    fn progress(&self, judged: &Judged) -> Progress {
        let family = judged.family;
        // A run that was cancelled when warned counts neither for a case nor against it.
        let counts = |group: &&Group| !judged.context.exempt.was_cancelled_when_warned(group);
        let sum =
            |figure: &dyn Fn(&Group) -> f64| family.groups.iter().filter(counts).map(figure).sum();
        // Where use was not measured, the time that it ran stands for the work done.
        let cpu_hours = |group: &Group| match group.key.class.has_cpu_time {
            true => group.sums.usage.cpu_hours(),
            false => group.hours(),
        };
        let gpu_hours = |group: &Group| match group.key.class.gpu.is_sound() {
            true => group.sums.usage.gpu_use_hours(),
            false => group.hours(),
        };
        // Runs that fail at our figure are no improvement, however little they leave unused.
        let followed = follows_advice(family, &judged.context);
        let is_short = family.ran_out_of_memory() && !family.is(InPipeline::Retried);
        let is_failing = followed && (!family.did_the_work() || is_short);
        let work = |figure: &dyn Fn(&Group) -> f64| if is_failing { 0.0 } else { sum(figure) };
        Progress {
            stem: family.id.stem.to_string(),
            alias: family.alias(),
            size: family.id.size,
            cpu_hours: work(&cpu_hours),
            gpu_hours: work(&gpu_hours) * f64::from(family.id.size.gpus),
            unused: sum(&self.settings.definition.unused),
            waste: judged.verdict(self.rule).map_or(0.0, |verdict| verdict.waste.total()),
            followed,
            is_mended: false,
        }
    }

    /// `edits` has an edit for each of `families`, by its place.
    pub fn finding(
        &self,
        families: &[Wasteful],
        edits: &BTreeMap<usize, Edit>,
        user: &str,
        cluster: &ClusterWeek,
    ) -> Finding {
        let definition = self.settings.definition;
        let action = families.iter().map(|family| family.action).min().unwrap_or(Action::Report);
        let mut families = families.to_vec();
        families.sort_by(|a, b| b.waste.total_cmp(&a.waste));
        let waste = total_waste(&families);

        let unjustified =
            total_waste(families.iter().filter(|family| family.verdict.cause != Cause::Justified));
        Finding {
            cluster: cluster.cluster.to_owned(),
            user: user.to_owned(),
            rule: definition.name.to_owned(),
            week: cluster.week,
            action,
            jobs: families.iter().map(Wasteful::jobs).sum(),
            waste,
            unit: definition.unit,
            cost: self.cost(&families, &cluster.settings.prices),
            min_waste: self.settings.min_waste,
            severity: waste / definition.min_waste,
            share: self.share(&families),
            justified: unjustified < waste && !self.is_enough(unjustified),
            charged_by_request: cluster.charged_by_request,
            pressure: self.pressure(&families, edits),
            caveat: families.iter().find_map(|family| family.verdict.caveat),
            account: main_account(&families),
            waste_by_age: waste_by(&families, |group| group.key.age).into_iter().collect(),
            families: families.len() as u32,
            advice: self.all_advice(&families, edits),
            worst_jobs: worst_jobs(&families),
        }
    }

    /// That for the worst few families, and for every step of a pipeline that is worth changing.
    fn all_advice(&self, families: &[Wasteful], edits: &BTreeMap<usize, Edit>) -> Vec<Advice> {
        let least = total_waste(families)
            * LEAST_PART_OF_ALL.min(LEAST_PART_OF_THE_MEAN / families.len() as f64);
        let mut all = Vec::new();
        for (place, family) in families.iter().enumerate() {
            let edit = self.edit_for(family, edits);
            let tool = Launched::from_stem(&family.judged.family.id.stem);
            let is_a_step = tool.is_some_and(|tool| tool.launcher.shares_a_setting())
                && edit.is_some()
                && family.waste >= least;

            if place < FAMILIES_SHOWN || is_a_step {
                let advice = self.advice(family, edit.cloned().unwrap_or_default());
                all.push(Advice { is_a_step, ..advice });
            }
        }
        all
    }

    fn is_enough(&self, waste: f64) -> bool {
        waste > 0.0 && reaches(waste, self.settings.min_waste)
    }

    /// Pressure needs something to do, about enough of the waste, and in the message.
    fn pressure(&self, families: &[Wasteful], edits: &BTreeMap<usize, Edit>) -> Pressure {
        let is_their_own = |family: &&Wasteful| {
            family.verdict.setting.is_none()
                && !matches!(family.verdict.cause, Cause::Justified | Cause::Spinning)
        };
        let has_lines = |family: &&Wasteful| self.edit_for(family, edits).is_some();
        let mut mailed = families.iter().take(Finding::FAMILIES_IN_A_MESSAGE).filter(is_their_own);
        let their_own = || families.iter().filter(is_their_own);

        if mailed.any(|family| has_lines(&family))
            && self.is_enough(total_waste(their_own().filter(has_lines)))
        {
            Pressure::Lines
        } else if self.is_enough(total_waste(their_own())) {
            Pressure::Question
        } else {
            Pressure::Notice
        }
    }

    /// The family's edit, if it gives what this rule asks for. Otherwise we have only a question.
    fn edit_for<'e>(
        &self,
        family: &Wasteful,
        edits: &'e BTreeMap<usize, Edit>,
    ) -> Option<&'e Edit> {
        let (edit, needs) = (edits.get(&family.place)?, &family.verdict.needs);
        let is_about_memory = self.settings.definition.concerns.contains(&Amount::Memory);
        let cuts_memory = is_about_memory && needs.less_memory && edit.firmness.is_some();
        (cuts_memory || needs.are_met_by(edit, &family.judged.family.request)).then_some(edit)
    }

    fn cost(&self, families: &[Wasteful], prices: &Prices) -> Option<f64> {
        let definition = self.settings.definition;
        let of_group = |(group, waste): (&Group, f64)| {
            let on_its_nodes = match definition.unit {
                Unit::GibHours => group.request().gib(),
                Unit::GpuHours => group
                    .key
                    .placement
                    .map_or(0, |on| on.gpus)
                    .max(group.request().gpu_count())
                    .into(),
                _ => group.cores().into(),
            };
            match group.node_price() {
                Some(price) => {
                    text::ratio(waste, on_its_nodes).map(|hours| price * hours.min(group.hours()))
                }
                None => prices.per(definition.unit).map(|price| price * waste),
            }
        };
        let costs = families.iter().flat_map(Wasteful::groups).filter_map(of_group);
        costs.reduce(|sum, cost| sum + cost).filter(|_| definition.waste_is_idle)
    }

    fn advice(&self, wasteful: &Wasteful, edit: Edit) -> Advice {
        let Wasteful { judged: Judged { family, context, .. }, verdict, .. } = wasteful;
        let affected = || {
            wasteful
                .groups()
                .map(|(group, _)| group)
                .filter(|group| verdict.affects.is_none_or(|test| test(group)))
        };
        let most_busy_cores = highest(affected().filter_map(Group::most_busy_cores));
        let peak = family.peak();
        let cause = match verdict.cause {
            Cause::Oversized if verdict.needs.less_memory && edit.is_empty() => Cause::NoSafeCut,
            Cause::Memory if edit.is_empty() => Cause::MemoryUnproven,
            cause => cause,
        };

        Advice {
            family: family.id.stem.to_string(),
            name: family.name(),
            has_several_names: family.has_several_names(),
            partition: family.id.partition.to_string(),
            request: family.request.clone(),
            jobs: wasteful.jobs(),
            family_jobs: family.all_groups().map(Group::jobs).sum(),
            affected_jobs: affected().map(Group::jobs).sum(),
            waste: wasteful.waste,
            cause,
            default: verdict.setting,
            frees: self.frees(wasteful, &edit),
            peak_doubt: context.peak_doubt(family, edit.firmness.is_some()),
            keeps_fewest_cores: context.limits.fewest_cores.is_some_and(|fewest| {
                fewest > 1 && edit.cores.is_some_and(|cores| cores <= fewest)
            }),
            exceptions: exceptions_of(family, &edit),
            edit,
            still_running: family.is_an_unfinished_array(),
            is_retried: family.is(InPipeline::Retried),
            is_a_step: false,
            bounds: tool_setting::bounds(family, context),
            waste_by_account: waste_by(&[*wasteful], |group| group.key.account.to_string())
                .into_iter()
                .collect(),
            most_busy_cores,
            earlier_busy_cores: context
                .recent
                .busy_cores()
                .filter(|busy| Some(*busy) > most_busy_cores),
            peak,
            earlier_peak: context.recent.need().filter(|need| Some(*need) > peak),
            longest: family.longest(),
            gpu_use: highest(affected().filter_map(Group::most_gpu_use)),
            idle_gpus: affected().map(|group| group.key.class.idle_gpus.into()).min().unwrap_or(0),
        }
    }

    fn frees(&self, wasteful: &Wasteful, edit: &Edit) -> f64 {
        let definition = self.settings.definition;
        if edit.is_empty() {
            return 0.0;
        }
        if !definition.waste_is_idle {
            return if definition.unit == Unit::CoreHours { 0.0 } else { wasteful.waste };
        }
        let unused_by = |family: &Family| -> f64 {
            wasteful.verdict.waste.groups(family).map(|(group, _)| (definition.unused)(group)).sum()
        };
        let family = wasteful.judged.family;
        let usable = match definition.unit {
            Unit::CoreHours => usable_part(edit, family, &wasteful.judged.context),
            _ => 1.0,
        };
        ((unused_by(family) - unused_by(&family.after(edit))) * usable).clamp(0.0, wasteful.waste)
    }
}

/// The part of the cores that an edit gives up which another job could use, as memory is left for them.
fn usable_part(edit: &Edit, family: &Family, context: &Context) -> f64 {
    let share =
        family.placement.and_then(|placed| placed.memory_per_core()).and_then(Bytes::nonzero);
    let kept =
        edit.memory.or(family.request.memory).filter(|_| context.reserved_memory(family).is_some());
    let Some((share, kept)) = share.zip(kept) else { return 1.0 };
    let (before, after) = (f64::from(family.cores()), f64::from(family.after(edit).cores()));
    let with_memory = after.max((kept.0 / share.0) as f64);
    text::ratio(before - with_memory, before - after).unwrap_or(1.0).clamp(0.0, 1.0)
}

fn waste_by<'w, K: Ord>(
    families: &[Wasteful<'w>],
    key: impl Fn(&'w Group) -> K,
) -> BTreeMap<K, f64> {
    let mut sums = BTreeMap::new();
    for (group, waste) in families.iter().flat_map(Wasteful::groups) {
        *sums.entry(key(group)).or_default() += waste;
    }
    sums
}

fn main_account(families: &[Wasteful]) -> String {
    let accounts = waste_by(families, |group| group.key.account.as_str());
    let most = accounts.into_iter().max_by(|a, b| a.1.total_cmp(&b.1));
    most.map(|(account, _)| account.to_owned()).unwrap_or_default()
}

/// Those that the edit would hurt.
fn exceptions_of(family: &Family, edit: &Edit) -> Vec<Exception> {
    let mut all = Vec::new();
    for group in &family.exceptions {
        let needed_memory = exceptions::needed_memory(group, &family.groups);
        if needed_memory && edit.firmness.is_none() && !edit.is_empty() {
            continue;
        }
        all.extend(
            group
                .sums
                .samples
                .longest_first()
                .map(|run| Exception { id: run.id.to_string(), needed_memory }),
        );
    }
    all
}

fn worst_jobs(families: &[Wasteful]) -> Vec<Example> {
    let mut runs = Vec::new();
    for (group, waste) in families.iter().flat_map(Wasteful::groups) {
        for run in group.sums.samples.longest_first().take(JOBS_SHOWN) {
            let part = text::ratio(run.elapsed.hours(), group.hours())
                .unwrap_or(1.0 / group.jobs() as f64);
            runs.push((waste * part, run, group));
        }
    }
    runs.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.id.cmp(&b.1.id)));

    let example = |(waste, run, group): (f64, crate::tally::Sample, &Group)| Example {
        id: run.id.to_string(),
        name: run.name.to_string(),
        elapsed: run.elapsed,
        cores: group.cores().into(),
        busy_cores: group.busy().map(|_| run.busy_cores),
        memory: group.request().memory,
        peak: group.peak().filter(|_| group.is_fully_judged()).map(|_| run.peak),
        gpus: group.request().gpu_count(),
        gpu_use: group.most_gpu_use().map(|_| run.gpu_use),
        time_limit: group.request().time_limit,
        waste,
    };
    runs.into_iter().take(JOBS_SHOWN).map(example).collect()
}
