//! `init`: starting settings, or templates to edit.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::ending::{Ending, refuse};
use crate::config;
use crate::config::DEFAULT_PATH;
use crate::report::book;
use crate::report::document::Document;
use crate::report::write::{Screen, file};
use crate::scheduler::{ClusterSettings, local};

/// Write starting settings, filled in with what this host shows
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sudo jobaudit init
  jobaudit init config.toml
  jobaudit init --templates templates")]
pub struct Args {
    /// Where to write them [default: as for --config]
    #[arg(value_name = "FILE")]
    file: Option<PathBuf>,
    /// Write the built-in templates into this folder instead, to edit
    #[arg(long, value_name = "DIR", conflicts_with = "file")]
    templates: Option<PathBuf>,
    /// Replace what is there
    #[arg(long)]
    force: bool,
}

impl Args {
    pub fn run(self, given: Option<&Path>, screen: &mut Screen) -> Result<Ending> {
        match &self.templates {
            Some(folder) => templates(folder, self.force, screen),
            None => settings(self.file.as_deref().or(given), self.force, screen),
        }
    }
}

pub fn settings(path: Option<&Path>, force: bool, screen: &mut Screen) -> Result<Ending> {
    let path = path.unwrap_or(Path::new(DEFAULT_PATH));
    let path = if path.is_dir() { path.join("config.toml") } else { path.to_owned() };

    let mut cluster = local::find();
    let own = cluster.as_ref().map(ClusterSettings::own_settings).unwrap_or_default();
    if let Some(ClusterSettings { name, format: Some(format), .. }) = &mut cluster {
        *name = own.cluster_name.clone().unwrap_or(format.to_string());
    }
    let self_contained = !path.starts_with("/etc");
    let is_the_packages = fs::read(&path).is_ok_and(|text| text == config::EXAMPLE.as_bytes());
    let text = config::starting(cluster.as_ref().map(|it| (it, &own)), self_contained);
    write(&path, &text, force || is_the_packages)?;

    let found = match cluster.and_then(|cluster| cluster.format) {
        Some(format) => format!("It describes the scheduler that was found here ({format})"),
        None => "No scheduler was found here, so describe yours under [[cluster]]".into(),
    };
    let name = path.display();
    let flag =
        if path == Path::new(DEFAULT_PATH) { String::new() } else { format!(" --config {name}") };

    let mut out = Document::default();
    out.say(format!("Wrote {name}. {found}. No mail leaves until you fill in [mail]. Next:"));
    out.code(&["check", "audit", "run --dry-run"].map(|next| format!("jobaudit {next}{flag}")));
    out.say(
        "Publishing, the hint at submission and the report at a job's end are off. The file says \
         how to turn each on, under `publish_dir` and `spool_dir`.",
    );
    screen.show(out)?;
    Ok(Ending::Done)
}

pub fn templates(folder: &Path, force: bool, screen: &mut Screen) -> Result<Ending> {
    for (name, text) in book::built_in() {
        write(&folder.join(name), text, force)?;
    }

    let folder = folder.display();
    screen.say(format!(
        "Wrote the templates to {folder}. Keep those that you change, and set `templates_dir`."
    ))?;
    Ok(Ending::Done)
}

fn write(path: &Path, content: &str, force: bool) -> Result<()> {
    if path.exists() && !force {
        return Err(refuse(format!(
            "{} exists, and is left as it is; edit it, or replace it with --force",
            path.display()
        )));
    }

    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder).with_context(|| {
        format!("cannot create {}; use sudo, or name a file of your own", folder.display())
    })?;
    file::publish(path, content)
}
