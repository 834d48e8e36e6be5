//! From one user's added-up weeks to findings and advice.

use std::collections::BTreeMap;

use super::family::{Families, Family, Mark};
use super::rulebook::RuleSettings;
use super::rules::{Evidence, Flagged};
use super::week::WeekFacts;
use super::{History, Ledger, WeekSummary, advice};
use crate::model::{
    Action, Advice, Cause, Change, Example, Finding, Slice, Standing, Totals, UserWeek, Week, text,
};

const FAMILIES_SHOWN: usize = 5;
const JOBS_SHOWN: usize = 5;

/// One rule's verdict on one family.
struct Charge<'j> {
    /// The family's place in the user's week.
    index: usize,
    evidence: Evidence<'j>,
    tuned: &'j RuleSettings,
    /// Each with its final waste.
    marks: Vec<(&'j Mark, f64)>,
    waste: f64,
    action: Action,
    caveat: Option<&'static str>,
}

impl Charge<'_> {
    fn jobs(&self) -> u64 {
        self.marks.iter().map(|(mark, _)| mark.jobs).sum()
    }

    fn hours(&self) -> f64 {
        self.marks.iter().map(|(mark, _)| mark.hours).sum()
    }

    fn advise(&self) -> (Cause, Change) {
        let marks: Vec<_> = self.marks.iter().map(|(mark, _)| *mark).collect();
        let (cause, change) = self.tuned.rule.advise(&self.evidence, &marks);
        (cause.into(), change)
    }
}

fn flagged(charges: &[Charge]) -> Flagged {
    let mut sum = Flagged::default();
    for charge in charges {
        let (request, hours) = (&charge.evidence.family.request, charge.hours());
        sum.jobs += charge.jobs();
        sum.waste += charge.waste;
        sum.core_hours += f64::from(request.cores) * hours;
        sum.gib_hours += request.memory.unwrap_or_default().gib() * hours;
        sum.gpu_hours += f64::from(request.gpu_count()) * hours;
    }
    sum
}

pub struct Judge<'a> {
    ledger: Ledger<'a>,
    /// Where `most_active` is set: who is audited in each week.
    in_scope: BTreeMap<Week, foldhash::HashSet<u32>>,
}

impl<'a> Judge<'a> {
    pub fn new(ledger: Ledger<'a>) -> Self {
        let top = |most| {
            ledger.facts.iter().map(|(week, facts)| (*week, facts.most_active(most))).collect()
        };
        Self { in_scope: ledger.settings.most_active.map(top).unwrap_or_default(), ledger }
    }

    /// The names of the users, by number.
    pub fn users(&self) -> &[Box<str>] {
        &self.ledger.users.all
    }

    /// Appraises one week of a user. `history` gains the week's peaks.
    pub fn appraise(&mut self, user: usize, own: &Families, history: &mut History) -> UserWeek {
        let ledger = &self.ledger;
        let peaks: Vec<_> = own.families.iter().map(Family::to_peak).collect();
        history.add_peaks(own.week, peaks.clone());
        let slice = |&((account, partition), totals): &((u32, u32), Totals)| Slice {
            account: ledger.accounts.all[account as usize].to_string(),
            partition: ledger.partitions.all[partition as usize].to_string(),
            totals,
        };
        let mut user_week = UserWeek {
            user: ledger.users.all[user].to_string(),
            week: own.week,
            totals: Totals::sum(own.slices.iter().map(|(_, totals)| totals)),
            slices: own.slices.iter().map(slice).collect(),
            standings: Vec::new(),
            findings: Vec::new(),
            peaks,
            setbacks: own
                .families
                .iter()
                .filter_map(|family| advice::setback(family, history, own.week))
                .collect(),
        };
        if let Some(facts) = ledger.facts.get(&own.week).filter(|_| !user_week.user.is_empty()) {
            self.apply_rules(own, facts, history, &mut user_week);
        }
        // Someone who was left out is neither flagged nor cleared.
        if self.in_scope.get(&own.week).is_some_and(|users| !users.contains(&(user as u32))) {
            let findings = std::mem::take(&mut user_week.findings);
            user_week
                .standings
                .retain(|standing| findings.iter().all(|finding| finding.rule != standing.rule));
        }
        let summary = &mut self.ledger.facts.entry(own.week).or_default().summary;
        summary.users += 1;
        summary.totals.add(&user_week.totals);
        user_week
    }

