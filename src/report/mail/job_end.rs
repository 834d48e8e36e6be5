//! The mail that someone asked Slurm for: a report on a job that has ended, or a summary of many.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::message::{Mail, Reader};
use crate::model::text::{printable, shortened};
use crate::model::{Bytes, Exit, Kind, Script, Seconds, Setback, Shortage, State};
use crate::report::advice::paste::Paste;
use crate::report::advice::{Detail, Entry, Topic, Writer};
use crate::report::book::Book;
use crate::report::book::wording::Wording;
use crate::report::document::table::Cell;
use crate::report::document::{Block, Item, Section};
use crate::report::job::ending::ending;
use crate::report::reading::inspect::JobRecord;

/// What a letter's 130 words leave beside the greeting, the figures and the closing.
const WORDS_OF_ADVICE: usize = 70;
const JOBS_LISTED: usize = 8;
const SUBJECTS_LISTED: usize = 3;
const TASKS_NAMED: usize = 3;
const ENDINGS_LISTED: usize = 4;
const LONGEST_SUBJECT: usize = 150;

pub enum News<'a> {
    /// Slurm's subject, to which we can add nothing.
    PassedOn(&'a str),
    /// One job, or the tasks of an array.
    Ended {
        id: String,
        runs: Vec<&'a JobRecord>,
        counsel: Counsel,
    },
    Many {
        runs: Vec<&'a JobRecord>,
        passed_on: Vec<&'a str>,
    },
}

/// What is said beyond the figures.
#[derive(Default)]
pub enum Counsel {
    #[default]
    Nothing,
    Answer(Box<Script>),
    Died(Death),
}

pub enum Death {
    /// The runs with these ids lacked memory or time. It is not certain if they only failed with their memory full.
    RanShort {
        ids: Vec<String>,
        is_certain: bool,
        setback: Box<Setback>,
    },
    /// It reached its time limit and had done next to nothing.
    Hung,
    StepOutOfMemory,
}

pub fn job_end<'a>(reader: Reader, news: &News, wording: &Wording<'a>) -> Mail<'a> {
    let book = wording.book;
    let (own, content) = match news {
        News::PassedOn(subject) => {
            (json!({ "notice": shortened(subject, LONGEST_SUBJECT) }), Vec::new())
        }
        News::Ended { id, runs, counsel } => report(id, runs, counsel, book),
        News::Many { runs, passed_on } => summary(runs, passed_on, book),
    };
    with_variables(reader, own, content, wording)
}

/// A site's template may use any variable in any case.
fn with_variables<'a>(
    reader: Reader,
    own: Value,
    content: Vec<Section>,
    wording: &Wording<'a>,
) -> Mail<'a> {
    let mut all = json!({
        "notice": null, "id": null, "script": null, "cluster": null, "runs": 0, "endings": [],
        "is_array": false, "never_started": false, "gist": null, "lacked": null, "lacking": 0,
        "is_certain": true, "has_lines": false, "hung": false, "is_summary": false,
        "figures": figures(&[], wording.book),
        "tasks": [], "left_out": 0, "notices": [], "more_notices": 0,
    });
    if let (Some(all), Value::Object(own)) = (all.as_object_mut(), own) {
        all.extend(own);
    }
    Mail { content, ..Mail::to(reader, Kind::JobEnd, wording, all) }
}

/// About a made-up job.
pub(super) fn sample<'a>(reader: Reader, setback: Setback, wording: &Wording<'a>) -> Mail<'a> {
    let request = &setback.request;
    let elapsed_s = Seconds(7200);
    let job = JobRecord {
        cluster: "tiger".into(),
        id: "4711".into(),
        name: Some(setback.name.clone()),
        state: State::OutOfMemory,
        elapsed_s,
        time_limit_s: request.time_limit,
        physical_cores: Some(request.cores),
        cpu_s: Some(0.9 * f64::from(request.cores) * elapsed_s.as_f64()),
        mem_bytes: request.memory,
        mem_peak_bytes: request.memory,
        ..JobRecord::default()
    };
    let death =
        Death::RanShort { ids: vec![job.id.clone()], is_certain: true, setback: Box::new(setback) };
    let news = News::Ended { id: job.id.clone(), runs: vec![&job], counsel: Counsel::Died(death) };
    job_end(reader, &news, wording)
}

