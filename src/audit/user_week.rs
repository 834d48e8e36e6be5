//! One user's week on one cluster, from groups to findings.

use std::collections::BTreeMap;

use super::advisor;
use super::family::{Family, InPipeline, Member, families};
use super::findings::{RuleWeek, Wasteful};
use super::followed;
use super::judged::Judged;
use super::namesakes;
use super::pipelines;
use super::settings::ClusterWeek;
use super::tool_setting;
use crate::model::{
    Action, Edit, History, NotJudged, Setback, SettingWaste, Slice, Totals, Unjudged, UserWeek,
};
use crate::tally::Group;

/// Past this many families, a user's smaller ones are counted and not judged.
const MOST_FAMILIES: usize = 2000;
const UNMEASURED_LISTED: usize = 5;

/// One user's jobs.
pub struct Runs<'a> {
    pub user: &'a str,
    /// Those that ended in the week.
    pub ended: Vec<Group>,
    /// Those that had been submitted by its end, and were seen running in it or later.
    pub running: &'a [&'a Group],
    /// If given, findings are about these runs' families alone, and need reach no floor.
    pub only: Option<&'a [Member]>,
}

/// `history` gains the week.
pub fn audit_week(runs: Runs, cluster: &ClusterWeek, history: &mut History) -> UserWeek {
    let mut families = families_by_account(runs.ended, cluster);
    pipelines::mark(&mut families);
    let too_many = take_smallest(&mut families);
    for family in &mut families {
        let own = runs.running.iter().filter(|group| group.key.stem == family.id.stem);
        family.running = own.map(|group| (*group).clone()).collect();
    }

    let mut own =
        add_up(runs.user, families.iter().flat_map(Family::all_groups).chain(&too_many), cluster);
    own.families = families.iter().map(Family::to_remember).collect();
    history.add_week(cluster.week, own.families.clone());
    // Records that name nobody can be added up, and no more.
    if runs.user.is_empty() {
        return own;
    }

    namesakes::mark(&mut families, runs.running, history, cluster.week);

    let rules_for = |family: &Family| {
        let account = family.all_groups().next().map(|group| group.key.account.as_str());
        cluster.settings.rules.in_place(cluster.cluster, Some(&family.id.partition), account)
    };
    let judge = |family| {
        Judged::new(family, cluster.context_of(runs.user, family, history), rules_for(family))
    };
    // A retry's request follows from that of the first attempt, which is the one to judge.
    let first_attempts = families.iter().filter(|family| !family.is(InPipeline::Retry));
    let judged: Vec<_> = first_attempts.map(judge).collect();

    own.setbacks = judged.iter().filter_map(setback).collect();
    own.setting_waste = setting_waste(&judged);
    add_findings(&mut own, &judged, runs.only, cluster, history);
    own
}

/// An account with settings of its own has families of its own.
fn families_by_account(mut groups: Vec<Group>, cluster: &ClusterWeek) -> Vec<Family> {
    let mut apart = Vec::new();
    for account in cluster.settings.rules.accounts() {
        let own = groups.extract_if(.., |group| group.key.account == account);
        apart.extend(families(own.collect()));
    }

    let mut all = families(groups);
    if !apart.is_empty() {
        all.extend(apart);
        all.sort_by(|a, b| a.id.cmp(&b.id));
    }
    all
}

/// The groups of the families past the limit, which are no longer judged.
fn take_smallest(families: &mut Vec<Family>) -> Vec<Group> {
    if families.len() <= MOST_FAMILIES {
        return Vec::new();
    }
    let core_seconds = |family: &Family| -> u128 {
        family
            .groups
            .iter()
            .map(|group| u128::from(group.sums.usage.seconds) * u128::from(group.request().cores))
            .sum()
    };
    families.sort_by_cached_key(|family| std::cmp::Reverse(core_seconds(family)));

    let smallest = families.split_off(MOST_FAMILIES).into_iter();
    let mut groups: Vec<_> =
        smallest.flat_map(|family| family.groups.into_iter().chain(family.exceptions)).collect();
    groups
        .iter_mut()
        .for_each(|group| group.key.class.not_judged = Some(NotJudged::TooManyFamilies));
    groups
}

fn add_up<'g>(
    user: &str,
    groups: impl Iterator<Item = &'g Group>,
    cluster: &ClusterWeek,
) -> UserWeek {
    let mut slices = BTreeMap::<(&str, &str), Totals>::new();
    let mut not_judged = BTreeMap::<NotJudged, Unjudged>::new();
    let mut possibly_unmeasured = Vec::new();

    for group in groups {
        let totals = group.totals(&cluster.settings.prices, cluster.site);
        slices.entry((&group.key.account, &group.key.partition)).or_default().add(&totals);

        let Some(reason) = group.key.class.not_judged else { continue };
        let sum = not_judged.entry(reason).or_default();
        sum.jobs += totals.jobs;
        sum.core_hours += totals.core_hours;
        if reason == NotJudged::PossiblyUnmeasured {
            let room = UNMEASURED_LISTED - possibly_unmeasured.len();
            possibly_unmeasured.extend(
                group.sums.samples.longest_first().take(room).map(|run| run.id.to_string()),
            );
        }
    }

    let slice = |((account, partition), totals): ((&str, &str), Totals)| Slice {
        account: account.to_owned(),
        partition: partition.to_owned(),
        totals,
    };
    UserWeek {
        user: user.to_owned(),
        week: cluster.week,
        totals: Totals::sum(slices.values()),
        slices: slices.into_iter().map(slice).collect(),
        not_judged: not_judged.into_iter().collect(),
        possibly_unmeasured,
        standings: Vec::new(),
        findings: Vec::new(),
        setting_waste: Vec::new(),
        families: Vec::new(),
        setbacks: Vec::new(),
        outgrown: Vec::new(),
    }
}

