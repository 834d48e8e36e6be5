//! What needs an administrator, as the digest and the overview both open with it.

use super::figures::Digest;
use crate::model::text::{brief, count};
use crate::model::{Case, Kind, Status};
use crate::report::book::phrases::{Phrase, Remark};
use crate::report::cases;
use crate::report::document::{Item, Section};
use crate::report::site::links::{USERS, link};
use crate::report::words::{self, listed, waste_in};
use crate::store::MessageRow;

/// The page's script finds it by this, and takes it away once the page is out of date.
const NOTHING_TO_DO: &str = "nothing-to-do";
const MOST_ADDRESSES_NAMED: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Digest,
    Overview,
}

pub struct Actions {
    /// Each is a sentence, and any commands that go with it.
    needed: Vec<Vec<Item>>,
    /// There is nothing that must be done about these, but they belie that all is well.
    worth_a_look: Vec<Item>,
}

impl Actions {
    pub fn of(digest: &Digest, place: Place) -> Self {
        let to_do = &digest.to_do;
        let alone = |sentence| vec![Item::new(sentence)];

        let mut needed: Vec<_> = about_the_run(digest).into_iter().map(alone).collect();
        needed.extend(to_do.escalated.iter().map(|case| escalation(digest, case, place)));
        needed.extend(to_do.needing_a_person.iter().map(words::needs_a_person).map(alone));
        needed.extend(without_address(&to_do.without_address).map(alone));
        needed.extend(undelivered(&to_do.undelivered).into_iter().map(alone));

        let worth_a_look = final_reminders(digest).chain(unreadable_records(digest)).collect();
        Self { needed, worth_a_look }
    }

    pub fn count(&self) -> usize {
        self.needed.len()
    }

    pub fn is_empty(&self) -> bool {
        self.needed.is_empty() && self.worth_a_look.is_empty()
    }

    /// At least one, and none of them empty.
    pub fn sections(self) -> Vec<Section> {
        if self.is_empty() {
            let anchor = Some(NOTHING_TO_DO.into());
            let nothing = Item { anchor, ..Item::new("Nothing needs action.") };
            return vec![Section::items("Needs action", vec![nothing])];
        }

        let mut sections = vec![
            Section { urgent: true, ..Section::items("Needs action", self.needed.concat()) },
            Section::items("Worth a look", self.worth_a_look),
        ];
        sections.retain(|section| !section.is_empty());
        sections
    }
}

pub fn settings_to_change(digest: &Digest) -> Section {
    let sentences =
        digest.setting_waste().into_iter().map(|(row, caused)| words::setting_waste(row, caused));
    Section::items("Settings that cause waste", sentences.map(Item::new).collect())
}

fn about_the_run(Digest { weeks, to_do, .. }: &Digest) -> Vec<String> {
    let mut sentences: Vec<_> = to_do.unread.iter().map(words::unread).collect();
    sentences.extend(weeks.iter().filter_map(words::week_trouble));
    sentences.extend((!to_do.held.is_empty()).then(|| words::held_for_review(to_do.held.len())));
    sentences
}

fn about(user: &str, text: String) -> Item {
    Item { lead: Some(link("", USERS, user)), ..Item::new(text) }
}

/// A digest gives the commands in its first week only. A page always has them, folded.
fn escalation(digest: &Digest, case: &Case, place: Place) -> Vec<Item> {
    let Case { user, rule, cluster, opened, since, .. } = case;
    let then = waste_in(rule, case.opening_waste);
    let now = waste_in(rule, case.latest_waste);
    let sentence = format!(
        "is escalated for {rule} on {cluster}, since {since}: {then} a week when first written to \
         ({opened}), and {now} now. The evidence: jobaudit user {}",
        words::for_a_shell(user)
    );

    let mut items = vec![about(user, sentence)];
    let commands = cases::commands(digest.schedulers.get(cluster).copied(), user);
    match place {
        Place::Overview => items.extend(commands.into_iter().map(Item::folded)),
        Place::Digest if *since == digest.week => items.extend(commands),
        Place::Digest => {}
    }
    items
}

fn without_address(users: &[String]) -> Option<String> {
    let sentence = || Remark::NoAddress.phrase_with(&[("users", &users.join(", "))]);
    (!users.is_empty()).then(sentence)
}

/// A sentence for each status, however many messages an outage has caught.
fn undelivered(messages: &[MessageRow]) -> Vec<String> {
    let mut sentences = Vec::new();
    for status in [Status::Failed, Status::Unknown, Status::Expired, Status::Queued] {
        let own: Vec<_> = messages.iter().filter(|message| message.status == status).collect();
        if own.is_empty() {
            continue;
        }

        let mut replies = own.iter().filter_map(|message| message.reply.as_deref());
        let first = replies.next();
        let such_as = if replies.any(|other| Some(other) != first) { "for example, " } else { "" };
        let remark = match (status, first) {
            (Status::Queued, None) => Remark::NotSentYet,
            (Status::Unknown, _) => Remark::MayBeUndelivered,
            _ => Remark::Undelivered,
        };
        sentences.push(remark.phrase_with(&[
            ("messages", &count(own.len(), "message")),
            ("addresses", &addresses(&own)),
            ("status", &status),
            ("why", &format!("{such_as}{}", brief(first.unwrap_or("no reply"), 200))),
        ]));
    }
    sentences
}

fn addresses(messages: &[&MessageRow]) -> String {
    let all = std::collections::BTreeSet::from_iter(messages.iter().map(|one| &one.address));
    let mut named: Vec<_> =
        all.iter().take(MOST_ADDRESSES_NAMED).map(ToString::to_string).collect();
    if all.len() > named.len() {
        named.push(format!("{} more", all.len() - named.len()));
    }
    listed(&named)
}

/// The next step for these people is no message of ours, but an administrator's.
fn final_reminders(digest: &Digest) -> impl Iterator<Item = Item> {
    let is_told =
        |message: &&MessageRow| message.kind == Kind::Final && message.status != Status::Dropped;
    digest.written.iter().filter(is_told).filter_map(|message| {
        let sentence = Remark::FinalReminder
            .phrase_with(&[("rules", &listed(&message.rules)), ("status", &message.status)]);
        Some(about(message.user.as_deref()?, sentence))
    })
}

/// Those that were too few to blow the fuse.
fn unreadable_records(digest: &Digest) -> impl Iterator<Item = Item> {
    let believed = digest.this_week().filter(|row| row.status.counts());
    believed.filter(|row| row.records.unreadable() > 0).map(|row| {
        let records = count(row.records.unreadable(), "record");
        let values: [(_, &dyn std::fmt::Display); 2] =
            [("cluster", &row.cluster), ("records", &records)];
        Item::new(Remark::SomeUnreadable.phrase_with(&values))
    })
}
