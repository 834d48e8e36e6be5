//! A message as its subject, plain text and HTML. One template gives the words of both.

use anyhow::Result;
use serde_json::{Value, json};

use super::parts::{Part, parts};
use crate::model::{Message, text};
use crate::report::book::{Book, Templates};
use crate::report::document::{Block, Item, Section};
use crate::report::mail::Mail;

/// Plain text this wide reads well in any mail program.
const WIDTH: usize = 74;
const LONGEST_SUBJECT: usize = 160;
const MOST_ROWS: usize = 100;
/// Stands for a message's content until its template is filled in. No printable text has it.
const CONTENT: &str = "\u{1}";
const CLOSING: &str = "parts/closing.txt.hbs";

impl Templates {
    /// A template's first line is `Subject: ...`. One without it keeps the built-in subject.
    pub fn message(&self, mail: Mail) -> Result<Message> {
        let has_a_closing = !mail.is_for_administrators();
        let Mail { kind, book, mut variables, content, preface } = mail;
        set(&mut variables, json!({ "content": format!("\n\n{CONTENT}\n\n"), "preface": preface }));

        let name = format!("{kind}.txt.hbs");
        let mut filled = book.fill(&name, &variables).trim_start_matches(['\n', '\r']).to_owned();
        if !filled.starts_with("Subject:") {
            let ours = book.fill_ours(&name, &variables);
            filled = format!("{}\n{filled}", ours.lines().next().unwrap_or_default());
        }
        let (first_line, body) = filled.split_once('\n').unwrap_or((&filled, ""));
        let subject =
            text::brief(first_line.trim_start_matches("Subject:").trim(), LONGEST_SUBJECT);
        let (above, below) = body.split_once(CONTENT).unwrap_or((body, ""));
        let content = content.into_iter().map(|section| cut_short(section, book));
        let body = [paragraphs(above)]
            .into_iter()
            .chain(content)
            .chain([paragraphs(&below.replace(CONTENT, ""))]);
        let closing = has_a_closing.then(|| paragraphs(&book.fill(CLOSING, &variables)));
        let (body, closing) = (parts(body.collect()), parts(closing.into_iter().collect()));

        let preface = preface.map(|preface| wrapped(&format!("[{preface}]"), ""));
        let text = preface.into_iter().chain(body.iter().chain(&closing).flat_map(plain));
        let text = Vec::from_iter(text).join("\n\n") + "\n";

        let closing_template =
            if has_a_closing { self.closing_in_html(book) } else { "parts/closing.html".into() };
        let frame = json!({
            "subject": subject,
            "language": book.code,
            "sections": body,
            "closing": closing,
            "closing_template": closing_template,
        });
        set(&mut variables, frame);
        let html = self.html("message", &variables)?;
        Ok(Message { subject, text, html, language: book.code.clone() })
    }
}

fn set(variables: &mut Value, more: Value) {
    if let (Some(all), Value::Object(more)) = (variables.as_object_mut(), more) {
        all.extend(more);
    }
}

/// Blank lines part paragraphs. Indented lines are to be pasted, and those with a dash are a list.
fn paragraphs(text: &str) -> Section {
    let (mut items, mut is_apart) = (Vec::<Item>::new(), true);
    for line in text.lines().map(str::trim_end) {
        let last = items.last_mut().filter(|_| !is_apart);
        is_apart = line.is_empty();
        match (last, line.strip_prefix("- ")) {
            _ if line.is_empty() => {}
            (last, _) if line.starts_with(' ') => {
                let code = line.strip_prefix("    ").unwrap_or(line.trim_start()).to_owned();
                match last {
                    Some(item) => item.code.push(code),
                    None => items.push(Item { code: vec![code], ..Item::default() }),
                }
            }
            (_, Some(entry)) => items.push(Item { marker: "- ".into(), ..Item::new(entry) }),
            (Some(item), None) if item.code.is_empty() => {
                item.text += &format!("\n{}", text::printable(line))
            }
            (_, None) => items.push(Item::new(line)),
        }
    }
    Section::items("", items)
}

/// A long table says how much of it is left out. What stands under a heading is a list.
fn cut_short(mut section: Section, book: &Book) -> Section {
    let mut left = 0;
    for block in &mut section.blocks {
        match block {
            Block::Table(table) => {
                left += table.rows.drain(table.rows.len().min(MOST_ROWS)..).count()
            }
            Block::Item(item) if !section.title.is_empty() => item.marker = "- ".into(),
            _ => {}
        }
    }
    if left > 0 {
        section.add(Item::new(
            book.say("letter.rows-left-out", json!({ "shown": MOST_ROWS, "left": left })),
        ));
    }
    section
}

/// Its paragraphs. Lines to paste stand apart and are never wrapped.
fn plain(part: &Part) -> Vec<String> {
    let mut all = Vec::new();
    if !part.title.is_empty() {
        all.push(format!("{}\n{}", part.title, "-".repeat(60)));
    }
    all.extend((!part.note.is_empty()).then(|| wrapped(&part.note, "")));
    for item in &part.items {
        all.extend((!item.text.is_empty()).then(|| wrapped(&item.plain(), &item.marker)));
        all.extend((!item.code.is_empty()).then(|| indented(&item.code, "    ")));
    }
    let table = part.table.iter().filter(|table| !table.is_empty());
    all.extend(table.map(|table| indented(&table.lines(&table.full_widths()), "  ")));
    all
}

fn indented(lines: &[String], indent: &str) -> String {
    Vec::from_iter(lines.iter().map(|line| format!("{indent}{line}"))).join("\n")
}

fn wrapped(text: &str, marker: &str) -> String {
    let hanging = " ".repeat(marker.len());
    let options = textwrap::Options::new(WIDTH)
        .break_words(false)
        .initial_indent(marker)
        .subsequent_indent(&hanging)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(text, options)
}
