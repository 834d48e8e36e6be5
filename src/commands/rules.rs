//! `rules`: what each rule finds, and how it is set.

use anyhow::Result;

use super::ending::check_rule;
use super::{Context, Ending};
use crate::audit::rules;
use crate::render::{Form, Screen};
use crate::view::rule::Rule;
use crate::view::terminal;

/// The named rule, or else all. This needs no settings.
pub fn explain(name: Option<&str>, markdown: bool, screen: &mut Screen) -> Result<Ending> {
    check_rule(name)?;
    for rule in rules::ALL.iter().filter(|rule| name.is_none_or(|name| name == rule.name)) {
        screen.show(terminal::rules::explanation(rule, markdown))?;
    }
    Ok(Ending::Done)
}

pub fn list(
    name: Option<&str>,
    form: Form,
    context: &Context,
    screen: &mut Screen,
) -> Result<Ending> {
    check_rule(name)?;
    let site_wide = context.config.audit.rules.on("");
    let mut rules: Vec<_> = site_wide.iter().map(Rule::from).collect();
    rules.retain(|rule| name.is_none_or(|name| name == rule.rule));

    match form {
        Form::People => screen.show(terminal::rules::list(&rules))?,
        _ => screen.rows(form, rules)?,
    }
    Ok(Ending::Done)
}
