//! A line of the accounting file, as the JSON that Open Cluster Scheduler writes.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::row::{Row, is_named, seconds};
use crate::input::fields::unquote;
use crate::model::text::whole;
use crate::model::{Bytes, Job, Value};
use crate::records::batch::{self, Flaw};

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

pub fn parse(line: &str) -> Result<(Row<'_>, Cow<'_, str>), Flaw> {
    fn text(raw: Raw<'_>) -> &str {
        raw.map_or("", |raw| unquote(raw.get()))
    }
    let json: Json = serde_json::from_str(line).map_err(|error| {
        Flaw::malformed(format!("its JSON is not an accounting record: {error}"))
    })?;
    let named = |raw| Some(text(raw)).filter(|name| is_named(name.as_bytes()));
    let JsonUsage { rusage, eusage } = json.usage;
    let row = Row {
        queue: text(json.qname),
        host: text(json.hostname),
        owner: text(Some(json.owner)),
        number: text(Some(json.job_number)),
        task: text(json.task_number),
        index: whole(text(json.task_number)),
        account: named(json.project).or(named(json.account)).unwrap_or(text(json.group)),
        parallel_env: text(json.granted_pe),
        parallel_task: named(json.pe_taskid).unwrap_or(""),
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
    };
    Ok((row, json.job_name))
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