fn report(id: &str, runs: &[&JobRecord], counsel: &Counsel, book: &Book) -> (Value, Vec<Section>) {
    let (all, runs) = (runs.len(), &started(runs)[..]);
    let name = |job: &&JobRecord| {
        Writer::in_full(book).name(&job.family, job.name.as_deref().unwrap_or_default())
    };
    let mut variables = json!({
        "id": printable(id),
        "script": runs.first().map(name),
        "cluster": runs.first().map(|job| printable(&job.cluster)),
        "runs": runs.len(),
        "is_array": all > 1,
        "never_started": all > runs.len(),
        "endings": endings(runs, all > 1, book),
        "figures": figures(runs, book),
    });
    let items = match counsel {
        Counsel::Nothing => Vec::new(),
        Counsel::Answer(script) => {
            let entry = entry_that_fits(script, book);
            variables["gist"] = json!(entry.as_ref().map(|entry| &entry.gist));
            variables["fixable"] = json!(entry.as_ref().is_some_and(|entry| entry.is_fixable));
            entry.map(Entry::items).unwrap_or_default()
        }
        Counsel::Died(Death::Hung) => {
            variables["hung"] = json!(true);
            Vec::new()
        }
        Counsel::Died(Death::StepOutOfMemory) => {
            vec![Item::new(book.words("verdict.step-out-of-memory"))]
        }
        Counsel::Died(Death::RanShort { ids, is_certain, setback }) => {
            let Paste { place, lines, remove, cautions, .. } = Paste::for_setback(setback, book);
            let memory = setback.shortage == Shortage::Memory;
            variables["lacked"] = json!(if memory { "memory" } else { "time" });
            variables["lacking"] = json!(ids.len());
            variables["tasks"] = json!(Vec::from_iter(ids.iter().take(TASKS_NAMED)));
            variables["is_certain"] = json!(is_certain);
            variables["has_lines"] = json!(!lines.is_empty());

            let after = Vec::from_iter(remove.into_iter().chain(cautions)).join(" ");
            let items = [Item { code: lines, ..Item::new(place) }, Item::new(after)];
            items.into_iter().filter(|item| !item.text.is_empty()).collect()
        }
    };
    (variables, vec![Section::items("", items)])
}

/// One record stands for any number of tasks that never started, so those cannot be counted.
fn started<'j>(runs: &[&'j JobRecord]) -> Vec<&'j JobRecord> {
    runs.iter().copied().filter(|job| job.state != State::NeverStarted).collect()
}

fn entry_that_fits(script: &Script, book: &Book) -> Option<Entry> {
    let with = |detail| {
        let writer = Writer { book, detail, names_logins: false, offers_fix: true };
        match &script.setback {
            Some(setback) => Some(writer.setback(&script.cluster, setback, false)),
            None => writer.entries(&Topic::all_in(&script.reasons)).into_iter().next(),
        }
    };
    let fits = |detail: &Detail| {
        let items = with(*detail).map(Entry::items).unwrap_or_default();
        items.iter().flat_map(|item| item.text.split_whitespace()).count() <= WORDS_OF_ADVICE
    };
    with([Detail::Letter, Detail::Short].into_iter().find(fits).unwrap_or(Detail::Least))
}

/// With many exit codes, only the states are told apart.
fn endings(runs: &[&JobRecord], is_counted: bool, book: &Book) -> Vec<String> {
    let counts = |with_exits: bool| {
        let mut counts = BTreeMap::<_, usize>::new();
        for job in runs {
            let exit = job.exit.filter(|exit| with_exits && *exit != Exit::Code(0));
            *counts.entry((job.state, exit)).or_default() += 1;
        }
        counts
    };
    let word = |((state, exit), runs): (_, usize)| match ending(state, exit, book) {
        ending if is_counted => format!("{} {ending}", book.grammar.number(runs as f64)),
        ending => ending,
    };
    counts(counts(true).len() <= ENDINGS_LISTED).into_iter().map(word).collect()
}

