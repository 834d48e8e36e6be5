//! Brings a pipeline's own file of settings up to date, and keeps every other byte of it.

mod config;
mod figure;
mod groovy;
mod outcome;
mod pipeline_file;
mod profile;
mod profile_keys;
mod selector;
mod source;
mod yaml;

pub use outcome::{Caution, Updated, Why};
pub use pipeline_file::PipelineFile;
