//! The records of the jobs that Slurm says have ended.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::model::{Placement, Request, ScriptId, State, Timestamp};
use crate::report::reading::asking::Asking;
use crate::report::reading::inspect::JobRecord;
use crate::store::spool::Notice;
use crate::tally::Run;

/// For so many seconds a record is waited for.
pub const LONGEST_WAIT: i64 = 600;
/// The steps of a job that was killed report their usage a little after its end.
const WAIT_FOR_USAGE: i64 = 90;
/// A job that ended so long before its mail is an earlier one with the same number.
const ANOTHER_JOB: i64 = 86_400;

pub struct Found {
    pub record: JobRecord,
    pub script: ScriptId,
    pub request: Request,
    pub placement: Option<Placement>,
}

/// The latest run under each id.
#[derive(Default)]
pub struct Records(BTreeMap<String, Found>);

pub enum Progress<'r> {
    Waiting,
    /// The runs to report on. With none, there is nothing to add to Slurm's words.
    Ready(Vec<&'r Found>),
}

impl Records {
    /// Those that the query names.
    pub fn read(Asking { cluster, query, settings, .. }: Asking) -> Result<Self> {
        let (scheme, mut all) = (settings.scheme(), BTreeMap::<_, Found>::new());
        cluster.read(query, &mut |job| {
            let run = Run::of(job, &cluster.site.inventory, &scheme);
            let record = JobRecord::new(cluster.name_for(job), &run);
            let order = |it: &JobRecord| (it.submit, it.end.is_none(), it.end);
            if all.get(&record.id).is_none_or(|known| order(&known.record) <= order(&record)) {
                let script = ScriptId::new(&record.family, job.partition, &job.request);
                let (request, placement) = ((*job.request).clone(), run.placement);
                all.insert(record.id.clone(), Found { record, script, request, placement });
            }
            Ok(())
        })?;
        Ok(Self(all))
    }

    pub fn by_user(&self) -> BTreeMap<&str, Vec<&JobRecord>> {
        let mut all = BTreeMap::<_, Vec<_>>::new();
        for Found { record, .. } in self.0.values() {
            all.entry(record.user.as_deref().unwrap_or_default()).or_default().push(record);
        }
        all
    }

    pub fn about(&self, notice: &Notice, now: Timestamp) -> Progress<'_> {
        let Some(id) = notice.ended.map(|ended| ended.id()) else {
            return Progress::Ready(Vec::new());
        };
        let parts = ["_", "+"].into_iter().flat_map(|sign| {
            self.0.range(format!("{id}{sign}")..format!("{id}{sign}~")).map(|(_, found)| found)
        });
        let mut runs: Vec<_> = self.0.get(&id).into_iter().chain(parts).collect();
        runs.retain(|run| run.record.user == notice.user);

        let goes_on = |run: &&Found| {
            use State::{Pending, Requeued, Resized, Running};
            matches!(run.record.state, Pending | Running | Requeued | Resized)
        };
        let is_recent = |run: &&Found| {
            run.record.end.is_none_or(|end| end > notice.at.saturating_sub(ANOTHER_JOB))
        };
        let waited = now.abs_diff(notice.at);
        let wait_up_to = |seconds: i64, runs| match waited < seconds.unsigned_abs() {
            true => Progress::Waiting,
            false => Progress::Ready(runs),
        };
        if !runs.iter().any(is_recent) || runs.iter().any(goes_on) {
            return wait_up_to(LONGEST_WAIT, Vec::new());
        }

        if runs.iter().all(|run| run.record.state == State::NeverStarted) {
            return Progress::Ready(Vec::new());
        }
        let lacks_usage = |run: &&Found| {
            !matches!(run.record.state, State::Completed | State::NeverStarted)
                && run.record.mem_peak_bytes.is_none()
        };
        wait_up_to(if runs.iter().any(lacks_usage) { WAIT_FOR_USAGE } else { 0 }, runs)
    }
}
