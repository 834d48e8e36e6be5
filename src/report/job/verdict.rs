//! One sentence on the jobs under an id.

use serde_json::json;

use crate::model::{Answer, NotJudged, State};
use crate::report::advice::{Topic, Writer};
use crate::report::book::Book;
use crate::report::reading::inspect::Inspection;
use crate::report::watch::what_was_seen;

pub fn verdict(found: &Inspection, book: &Book) -> String {
    let entries = Writer::in_full(book).entries(&Topic::all_in(found.reasons()));
    match entries.first() {
        Some(entry) => {
            let first =
                json!({ "name": entry.name, "what": entry.gist, "others": entries.len() - 1 });
            book.say("letter.gist", first) + "."
        }
        None => without_advice(found, book),
    }
}

/// For jobs whose script has nothing to change.
pub fn without_advice(found: &Inspection, book: &Book) -> String {
    if let Some(idle) = &found.idle {
        return format!("{} {}", book.words("verdict.idle"), what_was_seen(idle, book));
    }
    let jobs = found.records();
    let in_state = |state| jobs.iter().filter(move |job| job.state == state);
    let are_most = |count: usize| count * 2 >= jobs.len();

    for (state, most, some) in [
        (State::OutOfMemory, "verdict.out-of-memory", "verdict.some-out-of-memory"),
        (State::Timeout, "verdict.timeout", "verdict.some-timeout"),
    ] {
        match in_state(state).count() {
            0 => {}
            tasks if are_most(tasks) => return book.words(most),
            tasks => return book.counting(some, tasks),
        }
    }

    let none_judged = jobs.iter().all(|job| {
        job.not_judged.is_some() || job.end.is_none() || job.state == State::NeverStarted
    });
    let reason = jobs.iter().find_map(|job| job.not_judged);
    let has_too_little = found.scripts.iter().all(|it| it.answer == Answer::TooLittleToGoOn);
    let key = match reason {
        _ if are_most(in_state(State::Failed).filter(|job| job.ran_out_of_memory).count()) => {
            "verdict.near-its-memory"
        }
        Some(NotJudged::StepOutOfMemory) if none_judged => "verdict.step-out-of-memory",
        _ if found.scripts.iter().any(|script| script.is_outgrown) => "verdict.outgrown",
        Some(_) if none_judged => "verdict.not-judged",
        None if in_state(State::Running).count() > 0 => "verdict.running",
        None if none_judged && in_state(State::Pending).count() > 0 => "verdict.pending",
        None if none_judged => "verdict.never-started",
        _ if are_most(in_state(State::Failed).count()) => "verdict.failed",
        // Of a name that has run since, only the later requests are published.
        _ if found.published_at.is_some() && found.scripts.is_empty() => "script.replaced",
        _ if has_too_little => "verdict.too-little",
        _ if jobs.iter().any(|job| job.gpus > Some(0) && job.gpu_util.is_none()) => {
            return format!(
                "{} {}",
                book.words("me.nothing-too-large"),
                book.words("verdict.gpus-unread")
            );
        }
        _ => "verdict.fine",
    };
    book.say(key, json!({ "reason": reason.map(|it| book.words(&format!("not-judged.{it}"))) }))
}
