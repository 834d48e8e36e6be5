//! A made-up user, who ran a serial program twelve times for five hours on 32 cores.

use super::message::{Mail, Reader};
use super::warning::{self, StoppedJob, WarnedJob};
use crate::audit::Definition;
use crate::model::{
    Action, Advice, Bytes, Case, Cause, Decision, Edit, Example, Finding, IdleJob, Kind, Pressure,
    Prices, Progress, Reason, Request, RunningJob, Seconds, Setback, Shortage, Sign, Stage, Told,
    Totals, Week,
};
use crate::report::book::wording::Wording;
use crate::report::digest::figures::{AccountMonth, Digest};
use crate::report::status::to_do::ToDo;

pub const USER: &str = "alopez";
pub const REAL_NAME: &str = "Ana Lopez";
pub const OWNER: &str = "head-of-climate@example.org";
pub const FAILURE: &str = "tiger was not audited: sacct did not finish within 30m and was stopped";

const JOBS: u64 = 12;
const HOURS: f64 = 5.0;
const CORES: u32 = 32;
const HELD: Bytes = Bytes(16 << 30);
const PEAK: Bytes = Bytes(3 << 30);
const WASTE: f64 = JOBS as f64 * HOURS * (CORES - 1) as f64;

pub fn finding(rule: &Definition, cause: Cause, week: Week, prices: &Prices) -> Finding {
    let (elapsed, time_limit) = (Seconds::HOUR.times(HOURS), Some(Seconds::HOUR.times(8.0)));
    let advice = Advice {
        family: "regrid".into(),
        name: "regrid_01".into(),
        partition: "compute".into(),
        request: Request {
            cores: CORES,
            nodes: 1,
            memory: Some(HELD),
            time_limit,
            ..Request::default()
        },
        jobs: JOBS,
        waste: WASTE,
        cause,
        edit: Edit { cores: Some(1), memory: Some(HELD), ..Edit::default() },
        frees: WASTE,
        family_jobs: JOBS,
        affected_jobs: JOBS,
        has_several_names: true,
        example: Some("4711".into()),
        most_busy_cores: Some(1.0),
        peak: Some(PEAK),
        longest: elapsed,
        ..Advice::default()
    };
    let job = |number: u32| Example {
        family: "sample".into(),
        id: (4710 + number).to_string(),
        name: format!("regrid_{number:02}"),
        elapsed,
        cores: CORES.into(),
        busy_cores: Some(1.0),
        memory: Some(HELD),
        peak: Some(PEAK),
        gpus: 0,
        gpu_use: None,
        time_limit,
        waste: WASTE / JOBS as f64,
    };
    Finding {
        cluster: "tiger".into(),
        user: USER.into(),
        rule: rule.name.into(),
        week,
        action: Action::Notify,
        jobs: JOBS,
        waste: WASTE,
        unit: rule.unit,
        cost: prices.per(rule.unit).map(|price| price * WASTE),
        min_waste: rule.min_waste,
        severity: WASTE / rule.min_waste,
        share: 1.0,
        justified: false,
        charged_by_request: false,
        pressure: Pressure::Lines,
        families: 1,
        caveat: None,
        account: "climate".into(),
        waste_by_age: Vec::new(),
        advice: vec![advice],
        worst_jobs: (1..=3).map(job).collect(),
    }
}

/// One that was opened two weeks before the finding.
fn case(finding: &Finding, stage: Stage) -> Case {
    let earlier = Finding { week: finding.week - 2, ..finding.clone() };
    let latest_waste = if stage.is_open() { WASTE } else { 0.0 };
    let told = Told {
        then: Progress { stem: finding.advice[0].family.clone(), ..Progress::default() },
        label: Some(finding.advice[0].label()),
        week: earlier.week,
        stage: Stage::Notified,
        had_lines: true,
        is_mended: !stage.is_open(),
    };
    Case { stage, latest_waste, ..Case::open(&earlier, WASTE, vec![told]) }
}

