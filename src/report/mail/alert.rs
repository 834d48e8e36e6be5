//! Word to administrators that a run failed.

use serde::Serialize;

use super::message::Mail;
use crate::model::Kind;
use crate::model::text::printable;
use crate::report::book::wording::{Site, Wording};

/// The variables of `alert`.
#[derive(Serialize)]
pub struct Alert {
    pub site: Site,
    /// Each on one line.
    pub causes: Vec<String>,
    /// It is `watch` that failed, and not the weekly run.
    pub watch: bool,
    /// The systemd service that failed, if it could not say so itself.
    pub unit: Option<String>,
}

impl Alert {
    pub fn new(site: &Site, failures: &[String], watch: bool) -> Self {
        let lines = failures.iter().flat_map(|failure| failure.lines());
        let causes = lines.map(|line| printable(line.trim()).into_owned()).collect();
        Self { site: site.clone(), causes, watch, unit: None }
    }

    pub fn mail<'a>(&self, wording: &Wording<'a>) -> Mail<'a> {
        Mail::to_administrators(Kind::Alert, wording, self)
    }

    pub fn of_unit(site: &Site, failures: &[String], unit: &str) -> Self {
        Self { unit: Some(unit.to_owned()), ..Self::new(site, failures, false) }
    }
}
