use std::path::PathBuf;

use anyhow::Result;

use super::{Context, refuse};
use crate::model::text::count;
use crate::report::terminal::Screen;
use crate::report::{html, metrics};

/// Write the database as HTML pages, and the week's totals for Prometheus
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jobaudit report --out report")]
pub struct Args {
    /// The folder. Only its owner and group can read the pages [default: report_dir]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Args {
    pub(super) fn run(&self, context: &Context, screen: &mut Screen) -> Result<()> {
        let config = &context.config;
        let folder = self.out.as_ref().or(config.report_dir.as_ref());
        let folder =
            folder.ok_or_else(|| refuse("name a folder with --out, or set `report_dir`"))?;
        let (templates, store) = (config.templates().map_err(refuse)?, context.store()?);
        let pages =
            html::site(&store, &config.wording(&templates), &config.calendar, folder, context.now)?;
        metrics::write(&store, &folder.join(metrics::FILE_NAME), None)?;
        screen.line(format!(
            "Wrote {}. Open {}",
            count(pages, "page"),
            folder.join("index.html").display()
        ))
    }
}
