//! Grid Engine's accounting file: SGE 6, Son of Grid Engine, Univa/Altair and Open Cluster
//! Dialect, as colon-separated rows or JSON lines. The variant is decided line by line.
//!
//! A row says what was used and how many slots were granted. Every other request is in `category`,
//! and what it amounts to depends on the site's complexes.

mod category;
mod colons;
mod complexes;
mod json;
mod made_up;
mod nodes;
mod own_settings;
mod queues;
mod reader;
mod row;
mod running;
mod scheduler;
mod script;
mod write;

pub use scheduler::GridEngine;
