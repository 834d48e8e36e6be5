//! The one page that a researcher gets of their own jobs.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::Value;

use super::json::{running_table, to_change};
use crate::model::text::{count, printable};
use crate::model::{Bytes, Calendar, Script, Shortage, Totals, Week};
use crate::report::advice::instructions::Instructions;
use crate::report::book::phrases::{OnOwnPage, Phrase, Remark};
use crate::report::book::wording::Wording;
use crate::report::document::chart::{Chart, Usage};
use crate::report::document::table::{Cell, Table};
use crate::report::document::{Document, Item, Section};
use crate::report::reading::inspect::{Inspection, OwnJob};
use crate::report::site::report::TREND;
use crate::report::tiles;
use crate::report::words::{cut_short, job_name, stem_name};

const WEEKS_DRAWN: i32 = 52;
const FAMILIES_LISTED: usize = 200;
const JOB_HEADINGS: [&str; 13] = [
    "Job",
    "Name",
    "State",
    "Ended",
    ">Hours",
    ">Cores",
    ">CPU used %",
    ">GiB held",
    ">GiB peak",
    ">GPUs",
    ">GPU used %",
    ">Idle core-hours",
    ">Idle GPU-hours",
];

/// `failures` are why some records could not be read.
pub fn page(
    user: &str,
    own: &Inspection,
    failures: &[String],
    wording: &Wording,
    calendar: &Calendar,
) -> Result<Document> {
    let mut families: Vec<_> = own.scripts.iter().collect();
    families.sort_by(|a, b| b.totals.idleness().total_cmp(&a.totals.idleness()));

    let name_clusters = own.has_several_clusters();
    let sections = vec![
        Section {
            urgent: true,
            ..Section::items(
                "Some jobs are missing from this page",
                failures.iter().map(Item::new).collect(),
            )
        },
        what_to_change(own, wording)?,
        in_this_period(own, wording),
        trend(own),
        Section::table("Running now", running_table(own)).noted(OnOwnPage::Running.phrase()),
        by_family(&families, name_clusters),
        every_job(own),
    ];
    let ends =
        || own.jobs.iter().filter_map(|job| job.record.end).map(|end| calendar.local(end).date());
    let period = match ends().min().zip(ends().max()) {
        Some((first, last)) => format!("Those that ended from {first} to {last}"),
        None => "No jobs in this period".into(),
    };

    // Each row becomes text at once, since there may be a great many.
    let mut jobs: Vec<_> = own.jobs.iter().rev().collect();
    jobs.sort_by(|a, b| b.idleness.total_cmp(&a.idleness));
    let rows =
        jobs.into_iter().map(|job| serde_json::to_string(&job_row(job, name_clusters, calendar)));
    let rows = rows.collect::<Result<Vec<_>, _>>()?;

    let mut page = Document::new(&format!("Jobs of {user}"), period, sections);
    page.footer = Remark::BlindSpots.phrase().into();
    page.data = Some(format!("[{}]", rows.join(",")));
    Ok(page)
}

fn what_to_change(own: &Inspection, wording: &Wording) -> Result<Section> {
    let findings = to_change(own);
    let count_of = |test: fn(&&Script) -> bool| own.scripts.iter().filter(test).count();
    let changed = count_of(|it| it.is_replaced && it.answer.calls_for_action());
    let outgrown = count_of(|it| it.is_outgrown && !it.is_replaced);

    let mut items = Vec::new();
    let to_do = own.scripts.iter().filter(|it| it.is_to_do());
    for (cluster, setback) in to_do.filter_map(|it| Some((&it.cluster, it.setback.as_ref()?))) {
        let short_of = if setback.shortage == Shortage::Memory { "memory" } else { "time" };
        let text = OnOwnPage::Setback.phrase_with(&[
            ("name", &stem_name(&setback.family)),
            ("cluster", cluster),
            ("what", &short_of),
        ]);
        items.extend(crate::report::advice::items::of_change(
            text,
            &Instructions::for_setback(setback),
            None,
        ));
    }
    for (finding, worded) in findings.iter().zip(wording.findings(&findings, 200)?) {
        let lead = format!("{} on {}, {}.", worded.title, worded.cluster, finding.week.dates());
        items.push(Item::leading(&lead, &worded.summary));
        let doubt = finding
            .caveat
            .map(|caveat| OnOwnPage::Caveat.phrase_with(&[("caveat", &caveat.phrase())]));
        items.extend(doubt.map(Item::new));
        items.extend(worded.families.iter().flat_map(crate::report::advice::items::of_family));
    }

    if items.is_empty() {
        let nothing = match own.totals() {
            Totals { jobs: 0, .. } => OnOwnPage::NoJobs,
            Totals { judged_jobs: 0, .. } => OnOwnPage::NotJudged,
            _ => OnOwnPage::Nothing,
        };
        items.push(Item::new(nothing.phrase()));
    }
    for (why, requests) in [(OnOwnPage::Changed, changed), (OnOwnPage::Outgrown, outgrown)] {
        if requests > 0 {
            items.push(Item::new(why.phrase_with(&[("requests", &count(requests, "request"))])));
        }
    }
    Ok(Section::items("What to change", items))
}

