//! The few lines that someone sees on submitting a wasteful script. They are worded when they are
//! published, so that a submission waits for next to nothing.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::launcher::Launched;
use crate::model::{Edit, NamePattern, Request, Script, Timestamp, text};
use crate::report::advice::{Topic, Writer};
use crate::report::book::Book;
use crate::report::words::command_line;
use crate::scheduler;
use crate::store::published::{Form, Part};

pub const HINTS: Form<Part, Vec<Hint>> = Form::compact(Part::Hints);

/// Of a rule's floor at the site. Less is not worth an interruption.
const LEAST_WASTE: f64 = 0.05;
/// Stands for the command until the script's path is known. No printable text has it.
const COMMAND: &str = "\u{1}";

#[derive(Serialize, Deserialize)]
pub struct Hint {
    /// When its cluster was last read.
    pub at: Timestamp,
    /// As its scheduler calls it.
    pub cluster: String,
    /// Its name has run on another cluster too, where it may need more.
    pub has_namesakes: bool,
    /// The job names and the accounts that are exempt. `None` is any.
    pub not_for: Vec<(Option<String>, Option<String>)>,
    pub stem: String,
    pub partition: String,
    pub request: Request,
    pub edit: Edit,
    /// What was seen, and what to ask for.
    lines: [String; 2],
    how_to_fix: Option<String>,
}

impl Hint {
    /// `None` unless its answer is a worthwhile cut of a request that its owner wrote.
    pub fn of(script: &Script, at: Timestamp, book: &Book) -> Option<Self> {
        let edit = script.answer.edit().filter(|_| script.is_to_do())?;
        let is_worthwhile = script.reasons.iter().any(|it| it.waste >= it.min_waste * LEAST_WASTE);
        let is_a_cut = edit.firmness.is_some()
            || edit.gpus.is_some()
            || edit.cores.is_some_and(|it| it < script.request.cores);
        let is_their_own = Launched::by_a_tool(&script.id.stem).is_none();
        if !is_worthwhile || !is_a_cut || !is_their_own || edit.bundle.is_some() {
            return None;
        }

        let entry =
            Writer::in_full(book).entries(&Topic::all_in(&script.reasons)).into_iter().next()?;
        let options = scheduler::lines(&script.request, edit, &script.name).options.join(" ");
        Some(Self {
            at,
            cluster: script.cluster.clone(),
            has_namesakes: false,
            not_for: Vec::new(),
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

    /// `cluster` and `account` are `None` where the submission leaves them to a default.
    pub fn is_for(&self, name: &str, cluster: Option<&str>, account: Option<&str>) -> bool {
        let is_exempt = |(names, exempt): &(Option<String>, Option<String>)| {
            let has_it = |names: &str| names.parse().is_ok_and(|it: NamePattern| it.matches(name));
            names.as_deref().is_none_or(has_it)
                && exempt.as_deref().zip(account).map_or(names.is_some(), |(a, b)| a == b)
        };
        cluster.map_or(!self.has_namesakes, |named| named == self.cluster)
            && !self.not_for.iter().any(is_exempt)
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
