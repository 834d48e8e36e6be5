//! How a run ended, in words.

use serde_json::json;

use crate::model::{Exit, State};
use crate::report::book::Book;

/// Slurm gives the code 0 to a job that it stopped, so that says nothing.
pub fn ending(state: State, exit: Option<Exit>, book: &Book) -> String {
    let state = book.words(&format!("state.{state}"));
    match exit {
        None | Some(Exit::Code(0)) => state,
        Some(Exit::Code(code)) => {
            book.say("job.exit-code", json!({ "state": state, "code": code }))
        }
        Some(Exit::Signal(code)) => book.say("job.signal", json!({ "state": state, "code": code })),
    }
}