fn setback(Judged { family, context, .. }: &Judged) -> Option<Setback> {
    let (shortage, needs) = followed::setback(family, context)?;
    Some(Setback {
        family: family.id.stem.to_string(),
        name: family.name(),
        shortage,
        request: family.request.clone(),
        edit: advisor::meet(family, context, &needs),
        bounds: tool_setting::bounds(family, context),
    })
}

/// Whatever its size, since a setting's effect is the sum over everyone.
fn setting_waste(families: &[Judged]) -> Vec<SettingWaste> {
    let mut sums = BTreeMap::<_, SettingWaste>::new();
    for judged in families {
        for (rule, verdict) in &judged.verdicts {
            let Some(setting) = verdict.setting else { continue };
            let (definition, partition) =
                (judged.rules[*rule].definition, &judged.family.id.partition);
            let sum = sums.entry((setting, partition, rule)).or_insert_with(|| SettingWaste {
                setting,
                partition: partition.to_string(),
                rule: definition.name.to_owned(),
                unit: definition.unit,
                users: 1,
                waste: 0.0,
            });
            sum.waste += verdict.waste.total();
        }
    }
    sums.into_values().collect()
}

fn add_findings(
    own: &mut UserWeek,
    families: &[Judged],
    only: Option<&[Member]>,
    cluster: &ClusterWeek,
    history: &History,
) {
    let totals = own.totals;
    let mut rules = Vec::new();
    for (rule, settings) in cluster.settings.rules.on(cluster.cluster).iter().enumerate() {
        let all = without_the_exempt(families, settings.definition.name, cluster).unwrap_or(totals);
        rules.push(RuleWeek::new(rule, settings, families, all));
    }
    rules.retain(|rule| {
        let settings = rule.settings;
        let could_run = settings.action != Action::Off
            && settings.rule.lacks(&totals, &cluster.site.seen).is_none();
        could_run || !rule.wasteful.is_empty()
    });
    let over_the_floors: Vec<_> =
        rules.iter().map(|rule| rule.over_the_floors().unwrap_or_default()).collect();

    for (rule, found) in rules.iter().zip(&over_the_floors) {
        let has_case = history.open_cases.iter().any(|name| name == rule.settings.definition.name);
        own.standings.push(rule.standing(if has_case || !found.is_empty() {
            families
        } else {
            &[]
        }));

        let shown: Vec<_> = match only {
            None => found.to_vec(),
            Some(runs) => rule
                .wasteful
                .iter()
                .filter(|family| runs.iter().any(|run| family.judged.family.has(run)))
                .copied()
                .collect(),
        };
        if !shown.is_empty() {
            let edit =
                |family: &Wasteful| (family.place, edit_for(family, &rules, &over_the_floors));
            own.findings.push(rule.finding(
                &shown,
                &shown.iter().map(edit).collect(),
                &own.user,
                cluster,
            ));
        }
    }
}

/// `None` if no job is exempt. A large benchmark must not make their other waste look a small share.
fn without_the_exempt(families: &[Judged], rule: &str, cluster: &ClusterWeek) -> Option<Totals> {
    let groups = || families.iter().flat_map(|judged| judged.family.all_groups());
    if !groups().any(|group| cluster.exempt().covers(group, rule)) {
        return None;
    }

    let mut totals = Totals::default();
    for group in groups().filter(|group| !cluster.exempt().covers(group, rule)) {
        totals.add(&group.totals(&cluster.settings.prices, cluster.site));
    }
    Some(totals)
}

/// One edit for all that the same reader is told of a family. Whatever it holds idle is mended at
/// once, even under a floor; anything else only if it is a finding.
fn edit_for(family: &Wasteful, rules: &[RuleWeek], over_the_floors: &[&[Wasteful]]) -> Edit {
    let weakest_seen = family.action.min(Action::Mention);
    let mut verdicts = Vec::new();
    for (rule, found) in rules.iter().zip(over_the_floors) {
        let candidates =
            if rule.settings.definition.waste_is_idle { &rule.wasteful[..] } else { found };
        let own = candidates
            .iter()
            .find(|other| other.place == family.place && other.action >= weakest_seen);
        verdicts.extend(own.map(|own| own.verdict));
    }
    if verdicts.is_empty() {
        verdicts.push(family.verdict);
    }
    advisor::edit_for(family.judged, verdicts.into_iter())
}
