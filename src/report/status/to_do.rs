//! What needs an administrator, less what one has dealt with.

use anyhow::Result;

use crate::model::{Calendar, Case, Exemption, Kind, Reason, Stage, Status, Week};
use crate::store::{DecisionRow, MessageFilter, MessageRow, NoteKind, Store, Unread};

#[derive(Default)]
pub struct ToDo {
    pub unread: Vec<Unread>,
    pub held: Vec<MessageRow>,
    pub escalated: Vec<Case>,
    /// Cases that mail cannot move, and that were flagged again in the week.
    pub needing_a_person: Vec<DecisionRow>,
    pub without_address: Vec<String>,
    /// To anyone, administrators included.
    pub undelivered: Vec<MessageRow>,
}

/// What administrators have done.
struct Done<'a> {
    store: &'a Store,
    calendar: &'a Calendar,
    week: Week,
    exemptions: Vec<Exemption>,
}

impl Done<'_> {
    fn exempts(&self, user: &str, cluster: &str, rule: &str) -> bool {
        self.exemptions.iter().any(|one| one.spares(user, self.week + 1, cluster, rule))
    }

    /// Whether they are exempt, or some of their jobs have been since they last ran, or an action is on record from after the case reached its stage.
    fn settles(&self, case: &Case) -> Result<bool> {
        let mut actions = self.store.notes(&case.user)?;
        actions.retain(|note| note.kind == NoteKind::Action);
        let has_acted =
            actions.iter().any(|note| self.calendar.week_of(note.added_at) > case.since);
        let has_excused_some = self.exemptions.iter().any(|one| {
            one.jobs.user.as_ref() == Some(&case.user)
                && one.holds_in(self.week + 1, &case.cluster, &case.rule)
                && self.calendar.week_of(one.added_at) > case.last_active
        });
        Ok(has_acted || has_excused_some || self.exempts(&case.user, &case.cluster, &case.rule))
    }
}

impl ToDo {
    /// `week` is the newest on record.
    pub fn of(store: &Store, week: Week, calendar: &Calendar) -> Result<Self> {
        let done = Done { store, calendar, week, exemptions: store.exemptions()? };
        let mut to_do = Self {
            unread: store.unread()?,
            held: store.held()?,
            undelivered: undelivered(&done)?,
            ..Self::default()
        };

        let decisions = store.decisions_in(week)?;
        for row in decisions.iter().filter(|row| row.reason == Reason::NoAddress) {
            if !done.exempts(&row.user, &row.cluster, &row.rule) {
                to_do.without_address.push(row.user.clone());
            }
        }
        to_do.without_address.dedup();

        for case in store.cases(false)? {
            let is_stuck =
                |row: &&DecisionRow| row.reason == Reason::NeedsPerson && row.is_about(&case);
            let stuck = decisions.iter().find(is_stuck);
            if (case.stage != Stage::Escalated && stuck.is_none()) || done.settles(&case)? {
                continue;
            }
            match stuck {
                Some(row) => to_do.needing_a_person.push(row.clone()),
                None => to_do.escalated.push(case),
            }
        }
        Ok(to_do)
    }
}

fn undelivered(done: &Done) -> Result<Vec<MessageRow>> {
    // Last week's messages may have expired or been refused since its digest.
    let first = done.week - 1;
    let mut recent =
        done.store.messages(&MessageFilter { first: Some(first), ..Default::default() })?;
    recent.retain(|message| message.kind != Kind::JobEnd);
    let mut refused_earlier = done.store.undeliverable()?;
    refused_earlier.retain(|message| message.week < first);

    let bounced = done.store.bounced_addresses()?;
    let is_made_good = |message: &MessageRow| {
        let replaces_it = |later: &MessageRow| {
            let is_for_them = match &message.user {
                Some(_) => later.user == message.user && later.audience == message.audience,
                None => later.address == message.address,
            };
            is_for_them && later.id > message.id && later.status.is_contact()
        };
        message.status != Status::Queued && recent.iter().any(replaces_it)
    };
    let is_excused = |message: &MessageRow| {
        let spares = |user: &String| message.rules.iter().all(|rule| done.exempts(user, "", rule));
        message.dealt_with
            || message.user.as_ref().is_some_and(spares)
            || bounced.contains(&message.address.to_lowercase())
    };

    let went_wrong = |message: &&MessageRow| {
        matches!(
            message.status,
            Status::Queued | Status::Failed | Status::Unknown | Status::Expired
        )
    };
    let wrong = recent.iter().chain(&refused_earlier).filter(went_wrong);
    Ok(wrong.filter(|message| !is_made_good(message) && !is_excused(message)).cloned().collect())
}
