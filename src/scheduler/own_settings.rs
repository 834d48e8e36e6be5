//! What a scheduler's own settings say that `init` and `check` need.

use std::path::PathBuf;

/// Each is `None` where the scheduler has no such thing, or cannot be asked.
#[derive(Default)]
pub struct OwnSettings {
    pub cluster_name: Option<String>,
    pub mail_domain: Option<String>,
    /// The account that its controller runs as.
    pub user: Option<String>,
    pub mail_program: Option<PathBuf>,
    pub submit_filter: Option<SubmitFilter>,
}

/// What the scheduler's client runs at each submission.
pub struct SubmitFilter {
    /// It need not exist.
    pub script: PathBuf,
    /// What is amiss, if that script is meant to give our hint.
    pub fault: Option<&'static str>,
}
