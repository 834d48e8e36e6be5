//! Any message.

use serde::Serialize;

use super::{Alert, OwnerSummary, StoppedMessage, UserMessage, WarningMessage};
use crate::model::Kind;
use crate::report::digest::message::WeeklyDigest;

/// A message's variables. Its kind names its templates.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Mail {
    ToUser(Box<UserMessage>),
    Digest(WeeklyDigest),
    Alert(Alert),
    Summary(OwnerSummary),
    Warning(WarningMessage),
    Stopped(StoppedMessage),
}

impl Mail {
    pub fn kind(&self) -> Kind {
        match self {
            Self::ToUser(message) => message.kind,
            Self::Digest(_) => Kind::Digest,
            Self::Alert(_) => Kind::Alert,
            Self::Summary(_) => Kind::Summary,
            Self::Warning(_) => Kind::Warning,
            Self::Stopped(_) => Kind::Stopped,
        }
    }
}
