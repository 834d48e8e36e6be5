//! An array under `job`: the spread of its tasks, and those that stand out.

use std::collections::BTreeMap;

use serde_json::json;

use super::ending::ending;
use crate::model::text::shortened;
use crate::model::{Bytes, Calendar, Exit, Seconds, State};
use crate::report::book::Book;
use crate::report::document::Document;
use crate::report::document::table::{Cell, Table};
use crate::report::reading::inspect::JobRecord;
use crate::report::words::or_dash;

const TASKS_LISTED: usize = 8;

/// A figure of a task: its label, how to get it, how to show it, and what was held of it.
struct Measure {
    label: &'static str,
    of: fn(&JobRecord) -> Option<f64>,
    show: fn(&Book, Option<f64>) -> Cell,
    held: fn(&Book, &JobRecord) -> Option<String>,
}

const MEASURES: [Measure; 4] = [
    Measure {
        label: "cpu-used",
        of: |job| job.cpu_efficiency,
        show: Book::share_cell,
        held: |book, job| job.physical_cores.map(|cores| book.counting("amount.cores", cores)),
    },
    Measure {
        label: "peak",
        of: |job| job.mem_peak_bytes.map(|peak| peak.0 as f64),
        show: |book, bytes| book.size_cell(bytes.and_then(Bytes::checked)),
        held: |book, job| job.mem_bytes.map(|held| book.grammar.size(held)),
    },
    Measure {
        label: "gpu-used",
        of: |job| job.gpu_util,
        show: Book::share_cell,
        held: |book, job| {
            job.gpus.filter(|gpus| *gpus > 0).map(|it| book.counting("amount.gpus", it))
        },
    },
    Measure {
        label: "time",
        of: |job| Some(job.elapsed_s.as_f64()),
        show: |book, seconds| book.time_cell(seconds.and_then(Seconds::checked)),
        held: |book, job| job.time_limit_s.map(|limit| book.grammar.time(limit)),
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

pub fn add(out: &mut Document, id: &str, tasks: &[&JobRecord], calendar: &Calendar, book: &Book) {
    let mut endings = BTreeMap::<_, usize>::new();
    tasks.iter().for_each(|task| *endings.entry(ending_of(task)).or_default() += 1);
    let counted = |((state, exit), tasks): (_, usize)| {
        format!("{} {}", book.grammar.number(tasks as f64), ending(state, exit, book))
    };
    let name = tasks.iter().find_map(|task| task.name.as_deref());
    let title = json!({
        "id": id,
        "name": name.map(|name| shortened(name.split_once('[').map_or(name, |(name, _index)| name), 80)),
        "user": tasks.iter().find_map(|task| task.user.as_ref()),
        "n": tasks.len(),
        "endings": Vec::from_iter(endings.into_iter().map(counted)),
    });
    out.heading(book.say("job.array", title));

    let mut ended = tasks.to_vec();
    ended.retain(|task| task.end.is_some() && task.state != State::NeverStarted);
    let Some(last) = ended.iter().filter_map(|task| task.end).max() else { return };
    out.say(book.say("job.latest", json!({ "ended": calendar.show(last) })));
    out.table(spread(&ended, book));

    let listed = if ended.len() <= TASKS_LISTED { ended.clone() } else { standing_out(&ended) };
    out.blank();
    if listed.len() < ended.len() {
        out.say(book.say("job.some-tasks", json!({ "shown": listed.len(), "all": ended.len() })));
    }
    out.table(each(&listed, book));
}

/// The exit of a task that completed says nothing more.
fn ending_of(task: &JobRecord) -> (State, Option<Exit>) {
    (task.state, task.exit.filter(|exit| *exit != Exit::Code(0)))
}

fn spread(tasks: &[&JobRecord], book: &Book) -> Table {
    let mut table = book.table(&["", ">least", ">median", ">most", "each-held"]);
    for measure in MEASURES {
        let ranked = measure.ranked(tasks);
        let mut held: Vec<_> = tasks.iter().filter_map(|task| (measure.held)(book, task)).collect();
        held.dedup();
        if ranked.is_empty() && held.is_empty() {
            continue;
        }

        let figure = |at: usize| ranked.get(at).map(|(figure, _)| *figure);
        let last = ranked.len().saturating_sub(1);
        let median =
            figure(last / 2).zip(figure(last.div_ceil(2))).map(|(low, high)| low.midpoint(high));
        let [least, median, most] =
            [figure(0), median, figure(last)].map(|figure| (measure.show)(book, figure));
        let held = if held.len() > 1 { book.words("job.various") } else { or_dash(held.first()) };
        table.add([book.label(measure.label).into(), least, median, most, held.into()]);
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

fn each(tasks: &[&JobRecord], book: &Book) -> Table {
    let mut table = book.table(&["task", "ended", ">cpu-used", ">peak", ">gpu-used?", ">time"]);
    for task in tasks {
        table.add([
            Cell::text(&task.id),
            Cell::text(ending(task.state, task.exit, book)),
            book.share_cell(task.cpu_efficiency),
            book.size_cell(task.mem_peak_bytes),
            book.share_cell(task.gpu_util),
            book.time_cell(Some(task.elapsed_s)),
        ]);
    }
    table
}
