//! What a request gives a script's commands to fit in.

use super::programs::Counts;
use crate::model::Request;
use crate::scheduler::directives::header::Header;
use crate::scheduler::directives::syntax::{Part, Stated, Syntax, Variable};

pub struct Room {
    pub cores: u64,
    pub ranks: u64,
    pub nodes: u64,
    pub gpus: u64,
    /// In bytes, for the whole job.
    pub memory: u64,
    /// The records show that its jobs did.
    pub has_started_ranks: bool,
    /// Each with whether this request sets it.
    variables: Vec<(&'static Variable, bool)>,
}

impl Room {
    pub fn new(request: &Request, stated: &Stated, syntax: &Syntax, header: &Header) -> Self {
        let is_set = |variable: &Variable| {
            variable.set_by.is_empty() || variable.set_by.iter().any(|key| header.has(key))
        };
        Self {
            cores: request.cores.max(1).into(),
            ranks: stated.ranks.unwrap_or(request.cores).max(1).into(),
            nodes: request.node_count().into(),
            gpus: request.gpu_count().into(),
            memory: request.memory.unwrap_or_default().0,
            has_started_ranks: request.rank_count() > 1,
            variables: syntax
                .variables
                .iter()
                .map(|variable| (variable, is_set(variable)))
                .collect(),
        }
    }

    pub fn of(&self, part: Part) -> u64 {
        match part {
            Part::Cores => self.cores,
            Part::CoresPerNode => self.cores.div_ceil(self.nodes),
            Part::CoresPerRank => (self.cores / self.ranks).max(1),
            Part::Ranks => self.ranks,
            Part::RanksPerNode => self.ranks.div_ceil(self.nodes),
            Part::Nodes => self.nodes,
            Part::Gpus => self.gpus,
            Part::GpusPerNode => self.gpus.div_ceil(self.nodes),
            Part::Memory => self.memory,
            Part::MemoryPerNode => self.memory / self.nodes,
            Part::MemoryPerRank => self.memory / self.ranks,
            Part::MemoryPerCore => self.memory / self.cores,
        }
    }

    /// What a figure is taken to be measured against: the smallest part that holds it.
    pub fn part_for(&self, counts: Counts, amount: u64, is_for_each_rank: bool) -> Option<Part> {
        let parts: &[Part] = match counts {
            Counts::Threads => &[Part::CoresPerRank, Part::CoresPerNode, Part::Cores],
            Counts::Memory => &[Part::MemoryPerRank, Part::MemoryPerNode, Part::Memory],
            Counts::Ranks => &[Part::Ranks, Part::Cores],
            Counts::RanksPerNode => &[Part::RanksPerNode, Part::CoresPerNode],
            Counts::Nodes => &[Part::Nodes],
            Counts::Gpus => &[Part::GpusPerNode, Part::Gpus],
            Counts::GpusPerNode | Counts::Devices => &[Part::GpusPerNode],
            Counts::Nothing => &[],
        };
        let is_by_rank = |part: &Part| matches!(part, Part::CoresPerRank | Part::MemoryPerRank);
        let mut parts =
            parts.iter().filter(|part| (is_for_each_rank && self.ranks > 1) || !is_by_rank(part));
        // People count hyperthreads, and take 1000 MB for a gigabyte.
        let nearly = match counts {
            Counts::Threads => Some(Part::CoresPerNode).filter(|part| amount / 2 <= self.of(*part)),
            Counts::Memory => {
                Some(Part::MemoryPerNode).filter(|part| amount - amount / 4 <= self.of(*part))
            }
            _ => None,
        };
        parts.find(|part| amount <= self.of(**part)).copied().or(nearly)
    }

    fn set(&self) -> impl Iterator<Item = &'static Variable> {
        self.variables.iter().filter(|(_, is_set)| *is_set).map(|(variable, _)| *variable)
    }

    pub fn variable(&self, name: &str) -> Option<u64> {
        let part = self.set().find(|variable| variable.name == name)?.holds;
        let is_in_mib = matches!(part, Part::MemoryPerNode | Part::MemoryPerCore);
        Some(self.of(part) >> if is_in_mib { 20 } else { 0 })
    }

    /// Whether another request would set it.
    pub fn could_have(&self, name: &str) -> bool {
        self.variables.iter().any(|(variable, _)| variable.name == name)
    }

    pub fn names_of(&self, parts: &[Part]) -> impl Iterator<Item = &'static str> {
        self.set().filter(|variable| parts.contains(&variable.holds)).map(|variable| variable.name)
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.set().map(|variable| variable.name)
    }
}
