//! `audit`.

pub mod document;
pub mod json;
