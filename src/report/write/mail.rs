//! A message as its subject, plain text and HTML.

use anyhow::Result;
use serde::Serialize;

use crate::model::{Message, text};
use crate::report::book::templates::Templates;
use crate::report::mail::Mail;

/// Plain text this wide reads well in any mail program.
const WIDTH: usize = 74;
const LONGEST_SUBJECT: usize = 160;

/// The variables of an HTML template, which learns the subject from the text one.
#[derive(Serialize)]
struct WithSubject<'a> {
    #[serde(flatten)]
    mail: &'a Mail,
    subject: &'a str,
}

impl Templates {
    /// A text template's first line is `Subject: ...`. One without it keeps the built-in subject.
    pub fn message(&self, mail: &Mail) -> Result<Message> {
        let name = format!("{}.txt", mail.kind());
        let mut rendered = self.render(&name, mail)?;
        if !rendered.starts_with("Subject:") {
            rendered = format!("{}\n{rendered}", self.built_in_first_line(&name, mail)?);
        }

        let (first_line, body) = rendered.split_once('\n').unwrap_or((&rendered, ""));
        let subject =
            text::brief(first_line.trim_start_matches("Subject:").trim(), LONGEST_SUBJECT);

        let variables = WithSubject { mail, subject: &subject };
        let html = self.render(&format!("{}.html", mail.kind()), &variables)?;
        Ok(Message { subject, text: wrap(body), html })
    }
}

/// Wraps paragraphs and leaves indented lines alone, so that they can be pasted.
fn wrap(text: &str) -> String {
    let mut out = String::new();
    for line in text.trim_matches('\n').lines().map(str::trim_end) {
        let hanging = if line.starts_with("- ") { "  " } else { "" };
        let options = textwrap::Options::new(WIDTH)
            .break_words(false)
            .subsequent_indent(hanging)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        match line {
            "" if out.ends_with("\n\n") => continue,
            _ if line.starts_with(' ') => out.push_str(line),
            _ => out.push_str(&textwrap::fill(line, options)),
        }
        out.push('\n');
    }
    out
}
