//! `me` and its page: what to change, worst first, and then the scripts and jobs.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::json;

use super::tables::{Anchors, Tables};
use super::thresholds;
use crate::model::{Calendar, Script, State, Totals, Week};
use crate::report::advice::{Entry, Topic, Writer};
use crate::report::book::Book;
use crate::report::book::wording::Wording;
use crate::report::document::{Block, Document, Item, Section};
use crate::report::reading::inspect::{Inspection, JobRecord};
use crate::report::tiles;
use crate::report::trend::{self, Usage};

const CHANGES_ON_A_SCREEN: usize = 5;
const ROWS_ON_A_SCREEN: usize = 10;
const WEEKS_DRAWN: i32 = 52;
/// Of core-hours. With less judged, "fine" would claim too much.
const NEARLY_ALL: f64 = 0.9;

/// How much there is room for.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Screen,
    AllScripts,
    Page,
}

pub struct Own<'a> {
    pub user: &'a str,
    pub found: &'a Inspection,
    /// Why some records could not be read.
    pub failures: &'a [String],
    pub extent: Extent,
    /// Whether the rules' thresholds are wanted too.
    pub with_rules: bool,
}

pub fn document(own: &Own, wording: &Wording, calendar: &Calendar) -> Result<Document> {
    let (book, found) = (wording.book, own.found);
    let (changes, anchors) = what_to_change(own, book);
    let tables = Tables { found, anchors, calendar, book };
    let is_a_page = own.extent == Extent::Page;
    let rows = |all_if: bool| if all_if { usize::MAX } else { ROWS_ON_A_SCREEN };

    let mut sections = vec![missing(own, book)];
    sections.extend(changes);
    sections.extend([
        tables.scripts(rows(own.extent != Extent::Screen)),
        tables.running(rows(is_a_page)),
    ]);
    if is_a_page {
        sections.extend([in_all(found, wording), trend(found, book), tables.every_job()]);
    } else {
        sections.extend([tables.latest_jobs(ROWS_ON_A_SCREEN), in_all(found, wording)]);
    }

    let title = book.say("me.title", json!({ "user": own.user }));
    let mut out = Document::new(&title, period(found, calendar, book), sections);
    out.language = Some(book.code.clone());
    if own.with_rules {
        thresholds::add(&mut out, found);
    }
    if is_a_page {
        out.data = Some(tables.data_of_every_job()?);
    } else if !found.jobs.is_empty() {
        out.blank();
        out.say(book.words("me.next"));
    }
    Ok(out)
}

fn period(found: &Inspection, calendar: &Calendar, book: &Book) -> String {
    if let Some(at) = found.published_at {
        return book.say("me.published", json!({ "at": calendar.show(at) }));
    }
    let ends = || found.jobs.iter().filter_map(|job| job.record.end);
    let Some((from, to)) = ends().min().zip(ends().max()) else { return String::new() };
    let [from, to] = [from, to].map(|end| calendar.local(end).date().to_string());
    book.say("me.period", json!({ "jobs": found.totals().jobs, "from": from, "to": to }))
}

fn missing(own: &Own, book: &Book) -> Section {
    let mut items: Vec<_> = own.failures.iter().map(Item::new).collect();
    let unreadable = own.found.overview.records.unreadable();
    if unreadable > 0 {
        items.push(Item::new(book.counting("me.unreadable", unreadable)));
    }
    Section { urgent: true, ..Section::items(book.words("me.missing"), items) }
}

/// A section for each script, and where on the page each script's advice is.
fn what_to_change<'a>(own: &Own<'a>, book: &Book) -> (Vec<Section>, Anchors<'a>) {
    let to_do = || own.found.scripts.iter().filter(|script| script.is_to_do());
    let most = if own.extent == Extent::Screen { CHANGES_ON_A_SCREEN } else { usize::MAX };
    let writer = Writer { offers_fix: true, ..Writer::in_full(book) };
    let (mut entries, mut anchors) = (Vec::<Entry>::new(), Anchors::default());

    for (script, setback) in to_do().filter_map(|it| Some((it, it.setback.as_ref()?))) {
        anchors.add(&script.cluster, script.id.clone(), entries.len());
        entries.push(writer.setback(&script.cluster, setback, false));
    }
    let topics =
        Topic::all_in(to_do().filter(|it| it.setback.is_none()).flat_map(|it| &it.reasons));
    let shown = &topics[..topics.len().min(most)];
    for (at, topic) in shown.iter().enumerate() {
        let cluster = &topic.main.finding.cluster;
        topic.all_advice().for_each(|it| anchors.add(cluster, it.script(), entries.len() + at));
    }
    entries.extend(writer.entries(shown));

    let mut sections = Vec::new();
    for (at, entry) in entries.into_iter().enumerate() {
        let mut items = entry.items();
        items.iter_mut().take(1).for_each(|first| first.anchor = Some(Anchors::name(at)));
        sections.push(Section::items("", items));
    }
    let mut notes =
        if sections.is_empty() { nothing_to_change(own.found, book) } else { Vec::new() };
    if topics.len() > shown.len() {
        notes.push(book.counting("me.more", topics.len() - shown.len()));
    }
    notes.extend(beyond_the_answers(own.found, book));
    notes.extend(left_out(&own.found.scripts, book));
    sections.push(Section::items("", notes.into_iter().map(Item::new).collect()));
    sections[0].title = book.words("me.to-change");
    (sections, anchors)
}

