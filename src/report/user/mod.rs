//! Everything on record about one person.

pub mod document;
pub mod json;
pub mod record;
