//! `statement`.

use anyhow::Result;

use super::figures::Statement;
use super::json::{self as words, WordedChange};
use crate::report::advice::terminal;
use crate::report::book::phrases::{Phrase, Remark};
use crate::report::book::wording::Wording;
use crate::report::document::Document;

pub fn printout(statement: &Statement, wording: &Wording) -> Result<Document> {
    let mut out = Document::default();
    out.title(format!("{}, {}", statement.account, words::period(statement)));
    out.table(words::table(statement, wording.prices).in_capitals());
    out.blank();
    words::notes(statement).into_iter().for_each(|note| out.say(note));

    out.heading("The changes that would save most");
    for WordedChange { headline, family } in words::changes(statement, wording)? {
        out.say(headline);
        terminal::family(&mut out, &family);
        out.blank();
    }
    if statement.changes.is_empty() {
        out.say(Remark::NoChanges.phrase());
    }
    Ok(out)
}
