//! What a site charges, to put money beside waste.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Job, Totals, Unit, text};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Prices {
    pub currency: String,
    pub core_hour: Option<f64>,
    pub gib_hour: Option<f64>,
    pub gpu_hour: Option<f64>,
    pub node_hour: Option<NodePrices>,
}

/// A price per node-hour for each value of a site resource, such as a cloud instance type.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NodePrices {
    pub resource: String,
    pub values: BTreeMap<String, f64>,
}

impl Prices {
    pub fn are_set(&self) -> bool {
        self.all().next().is_some()
    }

    pub fn all(&self) -> impl Iterator<Item = f64> {
        let by_node = self.node_hour.iter().flat_map(|nodes| nodes.values.values().copied());
        [self.core_hour, self.gib_hour, self.gpu_hour].into_iter().flatten().chain(by_node)
    }

    pub fn per(&self, unit: Unit) -> Option<f64> {
        match unit {
            Unit::CoreHours => self.core_hour,
            Unit::GibHours => self.gib_hour,
            Unit::GpuHours => self.gpu_hour,
            Unit::Jobs | Unit::UnitHours => None,
        }
    }

    /// What a run's nodes cost for an hour, if they are priced whole. That price replaces the others.
    #[inline(always)]
    pub fn of_nodes(&self, job: &Job) -> Option<f64> {
        let prices = self.node_hour.as_ref()?;
        let price = prices.values.get(&job.resource_value(&prices.resource)?.to_string())?;
        Some(price * f64::from(job.request.node_count()))
    }

    pub fn of_hours(&self, core_hours: f64, gib_hours: f64, gpu_hours: f64) -> f64 {
        self.core_hour.unwrap_or(0.0) * core_hours
            + self.gib_hour.unwrap_or(0.0) * gib_hours
            + self.gpu_hour.unwrap_or(0.0) * gpu_hours
    }

    /// Puts those with the most unused first. GPUs count even where they have no price.
    pub fn rank(&self, rows: &mut [(String, Totals)]) {
        let worth = |totals: &Totals| match (self.core_hour, self.gpu_hour) {
            _ if self.node_hour.is_some() => totals.unused_cost,
            (Some(_), Some(_)) => totals.unused_cost,
            (Some(core), None) => {
                totals.unused_cost + totals.idle_gpu_hours() * Totals::CORES_TO_A_GPU * core
            }
            (None, _) => 0.0,
        };
        rows.sort_by(|(_, a), (_, b)| {
            worth(b).total_cmp(&worth(a)).then(b.idleness().total_cmp(&a.idleness()))
        });
    }

    /// `1,234 EUR`, with cents below a hundred.
    pub fn show(&self, money: f64) -> String {
        let figure = if money < 100.0 { format!("{money:.2}") } else { text::amount(money) };
        format!("{figure} {}", self.currency).trim_end().to_owned()
    }
}
