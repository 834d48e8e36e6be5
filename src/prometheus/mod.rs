//! GPU readings from a Prometheus, for a site whose scheduler has none. Whatever goes wrong here leaves a
//! job unmeasured, and never idle.

mod ended;
mod presets;
mod queries;
mod running;
mod server;
mod settings;
mod spin;

pub use ended::GpuHistory;
pub use running::{add_gpu_readings, check};
pub use settings::Settings;
