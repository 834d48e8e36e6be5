//! `tune`.

pub mod figures;
pub mod json;
