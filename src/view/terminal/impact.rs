//! `impact`.

use super::Printout;
use crate::analysis::impact::Impact;
use crate::model::text::amount;
use crate::view::impact::{method, too_few};
use crate::view::table::Table;
use crate::view::words::{or_dash, signed};

pub fn printout(impacts: &[Impact]) -> Printout {
    if impacts.is_empty() {
        return Printout::saying(
            "Too few to compare: nobody who was flagged has a later week on record yet.",
        );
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

    let mut out = Printout::default();
    out.table(table);
    out.blank();
    out.say(method());
    if let Some(caution) = too_few(impacts) {
        out.say(caution);
    }
    out
}
