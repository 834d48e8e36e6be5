//! `hook submit`: the hint, for Slurm's `cli_filter.lua`.

use std::collections::BTreeMap;
use std::io::{IsTerminal, Read};
use std::path::Path;

use serde_json::Value;

use super::hint::{Submission, lines_for};
use crate::report::write::Screen;

const LONGEST_INPUT: u64 = 1 << 20;
/// Those that decide what a job holds.
const AMOUNTS: [&str; 17] = [
    "time",
    "nodes",
    "ntasks",
    "ntasks-per-node",
    "cpus-per-task",
    "cpus-per-gpu",
    "ntasks-per-gpu",
    "threads-per-core",
    "mem",
    "mem-per-cpu",
    "mem-per-gpu",
    "gres",
    "gpus",
    "gpus-per-node",
    "gpus-per-task",
    "hint",
    "exclusive",
];

/// Whatever goes wrong, it says nothing.
pub fn run(settings: Option<&Path>, now: Option<&str>, screen: &mut Screen) {
    let mut input = Vec::new();
    let read = std::io::stdin().take(LONGEST_INPUT).read_to_end(&mut input);
    let Some(submission) = read.ok().and_then(|_| parse(&input)) else { return };
    for line in lines_for(submission, std::io::stderr().is_terminal(), settings, now) {
        let _shown_or_not = screen.line(line);
    }
}

/// `None` for a step inside a job.
pub fn parse(input: &[u8]) -> Option<Submission> {
    let options: BTreeMap<String, Value> = serde_json::from_slice(input).ok()?;
    if options.contains_key("jobid") {
        return None;
    }

    let text = |key: &str| options.get(key).and_then(Value::as_str);
    let path = options
        .get("argv")
        .and_then(|argv| argv.get(0)?.as_str())
        .filter(|_| text("wrap").is_none());
    let name = text("job-name").or_else(|| Path::new(path?).file_name()?.to_str())?;
    let directive = |key: &&str| {
        Some(format!("#SBATCH --{key}={}", text(key).filter(|it| !it.contains('\n'))?))
    };
    Some(Submission {
        name: name.to_owned(),
        path: path.map(str::to_owned),
        partition: text("partition").map(str::to_owned),
        cluster: text("clusters").or(text("cluster")).map(str::to_owned),
        account: text("account").map(str::to_owned),
        directives: AMOUNTS.iter().filter_map(directive).collect(),
    })
}
