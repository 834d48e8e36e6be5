//! The administrators' weekly message.

pub mod action;
pub mod figures;
pub mod message;
