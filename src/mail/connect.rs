//! Reaching the relay: the greeting, TLS and the login.

use std::net::{IpAddr, UdpSocket};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use lettre::transport::smtp::Error;
use lettre::transport::smtp::authentication::Mechanism;
use lettre::transport::smtp::client::{Certificate, SmtpConnection, TlsParameters};
use lettre::transport::smtp::extension::ClientId;

use super::login::Login;
use super::settings::{Settings, Tls};
use crate::model::text;

const WHAT_TO_CHECK: &str =
    "check that it is up, and `host`, `port`, `tls` and `ca_file` under [mail]";
const LONGEST_CONNECT: Duration = Duration::from_secs(60);

pub fn code(error: &Error) -> Option<u16> {
    error.status().map(u16::from)
}

pub fn relay(settings: &Settings) -> String {
    format!("the relay {}:{}", settings.host(), settings.port())
}

/// Strict relays refuse a bare host name, so a host with no domain gives its address (RFC 5321, 4.1.4).
fn own_name(settings: &Settings) -> ClientId {
    let name = nix::unistd::gethostname().ok().and_then(|name| name.into_string().ok());
    if let Some(name) = name.filter(|name| name.contains('.') && text::is_plain_name(name)) {
        return ClientId::Domain(name);
    }

    // Connecting a UDP socket sends nothing, and shows which address the relay would see.
    let towards_the_relay = |any: &str| {
        let socket = UdpSocket::bind(any).ok()?;
        socket.connect((settings.host(), settings.port())).ok()?;
        Some(socket.local_addr().ok()?.ip())
    };
    match towards_the_relay("0.0.0.0:0").or_else(|| towards_the_relay("[::]:0")) {
        Some(IpAddr::V4(address)) => ClientId::Ipv4(address),
        Some(IpAddr::V6(address)) => ClientId::Ipv6(address),
        None => ClientId::Ipv4([127, 0, 0, 1].into()),
    }
}

fn tls(settings: &Settings) -> Result<TlsParameters> {
    let mut builder = TlsParameters::builder(settings.host().to_owned());
    if let Some(path) = &settings.ca_file {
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

pub fn connect(settings: &Settings) -> Result<SmtpConnection> {
    let relay = relay(settings);
    let hello = own_name(settings);
    let tls = (settings.tls != Tls::None).then(|| tls(settings)).transpose()?;
    let login = Login::of(settings)?;

    let limit = settings.timeout().duration();
    let wrapper = tls.as_ref().filter(|_| settings.tls == Tls::Implicit);
    let (server, patience) = ((settings.host(), settings.port()), limit.min(LONGEST_CONNECT));
    let mut connection = SmtpConnection::connect(server, Some(patience), &hello, wrapper, None)
        .with_context(|| format!("cannot connect to {relay}; {WHAT_TO_CHECK}"))?;
    if let Some(tls) = tls.as_ref().filter(|_| settings.tls == Tls::StartTls) {
        connection.starttls(tls, &hello).map_err(|error| {
            anyhow!(
                "cannot start TLS with {relay}: {error}. Set `ca_file` if its certificate is the \
                 site's own, or `tls` if it has no STARTTLS"
            )
        })?;
    }
    if let Some(Login { credentials, mechanisms, what_to_check }) = login
        && let Err(error) = connection.auth(mechanisms, &credentials)
    {
        // Only the code is shown, as a relay may repeat what it was sent.
        let tried = Vec::from_iter(mechanisms.iter().map(Mechanism::to_string)).join(" or ");
        let cause = match code(&error) {
            Some(code) => format!("code {code}"),
            None => format!("it did not offer {tried}, or did not accept it"),
        };
        bail!("{relay} refused the login ({cause}). {what_to_check}");
    }
    connection.set_timeout(Some(limit))?;
    Ok(connection)
}
