//! Every language's book and the HTML templates, with a site's files in place of ours.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use handlebars::Handlebars;
use serde::Serialize;

use super::built_in::{CLOSING_IN_HTML, ENGLISH, FOR_ADMINISTRATORS, HTML, LANGUAGES, PHRASES};
use super::helpers;
use super::language::{Book, broken};
use super::site_files::{SiteFiles, Source};

/// What a list of addresses may have in place of a code.
const NAMES: [(&str, &[&str]); 3] = [
    ("en", &["english", "englisch", "anglais", "eng"]),
    ("de", &["german", "deutsch", "allemand", "deu", "ger"]),
    ("fr", &["french", "français", "francais", "französisch", "fra", "fre"]),
];

/// A message's frame, its body and its closing.
const MESSAGE: &str = "{{#> parts/page.html}}{{> parts/sections.html sections}}{{> (lookup this 'closing_template')}}{{/parts/page.html}}";

pub struct Templates {
    english: Book,
    others: BTreeMap<String, Book>,
    site_language: String,
    html: Handlebars<'static>,
    /// The site's files, by the name of the HTML template.
    html_files: BTreeMap<String, String>,
    replaced: usize,
    faults: Vec<String>,
}

impl Templates {
    /// `language` is the site's. Files at the top of `folder` are English.
    pub fn load(folder: Option<&Path>, language: &str) -> Result<Self> {
        let mut own = folder.map(SiteFiles::read).transpose()?.unwrap_or_default();
        let replaced = own.count();
        let mut codes = own.languages.clone();
        codes.extend(LANGUAGES.map(|(code, _)| code.to_owned()));

        let mut others = BTreeMap::new();
        for code in codes.iter().filter(|code| *code != "en") {
            others.insert(code.clone(), book(code, &mut own)?);
        }
        let mut all = Self {
            english: book("en", &mut own)?,
            others,
            site_language: language.to_owned(),
            html: helpers::for_html(),
            html_files: BTreeMap::new(),
            replaced,
            faults: Vec::new(),
        };

        all.add_html("message", Source::built_in(MESSAGE));
        for (file, text) in HTML {
            let theirs = if *file == CLOSING_IN_HTML { None } else { own.take(file) };
            all.add_html(file, theirs.unwrap_or(Source::built_in(text)));
        }
        // A site's own has words, so it is for one language.
        for code in &codes {
            if let Some(theirs) = sites_own(CLOSING_IN_HTML, code, &mut own).pop() {
                all.add_html(&format!("{code}/{CLOSING_IN_HTML}"), theirs);
            }
        }

        all.faults.extend(own.strays().map(|file| {
            format!("{file} replaces no template. `jobaudit init --templates FOLDER` writes all that there are, and the changelog says which have gone")
        }));
        if all.find(language).is_none() {
            let known = Vec::from_iter(codes).join(", ");
            all.faults.push(format!("`language` is \"{language}\", which is none of {known}. Choose one of those, or add its folder to templates_dir"));
        }
        for book in all.books().filter(|_| replaced > 0 || cfg!(test)) {
            let folder = folder.unwrap_or(Path::new("")).join(&book.code);
            book.compare_with(&all.english, &folder.display().to_string());
        }
        Ok(all)
    }

    fn add_html(&mut self, file: &str, source: Source) {
        let name = file.trim_end_matches(".hbs");
        if let Err(error) = self.html.register_template_string(name, &source.text) {
            self.faults.push(broken(source.file.as_deref().unwrap_or(file), &error));
        }
        self.html_files.extend(source.file.map(|file| (name.to_owned(), file)));
    }

    pub fn books(&self) -> impl Iterator<Item = &Book> {
        [&self.english].into_iter().chain(self.others.values())
    }

    pub fn english(&self) -> &Book {
        &self.english
    }

