//! Addresses, and the way from the outbox to the relay. Nothing here decides or words.

mod addresses;
mod compose;
mod local;
mod outbox;
mod settings;
mod smtp;
mod transport;

#[cfg(any(test, fuzzing))]
pub use addresses::parse as parse_addresses;
pub use addresses::{Directory, Owners};
pub use compose::queue;
pub use local::{preview, remove_files};
pub use outbox::{backlog, check, deliver, recover};
pub use settings::Settings;
