//! What a scheduler must know of scripts, and how a script's request compares with a job's.

use super::header::{Grammar, Header};
use crate::model::{Bytes, Edit, Per, Request, Seconds, text};
use crate::scheduler::lines::Lines;

pub struct Syntax {
    pub grammar: Grammar,
    /// The key of the item that names the job.
    pub name: &'static str,
    /// The part of a job's name that its script gave it. A task of an array has its index given.
    pub script_name: fn(&str, Option<u32>) -> &str,
    /// What a header asks for. The request is that of a job, for what only the records know. `None`
    /// if it is more than one request.
    pub stated: fn(&Header, &Request) -> Option<Stated>,
    /// An edit, in the way that this header is written.
    pub lines: fn(&Header, &Request, &Edit) -> Lines,
    /// Those that tell a job its size, the best known first.
    pub variables: &'static [Variable],
}

/// An amount that a job has, for all of it or for a part.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Cores,
    CoresPerNode,
    CoresPerRank,
    Ranks,
    RanksPerNode,
    Nodes,
    Gpus,
    GpusPerNode,
    Memory,
    MemoryPerNode,
    MemoryPerRank,
    MemoryPerCore,
}

/// One that the scheduler sets in a job.
pub struct Variable {
    pub name: &'static str,
    pub holds: Part,
    /// It is set only with one of these items, if any are named.
    pub set_by: &'static [&'static str],
}

impl Variable {
    pub const fn always(name: &'static str, holds: Part) -> Self {
        Self { name, holds, set_by: &[] }
    }

    pub const fn with(set_by: &'static [&'static str], name: &'static str, holds: Part) -> Self {
        Self { name, holds, set_by }
    }
}

/// What directives ask for. An amount is `None` where they leave it to the site.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stated {
    pub cores: Option<u32>,
    /// How many processes may be started, where that is not one for each core.
    pub ranks: Option<u32>,
    pub nodes: Option<u32>,
    pub gpus: Option<u32>,
    /// As written, and what that is multiplied by.
    pub memory: Option<(Bytes, Per)>,
    pub time_limit: Option<Seconds>,
    pub whole_nodes: bool,
    pub names_its_nodes: bool,
}

/// An amount that a script and a job disagree on, with its unit.
#[derive(Debug)]
pub struct Difference {
    pub script: String,
    pub job: String,
}

/// What rounding may do to an amount of memory.
const NEARLY: f64 = 0.01;

impl Stated {
    /// `None` if a job of this script could have had the request.
    pub fn difference(&self, request: &Request) -> Option<Difference> {
        let counts = |stated: Option<u32>, held: Option<u32>, noun| {
            let (script, job) = stated.zip(held).filter(|(stated, held)| stated != held)?;
            Some(Difference { script: text::count(script, noun), job: text::count(job, noun) })
        };
        // A site may give more than was asked for.
        let cores = self.cores.filter(|cores| Some(*cores) != request.cores_asked);
        let nodes = Some(request.nodes).filter(|nodes| *nodes > 0);

        counts(cores, Some(request.cores), "core")
            .or_else(|| counts(self.nodes, nodes, "node"))
            .or_else(|| counts(self.gpus, request.gpus, "GPU"))
            .or_else(|| self.memory_difference(request))
            .or_else(|| self.time_difference(request))
    }

    fn memory_difference(&self, request: &Request) -> Option<Difference> {
        let ((written, per), held) = self.memory.zip(request.memory)?;
        let parts = match per {
            Per::Job => [1; 2],
            Per::Node => [request.node_count(); 2],
            Per::Rank => [request.rank_count(); 2],
            Per::Gpu => [request.gpu_count(); 2],
            Per::Core => [request.cores_asked.unwrap_or(request.cores), request.cores],
        };
        let totals = parts.map(|parts| written.times(parts.into()));
        let is_held = |total: &Bytes| total.0.abs_diff(held.0) <= held.times(NEARLY).0;
        (!totals.iter().any(is_held))
            .then(|| Difference { script: totals[0].to_string(), job: held.to_string() })
    }

    fn time_difference(&self, request: &Request) -> Option<Difference> {
        let (stated, held) = self.time_limit.zip(request.time_limit)?;
        let limit = |time| format!("a time limit of {time}");
        (stated.0.abs_diff(held.0) >= Seconds::MINUTE.0)
            .then(|| Difference { script: limit(stated), job: limit(held) })
    }

    /// The cores of each process that may be started.
    pub fn threads(&self) -> Option<u32> {
        Some(self.cores? / self.ranks.unwrap_or(1).max(1))
    }
}
