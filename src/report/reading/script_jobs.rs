//! The jobs that a script ran as, and the advice about them.

use anyhow::{Result, bail};

use super::asking::Asking;
use super::inspect::script_of;
use crate::launcher::Role;
use crate::model::{Request, ScriptId, Timestamp, Week};
use crate::records::Query;
use crate::scheduler::Cluster;
use crate::script::Script;
use crate::tally::stem_of;
use crate::{launcher, model, scheduler};

/// A run of the script's name.
#[derive(Clone)]
pub struct ScriptJob {
    pub id: String,
    pub request: Request,
    /// The name of the file that it was submitted as, where the records show that.
    pub script_file: Option<String>,
    user: String,
    cluster: String,
    script: ScriptId,
    end: Timestamp,
    week: Week,
    /// The script, as it is now, asks for what it held.
    pub is_as_written: bool,
}

impl ScriptJob {
    /// The run to go by: of the last week in which any ended, and if possible one that asked for what
    /// the script does. With an id in the query, its name does not matter.
    pub fn find(script: &Script, cluster: &Cluster, query: &Query) -> Result<Option<Self>> {
        let mut best: Option<Self> = None;
        let mut checked = foldhash::HashMap::default();
        let records = cluster.read(query, &mut |job| {
            let by_a_tool =
                launcher::recognise(job).is_some_and(|(by, _)| by.role() != Role::Plain);
            if by_a_tool || !(query.job.is_some() || script.names(job)) {
                return Ok(());
            }

            let is_as_written = *checked
                .entry(job.request.fingerprint())
                .or_insert_with(|| script.asks_for(&job.request).is_ok());
            let week = cluster.calendar.week_of(job.end);
            if best.as_ref().is_none_or(|best| best.rank() < (week, is_as_written, job.end)) {
                best = Some(Self {
                    id: job.full_id().into(),
                    request: (*job.request).clone(),
                    script_file: scheduler::script_file(job).map(str::to_owned),
                    user: job.user.to_owned(),
                    cluster: cluster.name_for(job).to_owned(),
                    script: ScriptId::new(
                        stem_of(job, &mut String::new()),
                        job.partition,
                        &job.request,
                    ),
                    end: job.end,
                    week,
                    is_as_written,
                });
            }
            Ok(())
        })?;
        // Advice from part of the records could be below a peak in the rest.
        match records.failures.first() {
            Some(failure) => bail!("{failure}"),
            None => Ok(best),
        }
    }

    /// The same among published answers, with the answer.
    pub fn among(script: &Script, answers: &[model::Script]) -> Option<(Self, model::Script)> {
        let own_job = model::Job { name: script.job_name().into(), ..Default::default() };
        let stem = stem_of(&own_job, &mut String::new()).to_owned();
        let has_its_name = |answer: &&model::Script| {
            let job = model::Job {
                name: answer.name.as_str().into(),
                request: answer.request.clone().into(),
                ..Default::default()
            };
            let has_its_stem = answer.id.stem == stem && stem != model::ANY_NAME;
            launcher::role_of(&answer.id.stem) == Role::Plain
                && (has_its_stem || script.names(&job))
        };
        let own = answers.iter().filter(has_its_name).map(|it| (Self::of_answer(script, it), it));
        own.max_by_key(|(job, _)| job.rank()).map(|(job, answer)| (job, answer.clone()))
    }

    /// A run that a published answer rests on.
    pub fn of_answer(script: &Script, answer: &model::Script) -> Self {
        let request = match answer.answer.edit() {
            Some(edit) => script.with_its_time_limit(&answer.request, edit),
            None => answer.request.clone(),
        };
        Self {
            id: answer.example.clone(),
            is_as_written: script.asks_for(&request).is_ok(),
            request,
            script_file: None,
            user: String::new(),
            cluster: answer.cluster.clone(),
            script: answer.id.clone(),
            end: 0,
            week: answer.last_week,
        }
    }

    pub fn rank(&self) -> (Week, bool, Timestamp) {
        (self.week, self.is_as_written, self.end)
    }

    /// The answer for its script, as `job` shows it.
    pub fn standing(&self, asking: Asking) -> Result<Option<model::Script>> {
        let all = asking.scripts(&self.user, self.end)?;
        Ok(script_of(&all, &self.cluster, &self.script).cloned())
    }
}
