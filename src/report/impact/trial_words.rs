//! The trial's result in words.

use super::effect::Effect;
use super::figures::Impact;
use super::trial::{Comparison, Trial};
use crate::model::Prices;
use crate::model::text::amount;
use crate::report::book::phrases::{Phrase, TrialResult};
use crate::report::document::table::{Cell, Table};
use crate::report::words::{listed, people, quantity};

/// Beyond this growth, which is tenfold, a percentage tells a reader nothing.
pub const MOST_GROWTH: f64 = 9.0;

/// Its interval runs from less waste to more than twice as much, so no figure in it means anything.
fn is_too_wide(effect: &Effect) -> bool {
    effect.low < -1.0 && effect.high >= 0.0
}

/// `40% less`, or `12% more`.
fn change(effect: f64) -> String {
    if -effect > MOST_GROWTH {
        return "over ten times more".into();
    }
    format!("{:.0}% {}", effect.abs() * 100.0, if effect < 0.0 { "more" } else { "less" })
}

fn interval(effect: &Effect) -> String {
    format!("{} to {}", change(effect.low), change(effect.high))
}

/// To two figures, as it is only a guess.
fn roughly(count: usize) -> String {
    let step = 10usize.pow(count.max(1).ilog10().saturating_sub(1));
    amount((count.div_ceil(step).saturating_mul(step)) as f64)
}

/// One sentence.
pub fn answer(trial: &Trial, prices: &Prices) -> String {
    let Some(Comparison { written_to, waited, under_way, effect, needed }) = trial.overall() else {
        return TrialResult::NoTrial.phrase().into();
    };
    let result = match (effect, needed) {
        (None, _) => TrialResult::TooEarly,
        (Some(effect), _) if is_too_wide(&effect) => TrialResult::TooVaried,
        (Some(_), Some(_)) => TrialResult::Unclear,
        (Some(effect), None) if effect.low > 0.0 => TrialResult::Less,
        (Some(effect), None) if effect.high < 0.0 => TrialResult::More,
        (Some(_), None) => TrialResult::NoEffect,
    };
    let under_way = match under_way {
        0 => String::new(),
        _ => TrialResult::UnderWay.phrase_with(&[("people", &under_way)]),
    };
    result.phrase_with(&[
        ("written_to", &people(written_to)),
        ("waited", &waited),
        ("effect", &effect.map(|effect| change(effect.estimate)).unwrap_or_default()),
        ("interval", &effect.as_ref().map(interval).unwrap_or_default()),
        ("needed", &roughly(needed.unwrap_or(0))),
        ("under_way", &under_way),
        ("saved", &saved(trial, prices).unwrap_or_default()),
    ])
}

fn saved(trial: &Trial, prices: &Prices) -> Option<String> {
    let saved = trial.saved();
    let hours: Vec<_> = saved.iter().map(|(unit, saved)| quantity(*saved, *unit)).collect();
    let money = saved.iter().filter_map(|(unit, saved)| Some(prices.per(*unit)? * saved));
    let worth =
        money.reduce(|sum, more| sum + more).map(|sum| format!(", worth {}", prices.show(sum)));

    let values = listed(&hours) + &worth.unwrap_or_default();
    (!saved.is_empty()).then(|| TrialResult::Saved.phrase_with(&[("saved", &values)]))
}

pub fn by_rule(impacts: &[Impact]) -> Table {
    let mut table =
        Table::new(&["Rule", ">Written to", ">Waited", "Effect", "95% interval", ">Saved"]);
    for Impact { rule, unit, trial, .. } in impacts {
        let Some(Comparison { written_to, waited, effect, .. }) = trial else { continue };
        let effect = effect.filter(|effect| !is_too_wide(effect));
        let shown = effect.filter(|effect| effect.low > 0.0);
        table.add([
            Cell::text(rule),
            Cell::amount(*written_to as f64),
            Cell::amount(*waited as f64),
            Cell::text(effect.map_or("too early".into(), |effect| change(effect.estimate))),
            Cell::text(effect.as_ref().map_or("-".into(), interval)),
            shown.map_or(Cell::unknown(), |effect| {
                Cell::figure(effect.saved, quantity(effect.saved, *unit))
            }),
        ]);
    }
    table
}
