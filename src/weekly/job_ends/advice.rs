//! What a report says beyond its figures, and to whom.

use std::cell::OnceCell;
use std::sync::Arc;

use anyhow::Result;

use super::answers::Answers;
use super::records::{Found, Records};
use crate::audit;
use crate::config::Config;
use crate::model::{
    Edit, NotJudged, Observed, Script, Setback, Shortage, SiteFacts, State, StepBounds, Submitted,
};
use crate::report::mail::job_end::{Counsel, Death};
use crate::report::published::still_holds;
use crate::report::reading::asking::Asking;
use crate::report::reading::inspect::{JobRecord, script_of};
use crate::scheduler::Cluster;
use crate::store::Store;
use crate::weekly::spared::{Spared, Work};

/// The rule whose advice a figure to resubmit with is.
const LOST_WORK: &str = "lost-work";
/// Only an exemption from all rules covers one of this name.
const EVERY_RULE: &str = "";
/// With fewer cores busy, and no busy GPU, a run that timed out had hung.
const BUSY_CORES: f64 = 0.5;

/// For one cluster.
pub struct Adviser<'a> {
    cluster: &'a Cluster,
    answers: Answers<'a>,
    site: OnceCell<SiteFacts>,
    spared: Spared,
}

impl<'a> Adviser<'a> {
    pub fn new(
        asking: Asking<'a>,
        records: &Records,
        config: &Config,
        store: &Store,
    ) -> Result<Self> {
        Ok(Self {
            cluster: asking.cluster,
            answers: Answers::new(asking, records, config),
            site: OnceCell::new(),
            spared: Spared::new(store, asking.cluster.calendar.week_of(asking.now))?,
        })
    }

    /// On the runs of one job or array.
    pub fn counsel(&self, runs: &[&Found]) -> Counsel {
        let started = runs.iter().filter(|run| run.record.state != State::NeverStarted);
        let worst = started.max_by_key(|run| {
            let lacked = shortage(&run.record);
            (lacked == Some(Shortage::Memory), lacked.is_some(), run.request.memory, run.record.end)
        });
        let Some(run) = worst else { return Counsel::Nothing };
        let job = &run.record;
        let [user, account, name] =
            [&job.user, &job.account, &job.name].map(|it| it.as_deref().unwrap_or_default());
        let work = Work { cluster: &job.cluster, user, account, name };
        let is_exempt = |rule: &str| self.spared.is_exempt(&work, rule);
        if self.spared.waits(user) || is_exempt(EVERY_RULE) {
            return Counsel::Nothing;
        }

        let scripts = self.answers.answers_of(user);
        let script = script_of(&scripts, &job.cluster, &run.script)
            .filter(|script| !script.reasons.iter().any(|reason| is_exempt(&reason.rule)));
        let holds = |script: &Script| {
            runs.iter().any(|run| run.request.size() == script.request.size())
                && still_holds(script, runs.iter().map(|run| &run.record))
        };
        match (self.death(run, runs, script), script) {
            (Some(_), _) if is_exempt(LOST_WORK) => Counsel::Nothing,
            (Some(death), _) => Counsel::Died(death),
            (None, Some(script)) if script.is_to_do() && holds(script) => {
                Counsel::Answer(Box::new(script.clone()))
            }
            (None, _) => Counsel::Nothing,
        }
    }

    fn death(&self, run: &Found, all: &[&Found], script: Option<&Script>) -> Option<Death> {
        let job = &run.record;
        if job.not_judged == Some(NotJudged::StepOutOfMemory) {
            return Some(Death::StepOutOfMemory);
        }
        let Some(lacked) = shortage(job) else {
            return (job.state == State::Timeout).then_some(Death::Hung);
        };
        let alike = all.iter().filter(|other| shortage(&other.record) == Some(lacked));
        Some(Death::RanShort {
            ids: alike.map(|other| other.record.id.clone()).collect(),
            is_certain: job.state != State::Failed,
            setback: Box::new(self.setback(run, lacked, script)),
        })
    }

    fn setback(&self, run: &Found, shortage: Shortage, script: Option<&Script>) -> Setback {
        let Found { record: job, request, .. } = run;
        let [partition, qos, account, user, name] =
            [&job.partition, &job.qos, &job.account, &job.user, &job.name]
                .map(|it| it.as_deref().unwrap_or_default());
        let site = self.site.get_or_init(|| SiteFacts {
            listed: Arc::new(self.cluster.with_policies(None, &mut Default::default())),
            seen: Observed::default(),
        });
        let limits = site.limits(Submitted { partition, qos, account, user }, &[request.size()]);

        // The script's answer knows its other runs. It will not do if it dates from before this one.
        let standing = script.and_then(|script| script.answer.edit()).filter(|it| match shortage {
            Shortage::Memory => it.memory > request.memory,
            Shortage::Time => it.time_limit > request.time_limit,
        });
        let doubled = || audit::edit_to_resubmit(shortage, request, run.placement, &limits);
        let is_only_more = |edit: &&Edit| {
            edit.cores.is_none_or(|cores| cores >= request.cores)
                && edit.memory.is_none_or(|memory| Some(memory) >= request.memory)
                && edit.bundle.is_none()
                && !edit.changes_gpus()
        };
        Setback {
            family: job.family.clone(),
            name: name.to_owned(),
            example: Some(job.id.clone()),
            shortage,
            request: request.clone(),
            edit: standing.filter(is_only_more).cloned().unwrap_or_else(doubled),
            bounds: StepBounds {
                longest_time_limit: limits.longest_for(request.cores),
                most_memory: limits.most_memory_on(request.node_count()),
                namesakes: Vec::new(),
            },
        }
    }
}

fn shortage(job: &JobRecord) -> Option<Shortage> {
    let was_busy = job.cpu_s.is_none_or(|cpu| cpu >= BUSY_CORES * job.elapsed_s.as_f64());
    // A killed job may lose its CPU time, and GPUs that were not measured may have been at work.
    let may_have_worked = was_busy
        || job.not_judged.is_some()
        || (job.gpus > Some(0) && job.gpu_util.is_none_or(|used| used >= audit::BUSY_GPU));
    match job.state {
        _ if job.ran_out_of_memory => Some(Shortage::Memory),
        State::Timeout if may_have_worked => Some(Shortage::Time),
        _ => None,
    }
}
