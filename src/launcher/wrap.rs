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
const RUNNERS: [&str; 21] = [
    "apptainer",
    "conda",
    "exec",
    "mamba",
    "micromamba",
    "nice",
    "pixi",
    "run",
    "singularity",
    "uv",
    "Rscript",
    "bash",
    "env",
    "java",
    "julia",
    "mpiexec",
    "mpirun",
    "perl",
    "python",
    "srun",
    "time",
];

/// Their options whose value is a word of its own, and no program.
const TAKE_A_NAME: [&str; 6] = ["-n", "--name", "-p", "--prefix", "-B", "--bind"];

impl Launcher for Wrap {
    fn name(&self) -> &'static str {
        "wrap"
    }

    fn role(&self) -> Role {
        Role::Plain
    }

    fn title(&self) -> &'static str {
        "--wrap"
    }

    #[inline(always)]
    fn recognise<'j>(&self, job: &'j Job) -> Option<UnitName<'j>> {
        (job.name == "wrap").then_some(())?;
        let (_, commands) = job.submit_line.split_once(" --wrap")?;
        let mut commands = commands.trim_start_matches('=').split([';', '&', '\n']);
        commands.find_map(program).map(UnitName::Chosen)
    }
}

fn program(command: &str) -> Option<&str> {
    let words: Vec<_> = command.split_ascii_whitespace().collect();
    if SET_UP.contains(words.first()?) && words.get(1) != Some(&"run") {
        return None;
    }

    let is_a_runner = |name: &str| {
        name == "sh" || RUNNERS.contains(&name.trim_end_matches(|c: char| !c.is_alphabetic()))
    };
    let may_be_it = |at: &usize| {
        let (word, before) = (words[*at], words[..*at].last().unwrap_or(&""));
        let is_an_image = word.contains(':') || word.ends_with(".sif") || word.ends_with(".simg");
        !(word.starts_with('-')
            || word.contains('=')
            || is_an_image
            || TAKE_A_NAME.contains(before))
    };
    let names = (0..words.len()).filter(may_be_it).map(|at| words[at]);
    let mut names = names.filter_map(|word| word.trim_matches(['"', '\'']).rsplit('/').next());
    names.find(|name| name.starts_with(char::is_alphabetic) && !is_a_runner(name))
}

#[test]
fn the_program_is_found_behind_whatever_runs_it() {
    for command in [
        "singularity exec -B /data tools.sif STAR --runThreadN 8",
        "conda run -n rna /opt/STAR",
        "X=1 time mpirun -n 4 STAR",
    ] {
        assert_eq!(program(command), Some("STAR"), "{command}");
    }
    assert_eq!(program("conda activate rna"), None);
}
