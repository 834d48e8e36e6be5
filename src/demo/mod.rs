//! A made-up cluster: the people of the demo, and large logs for benchmarks.

pub mod cast;
pub mod hung;
pub mod play;
pub mod students;
pub mod workload;
