//! A user's job script, and an edit made in it: to its directives, and to the figures in its commands
//! that would otherwise no longer fit.

mod directives;
mod edit;
mod figure;
mod figures;
mod file;
mod fit;
mod layout;
mod lesser;
mod obstacle;
mod programs;
mod room;
mod shell;
mod together;
mod uses;
mod values;
mod words;

pub use edit::{Fixed, Script};
pub use file::save;
