//! Has messages worded, and queues them for whoever should get them.

use anyhow::Result;
use lettre::Address;

use super::{Audited, Outcome, Run};
use crate::analysis::digest::{self, Digest};
use crate::followup::{self, Delivery};
use crate::mail;
use crate::model::{Advised, Audience, Decision, Finding, Kind, Message, Week};
use crate::notice::{self, Occasion};
use crate::store::{NewMessage, Store};

/// A setback older than this is no longer news.
const WEEKS_TO_TELL: i32 = 12;

pub struct Letters<'r> {
    pub run: &'r Run<'r>,
    pub store: &'r Store,
}

fn finding_for<'a>(decision: &Decision, audited: &'a [Audited]) -> Option<&'a Finding> {
    let user_weeks = &audited.iter().find(|one| one.row.cluster == decision.cluster)?.user_weeks;
    let own = &user_weeks[user_weeks.binary_search_by(|own| own.user.cmp(&decision.user)).ok()?];
    own.findings.iter().find(|finding| finding.rule == decision.rule)
}

impl Letters<'_> {
    /// Queues a message for `to`, or for whoever takes its place in a rehearsal. `word` is given
    /// the preface that says so.
    fn post(
        &self,
        new: NewMessage,
        to: &Address,
        word: impl Fn(Option<&str>) -> Result<Message>,
    ) -> Result<Option<i64>> {
        let (config, options) = (self.run.config, &self.run.options);
        let delivery = config.mail.delivery();
        let redirect = config
            .mail
            .redirect_to
            .as_ref()
            .filter(|_| delivery == Delivery::Rehearsal && new.audience != Audience::Admin);
        // Trials are kept apart from the real thing, and each is made once unless forced.
        let trial = (delivery != Delivery::Live).then(|| {
            format!(
                "{delivery}:{to}:{}",
                new.topic.map_or(
                    format!("{}:{}:{}", new.week, new.audience, new.user.unwrap_or("")),
                    str::to_owned
                )
            )
        });
        let topic =
            if trial.is_some() { trial.as_deref().filter(|_| !options.force) } else { new.topic };
        let mut new = NewMessage { topic, ..new };
        let id = if let Some(redirect) = redirect {
            let whom = new
                .user
                .filter(|_| new.audience == Audience::User)
                .map_or(to.to_string(), |user| format!("{user} <{to}>"));
            let mut message = word(Some(&format!(
                "Rehearsal: this would have gone to {}.",
                crate::model::text::printable(&whom)
            )))?;
            message.subject = format!("[rehearsal for {to}] {}", message.subject);
            new.audience = Audience::Rehearsal;
            mail::queue(self.store, &config.mail, &new, &redirect.0.email, &message, options.now)?
        } else {
            mail::queue(self.store, &config.mail, &new, to, &word(None)?, options.now)?
        };
        if let Some(id) = id.filter(|_| delivery == Delivery::Preview && !options.dry_run) {
            mail::preview(self.store, &config.state_dir, id, options.now)?;
        }
        Ok(id)
    }

    /// The one message that a user's decisions call for, if any, and then its copies.
    pub fn to_user(
        &self,
        week: Week,
        decisions: &[Decision],
        audited: &[Audited],
    ) -> Result<Vec<i64>> {
        let Some(kind) = followup::kind_of(decisions) else { return Ok(Vec::new()) };
        let (store, user, wording) =
            (self.store, decisions[0].user.as_str(), self.run.config.wording(self.run.templates));
        let to = self.run.directory.find(user).map_err(anyhow::Error::msg)?;
        let items: Vec<_> = decisions
            .iter()
            .filter(|d| d.writes.is_some())
            .map(|d| (d, finding_for(d, audited)))
            .collect();
        let mut rules: Vec<_> = items.iter().map(|(decision, _)| decision.rule.as_str()).collect();
        rules.sort_unstable();
        rules.dedup();
        let last_chances = items
            .iter()
            .filter(|(decision, _)| decision.writes == Some(Kind::Final))
            .filter_map(|(_, finding)| *finding);
        let mut owners: Vec<_> = last_chances
            .flat_map(|finding| self.run.owners.of(&finding.account))
            .filter(|owner| **owner != to)
            .collect();
        owners.sort();
        owners.dedup();
        let setbacks = store.untold_setbacks(user, week - WEEKS_TO_TELL)?;
        let owner_names: Vec<_> = owners.iter().map(ToString::to_string).collect();
        let occasion =
            Occasion { user, week, kind, items, setbacks: &setbacks, owners: &owner_names };

        let new = |audience, copy_of| NewMessage {
            audience,
            user: Some(user),
            week,
            kind,
            rules: &rules,
            topic: None,
            copy_of,
        };
        let Some(id) = self
            .post(new(Audience::User, None), &to, |preface| wording.to_user(&occasion, preface))?
        else {
            return Ok(Vec::new());
        };
        if self.run.config.mail.delivery() == Delivery::Live {
            self.remember_advice(id, &occasion)?;
        }
        let mut queued = vec![id];
        for owner in owners {
            let copy = |preface: Option<&str>| {
                let own = format!(
                    "A copy for you as the owner of the account that {} uses.",
                    crate::model::text::printable(user)
                );
                let message = wording.to_user(
                    &occasion,
                    Some(&preface.map_or(own.clone(), |rehearsal| format!("{rehearsal} {own}"))),
                )?;
                Ok(Message { subject: format!("Copy: {}", message.subject), ..message })
            };
            queued.extend(self.post(new(Audience::Owner, Some(id)), owner, copy)?);
        }
        Ok(queued)
    }

    fn remember_advice(&self, message: i64, occasion: &Occasion) -> Result<()> {
        let findings = occasion.items.iter().filter_map(|(_, finding)| *finding);
        let shown = findings.flat_map(|finding| {
            finding
                .advice
                .iter()
                .take(notice::FAMILIES_IN_A_MESSAGE)
                .map(|advice| (&finding.cluster, &advice.family, &advice.change))
        });
        let raised = occasion
            .setbacks
            .iter()
            .map(|(cluster, setback)| (cluster, &setback.family, &setback.change));
        for (cluster, stem, change) in shown.chain(raised) {
            Advised::new(stem, occasion.week, change)
                .map_or(Ok(()), |advised| self.store.record_advice(message, cluster, &advised))?;
        }
        occasion.setbacks.iter().try_for_each(|(cluster, setback)| {
            self.store.tell_setback(message, occasion.user, cluster, &setback.family)
        })
    }

    /// The digest of any week that has had none, word of what failed, and owners' summaries.
    pub fn to_administrators(&self, outcome: &mut Outcome) -> Result<()> {
        let (store, config, options) = (self.store, self.run.config, &self.run.options);
        let wording = config.wording(self.run.templates);
        let mut tell = |kind, week, topic: String, message: &Message| {
            let new = || NewMessage {
                audience: Audience::Admin,
                user: None,
                week,
                kind,
                rules: &[],
                topic: Some(&topic),
                copy_of: None,
            };
            for admin in &config.mail.admins {
                outcome.messages.extend(self.post(new(), &admin.0.email, |_| Ok(message.clone()))?);
            }
            anyhow::Ok(())
        };
        let news = store.atomically(|| {
            let is_news = |row: &crate::store::WeekRow| {
                !row.digested && (row.delivery != Delivery::Past || !row.status.counts())
            };
            let week = store
                .weeks()?
                .into_iter()
                .rfind(is_news)
                .map(|row| row.week)
                .filter(|_| !options.no_mail);
            if let Some(week) = week {
                let digest = Digest::of(store, week)?;
                // The same news is told once, however often a week is audited.
                let states: Vec<_> = digest
                    .weeks
                    .iter()
                    .filter(|row| row.week == week)
                    .map(|row| format!("{}={}", row.cluster, row.status))
                    .collect();
                tell(
                    Kind::Digest,
                    week,
                    format!("digest:{week}:{}:{}", states.join(","), digest.written.len()),
                    &wording.digest(&digest)?,
                )?;
            }
            store.mark_digested()?;
            Ok(week)
        })?;
        if !outcome.failures.is_empty() && !options.no_mail {
            let topic = format!(
                "alert:{}:{}",
                config.calendar.local(options.now).date(),
                outcome.failures.join(" ").len()
            );
            tell(
                Kind::Alert,
                config.calendar.week_of(options.now),
                topic,
                &wording.alert(&outcome.failures)?,
            )?;
        }

        let whole_week = |week: &Week| {
            *week < config.calendar.week_of(options.now) && outcome.failures.is_empty()
        };
        let Some(week) = news.filter(whole_week).filter(|_| config.mail.owner_summaries) else {
            return Ok(());
        };
        for month in digest::last_month(store, week)? {
            let topic = format!("summary:{}:{}", month.last.month(), month.account);
            for owner in self.run.owners.of(&month.account) {
                let new = NewMessage {
                    audience: Audience::Owner,
                    user: None,
                    week,
                    kind: Kind::Summary,
                    rules: &[],
                    topic: Some(&topic),
                    copy_of: None,
                };
                outcome
                    .messages
                    .extend(self.post(new, owner, |preface| wording.summary(&month, preface))?);
            }
        }
        Ok(())
    }
}
