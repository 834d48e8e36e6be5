//! Commands given to `--wrap`. They are all named `wrap`, so the unit is the program that they run.
//! The user typed the request, and its scheduler writes the advice.

use super::interface::{Launcher, Role, UnitName};
use crate::model::Job;

pub struct Wrap;

/// Commands that only prepare for the work.
const SET_UP: [&str; 12] = [
    ".", "cd", "conda", "date", "echo", "export", "mkdir", "ml", "module", "set", "source", "umask",
];
/// Programs that run another, by how their names start.
const RUNNERS: [&str; 11] = [
    "Rscript", "bash", "env", "java", "julia", "mpiexec", "mpirun", "perl", "python", "srun",
    "time",
];

impl Launcher for Wrap {
    fn name(&self) -> &'static str {
        "wrap"
    }

    fn role(&self) -> Role {
        Role::Plain
    }

    fn words(&self) -> &'static str {
        include_str!("../../templates/launchers/wrap.toml")
    }

    #[inline]
    fn recognise<'j>(&self, job: &'j Job) -> Option<UnitName<'j>> {
        (job.name == "wrap").then_some(())?;
        let (_, commands) = job.submit_line.split_once(" --wrap")?;
        let mut commands = commands.trim_start_matches('=').split([';', '&', '\n']);
        commands.find_map(program).map(UnitName::Chosen)
    }

    fn names_show_units(&self) -> bool {
        false
    }
}

fn program(command: &str) -> Option<&str> {
    let mut words = command.split_ascii_whitespace().peekable();
    words.peek().filter(|first| !SET_UP.contains(first))?;

    let is_a_runner = |name: &str| {
        name == "sh" || RUNNERS.contains(&name.trim_end_matches(|c: char| !c.is_alphabetic()))
    };
    let names = words.filter(|word| !word.starts_with('-') && !word.contains('='));
    let mut names = names.filter_map(|word| word.trim_matches(['"', '\'']).rsplit('/').next());
    names.find(|name| name.starts_with(char::is_alphabetic) && !is_a_runner(name))
}
