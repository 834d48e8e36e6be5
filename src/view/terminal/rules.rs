//! `rules`.

use super::Printout;
use crate::audit::Definition;
use crate::model::text::percent;
use crate::view::rule::Rule;
use crate::view::table::Table;
use crate::view::words::quantity;

pub fn list(rules: &[Rule]) -> Printout {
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

    let mut out = Printout::default();
    out.table(table);
    out.blank();
    out.say("`jobaudit rules NAME` explains one.");
    out
}

/// `markdown` makes it a section of the manual.
pub fn explanation(rule: &Definition, markdown: bool) -> Printout {
    let mut out = Printout::default();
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
        let is_code = line.starts_with(' ');
        if is_code { out.line(line) } else { out.say(line) }
    }
    if markdown {
        out.blank();
    }
    out
}
