//! Random histories, played through the decisions as the database would apply them.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::model::{
    Action, Case, Finding, Kind, Pressure, Progress, Stage, Standing, Totals, Unit, UserWeek, Week,
};

const USERS: [&str; 3] = ["ana", "ben", "cy"];
const CLUSTERS: [&str; 2] = ["tiger", "lion"];
const RULES: [&str; 2] = ["low-cpu", "low-memory"];
const FLOOR: f64 = 100.0;

/// One user's week. They behave alike on both clusters, but for which rules they break.
#[derive(Clone, Copy, Debug)]
struct Conduct {
    core_hours: f64,
    waste: f64,
    /// A bit for each cluster and rule.
    broken: u8,
    age: u8,
    exempt: bool,
    arrives: bool,
}

#[derive(Clone, Debug)]
struct Round {
    conduct: [Conduct; 3],
    delivery: Delivery,
    fused: bool,
    /// How often the week is audited.
    audits: usize,
}

fn round() -> impl Strategy<Value = Round> {
    let hours = prop::sample::select(&[0.0, 50.0, 1000.0, 1000.0, 1000.0, 1000.0][..]);
    let broken = prop_oneof![Just(0u8), Just(15), Just(15), 0..16u8];
    let conduct = (
        hours,
        FLOOR..500.0,
        broken,
        prop_oneof![9 => Just(0u8), 1 => 0..4u8],
        prop::bool::weighted(0.08),
        prop::bool::weighted(0.85),
    )
        .prop_map(|(core_hours, waste, broken, age, exempt, arrives)| Conduct {
            core_hours,
            waste,
            broken,
            age,
            exempt,
            arrives,
        });
    let delivery =
        prop_oneof![12 => Just(Delivery::Live), 1 => prop::sample::select(Delivery::ALL)];
    (prop::array::uniform3(conduct), delivery, prop::bool::weighted(0.04), 1..3usize)
        .prop_map(|(conduct, delivery, fused, audits)| Round { conduct, delivery, fused, audits })
}

fn user_week(week: Week, cluster: usize, user: &str, conduct: &Conduct) -> UserWeek {
    let breaks = |rule: usize| conduct.broken >> (2 * cluster + rule) & 1 == 1;
    let finding = |rule: usize| Finding {
        cluster: CLUSTERS[cluster].into(),
        user: user.into(),
        rule: RULES[rule].into(),
        week,
        action: Action::Notify,
        jobs: 1,
        waste: conduct.waste,
        unit: Unit::CoreHours,
        cost: None,
        min_waste: FLOOR,
        severity: conduct.waste / FLOOR,
        share: 1.0,
        justified: false,
        charged_by_request: false,
        pressure: Pressure::Lines,
        families: 1,
        caveat: None,
        account: String::new(),
        waste_by_age: vec![(conduct.age, conduct.waste)],
        advice: Vec::new(),
        worst_jobs: Vec::new(),
    };
    let standing = |rule: usize| {
        let waste = if breaks(rule) { conduct.waste } else { 0.0 };
        let family =
            Progress { cpu_hours: conduct.core_hours, unused: waste, waste, ..Progress::default() };
        Standing {
            rule: RULES[rule],
            waste,
            unit: Unit::CoreHours,
            min_waste: FLOOR,
            share: 1.0,
            excused: 0.0,
            min_share: 0.1,
            families: vec![family],
        }
    };
    UserWeek {
        user: user.into(),
        week,
        totals: Totals { core_hours: conduct.core_hours, ..Totals::default() },
        slices: Vec::new(),
        standings: (0..RULES.len()).map(standing).collect(),
        findings: (0..RULES.len()).filter(|rule| breaks(*rule)).map(finding).collect(),
        not_judged: Vec::new(),
        possibly_unmeasured: Vec::new(),
        setting_waste: Vec::new(),
        families: Vec::new(),
        setbacks: Vec::new(),
        by_label: Vec::new(),
    }
}

type Key = (String, String, String);

#[derive(Default)]
struct World {
    cases: BTreeMap<Key, Case>,
    /// The messages that got through about each case since it last opened or reopened.
    messages: BTreeMap<Key, u32>,
    weeks: i32,
    escalations: u32,
}

