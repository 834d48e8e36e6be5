//! An account's month, for its owner.

use serde_json::json;

use super::message::{Mail, Reader};
use crate::model::text::printable;
use crate::model::{Kind, Totals};
use crate::report::book::wording::Wording;
use crate::report::digest::figures::AccountMonth;
use crate::report::document::Section;
use crate::report::statement::document::by_member;

pub fn summary<'a>(month: &AccountMonth, wording: &Wording<'a>) -> Mail<'a> {
    let all = Totals::sum(month.members.iter().map(|(_, totals)| totals));
    let priced = |sum: f64| wording.prices.are_set().then(|| wording.money(sum));
    let last_thursday = month.last.monday() + chrono::Days::new(3);
    let variables = json!({
        "account": printable(&month.account),
        "month": last_thursday.to_string(),
        "from": month.first.monday().to_string(),
        "to": month.last.sunday().to_string(),
        "core_hours": all.core_hours,
        "idle_core_hours": all.idle_core_hours(),
        "cost": priced(all.cost),
        "unused_cost": priced(all.unused_cost),
        "method": wording.book.say("statement.method", json!({ "share": all.judged_share() })),
    });
    let mut members = month.members.clone();
    wording.prices.rank(&mut members);
    let content = vec![Section::table("", by_member(&members, wording).without_the_optional())];
    Mail { content, ..Mail::to(Reader::default(), Kind::Summary, wording, variables) }
}
