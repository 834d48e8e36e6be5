//! The `key=value` items of a record.
//!
//! PBS Pro quotes some values that hold blanks and Torque none, so a word that does not start with
//! a key belongs to the value before it. A job name could imitate a key: `user` stands before it,
//! so the first one counts, and the figures stand after it, so the last ones do.

use std::collections::BTreeSet;

use crate::input::fields::{Fields, cut, pairs, pieces};
use crate::model::{Job, Value};

/// Requests that the job has fields for, or that only repeat those.
const STANDARD: &[&str] = &[
    "ncpus",
    "mem",
    "pmem",
    "ngpus",
    "gpus",
    "gpu",
    "nodect",
    "nodes",
    "neednodes",
    "select",
    "place",
    "walltime",
    "procs",
    "cput",
    "cpupercent",
    "mpiprocs",
    "ompthreads",
    "mppwidth",
    "host",
    "vnode",
];

/// The items that we read.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Key {
    User,
    Group,
    Account,
    /// Up to here, the first of a key counts.
    Project,
    Name,
    Queue,
    Ctime,
    Qtime,
    Start,
    End,
    ExitStatus,
    ExecHost,
    ExecVnode,
    Slots,
    RunCount,
    /// Torque 6's `-L` request.
    TaskRequest,
    Ncpus,
    Mem,
    Pmem,
    Vmem,
    Pvmem,
    Gpus,
    Gres,
    Select,
    Nodes,
    Nodect,
    Procs,
    Mppwidth,
    Place,
    Walltime,
    UsedCput,
    UsedMem,
    UsedVmem,
    UsedWalltime,
    UsedEnergy,
    Other,
}

const REQUESTED: &str = "Resource_List.";
const USED: &str = "resources_used.";

fn key(name: &str, gpu_name: Option<&str>) -> Key {
    match (name.strip_prefix(REQUESTED), name.strip_prefix(USED), name) {
        (Some("ncpus"), ..) => Key::Ncpus,
        (Some("mem"), ..) => Key::Mem,
        (Some("pmem"), ..) => Key::Pmem,
        (Some("vmem"), ..) => Key::Vmem,
        (Some("pvmem"), ..) => Key::Pvmem,
        (Some("select"), ..) => Key::Select,
        (Some("nodes"), ..) => Key::Nodes,
        (Some("nodect"), ..) => Key::Nodect,
        (Some("procs"), ..) => Key::Procs,
        (Some("mppwidth"), ..) => Key::Mppwidth,
        (Some("place"), ..) => Key::Place,
        (Some("walltime"), ..) => Key::Walltime,
        (Some("gres"), ..) => Key::Gres,
        (Some("ngpus" | "gpus" | "gpu"), ..) => Key::Gpus,
        (requested @ Some(_), ..) if requested == gpu_name => Key::Gpus,
        (_, Some("cput"), _) => Key::UsedCput,
        (_, Some("mem"), _) => Key::UsedMem,
        (_, Some("vmem"), _) => Key::UsedVmem,
        (_, Some("walltime"), _) => Key::UsedWalltime,
        (_, Some("energy"), _) => Key::UsedEnergy,
        (.., "user") => Key::User,
        (.., "group") => Key::Group,
        (.., "account") => Key::Account,
        (.., "project") => Key::Project,
        (.., "jobname") => Key::Name,
        (.., "queue") => Key::Queue,
        (.., "ctime") => Key::Ctime,
        (.., "qtime") => Key::Qtime,
        (.., "start") => Key::Start,
        (.., "end") => Key::End,
        (.., "Exit_status") => Key::ExitStatus,
        (.., "exec_host") => Key::ExecHost,
        (.., "exec_vnode") => Key::ExecVnode,
        (.., "total_execution_slots") => Key::Slots,
        (.., "run_count") => Key::RunCount,
        (.., "Resource_Request_2.0") => Key::TaskRequest,
        _ => Key::Other,
    }
}

/// The `key=` that a word starts with, if it starts an item.
fn opening(word: &str) -> Option<&str> {
    let is_key_byte =
        |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-');
    let length = word.bytes().position(|byte| !is_key_byte(&byte))?;
    (length > 0 && word.as_bytes()[length] == b'=').then(|| &word[..=length])
}

