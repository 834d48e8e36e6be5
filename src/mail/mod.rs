//! Addresses, and the way from the outbox to the relay. Nothing here decides or words.

mod addresses;
mod compose;
mod local;
mod outbox;
mod settings;
mod smtp;

use std::path::Path;

use anyhow::Result;
use lettre::Address;

#[cfg(any(test, fuzzing))]
pub use addresses::parse as parse_addresses;
pub use addresses::{Directory, Owners};
pub use compose::queue;
pub use local::{preview, remove_files};
pub use outbox::{backlog, deliver, recover};
pub use settings::{Settings, TransportKind};

/// How one attempt to hand a message over ended. Each holds the relay's word, or ours.
enum Outcome {
    Sent(String),
    /// This recipient or message is refused for good.
    Refused(String),
    /// This message should be tried again later.
    Deferred(String),
    /// The connection broke before the body went out.
    Interrupted(String),
    /// The body went out and no answer came.
    Unknown(String),
    /// Nothing can be sent as things are, through no fault of this recipient.
    Halted(String),
}

struct Parcel<'a> {
    row: &'a crate::store::MessageRow,
    to: &'a Address,
    raw: &'a [u8],
    /// Called at the last moment before the message could be delivered. If it gives false or an
    /// error, the message must not go out.
    commit: &'a dyn Fn() -> Result<bool>,
}

trait Transport {
    fn send(&mut self, parcel: &Parcel) -> Result<Outcome>;

    /// Does all that can be done without sending, and says what it found.
    fn check(&mut self) -> Result<String>;
}

fn transport<'a>(settings: &'a Settings, state_dir: &Path) -> Box<dyn Transport + 'a> {
    match settings.transport() {
        Some(TransportKind::Smtp) => Box::new(smtp::Smtp::new(settings)),
        Some(TransportKind::Sendmail) => Box::new(local::Sendmail(settings)),
        Some(TransportKind::Files) | None => Box::new(local::Files::under(state_dir)),
    }
}

/// Tests the way out without sending anything.
pub fn check(settings: &Settings, state_dir: &Path) -> Result<String> {
    transport(settings, state_dir).check()
}
