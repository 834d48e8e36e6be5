//! What to change in a script, in words.

pub mod instructions;
pub mod items;
pub mod terminal;
pub mod tool;
pub mod worded;
