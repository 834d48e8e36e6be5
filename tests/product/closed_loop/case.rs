//! A random request, and the work that runs with it.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::Value;

use crate::support::MIB;
use crate::support::request::CORES_A_NODE;
use crate::support::sacct::monday;

use super::schedulers::{SLURM, Scheduler};

pub const USERS: usize = 300;
pub const RUNS: i64 = 20;
/// A process with one thread of work can seem this busy.
pub const ONE_CORE: f64 = 1.05;

/// Each option's value under its name, such as `--mem`, `-l walltime`, `-R span` or `-pe`.
#[derive(Clone, Debug, Default)]
pub struct Options(pub BTreeMap<String, String>);

impl Options {
    /// A later option takes the place of an earlier one of the same name.
    pub fn add(&mut self, line: &str) {
        let mut words = line.split(' ').map(|word| word.trim_matches('"'));
        while let Some(word) = words.next() {
            let mut next = || words.next().unwrap();
            let (name, value) = match word {
                "-l" => {
                    let (resource, value) = next().split_once('=').unwrap();
                    (format!("-l {resource}"), value.into())
                }
                "-R" => {
                    let (section, value) = next().trim_end_matches(']').split_once('[').unwrap();
                    (format!("-R {section}"), value.into())
                }
                "-pe" => (word.into(), format!("{} {}", next(), next())),
                "-n" | "-W" | "-gpu" => (word.into(), next().into()),
                _ => {
                    let (name, value) = word.split_once('=').unwrap();
                    (name.into(), value.into())
                }
            };
            self.0.insert(name, value);
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// `name=value` of those whose names start so, without that start.
    pub fn list(&self, start: &str) -> Vec<String> {
        let each = self.0.iter().map(|(name, value)| format!("{name}={value}"));
        each.filter_map(|option| option.strip_prefix(start).map(str::to_owned)).collect()
    }
}

/// The value of `name` in a list such as `2:ncpus=4:mem=8gb`.
pub fn item<'l>(list: &'l str, name: &str) -> Option<&'l str> {
    list.split(':').find_map(|item| item.strip_prefix(name)?.strip_prefix('='))
}

pub fn count(list: &str, name: &str) -> Option<u64> {
    item(list, name).map(number)
}

pub fn number(text: &str) -> u64 {
    text.parse().unwrap()
}

/// A bare number is in MiB.
pub fn mib(size: &str) -> u64 {
    match size.strip_suffix("gb").or(size.strip_suffix('G')) {
        Some(gib) => number(gib) * 1024,
        None => number(size.trim_end_matches(['M', 'm', 'b'])),
    }
}

pub fn sexagesimal(time: &str) -> u64 {
    time.split(':').fold(0, |sum, part| sum * 60 + number(part))
}

/// What a job holds in all.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    pub nodes: u64,
    pub cores: u64,
    /// `None` where the scheduler knows only of slots.
    pub ranks: Option<u64>,
    pub gpus: u64,
    pub mib: u64,
    pub seconds: u64,
}

impl Shape {
    pub fn mib_of_a_node(&self) -> u64 {
        if self.gpus > 0 { 384 << 10 } else { 192 << 10 }
    }

    pub fn fits_its_nodes(&self) -> bool {
        self.cores <= self.nodes * u64::from(CORES_A_NODE)
            && self.gpus <= self.nodes * 4
            && self.mib <= self.nodes * self.mib_of_a_node()
    }

    pub fn hosts(&self) -> impl Iterator<Item = String> {
        let kind = if self.gpus > 0 { 'h' } else { 'c' };
        (1..=self.nodes).map(move |host| format!("{kind}{host}"))
    }

    pub fn queue(&self) -> &'static str {
        if self.gpus > 0 { "gpu" } else { "main" }
    }

    pub fn changed(&self, change: &Value) -> Self {
        let part = |name: &str, before| change[name].as_u64().unwrap_or(before);
        Self {
            nodes: part("nodes", self.nodes),
            cores: part("cores", self.cores),
            ranks: self.ranks.map(|ranks| part("ranks", ranks)),
            gpus: part("gpus", self.gpus),
            mib: part("mem_bytes", self.mib * MIB).div_ceil(MIB),
            seconds: part("time_limit_s", self.seconds),
        }
    }
}

/// What someone wants of each node, before it is put in a scheduler's words.
pub struct Wish {
    pub nodes: u64,
    pub ranks: u64,
    pub threads: u64,
    pub cores: u64,
    pub gpus: u64,
    pub mib: u64,
    pub hours: u64,
}

pub fn one_of<T, const N: usize>(random: &mut Rng, choices: [T; N]) -> T {
    random.choice(choices).unwrap()
}

