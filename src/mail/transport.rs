//! What every way of sending has in common.

use anyhow::Result;
use lettre::Address;

/// How one attempt to hand a message over ended. Each holds the relay's word, or ours.
pub enum Outcome {
    Sent(String),
    /// This recipient or message is refused for good.
    Refused(String),
    /// This message should be tried again later.
    Deferred(String),
    /// The connection broke or was closed before the body went out.
    Interrupted(String),
    /// It was refused, and most likely for who we are and not for its recipient.
    Distrusted(String),
    /// The body went out and no answer came.
    Unknown(String),
    /// Nothing can be sent as things are, through no fault of this recipient.
    Halted(String),
}

pub struct Parcel<'a> {
    /// What to call it, where it is written to a file.
    pub name: String,
    pub to: &'a Address,
    pub raw: &'a [u8],
    /// Called at the last moment before the message could be delivered. If it gives false or an
    /// error, the message must not go out.
    pub commit: &'a dyn Fn() -> Result<bool>,
}

pub trait Transport {
    fn send(&mut self, parcel: &Parcel) -> Result<Outcome>;

    /// Does all that can be done without sending, and says what it found. `sample` is some user's address.
    fn check(&mut self, sample: Option<&Address>) -> Result<String>;
}
