//! `lsb.acct` of LSF 5 to 10, OpenLava and Lava: blank-separated tokens, strings in double quotes.
//!
//! Only `JOB_FINISH` records count. Their lists have no fixed length and each release adds to
//! their tail, so tokens are read in turn. A tail that does not fit is treated as unknown.

mod made_up;
mod nodes;
mod queues;
mod reader;
mod requirement;
mod running;
mod scheduler;
mod script;
mod tail;
mod tokens;
mod write;

pub use scheduler::Lsf;
