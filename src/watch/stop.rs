//! When the site's command may run for a job. A stopped job can cost someone a week, so any doubt
//! starts its owner's time again.

use super::settings::Settings;
use crate::model::{IdleJob, Sequel, Timestamp, Warning};

/// `idle` is from this very pass.
pub fn is_due_for_command(
    warning: &Warning,
    idle: &IdleJob,
    settings: &Settings,
    now: Timestamp,
) -> bool {
    let (Some(promised), Some(received), Some(sure_since)) =
        (warning.grace, warning.received, idle.sure_since)
    else {
        return false;
    };
    // The scheduler's clock and this host's must agree, as either can be set wrongly.
    let by_the_job = i64::from(idle.job.ran.0) - i64::from(sure_since.max(received.ran).0);
    let by_this_host = now - received.at;

    !settings.command.is_empty()
        && warning.sequel == Sequel::StillIdle
        && by_the_job.min(by_this_host) >= i64::from(promised.max(settings.command_after).0)
}