impl World {
    fn save(&mut self, case: Case, by_message: bool) {
        let key = (case.cluster.clone(), case.user.clone(), case.rule.clone());
        let before = self.cases.get(&key).map(|case| case.stage);
        let messages = self.messages.entry(key.clone()).or_default();
        match (before, case.stage, by_message) {
            (before, after, _) if before == Some(after) => {}
            (None | Some(Stage::Resolved | Stage::Lapsed), Stage::Notified, true)
            | (Some(Stage::Resolved), Stage::Reminded, true) => *messages = 1,
            (Some(Stage::Notified), Stage::Reminded, true)
            | (Some(Stage::Reminded), Stage::Final, true) => *messages += 1,
            (Some(Stage::Final), Stage::Escalated, false) => {
                assert_eq!(
                    *messages,
                    if case.relapse { 2 } else { 3 },
                    "messages before escalating"
                );
                self.escalations += 1;
            }
            (Some(before), Stage::Resolved | Stage::Lapsed, false) if before.is_open() => {}
            skipped => panic!("a stage was skipped: {skipped:?}"),
        }
        self.cases.insert(key, case);
    }

    fn play(&mut self, settings: &Settings, round: &Round) {
        self.weeks += 1;
        let week = Week::of(chrono::NaiveDate::default()) + self.weeks;
        let people = || USERS.iter().zip(&round.conduct);
        let user_weeks = [0, 1].map(|cluster| {
            people()
                .filter(|(_, conduct)| conduct.core_hours > 0.0)
                .map(|(user, conduct)| user_week(week, cluster, user, conduct))
                .collect::<Vec<_>>()
        });
        let clusters = [0, 1].map(|at| ClusterWeek {
            cluster: CLUSTERS[at],
            user_weeks: &user_weeks[at],
            delivery: round.delivery,
            partial: false,
            fused: round.fused,
        });
        let is_exempt =
            |user: &str, _: &str| people().any(|(name, conduct)| *name == user && conduct.exempt);
        let (mut written, mut notices) = (BTreeSet::new(), 0);
        for _ in 0..round.audits {
            let cases: Vec<_> = self.cases.values().cloned().collect();
            let background = Background {
                cases: &cases,
                is_exempt: &|user, _, rule| is_exempt(user, rule),
                written: &written,
                notices,
                ..Background::blank()
            };
            let decisions = decide(settings, week, &clusters, &background).by_reader.concat();
            let findings = user_weeks.iter().flatten().flat_map(|own| &own.findings);
            assert!(
                findings.into_iter().all(|f| decisions.iter().any(|d| (
                    &d.cluster, &d.user, &d.rule
                ) == (
                    &f.cluster, &f.user, &f.rule
                ))),
                "every finding has a reason"
            );
            for own in decisions.chunk_by(|a, b| a.user == b.user) {
                let conduct = people().find(|(user, _)| **user == own[0].user).unwrap().1;
                own.iter()
                    .filter_map(|decision| decision.now.clone())
                    .for_each(|case| self.save(case, false));
                let Some(kind) = kind_of(own) else { continue };
                assert!(!conduct.exempt && !round.fused && round.delivery.writes());
                if conduct.arrives {
                    assert!(written.insert(own[0].user.clone()), "a second message in one week");
                    notices += usize::from(kind == Kind::Notice);
                    own.iter()
                        .filter_map(|decision| decision.once_sent.clone())
                        .for_each(|case| self.save(case, true));
                }
            }
        }
        assert!(notices <= settings.max_notices);
    }

    fn stages(&self) -> BTreeSet<Stage> {
        self.cases.values().map(|case| case.stage).collect()
    }
}

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn follow_up_keeps_its_promises(history in prop::collection::vec(round(), 0..40), grace_weeks in 1..4u8, max_notices in 1..4usize, reforms: bool) {
        let (settings, mut world) = (Settings { grace_weeks, max_notices, ..Settings::default() }, World::default());
        history.iter().for_each(|round| world.play(&settings, round));

        // From wherever that left them, steady conduct brings every case to an end.
        let conduct = Conduct { core_hours: 1000.0, waste: FLOOR, broken: if reforms { 0 } else { 15 }, age: 0, exempt: false, arrives: true };
        let steady = Round { conduct: [conduct; 3], delivery: Delivery::Live, fused: false, audits: 1 };
        (0..if reforms { 2 } else { 3 + 4 * grace_weeks }).for_each(|_| world.play(&settings, &steady));
        match reforms {
            true => prop_assert!(world.stages().iter().all(|stage| !stage.is_open())),
            false => prop_assert!(world.stages() == [Stage::Escalated].into() && world.escalations >= 12),
        }
    }
}
