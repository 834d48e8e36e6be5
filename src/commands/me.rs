//! `me`: one person's jobs, as the weekly run would judge them.

use std::path::Path;

use anyhow::Result;

use super::context::login;
use super::ending::refuse;
use super::reading::{copy_pipes, read_anything, read_each};
use super::{Context, Ending, Selection};
use crate::analysis::inspect::Inspection;
use crate::model::Period;
use crate::render::{Form, Screen};
use crate::view::me::{Family, OwnReport};
use crate::view::{pages, terminal};

/// With `html`, a page is written there and nothing is listed.
pub fn run(
    selection: &Selection,
    user: Option<String>,
    html: Option<&Path>,
    form: Form,
    context: &Context,
    screen: &mut Screen,
) -> Result<Ending> {
    let Some(user) = user.or_else(login) else {
        return Err(refuse("your login name is unknown; give it with --user"));
    };
    let settings = selection.settings(context);
    let period = if selection.input.files.is_empty() { lately(context) } else { Period::ALWAYS };
    let mut clusters = selection.open_with(context, |_| period)?;
    let _copies = copy_pipes(&mut clusters)?;

    let mut own = Inspection::default();
    let mut failures =
        read_each(&clusters, |cluster, query| own.read_user(&user, cluster, query, &settings))?;

    let templates = context.templates_for_a_user()?;
    let wording = context.config.wording(&templates);
    match (html, form) {
        _ if !read_anything(&own.overview.records, &failures) => {}
        (Some(path), _) => {
            let page = pages::own::page(&user, &own, &wording, &context.config.calendar)?;
            screen.page(&templates.page(page)?, path, 0o600)?;
        }
        (None, Form::People) => screen.show(terminal::me::printout(&user, &own, &wording)?)?,
        (None, Form::Json) => screen.json(&OwnReport::new(&user, &own))?,
        (None, Form::Csv) => screen.rows(form, own.families.iter().map(Family::from))?,
    }

    failures.extend(own.overview.records.failures.iter().cloned());
    Ok(Ending::after(&failures))
}

/// Last week, and this week so far.
fn lately(context: &Context) -> Period {
    let last_week = context.this_week() - 1;
    Period { to: context.now + 60, ..context.config.calendar.period(last_week, last_week) }
}
