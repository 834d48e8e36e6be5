//! Fills in every template with made-up figures, so that a broken one is found before any log is
//! read. Strict mode checks only the branches that are taken, so the figures take them all.

use anyhow::Result;

use super::{Occasion, Wording};
use crate::analysis::digest::{AccountMonth, Digest};
use crate::audit::rules::{self, Definition};
use crate::model::{
    Action, Advice, Bytes, Case, Change, Decision, Example, Finding, Firmness, Kind, Reason,
    Request, Seconds, Setback, Shortage, Stage, Totals, Week,
};

/// The causes that a rule's built-in template tells apart.
fn causes(template: &'static str) -> impl Iterator<Item = &'static str> {
    template
        .split("(eq cause \"")
        .skip(1)
        .filter_map(|rest| rest.split('"').next())
        .chain(["other"])
}

fn finding(rule: &Definition, cause: &'static str, week: Week, firmness: Firmness) -> Finding {
    let (size, hour) = (Some(Bytes::GIB), Seconds::HOUR);
    let request = Request {
        cores: 8,
        nodes: 1,
        gpus: Some(1),
        memory: size,
        time_limit: Some(hour),
        ..Request::default()
    };
    let change =
        Change { cores: Some(2), memory: size, firmness: Some(firmness), ..Change::default() };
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
            cause: cause.into(),
            change,
            frees: 1.0,
            many_tasks: false,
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

impl Wording<'_> {
    pub fn check(&self) -> Result<()> {
        let week = Week::of(chrono::NaiveDate::default());
        for rule in rules::ALL {
            for cause in causes(rule.template) {
                self.topic(&finding(rule, cause, week, Firmness::Firm), &[])?;
            }
        }
        let findings = [Firmness::Firm, Firmness::Provisional]
            .map(|firmness| finding(rules::ALL[0], "other", week, firmness));
        let case = Case::open(&findings[0], 1.0);
        let decision = |writes, stage| Decision {
            cluster: case.cluster.clone(),
            user: case.user.clone(),
            rule: case.rule.clone(),
            reason: Reason::StillFlagged,
            writes: Some(writes),
            before: Some(Case { stage, ..case.clone() }),
            now: None,
            once_sent: None,
        };
        let advice = &findings[0].advice[0];
        let setbacks = Shortage::ALL.iter().map(|&shortage| {
            let (request, change) = (advice.request.clone(), advice.change.clone());
            (
                case.cluster.clone(),
                Setback {
                    family: "job".into(),
                    name: "job".into(),
                    shortage,
                    request,
                    many_tasks: false,
                    change,
                },
            )
        });
        let (setbacks, thanks) =
            (setbacks.collect::<Vec<_>>(), decision(Kind::Thanks, Stage::Resolved));
        for (kind, stage) in [Kind::Thanks, Kind::Notice, Kind::Reminder, Kind::Final]
            .into_iter()
            .flat_map(|kind| [(kind, Stage::Notified), (kind, Stage::Resolved)])
        {
            let flagged = decision(kind, stage);
            let mut items = vec![(&thanks, None)];
            if kind != Kind::Thanks {
                items.extend(findings.iter().map(|finding| (&flagged, Some(finding))));
            }
            let occasion = Occasion {
                user: "user",
                week,
                kind,
                items,
                setbacks: &setbacks,
                owners: &["owner@example.org".into()],
            };
            self.to_user(&occasion, Some("preface"))?;
        }
        self.digest(&Digest {
            week,
            weeks: Vec::new(),
            findings: findings.into(),
            decisions: Vec::new(),
            written: Vec::new(),
            improved: vec![case.clone()],
            schedulers: [(case.cluster.clone(), Default::default())].into(),
            escalated: vec![case],
            undelivered: Vec::new(),
            idle_on_one_core: Vec::new(),
        })?;
        self.alert(&["cause".into()])?;
        let members = vec![("user".into(), Totals::default())];
        self.summary(
            &AccountMonth { account: "account".into(), first: week, last: week, members },
            Some("preface"),
        )
        .map(drop)
    }
}
