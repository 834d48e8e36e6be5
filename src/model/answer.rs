//! The one thing that we have to say about a script, wherever it is read.

use serde::{Deserialize, Serialize};

use super::{Bytes, Cause, Edit, Finding, Request, ScriptId, Setback, Totals, Week};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Answer {
    /// It was judged, and no smaller request is worth the risk.
    Fine,
    TooLittleToGoOn,
    /// It is never empty, and holds every run that is known.
    Edit(Edit),
    /// Something is the matter that no request of ours would mend.
    Question(Cause),
}

impl Answer {
    pub fn edit(&self) -> Option<&Edit> {
        match self {
            Self::Edit(edit) => Some(edit),
            _ => None,
        }
    }

    pub fn calls_for_action(&self) -> bool {
        matches!(self, Self::Edit(_) | Self::Question(_))
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Fine => "fine",
            Self::TooLittleToGoOn => "too-little-to-go-on",
            Self::Edit(_) => "edit",
            Self::Question(_) => "question",
        }
    }
}

/// A script's standing answer, with the reasons and the evidence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Script {
    pub id: ScriptId,
    pub cluster: String,
    /// That of one of its jobs.
    pub name: String,
    pub has_several_names: bool,
    /// The id of one of its jobs.
    pub example: String,
    pub request: Request,
    pub answer: Answer,
    /// What each rule has to say of it, floors aside, the weightiest first. Each has one entry of advice.
    pub reasons: Vec<Finding>,
    /// It took our figure and ran short, and its answer is a higher one.
    pub setback: Option<Setback>,
    /// The last week in which it ran with this request.
    pub last_week: Week,
    /// Its owner has since moved on to another request.
    pub is_replaced: bool,
    /// It once seemed to hold too much, but later runs of its name needed more.
    pub is_outgrown: bool,
    /// Of its runs in the period that was asked about, as is the next.
    pub totals: Totals,
    pub peak: Option<Bytes>,
}

impl Script {
    /// As its advice names it.
    pub fn label(&self) -> String {
        super::advice::label(&self.id.stem, &self.name, self.has_several_names)
    }

    /// Whether its owner has yet to act on it.
    pub fn is_to_do(&self) -> bool {
        self.answer.calls_for_action() && !self.is_replaced
    }

    /// Jobs that we made fail come first, and then the most waste.
    pub fn worst_first(a: &Self, b: &Self) -> std::cmp::Ordering {
        let weight = |script: &Self| {
            let severity: f64 = script.reasons.iter().map(|reason| reason.severity).sum();
            (script.setback.is_some(), severity)
        };
        weight(b).partial_cmp(&weight(a)).unwrap_or(std::cmp::Ordering::Equal)
    }
}
