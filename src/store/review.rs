//! Messages that wait for an administrator. An owner's copy shares the fate of the user's own.

use anyhow::Result;
use rusqlite::params;

use super::{MessageFilter, MessageRow, Store};
use crate::model::{Audience, Kind, Status, Timestamp};

const HELD_WITH_ITS_COPIES: &str = "?1 IN (id, copy_of) AND status = 'queued' AND review = 'held'";

impl Store {
    /// Oldest first, and without their copies.
    pub fn held(&self) -> Result<Vec<MessageRow>> {
        let (audience, status) = (Some(Audience::User), Some(Status::Held));
        self.messages(&MessageFilter { audience, status, ..Default::default() })
    }

    /// From now on it has as long to be delivered as a new message.
    pub fn approve(&self, id: i64, reviewer: &str, now: Timestamp) -> Result<()> {
        let sql = format!(
            "UPDATE messages SET review = 'approved', reviewer = ?2, reviewed_at = ?3, queued_at = ?3
             WHERE {HELD_WITH_ITS_COPIES}"
        );
        self.run(&sql, params![id, reviewer, now]).map(drop)
    }

    pub fn drop_held(
        &self,
        message: &MessageRow,
        reason: &str,
        reviewer: &str,
        now: Timestamp,
    ) -> Result<()> {
        let sql = format!(
            "UPDATE messages SET status = 'expired', review = 'dropped', reviewer = ?2, reviewed_at = ?3,
             settled_at = ?3, reply = ?4 WHERE {HELD_WITH_ITS_COPIES}"
        );
        self.atomically(|| {
            self.run(&sql, params![message.id, reviewer, now, reason])?;
            // Its case is resolved already. Otherwise the same thanks would be due again next week.
            if message.kind == Kind::Thanks { self.advance_cases(message.id) } else { Ok(()) }
        })
    }
}
