//! The few lines that someone sees on submitting a wasteful script. They are worded when they are
//! published, so that a submission waits for next to nothing.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::launcher::Launched;
use crate::model::{Edit, Request, Script, Timestamp, text};
use crate::report::advice::{Topic, Writer};
use crate::report::book::Book;
use crate::report::words::command_line;
use crate::scheduler;
use crate::store::published::{Form, Part};

pub const HINTS: Form<Part, Hints> = Form::compact(Part::Hints);

/// Of a rule's floor. Less is not worth an interruption.
const LEAST_SEVERITY: f64 = 0.05;
/// Stands for the command until the script's path is known. No printable text has it.
const COMMAND: &str = "\u{1}";

#[derive(Serialize, Deserialize)]
pub struct Hints {
    pub at: Timestamp,
    pub hints: Vec<Hint>,
}

#[derive(Serialize, Deserialize)]
pub struct Hint {
    pub stem: String,
    pub partition: String,
    pub request: Request,
    pub edit: Edit,
    /// What was seen, and what to ask for.
    lines: [String; 2],
    how_to_fix: Option<String>,
}

impl Hints {
    pub fn current(self, now: Timestamp) -> Vec<Hint> {
        if now.saturating_sub(self.at) <= super::STALE_AFTER { self.hints } else { Vec::new() }
    }
}

impl Hint {
    /// `None` unless its answer is a worthwhile cut of a request that its owner wrote.
    pub fn of(script: &Script, book: &Book) -> Option<Self> {
        let edit = script.answer.edit().filter(|_| script.is_to_do())?;
        let severity: f64 = script.reasons.iter().map(|reason| reason.severity).sum();
        let is_a_cut = edit.firmness.is_some()
            || edit.gpus.is_some()
            || edit.cores.is_some_and(|it| it < script.request.cores);
        let is_their_own = Launched::by_a_tool(&script.id.stem).is_none();
        if severity < LEAST_SEVERITY || !is_a_cut || !is_their_own || edit.bundle.is_some() {
            return None;
        }

        let entry =
            Writer::in_full(book).entries(&Topic::all_in(&script.reasons)).into_iter().next()?;
        let options = scheduler::lines(&script.request, edit, &script.name).options.join(" ");
        Some(Self {
            stem: script.id.stem.clone(),
            partition: script.id.partition.clone(),
            request: script.request.clone(),
            edit: edit.clone(),
            lines: [entry.facts, book.say("submit.ask", json!({ "options": options }))],
            how_to_fix: entry
                .is_fixable
                .then(|| book.say("submit.fix", json!({ "command": COMMAND }))),
        })
    }

    /// Three at most. `path` is that of the script, if there is one.
    pub fn lines(&self, path: Option<&str>) -> Vec<String> {
        let command =
            |path: &str| command_line(&["jobaudit", "fix", "--write", path].map(str::to_owned));
        let fix = self
            .how_to_fix
            .as_ref()
            .zip(path)
            .map(|(text, path)| text.replace(COMMAND, &command(path)));
        self.lines.iter().chain(&fix).map(|line| text::printable(line).into_owned()).collect()
    }
}
