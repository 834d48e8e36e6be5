use anyhow::Result;
use serde_json::json;

use super::output::Output;
use super::{Context, refuse};
use crate::audit::rules;
use crate::model::text::percent;
use crate::notice::quantity;
use crate::report::terminal::{Screen, Table};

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
    pub(super) fn explains(&self) -> bool {
        self.markdown || (self.name.is_some() && self.output.is_for_people())
    }

    pub(super) fn explain(&self, screen: &mut Screen) -> Result<()> {
        let one = self.name.as_deref().map(rules::named).transpose().map_err(refuse)?;
        for rule in rules::ALL.iter().filter(|rule| one.is_none_or(|one| one.name == rule.name)) {
            let title =
                if self.markdown { format!("## {}", rule.name) } else { rule.name.to_owned() };
            screen.title(title)?;
            let defaults = format!(
                "Finds someone who {}. By default `action` is {} and `min_waste` is {}.",
                rule.summary,
                rule.action,
                quantity(rule.min_waste, rule.unit)
            );
            for line in format!("\n{defaults}\n\n{}", rule.explanation)
                .lines()
                .chain(self.markdown.then_some(""))
            {
                if line.starts_with(' ') { screen.line(line)? } else { screen.say(line)? }
            }
        }
        Ok(())
    }

    pub(super) fn list(&self, context: &Context, screen: &mut Screen) -> Result<()> {
        let one = self.name.as_deref().map(rules::named).transpose().map_err(refuse)?;
        let all = context
            .config
            .audit
            .rules
            .all("", None)
            .iter()
            .filter(|tuned| one.is_none_or(|one| one.name == tuned.definition.name));
        if !self.output.is_for_people() {
            return self.output.rows(screen, all.map(|tuned| {
                let rule = tuned.definition;
                json!({ "rule": rule.name, "action": tuned.action, "min_waste": tuned.min_waste, "unit": rule.unit, "min_share": tuned.min_share, "summary": rule.summary })
            }));
        }
        let rows = all.map(|tuned| {
            let rule = tuned.definition;
            vec![
                rule.name.into(),
                tuned.action.to_string(),
                quantity(tuned.min_waste, rule.unit),
                rule.summary.into(),
                percent(tuned.min_share),
            ]
        });
        screen.table(
            &Table::new(&["RULE", "ACTION", ">MIN WASTE", "FINDS SOMEONE WHO", ">MIN SHARE?"])
                .with(rows),
        )?;
        screen.line("")?;
        screen.say("`jobaudit rules NAME` explains one.")
    }
}
