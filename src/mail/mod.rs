//! Addresses, and the way from the outbox to the relay. Nothing here decides or words.

mod address_list;
mod addresses;
mod child;
mod compose;
mod connect;
mod local;
mod login;
mod outbox;
mod refusal;
mod sendmail;
mod settings;
mod smtp;
mod transport;
mod unlisted;

#[cfg(any(test, fuzzing))]
pub use address_list::{ListOf, parse as parse_addresses};
pub use addresses::{Directory, Owners, is_no_person};
pub use compose::queue;
pub use local::{preview, remove_draft, remove_files};
pub use login::CREDENTIAL;
pub use outbox::{backlog, check, deliver, recover, send_unrecorded};
pub use sendmail::program as sendmail_program;
pub use settings::{Named, Settings, TransportKind, address};
