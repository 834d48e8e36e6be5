//! Reads records and audits them, for the reports that need no database.

pub mod asking;
pub mod inspect;
pub mod job_record;
pub mod overview;
pub mod pipeline_jobs;
pub mod read;
pub mod running;
pub mod script_jobs;
