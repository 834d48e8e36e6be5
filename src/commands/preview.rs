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
    /// notice, reminder, final, thanks, correction, warning, stopped, job-end, digest, alert or summary
    kind: Kind,
    /// Its HTML part
    #[arg(long)]
    html: bool,
    /// Such as de [default: the site's]
    #[arg(long, value_name = "CODE")]
    language: Option<String>,
}

impl Args {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let Self { kind, html, language } = self;
        let templates = context.config.templates().map_err(refuse)?;
        if let Some(unknown) = language.as_deref().filter(|code| templates.find(code).is_none()) {
            let known = Vec::from_iter(templates.books().map(|book| book.code.as_str())).join(", ");
            return Err(refuse(format!("there is no language `{unknown}`; choose one of {known}")));
        }
        let wording = context.config.wording(&templates).for_a_reader(language.as_deref());
        let message = templates.message(sample(&wording, kind, context.this_week() - 1))?;

        if html {
            screen.write_all(message.html.as_bytes())?;
        } else {
            screen.line(format!("Subject: {}", message.subject))?;
            screen.line("")?;
            message.text.lines().try_for_each(|line| screen.line(line))?;
        }
        Ok(Ending::Done)
    }
}
