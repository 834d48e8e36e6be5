//! `stats`.

pub mod document;
pub mod figures;
pub mod histogram;
