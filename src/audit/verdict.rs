//! What a rule makes of a family.

use super::family::Family;
use crate::model::{
    Bundle, Bytes, Cause, Caveat, Edit, Request, ResourceAmount, Seconds, SiteSetting,
};
use crate::tally::Group;

/// What the work needs, where that is not what it has. The advisor makes a request of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Needs {
    /// Physical.
    pub cores: Option<u32>,
    pub nodes: Option<u32>,
    pub gpus: Option<u32>,
    pub gpu_model: Option<String>,
    /// As little as is safe.
    pub less_memory: bool,
    /// What a cut should get under, if that can be safe, and what it need not go below.
    pub most_memory: Option<Bytes>,
    pub least_memory: Option<Bytes>,
    pub more_memory: Option<Bytes>,
    pub shorter_limit: Option<Seconds>,
    pub longer_limit: Option<Seconds>,
    pub bundle: Option<Bundle>,
    pub resource: Option<ResourceAmount>,
}

impl Needs {
    /// Whether an edit gives any of this but less memory, which many rules ask for on the side.
    pub fn are_met_by(&self, edit: &Edit, request: &Request) -> bool {
        let is_shorter = edit.time_limit.is_some_and(|limit| Some(limit) < request.time_limit);
        (self.cores.is_some() && edit.cores.is_some_and(|cores| cores < request.cores))
            || (self.nodes.is_some() && edit.nodes.is_some())
            || (self.gpus.is_some() && edit.gpus.is_some())
            || (self.gpu_model.is_some() && edit.gpu_model.is_some())
            || (self.more_memory.is_some() && edit.memory > request.memory)
            || (self.shorter_limit.is_some() && is_shorter)
            || (self.longer_limit.is_some() && edit.time_limit > request.time_limit)
            || (self.bundle.is_some() && edit.bundle.is_some())
            || (self.resource.is_some() && edit.resource.is_some())
    }

    pub fn is_more_than_a_cut(&self) -> bool {
        self.bundle.is_some() || self.resource.is_some() || self.more_memory.is_some()
    }

    pub fn is_for_less(&self) -> bool {
        self.less_memory || self.cores.or(self.gpus).is_some() || self.shorter_limit.is_some()
    }

    /// Whether the work is lost for want of them.
    pub fn is_for_more(&self) -> bool {
        self.more_memory.is_some() || (self.longer_limit.is_some() && self.bundle.is_none())
    }

    /// Takes in what `other` says of anything that these leave open.
    pub fn fill_from(&mut self, other: &Self) {
        self.cores = self.cores.or(other.cores);
        self.nodes = self.nodes.or(other.nodes);
        self.gpus = self.gpus.or(other.gpus);
        self.gpu_model = self.gpu_model.take().or_else(|| other.gpu_model.clone());
        self.less_memory |= other.less_memory;
        self.most_memory = self.most_memory.or(other.most_memory);
        self.least_memory = self.least_memory.or(other.least_memory);
        self.more_memory = self.more_memory.or(other.more_memory);
        self.shorter_limit = self.shorter_limit.or(other.shorter_limit);
        self.longer_limit = self.longer_limit.max(other.longer_limit);
        self.bundle = self.bundle.take().or_else(|| other.bundle.clone());
        self.resource = self.resource.take().or_else(|| other.resource.clone());
    }
}

/// The waste of some of a family's groups, each by its place among them.
#[derive(Clone, Debug, Default)]
pub struct Waste(pub Vec<(usize, f64)>);

impl Waste {
    /// `None` if no group has any.
    pub fn of(family: &Family, waste: impl Fn(&Group) -> Option<f64>) -> Option<Self> {
        let each =
            family.groups.iter().enumerate().filter_map(|(at, group)| Some((at, waste(group)?)));
        let wasteful: Vec<_> = each.filter(|(_, waste)| *waste > 0.0).collect();
        (!wasteful.is_empty()).then_some(Self(wasteful))
    }

    pub fn total(&self) -> f64 {
        self.0.iter().map(|(_, waste)| waste).sum()
    }

    pub fn groups<'f>(&self, family: &'f Family) -> impl Iterator<Item = (&'f Group, f64)> {
        self.0.iter().map(|(at, waste)| (&family.groups[*at], *waste))
    }

    /// The part that is in groups of one kind.
    pub fn in_groups(&self, family: &Family, test: impl Fn(&Group) -> bool) -> f64 {
        self.groups(family).filter(|(group, _)| test(group)).map(|(_, waste)| waste).sum()
    }
}

#[derive(Clone, Debug)]
pub struct Verdict {
    pub waste: Waste,
    pub cause: Cause,
    /// The groups that the cause is true of, if not all that have waste.
    pub affects: Option<fn(&Group) -> bool>,
    pub needs: Needs,
    /// A guess behind it, or a likely reason, that keeps it from users.
    pub caveat: Option<Caveat>,
    /// The setting that it comes of. Unless that can be overridden, it is none of the user's doing.
    pub setting: Option<SiteSetting>,
    /// A smaller request would do, and yet it counts towards no finding.
    pub is_a_hint: bool,
}

impl Verdict {
    pub fn new(waste: Waste, cause: Cause) -> Self {
        let (affects, needs, caveat, setting) = Default::default();
        Self { waste, cause, affects, needs, caveat, setting, is_a_hint: false }
    }

    pub fn needing(self, needs: Needs) -> Self {
        Self { needs, ..self }
    }

    pub fn only_of(self, affects: fn(&Group) -> bool) -> Self {
        Self { affects: Some(affects), ..self }
    }

    pub fn caused_by(self, setting: SiteSetting) -> Self {
        Self { setting: Some(setting), ..self }
    }

    /// Whether its waste is the user's to answer for.
    pub fn is_blame(&self) -> bool {
        !self.is_a_hint && !self.is_the_sites()
    }

    pub fn is_the_sites(&self) -> bool {
        self.setting.is_some_and(|setting| !setting.can_be_overridden())
    }
}
