//! The contact database. All SQL is here or in `migrations/`.

mod cases;
mod columns;
mod database;
mod forget;
mod lock;
mod messages;
mod open;
mod people;
mod stored;
mod upkeep;
mod weeks;

pub use cases::DecisionRow;
pub use columns::{NoteKind, WeekStatus};
pub use database::{Store, path_in};
pub use lock::{AnotherRun, Lock};
pub use messages::{Letter, MessageFilter, MessageRow, NewMessage};
pub use open::{explain, network_filesystem};
pub use people::{Exemption, Note};
pub use weeks::{Grouping, UsageFilter, WeekRow};
