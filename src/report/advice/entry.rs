//! The paragraph about one script: what was seen, the lines to paste, and what to know of them.

use std::collections::BTreeSet;

use serde_json::json;

use super::paste::Paste;
use super::topic::{Reason, Topic};
use super::{gist, remarks};
use crate::launcher::Launched;
use crate::model::{Advice, Finding, Request, Setback, Shortage, text};
use crate::report::book::Book;
use crate::report::document::Item;
use crate::report::words::unit_name;

const FACTS_ABOVE_THE_LINES: usize = 2;

/// How much is said beside the lines.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Detail {
    /// Only what makes them safe to follow.
    Least,
    /// And the rules' own advice.
    Short,
    /// And one more remark, where there are few.
    Letter,
    Full,
}

pub struct Entry {
    /// The script's, without quotes.
    pub name: String,
    /// What to do or what is wrong, in a few words.
    pub gist: String,
    /// What was seen.
    pub facts: String,
    /// Where the lines go.
    pub place: String,
    pub lines: Vec<String>,
    /// The sentence that names the options that must go.
    pub remove: Option<String>,
    pub after: Vec<String>,
    /// Which runs it rests on.
    pub evidence: Option<String>,
    pub is_fixable: bool,
}

impl Entry {
    /// Takes away the sentences that each of several entries with lines has, to be said once.
    pub fn take_shared(entries: &mut [Self]) -> Vec<String> {
        let mut with_lines: Vec<_> = entries.iter_mut().filter(|it| !it.lines.is_empty()).collect();
        let [first, others @ ..] = &with_lines[..] else { return Vec::new() };
        let mut shared = first.after.clone();
        shared
            .retain(|it| !others.is_empty() && others.iter().all(|other| other.after.contains(it)));
        with_lines.iter_mut().for_each(|entry| entry.after.retain(|it| !shared.contains(it)));
        shared
    }

    pub fn items(self) -> Vec<Item> {
        let after = Vec::from_iter(self.remove.into_iter().chain(self.after).chain(self.evidence))
            .join(" ");
        if self.lines.is_empty() {
            return vec![Item::new(format!("{} {after}", self.facts).trim_end())];
        }
        let first =
            Item { code: self.lines, ..Item::new(format!("{} {}", self.facts, self.place)) };
        [first].into_iter().chain((!after.is_empty()).then(|| Item::new(after))).collect()
    }
}

/// Words the entries that one reader sees together.
pub struct Writer<'a> {
    pub book: &'a Book,
    pub detail: Detail,
    /// The reader has several logins, so each entry names its own.
    pub names_logins: bool,
    /// The reader can run `jobaudit fix` on these scripts.
    pub offers_fix: bool,
}

pub fn quoted(name: &str, book: &Book) -> String {
    book.say("script.name", json!({ "name": name }))
}

/// `label` is what a script is called where no tool names it.
fn name_of(stem: &str, label: &str, book: &Book) -> String {
    let known = unit_name(stem).or((!label.is_empty()).then(|| text::shortened(label, 80)));
    known.unwrap_or_else(|| book.words("script.no-name"))
}

impl<'a> Writer<'a> {
    pub fn in_full(book: &'a Book) -> Self {
        Self { book, detail: Detail::Full, names_logins: false, offers_fix: false }
    }

    pub fn name(&self, stem: &str, label: &str) -> String {
        name_of(stem, label, self.book)
    }

    pub fn entries(&self, topics: &[Topic]) -> Vec<Entry> {
        let mut by_stem = foldhash::HashMap::<_, Vec<_>>::default();
        for advice in topics.iter().map(|topic| topic.main.advice) {
            by_stem.entry(&advice.family).or_default().push(advice);
        }
        topics.iter().map(|topic| self.entry(topic, &by_stem[&topic.main.advice.family])).collect()
    }

    fn entry(&self, topic: &Topic, namesakes: &[&Advice]) -> Entry {
        let (book, advice) = (self.book, topic.main.advice);
        let name = self.name(&advice.family, &advice.label());
        let which = which_jobs(advice, namesakes, book);
        let sentence = |which: &[String], facts: &[String]| {
            book.say(
                "script.facts",
                json!({ "name": quoted(&name, book), "which": which, "facts": facts }),
            )
        };
        let mut seen = topic.facts(book);
        let also_seen = seen.split_off(seen.len().min(FACTS_ABOVE_THE_LINES));
        let mut facts = vec![sentence(&which, &seen)];
        facts.extend(remarks::default(topic, book));
        if topic.more_steps() > 0 {
            facts.push(book.counting("script.more-steps", topic.more_steps()));
        }

        let Paste { place, lines, remove, mut cautions, is_fixable } =
            Paste::for_advice(&Vec::from_iter(topic.all_advice()), book);
        cautions.extend(remarks::needed(topic, book));
        let mut after = Vec::from_iter(self.offer_of_fix(is_fixable));
        after.extend((!also_seen.is_empty()).then(|| sentence(&[], &also_seen)));
        after.extend(if self.detail > Detail::Least {
            topic.advice_of_rules(book)
        } else {
            topic.questions(book)
        });
        let extras = self.extras(topic, cautions.len());
        after.extend(cautions.into_iter().chain(extras));

        let mut said = BTreeSet::new();
        after.retain(|sentence| said.insert(sentence.clone()));
        let gist = gist::of_topic(topic, book);
        let evidence = Some(self.evidence(topic.main));
        Entry {
            name,
            gist,
            facts: facts.join(" "),
            place,
            lines,
            remove,
            after,
            evidence,
            is_fixable,
        }
    }

