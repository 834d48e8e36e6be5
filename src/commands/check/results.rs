//! The lines that `check` prints.

use std::io::Write;

use anyhow::Result;

use crate::report::write::Screen;

/// Shows each result as soon as it is known, since the next may take a while.
pub struct Results<'a> {
    pub screen: &'a mut Screen,
    pub failures: Vec<String>,
}

impl Results<'_> {
    fn show(&mut self, label: &str, subject: &str, detail: &str) -> Result<()> {
        self.screen.item(&format!("{label:<5} {subject:<10} "), detail)?;
        Ok(self.screen.flush()?)
    }

    pub fn fine(&mut self, subject: &str, detail: &str) -> Result<()> {
        self.show("ok", subject, detail)
    }

    pub fn note(&mut self, subject: &str, detail: &str) -> Result<()> {
        self.show("note", subject, detail)
    }

    pub fn failed(&mut self, subject: &str, detail: &str) -> Result<()> {
        self.failures.push(format!("{subject}: {detail}"));
        self.show("FAIL", subject, detail)
    }

    pub fn of(&mut self, subject: &str, outcome: Result<String>) -> Result<()> {
        match outcome {
            Ok(detail) => self.fine(subject, &detail),
            Err(error) => self.failed(subject, &format!("{error:#}")),
        }
    }
}
