//! The files in a site's `templates_dir`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result};

use super::built_in::{self, PHRASES};
use crate::input::read_text;

const INNER_FOLDERS: [&str; 3] = ["parts", "report", "rules"];

#[derive(Clone)]
pub struct Source {
    pub text: String,
    /// `None` if it is built in.
    pub file: Option<String>,
}

impl Source {
    pub fn built_in(text: &str) -> Self {
        Self { text: text.to_owned(), file: None }
    }
}

#[derive(Default)]
pub struct SiteFiles {
    /// By their paths inside the folder.
    files: BTreeMap<String, Source>,
    pub languages: BTreeSet<String>,
}

impl SiteFiles {
    pub fn read(folder: &Path) -> Result<Self> {
        let entries = folder.read_dir().with_context(|| {
            format!("cannot read templates_dir, {}; check the path", folder.display())
        })?;
        let mut all = Self::default();
        all.add_from(folder, "")?;
        for entry in entries.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_built_in = built_in::LANGUAGES.iter().any(|(code, _)| *code == name);
            if is_built_in || entry.path().join(PHRASES).exists() {
                all.add_from(folder, &format!("{name}/"))?;
                all.languages.insert(name);
            }
        }

        // What `init` wrote and nobody changed follows new releases.
        for (name, text) in built_in::files() {
            if all.files.get(&name).is_some_and(|own| own.text == text) {
                all.files.remove(&name);
            }
        }
        Ok(all)
    }

    fn add_from(&mut self, top: &Path, language: &str) -> Result<()> {
        let inner = INNER_FOLDERS.map(|name| format!("{language}{name}/"));
        for folder in inner.iter().map(String::as_str).chain([language]) {
            for entry in top.join(folder).read_dir().into_iter().flatten().flatten() {
                let name = entry.file_name().to_string_lossy().into_owned();
                if (name.ends_with(".hbs") || name == PHRASES) && !name.starts_with('.') {
                    let (text, file) =
                        (read_text(&entry.path())?, entry.path().display().to_string());
                    self.files.insert(format!("{folder}{name}"), Source { text, file: Some(file) });
                }
            }
        }
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.files.len()
    }

    pub fn take(&mut self, path: &str) -> Option<Source> {
        self.files.remove(path)
    }

    /// Those that nothing took. A misspelt name would otherwise be ignored in silence.
    pub fn strays(&self) -> impl Iterator<Item = &String> {
        self.files.values().filter_map(|source| source.file.as_ref())
    }
}
