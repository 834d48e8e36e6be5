//! Open OnDemand. The unit is the app, and its sessions are named `[PORTAL/]sys/dashboard/sys/APP`.

use super::interface::{Launcher, Role, UnitName};
use crate::model::Job;

pub struct OnDemand;

const SHORTEST_NAME: usize = "sys/dashboard/sys/R".len();
/// Some schedulers allow no `/` in a name, and their sites replace it.
const SEPARATORS: [char; 4] = ['/', '-', '_', '.'];

impl Launcher for OnDemand {
    fn name(&self) -> &'static str {
        "ondemand"
    }

    fn role(&self) -> Role {
        Role::Session
    }

    fn title(&self) -> &'static str {
        "Open OnDemand"
    }

    #[inline(always)]
    fn recognise<'j>(&self, job: &'j Job) -> Option<UnitName<'j>> {
        if job.name.len() < SHORTEST_NAME || !job.name.contains("dashboard") {
            return None;
        }
        let (before, after) = job.name.split_once("dashboard")?;
        before.strip_suffix(SEPARATORS)?.strip_suffix("sys")?;
        let (owner, app) = after.strip_prefix(SEPARATORS)?.split_once(SEPARATORS)?;
        matches!(owner, "sys" | "dev" | "usr").then_some(UnitName::Exact(app))
    }
}
