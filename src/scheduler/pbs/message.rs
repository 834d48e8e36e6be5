//! The `key=value` items of a record.
//!
//! PBS Pro quotes some values that hold blanks and Torque none, so a word that does not start with
//! a key belongs to the value before it. A job name could imitate a key: `user` stands before it,
//! so the first one counts, and the figures stand after it, so the last ones do.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use wide::u8x16;

use crate::input::fields::{Fields, cut, pairs, part, pieces};
use crate::model::text::whole_at_end;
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
    MinWalltime,
    MaxWalltime,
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
        (Some("min_walltime"), ..) => Key::MinWalltime,
        (Some("max_walltime"), ..) => Key::MaxWalltime,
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

/// The `key=` last seen at a place. Records nearly always have the same keys in the same order, and
/// checking a guess is far cheaper than finding a key.
#[derive(Clone, Copy)]
struct Expected {
    padded: [u8; 32],
    /// A bit for each byte that counts. 0 if there is no guess.
    mask: u32,
    length: usize,
    key: Key,
}

impl Expected {
    const NOTHING: Self = Self { padded: [0; 32], mask: 0, length: 0, key: Key::Other };

    fn new(opening: &str, key: Key) -> Self {
        let mut guess = Self { length: opening.len(), key, ..Self::NOTHING };
        // The value of a `-L` request has items of its own.
        if let Some(bytes) =
            guess.padded[..31].get_mut(..opening.len()).filter(|_| key != Key::TaskRequest)
        {
            bytes.copy_from_slice(opening.as_bytes());
            guess.mask = ((1u64 << opening.len()) - 1) as u32;
        }
        guess
    }

    /// Whether there is no guess, or its item would be a repeat that does not count.
    #[inline(always)]
    fn needs_care(&self, so_far: &Place) -> bool {
        self.mask == 0 || (self.key <= Key::Project && so_far.start < so_far.end)
    }

    #[inline(always)]
    fn opens(&self, found: &[u8; 32]) -> bool {
        let (found, wanted) = (found.as_chunks::<16>().0, self.padded.as_chunks::<16>().0);
        let equal = |half: usize| {
            u8x16::from_array(found[half]).simd_eq(u8x16::from_array(wanted[half])).to_bitmask()
        };
        (equal(0) | equal(1) << 16) & self.mask == self.mask
    }
}

/// Where a value is in its record.
#[derive(Clone, Copy, Default)]
struct Place {
    start: u32,
    end: u32,
}

impl Place {
    #[inline(always)]
    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// One record's items. It is reused for the next record.
pub struct Message<'a> {
    pub gpu_name: Option<&'a str>,
    wants_resources: bool,
    text: &'a str,
    words: Fields<'a>,
    expected: Vec<Expected>,
    values: [Place; Key::Other as usize + 1],
    /// Every `key=` and value, where site resources are wanted.
    items: Vec<(&'a str, &'a str)>,
}

/// Hashes as the values of some of a message's keys.
pub struct Values<'m>(&'m Message<'m>, &'m [Key]);

impl Hash for Values<'_> {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self(message, keys) = self;
        let mut present = 0;
        for key in keys.iter().filter(|key| message.has(**key)) {
            present |= 1 << *key as u32;
            state.write(
                message
                    .text
                    .as_bytes()
                    .get(message.values[*key as usize].range())
                    .unwrap_or_default(),
            );
        }
        state.write_u64(present);
    }
}

impl<'a> Message<'a> {
    pub fn new(gpu_name: Option<&'a str>, wants_resources: bool) -> Self {
        let (words, expected, items) = Default::default();
        Self {
            gpu_name,
            wants_resources,
            text: "",
            words,
            expected,
            values: [Place::default(); _],
            items,
        }
    }

