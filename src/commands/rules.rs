//! `rules`: what each rule finds, and how it is set.

use anyhow::Result;

use super::ending::check_rule;
use super::shared_arguments::Output;
use super::{Context, Ending};
use crate::audit::rules;
use crate::report::rules::document;
use crate::report::rules::json::Rule;
use crate::report::write::{Form, Screen};

/// List the rules as they are set, or explain one
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit rules
  jobaudit rules low-memory")]
pub struct Args {
    /// The rule to explain
    name: Option<String>,
    /// Explain every rule, as the manual's page
    #[arg(long, hide = true)]
    markdown: bool,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        list(self.name.as_deref(), self.output.form(), context, screen)
    }

    /// Whether what is asked for is an explanation, which needs no settings.
    pub fn explains(&self) -> bool {
        self.markdown || (self.name.is_some() && self.output.form() == Form::People)
    }

    pub fn explain(self, screen: &mut Screen) -> Result<Ending> {
        explain(self.name.as_deref(), self.markdown, screen)
    }
}

/// The named rule, or else all. This needs no settings.
pub fn explain(name: Option<&str>, markdown: bool, screen: &mut Screen) -> Result<Ending> {
    check_rule(name)?;
    for rule in rules::ALL.iter().filter(|rule| name.is_none_or(|name| name == rule.name)) {
        screen.show(document::explanation(rule, markdown))?;
        if markdown {
            screen.line("")?;
        }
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
        Form::People => screen.show(document::list(&rules))?,
        _ => screen.rows(form, rules)?,
    }
    Ok(Ending::Done)
}
