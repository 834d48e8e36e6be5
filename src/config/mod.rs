//! TOML to one validated value, built from the settings that each module and rule owns.

mod file;
mod mistake;
mod salvage;
mod settings;
mod starting;
mod trying;
mod validate;
mod zone;

pub use salvage::salvage;
pub use settings::{Config, DEFAULT_PATH};
pub use starting::{EXAMPLE, starting};
