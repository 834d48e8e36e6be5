//! The `[mail]` table.

use std::path::PathBuf;

use lettre::Address;
use serde::{Deserialize, Deserializer, de};

use crate::followup::Delivery;
use crate::model::{Seconds, named, text};

named! {
    TransportKind { Smtp = "smtp", Sendmail = "sendmail", Files = "files" }
}

named! {
    #[derive(Default)]
    Tls { #[default] StartTls = "starttls", Implicit = "tls", None = "none" }
}

/// One plain address. Quoted local parts, address literals and other scripts are refused, as
/// relays and mail programs disagree about them.
pub fn address(text: &str) -> Result<Address, String> {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b".@-_+'=".contains(&byte);
    let parsed = text.parse().ok().filter(|_| text.bytes().all(plain) && !text.starts_with('-'));
    parsed.ok_or_else(|| {
        format!("`{}` is not one mail address, such as name@example.org", text::brief(text, 80))
    })
}

/// An address in the settings, with a name before it if the site likes.
#[derive(Clone, Debug)]
pub struct Named {
    pub name: Option<String>,
    pub email: Address,
    /// As a list of addresses has it.
    pub language: Option<String>,
}

impl std::str::FromStr for Named {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let (name, plain) =
            text.strip_suffix('>').and_then(|rest| rest.rsplit_once('<')).unwrap_or(("", text));
        let name = text::printable(name.trim().trim_matches('"')).into_owned();
        Ok(Self {
            language: None,
            name: Some(name).filter(|name| !name.is_empty()),
            email: address(plain)?,
        })
    }
}

impl<'de> Deserialize<'de> for Named {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        String::deserialize(input)?.parse().map_err(de::Error::custom)
    }
}

/// `config/config.toml` explains each key.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    transport: Option<TransportKind>,
    pub host: Option<String>,
    pub port: Option<u16>,
    pub tls: Tls,
    pub ca_file: Option<PathBuf>,
    pub username: Option<String>,
    pub password_file: Option<PathBuf>,
    #[serde(deserialize_with = "words")]
    pub token_command: Vec<String>,
    pub sendmail: Option<PathBuf>,
    pub max_per_minute: Option<std::num::NonZeroU32>,
    #[serde(deserialize_with = "Seconds::setting")]
    timeout: Option<Seconds>,
    #[serde(deserialize_with = "Seconds::setting")]
    expire_after: Option<Seconds>,

    from: Option<Named>,
    pub reply_to: Option<Named>,
    pub unsubscribe: Option<Named>,
    pub admins: Vec<Named>,
    pub redirect_to: Option<Named>,

    pub domain: Option<String>,
    pub address_file: Option<PathBuf>,
    #[serde(deserialize_with = "words")]
    pub address_command: Vec<String>,
    pub owners_file: Option<PathBuf>,
    pub owner_summaries: bool,
}

fn words<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a program and its arguments, as a list")]
    enum Words {
        Line(String),
        List(Vec<String>),
    }
    Ok(match Words::deserialize(input)? {
        Words::Line(line) => line.split_whitespace().map(str::to_owned).collect(),
        Words::List(words) => words,
    })
}

impl Settings {
    /// `None` until the site has asked for mail to go somewhere.
    pub fn transport(&self) -> Option<TransportKind> {
        self.transport.or(self.host.as_ref().map(|_| TransportKind::Smtp))
    }

    pub fn delivery(&self) -> Delivery {
        match (self.transport(), &self.redirect_to) {
            (None, _) => Delivery::Preview,
            (_, Some(_)) => Delivery::Rehearsal,
            _ => Delivery::Live,
        }
    }

    /// Only files can do without a sender.
    pub fn from(&self) -> anyhow::Result<Named> {
        let own = self.from.clone().map_or_else(|| "jobaudit@localhost".parse(), Ok);
        own.map_err(anyhow::Error::msg)
    }

    pub fn host(&self) -> &str {
        self.host.as_deref().unwrap_or("localhost")
    }

    pub fn port(&self) -> u16 {
        self.port.unwrap_or(match self.tls {
            Tls::StartTls => 587,
            Tls::Implicit => 465,
            Tls::None => 25,
        })
    }

    /// RFC 5321 asks for five minutes a step, and ten for the answer to the body.
    pub fn timeout(&self) -> Seconds {
        self.timeout.unwrap_or(Seconds(300)).max(Seconds(1))
    }

    pub fn expire_after(&self) -> Seconds {
        self.expire_after.unwrap_or(Seconds(5 * 86_400))
    }

    /// Whether the password can come only from systemd.
    pub fn needs_the_credential(&self) -> bool {
        self.transport() == Some(TransportKind::Smtp)
            && self.username.is_some()
            && self.password_file.is_none()
            && self.token_command.is_empty()
    }

    pub fn exposes_the_login(&self) -> bool {
        let loopback = self.host() == "localhost"
            || self.host().parse::<std::net::IpAddr>().is_ok_and(|ip| ip.is_loopback());
        self.username.is_some() && self.tls == Tls::None && !loopback
    }

    /// For word to administrators when the usual way is shut: this host's own mail system, and its
    /// root as well, since their addresses may be what is wrong.
    pub fn last_resort(&self) -> Self {
        let mut admins = self.admins.clone();
        admins.extend("root@localhost".parse::<Named>());
        Self { transport: Some(TransportKind::Sendmail), admins, ..self.clone() }
    }

    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        [
            &mut self.ca_file,
            &mut self.password_file,
            &mut self.address_file,
            &mut self.owners_file,
            &mut self.sendmail,
        ]
        .into_iter()
        .flatten()
    }

    /// The key at fault, and what is wrong.
    pub fn validate(&self) -> Result<(), (&'static str, String)> {
        let sends = matches!(self.transport(), Some(TransportKind::Smtp | TransportKind::Sendmail));
        let finds_addresses = self.domain.is_some()
            || self.address_file.is_some()
            || !self.address_command.is_empty();
        let (key, cause) = if sends && self.from.is_none() {
            (
                "from",
                "`from` is needed to send mail; use a mailbox that someone reads, since bounces go there",
            )
        } else if sends && !finds_addresses {
            ("domain", "users have no addresses; set `domain`, `address_file` or `address_command`")
        } else if self
            .domain
            .as_ref()
            .is_some_and(|domain| address(&format!("user@{domain}")).is_err())
        {
            ("domain", "`domain` must be what follows the @ of an address, such as \"example.org\"")
        } else if self.password_file.is_some() && self.username.is_none() {
            ("password_file", "`password_file` needs `username`")
        } else if !self.token_command.is_empty() && self.username.is_none() {
            ("token_command", "`token_command` needs `username`")
        } else if self.exposes_the_login() {
            (
                "tls",
                "the password would cross the network unencrypted; set `tls` to \"starttls\" or \"tls\"",
            )
        } else if self.owner_summaries && self.owners_file.is_none() {
            ("owner_summaries", "`owner_summaries` needs `owners_file`")
        } else {
            return Ok(());
        };
        Err((key, cause.into()))
    }
}
