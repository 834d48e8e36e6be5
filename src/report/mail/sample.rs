//! Every kind of message about a made-up user: to preview, and to find a broken template before any
//! log is read.

use anyhow::Result;

use super::made_up::{self, USER};
use super::{Alert, Mail, Occasion, Reader, job_end, letter, summary};
use crate::audit::rules;
use crate::model::{Cause, Kind, Shortage, Stage, Week};
use crate::report::advice::try_every_rule;
use crate::report::book::wording::Wording;
use crate::report::digest::message::WeeklyDigest;

/// A plain message of its kind, about `week`.
pub fn sample<'a>(wording: &Wording<'a>, kind: Kind, week: Week) -> Mail<'a> {
    let finding = made_up::finding(rules::ALL[0], Cause::Serial, week, wording.prices);
    let reader = Reader { user: USER, real_name: Some(made_up::REAL_NAME) };
    match kind {
        Kind::Digest => WeeklyDigest::new(wording, &made_up::digest(&finding)).mail(wording),
        Kind::Alert => Alert::new(wording.site, &[made_up::FAILURE.into()], false).mail(wording),
        Kind::Summary => summary(&made_up::month(&finding), wording),
        Kind::Warning => made_up::warning(reader, week, wording),
        Kind::Stopped => made_up::stopped(reader, week, wording),
        Kind::JobEnd => {
            job_end::sample(reader, made_up::setback(&finding, Shortage::Memory).1, wording)
        }
        Kind::Notice | Kind::Reminder | Kind::Final | Kind::Thanks | Kind::Correction => {
            let stage = if kind == Kind::Thanks { Stage::Resolved } else { Stage::Notified };
            let decision = made_up::decision(&finding, kind, stage);
            let setbacks = [made_up::setback(&finding, Shortage::Memory)];
            let owners = [made_up::OWNER.into()];
            let occasion = Occasion {
                reader,
                week,
                kind,
                decisions: vec![&decision],
                setbacks: if kind == Kind::Correction { &setbacks } else { &[] },
                owners: if kind == Kind::Final { &owners } else { &[] },
            };
            letter(&occasion, wording)
        }
    }
}

/// In every language. Fails with each fault that there is.
pub fn try_every_template(wording: &Wording) -> Result<()> {
    let (templates, week) = (wording.templates, Week::of(chrono::NaiveDate::default()));
    let mut faults = Vec::new();
    for book in templates.books().filter(|_| templates.replaced_count() > 0) {
        try_every_rule(book);
        for kind in Kind::ALL {
            let mail = sample(&Wording { book, ..*wording }, *kind, week).rehearsed_for(Some(USER));
            faults.extend(templates.message(mail).err().map(|error| format!("{error:#}")));
        }
    }
    templates.verify(faults)
}
