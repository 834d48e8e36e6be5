//! An edit, as the person who wrote the request is to carry it out.

use serde_json::json;

use super::tool::ToolSetting;
use crate::model::{Advice, Edit, Request, Setback};
use crate::report::book::Book;
use crate::scheduler;

#[derive(Default)]
pub struct Paste {
    /// The sentence before the lines, which says where they go.
    pub place: String,
    pub lines: Vec<String>,
    /// The sentence that names the options that must go.
    pub remove: Option<String>,
    /// What else must be known to paste them safely.
    pub cautions: Vec<String>,
    /// They are directives, which `jobaudit fix` can write into the script.
    pub is_fixable: bool,
}

impl Paste {
    /// `all` is the advice on one script, or on each step of a pipeline.
    pub fn for_advice(all: &[&Advice], book: &Book) -> Self {
        let Some(first) = all.first().filter(|it| !it.edit.is_empty()) else {
            return Self::default();
        };
        match ToolSetting::for_advice(all.iter().copied(), book) {
            Some(setting) => Self::for_a_tool(setting, book),
            None => Self::for_a_scheduler(&first.request, &first.edit, &first.name, book),
        }
    }

    pub fn for_setback(setback: &Setback, book: &Book) -> Self {
        if setback.edit.is_empty() {
            return Self::default();
        }
        match ToolSetting::for_setback(setback, book) {
            Some(setting) => Self::for_a_tool(setting, book),
            None => Self::for_a_scheduler(&setback.request, &setback.edit, &setback.name, book),
        }
    }

    fn for_a_tool(setting: ToolSetting, book: &Book) -> Self {
        let ToolSetting { tool, lines, is_to_paste, resizes, has_namesakes } = setting;
        let (caution, mut cautions) = (format!("{tool}.caution"), Vec::new());
        if is_to_paste && resizes && book.has(&caution) {
            cautions.push(book.words(&caution));
        }
        if is_to_paste && has_namesakes {
            cautions.push(book.words("remark.namesakes"));
        }
        let place =
            book.words(&format!("{tool}.{}", if is_to_paste { "setting" } else { "figures" }));
        Self { place, lines, cautions, ..Self::default() }
    }

    fn for_a_scheduler(request: &Request, edit: &Edit, name: &str, book: &Book) -> Self {
        let lines = scheduler::lines(request, edit, name);
        let place = match lines.command {
            None => "place.in-script",
            Some(_) if lines.replaces.is_empty() => "place.on-command-line",
            Some(_) => "place.in-place-of",
        };
        let remove = (!lines.remove.is_empty()).then(|| {
            let (options, was_typed) = (&lines.remove, lines.shows_every_option);
            book.say(
                "place.remove",
                json!({ "options": options, "n": options.len(), "was_typed": was_typed }),
            )
        });
        let hints = lines.hints.iter().map(|hint| book.words(&format!("hint.{hint}")));
        Self {
            place: book.say(
                place,
                json!({ "command": lines.command, "options": lines.replaces.join(" ") }),
            ),
            lines: lines.to_paste(),
            remove,
            cautions: how_to_loop(edit, book).into_iter().chain(hints).collect(),
            is_fixable: lines.command.is_none()
                && !lines.options.is_empty()
                && lines.body.is_empty(),
        }
    }
}

fn how_to_loop(edit: &Edit, book: &Book) -> Option<String> {
    let bundle = edit.bundle.as_ref()?;
    let (first, last) = (bundle.indices.first()?.first, bundle.indices.last()?.last);
    let key =
        if bundle.was_an_array { "remark.loop-over-indices" } else { "remark.loop-over-jobs" };
    Some(book.say(key, json!({ "first": first, "last": last, "n": bundle.tasks() })))
}
