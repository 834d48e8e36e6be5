//! The contact database. All SQL is here or in `migrations/`.

mod access;
mod cases;
mod columns;
mod copies;
mod database;
mod draft;
mod exemptions;
mod export;
mod findings;
mod forget;
mod lock;
mod marks;
mod messages;
mod notes;
mod open;
mod owner;
pub mod published;
mod review;
mod slip;
pub mod spool;
pub mod stop_marks;
#[cfg(test)]
mod stored_form;
mod to_format_6;
mod trial;
mod unread;
mod upkeep;
mod usage;
mod watch;
mod weeks;

pub use access::check_access;
pub use cases::DecisionRow;
pub use columns::{NoteKind, WeekStatus};
pub use copies::{BACKUP_NAME, copies_in};
pub use database::{Store, path_in};
pub use draft::{draft_beside, remove_drafts, remove_if_there};
pub use lock::{AnotherRun, Lock};
pub use marks::Marks;
pub use messages::{Letter, MessageFilter, MessageRow, NewMessage};
pub use notes::Note;
pub use open::{explain, network_filesystem};
pub use owner::{Owner, leave_to_the_service};
pub use slip::{SLIP_ENDING, Slip};
pub use unread::Unread;
pub use usage::{Grouping, UsageFilter};
pub use weeks::WeekRow;
