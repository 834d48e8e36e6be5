//! The one page that a researcher gets of their own jobs.

use anyhow::Result;
use serde_json::Value;

use super::chart::{Chart, Usage};
use super::page::{Item, Page, Section};
use super::usage;
use crate::analysis::inspect::{FamilyTotals, Inspection, JobRecord};
use crate::model::text::{count, printable};
use crate::model::{Bytes, Calendar};
use crate::view::phrases::{Phrase, Remark};
use crate::view::table::{Cell, Table};
use crate::view::wording::Wording;
use crate::view::words::{cut_short, job_name, stem_name};

const FAMILIES_DRAWN: usize = 5;
const FAMILIES_LISTED: usize = 200;
const JOB_HEADINGS: [&str; 10] = [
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

pub fn page(user: &str, own: &Inspection, wording: &Wording, calendar: &Calendar) -> Result<Page> {
    let mut families: Vec<_> = own.families.iter().collect();
    families.sort_by(|a, b| b.totals.idleness().total_cmp(&a.totals.idleness()));

    let sections = vec![
        Section::tiles(usage::tiles(&own.totals(), wording.prices)),
        latest_advice(own, wording)?,
        requested_against_used(&families),
        by_family(&families),
        every_job(own),
    ];
    let period = match own.overview.first.zip(own.overview.last) {
        Some((first, last)) => format!("{} to {}", first.monday(), last.sunday()),
        None => "No jobs in this period".into(),
    };

    // Each row becomes text at once, since there may be a great many.
    let rows =
        own.jobs.iter().rev().map(|job| serde_json::to_string(&job_row(&job.record, calendar)));
    let rows = rows.collect::<Result<Vec<_>, _>>()?;

    let mut page = Page::new(&format!("Jobs of {user}"), period, sections);
    page.footer = Remark::BlindSpots.phrase().into();
    page.data = Some(format!("[{}]", rows.join(",")));
    Ok(page)
}

fn latest_advice(own: &Inspection, wording: &Wording) -> Result<Section> {
    let Some((_, latest)) = own.user_weeks.iter().rfind(|(_, week)| !week.findings.is_empty())
    else {
        return Ok(Section::default());
    };
    let items = Item::of_findings(&wording.findings(&latest.findings, usize::MAX)?);
    Ok(Section::items(format!("What to change ({})", latest.week), items))
}

fn requested_against_used(families: &[&FamilyTotals]) -> Section {
    let mut bars = Vec::new();
    for family in families.iter().take(FAMILIES_DRAWN) {
        bars.push(Usage { label: stem_name(&family.family), totals: family.totals, message: None });
    }

    let note =
        "The families with the most left idle. A family is your jobs with one name and request.";
    Section::charts("Requested against used", Chart::of_usage(&bars)).noted(note)
}

fn by_family(families: &[&FamilyTotals]) -> Section {
    let size = |size: Option<Bytes>| {
        size.map_or(Cell::unknown(), |size| Cell::figure(size.gib(), size.to_string()))
    };

    let mut table = Table::new(&[
        "Family",
        ">Jobs",
        ">Cores",
        ">CPU used",
        ">Memory held",
        ">Largest peak",
        ">Memory used",
        ">GPU used",
        ">Idle core-hours",
    ]);
    for family in families.iter().take(FAMILIES_LISTED) {
        let totals = &family.totals;
        table.add([
            Cell::text(stem_name(&family.family)),
            Cell::amount(totals.jobs as f64),
            Cell::amount(family.cores.into()),
            Cell::share(totals.cpu_efficiency()),
            size(family.mem_bytes),
            size(family.mem_peak_bytes),
            Cell::share(totals.memory_efficiency()),
            Cell::share(totals.gpu_efficiency()),
            Cell::amount(totals.idle_core_hours()),
        ]);
    }
    Section::table("By family", table.filterable()).noted(cut_short(
        FAMILIES_LISTED,
        families.len(),
        "row",
    ))
}

fn every_job(own: &Inspection) -> Section {
    let section = Section::table("Every job", Table::new(&JOB_HEADINGS).filled_from("data"));
    if own.jobs.len() as u64 == own.totals().jobs {
        return section;
    }
    section.noted(format!("The first {} are listed.", count(own.jobs.len(), "job")))
}

/// The values under [`JOB_HEADINGS`].
fn job_row(job: &JobRecord, calendar: &Calendar) -> [Value; 10] {
    let tenths = |value: f64| (value * 10.0).round() / 10.0;
    let percent = |share: Option<f64>| share.map(|share| tenths(share * 100.0));
    let gib = |size: Option<Bytes>| size.map(|size| tenths(size.gib()));
    [
        printable(&job.id).into(),
        job.name.as_deref().map(job_name).into(),
        job.state.name().into(),
        job.end.map(|end| calendar.show(end)).into(),
        tenths(job.elapsed_s.hours()).into(),
        job.cores.into(),
        percent(job.cpu_efficiency).into(),
        gib(job.mem_bytes).into(),
        gib(job.mem_peak_bytes).into(),
        percent(job.gpu_util).into(),
    ]
}
