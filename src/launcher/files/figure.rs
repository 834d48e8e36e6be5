//! Whether a figure that a file has is to give way to ours.

use super::outcome::Why;

/// Cores, MiB or minutes, on a first attempt.
#[derive(Clone, Copy)]
pub struct Figure {
    pub wanted: u64,
    /// What its jobs had.
    pub held: Option<u64>,
    /// A job is killed if it has too little.
    pub is_a_limit: bool,
}

impl Figure {
    pub fn reason_to_keep(self, written: u64) -> Option<Why> {
        let held = self.held.unwrap_or(written);
        if written < self.wanted && self.wanted <= held {
            Some(Why::Lower)
        } else if self.is_a_limit && written > held.max(self.wanted) {
            Some(Why::Raised)
        } else {
            None
        }
    }
}

/// `12`, `48.GB`, `1.5GB` or `'2h'`, without spaces: in cores, MiB or minutes.
pub fn amount(text: &str) -> Option<u64> {
    let text = text.trim_matches(['\'', '"']);
    let digits = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    let (number, unit) = text.split_at(digits);
    let each = match unit {
        "" | "MB" | "M" | "m" | "min" | "minute" | "minutes" => 1.0,
        "GB" | "G" => 1024.0,
        "TB" | "T" => 1024.0 * 1024.0,
        "h" | "hour" | "hours" => 60.0,
        "d" | "day" | "days" => 24.0 * 60.0,
        _ => return None,
    };
    Some((number.trim_end_matches('.').parse::<f64>().ok()? * each).ceil() as u64)
}

/// The same, or that times the attempt.
pub fn times_attempt(text: &str, attempt: &str) -> Option<u64> {
    match text.split_once('*') {
        Some((figure, by) | (by, figure)) if by == attempt => amount(figure),
        Some(_) => None,
        None => amount(text),
    }
}

pub fn between<'t>(text: &'t str, start: &str, end: &str) -> Option<&'t str> {
    text.strip_prefix(start)?.strip_suffix(end)
}
