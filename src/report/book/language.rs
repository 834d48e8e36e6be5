//! One language's templates and phrases, with a site's own in place of any.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail};
use handlebars::{Handlebars, Template, TemplateError};
use serde_json::{Value, json};

use super::grammar::Grammar;
use super::site_files::Source;
use super::{helpers, variables};

const SEE_THE_MANUAL: &str =
    "The manual's page on templates lists the variables, and the changelog those that have gone";

/// Filling one in never fails. A site's own that is at fault gives way to ours, and is noted.
pub struct Book {
    pub code: String,
    pub grammar: Grammar,
    /// By a file's name or a phrase's key, with the site's own first.
    sources: BTreeMap<String, Vec<Source>>,
    /// Each is compiled when it is first needed, as most commands need few.
    compiled: RefCell<Handlebars<'static>>,
    faults: RefCell<BTreeSet<String>>,
}

/// `file:line: the template is broken`, and why.
pub fn broken(file: &str, error: &TemplateError) -> String {
    let line = error.pos().map(|(line, _)| format!(":{line}")).unwrap_or_default();
    let cause = error.reason();
    format!(
        "{file}{line}: the template is broken: {cause}. Mend it, or remove it to use the built-in one"
    )
}

impl Book {
    /// `phrases` are whole files. In both, what comes later takes the place of what came before.
    pub fn new(code: &str, phrases: Vec<Source>, files: Vec<(&str, Source)>) -> Result<Self> {
        let (mut sources, mut grammar) = (BTreeMap::<String, Vec<_>>::new(), toml::Table::new());
        let mut last_file = code.to_owned();
        for Source { text, file } in phrases {
            last_file = file.clone().unwrap_or(last_file);
            let sections: BTreeMap<String, toml::Table> =
                toml::from_str(&text).with_context(|| format!("cannot read {last_file}"))?;
            for (section, entries) in sections {
                if section == "language" {
                    grammar.extend(entries);
                    continue;
                }
                for (key, value) in entries {
                    let toml::Value::String(text) = value else {
                        bail!("{last_file}: `{key}` under [{section}] must be text, in quotes");
                    };
                    let source = Source { text, file: file.clone() };
                    sources.entry(format!("{section}.{key}")).or_default().insert(0, source);
                }
            }
        }
        for (name, source) in files {
            sources.entry(name.to_owned()).or_default().insert(0, source);
        }

        let grammar: Grammar =
            grammar.try_into().with_context(|| format!("{last_file}: [language] is not right"))?;
        let compiled = RefCell::new(helpers::for_words(&grammar));
        Ok(Self { code: code.to_owned(), grammar, sources, compiled, faults: RefCell::default() })
    }

    pub fn has(&self, key: &str) -> bool {
        self.sources.contains_key(key)
    }

    /// A phrase, or a part of a rule's template, on one line.
    pub fn say(&self, key: &str, variables: Value) -> String {
        on_one_line(&self.fill(key, &variables))
    }

    /// A phrase with no variables.
    pub fn words(&self, key: &str) -> String {
        self.say(key, json!({}))
    }

    /// A phrase whose one variable is a number.
    pub fn counting(&self, key: &str, number: impl Into<Value>) -> String {
        self.say(key, json!({ "n": number.into() }))
    }

    pub fn fill(&self, name: &str, variables: &Value) -> String {
        let mut all =
            self.versions(name).filter_map(|(at, _)| self.fill_version(name, at, variables));
        all.next().unwrap_or_default()
    }

    /// The same as [`Self::say`], but ours stands in where the site's own says nothing.
    pub fn say_or_ours(&self, name: &str, variables: &Value) -> String {
        let all = self.versions(name).filter_map(|(at, _)| self.fill_version(name, at, variables));
        all.map(|text| on_one_line(&text)).find(|text| !text.is_empty()).unwrap_or_default()
    }

    /// Ours, whatever the site has.
    pub fn fill_ours(&self, name: &str, variables: &Value) -> String {
        let ours = self.versions(name).last();
        ours.and_then(|(at, _)| self.fill_version(name, at, variables)).unwrap_or_default()
    }

