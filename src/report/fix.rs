//! What `fix` says beside its diff.

use serde_json::json;

use super::advice::{Topic, Writer, remarks};
use super::book::Book;
use crate::model::{Advice, Answer, Script, text};
use crate::script::Fixed;

/// Where there is no edit that directives can carry out.
pub fn nothing_to_edit(
    path: &str,
    job: &str,
    standing: Option<&Script>,
    book: &Book,
) -> Vec<String> {
    let topics = Topic::all_in(standing.iter().flat_map(|script| &script.reasons));
    let entries = Writer::in_full(book).entries(&topics);
    let mut all = Vec::from_iter(entries.into_iter().map(|entry| {
        if entry.lines.is_empty() {
            format!("{} {}", entry.facts, entry.after.join(" "))
        } else {
            entry.facts
        }
    }));
    let key = match standing.map(|script| &script.answer) {
        Some(Answer::Fine) => "fix.fine",
        Some(Answer::Edit(_) | Answer::Question(_)) => "fix.no-edit",
        Some(Answer::TooLittleToGoOn) | None => "fix.too-little",
    };
    all.push(book.say(key, json!({ "path": path, "job": job })));
    all
}

/// `other_file` is the script that its jobs were submitted as, if that has another name.
pub fn notes(
    standing: Option<&Script>,
    fixed: &Fixed,
    other_file: Option<&str>,
    was_written: bool,
    book: &Book,
) -> Vec<String> {
    let mut notes = Vec::new();
    let writer = Writer::in_full(book);
    if let Some((script, setback)) = standing.and_then(|it| Some((it, it.setback.as_ref()?))) {
        notes.push(writer.setback(&script.cluster, setback, false).facts);
    }
    let topics = Topic::all_in(standing.iter().flat_map(|script| &script.reasons));
    for (topic, entry) in topics.iter().zip(writer.entries(&topics)) {
        notes.push(entry.facts);
        notes.extend(topic.advice_of_rules(book));
        notes.extend(remarks::needed(topic, book));
        let as_made = Advice { edit: fixed.edit.clone(), ..topic.main.advice.clone() };
        notes.extend(remarks::reasons_for_figures(&as_made, book));
    }

    let ranks = fixed.fewer_ranks.filter(|_| fixed.edit.ranks.is_none());
    notes.extend(ranks.map(|(before, after)| remarks::fewer_ranks(before, after, book)));
    if fixed.has_new_figures {
        notes.push(book.words("fix.new-figures"));
        notes.extend(fixed.edit.gpus.map(|_| book.words("fix.batch-size")));
    }
    let cause = fixed.held_back.as_ref().map(ToString::to_string);
    notes.extend(cause.map(|cause| book.say("fix.cut-less", json!({ "cause": cause }))));
    notes.extend(fixed.hints.iter().map(|hint| book.words(&format!("hint.{hint}"))));
    notes.extend(
        other_file.map(|it| book.say("fix.other-file", json!({ "file": text::brief(it, 80) }))),
    );
    notes.push(book.words(if was_written { "fix.written" } else { "fix.not-written" }));
    notes
}
