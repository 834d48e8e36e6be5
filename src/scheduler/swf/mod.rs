//! The Standard Workload Format of the Parallel Workloads Archive: 18 numbers a line, -1 for
//! unknown, `;` before comments. Times count from the header's `UnixStartTime`. CPU time and memory
//! are per processor. Users, groups, programs and queues are numbers, and stay so.

mod reader;
mod scheduler;

pub use scheduler::Trace;
