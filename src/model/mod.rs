//! Plain data that every other module shares.

mod advice;
mod answer;
mod by_name;
mod calendar;
mod contact;
mod digits;
mod draw;
mod edit;
mod exemption;
mod finding;
pub mod gpu;
mod history;
pub mod hostlist;
mod job;
mod limits;
pub mod made_up;
mod named;
mod node;
mod note;
mod observed;
mod peaks;
mod policies;
mod prices;
mod request;
mod running;
mod script_id;
mod shared_request;
mod site_facts;
mod span;
mod step_bounds;
mod summary;
pub mod text;
mod totals;
mod units;
mod week;

pub use advice::{Advice, Cause, Caveat, Setback, Shortage, SiteSetting};
pub use answer::{Answer, Script};
pub use by_name::ByName;
pub use calendar::{Calendar, Morning, Period, Timestamp, WeekFinder};
pub use contact::{Audience, Case, Decision, Kind, Message, Reason, Stage, Status, Told};
pub use draw::Draw;
pub use edit::{Bundle, Edit, Firmness, Indices, LARGEST_PART_KEPT, ResourceAmount};
pub use exemption::{Exemption, JobScope, NamePattern};
pub use finding::{
    Action, Example, Finding, Pressure, Progress, SettingWaste, Standing, Unit, Unjudged, UserWeek,
};
pub use history::{ANY_NAME, Advised, Exception, FamilyWeek, History, Load};
pub use job::{Doubt, Exit, Job, Resource, Spread, State, TaskStyle, Value};
pub use limits::{DefaultMemory, Limits, lower};
pub(crate) use named::named;
pub use node::{Inventory, NodeSize, Placement, Sharing, cards_held};
pub use note::{Gap, Missing, Note};
pub use observed::{GpuKind, Observed, ObservedPartition};
pub use peaks::{PeakDoubt, Peaks, fills};
pub use policies::{Association, Policies, Qos, Submitted};
pub use prices::Prices;
pub use request::{Dialect, MemoryRequest, Per, Request, Size};
pub use running::{
    GpuReading, IdleJob, KEEP_MARKS, Reading, Received, RunningJob, Sample, Sequel, Sign, Warning,
    has_keep_mark,
};
pub use script_id::ScriptId;
pub use shared_request::SharedRequest;
pub use site_facts::SiteFacts;
pub use span::Span;
pub use step_bounds::{Namesake, StepBounds};
pub use summary::{JobsByDay, WeekSummary};
pub use totals::{NotJudged, Slice, Totals};
pub use units::{Bytes, Seconds};
pub use week::Week;
