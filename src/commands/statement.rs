//! `statement`: what one account held, used and paid.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::ending::refuse;
use super::shared_arguments::Output;
use super::{Context, Ending, dates};
use crate::model::{Week, text};
use crate::report::statement;
use crate::report::statement::figures::Statement;
use crate::report::write::{Form, Screen, file};
use crate::store::{Grouping, Store, UsageFilter};

/// Show what an account held, used and paid, by member, with its three best changes
///
/// Records are kept by the week, and a week counts in the period that has its Thursday.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit statement --account physics --from 2026-10-01 --to 2027-01-01
  jobaudit statement --account physics --html physics.html")]
pub struct Args {
    /// The account, project or group that jobs were charged to
    #[arg(long, value_name = "NAME")]
    account: String,
    /// From this date [default: the first week on record]
    #[arg(long, value_name = "DATE")]
    from: Option<String>,
    /// Up to this date, which is left out [default: the end of the last week on record]
    #[arg(long, value_name = "DATE")]
    to: Option<String>,
    /// Write a page to print; - is standard output
    #[arg(long, value_name = "FILE", conflicts_with_all = ["json", "csv"])]
    html: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let wanted = Wanted {
            account: &self.account,
            from: self.from.as_deref(),
            to: self.to.as_deref(),
            html: self.html.as_deref(),
        };
        run(&wanted, self.output.form(), context, screen)
    }
}

pub struct Wanted<'a> {
    pub account: &'a str,
    pub from: Option<&'a str>,
    pub to: Option<&'a str>,
    pub html: Option<&'a Path>,
}

pub fn run(wanted: &Wanted, form: Form, context: &Context, screen: &mut Screen) -> Result<Ending> {
    let config = &context.config;
    let [from, until] = [wanted.from, wanted.to].map(|date| first_week_from(date, context));
    let (from, until) = (from?, until?);
    if from.zip(until).is_some_and(|(from, until)| from >= until) {
        return Err(refuse(
            "--from must be before --to, with a Thursday between. Records are kept by the week, and a week counts where its Thursday falls",
        ));
    }

    let store = context.store()?;
    let recorded = store.weeks()?;
    let Some((oldest, newest)) = recorded.first().zip(recorded.last()) else {
        bail!("no week is on record yet; `jobaudit run --since WEEK --no-mail` loads history");
    };
    let (first, last) = (from.unwrap_or(oldest.week), until.map_or(newest.week, |week| week - 1));
    let statement = Statement::of(&store, wanted.account, first, last, &config.audit.prices)?;
    if statement.members.is_empty() {
        bail!(
            "{}; {} to {} are on record",
            why_empty(&store, wanted.account)?,
            oldest.week,
            newest.week
        );
    }

    let templates = config.templates().map_err(refuse)?;
    let wording = config.wording(&templates).for_a_reader(None);
    let document = || statement::document::document(&statement, &wording);
    match (wanted.html, form) {
        (Some(path), _) => screen.page(&templates.page(document())?, path, file::PRIVATE)?,
        (None, Form::People) => screen.show(document())?,
        (None, _) => screen.rows(form, statement::json::members(&statement))?,
    }
    Ok(Ending::Done)
}

/// The first week whose Thursday is not before a date. So periods that meet share no week, and miss none.
fn first_week_from(date: Option<&str>, context: &Context) -> Result<Option<Week>> {
    let moment = date.map(|date| dates::moment(date, context)).transpose()?;
    let calendar = &context.config.calendar;
    Ok(moment.map(|moment| Week::of(calendar.local(moment).date() + chrono::Days::new(3))))
}

fn why_empty(store: &Store, account: &str) -> Result<String> {
    let known = store.usage(Grouping::Account, UsageFilter::always())?;
    let known = known.iter().map(|(name, _)| name.as_str());
    Ok(match known.min_by_key(|name| strsim::damerau_levenshtein(name, account)) {
        Some(name) if name == account => format!("no job of {account} is on record in that period"),
        Some(name) => format!(
            "no account {account} is on record, and the nearest name is `{}`",
            text::brief(name, 60)
        ),
        None => format!("no account {account} is on record"),
    })
}
