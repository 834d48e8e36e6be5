//! Who gets no advice unasked: the exempt, and those whom the trial has drawn to wait.

use anyhow::Result;

use crate::followup::still_waits;
use crate::model::{Draw, Exemption, Script, Week};
use crate::store::Store;

pub struct Spared {
    exemptions: Vec<Exemption>,
    draws: Vec<Draw>,
    week: Week,
}

/// Whose work it is, and where it runs.
pub struct Work<'a> {
    pub cluster: &'a str,
    pub user: &'a str,
    pub account: &'a str,
    pub name: &'a str,
}

impl Spared {
    pub fn new(store: &Store, week: Week) -> Result<Self> {
        Ok(Self { exemptions: store.exemptions()?, draws: store.draws()?, week })
    }

    /// A wait ends with the weekly run, which is about the week before.
    pub fn waits(&self, user: &str) -> bool {
        still_waits(&self.draws, user, self.week - 1)
    }

    pub fn is_exempt(&self, work: &Work, rule: &str) -> bool {
        self.exemptions.iter().any(|one| {
            one.holds_in(self.week, work.cluster, rule)
                && one.jobs.has_user(work.user)
                && one.jobs.has_account(work.account)
                && one.jobs.has_name(work.name)
        })
    }

    /// The job names and the accounts that exempt some of a script's submissions.
    pub fn narrowly(&self, user: &str, script: &Script) -> Vec<(Option<String>, Option<String>)> {
        let applies = |one: &&Exemption| {
            let mut rules = script.reasons.iter().map(|reason| &reason.rule);
            one.jobs.has_user(user) && rules.any(|it| one.holds_in(self.week, &script.cluster, it))
        };
        let scopes = self.exemptions.iter().filter(applies).map(|one| &one.jobs);
        scopes
            .map(|it| (it.job_name.as_ref().map(ToString::to_string), it.account.clone()))
            .collect()
    }

    /// Whether the answer for a script is kept from its owner until they ask.
    pub fn covers(&self, user: &str, script: &Script) -> bool {
        let (cluster, name) = (&script.cluster, &script.name);
        self.waits(user)
            || script.reasons.iter().any(|reason| {
                self.is_exempt(
                    &Work { cluster, user, account: &reason.account, name },
                    &reason.rule,
                )
            })
    }
}
