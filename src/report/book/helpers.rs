//! What templates can call. A value that is unknown comes out as a dash.

use std::sync::Arc;

use chrono::{Datelike, NaiveDate};
use handlebars::{
    Context, Handlebars, Helper, HelperDef, RenderContext, RenderError, ScopedJson, html_escape,
};
use serde_json::Value;

use super::grammar::Grammar;
use crate::model::{Bytes, Seconds};

/// A cell of a table in a message is kept on one line up to this length.
const LONGEST_UNBROKEN: usize = 24;

type Words = fn(&Grammar, &[&Value]) -> Option<String>;

const IN_A_LANGUAGE: [(&str, Words); 9] = [
    ("number", |grammar, given| Some(grammar.number(given.first()?.as_f64()?))),
    ("percent", |grammar, given| Some(grammar.percent(given.first()?.as_f64()?))),
    ("size", |grammar, given| Some(grammar.size(Bytes::checked(given.first()?.as_f64()?)?))),
    ("time", |grammar, given| Some(grammar.time(Seconds::checked(given.first()?.as_f64()?)?))),
    ("plural", plural),
    ("count", count),
    ("list", list),
    ("date", date),
    ("month", month),
];

fn plural(grammar: &Grammar, given: &[&Value]) -> Option<String> {
    let [number, one, several] = given else { return None };
    let word = if grammar.is_singular(number.as_f64()?) { one } else { several };
    word.as_str().map(str::to_owned)
}

fn count(grammar: &Grammar, given: &[&Value]) -> Option<String> {
    Some(format!("{} {}", grammar.number(given.first()?.as_f64()?), plural(grammar, given)?))
}

fn list(grammar: &Grammar, given: &[&Value]) -> Option<String> {
    let items = given.first()?.as_array()?.iter().filter_map(Value::as_str).map(str::to_owned);
    let is_a_choice = given.get(1).is_some_and(|link| *link == "or");
    Some(grammar.list(&Vec::from_iter(items), if is_a_choice { &grammar.or } else { &grammar.and }))
}

/// Of `2026-03-02` or `2026-03-02 14:15`.
fn day_and_hour<'v>(given: &[&'v Value]) -> Option<(NaiveDate, &'v str)> {
    NaiveDate::parse_and_remainder(given.first()?.as_str()?, "%F").ok()
}

fn date(grammar: &Grammar, given: &[&Value]) -> Option<String> {
    let (day, hour) = day_and_hour(given)?;
    Some(format!("{}{}{hour}", grammar.date(day), if hour.is_empty() { "" } else { "," }))
}

fn month(grammar: &Grammar, given: &[&Value]) -> Option<String> {
    let (day, _) = day_and_hour(given)?;
    Some(format!("{} {}", grammar.month_of(day), day.year()))
}

struct Function<F>(F);

impl<F: Fn(&[&Value]) -> Value + Send + Sync> HelperDef for Function<F> {
    fn call_inner<'r: 'c, 'c>(
        &self,
        helper: &Helper<'c>,
        _: &'r Handlebars<'r>,
        _: &'c Context,
        _: &mut RenderContext<'r, 'c>,
    ) -> Result<ScopedJson<'c>, RenderError> {
        let given = Vec::from_iter(helper.params().iter().map(|param| param.value()));
        Ok(self.0(&given).into())
    }
}

fn add(
    registry: &mut Handlebars,
    name: &str,
    function: impl Fn(&[&Value]) -> Value + Send + Sync + 'static,
) {
    registry.register_helper(name, Box::new(Function(function)));
}

pub fn for_words(grammar: &Grammar) -> Handlebars<'static> {
    let mut registry = Handlebars::new();
    registry.register_escape_fn(handlebars::no_escape);
    let grammar = Arc::new(grammar.clone());
    for (name, words) in IN_A_LANGUAGE {
        let grammar = Arc::clone(&grammar);
        add(&mut registry, name, move |given| words(&grammar, given).unwrap_or("-".into()).into());
    }
    registry
}

pub fn for_html() -> Handlebars<'static> {
    fn text<'v>(given: &[&'v Value]) -> &'v str {
        given.first().and_then(|text| text.as_str()).unwrap_or_default()
    }
    let mut registry = Handlebars::new();
    registry.set_strict_mode(true);
    registry.set_prevent_indent(true);
    add(&mut registry, "prose", |given| prose(text(given)).into());
    add(&mut registry, "is_short", |given| {
        (text(given).chars().count() <= LONGEST_UNBROKEN).into()
    });
    registry
}

/// Escaped, with what stands in backquotes as code.
fn prose(text: &str) -> String {
    let pieces: Vec<_> = text.split('`').collect();
    if pieces.len().is_multiple_of(2) {
        return with_whole_options(text);
    }
    let marked = |(at, piece): (usize, &str)| match at % 2 {
        0 => with_whole_options(piece),
        _ => format!("<code>{}</code>", with_whole_options(piece)),
    };
    pieces.into_iter().enumerate().map(marked).collect()
}

/// Escaped. A browser would break an option at any of its dashes.
fn with_whole_options(text: &str) -> String {
    let word = |word: &str| match word.starts_with("--") && word.len() <= LONGEST_UNBROKEN {
        true => format!("<span style=\"white-space:nowrap\">{}</span>", html_escape(word)),
        false => html_escape(word),
    };
    Vec::from_iter(text.split(' ').map(word)).join(" ")
}
