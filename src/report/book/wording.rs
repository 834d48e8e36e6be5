//! What it takes to put findings into words.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::rule_variables::RuleVariables;
use crate::model::Prices;

/// The `[site]` table, and the variable `site`: who is writing, and where to get help.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Site {
    pub name: Option<String>,
    pub help: Option<String>,
}

/// A rule's sentences are in its template, and become variables of messages and pages. This is how
/// a view has them filled in without knowing of the templates.
pub trait RuleTemplates {
    /// The result is on one line.
    fn fill(&self, rule: &str, variables: &RuleVariables) -> Result<String>;
}

#[derive(Clone, Copy)]
pub struct Wording<'a> {
    pub rules: &'a dyn RuleTemplates,
    pub site: &'a Site,
    pub prices: &'a Prices,
}
