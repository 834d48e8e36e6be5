//! `demo`: some weeks of a made-up cluster, through the real weekly run.

mod cast;
mod play;

use std::path::Path;

use anyhow::Result;

use super::ending::refuse;
use super::{Context, Ending};
use crate::config::Config;
use crate::model::text::count;
use crate::model::{Audience, Kind};
use crate::render::Screen;
use crate::store::{MessageFilter, MessageRow};
use crate::view::table::Table;
use crate::view::terminal::Printout;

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
    let to_users = MessageFilter { audience: Some(Audience::User), ..Default::default() };
    let messages = store.messages(&to_users)?;

    let mut out = Printout::default();
    out.title(format!(
        "Played {} of a made-up cluster, which led to {}",
        count(store.weeks()?.len(), "week"),
        count(messages.len(), "message")
    ));
    out.blank();
    out.table(stories(&messages));
    what_next(&mut out, folder, program, &messages);
    screen.show(out)?;
    Ok(Ending::Done)
}

fn stories(messages: &[MessageRow]) -> Table {
    let mut table = Table::new(&["WHO", "STORY", "MESSAGES"]);
    for (user, story) in cast::stories() {
        let own = messages.iter().filter(|message| message.user.as_deref() == Some(user));
        let kinds: Vec<_> = own.map(|message| message.kind.name()).collect();
        let kinds = if kinds.is_empty() { "none".into() } else { kinds.join(", ") };
        table.add([user.to_owned(), story.to_owned(), kinds]);
    }
    table
}

fn what_next(out: &mut Printout, folder: &Path, program: &str, messages: &[MessageRow]) {
    let inside = |name: &str| folder.join(name).display().to_string();
    let notice = messages.iter().find(|message| message.kind == Kind::Notice);
    let commands = [
        format!("contacts --show {}", notice.map_or(1, |message| message.id)),
        "cases --all".into(),
        "user ben".into(),
        "impact".into(),
        format!("audit {}", inside("logs")),
        "me --user ben".into(),
    ];

    out.heading("What to try next");
    out.code(&[format!("export JOBAUDIT_CONFIG={}", inside("config.toml"))]);
    out.code(&commands.map(|command| format!("{program} {command}")));
    out.blank();
    out.line(format!("The report:   {}", inside("report/index.html")));
    out.line(format!("The mail:     {}", inside("state/mail")));
    out.line(format!("The database: {}", inside("state/jobaudit.db")));
    out.line(format!("Your cluster: {program} audit FILE (in a new shell)"));
}
