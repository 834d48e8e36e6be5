//! The built-in templates, a site's replacements for them, and rendering.

pub mod layout;

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use handlebars::Handlebars;
use serde_json::Value;

use crate::audit::rules;
use crate::input::read_text;
use crate::model::{Kind, Message, text};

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
    "digest.txt",
    "digest.html",
    "alert.txt",
    "alert.html",
    "summary.txt",
    "summary.html",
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
    replaced: Vec<(String, String)>,
}

/// Every template's name and built-in text. Its file is the name and `.hbs`.
pub fn built_in() -> impl Iterator<Item = (String, &'static str)> {
    let of_rules = rules::ALL.iter().map(|rule| (format!("rules/{}", rule.name), rule.template));
    GENERAL.iter().map(|(name, text)| ((*name).to_owned(), *text)).chain(of_rules)
}

impl Templates {
    pub fn load(folder: Option<&Path>) -> Result<Self> {
        let mut templates =
            Self { text: Handlebars::new(), html: Handlebars::new(), replaced: Vec::new() };
        templates.text.register_escape_fn(handlebars::no_escape);
        for registry in [&mut templates.text, &mut templates.html] {
            registry.set_strict_mode(true);
            registry.set_prevent_indent(true);
        }
        if let Some(folder) = folder {
            refuse_strays(folder)?;
        }
        for (name, built_in) in built_in() {
            let path = folder
                .map(|folder| folder.join(format!("{name}.hbs")))
                .filter(|path| path.exists());
            let text =
                path.as_deref().map_or(Ok(built_in.to_owned()), read_text)?.replace("\r\n", "\n");
            let file = path.map(|path| path.display().to_string());
            let registry =
                if name.ends_with(".html") { &mut templates.html } else { &mut templates.text };
            registry.register_template_string(&name, text).map_err(|error| {
                let line = error.pos().map(|(line, _)| format!(":{line}")).unwrap_or_default();
                anyhow!("{}{line}: the template is broken: {}. Mend it, or remove it to use the built-in one", file.as_ref().unwrap_or(&name), error.reason())
            })?;
            templates.replaced.extend(file.map(|file| (name, file)));
        }
        Ok(templates)
    }

    /// The site's own files that are in use.
    pub fn replaced(&self) -> impl Iterator<Item = &str> {
        self.replaced.iter().map(|(_, file)| file.as_str())
    }

    pub fn render(&self, name: &str, variables: &Value) -> Result<String> {
        let registry = if name.ends_with(".html") { &self.html } else { &self.text };
        registry.render(name, variables).map_err(|error| {
            let name = error.template_name.as_deref().unwrap_or(name);
            let file = self.replaced.iter().find(|(replaced, _)| replaced == name).map_or(name, |(_, file)| file);
            let line = error.line_no.map(|line| format!(":{line}")).unwrap_or_default();
            anyhow!("{file}{line}: the template cannot be filled in: {}. The manual's page on templates lists their variables", error.reason())
        })
    }

    /// A rule's sentences, on one line.
    pub(super) fn rule(&self, rule: &str, variables: &Value) -> Result<String> {
        Ok(self
            .render(&format!("rules/{rule}"), variables)?
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" "))
    }

    /// A text template's first line is `Subject: ...`. One without it keeps the built-in subject.
    pub(super) fn message(&self, kind: Kind, variables: &Value) -> Result<Message> {
        let name = format!("{kind}.txt");
        let mut rendered = self.render(&name, variables)?;
        if !rendered.starts_with("Subject:") {
            let first_line = built_in()
                .find(|(known, _)| *known == name)
                .and_then(|(_, text)| text.lines().next());
            rendered = format!(
                "{}\n{rendered}",
                self.text.render_template(first_line.unwrap_or_default(), variables)?
            );
        }
        let (subject, body) = rendered.split_once('\n').unwrap_or((&rendered, ""));
        let subject = text::brief(subject.trim_start_matches("Subject:").trim(), 160);
        let mut variables = variables.clone();
        variables["subject"] = subject.as_str().into();
        Ok(Message {
            text: layout::wrap(body),
            html: self.render(&format!("{kind}.html"), &variables)?,
            subject,
        })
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
