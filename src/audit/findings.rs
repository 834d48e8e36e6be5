//! One rule's verdicts on a user's families, to a standing and a finding.

use super::evidence::{self, waste_by};
use super::family::InPipeline;
use super::followed::follows_advice;
use super::judged::Judged;
use super::rulebook::RuleSettings;
use super::settings::ClusterWeek;
use super::verdict::Verdict;
use crate::launcher::{Launched, Role};
use crate::model::{
    Action, Advice, Cause, Caveat, Finding, Pressure, Prices, Progress, Standing, Totals, Unit,
    text,
};
use crate::tally::Group;

const FAMILIES_SHOWN: usize = 5;
/// A step is worth its lines with this part of a finding's waste, or of what the average step has.
const LEAST_PART_OF_ALL: f64 = 0.004;
const LEAST_PART_OF_THE_MEAN: f64 = 0.5;

/// One script's part in a finding.
#[derive(Clone)]
struct Wasteful<'j> {
    judged: &'j Judged<'j>,
    verdict: &'j Verdict,
    /// Its earlier requests of the week, which wasted likewise.
    before: Vec<(&'j Judged<'j>, &'j Verdict)>,
    action: Action,
    caveat: Option<Caveat>,
    waste: f64,
}

impl<'j> Wasteful<'j> {
    fn new(rule: usize, judged: &'j Judged, verdict: &'j Verdict) -> Self {
        let (action, caveat) = (judged.action(rule, verdict), verdict.caveat);
        Self { judged, verdict, before: Vec::new(), action, caveat, waste: verdict.waste.total() }
    }

    fn groups(&self) -> impl Iterator<Item = (&'j Group, f64)> {
        let all = [(self.judged, self.verdict)].into_iter().chain(self.before.iter().copied());
        all.flat_map(|(judged, verdict)| verdict.waste.groups(judged.family))
    }

    fn jobs(&self) -> u64 {
        self.groups().map(|(group, _)| group.jobs()).sum()
    }
}

/// Waste under a request that has been given up counts with the one now in use. If that one has
/// none, the script is mended, and its owner need not hear of it.
fn by_script<'j>(rule: usize, families: &'j [Judged]) -> Vec<Wasteful<'j>> {
    let mut scripts = Vec::<Wasteful>::new();
    for of_a_name in families.chunk_by(|a, b| a.family.id.stem == b.family.id.stem) {
        let blamed = of_a_name.iter().filter_map(|judged| Some((judged, judged.blame(rule)?)));
        // A tool's step has one setting, which the command line may have overridden for some runs.
        let is_replaced = |judged: &Judged| {
            let is_fine = |other: &Judged| {
                Some(other.family.id.size.amounts()) == judged.successor() && !other.has_an_edit()
            };
            judged.successor().is_some()
                && (judged.family.role() != Role::Task || of_a_name.iter().any(is_fine))
        };
        let (replaced, in_use): (Vec<_>, Vec<_>) = blamed.partition(|(it, _)| is_replaced(it));
        let first = scripts.len();
        scripts.extend(in_use.into_iter().map(|(judged, it)| Wasteful::new(rule, judged, it)));

        for (judged, verdict) in replaced {
            let is_successor = |other: &&mut Wasteful| {
                Some(other.judged.family.id.size.amounts()) == judged.successor()
                    && other.caveat != Some(Caveat::AlreadyChanged)
            };
            if let Some(successor) = scripts[first..].iter_mut().find(is_successor) {
                successor.waste += verdict.waste.total();
                successor.before.push((judged, verdict));
            } else {
                let (action, caveat) = (Action::Report, Some(Caveat::AlreadyChanged));
                scripts.push(Wasteful { action, caveat, ..Wasteful::new(rule, judged, verdict) });
            }
        }
    }
    scripts
}

