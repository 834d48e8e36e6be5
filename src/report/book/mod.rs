//! The words: templates and phrases.

pub mod phrases;
pub mod rule_variables;
pub mod templates;
pub mod tool_words;
pub mod wording;

pub use templates::{Templates, built_in};
