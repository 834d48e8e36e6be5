//! What `sbatch` makes of some options, after its manual and apart from the product's reading.

use std::collections::BTreeMap;

use super::letter::Letter;

pub const CORES_A_NODE: u32 = 48;

const SHORT_NAMES: [(&str, &str); 5] = [
    ("-N", "--nodes"),
    ("-n", "--ntasks"),
    ("-c", "--cpus-per-task"),
    ("-t", "--time"),
    ("-p", "--partition"),
];
/// Two of a kind are refused together, or leave it open which one counts.
const RIVALS: [&[&str]; 3] = [
    &["--mem", "--mem-per-cpu", "--mem-per-gpu"],
    &["--gres", "--gpus", "--gpus-per-node"],
    &["--cpus-per-task", "--cpus-per-gpu"],
];

#[derive(Clone, Debug, PartialEq)]
pub struct Request(BTreeMap<String, String>);

impl Request {
    pub fn parse(options: &str) -> Self {
        let (mut words, mut given) = (options.split_whitespace(), BTreeMap::new());
        while let Some(word) = words.next() {
            let (name, value) = match SHORT_NAMES.iter().find(|(short, _)| *short == word) {
                Some((_, long)) => (*long, words.next().unwrap()),
                None => word.split_once('=').unwrap_or((word, "")),
            };
            given.insert(name.to_owned(), value.to_owned());
        }
        Self(given)
    }

    /// The request of someone who does just what a letter says. It must be one that Slurm accepts.
    #[track_caller]
    pub fn following(&self, letter: &Letter) -> Self {
        let (mut after, removed) = (self.clone(), letter.removed());
        after.0.retain(|name, _| !removed.contains(name));
        after.0.extend(Self::parse(&letter.options()).0);
        assert!(after.is_accepted(), "{after:?} comes of:\n{}", letter.text);
        after
    }

    pub fn is_accepted(&self) -> bool {
        let is_given = |name: &&&str| self.get(name).is_some();
        let has_rivals = RIVALS.iter().any(|names| names.iter().filter(is_given).count() > 1);
        let by_node = self.number("--ntasks-per-node").map(|each| each * self.nodes());
        let is_consistent = by_node.is_none_or(|tasks| tasks == self.tasks());
        let fits = self.cores() <= CORES_A_NODE * self.nodes() && self.nodes() <= self.tasks();
        !has_rivals && is_consistent && fits
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn number(&self, name: &str) -> Option<u32> {
        self.get(name).map(|value| value.rsplit(':').next().unwrap().parse().unwrap())
    }

    pub fn nodes(&self) -> u32 {
        self.number("--nodes").unwrap_or(1)
    }

    pub fn tasks(&self) -> u32 {
        let by_node = self.number("--ntasks-per-node").unwrap_or(1) * self.nodes();
        self.number("--ntasks").unwrap_or(by_node)
    }

    pub fn cores(&self) -> u32 {
        match self.number("--cpus-per-gpu") {
            Some(each) => each * self.gpus(),
            None => self.tasks() * self.number("--cpus-per-task").unwrap_or(1),
        }
    }

    pub fn gpus(&self) -> u32 {
        let each = self.number("--gres").or(self.number("--gpus-per-node"));
        let by_task = self.number("--gpus-per-task").map(|each| each * self.tasks());
        self.number("--gpus").or(each.map(|each| each * self.nodes())).or(by_task).unwrap_or(0)
    }

    pub fn gpu_model(&self) -> Option<&str> {
        Some(self.get("--gres")?.strip_prefix("gpu:")?.split_once(':')?.0)
    }

    /// For the whole job.
    pub fn gib(&self) -> Option<f64> {
        let times = |name, parts: u32| {
            let size = self.get(name)?;
            let unit = if size.ends_with('G') { 1.0 } else { 1024.0 };
            Some(
                size.trim_end_matches(['G', 'M']).parse::<f64>().unwrap() / unit * f64::from(parts),
            )
        };
        times("--mem", self.nodes())
            .or(times("--mem-per-cpu", self.cores()))
            .or(times("--mem-per-gpu", self.gpus()))
    }

    /// Of `[days-]hours:minutes:seconds`. A request that names no time is taken to ask for a day.
    pub fn seconds(&self) -> i64 {
        let time = self.get("--time").unwrap_or("24:00:00");
        let (days, clock) = time.split_once('-').unwrap_or(("0", time));
        let number = |text: &str| text.parse::<i64>().unwrap();
        number(days) * 86_400 + clock.split(':').fold(0, |sum, part| sum * 60 + number(part))
    }

    pub fn typed(&self) -> String {
        let option = |(name, value): (&String, &String)| match value.is_empty() {
            true => name.clone(),
            false => format!("{name}={value}"),
        };
        self.0.iter().map(option).collect::<Vec<_>>().join(" ")
    }
}
