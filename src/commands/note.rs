//! `note`: what an administrator did or learned, and closing a case.

use anyhow::{Result, bail};

use super::context::author;
use super::ending::check_rule;
use super::{Context, Ending};
use crate::model::text::count;
use crate::render::Screen;
use crate::store::{Note, NoteKind};

pub struct Options<'a> {
    pub user: &'a str,
    pub kind: NoteKind,
    pub text: String,
    /// Which cases a closing note closes. `None` stands for all.
    pub rule: Option<&'a str>,
    pub cluster: Option<&'a str>,
}

pub fn run(options: Options, context: &Context, screen: &mut Screen) -> Result<Ending> {
    let Options { user, kind, text, rule, cluster } = options;
    check_rule(rule)?;

    let note = Note { user: user.to_owned(), kind, text, author: author(), added_at: context.now };
    let store = context.store_or_new()?;
    if kind != NoteKind::Close {
        store.add_note(&note)?;
        screen.say(format!("Noted for {user}."))?;
        return Ok(Ending::Done);
    }

    let closed = store.close_cases(&note, rule, cluster)?;
    if closed == 0 {
        bail!("{user} has no such open case; see `jobaudit cases`");
    }
    screen.say(format!("Closed {} of {user}.", count(closed, "case")))?;
    Ok(Ending::Done)
}
