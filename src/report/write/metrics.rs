//! Gauges as a Prometheus textfile.

use crate::model::Timestamp;
use crate::model::text::printable;
use crate::report::status::metrics::{Gauge, LAST_SUCCESS, Sample};

pub const FILE_NAME: &str = "jobaudit.prom";

pub fn textfile(gauges: &[Gauge]) -> String {
    let mut text = String::new();
    for Gauge { name, help, samples } in gauges {
        text += &format!("# HELP {name} {help}.\n# TYPE {name} gauge\n");
        for sample in samples {
            // Adding 0 turns the -0 of an empty sum into 0.
            text += &format!("{name}{} {}\n", labels(sample), sample.value + 0.0);
        }
    }
    text
}

fn labels(sample: &Sample) -> String {
    if sample.labels.is_empty() {
        return String::new();
    }

    let escape = |value: &str| printable(value).replace('\\', "\\\\").replace('"', "\\\"");
    let pairs = sample.labels.iter().map(|(name, value)| format!("{name}=\"{}\"", escape(value)));
    format!("{{{}}}", pairs.collect::<Vec<_>>().join(","))
}

/// The time of the last success that an earlier textfile holds.
pub fn last_success_in(textfile: &str) -> Option<Timestamp> {
    textfile.lines().find_map(|line| line.strip_prefix(LAST_SUCCESS)?.trim().parse().ok())
}
