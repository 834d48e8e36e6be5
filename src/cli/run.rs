use anyhow::Result;

use super::selection::{Input, warn_of_skips};
use super::{Context, Ending, refuse};
use crate::followup::Delivery;
use crate::mail::{Directory, Owners};
use crate::model::text::{count, share};
use crate::model::{Audience, Week};
use crate::report::terminal::Screen;
use crate::scheduler::ClusterSettings;
use crate::store::Store;
use crate::weekly::{Options, Outcome, Run};

/// Do the weekly job: read, audit, decide, record and send
///
/// It audits every complete week that is not yet recorded (on a first run, only the last), and
/// writes to people about the newest. Repeating it sends nothing twice.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit run --dry-run
  jobaudit run --since 2026-W40 --no-mail
  jobaudit run --week 2026-W51 --force")]
pub struct Args {
    /// Audit this week. One that is not over is audited again when it is
    #[arg(long)]
    week: Option<Week>,
    /// Also audit the weeks from this one on, to load history
    #[arg(long, value_name = "WEEK")]
    since: Option<Week>,
    /// Show the mail, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Record the weeks, and write to nobody
    #[arg(long)]
    no_mail: bool,
    /// Audit the week again although it is recorded. Nobody gets a second message
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    input: Input,
}

impl Args {
    pub(super) fn run(&self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let config = &context.config;
        if self.since > Some(self.week.unwrap_or(context.this_week() - 1)) {
            return Err(refuse("--since must not be after the last week to audit"));
        }
        let mut clusters = self.input.clusters(context)?;
        clusters
            .iter_mut()
            .filter(|cluster| cluster.name.is_empty())
            .for_each(|cluster| cluster.name = ClusterSettings::UNNAMED.into());
        let (templates, directory) =
            (config.templates().map_err(refuse)?, Directory::load(&config.mail).map_err(refuse)?);
        let owners = Owners::load(&config.mail).map_err(refuse)?;
        owners.faults().for_each(|fault| tracing::warn!("{fault}"));
        let Self { week, since, dry_run, no_mail, force, .. } = *self;
        let options = Options {
            week,
            since,
            dry_run,
            no_mail,
            force,
            threads: self.input.threads(),
            now: context.now,
        };
        let (outcome, store) =
            Run { config, templates: &templates, directory: &directory, owners: &owners, options }
                .go(&clusters)?;

        let mut told = std::collections::BTreeSet::new();
        for (row, _) in outcome.weeks.iter().rev().filter(|(row, _)| told.insert(&row.cluster)) {
            warn_of_skips(&row.records);
            row.records
                .notes
                .iter()
                .chain(&row.summary.notes)
                .for_each(|note| tracing::info!("{}: {note}", row.cluster));
        }
        // What went wrong matters more than a reader who has closed the pipe.
        let printed = self
            .print(context, &outcome, &store, screen)
            .and_then(|()| Ok(std::io::Write::flush(screen)?));
        match Ending::after(&[outcome.failures, outcome.problems].concat()) {
            Ending::Done => printed.map(|()| Ending::Done),
            troubled => Ok(troubled),
        }
    }

    fn print(
        &self,
        context: &Context,
        outcome: &Outcome,
        store: &Store,
        screen: &mut Screen,
    ) -> Result<()> {
        let mut to_users = 0;
        for id in &outcome.messages {
            let Some((message, (text, _))) = store.message(&id.to_string())?.zip(store.body(*id)?)
            else {
                continue;
            };
            to_users += usize::from(message.user.is_some() && message.audience != Audience::Owner);
            if self.dry_run {
                screen.line("=".repeat(74))?;
                screen.line(format!("To: {}", message.address))?;
                screen.line(format!("Subject: {}", message.subject))?;
                ["", &text, ""].join("\n").lines().try_for_each(|line| screen.line(line))?;
            }
        }
        for (row, findings) in &outcome.weeks {
            let (totals, users, findings) = (
                &row.summary.totals,
                count(row.summary.users, "user"),
                count(*findings, "finding"),
            );
            let (jobs, judged) = (count(totals.jobs, "job"), share(totals.judged_share()));
            screen.say(format!(
                "{} on {} ({}): {jobs} by {users}, {judged} of core-hours judged, {findings}.",
                row.week, row.cluster, row.status
            ))?;
        }
        if outcome.weeks.is_empty() && outcome.failures.is_empty() {
            screen.say("Nothing to audit: that is already recorded. --force audits it again.")?;
        }
        let (to_users, config) = (count(to_users, "message"), &context.config);
        let only_past = !outcome.weeks.is_empty()
            && outcome.weeks.iter().all(|(row, _)| row.delivery == Delivery::Past);
        screen.say(match config.mail.delivery() {
            _ if self.dry_run => format!("Dry run: {to_users} for users. Nothing was recorded or sent."),
            _ if self.no_mail => "Nobody was written to (--no-mail).".into(),
            _ if only_past => "Nobody was written to, as a later week is already recorded.".into(),
            Delivery::Preview => format!("No mail is set up, so nothing was sent: {to_users} for users written to {} as previews.", config.state_dir.join("mail").display()),
            Delivery::Rehearsal => format!("Rehearsal: {to_users} for users redirected; {} sent in all. No case opened or moved.", outcome.sent),
            _ => format!("{to_users} for users; {} sent in all.", outcome.sent),
        })
    }
}
