//! SMTP, driven a command at a time: what a failure means depends on the stage it came at.

use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use lettre::Address;
use lettre::transport::smtp::Error;
use lettre::transport::smtp::client::SmtpConnection;
use lettre::transport::smtp::commands::{Data, Mail, Rcpt, Rset};

use super::Settings;
use super::connect::{code, connect, relay};
use super::refusal::{Blame, blame, names};
use super::transport::{Outcome, Parcel, Transport};

const CLOSING: u16 = 421;
const WHAT_TO_CHECK: &str =
    "check `from` and `username`, their quota, and that it takes mail from this host";

pub struct Smtp<'a> {
    settings: &'a Settings,
    connection: Option<SmtpConnection>,
    /// The relay has taken some recipient, so it does not refuse them all.
    has_taken_any: bool,
}

impl<'a> Smtp<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self { settings, connection: None, has_taken_any: false }
    }

    /// Leaves the connection in `self.connection` only if it can take another message.
    fn transact(&mut self, mut connection: SmtpConnection, parcel: &Parcel) -> Result<Outcome> {
        let (relay, from) = (relay(self.settings), self.settings.from()?.email);
        let interrupted = |error: Error| {
            Outcome::Interrupted(format!(
                "the connection to {relay} broke, stalled or was closed ({error})"
            ))
        };
        let is_over = |error: &Error| matches!(code(error), None | Some(CLOSING));

        match connection.command(Mail::new(Some(from.clone()), Vec::new())) {
            Err(error) if is_over(&error) => return Ok(interrupted(error)),
            Err(error) => {
                return Ok(Outcome::Halted(format!(
                    "{relay} refused the sender {from}; {WHAT_TO_CHECK}: {error}"
                )));
            }
            Ok(_) => {}
        }
        let outcome = match connection.command(Rcpt::new(parcel.to.clone(), Vec::new())) {
            Err(error) if is_over(&error) => return Ok(interrupted(error)),
            Err(error) => self.refused_recipient(&error, parcel.to, &mut connection)?,
            Ok(_) => {
                self.has_taken_any = true;
                match connection.command(Data) {
                    Err(error) if is_over(&error) => return Ok(interrupted(error)),
                    Err(error) => self.refused_message(&error, parcel.to),
                    Ok(reply) if u16::from(reply.code()) == 354 => {
                        return self.send_body(connection, parcel);
                    }
                    Ok(_) => {
                        return Ok(Outcome::Halted(format!(
                            "{relay} did not answer DATA with 354"
                        )));
                    }
                }
            }
        };
        self.keep(connection);
        Ok(outcome)
    }

    fn send_body(&mut self, mut connection: SmtpConnection, parcel: &Parcel) -> Result<Outcome> {
        // Dropping the connection before the final dot delivers nothing.
        if !(parcel.commit)()? {
            return Ok(Outcome::Deferred("it was withdrawn".into()));
        }

        // Giving up early on this answer is how duplicates are made.
        let (relay, limit) = (relay(self.settings), self.settings.timeout().duration());
        let _ = connection.set_timeout(Some(limit * 2));
        let reply = connection.message(parcel.raw.strip_suffix(b"\r\n").unwrap_or(parcel.raw));
        let _ = connection.set_timeout(Some(limit));

        Ok(match reply {
            Ok(reply) => {
                self.connection = Some(connection);
                let words = reply.first_line().unwrap_or_default();
                Outcome::Sent(format!("{} {words}", reply.code()))
            }
            Err(error) if code(&error).is_none() => {
                Outcome::Unknown(format!("{relay} gave no answer to the message ({error})"))
            }
            Err(error) if code(&error) == Some(CLOSING) => {
                Outcome::Deferred(format!("{relay} is closing: {error}"))
            }
            Err(error) => {
                self.keep(connection);
                self.refused_message(&error, parcel.to)
            }
        })
    }

    fn keep(&mut self, mut connection: SmtpConnection) {
        self.connection = connection.command(Rset).is_ok().then_some(connection);
    }

    /// Each relay has its own words for disliking a client, so it is asked about addresses of the site's
    /// own. It is asked anew each time, as a quota can run out between two messages.
    fn refused_recipient(
        &self,
        error: &Error,
        to: &Address,
        connection: &mut SmtpConnection,
    ) -> Result<Outcome> {
        let blame = blame(&error.to_string());
        if error.is_transient() || blame == Blame::Us {
            return Ok(self.refused_message(error, to));
        }

        let own = self.own_addresses()?;
        let takes_others = (blame == Blame::NoMailbox && self.has_taken_any)
            || own.iter().any(|address| self.would_take(address, connection).is_ok());
        Ok(match takes_others {
            true => Outcome::Refused(error.to_string()),
            false => Outcome::Distrusted(format!(
                "{} refuses every recipient; {WHAT_TO_CHECK}: {error}",
                relay(self.settings)
            )),
        })
    }

    /// The relay has had its turn to refuse the recipient, so they are blamed now only in plain words.
    /// A message that waits in vain expires, but an address that is blamed gets no more mail.
    fn refused_message(&self, error: &Error, to: &Address) -> Outcome {
        let reply = error.to_string();
        match blame(&reply) {
            _ if error.is_transient() => Outcome::Deferred(reply),
            Blame::NoMailbox => Outcome::Refused(reply),
            Blame::SomeMailbox if names(&reply, to) => Outcome::Refused(reply),
            Blame::SomeMailbox | Blame::Unclear | Blame::Us => Outcome::Distrusted(format!(
                "{} refused to take it from us; {WHAT_TO_CHECK}: {reply}",
                relay(self.settings)
            )),
        }
    }

    fn own_addresses(&self) -> Result<Vec<Address>> {
        let first_admin = self.settings.admins.first().cloned();
        Ok(first_admin.into_iter().chain([self.settings.from()?]).map(|own| own.email).collect())
    }

    /// Goes as far as naming a recipient, and sends nothing.
    fn would_take(&self, to: &Address, connection: &mut SmtpConnection) -> Result<()> {
        let (relay, from) = (relay(self.settings), self.settings.from()?.email);
        connection.command(Rset)?;
        connection
            .command(Mail::new(Some(from.clone()), Vec::new()))
            .map_err(|error| anyhow!("{relay} refused the sender {from}: {error}"))?;
        match connection.command(Rcpt::new(to.clone(), Vec::new())) {
            Ok(_) => Ok(()),
            Err(error) if blame(&error.to_string()) == Blame::NoMailbox => {
                bail!(
                    "{relay} knows no mailbox {to}; check `admins`, `domain` and the addresses: {error}"
                )
            }
            Err(error) => {
                bail!("{relay} refused mail from {from} to {to}; {WHAT_TO_CHECK}: {error}")
            }
        }
    }
}