/// In words, and each of the run that used the most.
fn figures(runs: &[&JobRecord], book: &Book) -> Value {
    let most = |of: fn(&JobRecord) -> Option<f64>| {
        let figure = |job: &JobRecord| of(job).unwrap_or(-1.0);
        runs.iter().copied().max_by(|a, b| figure(a).total_cmp(&figure(b)))
    };
    let held = |amount: String| book.say("job.held", json!({ "amount": amount }));

    let cpu = most(JobRecord::busy_cores).map(|job| {
        let cores = book.counting("amount.cores", job.physical_cores.unwrap_or(0));
        let threads = job.cores.filter(|_| job.cores > job.physical_cores);
        let with_threads = json!({ "cores": job.physical_cores.unwrap_or(0), "threads": threads });
        match job.busy_cores() {
            Some(busy) => book.say(
                "job.busy",
                json!({ "busy": busy, "cores": book.say("job.cores", with_threads) }),
            ),
            None => held(cores),
        }
    });
    let memory = most(|job| job.mem_peak_bytes.map(Bytes::gib)).and_then(|job| {
        let key = match (job.mem_peak_bytes, job.mem_bytes) {
            (Some(_), Some(_)) if job.is_full_of_cache => "job.peak-of-cache",
            (Some(_), Some(_)) => "job.peak",
            (Some(_), None) => "job.peak-alone",
            (None, size) => return size.map(|size| held(book.grammar.size(size))),
        };
        Some(book.say(key, json!({ "peak": job.mem_peak_bytes, "held": job.mem_bytes })))
    });
    let gpu = most(|job| job.gpu_util).and_then(|job| {
        let gpus = held(book.counting("amount.gpus", job.gpus.filter(|gpus| *gpus > 0)?));
        let used = job.gpu_util.map_or(book.label("unmeasured"), |it| book.grammar.percent(it));
        Some(format!("{used} ({gpus})"))
    });
    let time = most(|job| Some(job.elapsed_s.as_f64())).map(|job| {
        book.say("job.time", json!({ "ran": job.elapsed_s, "limit": job.time_limit_s }))
    });

    json!({ "cpu": cpu, "memory": memory, "gpu": gpu, "time": time })
}

/// Those that went wrong come first.
fn summary(runs: &[&JobRecord], passed_on: &[&str], book: &Book) -> (Value, Vec<Section>) {
    let runs = &started(runs)[..];
    let mut listed = runs.to_vec();
    listed
        .sort_by_key(|job| (job.state == State::Completed, job.state == State::Cancelled, &job.id));
    listed.truncate(JOBS_LISTED);
    let mut table = book.table(&["job", "name", "ended", ">cpu-used", ">peak", ">time"]);
    for job in &listed {
        table.add([
            Cell::text(&job.id),
            Cell::text(shortened(job.name.as_deref().unwrap_or_default(), 16)),
            Cell::text(ending(job.state, None, book)),
            book.share_cell(job.cpu_efficiency),
            book.size_cell(job.mem_peak_bytes),
            book.time_cell(Some(job.elapsed_s)),
        ]);
    }
    let mut section = Section::items("", Vec::new());
    section.blocks.extend((!listed.is_empty()).then_some(Block::Table(table)));

    let notices = passed_on.iter().take(SUBJECTS_LISTED);
    let variables = json!({
        "is_summary": true,
        "runs": runs.len(),
        "endings": endings(runs, true, book),
        "left_out": runs.len() - listed.len(),
        "notices": Vec::from_iter(notices.map(|subject| shortened(subject, LONGEST_SUBJECT))),
        "more_notices": passed_on.len().saturating_sub(SUBJECTS_LISTED),
    });
    (variables, vec![section])
}
