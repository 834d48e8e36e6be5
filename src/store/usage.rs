//! What was held and used, added up by any key.

use anyhow::Result;
use rusqlite::{Row, params};

use super::Store;
use crate::model::{Totals, Week};

#[derive(Clone, Copy)]
pub enum Grouping {
    Week,
    User,
    Account,
    Partition,
    Cluster,
}

/// Which usage to add up. Fused weeks are never part of it.
#[derive(Clone, Copy)]
pub struct UsageFilter<'a> {
    pub first: Week,
    pub last: Week,
    pub user: Option<&'a str>,
    pub cluster: Option<&'a str>,
    pub account: Option<&'a str>,
}

impl UsageFilter<'_> {
    pub fn always() -> Self {
        let first = Week::of(chrono::NaiveDate::default());
        Self::weeks(first, first + 53 * 200)
    }

    pub fn weeks(first: Week, last: Week) -> Self {
        Self { first, last, user: None, cluster: None, account: None }
    }
}

const TOTALS: &str = "sum(jobs), sum(judged_jobs), sum(core_hours), sum(judged_core_hours), sum(cpu_held_hours), \
    sum(cpu_used_hours), sum(gib_hours), sum(gib_held_hours), sum(gib_used_hours), sum(gpu_hours), \
    sum(gpu_held_hours), sum(gpu_used_hours), sum(idle_one_core_hours), sum(cost), sum(unused_cost)";

/// Reads [`TOTALS`], which start at `first`.
fn totals(row: &Row, first: usize) -> rusqlite::Result<Totals> {
    let real = |at: usize| row.get::<_, f64>(first + at);
    Ok(Totals {
        jobs: real(0)? as u64,
        judged_jobs: real(1)? as u64,
        core_hours: real(2)?,
        judged_core_hours: real(3)?,
        cpu_held_hours: real(4)?,
        cpu_used_hours: real(5)?,
        gib_hours: real(6)?,
        gib_held_hours: real(7)?,
        gib_used_hours: real(8)?,
        gpu_hours: real(9)?,
        gpu_held_hours: real(10)?,
        gpu_used_hours: real(11)?,
        idle_one_core_hours: real(12)?,
        cost: real(13)?,
        unused_cost: real(14)?,
    })
}

impl Grouping {
    fn column(self) -> &'static str {
        match self {
            Self::Week => "week",
            Self::User => "user",
            Self::Account => "account",
            Self::Partition => "partition_name",
            Self::Cluster => "cluster",
        }
    }
}

impl Store {
    /// Totals by two keys, in their order.
    pub fn usage_by(
        &self,
        keys: [Grouping; 2],
        filter: UsageFilter,
    ) -> Result<Vec<(String, String, Totals)>> {
        let [first, second] = keys.map(Grouping::column);
        let user = if filter.user.is_some() { "user = ?3" } else { "?3 IS NULL" };
        let sql = format!(
            "SELECT {first}, {second}, {TOTALS} FROM weeks CROSS JOIN usage USING (week, cluster)
             WHERE weeks.week BETWEEN ?1 AND ?2 AND status != 'fused' AND {user}
             AND (?4 IS NULL OR cluster = ?4) AND (?5 IS NULL OR account = ?5)
             GROUP BY 1, 2 ORDER BY 1, 2"
        );
        let values =
            params![filter.first, filter.last, filter.user, filter.cluster, filter.account];
        self.rows(&sql, values, |row| Ok((row.get(0)?, row.get(1)?, totals(row, 2)?)))
    }

    pub fn usage(&self, key: Grouping, filter: UsageFilter) -> Result<Vec<(String, Totals)>> {
        Ok(self
            .usage_by([key; 2], filter)?
            .into_iter()
            .map(|(key, _, totals)| (key, totals))
            .collect())
    }
}
