//! `demo`: some weeks of a made-up cluster, through the real weekly run.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::ending::refuse;
use super::{Context, Ending};
use crate::config::Config;
use crate::demo::{cast, hung, play};
use crate::model::text::count;
use crate::model::{Audience, Kind, Status};
use crate::report::document::Document;
use crate::report::document::table::Table;
use crate::report::impact::trial::Trial;
use crate::report::impact::trial_words;
use crate::report::statement;
use crate::report::statement::figures::Statement;
use crate::report::write::{Screen, file};
use crate::store::{MessageFilter, MessageRow, Store};

/// Play some weeks of a made-up cluster through the real weekly run
///
/// Mail is written to files, and nothing leaves this machine.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jobaudit demo")]
pub struct Args {
    /// A new or empty folder, or that of an earlier demo
    #[arg(value_name = "DIR", default_value = "jobaudit-demo")]
    folder: PathBuf,
}

impl Args {
    pub fn run(self, now: Option<&str>, screen: &mut Screen) -> Result<Ending> {
        let program = std::env::args_os().next().unwrap_or("jobaudit".into());
        run(&self.folder, &program.to_string_lossy(), now, screen)
    }
}

const STATEMENT: &str = "report/statement-physics.html";

/// `program` is the name that we were started by.
pub fn run(folder: &Path, program: &str, now: Option<&str>, screen: &mut Screen) -> Result<Ending> {
    if !play::may_use(folder) {
        let folder = folder.display();
        return Err(refuse(format!(
            "{folder} holds other files, and is left as it is; name a new folder"
        )));
    }

    let now = Context::new(Config::parse("", None)?, now)?.now;
    let store = play::play(folder, now)?;
    let context =
        Context { config: Config::load(Some(&folder.join("config.toml")))?, now, began: None };
    write_statement(&folder.join(STATEMENT), &store, &context)?;
    let to_users = MessageFilter { audience: Some(Audience::User), ..Default::default() };
    let messages = store.messages(&to_users)?;

    let mut out = Document::default();
    out.title(format!(
        "Played {} of a made-up cluster, which led to {}",
        count(store.weeks()?.len(), "week"),
        count(messages.len(), "message")
    ));
    out.blank();
    out.table(stories(&messages));
    out.heading("Half of its students were drawn to wait for their first notice");
    out.say(trial_words::answer(&Trial::of(&store)?, &context.config.audit.prices));
    what_next(&mut out, folder, program, &messages);
    screen.show(out)?;
    Ok(Ending::Done)
}

fn write_statement(path: &Path, store: &Store, context: &Context) -> Result<()> {
    let (config, last) = (&context.config, context.this_week() - 1);
    let statement = Statement::of(store, cast::ACCOUNTS[0], last - 3, last, &config.audit.prices)?;
    let templates = config.templates()?;
    let page = statement::document::document(&statement, &config.wording(&templates));
    file::replace(path, &templates.page(page)?, file::PRIVATE)
}

fn told(message: &MessageRow) -> String {
    format!("{}{}", message.kind, if message.status == Status::Held { " (held)" } else { "" })
}

fn stories(messages: &[MessageRow]) -> Table {
    let mut table = Table::new(&["WHO", "STORY", "MESSAGES"]);
    for (user, story) in cast::stories().chain([(hung::OWNER, hung::STORY)]) {
        let own = messages.iter().filter(|message| message.user.as_deref() == Some(user));
        let kinds: Vec<_> = own.map(told).collect();
        let kinds = if kinds.is_empty() { "none".into() } else { kinds.join(", ") };
        table.add([user.to_owned(), story.to_owned(), kinds]);
    }
    table
}

fn what_next(out: &mut Document, folder: &Path, program: &str, messages: &[MessageRow]) {
    let inside = |name: &str| folder.join(name).display().to_string();
    let first =
        |kind| messages.iter().find(|message| message.kind == kind).map_or(1, |message| message.id);
    let question = messages.iter().find(|message| message.user.as_deref() == Some(cast::ASKED));
    let to_read = [
        ("A notice, with lines to paste:", first(Kind::Notice)),
        ("A question, about jobs that hung:", question.map_or(1, |message| message.id)),
        ("A warning, about a job that was still running:", first(Kind::Warning)),
    ];
    let commands = [
        "review".into(),
        "cases --all".into(),
        "user ben".into(),
        "impact".into(),
        "statement --account physics".into(),
        format!("audit {}", inside("logs")),
        "me --user ben".into(),
    ];

    out.heading("What to try next");
    out.code(&[format!("export JOBAUDIT_CONFIG={}", inside("config.toml"))]);
    for (what, id) in to_read {
        out.say(what);
        out.code(&[format!("{program} contacts --show {id}")]);
    }
    out.say("And the rest:");
    out.code(&commands.map(|command| format!("{program} {command}")));
    out.blank();
    out.line(format!("The report:   {}", inside("report/index.html")));
    out.line(format!("A statement:  {}", inside(STATEMENT)));
    out.line(format!("The mail:     {}", inside("state/mail")));
    out.line(format!("The database: {}", inside("state/jobaudit.db")));
    out.line(format!("Your cluster: {program} audit FILE (in a new shell)"));
}
