//! SMTP, driven a command at a time: what a failure means depends on the stage it came at.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use lettre::transport::smtp::Error;
use lettre::transport::smtp::authentication::{Credentials, Mechanism};
use lettre::transport::smtp::client::{Certificate, SmtpConnection, TlsParameters};
use lettre::transport::smtp::commands::{Data, Mail, Rcpt, Rset};
use lettre::transport::smtp::extension::ClientId;

use super::Settings;
use super::settings::Tls;
use super::transport::{Outcome, Parcel, Transport};
use crate::model::text;

/// The name that the units give the password as a systemd credential.
const CREDENTIAL: &str = "smtp-password";
const LONGEST_CONNECT: Duration = Duration::from_secs(60);
/// Relays such as Postfix hold back a refusal of the sender until they are given a recipient.
const ABOUT_US: [&str; 7] = [
    "sender address",
    "sender verify",
    "relay access",
    "relaying",
    "unable to relay",
    "client host",
    "authentication required",
];

pub struct Smtp<'a> {
    settings: &'a Settings,
    connection: Option<SmtpConnection>,
}

fn code(error: &Error) -> Option<u16> {
    error.status().map(u16::from)
}

impl<'a> Smtp<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self { settings, connection: None }
    }

    fn relay(&self) -> String {
        format!("the relay {}:{}", self.settings.host(), self.settings.port())
    }

    fn tls(&self) -> Result<TlsParameters> {
        let mut builder = TlsParameters::builder(self.settings.host().to_owned());
        if let Some(path) = &self.settings.ca_file {
            let pem = crate::input::read_text(path)?;
            let blocks = pem
                .split_inclusive("-----END CERTIFICATE-----")
                .filter(|block| block.contains("-----BEGIN CERTIFICATE-----"));
            let certificates = blocks
                .map(|block| Certificate::from_pem(block.as_bytes()))
                .collect::<Result<Vec<_>, _>>();
            let certificates = certificates.ok().filter(|all| !all.is_empty());
            let certificates = certificates.with_context(|| {
                format!("ca_file, {}, is not a certificate in PEM form", path.display())
            })?;
            builder = certificates
                .into_iter()
                .fold(builder, |builder, certificate| builder.add_root_certificate(certificate));
        }
        Ok(builder.build()?)
    }

    fn password(&self) -> Result<String> {
        let credential = std::env::var_os("CREDENTIALS_DIRECTORY")
            .map(|folder| PathBuf::from(folder).join(CREDENTIAL));
        let path = self.settings.password_file.clone().or(credential);
        let path = path.with_context(|| format!("`username` is set but there is no password; set `password_file`, or load the systemd credential {CREDENTIAL}"))?;
        Ok(crate::input::read_text(&path)?.trim_end_matches(['\r', '\n']).to_owned())
    }

    fn connect(&self) -> Result<SmtpConnection> {
        let (settings, relay) = (self.settings, self.relay());
        let name = nix::unistd::gethostname().ok().and_then(|name| name.into_string().ok());
        let hello = ClientId::Domain(
            name.filter(|name| text::is_plain_name(name)).unwrap_or("localhost".into()),
        );
        let tls = (settings.tls != Tls::None).then(|| self.tls()).transpose()?;
        let login = settings
            .username
            .clone()
            .map(|name| anyhow::Ok((name, self.password()?)))
            .transpose()?;

        let limit = settings.timeout().duration();
        let wrapper = tls.as_ref().filter(|_| settings.tls == Tls::Implicit);
        let mut connection = SmtpConnection::connect((settings.host(), settings.port()), Some(limit.min(LONGEST_CONNECT)), &hello, wrapper, None)
            .map_err(|error| anyhow!("cannot connect to {relay}: {error}. Check that it is up, and `host`, `port`, `tls` and `ca_file` under [mail]"))?;
        if let Some(tls) = tls.as_ref().filter(|_| settings.tls == Tls::StartTls) {
            connection.starttls(tls, &hello).map_err(|error| {
                anyhow!("cannot start TLS with {relay}: {error}. Set `ca_file` if its certificate is the site's own, or `tls` if it has no STARTTLS")
            })?;
        }
        if let Some((name, password)) = login {
            // Only the code is shown, as a relay may repeat what it was sent.
            if let Err(error) = connection
                .auth(&[Mechanism::Plain, Mechanism::Login], &Credentials::new(name, password))
            {
                let cause = code(&error)
                    .map_or("no reply, or neither PLAIN nor LOGIN is offered".into(), |code| {
                        format!("code {code}")
                    });
                bail!("{relay} refused the login ({cause}). Check `username` and the password");
            }
        }
        connection.set_timeout(Some(limit))?;
        Ok(connection)
    }

    /// Leaves the connection in `self.connection` only if it can take another message.
    fn transact(&mut self, mut connection: SmtpConnection, parcel: &Parcel) -> Result<Outcome> {
        let relay = self.relay();
        let halt =
            |what: &str, error: Error| Outcome::Halted(format!("{relay} refused {what}: {error}"));
        let broken = |error: Error| {
            Outcome::Interrupted(format!("the connection to {relay} broke or stalled ({error})"))
        };
        let from = self.settings.from()?.email;
        if let Err(error) = connection.command(Mail::new(Some(from.clone()), Vec::new())) {
            return Ok(if code(&error).is_some() {
                halt(&format!("the sender {from}; check `from` and `username`"), error)
            } else {
                broken(error)
            });
        }
        let ready = connection
            .command(Rcpt::new(parcel.to.clone(), Vec::new()))
            .and_then(|_| connection.command(Data));
        let reply = match ready {
            Err(error) if code(&error).is_none() => return Ok(broken(error)),
            Err(error) => Err(error),
            Ok(reply) if u16::from(reply.code()) != 354 => {
                return Ok(Outcome::Halted(format!("{relay} did not answer DATA with 354")));
            }
            // Dropping the connection before the final dot delivers nothing.
            Ok(_) if !(parcel.commit)()? => {
                return Ok(Outcome::Deferred("it was withdrawn".into()));
            }
            Ok(_) => {
                // Giving up early on this answer is how duplicates are made.
                let _ = connection.set_timeout(Some(self.settings.timeout().duration() * 2));
                connection.message(parcel.raw.strip_suffix(b"\r\n").unwrap_or(parcel.raw))
            }
        };
        let _ = connection.set_timeout(Some(self.settings.timeout().duration()));
        let outcome = match reply {
            Ok(reply) => {
                self.connection = Some(connection);
                return Ok(Outcome::Sent(format!(
                    "{} {}",
                    reply.code(),
                    reply.first_line().unwrap_or_default()
                )));
            }
            Err(error) => match code(&error) {
                None => {
                    return Ok(Outcome::Unknown(format!(
                        "{relay} gave no answer to the message ({error})"
                    )));
                }
                Some(421) => return Ok(Outcome::Deferred(format!("{relay} is closing: {error}"))),
                Some(400..500) => Outcome::Deferred(error.to_string()),
                Some(code)
                    if code == 530
                        || ABOUT_US
                            .iter()
                            .any(|words| error.to_string().to_lowercase().contains(words)) =>
                {
                    halt("to take mail from us; check `from` and `username`", error)
                }
                Some(_) => Outcome::Refused(error.to_string()),
            },
        };
        self.connection = connection.command(Rset).is_ok().then_some(connection);
        Ok(outcome)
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
        match self.connect() {
            Ok(connection) => self.transact(connection, parcel),
            Err(error) => Ok(Outcome::Halted(format!("{error:#}"))),
        }
    }

    fn check(&mut self) -> Result<String> {
        let (mut connection, from) = (self.connect()?, self.settings.from()?.email);
        connection
            .command(Mail::new(Some(from.clone()), Vec::new()))
            .map_err(|error| anyhow!("{} refused the sender {from}: {error}", self.relay()))?;
        self.connection = connection.command(Rset).is_ok().then_some(connection);
        Ok(format!("{} takes mail from {from} (tls = {})", self.relay(), self.settings.tls))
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
