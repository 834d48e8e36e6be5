//! The geometry of a bar chart: an outlined bar with a solid one inside it, which needs no colour.

use serde::Serialize;

use crate::model::text::amount;
use crate::model::{Kind, Totals, Week};

/// The plot, inside a picture of 360 by 200.
const LEFT: f64 = 42.0;
const WIDTH: f64 = 312.0;
const TOP: f64 = 24.0;
const HEIGHT: f64 = 152.0;
const MOST_LABELS: usize = 6;
pub const WEEKS_DRAWN: i32 = 52;

pub struct Datum {
    pub label: String,
    pub outer: f64,
    pub inner: f64,
    /// A letter above the bar, and what it stands for.
    pub mark: Option<(char, String)>,
}

#[derive(Serialize)]
struct Rect {
    x: f64,
    y: f64,
    width: f64,
    height: f64,
}

#[derive(Serialize)]
struct Bar {
    outer: Rect,
    inner: Rect,
    middle: f64,
    label: Option<String>,
    tip: String,
    mark: Option<char>,
}

#[derive(Serialize)]
struct Tick {
    y: f64,
    label: String,
}

#[derive(Serialize)]
pub struct Chart {
    title: String,
    unit: String,
    outer: &'static str,
    inner: &'static str,
    bars: Vec<Bar>,
    ticks: Vec<Tick>,
}

fn tenth(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

fn compact(value: f64) -> String {
    match value {
        1e6.. => format!("{}M", tenth(value / 1e6)),
        1e3.. => format!("{}k", tenth(value / 1e3)),
        _ => amount(value),
    }
}

impl Chart {
    /// `None` if there is nothing to draw. `names` are those of the outer and inner bars.
    pub fn new(
        title: &str,
        unit: &str,
        [outer, inner]: [&'static str; 2],
        data: Vec<Datum>,
    ) -> Option<Self> {
        let largest = data.iter().map(|datum| datum.outer.max(datum.inner)).fold(0.0, f64::max);
        let scale = 10f64.powf((largest / 4.0).log10().floor());
        let step = [1.0, 2.0, 5.0, 10.0]
            .into_iter()
            .map(|step| step * scale)
            .find(|step| *step > 0.0 && step * 4.0 >= largest)?;
        let steps = (largest / step).ceil();
        let height_of = |value: f64| value / (steps * step) * HEIGHT;
        let (slot, count) = (WIDTH / data.len() as f64, data.len());
        let bar = |(at, datum): (usize, Datum)| {
            let middle = LEFT + slot * (at as f64 + 0.5);
            let rect = |value: f64, part: f64| {
                let (width, height) = (slot.min(64.0) * part, height_of(value));
                Rect {
                    x: tenth(middle - width / 2.0),
                    y: tenth(TOP + HEIGHT - height),
                    width: tenth(width),
                    height: tenth(height),
                }
            };
            let marked =
                datum.mark.as_ref().map(|(_, meaning)| format!("; {meaning}")).unwrap_or_default();
            Bar {
                outer: rect(datum.outer, 0.78),
                inner: rect(datum.inner, 0.5),
                middle: tenth(middle),
                tip: format!(
                    "{}: {} {}, {} {}{marked}",
                    datum.label,
                    amount(datum.outer),
                    outer.to_lowercase(),
                    amount(datum.inner),
                    inner.to_lowercase()
                ),
                label: (count - 1 - at).is_multiple_of(count.div_ceil(MOST_LABELS)).then(|| {
                    crate::model::text::brief(&datum.label, (slot.max(54.0) / 6.0) as usize)
                }),
                mark: datum.mark.map(|(letter, _)| letter),
            }
        };
        let tick = |n: u32| Tick {
            y: tenth(TOP + HEIGHT - height_of(f64::from(n) * step)),
            label: compact(f64::from(n) * step),
        };
        let (bars, ticks) = (
            data.into_iter().enumerate().map(bar).collect(),
            (0..=steps as u32).map(tick).collect(),
        );
        Some(Self { title: title.to_owned(), unit: unit.to_owned(), outer, inner, bars, ticks })
    }

    /// Held against used, for each of CPU, memory and GPU that was measured.
    pub fn of_usage(bars: &[(String, Totals, Option<Kind>)]) -> Vec<Self> {
        type Resource = (&'static str, &'static str, fn(&Totals) -> (f64, f64));
        let resources: [Resource; 3] = [
            ("CPU", "core-hours", |t| (t.cpu_held_hours, t.cpu_used_hours)),
            ("Memory", "GiB-hours", |t| (t.gib_held_hours, t.gib_used_hours)),
            ("GPU", "GPU-hours", |t| (t.gpu_held_hours, t.gpu_used_hours)),
        ];
        let chart = |(title, unit, pair): Resource| {
            let datum = |(label, totals, message): &(String, Totals, Option<Kind>)| {
                let mark = message.and_then(|kind| {
                    Some((kind.name().chars().next()?.to_ascii_uppercase(), kind.to_string()))
                });
                Datum { label: label.clone(), outer: pair(totals).0, inner: pair(totals).1, mark }
            };
            Self::new(title, unit, ["Held", "Used"], bars.iter().map(datum).collect())
        };
        resources.into_iter().filter_map(chart).collect()
    }

    /// The same over the weeks up to `last`, with a gap where nothing ran.
    pub fn of_weeks(
        first: Week,
        last: Week,
        of_week: impl Fn(Week) -> (Totals, Option<Kind>),
    ) -> Vec<Self> {
        let bar = |week: Week| {
            let (totals, message) = of_week(week);
            (week.to_string().split_off(5), totals, message)
        };
        Self::of_usage(
            &first.max(last - (WEEKS_DRAWN - 1)).through(last).map(bar).collect::<Vec<_>>(),
        )
    }
}
