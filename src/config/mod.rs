//! TOML to one validated value, built from the settings that each module and rule owns.

mod locate;
mod starting;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use serde::Deserialize;

pub use starting::starting;

use crate::audit::{self, Rulebook};
use crate::input::read_text;
use crate::model::{Calendar, Prices, Seconds, hostlist};
use crate::scheduler::{ClusterSettings, Format};
use crate::{followup, mail, notice, report};

pub const DEFAULT_PATH: &str = "/etc/jobaudit/config.toml";
/// Follow-up looks back 12 weeks.
const SHORTEST_RETENTION: Seconds = Seconds(16 * 7 * 86_400);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    timezone: Option<String>,
    state_dir: Option<PathBuf>,
    #[serde(deserialize_with = "Seconds::setting")]
    min_runtime: Option<Seconds>,
    most_active: Option<std::num::NonZeroUsize>,
    templates_dir: Option<PathBuf>,
    report_dir: Option<PathBuf>,
    metrics_file: Option<PathBuf>,
    #[serde(deserialize_with = "Seconds::setting")]
    retention: Option<Seconds>,
    site: notice::Site,
    cluster: Vec<ClusterSettings>,
    rules: BTreeMap<String, toml::Table>,
    followup: followup::Settings,
    mail: mail::Settings,
    prices: Prices,
}

pub struct Config {
    /// `None` when everything is at its default.
    pub path: Option<PathBuf>,
    pub calendar: Calendar,
    pub state_dir: PathBuf,
    pub templates_dir: Option<PathBuf>,
    pub report_dir: Option<PathBuf>,
    pub metrics_file: Option<PathBuf>,
    pub retention: Option<Seconds>,
    pub site: notice::Site,
    pub clusters: Vec<ClusterSettings>,
    pub audit: audit::Settings,
    pub followup: followup::Settings,
    pub mail: mail::Settings,
}

/// A mistake: the table and key to point at, and the cause with its fix.
type Fault = (String, String, String);

fn fault(table: &str, key: &str, cause: impl Into<String>) -> Fault {
    (table.to_owned(), key.to_owned(), cause.into())
}

impl Config {
    /// Reads the given file, or else the default one if it exists.
    pub fn load(given: Option<&Path>) -> Result<Self> {
        let default = Some(Path::new(DEFAULT_PATH)).filter(|path| path.exists());
        match given.or(default) {
            Some(path) => Self::parse(&read_text(path)?, Some(path)),
            None => Self::parse("", None),
        }
    }

    pub fn parse(text: &str, path: Option<&Path>) -> Result<Self> {
        let name = path.map_or("the settings".into(), |path| path.display().to_string());
        let file: File = toml::from_str(text)
            .map_err(|error| anyhow!(locate::syntax_error(&name, text, &error)))?;
        Self::build(file, path).map_err(|(table, key, cause)| {
            anyhow!(locate::error(&name, text, &table, &key, &cause))
        })
    }

    fn build(mut file: File, path: Option<&Path>) -> Result<Self, Fault> {
        let rules = Rulebook::new(&file.rules).map_err(|error| {
            let key = locate::key_in(&error.cause).unwrap_or_default().to_owned();
            fault(&format!("rules.{}", error.rule), &key, error.cause.trim().replace('\n', " "))
        })?;
        file.mail.validate().map_err(|(key, cause)| fault("mail", key, cause))?;
        check_clusters(&mut file.cluster)?;
        if let Some(name) = rules
            .clusters()
            .find(|name| !file.cluster.is_empty() && file.cluster.iter().all(|c| c.name != *name))
        {
            return Err(fault(
                "rules",
                "override",
                format!("an override names the cluster `{name}`, and no [[cluster]] has that name"),
            ));
        }
        if file.followup.grace_weeks == 0 {
            return Err(fault("followup", "grace_weeks", "`grace_weeks` must be 1 or more"));
        }
        if !(0.0..=1.0).contains(&file.followup.fuse_share) {
            return Err(fault(
                "followup",
                "fuse_share",
                "`fuse_share` must be from 0 to 1; 1 turns this part of the fuse off",
            ));
        }
        if file.prices.all().any(|price| !(price >= 0.0 && price.is_finite())) {
            return Err(fault("prices", "", "a price must be 0 or more"));
        }
        if file.retention.is_some_and(|kept| kept < SHORTEST_RETENTION) {
            return Err(fault(
                "",
                "retention",
                "`retention` must be at least \"16weeks\", or follow-up would lose its history",
            ));
        }
        let zone = match &file.timezone {
            Some(name) => zone(name).ok_or_else(|| {
                fault("", "timezone", format!("this host knows no time zone `{name}`; write one such as \"Europe/Zurich\", and install tzdata"))
            })?,
            None => host_zone(),
        };
        if let Some(folder) = path.and_then(Path::parent) {
            file.start_paths_at(folder);
        }
        Ok(Self {
            path: path.map(Path::to_owned),
            calendar: Calendar::new(zone),
            state_dir: file.state_dir.unwrap_or("/var/lib/jobaudit".into()),
            templates_dir: file.templates_dir,
            report_dir: file.report_dir,
            metrics_file: file.metrics_file,
            retention: file.retention,
            site: file.site,
            clusters: file.cluster,
            audit: audit::Settings {
                min_runtime: file.min_runtime.unwrap_or(Seconds(600)),
                most_active: file.most_active.map(usize::from),
                rules,
                prices: file.prices,
            },
            followup: file.followup,
            mail: file.mail,
        })
    }

