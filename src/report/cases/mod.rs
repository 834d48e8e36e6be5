//! `cases`.

pub mod document;
pub mod json;
