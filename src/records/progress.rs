//! A line on the terminal during a long read.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use crate::model::text;

pub struct Progress {
    /// When to draw it next; never, unless standard error is a terminal.
    next: Option<Instant>,
    shown: bool,
    size: Option<u64>,
    done: u64,
}

impl Progress {
    pub fn new() -> Self {
        let next = std::io::stderr().is_terminal().then(|| Instant::now() + Duration::from_secs(1));
        Self { next, shown: false, size: None, done: 0 }
    }

    pub fn start(&mut self, size: Option<u64>) {
        (self.size, self.done) = (size, 0);
    }

    pub fn advance(&mut self, file: &str, bytes: usize, lines: u64) {
        self.done += bytes as u64;
        if self.next.is_some_and(|next| Instant::now() >= next) {
            let part = self.size.and_then(|size| text::ratio(self.done as f64, size as f64));
            let part = part.map(|part| format!(", {}", text::percent(part.min(1.0))));
            let (file, lines) = (text::brief(file, 40), text::count(lines, "line"));
            eprint!("\x1b[KReading {file}: {lines}{}\r", part.unwrap_or_default());
            (self.next, self.shown) = (Some(Instant::now() + Duration::from_millis(200)), true);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.shown {
            eprint!("\x1b[K");
        }
    }
}