    /// Beside the report, unless the site names a place.
    pub fn metrics_path(&self) -> Option<PathBuf> {
        self.metrics_file
            .clone()
            .or(self.report_dir.as_ref().map(|folder| folder.join(report::metrics::FILE_NAME)))
    }

    pub fn wording<'a>(&'a self, templates: &'a notice::Templates) -> notice::Wording<'a> {
        notice::Wording { templates, site: &self.site, prices: &self.audit.prices }
    }

    /// The templates, each of them tried.
    pub fn templates(&self) -> Result<notice::Templates> {
        let templates = notice::Templates::load(self.templates_dir.as_deref())?;
        self.wording(&templates).check()?;
        Ok(templates)
    }
}

impl File {
    fn start_paths_at(&mut self, folder: &Path) {
        let own = [
            &mut self.state_dir,
            &mut self.templates_dir,
            &mut self.report_dir,
            &mut self.metrics_file,
        ]
        .into_iter()
        .flatten();
        let of_clusters = self.cluster.iter_mut().flat_map(|cluster| {
            cluster
                .files
                .iter_mut()
                .chain(&mut cluster.nodes)
                .chain(&mut cluster.complexes)
                .chain(&mut cluster.slurm_bin)
        });
        // A bare program name is looked up on PATH, as in a shell.
        if let Some(program) =
            self.mail.address_command.first_mut().filter(|program| program.contains('/'))
        {
            *program = folder.join(&program).to_string_lossy().into_owned();
        }
        for path in own
            .chain(of_clusters)
            .chain(self.mail.paths_mut())
            .filter(|path| *path != Path::new("-"))
        {
            *path = folder.join(&path);
        }
    }
}

fn check_clusters(clusters: &mut [ClusterSettings]) -> Result<(), Fault> {
    if let [only] = clusters
        && only.name.is_empty()
    {
        only.name = ClusterSettings::UNNAMED.into();
    }
    let names: Vec<_> = clusters.iter().map(|cluster| cluster.name.clone()).collect();
    let live = clusters.iter().filter(|cluster| cluster.asks_slurm()).count();
    for cluster in clusters {
        let name = cluster.name.clone();
        if name.is_empty() || names.iter().filter(|other| **other == name).count() > 1 {
            return Err(fault("cluster", "name", "each [[cluster]] needs a `name` of its own"));
        }
        for node in &cluster.node {
            hostlist::count(&node.names).map_err(|error| {
                fault("cluster", "names", format!("`names` is `{}`: {error}", node.names))
            })?;
            if node.cores == 0 {
                return Err(fault("cluster", "cores", "a node's `cores` must be 1 or more"));
            }
        }
        if cluster.gpu_use.as_ref().is_some_and(|gpu| gpu.full <= 0.0 || gpu.full.is_nan()) {
            return Err(fault("cluster", "gpu_use", "`full` must be more than 0"));
        }
        if live > 1 && cluster.format.is_none_or(|format| format == Format::Slurm) {
            cluster.slurm_cluster.get_or_insert(name.clone());
        }
        cluster.other_clusters = names
            .iter()
            .filter(|other| **other != name && Some(*other) != cluster.slurm_cluster.as_ref())
            .cloned()
            .collect();
    }
    Ok(())
}

fn zone(name: &str) -> Option<tz::TimeZone> {
    match name {
        "UTC" | "Etc/UTC" => Some(tz::TimeZone::utc()),
        _ => tz::TimeZone::from_posix_tz(name).ok(),
    }
}

/// As the C library finds it, so that we read sacct's local times as sacct wrote them.
fn host_zone() -> tz::TimeZone {
    let named = std::env::var("TZ").ok().map(|name| zone(&name).unwrap_or_else(tz::TimeZone::utc));
    named.or_else(|| tz::TimeZone::local().ok()).unwrap_or_else(tz::TimeZone::utc)
}