    /// By a code, a locale such as `de_CH` or a name.
    pub fn find(&self, language: &str) -> Option<&Book> {
        let whole = language.trim().to_lowercase();
        let start = whole.split(['-', '_', '.', ' ']).next().unwrap_or_default();
        // A spreadsheet may have saved the accents in another encoding.
        let plain = |name: &str| name.replace(|letter: char| !letter.is_ascii(), "");
        let is_named = |names: &[&str]| names.iter().any(|name| plain(name) == plain(start));
        let named = NAMES.iter().find(|(_, names)| is_named(names)).map(|(code, _)| *code);
        let book_of = |code: &str| self.books().find(|book| book.code.eq_ignore_ascii_case(code));
        book_of(&whole.replace('_', "-")).or_else(|| book_of(named.unwrap_or(start)))
    }

    /// That of someone's own language if there is one, and otherwise the site's.
    pub fn book(&self, own: Option<&str>) -> &Book {
        let found = own.and_then(|own| self.find(own));
        found.or_else(|| self.find(&self.site_language)).unwrap_or(&self.english)
    }

    /// How many of the site's own files are in use.
    pub fn replaced_count(&self) -> usize {
        self.replaced
    }

    /// Fails with all that has been found wrong so far, and with `more`.
    pub fn verify(&self, more: Vec<String>) -> Result<()> {
        let mut all =
            [self.faults.clone(), self.books().flat_map(Book::faults).collect(), more].concat();
        all.sort();
        all.dedup();
        ensure!(all.is_empty(), "{}", all.join("\n"));
        Ok(())
    }

    /// The name of the HTML template that closes a message in a language.
    pub fn closing_in_html(&self, book: &Book) -> String {
        let ours = CLOSING_IN_HTML.trim_end_matches(".hbs");
        let theirs = format!("{}/{ours}", book.code);
        if self.html.has_template(&theirs) { theirs } else { ours.to_owned() }
    }

    pub fn html(&self, name: &str, variables: &impl Serialize) -> Result<String> {
        self.html.render(name, variables).map_err(|error| {
            let name = error.template_name.as_deref().unwrap_or(name);
            let file = self.html_files.get(name).map_or(name, String::as_str);
            let line = error.line_no.map(|line| format!(":{line}")).unwrap_or_default();
            anyhow!(
                "{file}{line}: the template cannot be filled in: {}. \
                 The manual's page on templates lists their variables",
                error.reason()
            )
        })
    }
}

/// Ours, for what scripts and administrators read.
pub fn english() -> &'static Book {
    thread_local! {
        static BOOK: &'static Book = {
            #[expect(clippy::expect_used, reason = "it is compiled in, and every test loads it")]
            let ours = book("en", &mut SiteFiles::default()).expect("the English is sound");
            Box::leak(ours.into())
        };
    }
    BOOK.with(|book| *book)
}

/// The site's versions of a file in one language, the weaker first.
fn sites_own(name: &str, code: &str, own: &mut SiteFiles) -> Vec<Source> {
    let at_the_top = if code == "en" { own.take(name) } else { None };
    at_the_top.into_iter().chain(own.take(&format!("{code}/{name}"))).collect()
}

fn book(code: &str, own: &mut SiteFiles) -> Result<Book> {
    if !code.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
        bail!(
            "the folder `{code}` in templates_dir has phrases; name it by its language's code, such as `nl` or `pt-BR`"
        );
    }
    let ours = LANGUAGES.iter().find(|(known, _)| *known == code).map_or(&[][..], |(_, it)| it);
    let mut files: Vec<_> =
        ours.iter().map(|(name, text)| (*name, Source::built_in(text))).collect();
    for (name, _) in ENGLISH {
        files.extend(sites_own(name, code, own).into_iter().map(|it| (*name, it)));
    }
    for (name, text) in FOR_ADMINISTRATORS.iter().filter(|_| code == "en") {
        files.push((name, Source::built_in(text)));
        files.extend(own.take(name).map(|theirs| (*name, theirs)));
    }

    let phrases = files.extract_if(.., |(name, _)| *name == PHRASES).map(|(_, source)| source);
    Book::new(code, phrases.collect(), files)
}

#[test]
fn each_language_has_every_phrase_and_no_variable_of_its_own() {
    Templates::load(None, "en").unwrap().verify(Vec::new()).unwrap();
}
