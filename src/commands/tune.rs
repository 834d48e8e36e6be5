//! `tune`: what each value of one setting would have done.

use anyhow::Result;

use super::ending::refuse;
use super::reading::{conclude, copy_pipes_among, read_anything, read_each};
use super::shared_arguments::{Output, SelectionArgs};
use super::{Context, Ending, Selection};
use crate::audit::rules;
use crate::model::{Exemption, Unit};
use crate::records::Records;
use crate::report::tune::figures::Replay;
use crate::report::tune::json::{Outcome, printout};
use crate::report::write::{Form, Screen};
use crate::store::Store;

/// Show what each value of one setting would have done, storing nothing
///
/// The records are read once for each value. For a rule's setting, only that rule is counted.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit tune --set rules.low-cpu.min_waste=250,500,2000
  jobaudit tune --from 2026-10-05 --set followup.confirm_weeks=1,2
  jobaudit tune sacct.txt --set cluster.charged_by_request=false,true")]
pub struct Args {
    /// The setting as a dotted path, and the values to try
    #[arg(long, value_name = "KEY=V1,V2,...", value_parser = choices)]
    set: (String, Vec<String>),
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let (key, values) = self.set;
        run(self.selection.into(), &key, &values, self.output.form(), context, screen)
    }
}

fn choices(text: &str) -> Result<(String, Vec<String>), String> {
    let (key, values) = text.split_once('=').unwrap_or_default();
    let values: Vec<_> = values.split(',').map(|value| value.trim().to_owned()).collect();
    if key.trim().is_empty() || values.iter().any(String::is_empty) {
        return Err("write a key and its values, such as rules.low-cpu.min_waste=250,500".into());
    }
    Ok((key.trim().to_owned(), values))
}

pub fn run(
    mut selection: Selection,
    key: &str,
    values: &[String],
    form: Form,
    context: &Context,
    screen: &mut Screen,
) -> Result<Ending> {
    let trying = |value: &String| {
        let config = context.config.trying(key, value).map_err(refuse)?;
        anyhow::Ok(Context { config, now: context.now, began: None })
    };
    let choices = values.iter().map(trying).collect::<Result<Vec<_>>>()?;
    let rule =
        key.strip_prefix("rules.").and_then(|rest| rules::named(rest.split('.').next()?).ok());
    let (rule, unit) = (rule.map(|rule| rule.name), rule.map_or(Unit::CoreHours, |rule| rule.unit));

    let exemptions = exemptions(context);
    let _copies = copy_pipes_among(&mut selection.input.files)?;
    let (mut outcomes, mut records, mut failures) = (Vec::new(), Records::default(), Vec::new());
    for (value, choice) in values.iter().zip(&choices) {
        let settings = selection.settings(choice).exempting(&exemptions);
        let mut replay = Replay::default();
        failures = read_each(&selection.open(choice)?, |cluster, query| {
            replay.read(cluster, query, &settings)
        })?;

        let messages = replay.messages(&choice.config.followup, &exemptions, rule);
        outcomes.push(Outcome::new(value, replay.findings(rule), unit, messages));
        records = replay.records;
    }

    match form {
        _ if !read_anything(&records, &failures) => {}
        Form::People => screen.show(printout(key, &outcomes))?,
        _ => screen.rows(form, &outcomes)?,
    }
    Ok(conclude(&records, failures, []))
}

/// From a copy of the database, which an upgrade then cannot change.
fn exemptions(context: &Context) -> Vec<Exemption> {
    let found = Store::scratch_copy(&context.config.state_dir).and_then(|copy| copy.exemptions());
    found
        .inspect_err(|error| tracing::warn!("exemptions are left out: {error:#}"))
        .unwrap_or_default()
}
