//! The PromQL for an exporter's metrics, or for a site's own expressions.

use super::presets::{Metric, Preset};
use super::settings::Settings;
use crate::model::Seconds;

/// Each gives a series for each GPU of each job, with a point for each step.
pub struct Queries<'a> {
    pub settings: &'a Settings,
    pub step: Seconds,
    /// The only jobs that are wanted, if they are few.
    pub ids: Option<&'a [String]>,
}

impl Settings {
    pub(super) fn preset(&self) -> &'static Preset {
        Preset::of(self.exporter)
    }

    pub(super) fn job_label(&self) -> &str {
        self.job_label.as_deref().unwrap_or(self.preset().job_label)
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
        match &self.settings.memory_query {
            Some(own) => Some(self.by_gpu("max", "max_over_time", &self.range_of_own(own))),
            None => self.extreme("max", self.settings.preset().memory),
        }
    }

    /// `which` is `max` or `min`. `None` where the exporter has no such metric, or is not used.
    pub fn extreme(&self, which: &str, metrics: &[Metric]) -> Option<String> {
        let is_there = self.settings.query.is_none() && !metrics.is_empty();
        is_there.then(|| self.first_of(metrics, which, &format!("{which}_over_time"), true))
    }

    fn of_use(&self, function: &str, is_scaled: bool) -> String {
        match &self.settings.query {
            Some(own) => self.by_gpu("sum", function, &self.range_of_own(own)),
            None => self.first_of(self.settings.preset().usage, "sum", function, is_scaled),
        }
    }

    fn first_of(
        &self,
        metrics: &[Metric],
        aggregate: &str,
        function: &str,
        is_scaled: bool,
    ) -> String {
        let of_metric = |metric: &Metric| {
            let scale = if is_scaled { metric.2 } else { 1.0 };
            format!("{scale} * {}", self.by_gpu(aggregate, function, &self.range_of(*metric)))
        };
        Vec::from_iter(metrics.iter().map(of_metric)).join(" or ")
    }

    fn by_gpu(&self, aggregate: &str, function: &str, range: &str) -> String {
        let Preset { gpu_labels, model_label, .. } = self.settings.preset();
        let gpu = match &self.settings.gpu_labels[..] {
            [] if self.settings.query.is_some() => (*gpu_labels).to_owned(),
            [] => format!("{gpu_labels}, {model_label}"),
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
