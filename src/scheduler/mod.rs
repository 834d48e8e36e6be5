//! Records and listings to jobs and nodes, and edits back to a scheduler's own words.
//!
//! Each scheduler has a folder, behind the [`Scheduler`] trait. The files beside them are what the
//! schedulers share.

mod all;
mod batch;
mod cluster;
mod collector;
mod days;
mod detect;
mod gpu_use;
mod gridengine;
mod hosts;
mod interface;
mod job_id;
mod known_requests;
mod lines;
mod listings;
pub mod local;
mod lsf;
pub mod made_up;
mod parts;
mod pbs;
mod position;
mod progress;
pub mod prometheus;
mod query;
mod read;
mod records;
mod running;
mod script;
mod seen;
mod settings;
mod site;
mod skim;
mod slurm;
mod stream;
mod swf;

pub use all::{lines, restriction, script_file, setting_name};
pub use cluster::Cluster;
pub use lines::{Hint, Lines};
pub use query::{Keep, Query};
pub use records::{Problem, Records, Skip};
pub use running::{Asking, Queue};
pub use script::{Fixed, Script};
pub use settings::{ClusterSettings, Format};
#[cfg(any(test, fuzzing))]
pub use site::Site;
