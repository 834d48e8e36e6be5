//! Each kind of message.

mod alert;
pub mod job_end;
mod letter;
mod made_up;
pub mod message;
mod sample;
mod summary;
mod thanks;
mod warning;

pub use alert::Alert;
pub use letter::{Occasion, letter};
pub use message::{Mail, Reader};
pub use sample::{sample, try_every_template};
pub use summary::summary;
pub use warning::{StoppedJob, WarnedJob, stopped, warning};
