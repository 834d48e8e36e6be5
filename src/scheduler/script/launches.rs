//! The figures that a script's commands fix for themselves, whatever its directives say.

use foldhash::HashMap;

use super::header::{is_a_comment, words};
use crate::model::Bytes;

/// Programs that start ranks.
const STARTERS: [&str; 7] = ["mpirun", "mpiexec", "srun", "aprun", "ibrun", "jsrun", "torchrun"];
/// Their options that take a path, and those that take two words.
const TAKE_A_PATH: [&str; 9] =
    ["hostfile", "machinefile", "f", "rankfile", "wdir", "output", "o", "error", "e"];
const TAKE_A_PAIR: [&str; 4] = ["mca", "gmca", "genv", "env"];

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

/// What the script has given names to.
type Variables<'s> = HashMap<&'s str, &'s str>;

pub fn launches(script: &str) -> Vec<Launch<'_>> {
    let (mut all, mut variables) = (Vec::new(), Variables::default());
    let mut command = Vec::new();
    for (line, number) in script.lines().zip(1..) {
        // A directive may set variables for the job.
        if is_a_comment(line) {
            let threads = threads_in_a_directive(line).map(Need::Threads);
            all.extend(threads.map(|need| Launch { number, line: line.trim_ascii(), need }));
            continue;
        }
        command.extend(words(line).flat_map(pieces).map(|word| (word, line, number)));
        if line.trim_ascii_end().ends_with('\\') {
            continue;
        }

        for simple in command.split(|(word, ..)| word.ends_with(ENDS_A_COMMAND)) {
            let plain: Vec<_> = simple.iter().map(|(word, ..)| *word).collect();
            for (at, need) in needs(&plain, &mut variables) {
                let (_, line, number) = simple[at];
                all.push(Launch { number, line: line.trim_ascii(), need });
            }
        }
        command.clear();
    }
    all
}

const ENDS_A_COMMAND: [char; 6] = [';', '|', '&', '(', ')', '`'];

/// A word without its quotes, as the words inside them, and with each end of a command apart.
fn pieces(word: &str) -> impl Iterator<Item = &str> {
    let parts = word.split(['"', '\'', ' ', '\t', '\\']);
    let parts = parts.flat_map(|part| part.split_inclusive(ENDS_A_COMMAND)).flat_map(|part| {
        let (text, end) = part.split_at(part.trim_end_matches(ENDS_A_COMMAND).len());
        [text, end]
    });
    parts.filter(|part| !part.is_empty())
}

fn threads_in_a_directive(line: &str) -> Option<u32> {
    let is_a_directive =
        line.strip_prefix('#')?.starts_with(|c: char| c == '$' || c.is_ascii_uppercase());
    let (before, rest) = line.split_once("_NUM_THREADS=")?;
    let count = rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    count.filter(|_| is_a_directive && before.contains(" -"))
}

/// Those of one command, each with the place of the word that shows it.
fn needs<'s>(words: &[&'s str], variables: &mut Variables<'s>) -> Vec<(usize, Need)> {
    let mut needs = Vec::new();
    let mut starter = None;
    for (at, word) in words.iter().enumerate() {
        if let Some(program) = starter_in(word) {
            starter = Some(program);
            needs.extend((program != "torchrun").then_some((at, Need::Ranks(None))));
            continue;
        }

        let next = words.get(at + 1).copied().unwrap_or("");
        let is_set_by_csh = at > 0 && words[at - 1] == "setenv";
        let (name, value) = if is_set_by_csh { (*word, next) } else { name_and_value(word, next) };
        let value = resolved(value, variables);
        needs.extend(need_of(starter, name, value).map(|need| (at, need)));

        if !name.starts_with('-') {
            variables.extend((!value.is_empty()).then_some((name, value)));
            // The options after the program's name are its own.
            starter = starter.filter(|_| is_an_options_value(&words[..=at]));
        }
    }
    needs
}

/// As a program, as the value of a variable, or as a variable that is named after one.
fn starter_in(word: &str) -> Option<&'static str> {
    let name = word.rsplit(['/', '=', '$', '{']).next()?.split(['.', '}']).next()?;
    STARTERS.into_iter().find(|starter| starter.eq_ignore_ascii_case(name))
}

/// Of the last of `words`.
fn is_an_options_value(words: &[&str]) -> bool {
    let is_one_of = |word: &str, options: &[&str]| {
        word.starts_with('-') && options.contains(&word.trim_start_matches('-'))
    };
    match *words {
        [.., option, _, _] if is_one_of(option, &TAKE_A_PAIR) => true,
        [.., option, value] if value.contains('/') => is_one_of(option, &TAKE_A_PATH),
        [.., option, _] => option.starts_with('-') && !option.contains('='),
        _ => false,
    }
}

