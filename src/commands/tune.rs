//! `tune`: what each value of one setting would have done.

use anyhow::Result;

use super::ending::refuse;
use super::reading::{conclude, copy_pipes_among, read_anything, read_each};
use super::{Context, Ending, Selection};
use crate::analysis::tune::Replay;
use crate::audit::rules;
use crate::model::{Exemption, Unit};
use crate::render::{Form, Screen};
use crate::scheduler::Records;
use crate::store::Store;
use crate::view::tune::{Outcome, printout};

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
