//! What was used of what was held, at the top of `audit`.

use super::book::english;
use super::document::Document;
use super::words;
use crate::model::text::{amount, share};
use crate::model::{Totals, WeekSummary};

pub fn bars(out: &mut Document, totals: &Totals) {
    let cpu = used_of(totals.cpu_used_hours, totals.cpu_held_hours, "core-hours");
    out.add(english().gauge("cpu", totals.cpu_efficiency(), cpu));

    let memory = used_of(totals.gib_used_hours, totals.gib_held_hours, "GiB-hours");
    out.add(english().gauge("memory", totals.memory_efficiency(), memory));

    if totals.gpu_hours > 0.0 {
        let gpu = used_of(totals.gpu_used_hours, totals.gpu_held_hours, "GPU-hours");
        out.add(english().gauge("gpu", totals.gpu_efficiency(), gpu));
    }
}

fn used_of(used: f64, held: f64, unit: &str) -> String {
    if held > 0.0 {
        format!("{} of {} {unit} used", amount(used), amount(held))
    } else {
        String::new()
    }
}

pub fn judged(out: &mut Document, summary: &WeekSummary) {
    let mut text = format!("{} of core-hours were judged.", share(summary.totals.judged_share()));

    let reasons = words::not_judged(summary);
    if !reasons.is_empty() {
        text += &format!(" Not judged: {}.", reasons.join(", "));
    }
    out.item("  ", text);
}
