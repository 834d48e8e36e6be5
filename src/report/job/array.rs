//! An array under `job`: the spread of its tasks, and those that stand out.

use std::collections::BTreeMap;

use crate::model::text::{amount, count, percent, share};
use crate::model::{Bytes, Calendar, Exit, Seconds, State};
use crate::report::document::Document;
use crate::report::document::table::Table;
use crate::report::reading::inspect::JobRecord;
use crate::report::words::{self, job_name, or_dash};

const TASKS_LISTED: usize = 8;

/// A figure of a task: its name, how to get it, how to show it, and what was held of it.
struct Measure {
    name: &'static str,
    of: fn(&JobRecord) -> Option<f64>,
    show: fn(f64) -> String,
    held: fn(&JobRecord) -> Option<String>,
}

const MEASURES: [Measure; 4] = [
    Measure {
        name: "CPU used",
        of: |job| job.cpu_efficiency,
        show: percent,
        held: |job| job.physical_cores.map(|cores| count(cores, "core")),
    },
    Measure {
        name: "Memory peak",
        of: |job| job.mem_peak_bytes.map(|peak| peak.0 as f64),
        show: |bytes| or_dash(Bytes::checked(bytes)),
        held: |job| job.mem_bytes.map(|held| held.to_string()),
    },
    Measure {
        name: "GPU used",
        of: |job| job.gpu_util,
        show: percent,
        held: |job| job.gpus.filter(|gpus| *gpus > 0).map(|gpus| count(gpus, "GPU")),
    },
    Measure {
        name: "Time",
        of: |job| Some(job.elapsed_s.as_f64()),
        show: |seconds| or_dash(Seconds::checked(seconds)),
        held: |job| job.time_limit_s.map(|limit| limit.to_string()),
    },
];

impl Measure {
    /// The tasks that have this figure, least first.
    fn ranked<'j>(&self, tasks: &[&'j JobRecord]) -> Vec<(f64, &'j JobRecord)> {
        let mut ranked: Vec<_> =
            tasks.iter().filter_map(|task| Some(((self.of)(task)?, *task))).collect();
        ranked.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        ranked
    }
}

pub fn printout(id: &str, tasks: &[&JobRecord], calendar: &Calendar) -> Document {
    let mut endings = BTreeMap::<_, usize>::new();
    tasks.iter().for_each(|task| *endings.entry(ending_of(task)).or_default() += 1);
    let endings: Vec<_> = endings
        .into_iter()
        .map(|(how, tasks)| format!("{} {}", amount(tasks as f64), ending(how)))
        .collect();
    let name = tasks.iter().find_map(|task| task.name.as_deref()).map(|name| {
        format!(" \"{}\"", job_name(name.split_once('[').map_or(name, |(name, _index)| name)))
    });

    let mut out = Document::default();
    out.title(format!(
        "Job {id}{} of {}: {} ({})",
        name.unwrap_or_default(),
        or_dash(tasks.iter().find_map(|task| task.user.as_ref())),
        count(tasks.len(), "task"),
        endings.join(", ")
    ));
    let mut ended = tasks.to_vec();
    ended.retain(|task| task.end.is_some() && task.state != State::NeverStarted);
    let Some(last) = ended.iter().filter_map(|task| task.end).max() else { return out };
    out.say(format!("The latest ended {}.", calendar.show(last)));
    out.table(spread(&ended));

    let listed = if ended.len() <= TASKS_LISTED { ended.clone() } else { standing_out(&ended) };
    out.blank();
    if listed.len() < ended.len() {
        out.say(format!(
            "{} of the {} that have ended, to show each extreme and way of ending; --csv lists them all.",
            listed.len(),
            amount(ended.len() as f64)
        ));
    }
    out.table(each(&listed));
    out
}

/// The exit of a task that completed says nothing more.
fn ending_of(task: &JobRecord) -> (State, Option<Exit>) {
    (task.state, task.exit.filter(|exit| *exit != Exit::Code(0)))
}

fn ending((state, exit): (State, Option<Exit>)) -> String {
    exit.map_or(state.to_string(), |exit| format!("{state} with {}", words::exit(exit)))
}

fn spread(tasks: &[&JobRecord]) -> Table {
    let mut table = Table::new(&["", ">LEAST", ">MEDIAN", ">MOST", "EACH HELD"]);
    for measure in MEASURES {
        let ranked = measure.ranked(tasks);
        let mut held: Vec<_> = tasks.iter().filter_map(|task| (measure.held)(task)).collect();
        held.dedup();
        if ranked.is_empty() && held.is_empty() {
            continue;
        }

        let figure = |at: usize| ranked.get(at).map(|(figure, _)| *figure);
        let last = ranked.len().saturating_sub(1);
        let median =
            figure(last / 2).zip(figure(last.div_ceil(2))).map(|(low, high)| low.midpoint(high));
        let [least, median, most] =
            [figure(0), median, figure(last)].map(|figure| or_dash(figure.map(measure.show)));
        let held = if held.len() > 1 { "various".into() } else { or_dash(held.first()) };
        table.add([measure.name.into(), least, median, most, held]);
    }
    table
}

/// One of each way of ending badly, and then those at the ends of each spread.
fn standing_out<'j>(tasks: &[&'j JobRecord]) -> Vec<&'j JobRecord> {
    let went_wrong = tasks.iter().rev().filter(|task| task.state != State::Completed);
    let by_ending: BTreeMap<_, _> = went_wrong.map(|task| (ending_of(task), *task)).collect();
    let ends = MEASURES.iter().flat_map(|measure| {
        let ranked = measure.ranked(tasks);
        let ends = ranked.first().zip(ranked.last()).filter(|(least, most)| least.0 < most.0);
        ends.map(|(least, most)| [most.1, least.1]).into_iter().flatten()
    });

    let mut chosen = Vec::<&JobRecord>::new();
    for task in by_ending.into_values().chain(ends).chain(tasks.first().copied()) {
        if chosen.len() < TASKS_LISTED && !chosen.iter().any(|known| std::ptr::eq(*known, task)) {
            chosen.push(task);
        }
    }
    chosen
}

fn each(tasks: &[&JobRecord]) -> Table {
    let mut table =
        Table::new(&["TASK", "ENDED", ">CPU USED", ">MEMORY PEAK", ">GPU USED?", ">TIME"]);
    for task in tasks {
        table.add([
            task.id.clone(),
            ending(ending_of(task)),
            share(task.cpu_efficiency),
            or_dash(task.mem_peak_bytes),
            share(task.gpu_util),
            task.elapsed_s.to_string(),
        ]);
    }
    table
}
