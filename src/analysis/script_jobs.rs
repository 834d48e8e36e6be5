//! The jobs that a script ran as, and the advice about them.

use anyhow::{Result, bail};

use super::inspect::Inspection;
use crate::audit;
use crate::launcher::{self, Role};
use crate::model::{Action, Advice, Caveat, Finding, Request, Timestamp, Week, text};
use crate::scheduler::{self, Cluster, Query};
use crate::script::Script;

/// A run of the script's name.
#[derive(Clone)]
pub struct ScriptJob {
    pub id: String,
    pub request: Request,
    /// The name of the file that it was submitted as, where the records show that.
    pub script_file: Option<String>,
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
                let (id, request) = (job.full_id().into(), (*job.request).clone());
                let script_file = scheduler::script_file(job).map(str::to_owned);
                best = Some(Self { id, request, script_file, end: job.end, week, is_as_written });
            }
            Ok(())
        })?;
        // Advice from part of the records could be below a peak in the rest.
        match records.failures.first() {
            Some(failure) => bail!("{failure}"),
            None => Ok(best),
        }
    }

    pub fn rank(&self) -> (Week, bool, Timestamp) {
        (self.week, self.is_as_written, self.end)
    }

    /// The findings on its family, as `job` shows them, with the one to act on first.
    pub fn findings(
        &self,
        cluster: &Cluster,
        query: &Query,
        settings: &audit::Settings,
        now: Timestamp,
    ) -> Result<Vec<Finding>> {
        let mut found = Inspection::default();
        let period = cluster.calendar.period(self.week, self.week);
        found.read_job(
            cluster,
            &Query { period, job: Some(self.id.clone()), ..query.clone() },
            settings,
            now,
        )?;

        if found.is_outgrown() {
            bail!(
                "later runs of its name needed more than job {} did, so it is no guide. Leave out --job",
                text::printable(&self.id)
            );
        }
        let mut findings: Vec<_> = found.findings_on_own_merits().cloned().collect();
        findings.retain(|finding| match finding.caveat {
            // A guess at node sizes can only overstate the waste. The edit is as safe as any.
            Some(caveat) => caveat == Caveat::ShareAssumed,
            None => finding.action >= Action::Mention,
        });
        let lacks_an_edit =
            |finding: &Finding| !finding.advice.first().is_some_and(is_for_directives);
        findings.sort_by(|a, b| {
            lacks_an_edit(a).cmp(&lacks_an_edit(b)).then(Finding::worst_first(a, b))
        });
        Ok(findings)
    }
}

/// Whether directives alone can carry it out. A loop over tasks takes a change to the commands.
pub fn is_for_directives(advice: &Advice) -> bool {
    !advice.edit.is_empty() && advice.edit.bundle.is_none()
}
