//! The findings on record, and the waste behind them.

use anyhow::Result;
use rusqlite::{Row, params};

use super::columns::json;
use super::{Grouping, Store, UsageFilter};
use crate::followup::{EarlierWeek, WEEKS_TO_CONFIRM_IN};
use crate::model::{Action, Case, Finding, Week};

fn finding(row: &Row) -> rusqlite::Result<Finding> {
    json(row, 0)
}

impl Store {
    pub fn findings_in(&self, week: Week) -> Result<Vec<Finding>> {
        self.rows("SELECT detail FROM findings WHERE week = ?", [week], finding)
    }

    /// In order of week.
    pub fn findings_of(&self, user: &str) -> Result<Vec<Finding>> {
        let sql = "SELECT detail FROM weeks CROSS JOIN findings USING (week, cluster) WHERE user = ? ORDER BY weeks.week";
        self.rows(sql, [user], finding)
    }

    /// The weeks that could confirm a finding of `week`, newest first.
    pub fn weeks_before(&self, week: Week, cluster: &str, user: &str) -> Result<Vec<EarlierWeek>> {
        let weeks = UsageFilter::weeks(week - i32::from(WEEKS_TO_CONFIRM_IN), week - 1);
        let theirs = UsageFilter { user: Some(user), cluster: Some(cluster), ..weeks };
        let sql = "SELECT rule FROM findings WHERE week = ? AND cluster = ? AND user = ? AND action = 'notify'";

        let mut earlier = Vec::new();
        for (week, totals) in self.usage(Grouping::Week, theirs)?.into_iter().rev() {
            earlier
                .push(EarlierWeek { totals, flagged: self.column(sql, [&week, cluster, user])? });
        }
        Ok(earlier)
    }

    /// Those that a message tells of.
    pub fn findings_behind(&self, message: i64) -> Result<Vec<Finding>> {
        let sql = "SELECT detail FROM decisions CROSS JOIN findings USING (week, cluster, user, rule) WHERE message = ?";
        self.rows(sql, [message], finding)
    }

    /// The account that has most of a case's waste, by the last finding in it.
    pub fn account_of(&self, case: &Case) -> Result<Option<String>> {
        let sql = "SELECT detail FROM weeks CROSS JOIN findings USING (week, cluster)
                   WHERE cluster = ? AND user = ? AND rule = ? ORDER BY weeks.week DESC LIMIT 1";
        let last = self.rows(sql, [&case.cluster, &case.user, &case.rule], finding)?.pop();
        Ok(last.map(|finding| finding.account))
    }

    /// The first week that each cluster, user and rule was flagged in a whole week.
    pub fn first_flagged(&self) -> Result<Vec<(String, String, String, Week)>> {
        let sql = "SELECT cluster, user, rule, min(week) FROM weeks CROSS JOIN findings USING (week, cluster)
                   WHERE status = 'complete' AND action != ? GROUP BY 1, 2, 3";
        self.rows(sql, [Action::Mention], |row| {
            Ok((row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?))
        })
    }

    /// A rule's waste in each whole week from `first` to `last` that it had its input.
    pub fn waste_by_week(
        &self,
        cluster: &str,
        user: &str,
        rule: &str,
        first: Week,
        last: Week,
    ) -> Result<Vec<(Week, f64)>> {
        self.rows(
            "SELECT week, waste ->> ?5 FROM weeks CROSS JOIN standings USING (week, cluster)
             WHERE weeks.week BETWEEN ?1 AND ?2 AND cluster = ?3 AND user = ?4 AND status = 'complete' AND waste ->> ?5 IS NOT NULL",
            params![first, last, cluster, user, format!("$.\"{rule}\"")],
            |row| Ok((row.get(0)?, row.get(1)?)),
        )
    }
}