fn in_this_period(own: &Inspection, wording: &Wording) -> Section {
    if own.jobs.is_empty() {
        return Section::default();
    }
    let tiles = tiles::tiles(&own.totals(), wording.prices);
    Section { title: "In this period".into(), ..Section::tiles(tiles) }
}

/// On all clusters, with a gap where nothing ran.
fn trend(own: &Inspection) -> Section {
    let Some((first, last)) = own.overview.first.zip(own.overview.last) else {
        return Section::default();
    };
    let mut by_week = BTreeMap::<Week, Totals>::new();
    own.user_weeks
        .iter()
        .for_each(|(_, week)| by_week.entry(week.week).or_default().add(&week.totals));

    let bar = |week: Week| Usage {
        label: week.monday().format("%-d %b").to_string(),
        totals: by_week.get(&week).copied().unwrap_or_default(),
        message: None,
    };
    let bars: Vec<_> = first.max(last - (WEEKS_DRAWN - 1)).through(last).map(bar).collect();
    Section::charts(TREND, Chart::of_usage(&bars)).noted(OnOwnPage::Trend.phrase())
}

fn on_cluster(name: &str, cluster: &str, name_clusters: bool) -> String {
    if name_clusters { format!("{name} on {cluster}") } else { name.to_owned() }
}

fn by_family(families: &[&Script], name_clusters: bool) -> Section {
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
        ">Idle GPU-hours",
    ]);
    for family in families.iter().take(FAMILIES_LISTED) {
        let totals = &family.totals;
        table.add([
            Cell::text(on_cluster(&stem_name(&family.id.stem), &family.cluster, name_clusters)),
            Cell::amount(totals.jobs as f64),
            Cell::amount(family.id.size.cores.into()),
            Cell::share(totals.cpu_efficiency()),
            size(family.id.size.memory),
            size(family.peak),
            Cell::share(totals.memory_efficiency()),
            Cell::share(totals.gpu_efficiency()),
            Cell::amount(totals.idle_core_hours()),
            totals
                .gpu_efficiency()
                .map_or(Cell::unknown(), |_| Cell::amount(totals.idle_gpu_hours())),
        ]);
    }
    let note = [OnOwnPage::Families.phrase(), &cut_short(FAMILIES_LISTED, families.len(), "row")]
        .join(" ");
    Section::table("By family", table.filterable()).noted(note)
}

fn every_job(own: &Inspection) -> Section {
    let note =
        [OnOwnPage::Jobs.phrase(), &cut_short(own.jobs.len(), own.totals().jobs as usize, "job")]
            .join(" ");
    Section::table("Every job", Table::new(&JOB_HEADINGS).filled_from("data")).noted(note)
}

/// The values under [`JOB_HEADINGS`].
fn job_row(own: &OwnJob, name_clusters: bool, calendar: &Calendar) -> [Value; 13] {
    let job = &own.record;
    let tenths = |value: f64| (value * 10.0).round() / 10.0;
    let percent = |share: Option<f64>| share.map(|share| tenths(share * 100.0));
    let gib = |size: Option<Bytes>| size.map(|size| tenths(size.gib()));
    [
        printable(&on_cluster(&job.id, &job.cluster, name_clusters)).into(),
        job.name.as_deref().map(job_name).into(),
        job.state.name().into(),
        job.end.map(|end| calendar.show(end)).into(),
        tenths(job.elapsed_s.hours()).into(),
        job.cores.into(),
        percent(job.cpu_efficiency).into(),
        gib(job.mem_bytes).into(),
        gib(job.mem_peak_bytes).into(),
        job.gpus.filter(|gpus| *gpus > 0).into(),
        percent(job.gpu_util).into(),
        tenths(own.idle_core_hours).into(),
        own.idle_gpu_hours.map(tenths).into(),
    ]
}
