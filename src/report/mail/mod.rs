//! Each kind of message.

mod alert;
mod made_up;
mod message;
mod sample;
mod summary;
mod to_user;
mod warning;

pub use alert::Alert;
pub use message::Mail;
pub use sample::{sample, samples};
pub use summary::OwnerSummary;
pub use to_user::{Occasion, UserMessage};
pub use warning::{Reader, StoppedMessage, WarnedJob, WarningMessage};
