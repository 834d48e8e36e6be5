//! The validated settings.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use super::file::File;
use super::mistake::{Document, Mistake};
use super::validate;
use crate::input::read_text;
use crate::model::{Calendar, Seconds};
use crate::report::book::Templates;
use crate::report::book::wording::{Site, Wording};
use crate::report::mail::try_every_template;
use crate::report::write::metrics;
use crate::scheduler::ClusterSettings;
use crate::{audit, followup, mail, watch};

pub const DEFAULT_PATH: &str = "/etc/jobaudit/config.toml";

pub struct Config {
    /// `None` when everything is at its default.
    pub path: Option<PathBuf>,
    pub calendar: Calendar,
    pub state_dir: PathBuf,
    pub language: String,
    pub templates_dir: Option<PathBuf>,
    pub report_dir: Option<PathBuf>,
    pub publish_dir: Option<PathBuf>,
    pub metrics_file: Option<PathBuf>,
    pub spool_dir: PathBuf,
    pub retention: Option<Seconds>,
    pub site: Site,
    pub clusters: Vec<ClusterSettings>,
    pub audit: audit::Settings,
    pub followup: followup::Settings,
    pub watch: watch::Settings,
    /// The settings have a `[watch]` table, so the site means to use it.
    pub watches: bool,
    pub mail: mail::Settings,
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
        let document = Document { name: &name, text };

        let file =
            toml::from_str(text).map_err(|error| anyhow!(document.explain_unreadable(&error)))?;
        Self::build(file, path).map_err(|mistake| anyhow!(document.explain(&mistake)))
    }

    pub(super) fn build(mut file: File, path: Option<&Path>) -> Result<Self, Mistake> {
        file.complete_clusters();

        let rules = validate::rules(&file)?;
        validate::mail(&file)?;
        validate::clusters(&file)?;
        validate::overrides(&file, &rules)?;
        validate::ranges(&file)?;
        validate::watch(&mut file)?;
        let zone = validate::time_zone(&file)?;

        if let Some(folder) = path.and_then(Path::parent) {
            file.start_paths_at(folder);
        }
        Ok(Self {
            path: path.map(Path::to_owned),
            calendar: Calendar::new(zone),
            state_dir: file.state_dir.unwrap_or("/var/lib/jobaudit".into()),
            language: file.language.unwrap_or("en".into()),
            templates_dir: file.templates_dir,
            report_dir: file.report_dir,
            publish_dir: file.publish_dir,
            metrics_file: file.metrics_file,
            spool_dir: file.spool_dir.unwrap_or("/var/spool/jobaudit".into()),
            retention: file.retention,
            site: file.site,
            clusters: file.cluster,
            audit: audit::Settings {
                min_runtime: file.min_runtime,
                memory_budget: crate::tally::MEMORY_BUDGET,
                most_active: file.most_active.map(usize::from),
                rules,
                prices: file.prices,
                exemptions: Vec::new(),
                warned: Default::default(),
                script_takes_whole_nodes: false,
                label: None,
                by_morning: false,
            },
            followup: file.followup,
            watches: file.watch.is_some(),
            watch: file.watch.unwrap_or_default(),
            mail: file.mail,
        })
    }

    /// Beside the report, unless the site names a place.
    pub fn metrics_path(&self) -> Option<PathBuf> {
        self.metrics_file
            .clone()
            .or(self.report_dir.as_ref().map(|folder| folder.join(metrics::FILE_NAME)))
    }

    /// In English, as administrators read it.
    pub fn wording<'a>(&'a self, templates: &'a Templates) -> Wording<'a> {
        let (site, prices) = (&self.site, &self.audit.prices);
        Wording { templates, book: templates.english(), site, prices }
    }

    /// The templates, each of them tried.
    pub fn templates(&self) -> Result<Templates> {
        let templates = Templates::load(self.templates_dir.as_deref(), &self.language)?;
        try_every_template(&self.wording(&templates))?;
        Ok(templates)
    }
}