    #[inline(always)]
    pub fn get(&self, key: Key) -> &'a str {
        part(self.text, self.values[key as usize].range())
    }

    #[inline(always)]
    pub fn has(&self, key: Key) -> bool {
        self.values[key as usize].start < self.values[key as usize].end
    }

    #[inline(always)]
    pub fn whole(&self, key: Key) -> Option<u64> {
        let range = self.values[key as usize].range();
        whole_at_end(self.text.as_bytes().get(..range.end)?, range.len())
    }

    pub fn values_of<'m>(&'m self, keys: &'m [Key]) -> Values<'m> {
        Values(self, keys)
    }

    /// The length of the `key=` that the word at `place` starts with, and its key.
    #[inline(always)]
    fn item_at(&mut self, place: usize, start: usize) -> Option<(usize, Key)> {
        match self.expected.get(place) {
            Some(guess)
                if guess.mask != 0
                    && self.text.as_bytes()[start..].starts_with(&guess.padded[..guess.length]) =>
            {
                Some((guess.length, guess.key))
            }
            _ => self.learn(place),
        }
    }

    #[cold]
    fn learn(&mut self, place: usize) -> Option<(usize, Key)> {
        let opening = opening(self.words.get(place))?;
        let key = key(&opening[..opening.len() - 1], self.gpu_name);
        self.expected.resize(self.expected.len().max(place + 1), Expected::NOTHING);
        self.expected[place] = Expected::new(opening, key);
        Some((opening.len(), key))
    }

    /// The last word of a value that opens with a quote in word `first`.
    fn closing_word(&self, first: usize, value: &[u8]) -> usize {
        let closes = |at: &usize| self.words.bytes(*at).last() == value.first();
        (first + usize::from(value.len() == 1)..self.words.count().min(first + 256))
            .find(closes)
            .unwrap_or(first)
    }

    /// Without any `quote` at either end.
    fn unquoted(&self, value: Range<usize>, quote: u8) -> Range<usize> {
        let bytes = &self.text.as_bytes()[value.clone()];
        let before = bytes.iter().take_while(|byte| **byte == quote).count();
        let after = bytes[before..].iter().rev().take_while(|byte| **byte == quote).count();
        value.start + before..value.end - after
    }

    /// Takes words for as long as each is an item with the expected key and no quotes, as nearly all
    /// are. Gives where the last one's value starts, and its key.
    #[inline(always)]
    fn take_expected(&mut self, at: &mut usize) -> Option<(usize, Key)> {
        let (bytes, guesses) = (self.text.as_bytes(), self.expected.get(*at..)?);
        let mut taken = 0;
        for (word, guess) in self.words.ranges_from(*at).zip(guesses) {
            let Some(found) = bytes.get(word.start..).and_then(<[u8]>::first_chunk) else { break };
            let value = &mut self.values[guess.key as usize];
            let is_quoted = matches!(found[guess.length % 32], b'"' | b'\'');
            if guess.needs_care(value) || !guess.opens(found) || is_quoted {
                break;
            }
            *value = Place { start: (word.start + guess.length) as u32, end: word.end as u32 };
            taken += 1;
        }

        *at += taken;
        let key = guesses.get(taken.checked_sub(1)?)?.key;
        Some((self.values[key as usize].start as usize, key))
    }

    #[inline(never)]
    pub fn parse(&mut self, text: &'a str) {
        let text = text.trim_ascii_end();
        self.text = text;
        self.words.split(text, " ");
        self.values = [Place::default(); _];
        self.items.clear();

        // The item being read: where its value starts, and where that goes.
        let (mut value_start, mut slot) = (0, Key::Other);
        let mut at = 0;
        while at < self.words.count() {
            let is_plain = !self.wants_resources && slot != Key::TaskRequest;
            if is_plain && let Some(last) = self.take_expected(&mut at) {
                (value_start, slot) = last;
                continue;
            }
            let word = self.words.range(at, at);
            let is_argument = slot == Key::TaskRequest && self.words.bytes(at - 1).ends_with(b"-L");
            let item = self.item_at(at, word.start).filter(|_| !is_argument);
            if let Some((length, key)) = item {
                let repeated = key <= Key::Project && self.has(key);
                (value_start, slot) =
                    (word.start + length, if repeated { Key::Other } else { key });
                if self.wants_resources {
                    self.items.push((part(text, word.start..value_start), ""));
                }
            }

            let mut value = value_start..word.end;
            if let Some(&quote @ (b'"' | b'\'')) = text.as_bytes().get(value_start) {
                if item.is_some() {
                    at = self.closing_word(at, &text.as_bytes()[value]);
                }
                value = self.unquoted(value_start..self.words.range(at, at).end, quote);
            }
            self.values[slot as usize] = Place { start: value.start as u32, end: value.end as u32 };
            if let Some((_, last)) = self.items.last_mut() {
                *last = part(text, value);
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
        let named =
            |key| Some(self.get(key)).filter(|name| !matches!(*name, "" | "_pbs_project_default"));
        named(Key::Account)
            .or_else(|| named(Key::Project))
            .or_else(|| named(Key::Group))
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
