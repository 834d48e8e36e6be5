//! What `fix` says beside its diff of a pipeline's file.

use serde_json::json;

use super::book::Book;
use crate::launcher::{Caution, Updated, Why};
use crate::model::text;

/// `unset` are the steps whose advice no setting of the tool can carry out.
pub fn steps_left(updated: &Updated, unset: &[&str], book: &Book) -> Vec<String> {
    let left = updated.left.iter().map(|left| {
        let key = match left.why {
            Why::Lower => "fix.step-lower",
            Why::Raised => "fix.step-raised",
            Why::Unreadable => "fix.step-unreadable",
            Why::Conditional => "fix.step-conditional",
            Why::Outranked => "fix.step-outranked",
        };
        book.say(key, json!({ "step": left.unit, "setting": left.setting }))
    });
    let unset = unset.iter().map(|unit| json!({ "step": text::brief(unit, 120) }));
    left.chain(unset.map(|step| book.say("fix.step-no-setting", step))).collect()
}

pub fn changes(updated: &Updated, was_written: bool, book: &Book) -> Vec<String> {
    let mut notes = Vec::new();
    if !updated.changed.is_empty() {
        notes.push(book.say("fix.steps", json!({ "steps": updated.changed.join(", ") })));
    }
    notes.extend(updated.cautions.iter().map(|caution| match caution {
        Caution::Includes => book.words("fix.includes"),
        Caution::NewKey(key) => book.say("fix.new-key", json!({ "setting": key })),
    }));
    notes.push(book.words(if was_written { "fix.file-written" } else { "fix.not-written" }));
    notes
}

pub fn no_change(path: &str, job: &str, has_advice: bool, book: &Book) -> String {
    let key = if has_advice { "fix.up-to-date" } else { "fix.no-step" };
    book.say(key, json!({ "path": path, "job": text::printable(job) }))
}