/// "Fine" is said only of work that was judged.
fn nothing_to_change(found: &Inspection, book: &Book) -> Vec<String> {
    let all = found.totals();
    let has_an_answer = |script: &&Script| script.answer != crate::model::Answer::TooLittleToGoOn;
    let answered = found.scripts.iter().filter(has_an_answer);
    let judged = Totals::sum(answered.map(|script| &script.totals));
    let share = if all.core_hours > 0.0 { judged.judged_core_hours / all.core_hours } else { 0.0 };

    if all.jobs == 0 {
        return vec![book.words("me.no-jobs")];
    }
    if share >= NEARLY_ALL && !beyond_the_answers(found, book).is_empty() {
        return vec![book.words("me.nothing-too-large")];
    }
    if share >= NEARLY_ALL {
        return vec![book.words("me.fine")];
    }
    let key = if judged.judged_jobs == 0 { "me.not-judged" } else { "me.partly-fine" };
    vec![book.say(key, json!({ "share": share }))]
}

/// What "nothing to change" would hide.
fn beyond_the_answers(found: &Inspection, book: &Book) -> Vec<String> {
    let has_advice: foldhash::HashSet<_> = found
        .scripts
        .iter()
        .filter(|it| it.answer.calls_for_action())
        .map(|it| &it.id.stem)
        .collect();
    let was_killed = |job: &&JobRecord| {
        matches!(job.state, State::Timeout | State::OutOfMemory)
            && !has_advice.contains(&job.family)
    };
    let killed: Vec<_> = found.records().into_iter().filter(was_killed).collect();
    let mut notes = Vec::from_iter(
        killed.last().map(|job| book.say("me.killed", json!({ "n": killed.len(), "job": job.id }))),
    );

    let all = found.totals();
    notes.extend(
        (all.gpu_hours > 0.0 && all.gpu_efficiency().is_none())
            .then(|| book.words("verdict.gpus-unread")),
    );
    notes
}

fn left_out(scripts: &[Script], book: &Book) -> Vec<String> {
    let changed =
        scripts.iter().filter(|it| it.is_replaced && it.answer.calls_for_action()).count();
    let outgrown = scripts.iter().filter(|it| it.is_outgrown && !it.is_replaced).count();
    let both = [("me.changed", changed), ("me.outgrown", outgrown)].into_iter();
    both.filter(|(_, count)| *count > 0).map(|(key, count)| book.counting(key, count)).collect()
}

fn in_all(found: &Inspection, wording: &Wording) -> Section {
    let (book, all) = (wording.book, found.totals());
    if all.jobs == 0 {
        return Section::default();
    }
    let mut section =
        Section::of(book.words("me.in-all"), Block::Tiles(tiles::tiles(&all, wording)));
    for (reason, sums) in &found.overview.summary.not_judged {
        let reason = book.words(&format!("not-judged.{reason}"));
        let why = book.say("me.why-not-judged", json!({ "n": sums.jobs, "reason": reason }));
        section.add(Item { marker: "  ".into(), ..Item::new(why) });
    }
    section
}

/// On all clusters, with a gap where nothing ran.
fn trend(found: &Inspection, book: &Book) -> Section {
    let Some((first, last)) = found.overview.first.zip(found.overview.last) else {
        return Section::default();
    };
    let mut by_week = BTreeMap::<Week, Totals>::new();
    for (_, own) in &found.user_weeks {
        by_week.entry(own.week).or_default().add(&own.totals);
    }

    let bar = |week: Week| Usage {
        label: book.grammar.short_date(week.monday()),
        totals: by_week.get(&week).copied().unwrap_or_default(),
        message: None,
    };
    let bars: Vec<_> = first.max(last - (WEEKS_DRAWN - 1)).through(last).map(bar).collect();
    Section::charts(&book.words("me.trend"), trend::charts(&bars, book))
        .noted(book.words("me.trend-note"))
}
