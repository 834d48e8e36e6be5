//! Every kind of message with made-up figures, so that a broken template is found before any log is
//! read. Strict mode checks only the branches that are taken, so the figures take them all.

use anyhow::Result;

use super::{Alert, Mail, Occasion, OwnerSummary, UserMessage, WeeklyDigest};
use crate::analysis::digest::{AccountMonth, Digest};
use crate::audit::{Definition, rules};
use crate::model::{
    Action, Advice, Bytes, Case, Cause, Decision, Edit, Example, Finding, Firmness, Kind, Pressure,
    Reason, Request, Seconds, Setback, Shortage, Stage, Totals, Week,
};
use crate::view::wording::Wording;

fn finding(rule: &Definition, cause: Cause, week: Week, firmness: Firmness) -> Finding {
    let (size, hour) = (Some(Bytes::GIB), Seconds::HOUR);
    let request = Request {
        cores: 8,
        nodes: 1,
        gpus: Some(1),
        memory: size,
        time_limit: Some(hour),
        ..Request::default()
    };
    let edit = Edit { cores: Some(2), memory: size, firmness: Some(firmness), ..Edit::default() };
    Finding {
        cluster: "cluster".into(),
        user: "user".into(),
        rule: rule.name.into(),
        week,
        action: if firmness == Firmness::Firm { Action::Notify } else { Action::Mention },
        jobs: 2,
        waste: 1000.0,
        unit: rule.unit,
        cost: Some(1.0),
        min_waste: 1.0,
        severity: 1.0,
        share: 1.0,
        justified: true,
        pressure: Pressure::Lines,
        families: 1,
        caveat: None,
        account: "account".into(),
        waste_by_age: Vec::new(),
        advice: vec![Advice {
            family: "job".into(),
            name: "job".into(),
            partition: "partition".into(),
            request,
            jobs: 2,
            waste: 1.0,
            cause,
            edit,
            frees: 1.0,
            family_jobs: 2,
            affected_jobs: 2,
            default: None,
            exceptions: Vec::new(),
            has_several_names: true,
            still_running: false,
            is_retried: false,
            is_a_step: false,
            namesake: None,
            earlier_busy_cores: Some(4.0),
            idle_gpus: 1,
            most_busy_cores: Some(1.0),
            peak: size,
            earlier_peak: size,
            longest: hour,
            gpu_use: Some(0.1),
        }],
        worst_jobs: vec![Example {
            id: "1".into(),
            name: "job".into(),
            elapsed: hour,
            cores: 8.0,
            busy_cores: Some(1.0),
            memory: size,
            peak: size,
            gpus: 1,
            gpu_use: Some(0.1),
            time_limit: Some(hour),
            waste: 1.0,
        }],
    }
}

/// Fails if a rule's template cannot be filled in.
pub fn samples(wording: &Wording) -> Result<Vec<Mail>> {
    let week = Week::of(chrono::NaiveDate::default());
    for rule in rules::ALL {
        let is_told_apart = |cause: &&Cause| rule.template.contains(&format!("\"{cause}\""));
        for &cause in Cause::ALL.iter().filter(is_told_apart).chain([&Cause::Oversized]) {
            wording.findings([&finding(rule, cause, week, Firmness::Firm)], 1)?;
        }
    }

    let findings = [Firmness::Firm, Firmness::Provisional]
        .map(|firmness| finding(rules::ALL[0], Cause::Serial, week, firmness));
    let mut samples = Vec::new();
    for kind in [Kind::Thanks, Kind::Correction, Kind::Notice, Kind::Reminder, Kind::Final] {
        for stage in [Stage::Notified, Stage::Resolved] {
            samples.push(Mail::ToUser(to_user(wording, kind, stage, &findings)?.into()));
        }
    }

    let members = vec![("user".into(), Totals::default())];
    let month = AccountMonth { account: "account".into(), first: week, last: week, members };
    samples.extend([
        Mail::Digest(WeeklyDigest::new(wording, &digest(&findings))),
        Mail::Alert(Alert::new(wording.site, &["cause".into()])),
        Mail::Summary(OwnerSummary::new(wording, &month, Some("preface"))),
    ]);
    Ok(samples)
}

/// `stage` is where the case stood before.
fn to_user(
    wording: &Wording,
    kind: Kind,
    stage: Stage,
    findings: &[Finding; 2],
) -> Result<UserMessage> {
    let first = &findings[0];
    let thanks = decision(first, Kind::Thanks, Stage::Resolved);
    let flagged = decision(first, kind, stage);

    let mut items = vec![(&thanks, None)];
    if kind >= Kind::Notice {
        items.extend(findings.iter().map(|finding| (&flagged, Some(finding))));
    }

    let mut setbacks = Vec::new();
    for shortage in Shortage::ALL {
        setbacks.push((first.cluster.clone(), setback(&first.advice[0], *shortage)));
    }

    let owners = ["owner@example.org".into()];
    let occasion = Occasion {
        user: "user",
        week: first.week,
        kind,
        items,
        setbacks: &setbacks,
        owners: &owners,
    };
    UserMessage::new(wording, &occasion, Some("preface"))
}

fn decision(finding: &Finding, writes: Kind, stage: Stage) -> Decision {
    Decision {
        cluster: finding.cluster.clone(),
        user: finding.user.clone(),
        rule: finding.rule.clone(),
        reason: Reason::StillFlagged,
        writes: Some(writes),
        before: Some(Case { stage, ..Case::open(finding, 1.0, Vec::new()) }),
        now: None,
        once_sent: None,
    }
}

fn setback(advice: &Advice, shortage: Shortage) -> Setback {
    Setback {
        family: advice.family.clone(),
        name: advice.name.clone(),
        shortage,
        request: advice.request.clone(),
        edit: advice.edit.clone(),
    }
}

fn digest(findings: &[Finding; 2]) -> Digest {
    let case = Case::open(&findings[0], 1.0, Vec::new());
    Digest {
        week: case.opened,
        findings: findings.to_vec(),
        weeks: Vec::new(),
        decisions: Vec::new(),
        written: Vec::new(),
        improved: vec![case.clone()],
        schedulers: [(case.cluster.clone(), Default::default())].into(),
        escalated: vec![case],
        undelivered: Vec::new(),
        idle_on_one_core: Vec::new(),
    }
}
