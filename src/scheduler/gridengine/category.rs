//! What a job held, from its `category` (`-l h_vmem=2G,gpu=1 -soft -l x=1 -pe smp 4`) and the
//! site's complexes.

use super::complexes::{self, USUAL_GPUS, USUAL_MEMORY};
use crate::input::fields::{clock_seconds, pairs, pieces};
use crate::model::text::decimal;
use crate::model::{Bytes, Gap, Job, MemoryRequest, Request, Seconds, Spread, Value};
use crate::scheduler::batch::{Batch, Flaw};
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

    fn hold_gpus(&self, name: &str, each: u32, job: &mut Job, batch: &mut Batch) {
        let known = self.cluster.settings.gpu_scope.or_else(|| {
            self.cluster
                .site
                .consumables
                .get(name)
                .map(|complex| complex.scope.unwrap_or(Scope::Job))
        });
        let per_slot = each.saturating_mul(job.request.cores);
        job.request.gpus = Some(match known {
            Some(scope) => each.saturating_mul(times(scope, job)),
            None if per_slot == each => each,
            None => {
                batch.note(Gap::SlotGpusAssumed);
                let on_host = self
                    .cluster
                    .site
                    .inventory
                    .node(&job.hosts)
                    .map_or(MOST_GPUS_A_HOST, |node| node.gpus);
                if per_slot <= on_host { per_slot } else { each }
            }
        });
        job.request.gpus_follow_cores =
            each > 0 && job.request.cores > 1 && known.is_none_or(|scope| scope == Scope::Slot);
    }

    #[inline]
    pub fn read(&self, category: &str, job: &mut Job, batch: &mut Batch) -> Result<(), Flaw> {
        job.request.gpus = Some(0);
        let (mut hard, mut is_list) = (true, false);
        for word in pieces(category, b' ') {
            if std::mem::replace(&mut is_list, word == "-l") && hard {
                for (name, value) in pairs(word, b',') {
                    self.request(name, value, job, batch)?;
                }
            }
            hard = (hard || word == "-hard") && word != "-soft";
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
            self.hold_gpus(name, count.ceil().min(1e6) as u32, job, batch);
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
