//! `hook mail`: Slurm's `MailProg`. It runs on the controller, so it only leaves a file for `send`.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use anyhow::Result;

use crate::commands::{Context, Ending};
use crate::config::{self, Config};
use crate::model::Timestamp;
use crate::model::text::{prefix, whole};
use crate::store::spool::{Ended, Notice, Spool};

/// The variables of an array's summary are those of one task, so only this tells the two apart.
const ARRAY_SUMMARY: &str = "Slurm Array Summary ";
/// In bytes.
const LONGEST_TEXT: usize = 2000;

/// Take a mail from Slurm, as its MailProg, and leave it in spool_dir for `send`
#[derive(clap::Args)]
#[command(after_help = "Example, in slurm.conf:
  MailProg=/usr/libexec/jobaudit/mailprog")]
pub struct Args {
    /// Slurm's subject
    #[arg(short, allow_hyphen_values = true)]
    subject: OsString,
    /// Logins or addresses, with commas between them
    recipient: OsString,
}

impl Args {
    pub fn run(self, settings: Option<&Path>, now: Option<&str>) -> Result<Ending> {
        // Slurm never tries again, so a slip in the settings must not lose the mail.
        let config = Config::load(settings).or_else(|error| {
            tracing::warn!("{error:#}");
            config::salvage(settings).or_else(|_| Config::parse("", None))
        })?;
        let Context { config, now, .. } = Context::new(config, now)?;
        Spool(&config.spool_dir).add(&self.notice(now))?;
        Ok(Ending::Done)
    }

    fn notice(&self, at: Timestamp) -> Notice {
        let subject = text_of(&self.subject);
        Notice {
            at,
            cluster: variable("SLURM_CLUSTER_NAME").unwrap_or_default(),
            user: variable("SLURM_JOB_USER"),
            recipients: text_of(&self.recipient),
            ended: what_ended(&subject),
            subject,
        }
    }
}

fn what_ended(subject: &str) -> Option<Ended> {
    if !["Ended", "Failed"].contains(&variable("SLURM_JOB_MAIL_TYPE")?.as_str()) {
        return None;
    }
    let number = |name| whole(&variable(name)?);
    Some(match number("SLURM_ARRAY_JOB_ID").filter(|array| *array > 0) {
        Some(job) if subject.starts_with(ARRAY_SUMMARY) => Ended { job, task: None },
        Some(job) => Ended { job, task: Some(number("SLURM_ARRAY_TASK_ID")?) },
        None => Ended { job: number("SLURM_JOB_ID")?, task: None },
    })
}

fn variable(name: &str) -> Option<String> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(|value| text_of(&value))
}

fn text_of(given: &OsStr) -> String {
    prefix(&given.to_string_lossy(), LONGEST_TEXT).to_owned()
}
