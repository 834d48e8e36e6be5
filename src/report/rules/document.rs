//! `rules`.

use super::json::Rule;
use crate::audit::Definition;
use crate::model::text::percent;
use crate::report::document::Document;
use crate::report::document::table::Table;
use crate::report::words::quantity;

pub fn list(rules: &[Rule]) -> Document {
    let mut table =
        Table::new(&["RULE", "ACTION", ">MIN WASTE", "FINDS SOMEONE WHO", ">MIN SHARE?"]);
    for rule in rules {
        table.add([
            rule.rule.into(),
            rule.action.to_string(),
            quantity(rule.min_waste, rule.unit),
            rule.summary.into(),
            percent(rule.min_share),
        ]);
    }

    let mut out = Document::default();
    out.table(table);
    out.blank();
    out.say("`jobaudit rules NAME` explains one.");
    out
}

/// `markdown` makes it a section of the manual.
pub fn explanation(rule: &Definition, markdown: bool) -> Document {
    let mut out = Document::default();
    out.title(if markdown { format!("## {}", rule.name) } else { rule.name.to_owned() });
    out.blank();
    out.say(format!(
        "Finds someone who {}. By default `action` is {} and `min_waste` is {}.",
        rule.summary,
        rule.action,
        quantity(rule.min_waste, rule.unit)
    ));
    out.blank();

    for line in rule.explanation.lines() {
        match line {
            "" => out.blank(),
            _ if line.starts_with(' ') => out.line(line),
            _ => out.say(line),
        }
    }
    out
}
