//! The one page that a researcher gets of their own jobs.

use anyhow::Result;
use serde_json::json;

use super::chart::Chart;
use super::page::{Cell, Item, Page, Section, Table, tiles};
use crate::analysis::inspect::{FamilyTotals, Inspection, idleness};
use crate::model::text::{count, printable};
use crate::model::{Bytes, Calendar};
use crate::notice::{Wording, job_name};
use crate::report::terminal::own::{BLIND_SPOTS, topics};

const FAMILIES_DRAWN: usize = 5;
const FAMILIES_LISTED: usize = 200;

pub fn own_page(
    user: &str,
    own: &Inspection,
    wording: &Wording,
    calendar: &Calendar,
) -> Result<String> {
    let mut families: Vec<_> = own.families.iter().collect();
    let idle = |family: &FamilyTotals| {
        idleness(family.totals.idle_core_hours(), family.totals.idle_gib_hours())
    };
    families.sort_by(|a, b| idle(b).total_cmp(&idle(a)));
    let drawn: Vec<_> = families
        .iter()
        .take(FAMILIES_DRAWN)
        .map(|family| (job_name(&family.family), family.totals, None))
        .collect();
    let size = |size: Option<Bytes>| {
        size.map_or(Cell::figure(-1.0, "-".into()), |size| {
            Cell::figure(size.gib(), size.to_string())
        })
    };
    let family_rows = families.iter().take(FAMILIES_LISTED).map(|family| {
        let totals = &family.totals;
        vec![
            Cell::text(job_name(&family.family)),
            Cell::amount(totals.jobs as f64),
            Cell::amount(family.cores.into()),
            Cell::share(totals.cpu_efficiency()),
            size(family.mem_bytes),
            size(family.mem_peak_bytes),
            Cell::share(totals.memory_efficiency()),
            Cell::share(totals.gpu_efficiency()),
            Cell::amount(totals.idle_core_hours()),
        ]
    });
    let family_head = [
        "Family",
        ">Jobs",
        ">Cores",
        ">CPU used",
        ">Memory held",
        ">Largest peak",
        ">Memory used",
        ">GPU used",
        ">Idle core-hours",
    ];

    let rounded =
        |value: Option<f64>, scale: f64| value.map(|value| (value * scale * 10.0).round() / 10.0);
    let job_rows = own.jobs.iter().rev().map(|job| &job.record).map(|job| {
        let gib = |size: Option<Bytes>| rounded(size.map(Bytes::gib), 1.0);
        json!([
            printable(&job.id),
            job.name.as_deref().map(job_name),
            job.state,
            job.end.map(|end| calendar.show(end)),
            rounded(Some(job.elapsed_s.hours()), 1.0),
            job.cores,
            rounded(job.cpu_efficiency, 100.0),
            gib(job.mem_bytes),
            gib(job.mem_peak_bytes),
            rounded(job.gpu_util, 100.0),
        ])
        .to_string()
    });
    let job_head = [
        "Job",
        "Name",
        "State",
        "Ended",
        ">Hours",
        ">Cores",
        ">CPU used %",
        ">GiB held",
        ">GiB peak",
        ">GPU used %",
    ];

    let latest =
        own.user_weeks.iter().rfind(|(_, week)| !week.findings.is_empty()).map(|(_, week)| week);
    let advice = topics(wording, latest.iter().flat_map(|week| &week.findings))?;
    let totals = own.totals();
    let cut_short = if own.jobs.len() as u64 == totals.jobs {
        String::new()
    } else {
        format!("The first {} are listed.", count(own.jobs.len(), "job"))
    };
    let sections = vec![
        Section { tiles: tiles(&totals, wording.prices), ..Section::default() },
        Section {
            items: advice.iter().flat_map(|(_, topic)| Item::of_topic(topic)).collect(),
            ..Section::titled(latest.map(|week| format!("What to change ({})", week.week)).unwrap_or_default())
        },
        Section { charts: Chart::of_usage(&drawn), ..Section::titled("Requested against used") }.noted("The families with the most left idle. A family is your jobs with one name and request."),
        Section::table("By family", Table::new(&family_head, family_rows).filterable()),
        Section::table("Every job", Table::new(&job_head, []).filled_from("data")).noted(cut_short),
    ];
    let period = own
        .overview
        .first
        .zip(own.overview.last)
        .map(|(first, last)| format!("{} to {}", first.monday(), last.sunday()));
    let data = Some(format!("[{}]", job_rows.collect::<Vec<_>>().join(",")));
    Page {
        title: format!("Jobs of {user}"),
        subtitle: period.unwrap_or("No jobs in this period".into()),
        root: None,
        footer: BLIND_SPOTS.into(),
        sections,
        data,
    }
    .render(wording.templates)
}
