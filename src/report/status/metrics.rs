//! The newest week's totals for Prometheus. They name nobody, so anyone may read them.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::audit::rules;
use crate::model::{Stage, Status, Timestamp, Totals};
use crate::store::{MessageFilter, Store, WeekRow};

pub const LAST_SUCCESS: &str = "jobaudit_last_success_timestamp_seconds";

/// One metric.
pub struct Gauge {
    pub name: String,
    pub help: String,
    pub samples: Vec<Sample>,
}

pub struct Sample {
    /// Names and values.
    pub labels: Vec<(&'static str, String)>,
    pub value: f64,
}

impl Gauge {
    fn new(name: &str, help: &str) -> Self {
        Self { name: name.to_owned(), help: help.to_owned(), samples: Vec::new() }
    }

    fn add(&mut self, labels: &[(&'static str, &str)], value: f64) {
        let labels = labels.iter().map(|(name, value)| (*name, (*value).to_owned())).collect();
        self.samples.push(Sample { labels, value });
    }
}

/// A name, its help, and where its value is.
type Sum = (&'static str, &'static str, fn(&Totals) -> f64);

const OF_WEEK: [Sum; 9] = [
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

/// `last_success` is when a run last read every cluster, if that is known.
pub fn gauges(store: &Store, last_success: Option<Timestamp>) -> Result<Vec<Gauge>> {
    let weeks = store.weeks()?;
    let by_cluster: BTreeMap<_, _> = weeks.iter().map(|row| (&row.cluster, row)).collect();
    let newest: Vec<_> = by_cluster.into_values().collect();

    let last_recorded = weeks.iter().map(|row| row.recorded_at).max();
    let mut success = Gauge::new(LAST_SUCCESS, "When a run last read every cluster");
    success.add(&[], last_success.or(last_recorded).unwrap_or(0) as f64);

    let mut gauges = vec![success];
    gauges.extend(of_weeks(&newest));
    gauges.extend(of_findings(store, &newest)?);
    gauges.push(of_cases(store)?);
    gauges.push(of_messages(store)?);
    Ok(gauges)
}

fn of_weeks(newest: &[&WeekRow]) -> Vec<Gauge> {
    let mut valid = Gauge::new("jobaudit_week_valid", "0 if the newest week is fused or empty");
    for row in newest {
        valid.add(&[("cluster", &row.cluster)], f64::from(row.status.counts()));
    }

    let mut gauges = vec![valid];
    for (name, help, value) in OF_WEEK {
        let mut gauge =
            Gauge::new(&format!("jobaudit_week_{name}"), &format!("{help} in the newest week"));
        for row in newest {
            gauge.add(&[("cluster", &row.cluster)], value(&row.summary.totals));
        }
        gauges.push(gauge);
    }
    gauges
}

fn of_findings(store: &Store, newest: &[&WeekRow]) -> Result<[Gauge; 2]> {
    let mut flagged = Gauge::new("jobaudit_week_findings", "Users flagged in the newest week");
    let mut waste = Gauge::new("jobaudit_week_waste", "Waste in those findings");

    for row in newest {
        let mut findings = store.findings_in(row.week)?;
        findings.retain(|finding| finding.cluster == row.cluster);

        for rule in rules::ALL {
            let own = || findings.iter().filter(|finding| finding.rule == rule.name);
            let wasted = own().map(|finding| finding.waste).sum();
            flagged.add(&[("cluster", &row.cluster), ("rule", rule.name)], own().count() as f64);
            waste.add(
                &[("cluster", &row.cluster), ("rule", rule.name), ("unit", rule.unit.name())],
                wasted,
            );
        }
    }
    Ok([flagged, waste])
}

fn of_cases(store: &Store) -> Result<Gauge> {
    let cases = store.cases(true)?;
    let mut gauge = Gauge::new("jobaudit_cases", "Cases by stage");
    for stage in Stage::ALL {
        let count = cases.iter().filter(|case| case.stage == *stage).count();
        gauge.add(&[("stage", stage.name())], count as f64);
    }
    Ok(gauge)
}

fn of_messages(store: &Store) -> Result<Gauge> {
    let messages = store.messages(&MessageFilter::default())?;
    let mut gauge = Gauge::new("jobaudit_messages", "Messages on record by status");
    for status in Status::ALL {
        let count = messages.iter().filter(|message| message.status == *status).count();
        gauge.add(&[("status", status.name())], count as f64);
    }
    Ok(gauge)
}
