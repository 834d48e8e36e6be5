//! From made-up runs to answers and findings, with no scheduler and no file.

use std::collections::BTreeMap;

use super::*;
use crate::model::{
    Action, Answer, Bytes, Calendar, Cause, Caveat, Firmness, Inventory, Job, Request, Script,
    Seconds, State, Week,
};
use crate::tally::{MEMORY_BUDGET, Table, Tables, Tally};

/// Noon on Monday 6 January 2025.
const FIRST_DAY: i64 = 1_736_164_800;

/// Some runs of one script, all submitted together.
#[derive(Clone, Copy)]
struct Runs {
    count: u32,
    name: &'static str,
    day: i64,
    cores: u32,
    gib: u64,
    limit_hours: u32,
    hours: f64,
    busy: f64,
    peak: f64,
    state: State,
}

const TIDY: Runs = Runs {
    count: 12,
    name: "model",
    day: 0,
    cores: 32,
    gib: 100,
    limit_hours: 24,
    hours: 10.0,
    busy: 31.0,
    peak: 80.0,
    state: State::Completed,
};
const SERIAL: Runs = Runs { busy: 1.0, gib: 4, peak: 3.0, ..TIDY };
const ROOMY: Runs = Runs { cores: 2, busy: 2.0, gib: 200, peak: 10.0, ..TIDY };

impl Runs {
    fn job(&self, id: usize) -> Job<'static> {
        let (start, seconds) = (FIRST_DAY + self.day * 86_400, (self.hours * 3600.0) as u32);
        let request = Request {
            cores: self.cores,
            nodes: 1,
            memory: Some(Bytes(self.gib << 30)),
            time_limit: Some(Seconds(self.limit_hours * 3600)),
            ..Request::default()
        };
        Job {
            id: id.to_string().into(),
            user: "ana",
            name: self.name.into(),
            state: self.state,
            submit: Some(start),
            start,
            end: start + i64::from(seconds),
            elapsed: Seconds(seconds),
            request: request.into(),
            cpu_seconds: Some(self.busy * f64::from(seconds)),
            memory_peak: Some(Bytes::GIB.times(self.peak)),
            ..Job::default()
        }
    }
}

/// On a cluster with 4 GiB to a core, whose longest time limit someone else has shown to be 100 hours.
fn with_person<T>(all: &[Runs], by_morning: bool, audit: impl FnOnce(Person) -> T) -> T {
    let settings = Settings {
        min_runtime: None,
        most_active: None,
        rules: Rulebook::new(&BTreeMap::new()).unwrap(),
        prices: Default::default(),
        exemptions: Vec::new(),
        warned: BTreeMap::new(),
        script_takes_whole_nodes: false,
        memory_budget: MEMORY_BUDGET,
        label: None,
        by_morning,
    };
    let (scheme, inventory) = (settings.scheme(), Inventory::default());
    let calendar = Calendar::new(tz::TimeZone::utc());
    let tables = Tables::new(1, MEMORY_BUDGET, || Table::new(&scheme, &inventory, &calendar));
    for (id, runs) in all.iter().flat_map(|runs| vec![runs; runs.count as usize]).enumerate() {
        tables.add_one(&runs.job(id), "tiger").unwrap();
        let other = Job { user: "ben", ..Runs { limit_hours: 100, ..*runs }.job(id) };
        tables.add_one(&other, "tiger").unwrap();
    }

    let tally = Tally::merge(tables, Default::default()).unwrap();
    let cluster = |week| {
        Some(ClusterWeek {
            cluster: "tiger",
            week,
            site: tally.facts["tiger"].get(&week)?,
            memory_per_core: Some(Bytes(4 << 30)),
            charged_by_request: false,
            settings: &settings,
            scheme: &scheme,
        })
    };
    let (groups, first) = (tally.groups_of(&tally.users[0]).unwrap(), Week::of(Default::default()));
    audit(Person { user: "ana", groups, stored: None, first, fused: &[], cluster: &cluster })
}

fn audit(all: &[Runs]) -> Audit {
    with_person(all, false, |person| person.audit(Wanted::Everything))
}

