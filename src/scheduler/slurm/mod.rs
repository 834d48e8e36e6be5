//! Slurm's `sacct`, from 14.03 to 26.05: delimited, fixed-width or JSON, saved or live.
//!
//! A job is one allocation row and then its step rows. The allocation row says what was held and
//! the steps say what was used. sacct escapes nothing, so a job name can hold the delimiter or a
//! newline; `rows` puts such records back together.

mod clock;
mod column_names;
mod columns;
mod config;
mod fixed_width;
mod forgery;
mod free_text;
mod gres;
mod jobstats;
mod json;
mod json_record;
mod limits;
mod live;
mod made_up;
mod memory;
mod nodes;
mod own_settings;
mod policies;
mod programs;
mod qos_numbers;
mod reader;
mod record;
mod record_request;
mod record_step;
mod rows;
mod running;
mod scheduler;
mod script;
mod sinfo;
mod sstat;
mod step;
mod steps;
mod submit_line;
mod values;
mod write;

pub use scheduler::Slurm;
