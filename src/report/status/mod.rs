//! Whether all is well, and what needs an administrator.

pub mod health;
pub mod json;
pub mod metrics;
pub mod to_do;
