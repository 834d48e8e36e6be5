//! What a job reserved, from `rusage[mem=4096.00,ngpus_physical=1:duration=1m]`.
//!
//! A record gives neither the unit of a bare amount nor what it is multiplied by; both are site
//! settings. `-M` is a limit and `select[mem>...]` a filter, and neither reserves anything.

use crate::input::fields::{cut, pairs, pieces};
use crate::model::text::decimal;
use crate::model::{Bytes, Gap, Job, MemoryRequest, Value};
use crate::scheduler::batch::Batch;
use crate::scheduler::settings::ClusterSettings;
use crate::scheduler::settings::Scope;

/// Splits `8G/task` into the amount and its scope.
fn scoped(value: &str) -> (&str, Option<Scope>) {
    match cut(value, b'/') {
        Some((amount, "job")) => (amount, Some(Scope::Job)),
        Some((amount, "host")) => (amount, Some(Scope::Host)),
        Some((amount, "task")) => (amount, Some(Scope::Slot)),
        _ => (value, None),
    }
}

fn times(scope: Option<Scope>, job: &Job) -> f64 {
    f64::from(match scope.unwrap_or(Scope::Host) {
        Scope::Job => 1,
        Scope::Host => job.request.nodes.max(1),
        Scope::Slot => job.request.cores,
    })
}

pub fn read(requirement: &str, settings: &ClusterSettings, job: &mut Job, batch: &mut Batch) {
    job.request.gpus = Some(0);
    // In `2*{...} + 4*{...}` and `a || b`, the record does not say which part applied where.
    let compound = memchr::memchr(b'{', requirement.as_bytes()).is_some();
    job.request.has_unlike_parts = compound;
    let mut rest = requirement;
    while let Some(open) = memchr::memchr(b'[', rest.as_bytes()) {
        let (section, inside) = (&rest[..open], &rest[open + 1..]);
        let close = memchr::memchr(b']', inside.as_bytes()).unwrap_or(inside.len());
        rest = &inside[close..];
        if !section.ends_with("rusage") {
            continue;
        }
        let inside = &inside[..close];
        let uncertain = compound || inside.contains('|');
        for (name, value) in pieces(inside, b',').flat_map(|group| pairs(group, b':')) {
            let (amount, scope) = scoped(value.trim_ascii());
            match name.trim_ascii() {
                "duration" | "decay" => {}
                "mem" if uncertain => {}
                "mem" => {
                    hold_memory(amount, scope, settings, job, batch);
                    // Advice writes the same `/task` or the like after its own amount.
                    job.request.typed = value.trim_ascii()[amount.len()..].into();
                }
                name if name.starts_with("ngpus")
                    || Some(name) == settings.gpu_resource.as_deref() =>
                {
                    let scope = scope.or(settings.gpu_scope);
                    job.request.gpus_follow_cores =
                        scope == Some(Scope::Slot) && job.request.cores > 1;
                    let gpus = decimal(amount).unwrap_or(1.0) * times(scope, job);
                    job.request.gpus = job.request.gpus.max(Some(gpus.ceil().min(1e8) as u32));
                }
                name if batch.query.resources => {
                    job.add_resource(name, Some(Value::parse(amount)), None)
                }
                _ => {}
            }
        }
    }
}

fn hold_memory(
    amount: &str,
    scope: Option<Scope>,
    settings: &ClusterSettings,
    job: &mut Job,
    batch: &mut Batch,
) {
    let unit = settings.memory_unit.map(|unit| unit.bytes());
    let scope = scope.or(settings.memory_scope);
    let bare = amount.ends_with(|c: char| c.is_ascii_digit());
    // One slot is the same under every scope.
    let assumed = (bare && unit.is_none()) || (scope.is_none() && job.request.cores > 1);
    if assumed {
        batch.note(Gap::HostMemoryAssumed);
    }
    let each = Bytes::parse(amount, unit.unwrap_or(Bytes::MIB));
    job.request.memory = each
        .and_then(|each| Bytes::checked(each.0 as f64 * times(scope, job)))
        .and_then(Bytes::nonzero);
    job.request.memory_request = MemoryRequest {
        per: Some(scope.unwrap_or(Scope::Host).into()),
        unit: unit.or(bare.then_some(Bytes::MIB)),
        assumed,
        ..Default::default()
    };
}
