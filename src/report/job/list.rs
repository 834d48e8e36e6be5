//! `jobs`.

use crate::model::Calendar;
use crate::model::text::share;
use crate::report::document::table::Table;
use crate::report::reading::inspect::JobRecord;
use crate::report::words::{job_name, or_dash};

pub fn empty_table() -> Table {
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

pub fn row(job: &JobRecord, calendar: &Calendar) -> Vec<String> {
    vec![
        job.id.clone(),
        or_dash(job.user.as_ref()),
        job.state.to_string(),
        job.elapsed_s.to_string(),
        or_dash(job.cores),
        share(job.cpu_efficiency),
        or_dash(job.mem_bytes),
        or_dash(job.mem_peak_bytes),
        or_dash(job.name.as_deref().map(job_name)),
        or_dash(job.gpus.filter(|gpus| *gpus > 0)),
        share(job.gpu_util),
        or_dash(job.end.map(|end| calendar.show(end))),
        or_dash(job.partition.as_ref()),
    ]
}