    fn offer_of_fix(&self, is_fixable: bool) -> Option<String> {
        (is_fixable && self.offers_fix).then(|| self.book.words("place.fix"))
    }

    /// The remarks that there is room for.
    fn extras(&self, topic: &Topic, cautions: usize) -> Vec<String> {
        let advice = topic.main.advice;
        let mut all = Vec::from_iter(remarks::own_figures(advice, self.book));
        let room = match self.detail {
            Detail::Full => usize::MAX,
            Detail::Letter if cautions < 2 => 1,
            _ => 0,
        };
        if topic.more_steps() == 0 {
            all.extend(remarks::reasons_for_figures(advice, self.book).into_iter().take(room));
        }
        all
    }

    fn evidence(&self, Reason { finding, advice }: Reason) -> String {
        let variables = json!({
            "runs": advice.affected_jobs,
            "all": advice.jobs,
            "job": advice.example.as_deref().map(|id| text::brief(id, 40)),
            "cluster": text::printable(&finding.cluster),
            "login": self.names_logins.then(|| text::printable(&finding.user)),
        });
        self.book.say("script.seen", variables)
    }

    /// `was_told` if the figure that fell short is known to have come from a message.
    pub fn setback(&self, cluster: &str, setback: &Setback, was_told: bool) -> Entry {
        let book = self.book;
        let name = self.name(&setback.family, &setback.name);
        let Paste { place, lines, remove, cautions, is_fixable } =
            Paste::for_setback(setback, book);
        let seen = json!({
            "name": quoted(&name, book),
            "cluster": text::printable(cluster),
            "memory": setback.shortage == Shortage::Memory,
            "job": setback.example.as_deref().map(|id| text::brief(id, 40)),
            "was_told": was_told,
            "has_lines": !lines.is_empty(),
        });
        let (new, _) = gist::changed_amounts(&setback.request, &setback.edit, book);
        Entry {
            name,
            gist: book.say(
                "change.correction",
                json!({ "new": new, "memory": setback.shortage == Shortage::Memory }),
            ),
            facts: book.say("script.ran-short", seen),
            place,
            lines,
            remove,
            after: self.offer_of_fix(is_fixable).into_iter().chain(cautions).collect(),
            evidence: None,
            is_fixable,
        }
    }
}

/// All that these findings advise.
pub fn in_full<'f>(findings: impl IntoIterator<Item = &'f Finding>, book: &Book) -> Vec<Item> {
    let entries = Writer::in_full(book).entries(&Topic::all_in(findings));
    entries.into_iter().flat_map(Entry::items).collect()
}

/// What it is, and what tells it from the others of its name that the reader sees.
fn which_jobs(advice: &Advice, namesakes: &[&Advice], book: &Book) -> Vec<String> {
    let mut which = Vec::new();
    match Launched::from_stem(&advice.family) {
        Some(Launched { launcher, unit: Some(_) }) => {
            which.push(book.words(&format!("{}.unit", launcher.name())))
        }
        None if advice.has_other_names() => which.push(book.words("script.other-names")),
        _ => {}
    }
    if namesakes.iter().any(|other| other.partition != advice.partition) {
        which.push(book.say(
            "script.in-partition",
            json!({ "partition": text::brief(&advice.partition, 30) }),
        ));
    }

    // A few show how they differ, however many there are.
    let others = || namesakes.iter().filter(|other| other.partition == advice.partition).take(8);
    let own = amounts(&advice.request, book);
    let theirs: Vec<_> =
        others().filter(|_| namesakes.len() > 1).map(|it| amounts(&it.request, book)).collect();
    let differs = |at: &usize| theirs.iter().any(|other| other[*at] != own[*at]);
    let differences: Vec<_> =
        (0..own.len()).filter(differs).filter_map(|at| own[at].clone()).collect();
    if !differences.is_empty() {
        which.push(book.say("script.with-request", json!({ "amounts": differences })));
    }
    which
}

fn amounts(request: &Request, book: &Book) -> [Option<String>; 7] {
    [
        Some(book.counting("amount.cores", request.cores)),
        request.ranks.map(|ranks| book.counting("amount.ranks", ranks)),
        Some(book.counting("amount.nodes", request.nodes)),
        Some(book.counting("amount.gpus", request.gpu_count())),
        (!request.gpu_model.is_empty()).then(|| text::brief(&request.gpu_model, 30)),
        request.memory.map(|memory| book.grammar.size(memory)),
        request.time_limit.map(|limit| book.grammar.time(limit)),
    ]
}
