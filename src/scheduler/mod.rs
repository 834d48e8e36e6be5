//! Records and listings to jobs and nodes, and edits back to a scheduler's own words.
//!
//! Each scheduler has a folder, behind the [`Scheduler`] trait. The files beside them are what the
//! schedulers share.

mod all;
mod cluster;
mod collector;
mod detect;
pub mod directives;
mod gpu_use;
mod gridengine;
mod interface;
mod lines;
mod listed;
mod listings;
pub mod local;
mod lsf;
pub mod made_up;
mod own_settings;
mod pbs;
mod read;
mod running;

mod settings;
mod site;
mod slurm;
mod stream;
mod swf;

pub use all::{lines, restriction, script_file, script_syntax, setting_name};
pub use cluster::Cluster;
pub use lines::{Hint, Lines};
pub use listed::Listed;
pub use own_settings::{OwnSettings, SubmitFilter};
pub use running::{Asking, Queue};
pub use settings::{ClusterSettings, Format};
#[cfg(any(test, fuzzing))]
pub use site::Site;
