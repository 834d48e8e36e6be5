//! The ways in which a command can end.

use crate::audit::rules;

/// How a command that did its work ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Done,
    NeedsAdministrator,
    /// A scheduler asked for readings, and there are none for this host.
    NothingToReport,
}

impl Ending {
    /// Logs each problem.
    pub fn after(problems: &[String]) -> Self {
        problems.iter().for_each(|problem| tracing::error!("{problem}"));
        if problems.is_empty() { Self::Done } else { Self::NeedsAdministrator }
    }
}

/// Bad arguments or settings: nothing was done.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(String);

pub fn refuse(cause: impl std::fmt::Display) -> anyhow::Error {
    Refusal(format!("{cause:#}")).into()
}

/// Refuses a name that is no rule's.
pub fn check_rule(name: Option<&str>) -> anyhow::Result<()> {
    name.map_or(Ok(()), |name| rules::named(name).map(drop).map_err(refuse))
}