    /// The site's file for a template, if it has one.
    pub fn file_of(&self, name: &str) -> Option<&str> {
        self.sources.get(name)?.first()?.file.as_deref()
    }

    fn versions(&self, name: &str) -> impl Iterator<Item = (usize, &Source)> {
        debug_assert!(self.has(name) || self.code != "en", "there is no phrase `{name}`");
        self.sources.get(name).into_iter().flatten().enumerate()
    }

    fn fill_version(&self, name: &str, at: usize, variables: &Value) -> Option<String> {
        let source = self.sources.get(name)?.get(at)?;
        if !source.text.contains("{{") {
            return Some(source.text.clone());
        }
        let (key, place) = (format!("{name}#{at}"), source.file.as_deref().unwrap_or(name));
        let mut compiled = self.compiled.borrow_mut();
        if !compiled.has_template(&key) {
            let is_known = |path: &str| variables::has(variables, path);
            // Ours are held to the same test wherever tests run.
            let is_trusted = source.file.is_none() && !cfg!(debug_assertions);
            let template = self.compile(place, &source.text, |path| is_trusted || is_known(path));
            debug_assert!(template.is_some() || source.file.is_some(), "{:?}", self.faults);
            compiled.register_template(&key, template?);
        }
        let filled = compiled.render(&key, variables);
        filled
            .map_err(|error| {
                let cause = error.reason();
                self.note(format!(
                    "{place}: the template cannot be filled in: {cause}. {SEE_THE_MANUAL}"
                ));
            })
            .ok()
    }

    fn compile(
        &self,
        place: &str,
        text: &str,
        is_known: impl Fn(&str) -> bool,
    ) -> Option<Template> {
        let template =
            Template::compile(text).map_err(|error| self.note(broken(place, &error))).ok()?;
        let unknown: Vec<_> =
            variables::used_by(&template).into_iter().filter(|it| !is_known(it)).collect();
        let Some(first) = unknown.first() else { return Some(template) };

        let uses_it = |line: &str| {
            line.split("{{")
                .skip(1)
                .any(|rest| rest.split("}}").next().is_some_and(|call| call.contains(first)))
        };
        let line = text.lines().position(uses_it).map_or(1, |at| at + 1);
        let names = unknown.join("`, `");
        self.note(format!(
            "{place}:{line}: the template has no variable `{names}`. {SEE_THE_MANUAL}"
        ));
        None
    }

    pub fn note(&self, fault: String) {
        self.faults.borrow_mut().insert(fault);
    }

    /// Notes what it lacks or has in excess, and each phrase with a variable that the English lacks.
    pub fn compare_with(&self, english: &Self, folder: &str) {
        let ours = |key: &str| english.sources.get(key)?.last().filter(|it| it.file.is_none());
        let is_for_everyone =
            |key: &&String| !["digest.txt.hbs", "alert.txt.hbs"].contains(&key.as_str());
        let wanted =
            english.sources.keys().filter(|key| ours(key).is_some()).filter(is_for_everyone);
        let lacking: Vec<_> = wanted.filter(|key| !self.has(key)).map(String::as_str).collect();
        if !lacking.is_empty() {
            let names = lacking.join(", ");
            self.note(format!(
                "{folder} lacks {names}. Copy those from the English, and translate them"
            ));
        }

        for (key, versions) in self.sources.iter().filter(|(key, _)| !key.ends_with(".hbs")) {
            let is_tested = |source: &&Source| source.file.is_some() || cfg!(test);
            for Source { text, file } in versions.iter().filter(is_tested) {
                let place = format!("{}, `{key}`", file.as_deref().unwrap_or(folder));
                match ours(key).and_then(|ours| Template::compile(&ours.text).ok()) {
                    Some(ours) => drop(self.compile(&place, text, |it| variables::used_by(&ours).contains(it))),
                    None => self.note(format!("{place}: there is no such phrase. `jobaudit init --templates` writes them all")),
                }
            }
        }
    }

    pub fn faults(&self) -> Vec<String> {
        self.faults.borrow().iter().cloned().collect()
    }
}

/// Spaces that do not break stay as they are.
fn on_one_line(text: &str) -> String {
    Vec::from_iter(text.split_ascii_whitespace()).join(" ")
}
