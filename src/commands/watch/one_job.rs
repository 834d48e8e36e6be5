//! What `watch` makes of a running job, for someone who asks about it.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::commands::Context;
use crate::model::{IdleJob, RunningJob};
use crate::scheduler::{Asking, ClusterSettings};
use crate::watch::Samples;
use crate::{prometheus, watch};

/// An answer is worth more without this than late.
const PATIENCE: Duration = Duration::from_secs(15);
/// Each question goes to every node of a job.
const MOST_SAMPLED: usize = 100;

#[derive(Default)]
pub struct Looked {
    pub jobs: Vec<RunningJob>,
    /// However little they have wasted.
    pub idle: Vec<IdleJob>,
}

/// It changes nothing. The samples of `watch` are used by those who can read its database.
pub fn look_at(
    is_wanted: impl Fn(&str) -> bool,
    cluster: &ClusterSettings,
    context: &Context,
) -> Result<Looked> {
    let (config, now) = (&context.config, context.now);
    let settings = watch::Settings { min_waste: 0.0, ..config.watch.clone() };
    let queue = cluster.queue()?;
    let asking = Asking {
        settings: cluster,
        calendar: &config.calendar,
        now,
        deadline: Instant::now() + PATIENCE,
    };

    let mut jobs = queue.running(&asking)?;
    jobs.retain(|job| is_wanted(&job.id));
    let mut asked =
        Vec::from_iter(jobs.iter_mut().filter(|job| !job.is_suspended).take(MOST_SAMPLED));
    // A job's owner needs no sudo rule, and has none.
    let as_oneself = ClusterSettings { sstat: None, ..cluster.clone() };
    if let Err(error) = queue.sample(&Asking { settings: &as_oneself, ..asking }, &mut asked) {
        tracing::debug!("no sample: {error:#}");
    }
    if let Some(server) = &cluster.prometheus {
        let (window, back) = (settings.idle_for, config.watch.look_back());
        if let Err(error) = prometheus::add_gpu_readings(
            server,
            &mut asked,
            window,
            back,
            asking.now,
            asking.deadline,
        ) {
            tracing::info!("no readings of its GPUs: {error:#}");
        }
    }

    let stored =
        context.store_if_any().ok().flatten().and_then(|store| store.samples(&cluster.name).ok());
    let earlier: Samples = stored.unwrap_or_default();
    let idle = asked
        .iter()
        .filter_map(|job| watch::judge_one(&cluster.name, job, &earlier, &settings))
        .collect();
    Ok(Looked { jobs, idle })
}
