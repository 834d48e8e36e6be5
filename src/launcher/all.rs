//! The list of launchers, and the stems that their families have.
//!
//! Such a stem reads `nextflow:ALIGN`, or `nextflow:~nf_ALI` where the unit is unknown. No other stem
//! has a colon.

use super::interface::{Launcher, Role, UnitName};
use crate::model::Job;

/// Asks each in turn by its own type, which is quicker than a loop over the list.
macro_rules! launchers {
    ($($launcher:path),+ $(,)?) => {
        pub const ALL: &[&dyn Launcher] = &[$(&$launcher),+];

        #[inline(always)]
        pub fn recognise<'j>(job: &'j Job) -> Option<(&'static dyn Launcher, UnitName<'j>)> {
            $(if let Some(unit) = $launcher.recognise(job) {
                return Some((&$launcher, unit));
            })+
            None
        }
    };
}

// A job goes to the first that knows it.
launchers![
    super::nextflow::Nextflow,
    super::snakemake::Snakemake,
    super::cromwell::Cromwell,
    super::submitit::Submitit,
    super::dask::Dask,
    super::ondemand::OnDemand,
    super::jupyterhub::JupyterHub,
    super::wrap::Wrap,
];

/// A family that a launcher submitted.
#[derive(Clone, Copy)]
pub struct Launched<'s> {
    pub launcher: &'static dyn Launcher,
    /// `None` if the records do not show it.
    pub unit: Option<&'s str>,
}

impl<'s> Launched<'s> {
    /// Writes what stands before the unit's name in a stem.
    pub fn start_stem(launcher: &dyn Launcher, unit: UnitName, stem: &mut String) {
        stem.push_str(launcher.name());
        stem.push_str(if matches!(unit, UnitName::Unknown(_)) { ":~" } else { ":" });
    }

    #[inline]
    pub fn from_stem(stem: &'s str) -> Option<Self> {
        let (name, unit) = crate::input::fields::cut(stem, b':')?;
        let launcher = ALL.iter().copied().find(|launcher| launcher.name() == name)?;
        Some(Self { launcher, unit: Some(unit).filter(|unit| !unit.starts_with('~')) })
    }

    /// The same, unless the user wrote the request.
    pub fn by_a_tool(stem: &'s str) -> Option<Self> {
        Self::from_stem(stem).filter(|launched| launched.launcher.role() != Role::Plain)
    }
}

#[inline]
pub fn role_of(stem: &str) -> Role {
    Launched::from_stem(stem).map_or(Role::Plain, |launched| launched.launcher.role())
}

/// Whether a script is named after a tool that runs pipelines.
pub fn names_a_pipeline(stem: &str) -> bool {
    let is_a_tool = |word: &str| {
        ALL.iter().any(|tool| tool.role() == Role::Task && word.eq_ignore_ascii_case(tool.name()))
    };
    stem.split('_').any(is_a_tool)
}
