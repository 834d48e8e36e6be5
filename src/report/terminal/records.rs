//! What `jobs`, `stats` and `backtest` print.

use anyhow::Result;

use super::{Screen, Table, or_dash};
use crate::analysis::backtest::Backtest;
use crate::analysis::inspect::JobRecord;
use crate::analysis::stats::{Extreme, Row, Stats};
use crate::model::text::{amount, count, share};
use crate::model::{Calendar, Prices, Seconds};

pub fn job_table() -> Table {
    Table::new(&[
        "JOB",
        "USER",
        "STATE",
        ">RAN",
        ">CORES",
        ">CPU USED",
        ">MEMORY?",
        ">PEAK?",
        "NAME?",
        ">GPUS?",
        ">GPU USED?",
        "ENDED?",
        "PARTITION?",
    ])
}

pub fn job_row(job: &JobRecord, calendar: &Calendar) -> Vec<String> {
    vec![
        job.id.clone(),
        or_dash(job.user.as_ref()),
        job.state.to_string(),
        job.elapsed_s.to_string(),
        or_dash(job.cores),
        share(job.cpu_efficiency),
        or_dash(job.mem_bytes),
        or_dash(job.mem_peak_bytes),
        or_dash(job.name.as_deref().map(crate::notice::job_name)),
        or_dash(job.gpus.filter(|gpus| *gpus > 0)),
        share(job.gpu_util),
        or_dash(job.end.map(|end| calendar.show(end))),
        or_dash(job.partition.as_ref()),
    ]
}

pub fn stats(
    screen: &mut Screen,
    stats: &Stats,
    rows: &[Row],
    by: &str,
    prices: &Prices,
) -> Result<()> {
    let time = |seconds: Option<f64>| or_dash(seconds.and_then(Seconds::checked));
    let key = by.to_uppercase();
    let headings = [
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
    ];
    let cells = |row: &Row| {
        vec![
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
        ]
    };
    screen.table(&Table::new(&headings).with(rows.iter().map(cells)))?;
    screen.say(format!(
        "{} finished. What was used is of the {} of core-hours that were judged.",
        count(stats.totals.jobs, "job"),
        share(stats.totals.judged_share())
    ))?;

    let mut extremes = |title, heading, list: &[Extreme], show: &dyn Fn(f64) -> String| {
        let row = |job: &Extreme| {
            vec![
                job.id.clone(),
                job.user.clone(),
                show(job.amount),
                job.cores.to_string(),
                job.elapsed.to_string(),
                job.name.clone(),
            ]
        };
        if !list.is_empty() {
            screen.heading(title)?;
            screen.table(
                &Table::new(&["JOB", "USER", heading, ">CORES", ">RAN", "NAME?"])
                    .with(list.iter().map(row)),
            )?;
        }
        anyhow::Ok(())
    };
    extremes("Largest jobs", ">CORE-HOURS", &stats.largest, &amount)?;
    extremes("Longest queued", ">WAITED", &stats.longest_queued, &|seconds| time(Some(seconds)))
}

pub fn backtest(screen: &mut Screen, backtest: &Backtest) -> Result<()> {
    screen.title(format!("{} with a memory request and a peak", count(backtest.jobs, "job")))?;
    screen.say(format!(
        "Left out: {} that used more than they asked for.",
        count(backtest.over_own_request, "job")
    ))?;
    screen.line("")?;
    let exact = |part: Option<f64>, places: usize| {
        or_dash(part.map(|part| format!("{:.places$}%", part * 100.0 + 0.0)))
    };
    let rows = backtest.scores().into_iter().map(|score| {
        vec![
            score.advice.into(),
            score.part.into(),
            amount(score.jobs_advised as f64),
            exact(score.exceed_share, 2),
            exact(score.freed_share, 1),
        ]
    });
    screen.table(
        &Table::new(&["ADVICE", "PART OF LOG", ">JOBS ADVISED", ">WOULD EXCEED", ">WASTE FREED"])
            .with(rows),
    )?;
    screen.line("")?;
    screen.say(
        "Each week's jobs are held against advice from earlier weeks only. Waste freed is a share of all wasted GiB-hours, \
         and counts only jobs that would have survived. The last two methods are for comparison.",
    )?;
    if backtest.comparison_cut_short {
        screen.say(
            "The log has too many families to keep for those two, so they saw only its start.",
        )?;
    }
    Ok(())
}
