//! `statement`.

use anyhow::Result;

use super::{Printout, advice};
use crate::analysis::statement::Statement;
use crate::view::phrases::{Phrase, Remark};
use crate::view::statement::{self as words, WordedChange};
use crate::view::wording::Wording;

pub fn printout(statement: &Statement, wording: &Wording) -> Result<Printout> {
    let mut out = Printout::default();
    out.title(format!("{}, {}", statement.account, words::period(statement)));
    out.table(words::table(statement, wording.prices).in_capitals());
    out.blank();
    words::notes(statement).into_iter().for_each(|note| out.say(note));

    out.heading("The changes that would save most");
    for WordedChange { headline, family } in words::changes(statement, wording)? {
        out.say(headline);
        advice::family(&mut out, &family);
        out.blank();
    }
    if statement.changes.is_empty() {
        out.say(Remark::NoChanges.phrase());
    }
    Ok(out)
}
