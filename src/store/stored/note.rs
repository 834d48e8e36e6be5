//! What a week's row tells administrators of its records and of the site's settings.

use serde::{Deserialize, Serialize};

use crate::model::{self, Gap, Missing, SiteSetting, Unit};

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Note {
    Gap {
        gap: Gap,
    },
    CouldNotRun {
        rules: Vec<String>,
        missing: Missing,
    },
    ListingFailed {
        listing_failed: String,
    },
    UnknownNodes {
        ran_on: String,
        listed: String,
    },
    PrometheusFailed {
        prometheus_failed: String,
    },
    /// As format 1 has them all.
    Sentence(String),
}

impl From<&model::Note> for Note {
    fn from(note: &model::Note) -> Self {
        match note.clone() {
            model::Note::Gap(gap) => Self::Gap { gap },
            model::Note::CouldNotRun { rules, missing } => Self::CouldNotRun { rules, missing },
            model::Note::ListingFailed(listing_failed) => Self::ListingFailed { listing_failed },
            model::Note::UnknownNodes { ran_on, listed } => Self::UnknownNodes { ran_on, listed },
            model::Note::PrometheusFailed(prometheus_failed) => {
                Self::PrometheusFailed { prometheus_failed }
            }
            model::Note::Recorded(sentence) => Self::Sentence(sentence),
        }
    }
}

impl From<Note> for model::Note {
    fn from(stored: Note) -> Self {
        match stored {
            Note::Gap { gap } => Self::Gap(gap),
            Note::CouldNotRun { rules, missing } => Self::CouldNotRun { rules, missing },
            Note::ListingFailed { listing_failed } => Self::ListingFailed(listing_failed),
            Note::UnknownNodes { ran_on, listed } => Self::UnknownNodes { ran_on, listed },
            Note::PrometheusFailed { prometheus_failed } => {
                Self::PrometheusFailed(prometheus_failed)
            }
            Note::Sentence(sentence) => Self::Recorded(sentence),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct SettingWaste {
    setting: SiteSetting,
    partition: String,
    rule: String,
    unit: Unit,
    users: u64,
    waste: f64,
}

impl From<&model::SettingWaste> for SettingWaste {
    fn from(own: &model::SettingWaste) -> Self {
        let model::SettingWaste { setting, partition, rule, unit, users, waste } = own.clone();
        Self { setting, partition, rule, unit, users, waste }
    }
}

impl From<SettingWaste> for model::SettingWaste {
    fn from(SettingWaste { setting, partition, rule, unit, users, waste }: SettingWaste) -> Self {
        Self { setting, partition, rule, unit, users, waste }
    }
}
