//! A notice, a reminder, a final reminder, thanks or a correction.

use std::collections::BTreeSet;

use serde_json::json;

use super::message::{Mail, Reader};
use super::thanks::Thanks;
use crate::model::{Advice, Decision, Finding, Kind, Setback, Week};
use crate::report::advice::{Detail, Entry, Topic, Writer, quoted};
use crate::report::book::wording::Wording;
use crate::report::document::{Item, Section};

/// What a busy person reads of a letter about one script, and of any.
const MOST_WORDS: [usize; 2] = [130, 260];
/// About what a greeting and the closing take, and beside those a reminder's and a final's own words.
const WORDS_AROUND: usize = 24;
const WORDS_OF_A_REMINDER: usize = 12;
const WORDS_OF_A_FINAL: usize = 32;

/// All that one message to one person covers.
pub struct Occasion<'a> {
    pub reader: Reader<'a>,
    pub week: Week,
    pub kind: Kind,
    /// The decisions that call for it, each with the finding that it tells of, if any.
    pub decisions: Vec<&'a Decision>,
    /// With their clusters.
    pub setbacks: &'a [(String, Setback)],
    /// Who gets a copy of a final message.
    pub owners: &'a [String],
}

impl<'a> Occasion<'a> {
    /// What its letter advises, once for each script.
    pub fn advice(&self) -> Vec<&'a Advice> {
        let topics = Topic::all_in(most_pressing_first(&self.decisions));
        let mut given = BTreeSet::new();
        let with_owner =
            topics.iter().flat_map(|topic| topic.all_advice().map(|it| (topic.main.finding, it)));
        with_owner
            .filter(|(of, it)| given.insert((&of.cluster, &of.user, it.script())))
            .map(|(_, it)| it)
            .collect()
    }
}

pub fn letter<'a>(occasion: &Occasion, wording: &Wording<'a>) -> Mail<'a> {
    let book = wording.book;
    let findings = most_pressing_first(&occasion.decisions);
    let mut topics = Topic::all_in(findings);
    // What can be done at once comes first.
    topics.sort_by_key(|topic| (!was_told(topic, occasion), !topic.has_lines()));
    let thanks = Thanks::in_decisions(&occasion.decisions, book);

    let mut rest: Vec<_> = thanks.sentences.iter().map(Item::new).collect();
    let left_out = occasion.decisions.iter().map(|decision| decision.scripts_left_out).max();
    if let Some(left_out @ 1..) = left_out {
        rest.push(Item::new(book.counting("letter.left-out", left_out)));
    }
    let mut entries = entries_that_fit(occasion, &topics, words_in(&rest), wording);

    let known = topics.iter().zip(&entries).filter(|(topic, _)| was_told(topic, occasion));
    let known: BTreeSet<_> = known.map(|(_, entry)| quoted(&entry.name, book)).collect();
    // An apology leads a first notice. A reminder's own opening is about its scripts.
    if occasion.kind == Kind::Notice {
        entries.rotate_left(topics.len());
    }
    let gist = match entries.first() {
        Some(Entry { name, gist, .. }) => book
            .say("letter.gist", json!({ "name": name, "what": gist, "others": entries.len() - 1 })),
        None => book.say("letter.thanks-gist", json!({ "names": thanks.names })),
    };
    let example =
        topics.iter().find_map(|topic| for_a_shell(topic.main.advice.example.as_deref()?));
    let variables = json!({
        "gist": gist,
        "week": occasion.week,
        "known": known,
        "is_relapse": is_a_relapse(occasion),
        "owners": occasion.owners,
        "example": example,
        "fixable": entries.iter().any(|entry| entry.is_fixable),
    });

    let items = items_of(entries, wording).into_iter().chain(rest).collect();
    let content = vec![Section::items("", items)];
    Mail { content, ..Mail::to(occasion.reader, occasion.kind, wording, variables) }
}

fn most_pressing_first<'a>(decisions: &[&'a Decision]) -> Vec<&'a Finding> {
    let mut all = decisions.to_vec();
    all.sort_by(|a, b| Decision::most_pressing_first(a, b));
    all.into_iter().filter_map(|decision| decision.finding.as_ref()).collect()
}

/// With as much detail as a letter has room for. A correction follows the scripts that it is sent with.
fn entries_that_fit(
    occasion: &Occasion,
    topics: &[Topic],
    other_words: usize,
    wording: &Wording,
) -> Vec<Entry> {
    let names_logins = occasion.decisions.iter().any(|it| it.user != occasion.reader.user);
    let with = |detail| {
        let writer =
            Writer { book: wording.book, detail, names_logins, offers_fix: detail > Detail::Least };
        let mut all = writer.entries(topics);
        all.extend(occasion.setbacks.iter().map(|(cluster, it)| writer.setback(cluster, it, true)));
        all
    };

    let around = match occasion.kind {
        Kind::Reminder => WORDS_AROUND + WORDS_OF_A_REMINDER,
        Kind::Final => WORDS_AROUND + WORDS_OF_A_FINAL,
        _ => WORDS_AROUND,
    };
    let scripts = topics.len() + occasion.setbacks.len();
    let room = MOST_WORDS[usize::from(scripts > 1)].saturating_sub(around + other_words);
    let fits = |detail: &Detail| words_in(&items_of(with(*detail), wording)) <= room;

    // A site has written its own advice in order to have it read.
    let has_own_advice = topics.iter().flat_map(|topic| &topic.reasons).any(|reason| {
        wording.book.file_of(&format!("rules/{}.hbs", reason.finding.rule)).is_some()
    });
    let least = if has_own_advice { Detail::Short } else { Detail::Least };
    with([Detail::Letter, Detail::Short].into_iter().find(fits).unwrap_or(least))
}

fn items_of(mut entries: Vec<Entry>, wording: &Wording) -> Vec<Item> {
    let shared = Entry::take_shared(&mut entries);
    let mut items: Vec<_> = entries.into_iter().flat_map(Entry::items).collect();
    if !shared.is_empty() {
        items.push(Item::new(
            wording.book.say("letter.for-each", json!({ "text": shared.join(" ") })),
        ));
    }
    items
}

fn words_in(items: &[Item]) -> usize {
    items.iter().map(|item| item.text.split_ascii_whitespace().count()).sum()
}

fn was_told(topic: &Topic, occasion: &Occasion) -> bool {
    let pressing =
        occasion.decisions.iter().filter(|decision| decision.writes > Some(Kind::Notice));
    let mut told =
        pressing.filter_map(|decision| decision.before.as_ref()).flat_map(|case| &case.about);
    told.any(|told| told.then.stem == topic.main.advice.family)
}

/// Whether all that it reminds of had been put right.
fn is_a_relapse(occasion: &Occasion) -> bool {
    let mut reminders = occasion.decisions.iter().filter(|it| it.writes == Some(Kind::Reminder));
    reminders.all(|decision| decision.before.as_ref().is_some_and(|case| !case.stage.is_open()))
}

fn for_a_shell(id: &str) -> Option<String> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._+-[]".contains(&byte);
    id.bytes()
        .all(is_plain)
        .then(|| if id.contains('[') { format!("'{id}'") } else { id.to_owned() })
}
