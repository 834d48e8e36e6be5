//! What a job reserved, from `rusage[mem=4096.00,ngpus_physical=1:duration=1m]`.
//!
//! A record gives neither the unit of a bare amount nor what it is multiplied by; both are site
//! settings. `-M` is a limit and `select[mem>...]` a filter, and neither reserves anything.

use crate::input::fields::{cut, pairs, pieces};
use crate::model::text::decimal;
use crate::model::{Bytes, Gap, Job, MemoryRequest, Per, Request, Value};
use crate::records::batch::Batch;
use crate::scheduler::settings::{ClusterSettings, Scope};

/// Splits `8G/task` into the amount and its scope.
fn scoped(value: &str) -> (&str, Option<Scope>) {
    match cut(value, b'/') {
        Some((amount, "job")) => (amount, Some(Scope::Job)),
        Some((amount, "host")) => (amount, Some(Scope::Host)),
        Some((amount, "task")) => (amount, Some(Scope::Slot)),
        _ => (value, None),
    }
}

/// What stands in a request's `typed`, after any `/task` or the like, if each task has several cores.
const THREADED: &str = " affinity";

/// And after that, if the scheduler is OpenLava or a fork of it.
pub const ON_LAVA: &str = " lava";

/// The user's own `/task` or the like after an amount of memory, and whether tasks have several cores.
pub fn typed(request: &Request) -> (&str, bool) {
    (request.typed.split(' ').next().unwrap_or_default(), request.typed.contains(THREADED))
}

pub fn allows_only_one(request: &Request) -> bool {
    request.typed.ends_with(ON_LAVA)
}

/// The `span` and `hosts=1` of each `span[hosts=1]`.
pub fn sections(requirement: &str) -> impl Iterator<Item = (&str, &str)> {
    requirement.split(']').filter_map(|section| section.split_once('['))
}

/// The 8 of `affinity[core(4,same=socket)*2]`.
pub fn cores_of_a_task(requirement: &str) -> Option<u32> {
    let (_, rest) = requirement.split_once("affinity[")?;
    let (_, rest) = rest.split(']').next()?.split_once("core(")?;
    let number = |text: &str| text.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u32>().ok();
    let times = rest.split_once(")*").and_then(|(_, after)| number(after));
    Some(number(rest)?.saturating_mul(times.unwrap_or(1)))
}

/// Reads the sections of one requirement into a job.
struct Reading<'r, 'a, 'b> {
    tasks: u32,
    settings: &'r ClusterSettings,
    job: &'r mut Job<'a>,
    batch: &'r mut Batch<'b>,
}

pub fn read(
    requirement: &str,
    tasks: u32,
    settings: &ClusterSettings,
    job: &mut Job,
    batch: &mut Batch,
) {
    job.request.gpus = Some(0);
    // In `2*{...} + 4*{...}` and `a || b`, the record does not say which part applied where.
    let compound = requirement.contains('{');
    job.request.has_unlike_parts = compound;

    let mut reading = Reading { tasks, settings, job, batch };
    for (_, inside) in sections(requirement).filter(|(name, _)| name.ends_with("rusage")) {
        for group in pieces(inside, b',') {
            // A duration ends the reservation of the items that colons join to it.
            let runs_out = pairs(group, b':').any(|(name, _)| name.trim_ascii() == "duration");
            let holds_memory = !(compound || inside.contains('|') || runs_out);
            pairs(group, b':').for_each(|(name, value)| {
                reading.item(name.trim_ascii(), value.trim_ascii(), holds_memory);
            });
        }
    }
    if cores_of_a_task(requirement) > Some(1) {
        job.request.typed.push_str(THREADED);
    }
}

impl Reading<'_, '_, '_> {
    fn times(&self, scope: Option<Scope>) -> f64 {
        f64::from(match scope.unwrap_or(Scope::Host) {
            Scope::Job => 1,
            Scope::Host => self.job.request.nodes.max(1),
            Scope::Slot => self.tasks,
        })
    }

    fn item(&mut self, name: &str, value: &str, holds_memory: bool) {
        let (amount, scope) = scoped(value);
        match name {
            "duration" | "decay" => {}
            "mem" if holds_memory => {
                self.hold_memory(amount, scope);
                // Advice writes the same `/task` or the like after its own amount.
                self.job.request.typed = value[amount.len()..].into();
            }
            "mem" => {}
            _ if name.starts_with("ngpus")
                || Some(name) == self.settings.gpu_resource.as_deref() =>
            {
                let scope = scope.or(self.settings.gpu_scope);
                let gpus = decimal(amount).unwrap_or(1.0) * self.times(scope);
                let request = &mut *self.job.request;
                request.gpus_follow_cores = scope == Some(Scope::Slot) && request.cores > 1;
                request.gpus = request.gpus.max(Some(gpus.ceil().min(1e8) as u32));
            }
            _ if self.batch.query.resources => {
                self.job.add_resource(name, Some(Value::parse(amount)), None)
            }
            _ => {}
        }
    }

    fn hold_memory(&mut self, amount: &str, scope: Option<Scope>) {
        let unit = self.settings.memory_unit.map(|unit| unit.bytes());
        let scope = scope.or(self.settings.memory_scope);
        let bare = amount.ends_with(|c: char| c.is_ascii_digit());
        // One task is the same under every scope.
        let assumed = (bare && unit.is_none()) || (scope.is_none() && self.tasks > 1);
        if assumed {
            self.batch.note(Gap::HostMemoryAssumed);
        }

        let each = Bytes::parse(amount, unit.unwrap_or(Bytes::MIB));
        let total = each.and_then(|each| Bytes::checked(each.0 as f64 * self.times(scope)));
        let request = &mut *self.job.request;
        let per = match scope.unwrap_or(Scope::Host) {
            Scope::Slot if self.tasks < request.cores => Per::Rank,
            scope => scope.into(),
        };
        request.memory = total.and_then(Bytes::nonzero);
        request.memory_request = MemoryRequest {
            per: Some(per),
            unit: unit.or(bare.then_some(Bytes::MIB)),
            assumed,
            ..Default::default()
        };
    }
}
