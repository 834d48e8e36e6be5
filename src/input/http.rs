//! Posts a form to one server, and returns its answer.

use std::io::Read;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use crate::model::{Bytes, Seconds};

/// What is made of an answer takes several times its size.
const LARGEST_ANSWER: u64 = 48 << 20;

pub struct Client {
    agent: ureq::Agent,
    /// The value of the header `Authorization`.
    authorization: Option<String>,
    /// For each request, and for all of them.
    limit: Seconds,
    pub deadline: Option<Instant>,
}

pub struct Answer {
    pub status: u16,
    pub body: Vec<u8>,
}

impl Client {
    /// It trusts this host's certificate authorities, and those in `ca_file`.
    pub fn new(
        authorization: Option<String>,
        ca_file: Option<&Path>,
        limit: Seconds,
    ) -> Result<Self> {
        let mut authorities = rustls_native_certs::load_native_certs().certs;
        if let Some(path) = ca_file {
            let own = rustls_native_certs::load_certs_from_paths(Some(path), None).certs;
            let own = Some(own).filter(|found| !found.is_empty());
            authorities.extend(own.with_context(|| {
                format!("{} holds no PEM certificate that can be read", path.display())
            })?);
        }
        let roots: Vec<_> =
            authorities.iter().map(|der| Certificate::from_der(der).to_owned()).collect();
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::Specific(roots.into()))
            .unversioned_rustls_crypto_provider(
                rustls::crypto::aws_lc_rs::default_provider().into(),
            );

        // No redirect and no proxy, so that the secret goes to the named server alone.
        let config = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None);
        Ok(Self { agent: config.build().into(), authorization, limit, deadline: None })
    }

    pub fn post(&self, url: &str, form: &[(&str, &str)]) -> Result<Answer> {
        let left = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let limit = self.limit.duration().min(left.unwrap_or(Duration::MAX));
        ensure!(!limit.is_zero(), "there was no time left");

        let mut request = self.agent.post(url).config().timeout_global(Some(limit)).build();
        if let Some(value) = &self.authorization {
            request = request.header("Authorization", value);
        }
        let response = request.send_form(form.iter().copied())?;

        let (status, mut body) = (response.status().as_u16(), Vec::new());
        response.into_body().into_reader().take(LARGEST_ANSWER).read_to_end(&mut body)?;
        ensure!(
            (body.len() as u64) < LARGEST_ANSWER,
            "its answer is over {}; narrow it with `selector`",
            Bytes(LARGEST_ANSWER)
        );
        Ok(Answer { status, body })
    }
}