impl Wish {
    pub fn random(random: &mut Rng) -> Self {
        let cores = one_of(random, [7, 12, 16, 24, 30, 32, 36, 40, 48, 48]);
        let ranks = one_of(random, [1, 1, 1, 2, 3, 4, cores, cores]);
        let gpus = one_of(random, [0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 2, 4]);
        let most_gib = if gpus > 0 { 380 } else { 190 };
        let gib = one_of(random, [most_gib, most_gib / 4]);
        Self {
            nodes: one_of(random, [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 4]),
            ranks,
            threads: cores / ranks,
            cores: cores / ranks * ranks,
            gpus,
            mib: random.u64(gib / 3..=gib) * one_of(random, [1000, 1024]),
            hours: one_of(random, [11, 12, 16, 24, 48, 200]),
        }
    }
}

/// One user's request, and what each run does with it.
#[derive(Clone, Debug)]
pub struct Case {
    pub user: String,
    pub options: Options,
    /// Only Slurm's records show this.
    pub on_command_line: bool,
    pub held: Shape,
    pub seconds: u64,
    pub cpu_seconds: u64,
    pub peak_mib: u64,
    /// Only Slurm's records show this.
    pub gpu_seconds: u64,
}

impl Case {
    pub fn random(user: usize, scheduler: &Scheduler, random: &mut Rng) -> Self {
        let mut options = Options::default();
        options.add(&(scheduler.ask)(&Wish::random(random), random));
        let held = (scheduler.grant)(&options).unwrap();
        assert!(held.fits_its_nodes(), "{options:?}");

        let seconds = random.u64(6 * 3600..10 * 3600);
        let busy = match random.u8(..12) {
            0 => held.cores as f64 * 0.93,
            1..=3 => 1.0,
            _ => (held.cores as f64 * (0.04 + 0.3 * random.f64())).max(0.7),
        };
        let peak_percent = one_of(random, [1..4, 1..8, 1..8, 3..15, 3..15, 10..30, 30..90]);
        Self {
            user: format!("user{user}"),
            options,
            on_command_line: scheduler.directive == SLURM.directive && random.bool(),
            held,
            seconds,
            cpu_seconds: (busy * seconds as f64) as u64,
            peak_mib: held.mib * random.u64(peak_percent) / 100,
            gpu_seconds: held.gpus * seconds * one_of(random, [12, 24, 60, 90]) / 100,
        }
    }

    pub fn busy(&self) -> f64 {
        self.cpu_seconds as f64 / self.seconds as f64
    }

    pub fn is_serial(&self) -> bool {
        (0.9..=ONE_CORE).contains(&self.busy())
    }

    pub fn edited(&self, advice: &Value, directive: &str) -> Options {
        let texts = |key: &str| advice[key].as_array().unwrap().iter().filter_map(Value::as_str);
        let mut options = self.options.clone();
        options.0.retain(|name, _| texts("remove").all(|removed| removed != name));

        let kept = options.clone();
        for line in texts("lines") {
            let in_script = line.strip_prefix(directive);
            assert!(in_script.is_some() || self.on_command_line, "{line}");
            options.add(in_script.unwrap_or(line));
            if in_script.is_some() && self.on_command_line {
                options.0.extend(kept.0.clone());
            }
        }
        options
    }

    /// How long its work may take on less: its old time, and all of it again on what is left.
    pub fn slowest_on(&self, after: &Shape) -> u64 {
        let loses_cores = after.cores < self.held.cores && !self.is_serial();
        self.seconds + if loses_cores { self.cpu_seconds / after.cores } else { 0 }
    }

    /// The same work with the request that the advice makes, or else what is wrong with that.
    pub fn following(&self, advice: &Value, scheduler: &Scheduler) -> Result<Self, String> {
        let options = self.edited(advice, scheduler.directive);
        let held = (scheduler.grant)(&options).ok_or(format!("{options:?} is refused"))?;
        let meant = self.held.changed(&advice["change"]);

        // A figure for each core is rounded up to a whole MiB.
        let has_the_memory = (meant.mib..meant.mib + meant.cores).contains(&held.mib);
        let gpus_keep_up = held.gpus * self.seconds >= self.gpu_seconds;
        let demands = [
            (has_the_memory && held == Shape { mib: held.mib, ..meant }, "is not what we meant"),
            (held.fits_its_nodes(), "does not fit its nodes"),
            (held.mib >= self.peak_mib, "is below the peak"),
            (held.cores as f64 * ONE_CORE >= self.busy(), "has too few cores"),
            (gpus_keep_up, "has too few GPUs"),
            (held.seconds >= self.slowest_on(&held), "may run out of time"),
        ];
        match demands.iter().find(|(is_met, _)| !is_met) {
            Some((_, fault)) => Err(format!("{held:?} {fault}")),
            None => Ok(Self { options, held, ..self.clone() }),
        }
    }
}

pub struct Run {
    pub id: i64,
    pub start: i64,
    pub end: i64,
}

pub fn each_run(week: i64, cases: &[Case], record: fn(&Case, Run) -> String) -> String {
    let runs = cases.iter().flat_map(|case| (0..RUNS).map(move |_| case));
    let records = (0..).zip(runs).map(|(number, case)| {
        let end = monday(week) + 5 * 86_400 + number;
        record(case, Run { id: week * 100_000 + number, start: end - case.seconds as i64, end })
    });
    records.collect()
}
