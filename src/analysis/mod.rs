//! Questions asked of the records or the database. Nothing here prints.

pub mod backtest;
pub mod digest;
pub mod effect;
pub mod health;
mod histogram;
pub mod impact;
pub mod inspect;
pub mod job_record;
pub mod overview;
pub mod read;
pub mod running;
pub mod script_jobs;
pub mod statement;
pub mod stats;
pub mod to_do;
pub mod trial;
pub mod tune;
pub mod user_record;
