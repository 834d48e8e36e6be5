//! The `key=value` items of a record.
//!
//! PBS Pro quotes some values that hold blanks and Torque none, so a word that does not start with
//! a key belongs to the value before it. A job name could imitate a key: `user` stands before it,
//! so the first one counts, and the figures stand after it, so the last ones do.

use std::collections::BTreeSet;

use crate::model::{Job, Value};
use crate::source::fields::{Fields, cut, pairs, pieces};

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

#[derive(Default)]
pub struct Message<'a> {
    pub user: &'a str,
    group: &'a str,
    account: &'a str,
    project: &'a str,
    pub name: &'a str,
    pub queue: &'a str,
    pub ctime: &'a str,
    pub qtime: &'a str,
    pub start: &'a str,
    pub end: &'a str,
    pub exit_status: &'a str,
    pub exec_host: &'a str,
    pub exec_vnode: &'a str,
    pub slots: &'a str,
    pub run_count: &'a str,
    /// Torque 6's `-L` request.
    pub task_request: &'a str,
    pub ncpus: &'a str,
    pub mem: &'a str,
    pub pmem: &'a str,
    pub gpus: &'a str,
    pub gres: &'a str,
    pub select: &'a str,
    pub nodes: &'a str,
    pub nodect: &'a str,
    pub procs: &'a str,
    pub mppwidth: &'a str,
    pub place: &'a str,
    pub walltime: &'a str,
    pub used_cput: &'a str,
    pub used_mem: &'a str,
    pub used_walltime: &'a str,
    pub used_energy: &'a str,
    /// Every request and use, where site resources are wanted.
    requested: Vec<(&'a str, &'a str)>,
    used: Vec<(&'a str, &'a str)>,
}

/// The key and value of a word that starts an item.
#[inline]
fn item(word: &str) -> Option<(&str, &str)> {
    let known =
        ["Resource_List.", "resources_used."].into_iter().find(|prefix| word.starts_with(prefix));
    let from = known.map_or(0, str::len);
    let is_key_byte =
        |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-');
    let length = from + word.as_bytes()[from..].iter().position(|byte| !is_key_byte(byte))?;
    (length > 0 && word.as_bytes()[length] == b'=').then(|| (&word[..length], &word[length + 1..]))
}

impl<'a> Message<'a> {
    #[inline]
    pub fn parse(
        text: &'a str,
        words: &mut Fields<'a>,
        gpu_name: Option<&str>,
        resources: bool,
    ) -> Self {
        let mut message = Self::default();
        words.split(text.trim_end(), " ");
        let (mut first, mut current) = (0, item(words.get(0)));
        while first < words.count() {
            let mut last = first;
            let quote = current
                .and_then(|(_, value)| value.bytes().next())
                .filter(|b| matches!(b, b'"' | b'\''));
            if let Some(quote) = quote {
                let closes = |at: &usize| words.get(*at).as_bytes().last() == Some(&quote);
                let opens_only = current.is_some_and(|(_, value)| value.len() == 1);
                last = (first + usize::from(opens_only)..words.count().min(first + 256))
                    .find(closes)
                    .unwrap_or(first);
            }
            let mut next = None;
            while last + 1 < words.count() {
                next = item(words.get(last + 1)).filter(|_| !words.get(last).ends_with("-L"));
                if next.is_some() {
                    break;
                }
                last += 1;
            }
            if let Some((key, value)) = current {
                let value =
                    if last == first { value } else { &words.span(first, last)[key.len() + 1..] };
                let value = quote.map_or(value, |quote| value.trim_matches(char::from(quote)));
                message.set(key, value, gpu_name, resources);
            }
            (first, current) = (last + 1, next);
        }
        message
    }

    #[inline]
    fn set(&mut self, key: &'a str, value: &'a str, gpu_name: Option<&str>, resources: bool) {
        let slot = if let Some(name) = key.strip_prefix("Resource_List.") {
            if resources {
                self.requested.push((name, value));
            }
            match name {
                "ncpus" => &mut self.ncpus,
                "mem" => &mut self.mem,
                "pmem" => &mut self.pmem,
                "select" => &mut self.select,
                "nodes" => &mut self.nodes,
                "nodect" => &mut self.nodect,
                "procs" => &mut self.procs,
                "mppwidth" => &mut self.mppwidth,
                "place" => &mut self.place,
                "walltime" => &mut self.walltime,
                "gres" => &mut self.gres,
                "ngpus" | "gpus" | "gpu" => &mut self.gpus,
                _ if Some(name) == gpu_name => &mut self.gpus,
                _ => return,
            }
        } else if let Some(name) = key.strip_prefix("resources_used.") {
            if resources {
                self.used.push((name, value));
            }
            match name {
                "cput" => &mut self.used_cput,
                "mem" => &mut self.used_mem,
                "walltime" => &mut self.used_walltime,
                "energy" => &mut self.used_energy,
                _ => return,
            }
        } else {
            match key {
                "user" if self.user.is_empty() => &mut self.user,
                "group" if self.group.is_empty() => &mut self.group,
                "account" if self.account.is_empty() => &mut self.account,
                "project" if self.project.is_empty() => &mut self.project,
                "jobname" => &mut self.name,
                "queue" => &mut self.queue,
                "ctime" => &mut self.ctime,
                "qtime" => &mut self.qtime,
                "start" => &mut self.start,
                "end" => &mut self.end,
                "Exit_status" => &mut self.exit_status,
                "exec_host" => &mut self.exec_host,
                "exec_vnode" => &mut self.exec_vnode,
                "total_execution_slots" => &mut self.slots,
                "run_count" => &mut self.run_count,
                "Resource_Request_2.0" => &mut self.task_request,
                _ => return,
            }
        };
        *slot = value;
    }

    /// The account, else the project, else the Unix group.
    pub fn account(&self) -> &'a str {
        let named = |name: &&str| !name.is_empty() && *name != "_pbs_project_default";
        [self.account, self.project, self.group].into_iter().find(named).unwrap_or("")
    }

    pub fn add_resources(&self, job: &mut Job) {
        let is_site_own = |name: &str| !STANDARD.contains(&name);
        for (name, value) in self.requested.iter().filter(|(name, _)| is_site_own(name)) {
            job.add_resource(name, Some(Value::parse(value)), None);
        }
        // Some are asked for per chunk and appear nowhere else.
        let mut totals = Vec::<(&str, Value)>::new();
        for (count, chunk) in pieces(self.select, b'+').map(super::request::counted) {
            for (name, value) in pairs(chunk, b':').filter(|(name, _)| is_site_own(name)) {
                let known = totals.iter().position(|(known, _)| *known == name);
                let value =
                    add_chunks(known.map(|at| totals.remove(at).1), Value::parse(value), count);
                totals.extend((totals.len() < 256).then_some((name, value)));
            }
        }
        for (name, total) in totals {
            job.add_resource(name, Some(total), None);
        }
        for (name, value) in self.used.iter().filter(|(name, _)| is_site_own(name)) {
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
