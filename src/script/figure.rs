//! A figure that a script's commands fix for themselves, whatever its directives say.

use super::programs::{Counts, Entry};
use super::values::Value;
use crate::model::Bytes;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sureness {
    /// The table says what it is.
    Known,
    /// So it does, and a lower one could change the work.
    Fixed,
    /// An option that is often threads, or memory with no unit.
    Likely,
    /// Any other number.
    Bare,
    /// It is in another file, or known only when the script runs.
    Unseen,
}

pub struct Figure<'s> {
    /// The option or the variable.
    pub name: &'s str,
    pub counts: Counts,
    pub sureness: Sureness,
    pub value: Value<'s>,
    /// What 1 stands for.
    pub unit: u64,
    pub is_for_each_thread: bool,
    /// It is the name of one of the script's variables that makes it a figure.
    pub is_a_variable: bool,
    /// It asks the scheduler for a step, and leaves nothing over for a program's own needs.
    pub is_for_a_step: bool,
    /// The numbers of its command, and of the first in that one's pipeline.
    pub command: usize,
    pub pipeline: usize,
}

impl<'s> Figure<'s> {
    pub fn new(name: &'s str, counts: Counts, sureness: Sureness, mut value: Value<'s>) -> Self {
        // R writes a whole number as `24L`.
        let is_a_count =
            matches!(value.unit, "" | "L") && (value.list.is_empty() || counts == Counts::Devices);
        value.number = value.number.filter(|_| is_a_count || counts == Counts::Memory);
        let (is_for_each_thread, is_a_variable, is_for_a_step) = Default::default();
        Self {
            name,
            counts,
            sureness,
            value,
            unit: 1,
            is_for_each_thread,
            is_a_variable,
            is_for_a_step,
            command: 0,
            pipeline: 0,
        }
    }

    pub fn of(entry: &Entry, name: &'s str, value: Value<'s>) -> Self {
        let must_be_exact =
            !matches!(entry.counts, Counts::Threads | Counts::Memory | Counts::Nodes);
        let sureness = match entry {
            _ if entry.unseen || (must_be_exact && value.is_hidden) => Sureness::Unseen,
            Entry { keep: true, .. } | Entry { each_thread: true, .. } => Sureness::Fixed,
            _ => Sureness::Known,
        };
        match entry.counts {
            Counts::Gpus if !value.list.is_empty() => {
                Self::new(name, Counts::Devices, sureness, value)
            }
            Counts::Memory => {
                let written =
                    Bytes::parse(&format!("1{}", value.unit), Bytes(0)).and_then(Bytes::nonzero);
                let guess = match value.number {
                    None | Some(..4096) => Bytes::GIB,
                    Some(..100_000_000) => Bytes::MIB,
                    Some(_) => Bytes(1),
                };
                let unit = written.or(entry.unit());
                let sureness = if unit.is_some() { sureness } else { Sureness::Likely };
                let figure = Self::new(name, Counts::Memory, sureness, value);
                Self {
                    unit: unit.unwrap_or(guess).0,
                    is_for_each_thread: entry.each_thread,
                    ..figure
                }
            }
            counts => Self::new(name, counts, sureness, value),
        }
    }

    pub fn is_known(&self) -> bool {
        matches!(self.sureness, Sureness::Known | Sureness::Fixed)
    }

    /// For devices, how many it takes to have the last of them.
    pub fn amount(&self) -> Option<u64> {
        let number = self.value.number?;
        if self.counts == Counts::Devices {
            number.checked_add(1)
        } else {
            number.checked_mul(self.unit)
        }
    }
}
