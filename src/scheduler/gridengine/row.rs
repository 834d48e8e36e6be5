//! One line of the accounting file, in either spelling.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::input::fields::{Fields, Split, unquote};
use crate::model::{Bytes, Job, Timestamp, Value};
use crate::scheduler::batch::{self, Flaw};

/// SGE 6.0 has the fewest.
const FEWEST_FIELDS: usize = 43;
/// The first of the fields that `category` takes, counted from 0.
const CATEGORY: usize = 39;
const NUMBER: usize = 5;
const SUBMITTED: usize = 8;
const STAMP_DIGITS: usize = 9;
const MOST_COLONS_IN_A_NAME: usize = 16;

pub struct Row<'a> {
    pub queue: &'a str,
    pub host: &'a str,
    pub group: &'a str,
    pub owner: &'a str,
    pub name: Cow<'a, str>,
    pub number: &'a str,
    pub task: &'a str,
    pub account: &'a str,
    pub project: &'a str,
    pub parallel_env: &'a str,
    pub parallel_task: &'a str,
    pub category: &'a str,
    pub submit: Timestamp,
    pub start: Timestamp,
    pub end: Timestamp,
    pub failed: u64,
    pub exit_status: u64,
    pub slots: u32,
    pub wall: f64,
    /// Over all processes. A usage figure that is no number is -1 here.
    pub cpu: f64,
    /// From rusage, which loses the children of a killed job.
    pub process_cpu: f64,
    /// Of the largest process, in bytes.
    pub process_rss: f64,
    pub maxvmem: f64,
    /// Only Univa and Open Cluster Dialect have it.
    pub maxrss: Option<f64>,
}

/// Seconds, milliseconds and microseconds are told apart by their size.
#[inline(always)]
fn seconds(stamp: u64) -> Timestamp {
    (match stamp {
        ..100_000_000_000 => stamp,
        100_000_000_000..100_000_000_000_000 => stamp / 1000,
        _ => stamp / 1_000_000,
    }) as Timestamp
}

#[inline(always)]
fn integer(fields: Split, name: &str, at: usize) -> Result<u64, Flaw> {
    match fields.whole(at) {
        Some(number) => Ok(number),
        None => Err(Flaw::value(name, fields.get(at), "a whole number")),
    }
}

#[inline(always)]
fn usage(fields: Split, at: usize) -> f64 {
    fields.decimal(at).unwrap_or(-1.0)
}

/// Some sites' tools get colons into a job's name, which then ends before the job's number, its
/// account, its priority and three times.
#[cold]
fn join_the_name(fields: &mut Fields) {
    let is_a_time = |at| fields.whole(at).is_some_and(|time| time == 0 || time >= 100_000_000);
    let fits = |colons: &usize| {
        fields.whole(NUMBER + colons).is_some()
            && fields.whole(SUBMITTED + colons) > Some(0)
            && (0..3).all(|next| is_a_time(SUBMITTED + colons + next))
    };
    if let Some(colons @ 1..) = (0..=MOST_COLONS_IN_A_NAME).find(fits) {
        let mut widths = vec![1; fields.count() - colons];
        widths[NUMBER - 1] += colons;
        fields.regroup(&widths);
    }
}

#[cold]
fn too_few(count: usize) -> Flaw {
    Flaw::malformed(format!(
        "it has {count} fields, and a Grid Engine row has {FEWEST_FIELDS} or more"
    ))
}

/// `category` can hold colons. It ends where `iow:pe_taskid:maxvmem` begins.
#[inline(always)]
fn after_the_category(fields: Split) -> Option<usize> {
    for at in CATEGORY + 1..fields.count() - 2 {
        let task = fields.bytes(at + 1);
        let is_a_task =
            task == b"NONE" || (task.contains(&b'.') && fields.decimal(at + 1).is_none());
        if is_a_task && fields.bytes(at).first().is_some_and(u8::is_ascii_digit) {
            return Some(at);
        }
    }
    None
}

