//! Word to administrators that a run failed.

use serde::Serialize;

use crate::model::text::printable;
use crate::report::book::wording::Site;

/// The variables of `alert`.
#[derive(Serialize)]
pub struct Alert {
    pub site: Site,
    /// Never set, but the parts that messages share ask for it.
    pub preface: Option<String>,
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
        Self { site: site.clone(), preface: None, causes, watch, unit: None }
    }

    pub fn of_unit(site: &Site, failures: &[String], unit: &str) -> Self {
        Self { unit: Some(unit.to_owned()), ..Self::new(site, failures, false) }
    }
}
