//! The figures that a script's commands fix for themselves, whatever its directives say.

use foldhash::HashMap;

use super::header::{is_a_comment, unquote, words};
use crate::model::Bytes;

/// Programs that start ranks.
const STARTERS: [&str; 7] = ["mpirun", "mpiexec", "srun", "aprun", "ibrun", "jsrun", "torchrun"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Need {
    /// `None` where it starts as many as the job has.
    Ranks(Option<u32>),
    Threads(u32),
    Nodes(u32),
    Gpus(u32),
    Memory(Bytes),
    /// A number given to some other program, which may be its threads.
    Number(u32),
}

pub struct Launch<'s> {
    /// Counted from 1.
    pub number: usize,
    pub line: &'s str,
    pub need: Need,
}

/// The numbers that the script has given names to.
type Variables<'s> = HashMap<&'s str, u32>;

pub fn launches(script: &str) -> Vec<Launch<'_>> {
    let (mut all, mut variables) = (Vec::new(), Variables::default());
    let mut command = Vec::new();
    for (line, number) in script.lines().zip(1..).filter(|(line, _)| !is_a_comment(line)) {
        command.extend(words(line).filter(|word| *word != "\\").map(|word| (word, line, number)));
        if line.trim_ascii_end().ends_with('\\') {
            continue;
        }

        let plain: Vec<_> = command.iter().map(|(word, ..)| word.trim_end_matches(';')).collect();
        for (at, need) in needs(&plain, &mut variables) {
            let (_, line, number) = command[at];
            all.push(Launch { number, line: line.trim_ascii(), need });
        }
        command.clear();
    }
    all
}

/// Each with the place of the word that shows it.
fn needs<'s>(words: &[&'s str], variables: &mut Variables<'s>) -> Vec<(usize, Need)> {
    let mut needs = Vec::new();
    let mut starter = None;
    for (at, word) in words.iter().enumerate() {
        let program = word.rsplit('/').next().and_then(|name| name.split('.').next());
        if let Some(program) = program.filter(|name| STARTERS.contains(name)) {
            starter = Some(program);
            needs.extend((program != "torchrun").then_some((at, Need::Ranks(None))));
            continue;
        }

        let (name, value) = name_and_value(word, words.get(at + 1).copied());
        let count = count(value, variables);
        if !name.starts_with('-') {
            variables.extend(count.map(|count| (name, count)));
            let threads = count.filter(|_| name.ends_with("_NUM_THREADS"));
            needs.extend(threads.map(|threads| (at, Need::Threads(threads))));
            // The options after this word are the program's own.
            let is_a_value =
                at > 0 && words[at - 1].starts_with('-') && !words[at - 1].contains('=');
            starter = starter.filter(|_| is_a_value && !word.contains('/'));
        } else if let Some(heap) = word.strip_prefix("-Xmx") {
            needs.extend(Bytes::parse(heap, Bytes(1)).map(|heap| (at, Need::Memory(heap))));
        } else {
            needs.extend(need_of(starter, name, value, count).map(|need| (at, need)));
        }
    }
    needs
}

/// Of `NAME=4`, `--name=4`, `--name 4` or `-n4`. A plain word has no value.
fn name_and_value<'s>(word: &'s str, next: Option<&'s str>) -> (&'s str, &'s str) {
    if let Some(pair) = word.split_once('=') {
        return pair;
    }
    match word.split_at_checked(2) {
        _ if !word.starts_with('-') => (word, ""),
        Some((name, attached)) if attached.starts_with(|c: char| c.is_ascii_digit()) => {
            (name, attached)
        }
        _ => (word, next.unwrap_or("")),
    }
}

fn count(value: &str, variables: &Variables) -> Option<u32> {
    match unquote(value).strip_prefix('$') {
        Some(name) => variables.get(name.trim_matches(['{', '}'])).copied(),
        None => unquote(value).parse().ok(),
    }
}

fn need_of(starter: Option<&str>, option: &str, value: &str, count: Option<u32>) -> Option<Need> {
    Some(match (starter, option) {
        (_, "--nproc_per_node" | "--nproc-per-node") => Need::Gpus(count?),
        (Some("srun"), "--mem") => Need::Memory(Bytes::parse(value, Bytes::MIB)?),
        (Some("srun"), "-c" | "--cpus-per-task") => Need::Threads(count?),
        (Some("srun"), "-N" | "--nodes") => Need::Nodes(count?),
        (Some("srun"), "-G" | "--gpus" | "--gpus-per-node") => Need::Gpus(count?),
        (Some("srun"), "--gres") => {
            Need::Gpus(value.strip_prefix("gpu:")?.rsplit(':').next()?.parse().ok()?)
        }
        (Some(_), "-n" | "-np" | "--np" | "--ntasks" | "--ntasks-per-node" | "-ppn") => {
            Need::Ranks(Some(count?))
        }
        _ => Need::Number(count?),
    })
}

#[test]
fn figures_are_found_through_variables_and_continued_lines_and_not_in_comments() {
    let script = "NP=32\n# mpirun -np 9 x\nexport OMP_NUM_THREADS=\"4\" # -np 7\n\
        /opt/bin/mpiexec.hydra --bind-to core \\\n  -np ${NP} ./a.out -n 100\n\
        srun -c2 --mem=1G java -Xmx2g -n $UNKNOWN\n";
    let found: Vec<_> =
        launches(script).iter().map(|launch| (launch.number, launch.need)).collect();
    let expected = [
        (3, Need::Threads(4)),
        (4, Need::Ranks(None)),
        (5, Need::Ranks(Some(32))),
        (5, Need::Number(100)),
        (6, Need::Ranks(None)),
        (6, Need::Threads(2)),
        (6, Need::Memory(Bytes::GIB)),
        (6, Need::Memory(Bytes(2 << 30))),
    ];
    assert_eq!(found, expected);
}
