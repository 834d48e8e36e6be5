//! JupyterHub's batchspawner. All of someone's servers are one unit.

use super::interface::{Launcher, Role, UnitName};
use crate::model::Job;

pub struct JupyterHub;

/// The names in its stock scripts, and the second as cut at 15 characters.
const NAMES: [&str; 3] = ["spawner-jupyterhub", "jupyterhub-singleuser", "jupyterhub-sing"];

impl Launcher for JupyterHub {
    fn name(&self) -> &'static str {
        "jupyterhub"
    }

    fn role(&self) -> Role {
        Role::Session
    }

    fn title(&self) -> &'static str {
        "JupyterHub"
    }

    #[inline]
    fn recognise<'j>(&self, job: &'j Job) -> Option<UnitName<'j>> {
        NAMES.contains(&&*job.name).then_some(UnitName::Exact("server"))
    }
}
