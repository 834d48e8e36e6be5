//! One user's week on one cluster, from groups to findings.

use std::collections::BTreeMap;

use super::evidence;
use super::family::{Family, families};
use super::findings::RuleWeek;
use super::judged::Judged;
use super::namesakes;
use super::pipelines;
use super::settings::ClusterWeek;
use crate::model::{Action, History, NotJudged, SettingWaste, Slice, Totals, Unjudged, UserWeek};
use crate::tally::Group;

/// Past this many families, a user's smaller ones are counted and not judged.
const MOST_FAMILIES: usize = 2000;
const UNMEASURED_LISTED: usize = 5;

/// One user's jobs.
pub struct Runs<'a> {
    pub user: &'a str,
    /// Those that ended in the week.
    pub ended: Vec<Group>,
    /// Those that have not ended, whenever they were submitted.
    pub running: &'a [Group],
    /// Without them, the week has only its sums and its evidence.
    pub needs_findings: bool,
}

/// `history` gains the week.
pub fn audit(runs: Runs, cluster: &ClusterWeek, history: &mut History) -> (UserWeek, Vec<Family>) {
    let outlasts_the_week =
        |group: &&Group| (0..=i32::from(group.key.age)).contains(&(group.key.week - cluster.week));
    let running: Vec<_> = runs.running.iter().filter(outlasts_the_week).collect();

    let mut families = families_by_account(runs.ended, cluster);
    pipelines::mark(&mut families);
    let too_many = take_smallest(&mut families);
    for family in &mut families {
        let own = running.iter().filter(|group| group.key.stem == family.id.stem);
        family.running = own.map(|group| (*group).clone()).collect();
    }

    let mut own =
        add_up(runs.user, families.iter().flat_map(Family::all_groups).chain(&too_many), cluster);
    own.families = super::recent::to_remember(&families);
    history.add_week(cluster.week, own.families.clone());
    // Records that name nobody can be added up, and no more.
    if runs.user.is_empty() {
        return (own, families);
    }

    namesakes::mark(&mut families, &running, history, cluster.week);
    let judge = |family| Judged::new(family, runs.user, cluster.week, history, cluster);
    let judged: Vec<_> = families.iter().map(judge).collect();

    if runs.needs_findings {
        own.setbacks = judged.iter().filter_map(evidence::setback).collect();
        own.setting_waste = setting_waste(&judged);
        add_findings(&mut own, &judged, cluster, history);
    }
    let seen: Vec<_> = judged.iter().map(|it| (it.holds_too_much(), it.is_a_flood())).collect();
    for (family, seen) in families.iter_mut().zip(seen) {
        (family.seemed_too_large, family.was_a_flood) = seen;
    }
    (own, families)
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
    families.sort_by(|a, b| a.id.cmp(&b.id));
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
    let mut by_label = BTreeMap::<&str, Totals>::new();
    let mut not_judged = BTreeMap::<NotJudged, Unjudged>::new();
    let mut possibly_unmeasured = Vec::new();

    for group in groups {
        let totals = group.totals(&cluster.settings.prices, cluster.site);
        slices.entry((&group.key.account, &group.key.partition)).or_default().add(&totals);
        if cluster.scheme.label.is_some() {
            by_label.entry(&group.key.label).or_default().add(&totals);
        }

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
        by_label: by_label.into_iter().map(|(label, totals)| (label.to_owned(), totals)).collect(),
    }
}

/// Whatever its size, since a setting's effect is the sum over everyone.
fn setting_waste(families: &[Judged]) -> Vec<SettingWaste> {
    let mut sums = BTreeMap::<_, SettingWaste>::new();
    for judged in families {
        for (rule, verdict) in &judged.verdicts {
            let (Some(setting), false) = (verdict.setting, verdict.is_a_hint) else { continue };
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

fn add_findings(own: &mut UserWeek, families: &[Judged], cluster: &ClusterWeek, history: &History) {
    for (place, settings) in cluster.settings.rules.on(cluster.cluster).iter().enumerate() {
        let name = settings.definition.name;
        let all = without_the_exempt(families, name, cluster).unwrap_or(own.totals);
        let rule = RuleWeek::new(place, settings, families, all);
        let could_run = settings.action != Action::Off
            && settings.rule.lacks(&own.totals, &cluster.site.seen).is_none();
        if !could_run && !rule.has_waste() {
            continue;
        }

        let finding = rule.finding_over_the_floors(&own.user, cluster);
        let is_followed = finding.is_some() || history.open_cases.iter().any(|open| open == name);
        own.standings.push(rule.standing(if is_followed { families } else { &[] }));
        own.findings.extend(finding);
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
