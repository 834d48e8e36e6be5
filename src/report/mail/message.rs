//! Any message, before it is written as text and as HTML.

use serde::Serialize;
use serde_json::{Value, json};

use crate::model::Kind;
use crate::model::text::printable;
use crate::report::book::Book;
use crate::report::book::wording::Wording;
use crate::report::document::Section;

pub struct Mail<'a> {
    /// It names the template.
    pub kind: Kind,
    pub book: &'a Book,
    pub variables: Value,
    /// What stands in the template's `{{content}}`.
    pub content: Vec<Section>,
    /// Stands above a message that goes to someone else than it is written for.
    pub preface: Option<String>,
}

/// Whom a message is for.
#[derive(Clone, Copy, Default)]
pub struct Reader<'a> {
    /// Empty for an account's owner.
    pub user: &'a str,
    pub real_name: Option<&'a str>,
}

impl<'a> Mail<'a> {
    /// `own` are the variables of its kind, beside those that every such message has.
    pub fn to(reader: Reader, kind: Kind, wording: &Wording<'a>, own: Value) -> Self {
        let name = printable(reader.real_name.unwrap_or(reader.user));
        let mut variables = json!({
            "site": wording.site,
            "user": printable(reader.user),
            "name": name,
            "greeting": wording.book.say("letter.greeting", json!({ "name": name })),
            "example": null,
            "fixable": false,
        });
        if let (Some(all), Value::Object(own)) = (variables.as_object_mut(), own) {
            all.extend(own);
        }
        Self { kind, book: wording.book, variables, content: Vec::new(), preface: None }
    }

    pub fn to_administrators(
        kind: Kind,
        wording: &Wording<'a>,
        variables: &impl Serialize,
    ) -> Self {
        let variables = json!(variables);
        Self {
            kind,
            book: wording.templates.english(),
            variables,
            content: Vec::new(),
            preface: None,
        }
    }

    pub fn is_for_administrators(&self) -> bool {
        matches!(self.kind, Kind::Digest | Kind::Alert)
    }

    /// `whom` is the recipient whose place someone else takes in a rehearsal.
    pub fn rehearsed_for(self, whom: Option<&str>) -> Self {
        match whom {
            Some(whom) => self.prefaced("letter.rehearsal", json!({ "whom": printable(whom) })),
            None => self,
        }
    }

    /// With a phrase in front of any preface that it has.
    pub fn prefaced(self, key: &str, variables: Value) -> Self {
        let all = [self.book.say(key, variables)].into_iter().chain(self.preface);
        Self { preface: Some(Vec::from_iter(all).join(" ")), ..self }
    }
}
