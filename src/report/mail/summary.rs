//! An account's month, for its owner.

use serde::Serialize;

use crate::model::Totals;
use crate::model::text::{amount, printable, share};
use crate::report::book::wording::{Site, Wording};
use crate::report::digest::figures::AccountMonth;
use crate::report::document::Section;
use crate::report::document::table::Table;

/// The variables of `summary`. Hours are bare numbers.
#[derive(Serialize)]
pub struct OwnerSummary {
    pub site: Site,
    /// Stands above a message that goes to someone else than it is written for.
    pub preface: Option<String>,
    pub account: String,
    pub month: String,
    /// Of the month's whole weeks.
    pub dates: String,
    pub core_hours: String,
    pub idle_core_hours: String,
    pub idle_gib_hours: String,
    /// The share of core-hours.
    pub judged: String,
    pub cost: Option<String>,
    pub unused_cost: Option<String>,
    #[serde(serialize_with = "crate::report::document::in_mail")]
    pub sections: Vec<Section>,
}

impl OwnerSummary {
    pub fn new(wording: &Wording, month: &AccountMonth, preface: Option<&str>) -> Self {
        let priced = |money: f64| wording.prices.are_set().then(|| wording.prices.show(money));

        let mut members =
            Table::new(&["User", "Core-hours", "CPU used", "Memory used", "GPU used", "Unused"]);
        for (user, totals) in &month.members {
            let idle_cores = format!("{} core-hours", amount(totals.idle_core_hours()));
            members.add([
                user.clone(),
                amount(totals.core_hours),
                share(totals.cpu_efficiency()),
                share(totals.memory_efficiency()),
                share(totals.gpu_efficiency()),
                priced(totals.unused_cost).unwrap_or(idle_cores),
            ]);
        }

        let all = Totals::sum(month.members.iter().map(|(_, totals)| totals));
        let last_thursday = month.last.monday() + chrono::Days::new(3);
        let first_day = month.first.monday().format("%-d %B");
        let last_day = month.last.sunday().format("%-d %B");
        Self {
            site: wording.site.clone(),
            preface: preface.map(str::to_owned),
            account: printable(&month.account).into_owned(),
            month: last_thursday.format("%B %Y").to_string(),
            dates: format!("{first_day} to {last_day}"),
            core_hours: amount(all.core_hours),
            idle_core_hours: amount(all.idle_core_hours()),
            idle_gib_hours: amount(all.idle_gib_hours()),
            judged: share(all.judged_share()),
            cost: priced(all.cost),
            unused_cost: priced(all.unused_cost),
            sections: vec![Section::table("By member", members)],
        }
    }
}