    fn charge<'j>(
        &'j self,
        number: u8,
        index: usize,
        own: &'j Families,
        facts: &'j WeekFacts,
        history: &'j History,
    ) -> Option<Charge<'j>> {
        let family = &own.families[index];
        family.marks.iter().find(|mark| mark.rule == number)?;
        let tuned = self.ledger.tuned[family.partition as usize]
            .iter()
            .find(|tuned| tuned.number == number)?;
        let partition = &*self.ledger.partitions.all[family.partition as usize];
        let evidence = Evidence {
            family,
            week: own.week,
            facts,
            seen: facts.partitions.get(&family.partition)?,
            listed: self.ledger.lens.inventory.partitions.get(partition),
            history,
        };
        let own_marks = family.marks.iter().filter(|mark| mark.rule == number);
        let weighed = own_marks.map(|mark| (mark, tuned.rule.waste(&evidence, mark)));
        let marks: Vec<_> = weighed.filter(|(_, waste)| *waste > 0.0).collect();
        let waste = marks.iter().map(|(_, waste)| waste).sum();
        let caveat = tuned.rule.caveat(&evidence);
        let action = if caveat.is_some() { Action::Report } else { tuned.action };
        (!marks.is_empty()).then_some(Charge {
            index,
            evidence,
            tuned,
            marks,
            waste,
            action,
            caveat,
        })
    }

    fn apply_rules(
        &self,
        own: &Families,
        facts: &WeekFacts,
        history: &History,
        user_week: &mut UserWeek,
    ) {
        let mut upheld = Vec::new();
        for floors in self.ledger.settings.rules.all(&self.ledger.cluster, None) {
            let charge = |index| self.charge(floors.number, index, own, facts, history);
            let mut charges: Vec<_> = (0..own.families.len()).filter_map(charge).collect();
            if charges.is_empty()
                && (floors.action == Action::Off
                    || floors.rule.lacks(&user_week.totals, facts).is_some())
            {
                continue;
            }
            let weigh = |charges: &[Charge]| {
                let flagged = flagged(charges);
                (flagged.waste, floors.rule.share(&flagged, &user_week.totals).unwrap_or(0.0))
            };
            let (waste, share) = weigh(&charges);
            let (min_waste, min_share, definition) =
                (floors.min_waste, floors.min_share, floors.definition);
            user_week.standings.push(Standing {
                rule: definition.name,
                waste,
                unit: definition.unit,
                min_waste,
                share,
                min_share,
            });

            // The strongest action whose own families reach the floors.
            charges.sort_by(|a, b| b.action.cmp(&a.action).then(b.waste.total_cmp(&a.waste)));
            let ends = (1..=charges.len()).filter(|&end| {
                charges.get(end).is_none_or(|next| next.action < charges[end - 1].action)
            });
            let mut weighed = ends.map(|end| (end, weigh(&charges[..end])));
            let reaches = |value: f64, floor: f64| value >= floor * (1.0 - 1e-9);
            if let Some((end, (_, share))) = weighed.find(|(_, (waste, share))| {
                reaches(*waste, min_waste) && reaches(*share, min_share)
            }) {
                let action = charges[end - 1].action;
                charges.truncate(end);
                charges.sort_by(|a, b| b.waste.total_cmp(&a.waste));
                user_week.findings.push(self.finding(user_week, floors, &charges, action, share));
                upheld.push(charges);
            }
        }
        for (finding, charges) in user_week.findings.iter_mut().zip(&upheld) {
            let shown = charges.iter().take(FAMILIES_SHOWN);
            finding.advice =
                shown.map(|charge| self.advice(charge, &upheld, finding.action)).collect();
        }
    }

    fn finding(
        &self,
        user_week: &UserWeek,
        floors: &RuleSettings,
        charges: &[Charge],
        action: Action,
        share: f64,
    ) -> Finding {
        let (definition, flagged) = (floors.definition, flagged(charges));
        let mut by_age = BTreeMap::<u8, f64>::new();
        let mut by_account = BTreeMap::<u32, f64>::new();
        let mut worst = Vec::new();
        let (mut cost, mut unjustified) = (None, 0.0);
        for charge in charges {
            let family = charge.evidence.family;
            *by_account.entry(family.account).or_default() += charge.waste;
            if !charge.tuned.rule.is_justified(&charge.evidence) {
                unjustified += charge.waste;
            }
            let by_node = charge
                .tuned
                .rule
                .part_of_node(&charge.evidence, charge.waste / family.traits.hours);
            let by_node = by_node
                .filter(|_| family.traits.node_cost > 0.0)
                .map(|part| part.min(1.0) * family.traits.node_cost);
            let by_unit =
                self.ledger.lens.prices.per(definition.unit).filter(|_| definition.waste_is_idle);
            if let Some(money) = by_node.or(by_unit.map(|price| price * charge.waste)) {
                *cost.get_or_insert(0.0) += money;
            }
            for (mark, waste) in &charge.marks {
                *by_age.entry(mark.age).or_default() += waste;
                let scale = text::ratio(*waste, mark.waste).unwrap_or(0.0);
                worst.extend(
                    mark.samples.iter().map(|sample| (sample.waste * scale, sample, family)),
                );
            }
        }
        worst.sort_by(|a, b| b.0.total_cmp(&a.0));
        let worst_jobs =
            worst.into_iter().take(JOBS_SHOWN).map(|(waste, sample, family)| Example {
                id: sample.id_and_name().0.to_owned(),
                name: sample.id_and_name().1.to_owned(),
                elapsed: sample.elapsed,
                cores: family.physical_cores(),
                busy_cores: sample.busy_cores.map(f64::from),
                memory: family.request.memory,
                peak: sample.peak,
                gpus: family.request.gpu_count(),
                gpu_use: sample.gpu_use.map(f64::from),
                time_limit: family.request.time_limit,
                waste,
            });
        let account = by_account
            .into_iter()
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(0, |(account, _)| account);
        Finding {
            cluster: self.ledger.cluster.clone(),
            user: user_week.user.clone(),
            rule: definition.name.to_owned(),
            week: user_week.week,
            action,
            jobs: flagged.jobs,
            waste: flagged.waste,
            unit: definition.unit,
            cost,
            min_waste: floors.min_waste,
            severity: flagged.waste / definition.min_waste,
            share,
            justified: unjustified < flagged.waste
                && (unjustified == 0.0 || unjustified < floors.min_waste),
            caveat: charges.iter().find_map(|charge| charge.caveat).map(str::to_owned),
            account: self.ledger.accounts.all[account as usize].to_string(),
            waste_by_age: by_age.into_iter().collect(),
            advice: Vec::new(),
            worst_jobs: worst_jobs.collect(),
        }
    }

    /// The lines take in every finding on the family that the same reader will see.
    fn advice(&self, charge: &Charge, upheld: &[Vec<Charge>], action: Action) -> Advice {
        let (family, evidence) = (charge.evidence.family, &charge.evidence);
        let seen_together = |other: &&Charge| {
            other.index == charge.index && other.action >= action.min(Action::Mention)
        };
        // A few short runs in a family are no reason to rewrite it as a bundle.
        let fits = |other: &Charge, change: &Change| {
            std::ptr::eq(other, charge)
                || change.bundle.is_none_or(|bundle| u64::from(bundle) <= other.jobs())
        };
        let changes = upheld.iter().flatten().filter(seen_together);
        let changes: Vec<_> = changes
            .filter_map(|other| Some(other.advise().1).filter(|change| fits(other, change)))
            .collect();
        let change = advice::combine(family, changes.iter());
        let (cause, own_change) = charge.advise();
        let traits = &family.traits;
        Advice {
            family: family.stem.clone(),
            name: family.name.clone(),
            partition: self.ledger.partitions.all[family.partition as usize].to_string(),
            request: family.request.clone(),
            jobs: charge.jobs(),
            waste: charge.waste,
            cause,
            frees: match charge.tuned.rule.frees_each_hour(evidence, &change) {
                Some(each_hour) => each_hour * charge.hours(),
                None if own_change == Change::default() => 0.0,
                None => charge.waste,
            },
            change,
            many_tasks: traits.many_tasks,
            most_busy_cores: traits.most_busy_cores,
            peak: traits.peak,
            earlier_peak: evidence.largest_need().filter(|need| Some(*need) > traits.sizing_peak),
            longest: traits.longest,
            gpu_use: traits.most_gpu_use,
        }
    }

    /// Each week's summary, once every user has been appraised.
    pub fn finish(self) -> BTreeMap<Week, WeekSummary> {
        let ledger = self.ledger;
        let rules = ledger.settings.rules.all(&ledger.cluster, None);
        let summarise = |(week, mut facts): (Week, WeekFacts)| {
            let mut lacking = BTreeMap::<&str, Vec<&str>>::new();
            for tuned in rules.iter().filter(|tuned| tuned.action != Action::Off) {
                if let Some(cause) = tuned.rule.lacks(&facts.summary.totals, &facts) {
                    let none_judged =
                        facts.summary.totals.judged_jobs == 0 && cause.starts_with("no judged job");
                    let cause = if none_judged { "no job was judged" } else { cause };
                    lacking.entry(cause).or_default().push(tuned.definition.name);
                }
            }
            let mut summary = std::mem::take(&mut facts.summary);
            summary.notes.extend(
                lacking.iter().map(|(cause, rules)| {
                    format!("{} could not run: {cause}", rules.join(" and "))
                }),
            );
            if facts.jobs_with_assumed_share > 0 {
                let which = if facts.jobs_with_assumed_share == summary.totals.jobs {
                    ""
                } else {
                    " for jobs on nodes of unknown size"
                };
                summary.notes.insert(format!(
                    "4 GiB a core is assumed{which}, so low-cpu and low-memory findings go to administrators only. \
                     Give node sizes with --nodes, or set `nodes` or `memory_per_core` under [[cluster]]"
                ));
            }
            (week, summary)
        };
        ledger.facts.into_iter().map(summarise).collect()
    }
}
