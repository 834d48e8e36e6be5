use anyhow::Result;

use super::selection::Input;
use super::{Context, Ending, refuse};
use crate::checkup::{self, Verdict};
use crate::report::terminal::Screen;

/// Test the settings, templates, records, addresses and relay, changing nothing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sudo -u jobaudit jobaudit check")]
pub struct Args {
    #[command(flatten)]
    input: Input,
}

impl Args {
    pub(super) fn run(&self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let templates = context.config.templates().map_err(refuse)?;
        let mut failed = Vec::new();
        checkup::run(
            &context.config,
            &templates,
            self.input.clusters(context),
            self.input.threads(),
            context.now,
            &mut |verdict, subject, detail| {
                if verdict == Verdict::Failed {
                    failed.push(format!("{subject}: {detail}"));
                }
                screen.item(&format!("{verdict:<5} {subject:<10} "), detail)?;
                Ok(std::io::Write::flush(screen)?)
            },
        )?;
        Ok(Ending::after(&failed))
    }
}
