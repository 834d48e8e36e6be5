//! The password or the OAuth 2 token that the relay is given. Neither may reach a log or an error.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail};
use lettre::transport::smtp::authentication::{Credentials, Mechanism};
use tracing::subscriber::NoSubscriber;

use super::settings::Settings;
use crate::input::command::{self, Finished};
use crate::model::Seconds;

/// The name that the units give the password as a systemd credential.
pub const CREDENTIAL: &str = "smtp-password";
const LONGEST_FOR_A_TOKEN: Seconds = Seconds(60);

pub struct Login {
    pub credentials: Credentials,
    pub mechanisms: &'static [Mechanism],
    /// What to look at if the relay refuses it.
    pub what_to_check: &'static str,
}

impl Login {
    /// A token lasts an hour or so, so each connection asks for one.
    pub fn of(settings: &Settings) -> Result<Option<Self>> {
        let Some(name) = settings.username.clone() else { return Ok(None) };
        Ok(Some(match &settings.token_command[..] {
            [] => Self {
                credentials: Credentials::new(name, password(settings)?),
                mechanisms: &[Mechanism::Plain, Mechanism::Login],
                what_to_check: "Check `username` and the password. If the relay no longer takes \
                                passwords, set `token_command`",
            },
            [program, arguments @ ..] => Self {
                credentials: Credentials::new(name, token(program, arguments, settings)?),
                mechanisms: &[Mechanism::Xoauth2],
                what_to_check: "Check `username`, and that `token_command` gives a token for it",
            },
        }))
    }
}

fn password(settings: &Settings) -> Result<String> {
    let credential = std::env::var_os("CREDENTIALS_DIRECTORY")
        .map(|folder| PathBuf::from(folder).join(CREDENTIAL));
    let path = settings.password_file.clone().or(credential);
    let path = path.with_context(|| {
        format!(
            "`username` is set but there is no password; set `password_file` or `token_command`, or \
             load the systemd credential {CREDENTIAL}"
        )
    })?;
    Ok(crate::input::read_text(&path)?.trim_end_matches(['\r', '\n']).to_owned())
}

fn token(program: &str, arguments: &[String], settings: &Settings) -> Result<String> {
    let limit = settings.timeout().min(LONGEST_FOR_A_TOKEN);
    // Its arguments and its complaints may hold a secret too.
    let unlogged = || command::capture(Command::new(program).args(arguments), limit);
    let finished = tracing::subscriber::with_default(NoSubscriber::default(), unlogged)
        .context("`token_command` failed")?;
    let finished = Finished { stderr: String::new(), ..finished };
    if let Some(failure) = finished.failure(limit) {
        bail!("`token_command`, {program}, {failure}. Run it as the service's user to see why");
    }

    let token = finished.output.trim();
    if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'"') {
        bail!("`token_command`, {program}, must print one token and nothing else");
    }
    Ok(token.to_owned())
}
