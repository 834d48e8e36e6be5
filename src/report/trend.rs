//! Held against used, week by week.

use super::book::Book;
use super::document::chart::{Chart, Datum};
use crate::model::{Kind, Totals};

/// One bar of each chart.
pub struct Usage {
    pub label: String,
    pub totals: Totals,
    pub message: Option<Kind>,
}

/// For each of CPU, memory and GPU that was measured.
pub fn charts(bars: &[Usage], book: &Book) -> Vec<Chart> {
    let chart = |title, unit, held: fn(&Totals) -> f64, used: fn(&Totals) -> f64| {
        let datum = |bar: &Usage| Datum {
            label: bar.label.clone(),
            outer: held(&bar.totals),
            inner: used(&bar.totals),
            message: bar.message,
        };
        let data: Vec<_> = bars.iter().map(datum).collect();
        let [title, unit, held, used] = [title, unit, "held", "used"].map(|key| book.label(key));
        Chart::new(&title, &unit, [&held, &used], &data, |figure| book.grammar.figure(figure))
    };

    let cpu = chart("cpu", "core-hours", |t| t.cpu_held_hours, |t| t.cpu_used_hours);
    let memory = chart("memory", "gib-hours", |t| t.gib_held_hours, |t| t.gib_used_hours);
    let gpu = chart("gpu", "gpu-hours", |t| t.gpu_held_hours, |t| t.gpu_used_hours);
    [cpu, memory, gpu].into_iter().flatten().collect()
}
