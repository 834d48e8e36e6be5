//! `statement` for scripts.

use serde::Serialize;

use super::figures::Statement;
use crate::model::Week;

/// One member's part of an account. A `used` figure covers the judged jobs, as does the `held` beside it.
#[derive(Serialize)]
pub struct Member {
    pub user: String,
    pub account: String,
    pub first_week: Week,
    pub last_week: Week,
    pub jobs: u64,
    pub core_hours: f64,
    pub cpu_held_hours: f64,
    pub cpu_used_hours: f64,
    pub gib_hours: f64,
    pub gib_held_hours: f64,
    pub gib_used_hours: f64,
    pub gpu_hours: f64,
    pub gpu_held_hours: f64,
    pub gpu_used_hours: f64,
    /// At the prices of the time. `None` if there were none.
    pub cost: Option<f64>,
    pub unused_cost: Option<f64>,
}

pub fn members(statement: &Statement) -> impl Iterator<Item = Member> {
    let is_priced = statement.totals().cost > 0.0;
    statement.members.iter().map(move |(user, totals)| Member {
        user: user.clone(),
        account: statement.account.clone(),
        first_week: statement.first,
        last_week: statement.last,
        jobs: totals.jobs,
        core_hours: totals.core_hours,
        cpu_held_hours: totals.cpu_held_hours,
        cpu_used_hours: totals.cpu_used_hours,
        gib_hours: totals.gib_hours,
        gib_held_hours: totals.gib_held_hours,
        gib_used_hours: totals.gib_used_hours,
        gpu_hours: totals.gpu_hours,
        gpu_held_hours: totals.gpu_held_hours,
        gpu_used_hours: totals.gpu_used_hours,
        cost: is_priced.then_some(totals.cost),
        unused_cost: is_priced.then_some(totals.unused_cost),
    })
}
