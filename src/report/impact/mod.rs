//! Whether writing to people changes anything.

pub mod document;
pub mod effect;
pub mod figures;
pub mod json;
pub mod trial;
pub mod trial_words;