/// Of `NAME=4`, `NAME= 4`, `--name=4`, `--name 4`, `-n4` or `-Xmx4g`. A plain word has no value.
fn name_and_value<'s>(word: &'s str, next: &'s str) -> (&'s str, &'s str) {
    match word.split_once('=') {
        Some((name, "")) => (name, next),
        Some((_, option)) if option.starts_with("-Xm") => name_and_value(option, next),
        Some(pair) => pair,
        None if !word.starts_with('-') => (word, ""),
        None if word.starts_with("-Xm") => word.split_at_checked(4).unwrap_or((word, "")),
        None => {
            let short = word.split_at_checked(2);
            let is_attached =
                |(_, rest): &(&str, &str)| rest.starts_with(|c: char| c.is_ascii_digit());
            short.filter(is_attached).unwrap_or((word, next))
        }
    }
}

/// What `$NAME` or `${NAME:-default}` stands for, as far as the script shows.
fn resolved<'s>(value: &'s str, variables: &Variables<'s>) -> &'s str {
    let Some(inside) = value.strip_prefix('$').map(|rest| rest.trim_matches(['{', '}'])) else {
        return value;
    };
    let (name, default) = inside.split_once(":-").unwrap_or((inside, ""));
    // A job has its scheduler's variables, which follow its request.
    let is_given =
        ["SLURM", "PBS", "LSB", "NSLOTS", "NCPUS"].iter().any(|own| name.starts_with(own));
    variables.get(name).copied().unwrap_or(if is_given { "" } else { default })
}

fn need_of(starter: Option<&str>, name: &str, value: &str) -> Option<Need> {
    let count = || value.parse::<u32>().ok();
    let devices = || value.split(',').filter_map(|device| device.parse::<u32>().ok());
    Some(match (starter, name) {
        (_, "CUDA_VISIBLE_DEVICES") => Need::Gpus(devices().max()?.saturating_add(1)),
        _ if name.ends_with("_NUM_THREADS") => Need::Threads(count()?),
        _ if !name.starts_with('-') => return None,
        (_, "-Xmx" | "-Xms") => Need::Memory(Bytes::parse(value, Bytes(1))?),
        (_, "--nproc_per_node" | "--nproc-per-node" | "--num_gpus" | "--num_processes") => {
            Need::Gpus(count()?)
        }
        (Some("srun"), "--mem") => Need::Memory(Bytes::parse(value, Bytes::MIB)?),
        (Some("srun"), "-c" | "--cpus-per-task") => Need::Threads(count()?),
        (Some("srun"), "-N" | "--nodes") => Need::Nodes(count()?),
        (Some("srun"), "-G" | "--gpus" | "--gpus-per-node") => Need::Gpus(count()?),
        (Some("srun"), "--gres") => {
            Need::Gpus(value.strip_prefix("gpu:")?.rsplit(':').next()?.parse().ok()?)
        }
        (Some(_), "--map-by" | "-map-by") => {
            Need::Ranks(Some(value.strip_prefix("ppr:")?.split(':').next()?.parse().ok()?))
        }
        (_, "-np" | "--np" | "-npernode" | "--npernode" | "-ppn" | "-perhost")
        | (Some(_), "-n" | "-N" | "--ntasks" | "--ntasks-per-node") => Need::Ranks(Some(count()?)),
        _ => Need::Number(count()?),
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

#[test]
fn figures_are_found_however_a_command_is_put() {
    let (ranks, threads) = (Need::Ranks(Some(16)), Need::Threads(16));
    let heap = Need::Memory(Bytes(60 << 30));
    for (script, need) in [
        ("mpirun --mca btl self,vader -hostfile ./hosts -n 16 ./a", ranks),
        ("mpirun --map-by ppr:16:node ./a", ranks),
        ("N=${1:-16}\n(cd x && $MPIRUN -n \"$N\" ./a)", ranks),
        ("RUN='mpiexec -n 16'", ranks),
        ("setenv OMP_NUM_THREADS 16", threads),
        ("export OMP_NUM_THREADS=16;./a", threads),
        ("#SBATCH --export=ALL,OMP_NUM_THREADS=16", threads),
        ("gatk --java-options \"-Dx=y -Xmx60g\" Sort", heap),
        ("MEM=60g\njava -Xms$MEM -jar a.jar", heap),
        ("CUDA_VISIBLE_DEVICES=3 python a.py", Need::Gpus(4)),
    ] {
        assert_eq!(launches(script).last().map(|launch| launch.need), Some(need), "{script}");
    }
    assert!(
        launches("# OMP_NUM_THREADS=16\nOMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-16} ./a").is_empty()
    );
}
