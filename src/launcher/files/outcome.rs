//! What comes of an update, beside the new text.

/// Why a step, or one of its figures, was left as it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Why {
    /// The file asks for less than we advise.
    Lower,
    /// The file asks for more than its jobs had, so someone has raised it since.
    Raised,
    /// The file works it out in a way that we cannot follow.
    Unreadable,
    /// A profile or a condition sets it, and we cannot tell whether that is in force.
    Conditional,
    /// Another setting would outrank ours, or quarrel with it.
    Outranked,
}

impl Why {
    /// Whether the advice for the step is still to be taken.
    pub fn needs_a_hand(self) -> bool {
        !matches!(self, Self::Lower | Self::Raised)
    }
}

pub struct Left {
    pub unit: String,
    /// As the tool spells it.
    pub setting: &'static str,
    pub why: Why,
}

/// Something outside the file that bears on the change.
#[derive(Clone, Copy, PartialEq)]
pub enum Caution {
    Includes,
    /// It replaces that key of a profile which this one outranks.
    NewKey(&'static str),
}

#[derive(Default)]
pub struct Updated {
    pub bytes: Vec<u8>,
    /// The steps whose settings changed.
    pub changed: Vec<String>,
    pub left: Vec<Left>,
    pub cautions: Vec<Caution>,
}

/// A setting that stands in the way of a whole step.
pub type Hindrance = (&'static str, Why);

impl Updated {
    pub(super) fn leave(&mut self, unit: &str, (setting, why): Hindrance) {
        self.left.push(Left { unit: unit.to_owned(), setting, why });
    }
}