/// A row with colons. `None` if `passes_over` says so of its end. A parallel task is never passed over, as its job
/// may end in a later week.
#[inline(always)]
pub fn parse<'a>(
    line: &'a str,
    fields: &mut Fields<'a>,
    unterminated: bool,
    mut passes_over: impl FnMut(Timestamp) -> bool,
) -> Result<Option<Row<'a>>, Flaw> {
    fields.split(line, ":");
    let is_in_place =
        fields.bytes(SUBMITTED).len() >= STAMP_DIGITS && fields.whole(NUMBER).is_some();
    if !is_in_place {
        join_the_name(fields);
    }
    let fields = fields.as_split();
    if fields.count() < FEWEST_FIELDS {
        return Err(too_few(fields.count()));
    }
    let iow = after_the_category(fields)
        .ok_or_else(|| Flaw::malformed("no pe_taskid follows its category"))?;
    let after = fields.count() - iow;
    if unterminated && after < 5 && !fields.get(iow + 2).contains('.') {
        return Err(Flaw::malformed("it stops inside maxvmem"));
    }
    let end = seconds(integer(fields, "end_time", 10)?);
    let parallel_task = fields.get(iow + 1);
    if parallel_task == "NONE" && passes_over(end) {
        return Ok(None);
    }
    if !is_in_place {
        integer(fields, "job_number", NUMBER)?;
    }
    let wall = fields
        .decimal(13)
        .ok_or_else(|| Flaw::value("ru_wallclock", fields.get(13), "a length of time"))?;
    // Univa's own wallclock leaves out time suspended, but may be multiplied by the slots.
    let running = Some(usage(fields, iow + 12)).filter(|running| *running > 0.0 && *running < wall);
    Ok(Some(Row {
        queue: fields.get(0),
        host: fields.get(1),
        group: fields.get(2),
        owner: fields.get(3),
        name: fields.get(4).into(),
        number: fields.get(5),
        account: fields.get(6),
        submit: seconds(integer(fields, "submission_time", 8)?),
        start: seconds(integer(fields, "start_time", 9)?),
        end,
        failed: integer(fields, "failed", 11)?,
        exit_status: fields.whole(12).unwrap_or(1),
        wall: running.unwrap_or(wall),
        process_cpu: usage(fields, 14) + usage(fields, 15),
        process_rss: usage(fields, 16) * 1024.0,
        project: fields.get(31),
        parallel_env: fields.get(33),
        slots: match fields.whole(34) {
            Some(slots @ ..=Job::MOST_CORES) => slots as u32,
            _ => batch::count("slots", fields.get(34))?,
        },
        task: fields.get(35),
        cpu: usage(fields, 36),
        category: fields.span(CATEGORY, iow - 1),
        parallel_task,
        maxvmem: usage(fields, iow + 2),
        maxrss: (after > 7).then(|| usage(fields, iow + 7)),
    }))
}

type Raw<'a> = Option<&'a RawValue>;

#[derive(Deserialize)]
struct Json<'a> {
    job_number: &'a RawValue,
    owner: &'a RawValue,
    start_time: u64,
    end_time: u64,
    #[serde(default)]
    submission_time: u64,
    #[serde(default)]
    failed: u64,
    #[serde(default)]
    exit_status: i64,
    slots: &'a RawValue,
    #[serde(borrow, default)]
    job_name: Cow<'a, str>,
    task_number: Raw<'a>,
    group: Raw<'a>,
    account: Raw<'a>,
    project: Raw<'a>,
    qname: Raw<'a>,
    hostname: Raw<'a>,
    granted_pe: Raw<'a>,
    pe_taskid: Raw<'a>,
    category: Raw<'a>,
    #[serde(default)]
    usage: JsonUsage,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct JsonUsage {
    rusage: Figures,
    /// Early 9.0 calls it `usage`.
    #[serde(alias = "usage")]
    eusage: Figures,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Figures {
    ru_wallclock: f64,
    ru_utime: f64,
    ru_stime: f64,
    ru_maxrss: f64,
    cpu: f64,
    maxvmem: f64,
    maxrss: f64,
}

pub fn from_json(line: &str) -> Result<Row<'_>, Flaw> {
    fn text(raw: Raw<'_>) -> &str {
        raw.map_or("", |raw| unquote(raw.get()))
    }
    let json: Json = serde_json::from_str(line).map_err(|error| {
        Flaw::malformed(format!("its JSON is not an accounting record: {error}"))
    })?;
    let JsonUsage { rusage, eusage } = json.usage;
    Ok(Row {
        queue: text(json.qname),
        host: text(json.hostname),
        group: text(json.group),
        owner: text(Some(json.owner)),
        name: json.job_name,
        number: text(Some(json.job_number)),
        task: text(json.task_number),
        account: text(json.account),
        project: text(json.project),
        parallel_env: text(json.granted_pe),
        parallel_task: text(json.pe_taskid),
        category: text(json.category),
        submit: seconds(json.submission_time),
        start: seconds(json.start_time),
        end: seconds(json.end_time),
        failed: json.failed,
        exit_status: json.exit_status.unsigned_abs(),
        slots: batch::count("slots", json.slots.get())?,
        wall: rusage.ru_wallclock,
        cpu: eusage.cpu,
        process_cpu: rusage.ru_utime + rusage.ru_stime,
        process_rss: rusage.ru_maxrss * 1024.0,
        maxvmem: eusage.maxvmem,
        maxrss: Some(eusage.maxrss),
    })
}

/// A site's own groups under `usage`, as the use of resources of those names.
pub fn add_site_usage(line: &str, job: &mut Job) {
    let json: serde_json::Value = serde_json::from_str(line).unwrap_or_default();
    let groups = json["usage"].as_object().into_iter().flatten();
    let own = groups.filter(|(group, _)| !["rusage", "eusage", "usage"].contains(&group.as_str()));
    for (name, value) in own.filter_map(|(_, group)| group.as_object()).flatten() {
        let asked_as_size = matches!(job.resource_value(name), Some(Value::Size(_)));
        let used = match value.as_f64() {
            Some(bytes) if asked_as_size => Bytes::checked(bytes).map(Value::Size),
            Some(number) => Some(number.into()),
            None => value.as_str().map(Value::parse),
        };
        job.add_resource(name, None, used);
    }
}
