//! Who waits for their first notice, so that the others can be compared with them.

use std::hash::BuildHasher;

use super::settings::Settings;
use crate::model::{Draw, Finding, Week};

pub fn still_waits(draws: &[Draw], user: &str, week: Week) -> bool {
    draws.iter().any(|draw| draw.user == user && draw.waits && week < draw.last_week())
}

/// One lot for all of a reader's first findings. It depends on nothing but the seed and their address.
pub fn draw(settings: &Settings, seed: u64, address: &str, findings: &[&Finding]) -> Vec<Draw> {
    let own_seed = foldhash::quality::FixedState::with_seed(seed).hash_one(address);
    let waits = fastrand::Rng::with_seed(own_seed).f64() < settings.holdout;

    let with_the_lot = |finding: &&Finding| Draw {
        user: finding.user.clone(),
        cluster: finding.cluster.clone(),
        rule: finding.rule.clone(),
        person: findings[0].user.clone(),
        week: finding.week,
        waits,
        chance: settings.holdout,
        weeks: settings.holdout_weeks,
        waste: finding.waste,
    };
    findings.iter().map(with_the_lot).collect()
}
