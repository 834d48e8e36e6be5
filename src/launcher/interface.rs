//! What each launcher's file provides.

use super::step::Step;
use crate::model::Job;

/// What a job is to whoever submitted it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The user wrote its request, in the scheduler's own words.
    Plain,
    /// A step of a pipeline, which may be tried again with more.
    Task,
    /// One call of a function.
    Call,
    /// It waits for tasks, until its pool cancels it.
    Worker,
    /// Someone works in it, until they end it or its time is up.
    Session,
}

impl Role {
    pub fn ends_by_being_stopped(self) -> bool {
        matches!(self, Self::Worker | Self::Session)
    }
}

/// What the records show of the thing that a setting is for: a process, a rule, an app.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UnitName<'j> {
    /// As the tool knows it, digits and all.
    Exact(&'j str),
    /// A name of the user's choice, whose numbers may change from run to run.
    Chosen(&'j str),
    /// Only a name that several units may share.
    Unknown(&'j str),
}

pub trait Launcher: Sync {
    /// Stored as the start of its families' stems, so it never changes.
    fn name(&self) -> &'static str;

    fn role(&self) -> Role;

    /// What people call it.
    fn title(&self) -> &'static str;

    /// `None` unless the job is plainly its own. Every job is asked, so the first test is a cheap one.
    fn recognise<'j>(&self, job: &'j Job) -> Option<UnitName<'j>>;

    /// Whether one setting can cover several units.
    fn shares_a_setting(&self) -> bool {
        false
    }

    /// What tells the pipeline of a job of `unit` from its owner's others. Empty if nothing does.
    fn pipeline_of<'j>(&self, _job: &'j Job, _unit: &'j str) -> &'j str {
        ""
    }

    /// The other units whose settings may reach `unit` too.
    fn also_selected_as<'u>(&self, _unit: &'u str) -> Vec<&'u str> {
        Vec::new()
    }

    /// Whether its setting can say all of this. If not, the figures are given in words.
    fn can_set(&self, _: &Step) -> bool {
        false
    }

    /// Whether its setting can have a failed run of this step tried again with more memory.
    fn can_retry(&self, _: &Step) -> bool {
        false
    }

    /// The setting for steps that it can set: one, unless it shares a setting.
    fn setting(&self, _: &[Step]) -> Vec<String> {
        Vec::new()
    }
}
