//! `report`: the database as pages, and its totals for Prometheus.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::ending::refuse;
use super::{Context, Ending};
use crate::model::text::count;
use crate::report::write::{Screen, metrics};
use crate::weekly::pages::{write_metrics, write_pages};

/// Write the database as HTML pages, and the week's totals for Prometheus
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jobaudit report --out report")]
pub struct Args {
    /// The folder. Only its owner and group can read the pages [default: report_dir]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Args {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        run(self.out.as_deref(), context, screen)
    }
}

pub fn run(out: Option<&Path>, context: &Context, screen: &mut Screen) -> Result<Ending> {
    let config = &context.config;
    let Some(folder) = out.or(config.report_dir.as_deref()) else {
        return Err(refuse("name a folder with --out, or set `report_dir`"));
    };
    let templates = config.templates().map_err(refuse)?;
    let store = context.store()?;

    let pages = write_pages(&store, config, &templates, folder, context.now)?;
    write_metrics(&store, &folder.join(metrics::FILE_NAME), None)?;

    let index = folder.join("index.html");
    screen.line(format!("Wrote {}. Open {}", count(pages, "page"), index.display()))?;
    Ok(Ending::Done)
}
