//! `stats`.

use super::figures::{Extreme, Row, Stats};
use crate::model::text::{amount, count, share};
use crate::model::{Prices, Seconds};
use crate::report::document::Document;
use crate::report::document::table::Table;
use crate::report::words::or_dash;

pub fn printout(stats: &Stats, rows: &[Row], by: &str, prices: &Prices) -> Document {
    let mut out = Document::default();
    out.table(table(rows, by, prices));
    out.say(format!(
        "{} finished. What was used is of the {} of core-hours that were judged.",
        count(stats.totals.jobs, "job"),
        share(stats.totals.judged_share())
    ));

    if !stats.largest.is_empty() {
        out.heading("Largest jobs");
        out.table(extremes(&stats.largest, ">CORE-HOURS", amount));
    }
    if !stats.longest_queued.is_empty() {
        out.heading("Longest queued");
        out.table(extremes(&stats.longest_queued, ">WAITED", |seconds| time(Some(seconds))));
    }
    out
}

fn time(seconds: Option<f64>) -> String {
    or_dash(seconds.and_then(Seconds::checked))
}

fn table(rows: &[Row], by: &str, prices: &Prices) -> Table {
    let key = by.to_uppercase();
    let mut table = Table::new(&[
        key.trim_start_matches('>').trim_end_matches('?'),
        ">JOBS",
        ">CORE-HOURS",
        ">MEAN RUN",
        ">MEAN WAIT?",
        ">CPU USED?",
        ">FAILED?",
        ">COST?",
        ">UNUSED?",
        ">MEAN CORES?",
        ">MEM USED?",
        ">GPU USED?",
        ">P50 RUN?",
        ">P90 RUN?",
        ">P90 WAIT?",
        ">KWH?",
    ]);
    for row in rows {
        table.add([
            row.key.clone().unwrap_or("(none)".into()),
            amount(row.jobs as f64),
            amount(row.core_hours),
            time(row.mean_elapsed_s),
            time(row.mean_wait_s),
            share(row.cpu_efficiency),
            amount(row.failed as f64),
            or_dash(row.cost.map(|cost| prices.show(cost))),
            or_dash(row.unused_cost.map(|cost| prices.show(cost))),
            amount(row.mean_cores),
            share(row.mem_efficiency),
            share(row.gpu_efficiency),
            or_dash(row.median_elapsed_s.map(Seconds)),
            or_dash(row.p90_elapsed_s.map(Seconds)),
            or_dash(row.p90_wait_s.map(Seconds)),
            or_dash(row.energy_kwh.map(amount)),
        ]);
    }
    table
}

fn extremes(jobs: &[Extreme], heading: &str, show: fn(f64) -> String) -> Table {
    let mut table = Table::new(&["JOB", "USER", heading, ">CORES", ">RAN", "NAME?"]);
    for job in jobs {
        table.add([
            job.id.clone(),
            job.user.clone(),
            show(job.amount),
            job.cores.to_string(),
            job.elapsed.to_string(),
            job.name.clone(),
        ]);
    }
    table
}
