//! `impact`.

use super::figures::{Impact, freed};
use super::json::{method, too_few};
use super::trial::Trial;
use super::trial_words;
use crate::model::Prices;
use crate::model::text::amount;
use crate::report::book::phrases::{Phrase, Remark};
use crate::report::document::Document;
use crate::report::document::table::Table;
use crate::report::watch;
use crate::report::words::{or_dash, signed};

pub fn printout(trial: &Trial, impacts: &[Impact], prices: &Prices) -> Document {
    let mut out = Document::saying(trial_words::answer(trial, prices));
    let by_rule = trial_words::by_rule(impacts).in_capitals();
    if !by_rule.is_empty() {
        out.heading("The trial, by rule");
        out.table(by_rule);
        out.say(Remark::TrialMethod.phrase());
    }

    let of_warnings = watch::freed(&freed(impacts));
    if !of_warnings.is_empty() {
        out.heading("Running jobs");
        out.say(of_warnings.join(" "));
    }

    out.heading("Before and after");
    if impacts.is_empty() {
        out.say("Too few to compare: nobody who was flagged has a later week on record yet.");
        return out;
    }

    let mut table =
        Table::new(&["RULE", "GROUP", ">PEOPLE", ">BEFORE", ">AFTER", ">CHANGE", "UNIT?"]);
    for impact in impacts {
        for (group, cohort) in
            [("written to", impact.written_to), ("not written to", impact.not_written_to)]
        {
            table.add([
                impact.rule.into(),
                group.into(),
                cohort.users.to_string(),
                or_dash(cohort.before.map(amount)),
                or_dash(cohort.after.map(amount)),
                signed(cohort.change),
                format!("{} a week", impact.unit),
            ]);
        }
    }

    out.table(table);
    out.say(method());
    if let Some(caution) = too_few(impacts) {
        out.say(caution);
    }
    out
}
