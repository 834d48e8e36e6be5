//! The newest week's totals as a Prometheus textfile. It names nobody, so anyone may read it.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use anyhow::Result;

use crate::audit::rules;
use crate::model::{Stage, Status, Timestamp, Totals, text};
use crate::store::{MessageFilter, Store};

pub const FILE_NAME: &str = "jobaudit.prom";
const LAST_SUCCESS: &str = "jobaudit_last_success_timestamp_seconds";

type Gauge = (&'static str, &'static str, fn(&Totals) -> f64);

const OF_WEEK: [Gauge; 9] = [
    ("jobs", "Jobs that ended", |t| t.jobs as f64),
    ("core_hours", "Core-hours held", |t| t.core_hours),
    ("judged_core_hours", "Core-hours held by judged jobs", |t| t.judged_core_hours),
    ("cpu_held_hours", "Physical core-hours of jobs with a CPU time", |t| t.cpu_held_hours),
    ("cpu_used_hours", "Core-hours that those jobs used", |t| t.cpu_used_hours),
    ("memory_held_gib_hours", "GiB-hours of jobs with a memory peak", |t| t.gib_held_hours),
    ("memory_used_gib_hours", "GiB-hours that those jobs used", |t| t.gib_used_hours),
    ("gpu_held_hours", "GPU-hours of jobs with a GPU reading", |t| t.gpu_held_hours),
    ("gpu_used_hours", "GPU-hours that those jobs used", |t| t.gpu_used_hours),
];

fn label(name: &str, value: &str) -> String {
    format!("{name}=\"{}\"", text::printable(value).replace('\\', "\\\\").replace('"', "\\\""))
}

/// `succeeded` is the time of a run that has just read every cluster. Without one, the last such
/// time is kept.
pub fn write(store: &Store, path: &Path, succeeded: Option<Timestamp>) -> Result<()> {
    let weeks = store.weeks()?;
    let newest: BTreeMap<_, _> = weeks.iter().map(|row| (&row.cluster, row)).collect();
    let before = std::fs::read_to_string(path).unwrap_or_default();
    let before =
        before.lines().find_map(|line| line.strip_prefix(LAST_SUCCESS)?.trim().parse().ok());
    let last_success =
        succeeded.or(before).or(weeks.iter().map(|row| row.recorded_at).max()).unwrap_or(0);

    let mut out = String::new();
    let mut gauge = |name: &str, help: &str, samples: Vec<(String, f64)>| {
        writeln!(out, "# HELP {name} {help}.\n# TYPE {name} gauge")?;
        samples.iter().try_for_each(|(labels, value)| match labels.as_str() {
            "" => writeln!(out, "{name} {value}"),
            _ => writeln!(out, "{name}{{{labels}}} {}", value + 0.0),
        })
    };
    gauge(
        LAST_SUCCESS,
        "When a run last read every cluster",
        vec![(String::new(), last_success as f64)],
    )?;
    let each_cluster = |value: &dyn Fn(&crate::store::WeekRow) -> f64| {
        newest.values().map(|row| (label("cluster", &row.cluster), value(row))).collect()
    };
    gauge(
        "jobaudit_week_valid",
        "0 if the newest week is fused or empty",
        each_cluster(&|row| f64::from(row.status.counts())),
    )?;
    for (name, help, value) in OF_WEEK {
        gauge(
            &format!("jobaudit_week_{name}"),
            &format!("{help} in the newest week"),
            each_cluster(&|row| value(&row.summary.totals)),
        )?;
    }
    let (mut flagged, mut waste) = (Vec::new(), Vec::new());
    for row in newest.values() {
        let findings = store.findings_in(row.week)?;
        for rule in rules::ALL {
            let own = findings
                .iter()
                .filter(|finding| finding.cluster == row.cluster && finding.rule == rule.name);
            let labels = format!("{},{}", label("cluster", &row.cluster), label("rule", rule.name));
            waste.push((
                format!("{labels},{}", label("unit", rule.unit.name())),
                own.clone().map(|finding| finding.waste).sum(),
            ));
            flagged.push((labels, own.count() as f64));
        }
    }
    gauge("jobaudit_week_findings", "Users flagged in the newest week", flagged)?;
    gauge("jobaudit_week_waste", "Waste in those findings", waste)?;
    let cases = store.cases(true)?;
    let at = |stage: &Stage| {
        (
            label("stage", stage.name()),
            cases.iter().filter(|case| case.stage == *stage).count() as f64,
        )
    };
    gauge("jobaudit_cases", "Cases by stage", Stage::ALL.iter().map(at).collect())?;
    let messages = store.messages(&MessageFilter::default())?;
    let with = |status: &Status| {
        (
            label("status", status.name()),
            messages.iter().filter(|m| m.status == *status).count() as f64,
        )
    };
    gauge(
        "jobaudit_messages",
        "Messages on record by status",
        Status::ALL.iter().map(with).collect(),
    )?;
    super::write_file(path, &out, 0o644)
}
