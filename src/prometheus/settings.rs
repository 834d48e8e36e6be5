//! A cluster's `prometheus` table.

use std::net::IpAddr;
use std::path::PathBuf;

use serde::Deserialize;
use ureq::http::Uri;

use crate::model::{Seconds, named};

named! {
    Exporter { Jobstats = "jobstats", Dcgm = "dcgm", Amd = "amd", SlurmJobExporter = "slurm-job-exporter" }
}

/// `docs/prometheus.md` explains each key.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub url: String,
    pub exporter: Option<Exporter>,
    pub selector: Option<String>,
    pub query: Option<String>,
    pub memory_query: Option<String>,
    pub job_label: Option<String>,
    pub gpu_labels: Vec<String>,
    pub token_file: Option<PathBuf>,
    pub username: Option<String>,
    pub ca_file: Option<PathBuf>,
    #[serde(deserialize_with = "Seconds::setting")]
    pub timeout: Option<Seconds>,
}

impl Settings {
    pub fn validate(&self) -> Result<(), &'static str> {
        let url = self
            .url
            .parse::<Uri>()
            .ok()
            .filter(|url| matches!(url.scheme_str(), Some("http" | "https")));
        let Some((url, host)) = url.as_ref().and_then(|url| Some((url, url.host()?))) else {
            return Err("`url` must be such as \"https://prometheus.example.org:9090\"");
        };
        let is_loopback = host == "localhost"
            || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback());
        let is_a_label = |label: &String| {
            !label.is_empty()
                && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };

        if url.authority().is_some_and(|authority| authority.as_str().contains('@')) {
            Err(
                "everyone can read the settings, so take the password out of `url`, and use `username` and `token_file`",
            )
        } else if self.token_file.is_some() && url.scheme_str() == Some("http") && !is_loopback {
            Err("the token would cross the network unencrypted; use an https `url`")
        } else if self.username.is_some() && self.token_file.is_none() {
            Err("`username` needs `token_file`, which then holds the password")
        } else if self.exporter.is_none() && self.query.is_none() {
            Err(
                "set `exporter` to \"jobstats\", \"dcgm\", \"amd\" or \"slurm-job-exporter\", or give a `query` of your own",
            )
        } else if self.query.is_some() && self.selector.is_some() {
            Err("`selector` is for an exporter's metrics; with a `query`, put the labels in that")
        } else if !self.job_label.iter().chain(&self.gpu_labels).all(is_a_label) {
            Err("`job_label` and `gpu_labels` must be names of labels, such as \"jobid\"")
        } else {
            Ok(())
        }
    }
}
