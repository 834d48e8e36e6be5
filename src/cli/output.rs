//! The choice between a table, JSON and CSV.

use anyhow::Result;
use serde::Serialize;

use crate::report::listing::{Csv, json_line};
use crate::report::terminal::Screen;

#[derive(clap::Args, Clone, Copy)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// One JSON object a line
    #[arg(long)]
    pub json: bool,
    /// Comma-separated values
    #[arg(long, conflicts_with = "json")]
    pub csv: bool,
}

impl Output {
    pub fn is_for_people(self) -> bool {
        !self.json && !self.csv
    }

    /// Writes one row as JSON or CSV.
    pub fn row(self, screen: &mut Screen, csv: &mut Csv, row: &impl Serialize) -> Result<()> {
        if self.csv { csv.row(screen, row) } else { json_line(screen, row) }
    }

    pub fn rows<T: Serialize>(
        self,
        screen: &mut Screen,
        rows: impl IntoIterator<Item = T>,
    ) -> Result<()> {
        let mut csv = Csv::default();
        rows.into_iter().try_for_each(|row| self.row(screen, &mut csv, &row))
    }

    /// The rows, or for people either `table` or, if there are none, the words `none`.
    pub fn list<T: Serialize>(
        self,
        screen: &mut Screen,
        rows: &[T],
        none: &str,
        table: impl FnOnce(&mut Screen, &[T]) -> Result<()>,
    ) -> Result<()> {
        match rows {
            _ if !self.is_for_people() => self.rows(screen, rows),
            [] => screen.say(none),
            _ => table(screen, rows),
        }
    }
}
