//! Every kind of message about a made-up user: to preview, and to find a broken template before any
//! log is read.

use anyhow::Result;

use super::made_up::{self, USER};
use super::{Alert, Mail, Occasion, OwnerSummary, Reader, UserMessage};
use crate::audit::rules;
use crate::model::{Action, Cause, Finding, Firmness, Kind, Shortage, Stage, Week};
use crate::report::book::wording::Wording;
use crate::report::digest::message::WeeklyDigest;

/// A plain message of its kind, about `week`.
pub fn sample(wording: &Wording, kind: Kind, week: Week) -> Result<Mail> {
    let finding = made_up::finding(rules::ALL[0], Cause::Serial, week, wording.prices);
    Ok(match kind {
        Kind::Digest => Mail::Digest(WeeklyDigest::new(wording, &made_up::digest(&finding))),
        Kind::Alert => Mail::Alert(Alert::new(wording.site, &[made_up::FAILURE.into()], false)),
        Kind::Summary => Mail::Summary(OwnerSummary::new(wording, &made_up::month(&finding), None)),
        Kind::Warning => Mail::Warning(made_up::warning(reader(wording), week)),
        Kind::Stopped => Mail::Stopped(made_up::stopped(reader(wording), week)),
        _ => {
            let stage = if kind == Kind::Thanks { Stage::Resolved } else { Stage::Notified };
            let decision = made_up::decision(&finding, kind, stage);
            let setbacks = [made_up::setback(&finding, Shortage::Memory)];
            let owners = [made_up::OWNER.into()];
            let occasion = Occasion {
                items: vec![(&decision, Some(&finding).filter(|_| kind >= Kind::Notice))],
                setbacks: if kind == Kind::Correction { &setbacks } else { &[] },
                owners: if kind == Kind::Final { &owners } else { &[] },
                ..bare_occasion(kind, week)
            };
            Mail::ToUser(UserMessage::new(wording, &occasion, None)?.into())
        }
    })
}

fn reader(wording: &Wording) -> Reader {
    Reader::new(wording.site, USER, Some(made_up::REAL_NAME), None)
}

fn bare_occasion(kind: Kind, week: Week) -> Occasion<'static> {
    let real_name = Some(made_up::REAL_NAME);
    Occasion { user: USER, real_name, week, kind, items: Vec::new(), setbacks: &[], owners: &[] }
}

/// Strict mode checks only the branches that are taken, so these take them all. Fails if a rule's
/// template cannot be filled in.
pub fn samples(wording: &Wording) -> Result<Vec<Mail>> {
    let week = Week::of(chrono::NaiveDate::default());
    for rule in rules::ALL {
        let is_told_apart = |cause: &&Cause| rule.template.contains(&format!("\"{cause}\""));
        for &cause in Cause::ALL.iter().filter(is_told_apart).chain([&Cause::Oversized]) {
            wording.findings([&in_full(made_up::finding(rule, cause, week, wording.prices))], 1)?;
        }
    }

    let first = in_full(made_up::finding(rules::ALL[0], Cause::Serial, week, wording.prices));
    let mut mention = Finding { action: Action::Mention, ..first.clone() };
    mention.advice[0].edit.firmness = Some(Firmness::Provisional);
    let findings = [first, mention];

    let mut samples = Vec::new();
    for &kind in Kind::ALL {
        samples.push(sample(wording, kind, week)?);
        for stage in [Stage::Notified, Stage::Resolved].into_iter().filter(|_| kind <= Kind::Final)
        {
            samples.push(Mail::ToUser(with_everything(wording, kind, stage, &findings)?.into()));
        }
    }
    let month = made_up::month(&findings[0]);
    samples.push(Mail::Summary(OwnerSummary::new(wording, &month, Some("preface"))));
    Ok(samples)
}

/// With every figure that a finding can have.
fn in_full(mut finding: Finding) -> Finding {
    (finding.cost, finding.justified) = (Some(1.0), true);
    for advice in &mut finding.advice {
        advice.request.gpus = Some(1);
        advice.edit.firmness = Some(Firmness::Firm);
        (advice.earlier_busy_cores, advice.earlier_peak) = (Some(4.0), advice.peak);
        (advice.idle_gpus, advice.gpu_use) = (1, Some(0.1));
    }
    for job in &mut finding.worst_jobs {
        (job.gpus, job.gpu_use) = (1, Some(0.1));
    }
    finding
}

/// `stage` is where the case stood before.
fn with_everything(
    wording: &Wording,
    kind: Kind,
    stage: Stage,
    findings: &[Finding; 2],
) -> Result<UserMessage> {
    let first = &findings[0];
    let thanks = made_up::decision(first, Kind::Thanks, Stage::Resolved);
    let flagged = made_up::decision(first, kind, stage);

    let mut items = vec![(&thanks, None)];
    if kind >= Kind::Notice {
        items.extend(findings.iter().map(|finding| (&flagged, Some(finding))));
    }
    let setbacks: Vec<_> =
        Shortage::ALL.iter().map(|shortage| made_up::setback(first, *shortage)).collect();
    let owners = [made_up::OWNER.into()];
    let occasion =
        Occasion { items, setbacks: &setbacks, owners: &owners, ..bare_occasion(kind, first.week) };
    UserMessage::new(wording, &occasion, Some("preface"))
}
