//! What the queue adds about a job that is still running.

use crate::commands::sources::Sources;
use crate::commands::{Context, watch};
use crate::model::{History, Script, State};
use crate::records::Query;
use crate::report::published::still_holds;
use crate::report::reading::inspect::{Inspection, JobRecord, OwnJob};
use crate::report::reading::job_record::has_the_id;
use crate::report::reading::running::record_of;
use crate::scheduler::Cluster;

/// In cores, on average: far above what `watch` calls idle.
const AT_WORK: f64 = 0.1;

/// The figures so far show that most running jobs are at work, and then the queue need not be asked.
/// They do not show a job that has stopped, which only the samples in the database can.
pub fn may_be_idle(job: &JobRecord, context: &Context) -> bool {
    let has_samples = || context.store_if_any().is_ok_and(|store| store.is_some());
    let has_worked = job.busy_cores().is_some_and(|busy| busy >= AT_WORK);
    job.state == State::Running && (job.gpus > Some(0) || !has_worked || has_samples())
}

pub fn add_what_watch_sees(found: &mut Inspection, id: &str, cluster: &Cluster, context: &Context) {
    let is_wanted = |running: &str| {
        has_the_id(running, id) || found.jobs.iter().any(|job| job.record.id == running)
    };
    let looked = match watch::look_at(is_wanted, &cluster.settings, context) {
        Ok(looked) => looked,
        Err(error) => return tracing::debug!("running jobs could not be listed: {error:#}"),
    };
    for running in &looked.jobs {
        match found.jobs.iter_mut().rfind(|job| job.record.id == running.id) {
            Some(job) => job.record.gpu_util = running.gpu_use.or(job.record.gpu_util),
            None if cluster.settings.is_live() => {}
            None => found.jobs.push(OwnJob {
                record: record_of(running, cluster),
                idleness: 0.0,
                idle_core_hours: 0.0,
                idle_gpu_hours: None,
            }),
        }
    }
    found.idle = looked.idle.into_iter().next();
}

/// For a job that only the queue has. That does not show its memory, so only one script may fit it.
/// With no `query`, the records are closed.
pub fn add_its_answer(
    found: &mut Inspection,
    cluster: &Cluster,
    query: Option<&Query>,
    sources: &Sources,
    context: &Context,
) {
    let Some(OwnJob { record: job, .. }) = found.jobs.first() else { return };
    let user = job.user.as_deref().unwrap_or_default();
    let own = sources.published.as_ref().filter(|own| own.user == user);
    let date = own.and_then(|own| own.recent_date(&cluster.settings.name, context.now));

    let mut scripts = match (own.filter(|_| date.is_some()), query) {
        (Some(own), _) => own.scripts().to_vec(),
        (None, Some(query)) => {
            let since = context.now - i64::from(History::WEEKS - 1) * 7 * 86_400;
            sources.asking(cluster, query).scripts(user, since).unwrap_or_default()
        }
        (None, None) => return,
    };
    scripts.retain(|it: &Script| !it.is_replaced && job.is_of(&it.cluster, &it.id));
    if matches!(&scripts[..], [only] if still_holds(only, [job])) {
        (found.scripts, found.published_at) = (scripts, date);
    }
}
