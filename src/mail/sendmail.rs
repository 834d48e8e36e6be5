//! The transport that hands mail to this host's sendmail program.
//!
//! One that may not write to its queue can wait for ever, as Postfix's does. It is stopped, and a
//! message that it had not read stays queued.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use lettre::Address;

use super::Settings;
use super::child::{Child, Ended};
use super::transport::{Outcome, Parcel, Transport};
use crate::model::Seconds;
use crate::store::Slip;

const LONGEST_TO_READ: Seconds = Seconds(60);
const WHAT_TO_CHECK: &str = "`sudo jobaudit check` shows what it lacks under systemd";

pub fn program(settings: &Settings) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&path).chain(["/usr/sbin".into(), "/usr/lib".into()]);
    let found = || folders.map(|folder| folder.join("sendmail")).find(|path| path.is_file());
    settings.sendmail.clone().or_else(found).unwrap_or("sendmail".into())
}

pub struct Sendmail<'a> {
    settings: &'a Settings,
    /// It hung on a message that it had read, and has taken none since.
    hung: Slip<()>,
}

impl<'a> Sendmail<'a> {
    pub fn new(settings: &'a Settings, state_dir: &Path) -> Self {
        Self { settings, hung: Slip::new(state_dir, "sendmail-hung") }
    }

    fn start(&self, to: &Address, raw: &[u8]) -> Result<Child> {
        let program = program(self.settings);
        let mut sendmail = Command::new(&program);
        sendmail.args(["-i", "-f", self.settings.from()?.email.as_ref(), "--", to.as_ref()]);
        let unix_lines = String::from_utf8_lossy(raw).replace("\r\n", "\n");
        Child::start(sendmail, unix_lines.into_bytes()).with_context(|| {
            format!("cannot run {}; set `sendmail` under [mail]", program.display())
        })
    }

    fn time_to_read(&self) -> Seconds {
        self.settings.timeout().min(LONGEST_TO_READ)
    }

    /// The exit codes are those of sysexits.h.
    fn hand_over(&self, to: &Address, raw: &[u8]) -> Outcome {
        let mut child = match self.start(to, raw) {
            Ok(child) => child,
            Err(error) => return Outcome::Halted(format!("{error:#}")),
        };
        if child.reads_within(self.time_to_read()) {
            child.let_it_send(Seconds(self.settings.timeout().0.saturating_mul(2)));
        }

        let ended = child.end();
        match ended.status.and_then(|status| status.code()) {
            Some(0) => Outcome::Sent("sendmail took it".into()),
            Some(65 | 67 | 68) => Outcome::Refused(failure(&ended)),
            Some(75) => Outcome::Deferred(failure(&ended)),
            None if ended.read_it_all => Outcome::Unknown(failure(&ended)),
            _ => Outcome::Halted(format!("{}. {WHAT_TO_CHECK}", failure(&ended))),
        }
    }

    /// A message that nobody would miss, for the site's own mailbox.
    fn test_message(&self) -> Result<(Address, Vec<u8>)> {
        let to = self.settings.from()?.email;
        let raw = format!(
            "From: {to}\nTo: {to}\nSubject: jobaudit: a test of sendmail\n\
             Auto-Submitted: auto-generated\n\n\
             jobaudit sent this to learn whether sendmail works. `jobaudit status` says more.\n"
        );
        Ok((to, raw.into_bytes()))
    }
}

impl Transport for Sendmail<'_> {
    fn send(&mut self, parcel: &Parcel) -> Result<Outcome> {
        // Otherwise each hour's try would put one more notice in doubt.
        if self.hung.read().is_some() {
            let (to, raw) = self.test_message()?;
            if let Outcome::Unknown(failure) | Outcome::Halted(failure) = self.hand_over(&to, &raw)
            {
                return Ok(Outcome::Halted(format!("on a test message, {failure}")));
            }
            self.hung.remove();
        }

        if !(parcel.commit)()? {
            return Ok(Outcome::Deferred("it was withdrawn".into()));
        }
        let outcome = self.hand_over(parcel.to, parcel.raw);
        if matches!(outcome, Outcome::Unknown(_)) {
            self.hung.write(&());
        }
        Ok(outcome)
    }

    /// It is stopped before it has seen the message's end, so it sends nothing.
    fn check(&mut self, _: Option<&Address>) -> Result<String> {
        let program = program(self.settings);
        if !program.is_file() {
            bail!("there is no program {}; set `sendmail` under [mail]", program.display());
        }

        let (to, raw) = self.test_message()?;
        let mut child = self.start(&to, &raw)?;
        child.reads_within(self.time_to_read());
        let ended = child.end();
        if !ended.status.map_or(ended.read_it_all, |status| status.success()) {
            bail!("{}", failure(&ended));
        }
        Ok(format!(
            "mail goes to {}, which reads it. Only a real message shows that it delivers",
            program.display()
        ))
    }
}

fn failure(Ended { status, read_it_all, complaints }: &Ended) -> String {
    let what = match status {
        Some(status) => format!("failed ({status})"),
        None if *read_it_all => "did not finish in time and was stopped".into(),
        None => "hung before it had read the message, and was stopped".into(),
    };
    let colon = if complaints.is_empty() { "" } else { ": " };
    format!("sendmail {what}{colon}{complaints}")
}