/// `3 cores, 16 GiB, 20 h`, with only what it changes.
fn in_words(script: &Script) -> String {
    let Answer::Edit(edit) = &script.answer else { return format!("{:?}", script.answer) };
    let parts = [
        edit.cores.map(|cores| format!("{cores} cores")),
        edit.firmness.and(edit.memory).map(|memory| format!("{} GiB", memory.gib())),
        edit.time_limit.map(|limit| format!("{} h", limit.hours())),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(", ")
}

/// Those for the requests that are in use.
fn answers(all: &[Runs]) -> Vec<String> {
    audit(all).scripts.iter().filter(|script| !script.is_replaced).map(in_words).collect()
}

#[test]
fn every_script_has_one_of_the_four_answers() {
    let hung = Runs { busy: 0.01, hours: 24.0, state: State::Timeout, ..SERIAL };
    assert_eq!(answers(&[TIDY]), ["Fine"]);
    assert_eq!(answers(&[Runs { hours: 0.05, ..ROOMY }]), ["TooLittleToGoOn"]);
    assert_eq!(answers(&[SERIAL]), ["1 cores"]);
    assert_eq!(answers(&[hung]), ["Question(Stuck)"]);
}

#[test]
fn short_parallel_runs_get_the_time_that_fewer_cores_take() {
    let serial = Runs { count: 20, limit_hours: 48, ..SERIAL };
    let parallel = Runs { count: 6, hours: 1.0 / 3.0, busy: 30.0, limit_hours: 1, ..SERIAL };
    assert_eq!(answers(&[serial, parallel]), ["1 cores, 48 h"]);
}

#[test]
fn parallel_runs_that_are_too_brief_to_judge_still_need_their_cores() {
    let serial = Runs { count: 40, hours: 0.5, limit_hours: 1, ..SERIAL };
    let parallel = Runs { hours: 0.15, busy: 31.0, ..serial };
    assert_eq!(answers(&[serial]), ["1 cores"]);
    assert_eq!(answers(&[serial, parallel]), ["Question(Broke)"]);
}

#[test]
fn an_exception_is_named_for_as_long_as_its_week_is_evidence() {
    let large = Runs { count: 1, peak: 150.0, ..ROOMY };
    let all = audit(&[large, Runs { count: 120, ..ROOMY }, Runs { day: 7, ..ROOMY }]);
    let advice = &all.scripts[0].reasons[0].advice[0];
    assert_eq!(Vec::from_iter(advice.exceptions.iter().map(|job| &job.id)), ["0"]);
}

#[test]
fn a_request_is_not_replaced_by_a_run_that_failed_or_by_a_habit_of_trials() {
    let trial = |day, gib| Runs { count: 1, day, cores: 1, gib, ..SERIAL };
    let is_replaced = |all: &[Runs]| {
        audit(all).scripts.iter().any(|script| script.request.cores == 32 && script.is_replaced)
    };
    assert!(is_replaced(&[SERIAL, trial(2, 5)]));
    assert!(!is_replaced(&[SERIAL, Runs { state: State::Failed, ..trial(2, 5) }]));
    assert!(!is_replaced(&[SERIAL, trial(2, 5), Runs { day: 7, ..SERIAL }, trial(9, 6)]));
}

#[test]
fn the_largest_peak_is_kept_when_a_name_has_too_many_requests_to_remember() {
    let own = |gib| Runs { count: 1, day: 1, gib, ..ROOMY };
    let first = Runs { count: 1, peak: 90.0, ..ROOMY };
    let all = audit(&Vec::from_iter((201..300).map(own).chain([first])));
    assert_eq!(all.weeks[0].families.len(), 65);
    let cuts = all.scripts.iter().filter_map(|script| script.answer.edit()?.memory);
    assert!(cuts.min().unwrap().gib() > 90.0);
}

#[test]
fn a_flood_of_tiny_jobs_takes_the_place_of_a_good_week() {
    let good = Runs { cores: 1, ..SERIAL };
    let flood = audit(&[good, Runs { count: 200, day: 7, hours: 0.004, ..good }]);
    assert!(flood.scripts[0].answer.edit().is_some_and(|edit| edit.bundle.is_some()));
}

#[test]
fn an_answer_does_not_wait_for_a_floor() {
    let small = audit(&[Runs { count: 1, hours: 1.0, limit_hours: 2, ..SERIAL }]);
    assert_eq!(in_words(&small.scripts[0]), "1 cores");
    assert!(small.weeks[0].findings.is_empty());
}

#[test]
fn the_less_is_known_the_more_memory_is_kept() {
    let few = |count, peak| answers(&[Runs { count, peak, ..ROOMY }]);
    // A third and a quarter of the request, or twice the peak.
    assert_eq!([few(2, 10.0), few(3, 10.0), few(3, 40.0)], [["66 GiB"], ["50 GiB"], ["80 GiB"]]);

    // Ten runs over two weeks keep 15%, or a quarter more than the peak.
    let firm =
        |peak| audit(&[Runs { count: 5, peak, ..ROOMY }, Runs { count: 5, day: 7, ..ROOMY }]);
    assert_eq!([10.0, 40.0].map(|peak| in_words(&firm(peak).scripts[0])), ["30 GiB", "50 GiB"]);
    assert_eq!(firm(10.0).scripts[0].answer.edit().unwrap().firmness, Some(Firmness::Firm));
}

#[test]
fn cores_and_memory_that_excuse_each_other_are_both_cut_and_nobody_is_blamed() {
    // 45 GiB is the share of 12 of the 16 cores, and 45% of the request.
    let first = Runs { cores: 16, busy: 1.0, peak: 45.0, ..TIDY };
    let both = audit(&[first, Runs { day: 7, ..first }]);
    assert_eq!(in_words(&both.scripts[0]), "1 cores, 57 GiB");
    assert!(both.weeks.iter().all(|week| week.findings.is_empty()));
}

#[test]
fn one_short_parallel_run_excuses_no_long_ones_and_is_left_time_to_end() {
    let long = Runs { count: 30, busy: 3.0, limit_hours: 20, ..SERIAL };
    let short = Runs { count: 1, busy: 30.0, hours: 4.0, ..long };
    // The short one may take 4 h x (1 + 30 / 4).
    assert_eq!(answers(&[long, short]), ["4 cores, 34 h"]);
    assert_eq!(answers(&[long, Runs { hours: 10.0, ..short }]), ["Fine"]);
}

#[test]
fn runs_that_hang_withhold_no_cut_from_many_good_ones_and_bring_no_longer_limit() {
    let good = Runs { count: 30, busy: 1.3, hours: 4.0, limit_hours: 10, ..SERIAL };
    let hung = Runs { count: 6, day: 7, busy: 0.05, hours: 10.0, state: State::Timeout, ..good };
    let script = &audit(&[good, hung]).scripts[0];
    assert_eq!((&*in_words(script), script.reasons[0].advice[0].cause), ("2 cores", Cause::Stuck));
}

#[test]
fn one_answer_covers_all_of_a_scripts_time_limits() {
    let with = |limit_hours, hours| Runs { limit_hours, hours, busy: 3.0, ..SERIAL };
    assert_eq!(answers(&[with(20, 10.0), with(30, 10.0), with(40, 10.0)]), ["4 cores"]);
    // The first would take 18 h x (1 + 3 / 4), so all get the longest limit.
    assert_eq!(answers(&[with(20, 18.0), with(40, 10.0)]), ["4 cores, 40 h"]);
}

#[test]
fn a_script_that_is_mended_within_the_week_is_only_reported() {
    let mended = audit(&[SERIAL, Runs { count: 1, day: 3, cores: 1, ..SERIAL }]);
    let finding = &mended.weeks[0].findings[0];
    assert_eq!((finding.action, finding.caveat), (Action::Report, Some(Caveat::AlreadyChanged)));
    assert!(mended.scripts.iter().all(|script| !script.is_to_do()));

    let only_tried = audit(&[SERIAL, Runs { count: 1, day: 3, cores: 1, hours: 0.5, ..SERIAL }]);
    assert_eq!(only_tried.weeks[0].findings[0].action, Action::Notify);
}

#[test]
fn a_change_that_mends_nothing_is_advised_on_with_all_of_the_waste() {
    let changed = audit(&[SERIAL, Runs { count: 1, day: 3, cores: 30, ..SERIAL }]);
    let finding = &changed.weeks[0].findings[0];
    assert_eq!((finding.action, finding.waste), (Action::Notify, 12.0 * 310.0 + 290.0));
    assert_eq!(Vec::from_iter(finding.advice.iter().map(|it| it.request.cores)), [30]);
}

#[test]
fn an_earlier_weeks_finding_gives_the_answer_that_stands_now() {
    let figures = |peak| {
        let later = Runs { count: 1, day: 14, peak, ..ROOMY };
        let first_week = audit(&[ROOMY, later]).weeks.remove(0);
        Vec::from_iter(first_week.findings.iter().map(|it| it.advice[0].edit.memory.unwrap().gib()))
    };
    assert_eq!([figures(60.0), figures(190.0)], [vec![75.0], vec![]]);
}

#[test]
fn a_figure_that_was_taken_brings_no_further_one_though_nothing_recorded_it() {
    let first = Runs { count: 2, hours: 1.0, limit_hours: 2, peak: 1.0, ..ROOMY };
    assert_eq!(answers(&[first]), ["66 GiB"]);
    assert_eq!(answers(&[first, Runs { count: 20, day: 2, gib: 66, ..first }]), ["Fine"]);
    assert_eq!(answers(&[first, Runs { count: 20, day: 2, gib: 120, ..first }]), ["30 GiB"]);
}

#[test]
fn a_pipelines_step_gets_a_tight_figure_and_what_it_had_on_a_retry() {
    let step = Runs { name: "nf-ALIGN_(liver)", hours: 0.05, limit_hours: 1, peak: 20.0, ..ROOMY };
    let edit = audit(&[step]).scripts.remove(0).answer.edit().cloned().unwrap();
    assert_eq!(
        (edit.memory, edit.memory_on_retry),
        (Some(Bytes(23 << 30)), Some(Bytes(200 << 30)))
    );
}

#[test]
fn each_morning_knows_only_the_runs_that_had_ended() {
    let runs = [Runs { count: 2, ..ROOMY }, Runs { count: 1, day: 2, peak: 60.0, ..ROOMY }];
    let mut mornings = Vec::new();
    with_person(&runs, true, |person| {
        person.replay(|morning, scripts| mornings.push((morning, in_words(&scripts[0])))).unwrap()
    });
    let days = mornings.iter().map(|(morning, said)| (morning.days_since(mornings[0].0), &**said));
    assert_eq!(Vec::from_iter(days), [(0, "66 GiB"), (2, "120 GiB")]);
}
