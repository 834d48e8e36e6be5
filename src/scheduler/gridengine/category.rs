//! What a job held, from its `category` (`-l h_vmem=2G,gpu=1 -soft -l x=1 -pe smp 4`) and the
//! site's complexes.

use super::complexes::{self, ONLY_A_LIMIT, SLOT_LIMITS, USUAL_GPUS, USUAL_MEMORY};
use crate::input::fields::{clock_seconds, pairs, pieces};
use crate::model::text::decimal;
use crate::model::{Bytes, Gap, Job, MemoryRequest, Request, Seconds, Spread, Value};
use crate::records::batch::{Batch, Flaw};
use crate::scheduler::cluster::Cluster;
use crate::scheduler::settings::Scope;

/// Words in the usual names of parallel environments that stay on one host.
const ONE_HOST_WORDS: [&str; 9] =
    ["smp", "thread", "openmp", "shm", "shar", "local", "serial", "core", "single"];
/// More GPUs than this on one host suggests that a request was not per slot.
const MOST_GPUS_A_HOST: u32 = 8;

pub struct Requests<'s> {
    cluster: &'s Cluster,
    /// The complexes that reserve RAM, with their scope if it is known.
    memory: Vec<(&'s str, Option<Scope>)>,
    /// What a job that names none of them holds.
    default_memory: Option<(&'s str, Bytes, Scope)>,
}

fn times(scope: Scope, job: &Job) -> u32 {
    if scope == Scope::Slot { job.request.cores } else { 1 }
}

impl<'s> Requests<'s> {
    pub fn new(cluster: &'s Cluster) -> Self {
        let (settings, complexes) = (&cluster.settings, &cluster.site.consumables);
        let listed = |name: &str| complexes.get(name);
        let names: Vec<&str> = if !settings.memory_resources.is_empty() {
            settings.memory_resources.iter().map(String::as_str).collect()
        } else if complexes.is_empty() {
            USUAL_MEMORY.into()
        } else {
            let is_ram = |name: &str| {
                USUAL_MEMORY.contains(&name)
                    || ((name.contains("mem") || name.contains("ram")) && !name.contains("gpu"))
            };
            let reserving =
                complexes.iter().filter(|(_, complex)| complex.is_size && complex.scope.is_some());
            reserving.map(|(name, _)| name.as_str()).filter(|name| is_ram(name)).collect()
        };
        let memory: Vec<_> = names
            .into_iter()
            .map(|name| (name, settings.memory_scope.or_else(|| listed(name)?.scope)))
            .collect();
        let defaults = memory.iter().filter_map(|&(name, scope)| {
            Some((
                name,
                settings.default_memory.or_else(|| listed(name)?.default)?,
                scope.unwrap_or(Scope::Slot),
            ))
        });
        Self { cluster, default_memory: defaults.rev().max_by_key(|default| default.1), memory }
    }

    /// Sites name two memory complexes for one amount, so the largest counts and not the sum.
    fn hold_memory(name: &str, each: Bytes, known: Option<Scope>, job: &mut Job) {
        let scope = known.unwrap_or(Scope::Slot);
        let total =
            Bytes::checked(each.0 as f64 * f64::from(times(scope, job))).and_then(Bytes::nonzero);
        if total > job.request.memory {
            job.request.memory = total;
            job.request.memory_request = MemoryRequest {
                name: name.into(),
                per: Some(scope.into()),
                limits_address_space: complexes::limits_address_space(name),
                // One slot is the same under every scope.
                assumed: known.is_none() && job.request.cores > 1,
                ..MemoryRequest::default()
            };
        }
    }

    /// Keeps an item that advice may have to write again.
    fn quote(name: &str, value: &str, job: &mut Job) {
        job.request.typed.extend([name, "=", value, ","]);
    }

    /// With no scope known, the size of its host decides whether a job's GPUs are for each slot.
    pub fn depends_on_the_host(&self, request: &Request) -> bool {
        let (settings, complexes) = (&self.cluster.settings, &self.cluster.site.consumables);
        let mut names = pairs(&request.typed, b',').filter(|(_, amount)| amount.is_empty());
        request.cores > 1
            && settings.gpu_scope.is_none()
            && names.any(|(gpus, _)| !complexes.contains_key(gpus))
    }

    /// `each` may be a fraction, where it is for each slot.
    fn hold_gpus(&self, name: &str, each: f64, job: &mut Job, batch: &mut Batch) {
        let listed = self.cluster.site.consumables.get(name);
        let listed = listed.map(|complex| complex.scope.unwrap_or(Scope::Job));
        let known = self.cluster.settings.gpu_scope.or(listed);

        // Three times 0.334 is meant as one.
        let total =
            |times: u32| (each * f64::from(times) - 0.05).max(each.min(0.5)).ceil().min(1e8) as u32;
        let (once, per_slot) = (total(1), total(job.request.cores));
        job.request.gpus = Some(match known {
            Some(scope) => total(times(scope, job)),
            None if per_slot == once => once,
            None => {
                batch.note(Gap::SlotGpusAssumed);
                let host = self.cluster.site.inventory.node(&job.hosts);
                if per_slot <= host.map_or(MOST_GPUS_A_HOST, |node| node.gpus) {
                    per_slot
                } else {
                    once
                }
            }
        });
        job.request.gpus_follow_cores =
            each > 0.0 && job.request.cores > 1 && known.is_none_or(|scope| scope == Scope::Slot);
    }

    #[inline]
    pub fn read(&self, category: &str, job: &mut Job, batch: &mut Batch) -> Result<(), Flaw> {
        job.request.gpus = Some(0);
        job.request.peak_is_resident = true;
        self.read_scope("global", category, job, batch)?;
        if category.contains("-scope master") || category.contains("-scope slave") {
            self.add_scope("master", 1, category, job, batch)?;
            self.add_scope("slave", job.request.cores.saturating_sub(1), category, job, batch)?;
        }
        if let Some((name, each, scope)) =
            self.default_memory.filter(|_| job.request.memory.is_none())
        {
            Self::hold_memory(name, each, Some(scope), job);
            job.request.memory_request.by_default = true;
        }
        let environment = &*job.request.parallel_env;
        if job.request.cores > 1 && !matches!(environment, "" | "smp") {
            let known = self.cluster.site.fully_measured.get(environment).copied();
            let by_name = || {
                environment == "omp" || ONE_HOST_WORDS.iter().any(|word| environment.contains(word))
            };
            if !known.unwrap_or_else(by_name) {
                job.spread = Spread::Unproven { one_host: job.request.cores };
                if known.is_none() {
                    batch.note(Gap::ParallelEnvUnknown);
                }
            }
        }
        Ok(())
    }

    /// The hard requests under one `-scope`. Those under none are global.
    fn read_scope(
        &self,
        wanted: &str,
        category: &str,
        job: &mut Job,
        batch: &mut Batch,
    ) -> Result<(), Flaw> {
        let (mut is_hard, mut scope, mut before) = (true, "global", "");
        for word in pieces(category, b' ') {
            match (std::mem::replace(&mut before, word), word) {
                ("-l", list) if is_hard && scope == wanted => pairs(list, b',')
                    .try_for_each(|(name, value)| self.request(name, value, job, batch))?,
                ("-scope", name) => (scope, is_hard) = (name, true),
                (_, "-hard" | "-soft") => is_hard = word == "-hard",
                _ => {}
            }
        }
        Ok(())
    }

    /// Adds what so many of the job's slots hold under a scope of their own.
    fn add_scope(
        &self,
        scope: &str,
        slots: u32,
        category: &str,
        job: &mut Job,
        batch: &mut Batch,
    ) -> Result<(), Flaw> {
        let mut part = Job { hosts: job.hosts.clone(), ..Job::default() };
        part.request.cores = slots;
        self.read_scope(scope, category, &mut part, batch)?;

        let (whole, part) = (&mut *job.request, &*part.request);
        whole.time_limit = whole.time_limit.or(part.time_limit);
        whole.gpus = Some(whole.gpu_count().saturating_add(part.gpu_count()));
        if let Some(more) = part.memory {
            whole.memory =
                Bytes::checked(whole.memory.unwrap_or_default().0 as f64 + more.0 as f64);
            whole.memory_request = part.memory_request.clone();
        }
        whole.has_unlike_parts |= part.memory.is_some() || part.gpu_count() > 0;
        Ok(())
    }

    #[inline]
    fn request(
        &self,
        name: &str,
        value: &str,
        job: &mut Job,
        batch: &mut Batch,
    ) -> Result<(), Flaw> {
        let gpu_name = self.cluster.settings.gpu_resource.as_deref();
        if name == "s_rt" {
            Self::quote(name, value, job);
        }
        if SLOT_LIMITS.contains(&name) && self.memory.iter().all(|(known, _)| *known != name) {
            Self::quote(&format!("{ONLY_A_LIMIT}{name}"), value, job);
        }
        if name == "h_rt" {
            job.request.time_limit =
                clock_seconds(value).and_then(Seconds::checked).filter(|limit| limit.0 > 0);
        } else if let Some(&(name, scope)) = self.memory.iter().find(|(known, _)| *known == name) {
            if value.eq_ignore_ascii_case("infinity") {
                return Ok(());
            }
            let each = complexes::size(value).ok_or_else(|| Flaw::value(name, value, "a size"))?;
            if scope.is_none() {
                batch.note(Gap::SlotMemoryAssumed);
            }
            Self::hold_memory(name, each, scope, job);
            Self::quote(name, value, job);
        } else if gpu_name.map_or(USUAL_GPUS.contains(&name), |gpu| gpu == name) {
            // A resource map may name cards: `gpu=2(a100)`.
            let count = value
                .split('(')
                .next()
                .and_then(decimal)
                .unwrap_or(f64::from(value.eq_ignore_ascii_case("true")));
            self.hold_gpus(name, count, job, batch);
            Self::quote(name, "", job);
        } else if batch.query.resources {
            let per_slot =
                self.cluster.site.consumables.get(name).and_then(|complex| complex.scope);
            let times = f64::from(times(per_slot.unwrap_or(Scope::Job), job));
            let value = match (decimal(value), complexes::size(value)) {
                (Some(number), _) => (number * times).into(),
                (_, Some(size)) => Value::Size(size.times(times)),
                _ => Value::Text(value.to_owned()),
            };
            job.add_resource(name, Some(value), None);
        }
        Ok(())
    }
}
