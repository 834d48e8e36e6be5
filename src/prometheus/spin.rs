//! GPUs that read 100% and do nothing.
//!
//! The usual reading says only that some kernel ran, and one that waits for another rank runs for
//! good. Such a GPU moves no memory, uses no tensor core, and draws a steady, low power.

use std::collections::BTreeMap;

use anyhow::Result;

use super::queries::Queries;
use super::server::{Gpu, Point, Readings, Server};
use crate::model::{Period, Timestamp};

/// In percent, as is the next.
const FULL_USE: f32 = 98.0;
const NO_ACTIVITY: f64 = 2.0;
/// A larger figure is a blank one.
const MOST_WATTS: f64 = 5000.0;
/// Power is steady while its least is this part of its most, and low under this part of what its
/// kind of GPU was seen to draw.
const STEADY: f64 = 0.9;
const LOW: f64 = 0.5;
/// Low for any card that has tensor cores to report on, but for the smallest.
const LOW_WATTS: f64 = 150.0;

/// What else was read of one GPU in one step.
#[derive(Clone, Copy, Default)]
struct Signs {
    tensor_activity: Option<f64>,
    memory_activity: Option<f64>,
    least_watts: Option<f64>,
    most_watts: Option<f64>,
}

impl Signs {
    fn show_no_work(&self, most_watts_of_its_kind: f64) -> bool {
        let activities = [self.tensor_activity, self.memory_activity];
        if activities.iter().flatten().any(|percent| *percent >= NO_ACTIVITY) {
            return false;
        }
        // Much work uses no tensor core, or hardly any memory. Few programs do without both.
        let has_both = activities.iter().all(Option::is_some);
        let Some((least, most)) = self.least_watts.zip(self.most_watts) else { return has_both };
        let is_low = most < most_watts_of_its_kind * LOW || (has_both && most < LOW_WATTS);
        least >= most * STEADY && is_low
    }
}

fn is_full(point: &Point) -> bool {
    point.sum >= FULL_USE * point.count
}

/// Asks nothing unless some GPU was at full use for a whole step. If the server fails, nothing is
/// marked, and the readings stand.
pub fn mark(server: &Server, queries: &Queries, period: Period, readings: &mut Readings) {
    let mut points = readings.jobs.values().flat_map(BTreeMap::values).flat_map(BTreeMap::values);
    if !points.any(is_full) {
        return;
    }
    let signs = match signs(server, queries, period) {
        Ok(signs) => signs,
        Err(error) => {
            return tracing::warn!("no power or activity of GPUs could be had: {error:#}");
        }
    };

    let mut most_watts = BTreeMap::<&str, f64>::new();
    for ((_, gpu), steps) in &signs {
        let most = most_watts.entry(&gpu.kind).or_default();
        *most = steps.values().filter_map(|step| step.most_watts).fold(*most, f64::max);
    }
    for ((job, gpu), steps) in &signs {
        let Some(points) = readings.jobs.get_mut(job).and_then(|gpus| gpus.get_mut(gpu)) else {
            continue;
        };
        let of_its_kind = most_watts.get(gpu.kind.as_str()).copied().unwrap_or_default();
        for (time, point) in points.iter_mut().filter(|(_, point)| is_full(point)) {
            point.is_spinning = steps.get(time).is_some_and(|step| step.show_no_work(of_its_kind));
        }
    }
}

type SignsByGpu = BTreeMap<(String, Gpu), BTreeMap<Timestamp, Signs>>;

fn signs(server: &Server, queries: &Queries, period: Period) -> Result<SignsByGpu> {
    let preset = queries.settings.preset();
    let mut all = SignsByGpu::new();
    let mut add = |which, metrics, most: f64, place: fn(&mut Signs) -> &mut Option<f64>| {
        let Some(query) = queries.extreme(which, metrics) else { return Ok(()) };
        server.each_series(&query, period, queries.step, |job, gpu, values| {
            let steps = all.entry((job, gpu)).or_default();
            for (time, value) in values.iter().filter(|(_, value)| (0.0..=most).contains(value)) {
                *place(steps.entry(*time).or_default()) = Some(*value);
            }
        })
    };
    add("max", preset.tensor_activity, 100.01, |signs| &mut signs.tensor_activity)?;
    add("max", preset.memory_activity, 100.01, |signs| &mut signs.memory_activity)?;
    add("min", preset.power, MOST_WATTS, |signs| &mut signs.least_watts)?;
    add("max", preset.power, MOST_WATTS, |signs| &mut signs.most_watts)?;
    Ok(all)
}

/// Whether a job's GPUs were stuck in one step. The rank that the others wait for may read zero.
pub fn are_stuck<'p>(points: impl Iterator<Item = Option<&'p Point>> + Clone) -> bool {
    points.clone().all(|point| point.is_some_and(|point| point.is_spinning || point.sum == 0.0))
        && points.flatten().any(|point| point.is_spinning)
}

#[test]
fn work_of_any_kind_is_no_spin() {
    let signs = |tensor_activity, memory_activity, watts: Option<[f64; 2]>| Signs {
        tensor_activity,
        memory_activity,
        least_watts: watts.map(|watts| watts[0]),
        most_watts: watts.map(|watts| watts[1]),
    };
    for (name, signs, is_a_spin) in [
        ("a deadlock", signs(Some(0.0), Some(0.1), Some([88.0, 92.0])), true),
        ("one with power alone", signs(None, None, Some([88.0, 92.0])), true),
        ("one with no power", signs(Some(0.0), Some(0.1), None), true),
        ("training", signs(Some(45.0), Some(30.0), Some([88.0, 92.0])), false),
        ("a stencil", signs(Some(0.0), Some(70.0), Some([150.0, 155.0])), false),
        ("arithmetic in registers", signs(Some(0.0), Some(0.5), Some([380.0, 390.0])), false),
        ("bursts", signs(None, None, Some([70.0, 160.0])), false),
        ("no tensor cores in use", signs(Some(0.0), None, None), false),
    ] {
        assert_eq!(signs.show_no_work(400.0), is_a_spin, "{name}");
    }
}
