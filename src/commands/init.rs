//! `init`: starting settings, or templates to edit.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::ending::{Ending, refuse};
use crate::config::{self, DEFAULT_PATH};
use crate::render::{self, Screen, file};
use crate::scheduler::local;
use crate::view::terminal::Printout;

pub fn settings(path: Option<&Path>, force: bool, screen: &mut Screen) -> Result<Ending> {
    let path = path.unwrap_or(Path::new(DEFAULT_PATH));
    let path = if path.is_dir() { path.join("config.toml") } else { path.to_owned() };

    let cluster = local::find().map(local::named);
    let self_contained = !path.starts_with("/etc");
    write(&path, &config::starting(cluster.as_ref(), self_contained), force)?;

    let found = match cluster.and_then(|cluster| cluster.format) {
        Some(format) => format!("It is set up for the {format} on this host"),
        None => "No scheduler was found here, so describe yours under [[cluster]]".into(),
    };
    let name = path.display();
    let flag =
        if path == Path::new(DEFAULT_PATH) { String::new() } else { format!(" --config {name}") };

    let mut out = Printout::default();
    out.say(format!("Wrote {name}. {found}. No mail leaves until you fill in [mail]. Next:"));
    out.code(&["check", "audit", "run --dry-run"].map(|next| format!("jobaudit {next}{flag}")));
    screen.show(out)?;
    Ok(Ending::Done)
}

pub fn templates(folder: &Path, force: bool, screen: &mut Screen) -> Result<Ending> {
    for (name, text) in render::built_in() {
        write(&folder.join(format!("{name}.hbs")), text, force)?;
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
