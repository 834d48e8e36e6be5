//! The options that size a job, as far as `SubmitLine` shows them.
//!
//! That column has the command line without its quoting, and none of the script's directives. What
//! we keep of it reads `sbatch --cpus-per-task=4 --mem=8G`, in long options. A `?` in their place
//! says that there is no script, and that the options are unknown.

use compact_str::CompactString;

use crate::model::Per;
use crate::scheduler::lines::is_plain;

const COMMANDS: [&str; 3] = ["sbatch", "salloc", "srun"];
const SIZES: [&str; 18] = [
    "nodes",
    "ntasks",
    "ntasks-per-node",
    "ntasks-per-gpu",
    "cpus-per-task",
    "cpus-per-gpu",
    "mem",
    "mem-per-cpu",
    "mem-per-gpu",
    "gres",
    "gpus",
    "gpus-per-node",
    "gpus-per-task",
    "time",
    "exclusive",
    "array",
    "licenses",
    "wrap",
];
/// The options whose value, if they can have one, is never a word of its own.
const FLAGS: [&str; 27] = [
    "exclusive",
    "hold",
    "requeue",
    "no-requeue",
    "parsable",
    "quiet",
    "wait",
    "verbose",
    "test-only",
    "contiguous",
    "overcommit",
    "oversubscribe",
    "spread-job",
    "use-min-nodes",
    "no-kill",
    "ignore-pbs",
    "reboot",
    "pty",
    "unbuffered",
    "label",
    "x11",
    "no-shell",
    "get-user-env",
    "nice",
    "propagate",
    "immediate",
    "exact",
];
const SHORT_FLAGS: &str = "HIKOQEXZklsuv";

pub fn long_name(letter: &str) -> &'static str {
    match letter {
        "N" => "nodes",
        "n" => "ntasks",
        "c" => "cpus-per-task",
        "G" => "gpus",
        "t" => "time",
        "a" => "array",
        "J" => "job-name",
        "L" => "licenses",
        "w" => "nodelist",
        _ => "",
    }
}

/// The Slurm command that a line starts with.
#[inline]
pub fn command_of(line: &str) -> Option<&str> {
    let program = line.split_ascii_whitespace().next()?.rsplit('/').next()?;
    COMMANDS.contains(&program).then_some(program)
}

/// Empty if the command leaves every size to a script.
#[inline]
pub fn sizes_in(line: &str) -> CompactString {
    let Some(command) = command_of(line) else { return CompactString::default() };
    let mut words = line.split_ascii_whitespace().skip(1);

    let mut typed = CompactString::from(command);
    while let Some((name, value)) = next_option(command, &mut words) {
        let name = usual_name(name);
        if SIZES.contains(&name) {
            typed.extend([" --", name]);
            // An array's indices differ from one submission to the next.
            if !matches!(name, "array" | "wrap") && !value.is_empty() && is_plain(value) {
                typed.extend(["=", value]);
            }
        }
        if name == "wrap" {
            break;
        }
    }
    if typed == "sbatch" { CompactString::default() } else { typed }
}

/// The name of the script that `sbatch` was given, without its folder.
pub fn script_file(line: &str) -> Option<&str> {
    let command = command_of(line).filter(|command| *command == "sbatch")?;
    let mut words = line.split_ascii_whitespace().skip(1).peekable();
    while words.peek()?.starts_with('-') {
        next_option(command, &mut words).filter(|(name, _)| *name != "wrap")?;
    }
    words.next()?.rsplit('/').next()
}

/// Slurm takes any start of a name that no other name shares, and has a second name for one option.
pub fn usual_name(option: &str) -> &str {
    let known = SIZES.into_iter().chain(["tasks-per-node", "job-name", "mincpus"]);
    let mut longer = known.filter(|name| name.starts_with(option));
    match (longer.next(), longer.next()) {
        (Some("tasks-per-node"), None) => "ntasks-per-node",
        (Some(only), None) => only,
        _ => option,
    }
}

/// Where there is no `SubmitLine`, Slurm's own names for jobs with no script still show the command.
pub fn by_name(name: &str) -> Option<&'static str> {
    match name {
        "interactive" => Some("salloc ?"),
        "wrap" => Some("sbatch ?"),
        _ => None,
    }
}

/// `None` at the script, whose own arguments follow.
fn next_option<'a>(
    command: &str,
    words: &mut impl Iterator<Item = &'a str>,
) -> Option<(&'a str, &'a str)> {
    let option = words.next()?.strip_prefix('-')?;
    if let Some(long) = option.strip_prefix('-') {
        return Some(match long.split_once('=') {
            Some(pair) => pair,
            None if FLAGS.contains(&usual_name(long)) => (long, ""),
            None => (long, words.next()?),
        });
    }

    let (letter, attached) = option.split_at_checked(1)?;
    let is_flag = SHORT_FLAGS.contains(letter) || (letter == "W" && command == "sbatch");
    let value = if attached.is_empty() && !is_flag { words.next()? } else { attached };
    Some((long_name(letter), value))
}

/// What [`sizes_in`] kept.
#[derive(Clone, Copy)]
pub struct Typed<'a>(pub &'a str);

impl<'a> Typed<'a> {
    pub fn command(self) -> Option<&'static str> {
        COMMANDS.into_iter().find(|command| self.0.starts_with(command))
    }

    /// Whether there is no script, so that these are all the options there are.
    pub fn is_everything(self) -> bool {
        self.has_no_script() && !self.0.ends_with('?')
    }

    pub fn has_no_script(self) -> bool {
        let is_another = self.command().is_some_and(|command| command != "sbatch");
        is_another || self.has("wrap") || self.0.ends_with('?')
    }

    /// The last one wins.
    pub fn value(self, wanted: &str) -> Option<&'a str> {
        let options = self.0.rsplit(' ').filter_map(|word| word.strip_prefix("--"));
        let mut pairs = options.map(|option| option.split_once('=').unwrap_or((option, "")));
        pairs.find(|(name, _)| *name == wanted).map(|(_, value)| value)
    }

    pub fn has(self, name: &str) -> bool {
        self.value(name).is_some()
    }
}

#[inline]
pub fn memory_per(typed: &str) -> Option<Per> {
    if typed.is_empty() {
        return None;
    }
    let ways = [("mem", Per::Node), ("mem-per-cpu", Per::Core), ("mem-per-gpu", Per::Gpu)];
    ways.into_iter().find(|(name, _)| Typed(typed).has(name)).map(|(_, per)| per)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_commands_own_sizes_are_kept() {
        for (line, kept) in [
            ("sbatch job.sh --mem=9G", ""),
            (
                "/usr/bin/sbatch -J fit -c4 --parsable --mem 8G job.sh -n 9",
                "sbatch --cpus-per-task=4 --mem=8G",
            ),
            ("sbatch -W -a 1-9 --exclusive -n 2 job.sh", "sbatch --array --exclusive --ntasks=2"),
            ("sbatch -t 5 --wrap=srun -n 4 ./a", "sbatch --time=5 --wrap"),
            ("srun --pty --mem=$(id) bash", "srun --mem"),
            ("python submit.py --mem=8G", ""),
        ] {
            assert_eq!(sizes_in(line), kept, "{line}");
        }
    }
}