impl Transport for Smtp<'_> {
    fn send(&mut self, parcel: &Parcel) -> Result<Outcome> {
        // A relay may close a connection between messages, which deserves a second try at once.
        if let Some(connection) = self.connection.take() {
            match self.transact(connection, parcel)? {
                Outcome::Interrupted(_) => {}
                outcome => return Ok(outcome),
            }
        }
        match connect(self.settings) {
            Ok(connection) => self.transact(connection, parcel),
            Err(error) if error.downcast_ref().and_then(code) == Some(CLOSING) => {
                Ok(Outcome::Interrupted(format!("{error:#}")))
            }
            Err(error) => Ok(Outcome::Halted(format!("{error:#}"))),
        }
    }

    fn check(&mut self, sample: Option<&Address>) -> Result<String> {
        let mut connection = connect(self.settings)?;
        let own = self.own_addresses()?;
        for to in own.first().into_iter().chain(sample) {
            self.would_take(to, &mut connection)?;
        }
        self.keep(connection);

        let (relay, from) = (relay(self.settings), self.settings.from()?.email);
        Ok(format!("{relay} takes mail from {from} (tls = {})", self.settings.tls))
    }
}

impl Drop for Smtp<'_> {
    fn drop(&mut self) {
        if let Some(connection) = &mut self.connection {
            // Everything is settled, so a relay that stalls now is not worth waiting for.
            let _ = connection.set_timeout(Some(Duration::from_secs(2)));
            let _ = connection.quit();
        }
    }
}