/// One record's items. It is reused for the next record.
pub struct Message<'a> {
    gpu_name: Option<&'a str>,
    wants_resources: bool,
    words: Fields<'a>,
    /// The `key=` last seen at each place. Records nearly always have the same keys in the same
    /// order, and checking a guess is far cheaper than finding a key.
    expected: Vec<(&'a str, Key)>,
    values: [&'a str; Key::Other as usize + 1],
    /// Every `key=` and value, where site resources are wanted.
    items: Vec<(&'a str, &'a str)>,
}

impl<'a> Message<'a> {
    pub fn new(gpu_name: Option<&'a str>, wants_resources: bool) -> Self {
        let (words, expected, items) = Default::default();
        Self { gpu_name, wants_resources, words, expected, values: [""; _], items }
    }

    #[inline(always)]
    pub fn get(&self, key: Key) -> &'a str {
        self.values[key as usize]
    }

    #[inline(always)]
    fn item_at(&mut self, place: usize, word: &'a str) -> Option<(&'a str, Key)> {
        match self.expected.get(place) {
            Some(&(opening, key)) if !opening.is_empty() && word.starts_with(opening) => {
                Some((opening, key))
            }
            _ => self.learn(place, word),
        }
    }

    #[cold]
    fn learn(&mut self, place: usize, word: &'a str) -> Option<(&'a str, Key)> {
        let opening = opening(word)?;
        self.expected.resize(self.expected.len().max(place + 1), ("", Key::Other));
        self.expected[place] = (opening, key(&opening[..opening.len() - 1], self.gpu_name));
        Some(self.expected[place])
    }

    /// The last word of a value that opens with a quote in word `first`.
    fn closing_word(&self, first: usize, value: &str) -> usize {
        let closes = |at: &usize| self.words.get(*at).as_bytes().last() == value.as_bytes().first();
        (first + usize::from(value.len() == 1)..self.words.count().min(first + 256))
            .find(closes)
            .unwrap_or(first)
    }

    #[inline]
    pub fn parse(&mut self, text: &'a str) {
        self.words.split(text.trim_ascii_end(), " ");
        self.values = [""; _];
        self.items.clear();
        // The item being read: its first word, the length of its `key=`, and where its value goes.
        let (mut first, mut skip, mut slot) = (0, 0, Key::Other);
        let mut at = 0;
        while at < self.words.count() {
            let word = self.words.get(at);
            let is_argument = slot == Key::TaskRequest && self.words.get(at - 1).ends_with("-L");
            let mut value = match self.item_at(at, word).filter(|_| !is_argument) {
                Some((opening, key)) => {
                    let repeated = key <= Key::Project && !self.get(key).is_empty();
                    (first, skip, slot) =
                        (at, opening.len(), if repeated { Key::Other } else { key });
                    if self.wants_resources {
                        self.items.push((opening, ""));
                    }
                    &word[skip..]
                }
                None => &self.words.span(first, at)[skip..],
            };
            if let [quote @ (b'"' | b'\''), ..] = value.as_bytes() {
                at = if at == first { self.closing_word(first, value) } else { at };
                value = self.words.span(first, at)[skip..].trim_matches(char::from(*quote));
            }
            self.values[slot as usize] = value;
            if let Some((_, last)) = self.items.last_mut() {
                *last = value;
            }
            at += 1;
        }
    }

    /// The names and values of the site's own resources under one of the two prefixes.
    fn site_items(&self, prefix: &str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let named = self.items.iter().filter_map(move |(opening, value)| {
            Some((opening.strip_prefix(prefix)?.strip_suffix('=')?, *value))
        });
        named.filter(|(name, _)| !STANDARD.contains(name))
    }

    /// The account, else the project, else the Unix group.
    pub fn account(&self) -> &'a str {
        let named = |name: &&str| !name.is_empty() && *name != "_pbs_project_default";
        [Key::Account, Key::Project, Key::Group]
            .map(|key| self.get(key))
            .into_iter()
            .find(named)
            .unwrap_or("")
    }

    pub fn add_resources(&self, job: &mut Job) {
        for (name, value) in self.site_items(REQUESTED) {
            job.add_resource(name, Some(Value::parse(value)), None);
        }
        // Some are asked for per chunk and appear nowhere else.
        let mut totals = Vec::<(&str, Value)>::new();
        for (count, chunk) in pieces(self.get(Key::Select), b'+').map(super::chunks::counted) {
            for (name, value) in pairs(chunk, b':').filter(|(name, _)| !STANDARD.contains(name)) {
                let known = totals.iter().position(|(known, _)| *known == name);
                let value =
                    add_chunks(known.map(|at| totals.remove(at).1), Value::parse(value), count);
                totals.extend((totals.len() < 256).then_some((name, value)));
            }
        }
        for (name, total) in totals {
            job.add_resource(name, Some(total), None);
        }
        for (name, value) in self.site_items(USED) {
            job.add_resource(
                name,
                None,
                Some(by_host(value).unwrap_or_else(|| Value::parse(value))),
            );
        }
    }
}

fn add_chunks(sum: Option<Value>, each: Value, count: u32) -> Value {
    let before = sum.as_ref().and_then(Value::quantity).unwrap_or(0.0);
    match (each.quantity().map(|each| before + each * f64::from(count)), &each) {
        (Some(gib), Value::Size(_)) => Value::Size(crate::model::Bytes::GIB.times(gib)),
        (Some(number), _) => number.into(),
        (None, _) => sum.unwrap_or(each),
    }
}

/// A hook that runs on every host reports `{"host": "text", ...}`. The distinct texts are its value.
fn by_host(value: &str) -> Option<Value> {
    cut(value, b'{').filter(|(before, _)| before.is_empty())?;
    let hosts: std::collections::BTreeMap<String, String> = serde_json::from_str(value).ok()?;
    let distinct: BTreeSet<_> = hosts.into_values().collect();
    Some(Value::Text(Vec::from_iter(distinct).join("+")))
}
