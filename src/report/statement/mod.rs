//! What one account held, used and paid.

pub mod document;
pub mod figures;
pub mod json;
