//! The PromQL for each exporter.

use super::settings::{Exporter, Settings};
use crate::model::Seconds;

/// A metric, with the labels that it must have and what turns it into percent or bytes.
type Metric = (&'static str, &'static str, f64);

/// The first that a GPU has counts. A MIG slice has only the second, which runs from 0 to 1.
fn use_metrics(exporter: Exporter) -> [Metric; 2] {
    match exporter {
        Exporter::Jobstats => {
            [("nvidia_gpu_duty_cycle", "", 1.0), ("nvidia_gpu_graphics_util_percent", "", 100.0)]
        }
        Exporter::Dcgm => [
            ("DCGM_FI_DEV_GPU_UTIL", "GPU_I_ID=\"\"", 1.0),
            ("DCGM_FI_PROF_GR_ENGINE_ACTIVE", "GPU_I_ID!=\"\"", 100.0),
        ],
    }
}

fn memory_metric(exporter: Exporter) -> Metric {
    match exporter {
        Exporter::Jobstats => ("nvidia_gpu_memory_used_bytes", "", 1.0),
        Exporter::Dcgm => ("DCGM_FI_DEV_FB_USED", "", 1024.0 * 1024.0),
    }
}

/// Each gives a series for each GPU of each job, with a point for each step.
pub struct Queries<'a> {
    pub settings: &'a Settings,
    pub step: Seconds,
    /// The only jobs that are wanted, if they are few.
    pub ids: Option<&'a [String]>,
}

impl Settings {
    pub(super) fn job_label(&self) -> &str {
        let usual = if self.exporter == Some(Exporter::Dcgm) { "hpc_job" } else { "jobid" };
        self.job_label.as_deref().unwrap_or(usual)
    }
}

impl Queries<'_> {
    /// Of the readings, in percent.
    pub fn sum(&self) -> String {
        self.of_use("sum_over_time", true)
    }

    pub fn count(&self) -> String {
        self.of_use("count_over_time", false)
    }

    /// In bytes.
    pub fn most_memory(&self) -> Option<String> {
        let exporters = self.settings.exporter.filter(|_| self.settings.query.is_none());
        let (range, scale) = match (&self.settings.memory_query, exporters.map(memory_metric)) {
            (Some(own), _) => (self.range_of_own(own), 1.0),
            (None, metric) => metric.map(|metric| (self.range_of(metric), metric.2))?,
        };
        Some(format!("{scale} * {}", self.by_gpu("max", "max_over_time", &range)))
    }

    fn of_use(&self, function: &str, is_scaled: bool) -> String {
        if let Some(own) = &self.settings.query {
            return self.by_gpu("sum", function, &self.range_of_own(own));
        }
        let of_metric = |metric: Metric| {
            let scale = if is_scaled { metric.2 } else { 1.0 };
            format!("{scale} * {}", self.by_gpu("sum", function, &self.range_of(metric)))
        };
        use_metrics(self.settings.exporter.unwrap_or(Exporter::Jobstats))
            .map(of_metric)
            .join(" or ")
    }

    fn by_gpu(&self, aggregate: &str, function: &str, range: &str) -> String {
        let gpu = match &self.settings.gpu_labels[..] {
            [] => "instance, uuid, UUID, GPU_I_ID".into(),
            own => own.join(", "),
        };
        format!("{aggregate} by ({}, {gpu}) ({function}({range}))", self.settings.job_label())
    }

    fn range_of(&self, (name, own_labels, _): Metric) -> String {
        let label = self.settings.job_label();
        let jobs = match self.ids {
            // In a regular expression, a dot stands for any sign that an id may have.
            Some(ids) => {
                let plain = |id: &String| id.replace(|c: char| !c.is_ascii_alphanumeric(), ".");
                format!("{label}=~\"{}\"", Vec::from_iter(ids.iter().map(plain)).join("|"))
            }
            None => format!("{label}!=\"\""),
        };
        let site = self.settings.selector.as_deref().unwrap_or("").trim_matches(['{', '}', ' ']);
        let labels: Vec<_> =
            [&jobs, own_labels, site].into_iter().filter(|part| !part.is_empty()).collect();
        format!("{name}{{{}}}[{}s]", labels.join(","), self.step.0)
    }

    /// Anything but a bare selector needs a subquery, which repeats a last sample for up to five minutes.
    fn range_of_own(&self, query: &str) -> String {
        let (query, step) = (query.trim(), self.step.0);
        let (name, labels) = query.split_once('{').unwrap_or((query, "}"));
        let is_a_selector = name.chars().all(|c| c.is_ascii_alphanumeric() || "_:".contains(c))
            && labels.find('}') == Some(labels.len().saturating_sub(1));
        if is_a_selector { format!("{query}[{step}s]") } else { format!("({query})[{step}s:1m]") }
    }
}
