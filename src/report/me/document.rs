//! `me`.

use anyhow::Result;

use super::json::{running_table, to_change};
use crate::model::text::{amount, count, percent, share};
use crate::model::{Standing, UserWeek};
use crate::report::advice::terminal::advice;
use crate::report::book::phrases::{Phrase, Remark, Threshold};
use crate::report::book::wording::Wording;
use crate::report::document::Document;
use crate::report::document::table::Table;
use crate::report::reading::inspect::{Inspection, OwnJob};
use crate::report::usage;
use crate::report::words::{self, job_name, or_dash, quantity, stem_name};

const SHOWN: usize = 5;
const RUNNING_SHOWN: usize = 10;
const WEEKS_IN_FULL: usize = 4;

pub fn printout(user: &str, own: &Inspection, wording: &Wording) -> Result<Document> {
    let Some((first, last)) = own.overview.first.zip(own.overview.last) else {
        let text =
            format!("No job of {user} ended in this period. Try --week, or --from and --to.");
        let mut out = Document::saying(text);
        running(&mut out, own);
        return Ok(out);
    };

    let totals = own.totals();
    let mut out = Document::default();
    out.title(format!(
        "{user}, {}: {}, {} core-hours",
        words::weeks(first, last),
        count(totals.jobs, "job"),
        amount(totals.core_hours)
    ));
    usage::bars(&mut out, &totals);
    usage::judged(&mut out, &own.overview.summary);

    let findings = to_change(own);
    for (finding, worded) in findings.iter().zip(wording.findings(&findings, 20)?) {
        out.blank();
        out.say(format!("{}: {}", worded.title, worded.summary));
        advice(&mut out, finding, &worded);
    }

    let left_out = own.user_weeks.len().saturating_sub(WEEKS_IN_FULL);
    for (cluster, week) in &own.user_weeks[left_out..] {
        one_week(&mut out, cluster, week);
    }
    if left_out > 0 {
        out.say(format!(
            "Only the last {WEEKS_IN_FULL} weeks are shown in full; --week picks another."
        ));
    }

    let families = idlest_families(own);
    if !families.is_empty() {
        out.heading(format!("Your families of jobs with the most left idle ({SHOWN} at most)"));
        out.table(families);
        out.heading("Your jobs with the most left idle");
        out.table(idlest_jobs(own));
    }

    running(&mut out, own);
    notes(&mut out, own);
    Ok(out)
}

fn one_week(out: &mut Document, cluster: &str, week: &UserWeek) {
    out.heading(format!("{} on {cluster}: {}", week.week, count(week.findings.len(), "finding")));

    let mut table = Table::new(&["RULE", ">YOUR WASTE", ">THRESHOLD", ">HOW NEAR?", "VERDICT"]);
    for standing in &week.standings {
        let nearness =
            (standing.min_waste > 0.0).then(|| percent(standing.waste / standing.min_waste));
        table.add([
            standing.rule.to_owned(),
            quantity(standing.waste, standing.unit),
            amount(standing.min_waste),
            or_dash(nearness),
            verdict(standing, week),
        ]);
    }
    out.table(table);
}

fn verdict(standing: &Standing, week: &UserWeek) -> String {
    let reached_floor = standing.waste >= standing.min_waste && standing.waste > 0.0;
    let finding = week.findings.iter().find(|finding| finding.rule == standing.rule);

    let verdict = match finding {
        Some(_) => Threshold::Over,
        None if reached_floor => Threshold::SmallShare,
        None => Threshold::Under,
    };
    verdict.phrase_with(&[("action", &finding.map_or("", |finding| finding.action.phrase()))])
}

fn idlest_families(own: &Inspection) -> Table {
    let mut families: Vec<_> =
        own.scripts.iter().filter(|family| family.totals.idleness() > 0.0).collect();
    families.sort_by(|a, b| b.totals.idleness().total_cmp(&a.totals.idleness()));

    let mut table = Table::new(&[
        "FAMILY",
        ">JOBS",
        ">CORES",
        ">CPU USED",
        ">MEMORY",
        ">LARGEST PEAK",
        ">GPU USED?",
    ]);
    for family in families.iter().take(SHOWN) {
        table.add([
            stem_name(&family.id.stem),
            amount(family.totals.jobs as f64),
            family.id.size.cores.to_string(),
            share(family.totals.cpu_efficiency()),
            or_dash(family.id.size.memory),
            or_dash(family.peak),
            share(family.totals.gpu_efficiency()),
        ]);
    }
    table
}

fn idlest_jobs(own: &Inspection) -> Table {
    let mut jobs: Vec<_> = own.jobs.iter().filter(|job| job.idleness > 0.0).collect();
    jobs.sort_by(|a, b| b.idleness.total_cmp(&a.idleness));

    let mut table = Table::new(&[
        "JOB",
        "NAME?",
        ">RAN",
        ">CORES",
        ">CPU USED",
        ">MEMORY",
        ">PEAK",
        ">GPU USED?",
    ]);
    for OwnJob { record: job, .. } in jobs.into_iter().take(SHOWN) {
        table.add([
            job.id.clone(),
            or_dash(job.name.as_deref().map(job_name)),
            job.elapsed_s.to_string(),
            or_dash(job.cores),
            share(job.cpu_efficiency),
            or_dash(job.mem_bytes),
            or_dash(job.mem_peak_bytes),
            share(job.gpu_util),
        ]);
    }
    table
}

fn running(out: &mut Document, own: &Inspection) {
    let mut table = running_table(own);
    table.rows.truncate(RUNNING_SHOWN);
    if !table.is_empty() {
        out.heading("Running now");
        out.table(table);
    }
    if own.running.len() > RUNNING_SHOWN {
        out.say(words::cut_short(RUNNING_SHOWN, own.running.len(), "job"));
    }
}

fn notes(out: &mut Document, own: &Inspection) {
    out.heading("Notes");
    for note in words::overview_notes(&own.overview) {
        // The rest says how to supply what a rule lacks, which is for administrators.
        let first_sentence = note.split(". ").next().unwrap_or(&note);
        out.item("- ", format!("{first_sentence}."));
    }
    out.item("- ", Remark::BlindSpots.phrase());
    out.item("- ", "`jobaudit job ID` shows one job, and `jobaudit me --html jobs.html` makes a page to explore.");
}
