//! How near someone came to each rule's floors, and what was assumed. Only `me --rules` shows this.

use crate::model::text::{amount, count, percent};
use crate::model::{Standing, UserWeek};
use crate::report::book::phrases::{Phrase, Remark, Threshold};
use crate::report::document::Document;
use crate::report::document::table::Table;
use crate::report::reading::inspect::Inspection;
use crate::report::words::{self, or_dash, quantity};

const WEEKS_SHOWN: usize = 4;

pub fn add(out: &mut Document, own: &Inspection) {
    let left_out = own.user_weeks.len().saturating_sub(WEEKS_SHOWN);
    for (cluster, week) in &own.user_weeks[left_out..] {
        one_week(out, cluster, week);
    }
    if left_out > 0 {
        out.say(format!("Only the last {WEEKS_SHOWN} weeks are shown; --week picks another."));
    }

    out.heading("Notes");
    for note in words::overview_notes(&own.overview) {
        // The rest says how to supply what a rule lacks, which is for administrators.
        let first_sentence = note.split(". ").next().unwrap_or(&note);
        out.item("- ", format!("{first_sentence}."));
    }
    out.item("- ", Remark::BlindSpots.phrase());
}

fn one_week(out: &mut Document, cluster: &str, week: &UserWeek) {
    out.heading(format!("{} on {cluster}: {}", week.week, count(week.findings.len(), "finding")));

    let mut table = Table::new(&["RULE", ">YOUR WASTE", ">THRESHOLD", ">HOW NEAR?", "VERDICT"]);
    for standing in &week.standings {
        let nearness =
            (standing.min_waste > 0.0).then(|| percent(standing.waste / standing.min_waste));
        table.add([
            standing.rule.to_owned(),
            quantity(standing.waste, standing.unit),
            amount(standing.min_waste),
            or_dash(nearness),
            verdict(standing, week),
        ]);
    }
    out.table(table);
}

fn verdict(standing: &Standing, week: &UserWeek) -> String {
    let reached_floor = standing.waste >= standing.min_waste && standing.waste > 0.0;
    let finding = week.findings.iter().find(|finding| finding.rule == standing.rule);

    let verdict = match finding {
        Some(_) => Threshold::Over,
        None if reached_floor => Threshold::SmallShare,
        None => Threshold::Under,
    };
    verdict.phrase_with(&[("action", &finding.map_or("", |finding| finding.action.phrase()))])
}
