//! Whether one week of one cluster can be believed.

use std::collections::BTreeMap;

use super::settings::Settings;
use crate::model::{Action, UserWeek};

/// With fewer users than this, most of them being flagged is no sign of a fault.
const FEWEST_USERS: usize = 20;
const MOST_UNREADABLE: f64 = 0.05;

#[derive(Clone, Debug, PartialEq)]
pub enum Blown {
    Unreadable { share: f64 },
    TooManyFlagged { rule: String, flagged: usize, users: usize },
}

/// `is_exempt` is asked of a user and a rule. The exempt are expected to waste, and count neither way.
pub fn fuse(
    settings: &Settings,
    user_weeks: &[UserWeek],
    unreadable_share: f64,
    is_exempt: &dyn Fn(&str, &str) -> bool,
) -> Option<Blown> {
    if unreadable_share > MOST_UNREADABLE {
        return Some(Blown::Unreadable { share: unreadable_share });
    }

    let mut flagged = BTreeMap::<&str, usize>::new();
    for finding in user_weeks.iter().flat_map(|own| &own.findings) {
        if finding.action == Action::Notify && !is_exempt(&finding.user, &finding.rule) {
            *flagged.entry(&finding.rule).or_default() += 1;
        }
    }

    flagged.into_iter().find_map(|(rule, flagged)| {
        let users = user_weeks.iter().filter(|own| !is_exempt(&own.user, rule)).count();
        let is_too_many =
            users >= FEWEST_USERS && flagged as f64 > settings.fuse_share * users as f64;
        is_too_many.then(|| Blown::TooManyFlagged { rule: rule.to_owned(), flagged, users })
    })
}