/// One rule, over all of a user's week.
pub struct RuleWeek<'j> {
    /// Its place in `rules::ALL`, and its settings for the whole cluster.
    rule: usize,
    pub settings: &'j RuleSettings,
    /// All that the user held and is answerable for.
    all: Totals,
    /// Those with the strongest action first, and then the most waste.
    wasteful: Vec<Wasteful<'j>>,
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
    /// `families` are in order of stem.
    pub fn new(
        rule: usize,
        settings: &'j RuleSettings,
        families: &'j [Judged],
        all: Totals,
    ) -> Self {
        let mut wasteful = by_script(rule, families);
        wasteful.sort_by(|a, b| b.action.cmp(&a.action).then(b.waste.total_cmp(&a.waste)));
        let excused = families.iter().flat_map(|judged| &judged.excused);
        let excused =
            excused.filter(|(of, _)| *of == rule).fold(0.0, |sum, (_, waste)| sum + waste);
        Self { rule, settings, all, wasteful, excused }
    }

    /// For a single verdict.
    pub fn alone(rule: usize, judged: &'j Judged, verdict: &'j Verdict, all: Totals) -> Self {
        let wasteful = vec![Wasteful::new(rule, judged, verdict)];
        Self { rule, settings: &judged.rules[rule], all, wasteful, excused: 0.0 }
    }

    pub fn has_waste(&self) -> bool {
        !self.wasteful.is_empty()
    }

    /// Of the families of the strongest action that reach the floors, with any of a stronger one.
    pub fn finding_over_the_floors(&self, user: &str, cluster: &ClusterWeek) -> Option<Finding> {
        let mut end = 0;
        for alike in self.wasteful.chunk_by(|a, b| a.action == b.action) {
            end += alike.len();
            let families = &self.wasteful[..end];
            if reaches(total_waste(families), self.settings.min_waste)
                && reaches(self.share(families), self.settings.min_share)
            {
                return Some(self.finding(families, user, cluster));
            }
        }
        None
    }

    /// As if there were no floors.
    pub fn whole_finding(&self, user: &str, cluster: &ClusterWeek) -> Finding {
        self.finding(&self.wasteful, user, cluster)
    }

    /// `families` are those whose progress follow-up will ask about.
    pub fn standing(&self, families: &[Judged]) -> Standing {
        let definition = self.settings.definition;
        let first_attempts = families.iter().filter(|judged| !judged.family.is(InPipeline::Retry));
        Standing {
            rule: definition.name,
            waste: total_waste(&self.wasteful),
            excused: self.excused,
            unit: definition.unit,
            min_waste: self.settings.min_waste,
            share: self.share(&self.wasteful),
            min_share: self.settings.min_share,
            families: first_attempts.map(|judged| self.progress(judged)).collect(),
        }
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
            name: family.name(),
            size: family.id.size,
            cpu_hours: work(&cpu_hours),
            gpu_hours: work(&gpu_hours) * f64::from(family.id.size.gpus),
            unused: sum(&self.settings.definition.unused),
            waste: judged.blame(self.rule).map_or(0.0, |verdict| verdict.waste.total()),
            followed,
        }
    }

    fn finding(&self, families: &[Wasteful], user: &str, cluster: &ClusterWeek) -> Finding {
        let definition = self.settings.definition;
        let action = families.iter().map(|family| family.action).min().unwrap_or(Action::Report);
        let mut families = families.to_vec();
        families.sort_by(|a, b| b.waste.total_cmp(&a.waste));
        let (waste, groups) =
            (total_waste(&families), || families.iter().flat_map(Wasteful::groups));

        let unjustified =
            total_waste(families.iter().filter(|family| family.verdict.cause != Cause::Justified));
        let accounts = waste_by(groups(), |group| group.key.account.as_str());
        let account = accounts.into_iter().max_by(|a, b| a.1.total_cmp(&b.1));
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
            pressure: self.pressure(&families),
            caveat: families.iter().find_map(|family| family.caveat),
            account: account.map(|(account, _)| account.to_owned()).unwrap_or_default(),
            waste_by_age: waste_by(groups(), |group| group.key.age).into_iter().collect(),
            families: families.len() as u32,
            advice: self.all_advice(&families),
            worst_jobs: evidence::worst_jobs(groups()),
        }
    }

    /// That for the worst few families, and for every step of a pipeline that is worth changing.
    fn all_advice(&self, families: &[Wasteful]) -> Vec<Advice> {
        let least = total_waste(families)
            * LEAST_PART_OF_ALL.min(LEAST_PART_OF_THE_MEAN / families.len() as f64);
        let mut all = Vec::new();
        for (place, family) in families.iter().enumerate() {
            let tool = Launched::from_stem(&family.judged.family.id.stem);
            let is_a_step = tool.is_some_and(|tool| tool.launcher.shares_a_setting())
                && family.waste >= least
                && self.has_lines(family);

            if place < FAMILIES_SHOWN || is_a_step {
                let own = evidence::advice(family.judged, self.rule, family.verdict);
                let by_account = waste_by(family.groups(), |group| group.key.account.to_string());
                all.push(Advice {
                    is_a_step,
                    jobs: family.jobs(),
                    family_jobs: own.family_jobs + (family.jobs() - own.jobs),
                    waste: family.waste,
                    waste_by_account: by_account.into_iter().collect(),
                    ..own
                });
            }
        }
        all
    }

    fn has_lines(&self, family: &Wasteful) -> bool {
        family.judged.is_met(self.rule, family.verdict)
    }

    fn is_enough(&self, waste: f64) -> bool {
        waste > 0.0 && reaches(waste, self.settings.min_waste)
    }

    /// Pressure needs something to do, about enough of the waste, and in the message.
    fn pressure(&self, families: &[Wasteful]) -> Pressure {
        let is_their_own = |family: &&Wasteful| {
            family.verdict.setting.is_none()
                && !matches!(family.verdict.cause, Cause::Justified | Cause::Spinning)
        };
        let mut mailed = families.iter().take(Finding::FAMILIES_IN_A_MESSAGE).filter(is_their_own);
        let their_own = || families.iter().filter(is_their_own);

        if mailed.any(|family| self.has_lines(family))
            && self.is_enough(total_waste(their_own().filter(|family| self.has_lines(family))))
        {
            Pressure::Lines
        } else if self.is_enough(total_waste(their_own())) {
            Pressure::Question
        } else {
            Pressure::Notice
        }
    }

    fn cost(&self, families: &[Wasteful], prices: &Prices) -> Option<f64> {
        let definition = self.settings.definition;
        if !definition.waste_is_idle {
            return None;
        }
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
        costs.reduce(|sum, cost| sum + cost)
    }
}
