use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::refuse;
use crate::config::{self, DEFAULT_PATH};
use crate::report::terminal::Screen;
use crate::report::write_file;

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
    fn write(&self, path: &Path, content: &str) -> Result<()> {
        if path.exists() && !self.force {
            return Err(refuse(format!(
                "{} exists, and is left as it is; edit it, or replace it with --force",
                path.display()
            )));
        }
        let folder = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder).with_context(|| {
            format!("cannot create {}; use sudo, or name a file of your own", folder.display())
        })?;
        write_file(path, content, 0o644)
    }

    pub(super) fn run(&self, config: Option<&Path>, screen: &mut Screen) -> Result<()> {
        if let Some(folder) = &self.templates {
            crate::notice::built_in().try_for_each(|(name, text)| {
                self.write(&folder.join(format!("{name}.hbs")), text)
            })?;
            return screen.say(format!(
                "Wrote the templates to {}. Keep those that you change, and set `templates_dir`.",
                folder.display()
            ));
        }
        let path = self.file.as_deref().or(config).unwrap_or(Path::new(DEFAULT_PATH));
        let path = if path.is_dir() { path.join("config.toml") } else { path.to_owned() };
        let cluster = crate::scheduler::local::find().map(crate::scheduler::local::named);
        self.write(&path, &config::starting(cluster.as_ref(), !path.starts_with("/etc")))?;
        let found = cluster.and_then(|cluster| cluster.format).map_or(
            "No scheduler was found here, so describe yours under [[cluster]]".into(),
            |format| format!("It is set up for the {format} on this host"),
        );
        screen.say(format!(
            "Wrote {}. {found}. No mail leaves until you fill in [mail]. Next:",
            path.display()
        ))?;
        let flag = if path == Path::new(DEFAULT_PATH) {
            String::new()
        } else {
            format!(" --config {}", path.display())
        };
        screen.code(
            &["check", "audit", "run --dry-run"].map(|command| format!("jobaudit {command}{flag}")),
        )
    }
}
