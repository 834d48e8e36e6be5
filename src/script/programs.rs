//! The table of what programs call their figures. `programs.toml` explains its keys.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::model::Bytes;

/// What may stand before a name without changing its meaning.
const COUNTING: [&str; 7] = ["", "n", "num", "nb", "max", "local", "total"];

/// A test reads it, so a build that was tested never has the empty one.
pub static PROGRAMS: LazyLock<Programs> =
    LazyLock::new(|| toml::from_str(include_str!("programs.toml")).unwrap_or_default());

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Counts {
    Threads,
    Ranks,
    RanksPerNode,
    Nodes,
    Gpus,
    GpusPerNode,
    Devices,
    Memory,
    Nothing,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Programs {
    pub starters: Vec<String>,
    pub once_a_node: Vec<String>,
    pub other_jobs: Vec<String>,
    pub timers: Vec<String>,
    often_threads: Vec<String>,
    pinning: Vec<String>,
    figures: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub counts: Counts,
    #[serde(default)]
    programs: Vec<String>,
    #[serde(default)]
    options: Vec<String>,
    #[serde(default)]
    names: Vec<String>,
    unit: Option<String>,
    #[serde(default)]
    pub keep: bool,
    #[serde(default)]
    pub unseen: bool,
    #[serde(default)]
    pub each_thread: bool,
}

impl Programs {
    /// The program that a word names: by its path, or as a variable that is called after it.
    pub fn program_in(&self, word: &str) -> Option<&str> {
        let name = word.rsplit(['/', '=', '$', '{']).next()?.split(['.', '}']).next()?;
        let of_figures = self.figures.iter().flat_map(|entry| &entry.programs);
        let mut known = self.starters.iter().chain(&self.once_a_node).chain(of_figures);
        known.find(|known| known.eq_ignore_ascii_case(name)).map(String::as_str)
    }

    /// Whether a word keeps the figures of its command from being rewritten.
    pub fn pins(&self, word: &str) -> bool {
        let name = word.split('=').next().unwrap_or(word).replace('_', "-");
        self.pinning.contains(&name)
    }

    /// Whether an option that the table lacks may well be a program's threads.
    pub fn may_be_threads(&self, program: Option<&str>, option: &str) -> bool {
        let has_its_own = |entry: &Entry| {
            entry.counts == Counts::Threads && !entry.programs.is_empty() && entry.is_for(program)
        };
        self.often_threads.iter().any(|often| often == option)
            && !self.figures.iter().any(has_its_own)
    }

    pub fn entry(&self, program: Option<&str>, name: &str) -> Option<&Entry> {
        let letters = name.chars().filter(char::is_ascii_alphanumeric);
        let plain = letters.collect::<String>().to_ascii_lowercase();
        self.figures.iter().find(|entry| entry.is_for(program) && entry.has(name, &plain))
    }
}

impl Entry {
    fn is_for(&self, program: Option<&str>) -> bool {
        self.programs.is_empty() || self.programs.iter().any(|own| Some(own.as_str()) == program)
    }

    fn has(&self, name: &str, plain: &str) -> bool {
        let matches = |pattern: &String| match pattern.strip_prefix('*') {
            Some(end) => plain.ends_with(end),
            None => plain.strip_suffix(pattern).is_some_and(|start| COUNTING.contains(&start)),
        };
        self.options.iter().any(|option| option == name) || self.names.iter().any(matches)
    }

    pub fn unit(&self) -> Option<Bytes> {
        Bytes::parse(self.unit.as_deref()?, Bytes(1))
    }
}

#[test]
fn the_table_is_sound() {
    let table: Programs = toml::from_str(include_str!("programs.toml")).unwrap();
    for entry in &table.figures {
        let is_plain = |c: char| c.is_ascii_lowercase() || c == '*';
        assert!(entry.names.concat().chars().all(is_plain), "{:?}", entry.names);
        assert!(
            entry.options.iter().all(|option| option.starts_with(['-', '+'])),
            "{:?}",
            entry.options
        );
        assert_eq!(entry.unit().is_some(), entry.unit.is_some(), "{:?}", entry.unit);
        for program in &entry.programs {
            assert_eq!(table.program_in(&format!("/opt/{program}.py")), Some(program.as_str()));
        }
    }
}
