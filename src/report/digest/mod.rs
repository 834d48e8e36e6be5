//! The administrators' weekly message.

pub mod figures;
pub mod message;
