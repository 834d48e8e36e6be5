//! The variables of `report/chart.html`: an outlined bar with a solid one inside it.

use serde::Serialize;

use crate::model::Kind;
use crate::model::text::{amount, brief};

/// The plot, inside a picture of 360 by 200.
const LEFT: f64 = 42.0;
const WIDTH: f64 = 312.0;
const TOP: f64 = 24.0;
const HEIGHT: f64 = 152.0;
const MOST_LABELS: usize = 6;

pub struct Datum {
    pub label: String,
    pub outer: f64,
    pub inner: f64,
    /// A message that was sent then.
    pub message: Option<Kind>,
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
    /// Only some bars have room for one.
    label: Option<String>,
    /// Its figures in words.
    tip: String,
    /// The initial of a message's kind.
    #[serde(rename = "mark")]
    letter: Option<char>,
    /// Shades its place, where records are missing.
    gap: Option<Rect>,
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
    /// What the outlined and the solid bars stand for.
    outer: String,
    inner: String,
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

/// The vertical axis: up to four round steps.
struct Axis {
    step: f64,
    steps: f64,
}

impl Axis {
    fn up_to(largest: f64) -> Option<Self> {
        let scale = 10f64.powf((largest / 4.0).log10().floor());
        let round_steps = [1.0, 2.0, 5.0, 10.0].map(|step| step * scale);
        let step = round_steps.into_iter().find(|step| *step > 0.0 && step * 4.0 >= largest)?;
        Some(Self { step, steps: (largest / step).ceil() })
    }

    fn height_of(&self, value: f64) -> f64 {
        value / (self.steps * self.step) * HEIGHT
    }

    fn ticks(&self) -> Vec<Tick> {
        let values = (0..=self.steps as u32).map(|n| f64::from(n) * self.step);
        let tick =
            |value| Tick { y: tenth(TOP + HEIGHT - self.height_of(value)), label: compact(value) };
        values.map(tick).collect()
    }

    fn rect(&self, value: f64, middle: f64, width: f64) -> Rect {
        let height = self.height_of(value);
        Rect {
            x: tenth(middle - width / 2.0),
            y: tenth(TOP + HEIGHT - height),
            width: tenth(width),
            height: tenth(height),
        }
    }
}

impl Datum {
    fn tip(&self, [outer, inner]: [&str; 2], write: impl Fn(&str) -> String) -> String {
        let outer = format!("{} {}", write(&amount(self.outer)), outer.to_lowercase());
        let inner = format!("{} {}", write(&amount(self.inner)), inner.to_lowercase());
        let message = self.message.map(|kind| format!("; {kind}")).unwrap_or_default();
        format!("{}: {outer}, {inner}{message}", self.label)
    }
}

impl Chart {
    /// `None` if there is nothing to draw. `names` are those of the outer and inner bars.
    /// `write` puts a figure into the reader's language.
    pub fn new(
        title: &str,
        unit: &str,
        names: [&str; 2],
        data: &[Datum],
        write: impl Fn(&str) -> String,
    ) -> Option<Self> {
        let largest = data.iter().map(|datum| datum.outer.max(datum.inner)).fold(0.0, f64::max);
        let axis = Axis::up_to(largest)?;

        let slot = WIDTH / data.len() as f64;
        let widest = slot.min(64.0);
        let label_every = data.len().div_ceil(MOST_LABELS);
        let label_length = (slot.max(54.0) / 6.0) as usize;

        let mut bars = Vec::new();
        for (at, datum) in data.iter().enumerate() {
            let middle = LEFT + slot * (at as f64 + 0.5);
            // Counted from the right, so that the newest bar has one.
            let has_label = (data.len() - 1 - at).is_multiple_of(label_every);
            bars.push(Bar {
                outer: axis.rect(datum.outer, middle, widest * 0.78),
                inner: axis.rect(datum.inner, middle, widest * 0.5),
                middle: tenth(middle),
                label: has_label.then(|| brief(&datum.label, label_length)),
                tip: datum.tip(names, &write),
                letter: datum.message.and_then(|kind| kind.name().to_uppercase().chars().next()),
                gap: None,
            });
        }

        let [outer, inner] = names.map(str::to_owned);
        let ticks = axis.ticks().into_iter().map(|tick| Tick { label: write(&tick.label), ..tick });
        Some(Self {
            title: title.to_owned(),
            unit: unit.to_owned(),
            outer,
            inner,
            bars,
            ticks: ticks.collect(),
        })
    }

    /// Shows that a bar is too low, or absent, for lack of records. `why` replaces its figures.
    pub fn mark_gap(&mut self, at: usize, why: &str) {
        if let Some(bar) = self.bars.get_mut(at) {
            bar.gap = Some(Rect { y: TOP, height: HEIGHT, ..bar.outer });
            bar.tip = why.to_owned();
        }
    }
}
