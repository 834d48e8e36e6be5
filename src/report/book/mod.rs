//! The words: templates, phrases, and the grammar of each language.

mod built_in;
mod grammar;
mod helpers;
mod language;
pub mod phrases;
mod site_files;
mod templates;
mod variables;
pub mod wording;

pub use built_in::files as built_in;
pub use language::Book;
pub use templates::{Templates, english};
