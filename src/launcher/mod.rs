//! Workflow tools and portals, which write requests for their users.
//!
//! Each has a file behind the [`Launcher`] trait, a section in each language's phrases, and a line
//! in `all.rs`. It recognises its jobs, names their family, and writes an edit as its own setting.

mod all;
mod cromwell;
mod dask;
mod files;
mod interface;
mod jupyterhub;
mod nextflow;
mod ondemand;
mod snakemake;
mod step;
mod submitit;
mod wrap;

pub use all::{Launched, names_a_pipeline, recognise, role_of};
pub use files::{Caution, PipelineFile, Updated, Why};
pub use interface::{Launcher, Role, UnitName};
pub use step::Step;
