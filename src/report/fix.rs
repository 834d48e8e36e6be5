//! What `fix` says beside its diff.

use super::advice::instructions::details;
use super::advice::worded::WordedFinding;
use super::book::phrases::{Detail, FixNote, Phrase};
use crate::model::{Advice, Unit, text};
use crate::script::Fixed;

/// A paragraph for each finding.
pub fn explanation(findings: &[WordedFinding]) -> Vec<String> {
    let families = findings.iter().flat_map(|finding| &finding.families);
    families
        .map(|family| format!("\"{}\", {}. {}", family.name, family.jobs, family.text))
        .collect()
}

/// Where there is no edit that directives can carry out.
pub fn nothing_to_edit(path: &str, job: &str, mut explanation: Vec<String>) -> Vec<String> {
    let note = if explanation.is_empty() { FixNote::Fine } else { FixNote::NoEdit };
    explanation.push(note.phrase_with(&[("path", &path), ("job", &job)]));
    explanation
}

/// `other_file` is the script that its jobs were submitted as, if that has another name.
pub fn notes(
    advice: Option<&Advice>,
    fixed: &Fixed,
    other_file: Option<&str>,
    was_written: bool,
) -> Vec<String> {
    let as_made = advice.map(|advice| Advice { edit: fixed.edit.clone(), ..advice.clone() });
    let mut notes = as_made.map(|it| details(&it, Unit::CoreHours)).unwrap_or_default();
    if let Some((before, after)) = fixed.fewer_ranks.filter(|_| fixed.edit.ranks.is_none()) {
        let after = text::count(after, "rank");
        notes.push(Detail::FewerRanks.phrase_with(&[("after", &after), ("before", &before)]));
    }
    if fixed.has_new_figures {
        notes.push(FixNote::NewFigures.phrase().to_owned());
        notes.extend(fixed.edit.gpus.map(|_| FixNote::BatchSize.phrase().to_owned()));
    }
    notes.extend(
        fixed.held_back.as_ref().map(|cause| FixNote::CutLess.phrase_with(&[("cause", cause)])),
    );
    notes.extend(fixed.hints.iter().map(|hint| hint.phrase().to_owned()));
    let ran_as = |file| FixNote::OtherFile.phrase_with(&[("file", &text::brief(file, 80))]);
    notes.extend(other_file.map(ran_as));

    let outcome = if was_written { FixNote::Written } else { FixNote::NotWritten };
    notes.push(outcome.phrase().to_owned());
    notes
}
