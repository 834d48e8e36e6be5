//! Why an edit is not made, or not in full.

use std::fmt;

use super::fit::Misfit;
use super::room::Room;
use crate::input::fields::place;
use crate::model::{Bytes, text};
use crate::scheduler::directives::syntax::{Difference, Part};

#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    #[error("its directives are not one plain request, so edit it by hand")]
    Unreadable,
    #[error("it has too many commands to check against a new request, so edit it by hand")]
    TooLong,
    #[error("it asks for {}, and its jobs ran with {}", .0.script, .0.job)]
    OtherRequest(Difference),
    #[error(
        "{line} needs {needs}, and the new request has {has}. If the work allows it, change that to fit and try again"
    )]
    Figure { line: Line, needs: String, has: String },
    #[error(
        "{line} may need {needs}, and the new request has {has}. If so, change that to fit and try again"
    )]
    Doubt { line: Line, needs: String, has: String },
    #[error("{line} counts on its nodes, and the new request puts the same work on {}. If it can run there, make that change by hand", text::count(*.nodes, "node"))]
    Nodes { line: Line, nodes: u64 },
    #[error("{line} counts on its {}, and the new request has {} for them", text::count(*.ranks, "task"), .has)]
    Ranks { line: Line, ranks: u64, has: String },
    #[error("{line} counts its work by its request, which would go from {} to {}", .ends[0], .ends[1])]
    Count { line: Line, ends: [u64; 2] },
    #[error("{0} works out a figure from the request, and would get too little from the new one")]
    TooLittle(Line),
    #[error("it names its nodes, and the new request has fewer")]
    NamedNodes,
    #[error("it reads ${0}, which the new request would leave unset")]
    Variable(&'static str),
}

/// A line of the script, to be quoted.
#[derive(Debug)]
pub struct Line {
    number: usize,
    text: String,
}

impl Line {
    /// That on which a piece of the script stands.
    pub fn of(script: &str, piece: &str) -> Self {
        let at = place(script, piece).start;
        let start = script[..at].rfind('\n').map_or(0, |newline| newline + 1);
        let line = script[start..].lines().next().unwrap_or_default();
        let line = line.trim_ascii().trim_end_matches(['\\', ' ']);
        // In a long line, the piece matters more than the start.
        let shown =
            if line.len() > 100 { script[at..].lines().next().unwrap_or(line) } else { line };
        Self { number: script[..at].matches('\n').count() + 1, text: text::brief(shown, 100) }
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "line {} (`{}`)", self.number, self.text)
    }
}

impl Obstacle {
    pub fn of(misfit: &Misfit, script: &str, room: &Room) -> Self {
        let line = Line::of(script, misfit.name);
        let [needs, has] =
            [misfit.amount, room.of(misfit.part)].map(|it| amount(it, misfit.part, room));
        if misfit.is_sure {
            Self::Figure { line, needs, has }
        } else {
            Self::Doubt { line, needs, has }
        }
    }
}

/// Such as `4 cores on each node`.
pub fn amount(amount: u64, part: Part, room: &Room) -> String {
    let what = match part {
        Part::Cores | Part::CoresPerNode | Part::CoresPerRank => text::count(amount, "core"),
        Part::Ranks | Part::RanksPerNode => text::count(amount, "task"),
        Part::Nodes => text::count(amount, "node"),
        Part::Gpus | Part::GpusPerNode => text::count(amount, "GPU"),
        Part::Memory | Part::MemoryPerNode | Part::MemoryPerRank | Part::MemoryPerCore => {
            Bytes(amount).to_string()
        }
    };
    match part {
        Part::CoresPerRank | Part::MemoryPerRank => format!("{what} for each task"),
        Part::CoresPerNode | Part::RanksPerNode | Part::GpusPerNode | Part::MemoryPerNode
            if room.nodes > 1 =>
        {
            format!("{what} on each node")
        }
        _ => what,
    }
}
