//! What is said of each workflow tool and portal.

use serde::Deserialize;

use crate::launcher::Launcher;

/// A file in `templates/launchers/`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ToolWords {
    pub tool: String,
    /// What one setting is for.
    pub unit: String,
    /// The sentence before its own setting, and that before figures in words.
    pub setting: String,
    pub figures: String,
    /// What could outrank its setting.
    pub caution: Option<String>,
    /// What to do about idle workers or sessions, and about tiny tasks.
    pub idle: Option<String>,
    pub tiny: Option<String>,
}

impl ToolWords {
    /// A test shows that each parses.
    pub fn of(launcher: &dyn Launcher) -> Self {
        toml::from_str(launcher.words()).unwrap_or_default()
    }
}

#[test]
fn every_launcher_has_the_words_that_its_role_needs() {
    use crate::launcher::{ALL, Role};

    for launcher in ALL {
        let words: ToolWords = toml::from_str(launcher.words()).unwrap();
        let role = launcher.role();
        assert!(!words.tool.is_empty() && !words.unit.is_empty());
        assert_eq!(words.figures.is_empty(), role == Role::Plain, "{}", words.tool);
        assert_eq!(words.idle.is_some(), role.ends_by_being_stopped(), "{}", words.tool);
    }
}
