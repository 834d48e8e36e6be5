//! The statement to hand to a group's leader.

use serde_json::json;

use super::figures::{Change, Statement};
use crate::model::text::printable;
use crate::model::{Totals, Week};
use crate::report::advice::{Detail, Entry, Topic, Writer};
use crate::report::book::Book;
use crate::report::book::wording::Wording;
use crate::report::document::table::{Cell, Table};
use crate::report::document::{Document, Item, Section};
use crate::report::tiles;

const MOST_WEEKS_NAMED: usize = 6;

pub fn document(statement: &Statement, wording: &Wording) -> Document {
    let (book, all) = (wording.book, statement.totals());
    let incomplete = statement.incomplete.iter().map(Week::to_string).collect();
    let missing = about_weeks("statement.weeks-missing", incomplete, book).map(Item::new);
    let mut notes = vec![book.say("statement.method", json!({ "share": all.judged_share() }))];
    if all.cost > 0.0 {
        notes.extend(about_weeks("statement.unpriced", statement.unpriced.clone(), book));
    }

    let mut members = statement.members.clone();
    members.push((book.words("statement.all-members"), all));
    let sections = vec![
        Section {
            urgent: true,
            ..Section::items(book.words("statement.incomplete"), Vec::from_iter(missing))
        },
        Section::tiles(tiles::tiles(&all, wording)),
        Section::table(book.words("statement.by-member"), by_member(&members, wording))
            .noted(notes.join(" ")),
        Section::items(book.words("statement.changes"), changes(statement, wording)),
    ];

    let Statement { account, first, last, .. } = statement;
    let (from, to) = (first.monday().to_string(), last.sunday().to_string());
    let period = book
        .say("statement.period", json!({ "from": from, "to": to, "weeks": *last - *first + 1 }));
    let title = book.say("statement.title", json!({ "account": account }));
    let site = [&wording.site.name, &wording.site.help].into_iter().flatten();
    let footer = Vec::from_iter(site.map(String::as_str)).join(" · ");
    Document {
        footer,
        language: Some(book.code.clone()),
        ..Document::new(&title, period, sections)
    }
}

fn about_weeks(key: &str, weeks: Vec<String>, book: &Book) -> Option<String> {
    let named = (weeks.len() <= MOST_WEEKS_NAMED).then_some(&weeks);
    (!weeks.is_empty()).then(|| book.say(key, json!({ "weeks": named, "n": weeks.len() })))
}

pub fn by_member(members: &[(String, Totals)], wording: &Wording) -> Table {
    let book = wording.book;
    let has_gpus = members.iter().any(|(_, totals)| totals.gpu_hours > 0.0);
    let is_priced = members.iter().any(|(_, totals)| totals.cost > 0.0);
    let mut headings = vec!["member"];
    headings.extend(if is_priced { &[">unused", ">cost"][..] } else { &[">idle-core-hours"] });
    headings.extend([">core-hours", ">cpu-used", ">memory-used", ">jobs?"]);
    headings.extend([">gpu-hours?", ">gpu-used"].into_iter().filter(|_| has_gpus));

    let sorted = book.label(if is_priced { "unused" } else { "idle-core-hours" });
    let mut table = book.table(&headings).sorted_by(&sorted);
    for (name, totals) in members {
        let mut cells = vec![Cell::text(name)];
        if is_priced {
            cells.extend(
                [totals.unused_cost, totals.cost].map(|it| Cell::figure(it, wording.money(it))),
            );
        } else {
            cells.push(book.number_cell(totals.idle_core_hours()));
        }
        cells.extend([
            book.number_cell(totals.core_hours),
            book.share_cell(totals.cpu_efficiency()),
            book.share_cell(totals.memory_efficiency()),
            book.number_cell(totals.jobs as f64),
        ]);
        if has_gpus {
            cells.extend([
                book.number_cell(totals.gpu_hours),
                book.share_cell(totals.gpu_efficiency()),
            ]);
        }
        table.add(cells);
    }
    table
}

fn changes(statement: &Statement, wording: &Wording) -> Vec<Item> {
    let (book, mut items) = (wording.book, Vec::new());
    for Change { finding, frees, money } in &statement.changes {
        let worth = json!({
            "user": printable(&finding.user),
            "frees": book.quantity(*frees, finding.unit),
            "money": money.map(|money| wording.money(money)),
        });
        items.push(Item::leading(&book.say("statement.change", worth), ""));
        let writer = Writer { detail: Detail::Short, ..Writer::in_full(book) };
        items.extend(writer.entries(&Topic::all_in([finding])).into_iter().flat_map(Entry::items));
    }
    if items.is_empty() {
        items.push(Item::new(book.words("statement.no-changes")));
    }
    items
}
