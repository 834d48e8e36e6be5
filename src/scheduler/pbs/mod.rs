//! The accounting logs of OpenPBS, PBS Pro and Torque: `date time;type;id;key=value ...`.
//!
//! Only `E` records count; the others repeat or precede them. The stamp at the start of a line is
//! local time with no zone, so the epoch seconds of `end` place a job.

mod chunks;
mod host;
mod made_up;
mod message;
mod nodes;
mod queues;
mod reader;
mod request;
mod running;
mod scheduler;
mod script;
mod typed;
mod wrapped;
mod write;

pub use scheduler::Pbs;