/// `stage` is where the case stood before.
pub fn decision(finding: &Finding, writes: Kind, stage: Stage) -> Decision {
    Decision {
        scripts_left_out: 0,
        finding: (writes >= Kind::Notice).then(|| finding.clone()),
        cluster: finding.cluster.clone(),
        user: finding.user.clone(),
        rule: finding.rule.clone(),
        reason: Reason::StillFlagged,
        writes: Some(writes),
        before: Some(case(finding, stage)),
        now: None,
        once_sent: None,
    }
}

/// With its cluster.
pub fn setback(finding: &Finding, shortage: Shortage) -> (String, Setback) {
    let Advice { family, name, request, bounds, example, .. } = finding.advice[0].clone();
    let edit = Edit { memory: Some(HELD.times(2.0)), ..Edit::default() };
    (finding.cluster.clone(), Setback { family, name, example, shortage, request, edit, bounds })
}

pub fn month(finding: &Finding) -> AccountMonth {
    let hours = JOBS as f64 * HOURS;
    let (core_hours, gib_hours) = (hours * f64::from(CORES), hours * HELD.gib());
    let totals = Totals {
        jobs: JOBS,
        judged_jobs: JOBS,
        core_hours,
        judged_core_hours: core_hours,
        cpu_held_hours: core_hours,
        cpu_used_hours: hours,
        gib_hours,
        gib_held_hours: gib_hours,
        gib_used_hours: hours * PEAK.gib(),
        cost: finding.cost.map_or(0.0, |cost| cost * core_hours / WASTE),
        unused_cost: finding.cost.unwrap_or(0.0),
        ..Totals::default()
    };
    let (account, members) = (finding.account.clone(), vec![(USER.into(), totals)]);
    AccountMonth { account, first: finding.week - 3, last: finding.week, members }
}

pub fn digest(finding: &Finding) -> Digest {
    let escalated =
        Case { since: finding.week, opened: finding.week - 6, ..case(finding, Stage::Escalated) };
    Digest {
        week: finding.week,
        findings: vec![finding.clone()],
        weeks: Vec::new(),
        decisions: Vec::new(),
        written: Vec::new(),
        improved: vec![Case { user: "bwong".into(), ..case(finding, Stage::Resolved) }],
        schedulers: [(finding.cluster.clone(), Default::default())].into(),
        to_do: ToDo { escalated: vec![escalated], ..ToDo::default() },
        freed: Default::default(),
        idle_on_one_core: Vec::new(),
        kept_jobs: Vec::new(),
    }
}

pub fn warning<'a>(reader: Reader, week: Week, wording: &Wording<'a>) -> Mail<'a> {
    let (id, time) = ("4720", Seconds::HOUR.times(HOURS));
    let job = RunningJob {
        id: id.into(),
        user: USER.into(),
        name: "regrid_13".into(),
        ran: time.times(2.0),
        cores: CORES,
        ..RunningJob::default()
    };
    let words = |line: &str| line.split(' ').chain([id]).map(str::to_owned).collect();
    let job = WarnedJob {
        idle: IdleJob {
            cluster: "tiger".into(),
            job,
            sign: Sign::Still,
            time,
            cores: CORES,
            gpus: 0,
            sure_since: None,
        },
        keep: Vec::new(),
        look: words("scontrol show job"),
        cancel: words("scancel"),
        will_be_stopped: false,
    };
    warning::warning(reader, &[job], &format!("{} 15:15", week.monday()), Seconds::HOUR, wording)
}

pub fn stopped<'a>(reader: Reader, week: Week, wording: &Wording<'a>) -> Mail<'a> {
    let warned = format!("{} 14:15", week.monday());
    let job = StoppedJob {
        id: "4720",
        cluster: "tiger",
        name: "regrid_13",
        warned,
        command: "scancel 4720",
    };
    warning::stopped(reader, &[job], wording)
}
