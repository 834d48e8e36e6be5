//! An edit in a few words, for a subject.

use serde_json::json;

use super::rule_text::Part;
use super::topic::Topic;
use crate::launcher::Launched;
use crate::model::{Edit, Request, text};
use crate::report::book::Book;

/// What to do, or else what is wrong.
pub fn of_topic(topic: &Topic, book: &Book) -> String {
    let advice = topic.main.advice;
    let tool = Launched::by_a_tool(&advice.family).map(|by| by.launcher.title());
    let (new, old) = changed_amounts(&advice.request, &advice.edit, book);

    if topic.more_steps() > 0 {
        book.say("change.pipeline", json!({ "tool": tool, "n": topic.more_steps() }))
    } else if let Some(bundle) = &advice.edit.bundle {
        book.counting("change.bundle", bundle.tasks_a_job)
    } else if let Some(model) = &advice.edit.gpu_model {
        book.say("change.gpu-model", json!({ "model": text::brief(model, 30) }))
    } else if !new.is_empty() {
        book.say("change.ask", json!({ "new": new, "old": old }))
    } else {
        topic.main.says(Part::Subject, book).unwrap_or_default()
    }
}

/// The two that matter most, as they are to be and as they were.
pub fn changed_amounts(request: &Request, edit: &Edit, book: &Book) -> (Vec<String>, Vec<String>) {
    let counted = |key, new: Option<u32>, old: u32| {
        new.map(|new| (book.counting(key, new), Some(book.counting(key, old))))
    };
    let grammar = &book.grammar;
    let is_restated = edit.firmness.is_none() && edit.memory <= request.memory;
    let memory = edit.memory.filter(|_| !is_restated);
    let shape = [
        counted("amount.gpus", edit.gpus, request.gpu_count()),
        counted("amount.cores", edit.cores, request.cores),
        memory.map(|new| (grammar.size(new), request.memory.map(|old| grammar.size(old)))),
        counted("amount.nodes", edit.nodes.filter(|_| edit.cores.is_none()), request.nodes),
    ];
    let mut all: Vec<_> = shape.into_iter().flatten().take(2).collect();
    if all.is_empty() {
        let old = request.time_limit.map(|old| grammar.time(old));
        all.extend(edit.time_limit.map(|new| (grammar.time(new), old)));
    }

    let (new, old): (Vec<_>, Vec<_>) = all.into_iter().unzip();
    (new, old.into_iter().collect::<Option<_>>().unwrap_or_default())
}
