//! `preview`: a sample message through the site's templates.

use std::io::Write;

use anyhow::Result;

use super::ending::refuse;
use super::{Context, Ending};
use crate::model::Kind;
use crate::render::Screen;
use crate::view::mail::sample;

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
