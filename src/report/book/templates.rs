//! The built-in templates, a site's replacements for them, and rendering.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use handlebars::Handlebars;
use serde::Serialize;

use super::rule_variables::RuleVariables;
use super::wording::RuleTemplates;
use crate::audit::rules;
use crate::input::read_text;

macro_rules! built_in {
    ($($name:literal),+ $(,)?) => {
        &[$(($name, include_str!(concat!("../../../templates/", $name, ".hbs")))),+]
    };
}

/// Those that end in `.html` escape what they are given.
const GENERAL: &[(&str, &str)] = built_in![
    "notice.txt",
    "notice.html",
    "reminder.txt",
    "reminder.html",
    "final.txt",
    "final.html",
    "thanks.txt",
    "thanks.html",
    "correction.txt",
    "correction.html",
    "digest.txt",
    "digest.html",
    "alert.txt",
    "alert.html",
    "summary.txt",
    "summary.html",
    "warning.txt",
    "warning.html",
    "stopped.txt",
    "stopped.html",
    "parts/page.html",
    "parts/findings.txt",
    "parts/findings.html",
    "parts/news.txt",
    "parts/news.html",
    "parts/closing.txt",
    "parts/closing.html",
    "parts/sections.txt",
    "parts/sections.html",
    "parts/grid.html",
    "parts/code.html",
    "report/page.html",
    "report/chart.html",
    "report/table.html",
];

pub struct Templates {
    text: Handlebars<'static>,
    html: Handlebars<'static>,
    /// The site's files, by template name.
    replaced: BTreeMap<String, String>,
}

/// Every template's name and built-in text. Its file is the name and `.hbs`.
pub fn built_in() -> impl Iterator<Item = (String, &'static str)> {
    let of_rules = rules::ALL.iter().map(|rule| (format!("rules/{}", rule.name), rule.template));
    GENERAL.iter().map(|(name, text)| ((*name).to_owned(), *text)).chain(of_rules)
}

fn built_in_text(name: &str) -> &'static str {
    built_in().find(|(known, _)| known == name).map_or("", |(_, text)| text)
}

impl Templates {
    pub fn load(folder: Option<&Path>) -> Result<Self> {
        let mut templates =
            Self { text: Handlebars::new(), html: Handlebars::new(), replaced: BTreeMap::new() };
        templates.text.register_escape_fn(handlebars::no_escape);
        for registry in [&mut templates.text, &mut templates.html] {
            registry.set_strict_mode(true);
            registry.set_prevent_indent(true);
        }
        if let Some(folder) = folder {
            refuse_strays(folder)?;
        }

        for (name, built_in) in built_in() {
            let own = folder.map(|folder| folder.join(format!("{name}.hbs")));
            match own.filter(|path| path.exists()) {
                Some(path) => {
                    templates.replaced.insert(name.clone(), path.display().to_string());
                    templates.register(&name, &read_text(&path)?)?;
                }
                None => templates.register(&name, built_in)?,
            }
        }
        Ok(templates)
    }

    fn register(&mut self, name: &str, text: &str) -> Result<()> {
        let registry = if name.ends_with(".html") { &mut self.html } else { &mut self.text };
        let registered = registry.register_template_string(name, text);

        registered.map_err(|error| {
            let place = self.place(name, error.pos().map(|(line, _)| line));
            let cause = error.reason();
            anyhow!("{place}: the template is broken: {cause}. Mend it, or remove it to use the built-in one")
        })
    }

    /// `file:line`, or the template's name where it is built in.
    fn place(&self, name: &str, line: Option<usize>) -> String {
        let file = self.replaced.get(name).map_or(name, String::as_str);
        line.map_or(file.to_owned(), |line| format!("{file}:{line}"))
    }

    /// How many of the site's own files are in use.
    pub fn replaced_count(&self) -> usize {
        self.replaced.len()
    }

    pub fn render(&self, name: &str, variables: &impl Serialize) -> Result<String> {
        let registry = if name.ends_with(".html") { &self.html } else { &self.text };
        registry.render(name, variables).map_err(|error| {
            let place = self.place(error.template_name.as_deref().unwrap_or(name), error.line_no);
            anyhow!(
                "{place}: the template cannot be filled in: {}. \
                 The manual's page on templates lists their variables",
                error.reason()
            )
        })
    }

    pub fn built_in_first_line(&self, name: &str, variables: &impl Serialize) -> Result<String> {
        let text = built_in_text(name);
        Ok(self.text.render_template(text.lines().next().unwrap_or_default(), variables)?)
    }
}

impl RuleTemplates for Templates {
    fn fill(&self, rule: &str, variables: &RuleVariables) -> Result<String> {
        let name = format!("rules/{rule}");
        let mut text = self.render(&name, variables)?;
        // A site's own template may be older than one of the rule's causes.
        if variables.part.advice && text.trim().is_empty() {
            text = self.text.render_template(built_in_text(&name), variables)?;
        }
        Ok(text.split_whitespace().collect::<Vec<_>>().join(" "))
    }
}

/// A misspelt file name would otherwise be ignored in silence.
fn refuse_strays(folder: &Path) -> Result<()> {
    folder.read_dir().with_context(|| {
        format!("cannot read templates_dir, {}; check the path", folder.display())
    })?;
    for inside in ["", "parts/", "report/", "rules/"] {
        for entry in folder.join(inside).read_dir().into_iter().flatten().flatten() {
            let file = format!("{inside}{}", entry.file_name().to_string_lossy());
            if file
                .strip_suffix(".hbs")
                .is_some_and(|name| built_in().all(|(known, _)| known != name))
            {
                let names: Vec<_> = built_in().map(|(name, _)| format!("{name}.hbs")).collect();
                bail!(
                    "{} replaces no template. Their names are: {}",
                    entry.path().display(),
                    names.join(", ")
                );
            }
        }
    }
    Ok(())
}
