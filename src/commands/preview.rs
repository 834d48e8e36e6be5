//! `preview`: a sample message through the site's templates.

use std::io::Write;

use anyhow::Result;

use super::ending::refuse;
use super::{Context, Ending};
use crate::model::Kind;
use crate::report::mail::sample;
use crate::report::write::Screen;

/// Show a sample message through the site's templates
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit preview notice
  jobaudit preview final --html > final.html")]
pub struct Args {
    /// notice, reminder, final, thanks, correction, warning, stopped, digest, alert or summary
    kind: Kind,
    /// Its HTML part
    #[arg(long)]
    html: bool,
}

impl Args {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        run(self.kind, self.html, context, screen)
    }
}

pub fn run(kind: Kind, html: bool, context: &Context, screen: &mut Screen) -> Result<Ending> {
    let templates = context.config.templates().map_err(refuse)?;
    let mail = sample(&context.config.wording(&templates), kind, context.this_week() - 1)?;
    let message = templates.message(&mail)?;

    if html {
        screen.write_all(message.html.as_bytes())?;
    } else {
        screen.line(format!("Subject: {}", message.subject))?;
        screen.line("")?;
        message.text.lines().try_for_each(|line| screen.line(line))?;
    }
    Ok(Ending::Done)
}
