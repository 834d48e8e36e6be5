//! Delivers what is queued, so that a crash at any point sends nothing twice.
//!
//! `sending` is committed just before a body goes out, and the outcome just after. A message found
//! still `sending` may have arrived: it becomes `unknown`, and only an administrator resends it.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use lettre::Address;

use super::compose::compose;
use super::local::{Files, name_of};
use super::sendmail::Sendmail;
use super::settings::{Settings, TransportKind, address};
use super::smtp::Smtp;
use super::transport::{Outcome, Parcel, Transport};
use crate::followup::Delivery;
use crate::model::{Audience, Kind, Message, Status, Timestamp, text};
use crate::store::{Lock, MessageFilter, MessageRow, NewMessage, Store};

/// After this many broken connections in a row the relay is left in peace until the next `send`.
const MOST_BREAKS: usize = 3;
/// What happened so many seconds from now was done under a wrong clock.
const A_WRONG_CLOCK: i64 = 86_400;

#[derive(Default)]
pub struct Delivered {
    pub sent: usize,
    /// What an administrator should know.
    pub problems: Vec<String>,
    /// Whether the relay could take no more.
    pub halted: bool,
}

fn transport<'a>(settings: &'a Settings, state_dir: &Path) -> Box<dyn Transport + 'a> {
    match settings.transport() {
        Some(TransportKind::Smtp) => Box::new(Smtp::new(settings)),
        Some(TransportKind::Sendmail) => Box::new(Sendmail::new(settings, state_dir)),
        Some(TransportKind::Files) | None => Box::new(Files::under(state_dir)),
    }
}

/// Tests the way out without sending anything.
pub fn check(settings: &Settings, state_dir: &Path, sample: Option<&Address>) -> Result<String> {
    transport(settings, state_dir).check(sample)
}

/// Sends a message to each administrator with no record of it, for when the database cannot be used.
/// It is enough that one of them has it.
pub fn send_unrecorded(
    settings: &Settings,
    state_dir: &Path,
    new: &NewMessage,
    message: &Message,
    now: Timestamp,
) -> Result<()> {
    let mut transport = transport(settings, state_dir);
    let (mut any_has_it, mut failure) = (false, None);
    for (number, admin) in settings.admins.iter().enumerate() {
        let (_, raw) = compose(settings, new, &admin.email, message, now)?;
        let name = format!("{}-{}-admin-{now}x{number}", new.week, new.kind);
        let outcome =
            transport.send(&Parcel { name, to: &admin.email, raw: &raw, commit: &|| Ok(true) })?;
        any_has_it |= matches!(outcome, Outcome::Sent(_));
        failure = failure.or(recorded_as(&outcome, &admin.email).2);
        if matches!(outcome, Outcome::Halted(_)) {
            break;
        }
    }
    match failure {
        Some(failure) if any_has_it => tracing::warn!("{failure}"),
        Some(failure) => bail!("{failure}"),
        None => {}
    }
    Ok(())
}

fn tell(count: usize, what: &str, status: Status) -> Option<String> {
    (count > 0).then(|| {
        format!(
            "{} {what}; see `jobaudit contacts --all --status {status}`",
            text::count(count, "message")
        )
    })
}

fn queued(store: &Store) -> Result<Vec<MessageRow>> {
    store.messages(&MessageFilter { status: Some(Status::Queued), ..Default::default() })
}

/// Settles what a crash left half sent. The lock shows that no other process is delivering.
pub fn recover(store: &Store, _: &Lock, now: Timestamp) -> Result<Option<String>> {
    Ok(tell(store.recover(now)?, "may or may not have gone out before a crash", Status::Unknown))
}

/// What is still waiting, if anything is.
pub fn backlog(store: &Store, settings: &Settings) -> Result<Option<String>> {
    let what = match settings.delivery() {
        Delivery::Live => "still queued, which the next `jobaudit send` will try again",
        _ => "still queued. Mail for users waits while [mail] is unset or has redirect_to",
    };
    Ok(tell(queued(store)?.len(), what, Status::Queued))
}

/// Tries each queued message from number `from_id` on, once.
pub fn deliver(
    store: &Store,
    settings: &Settings,
    state_dir: &Path,
    _: &Lock,
    from_id: i64,
    now: Timestamp,
) -> Result<Delivered> {
    let mut outcome = Delivered::default();
    store.revive_expired_after(now + A_WRONG_CLOCK)?;
    let expired = store.expire_queued_before(now - i64::from(settings.expire_after().0), now)?;
    outcome.problems.extend(tell(expired, "could not be delivered in time", Status::Expired));

    let mut transport = transport(settings, state_dir);
    let pause =
        settings.max_per_minute.map_or(Duration::ZERO, |pace| Duration::from_secs(60) / pace.get());
    let (mut last_attempt, mut breaks) = (None::<Instant>, 0);
    for row in queued(store)?.into_iter().filter(|row| row.id >= from_id) {
        // Mail that was queued for real must not slip out during a rehearsal.
        let allowed = match settings.delivery() {
            Delivery::Live => true,
            Delivery::Rehearsal => matches!(row.audience, Audience::Rehearsal | Audience::Admin),
            _ => false,
        };

        if !allowed || !original_went_out(store, &row, now)? {
            continue;
        }
        let (Some((_, raw)), Ok(to)) = (store.body(row.id)?, address(&row.address)) else {
            store.settle(row.id, Status::Failed, "its text or its address is damaged", now)?;
            continue;
        };
        std::thread::sleep(
            last_attempt.map_or(Duration::ZERO, |last| pause.saturating_sub(last.elapsed())),
        );
        last_attempt = Some(Instant::now());
        if row.kind == Kind::Warning && settings.transport() == Some(TransportKind::Files) {
            store.rule_out_command(row.id)?;
        }

        let attempt = transport.send(&Parcel {
            name: name_of(&row),
            to: &to,
            raw: &raw,
            commit: &|| store.begin_sending(row.id),
        })?;
        let is_a_break = matches!(attempt, Outcome::Interrupted(_) | Outcome::Unknown(_));
        breaks = if is_a_break { breaks + 1 } else { 0 };
        outcome.halted = breaks == MOST_BREAKS || matches!(attempt, Outcome::Halted(_));
        let (status, reply, problem) = recorded_as(&attempt, &to);
        store.settle(row.id, status, &text::brief(reply, 500), now)?;
        tracing::debug!(to = %to, kind = %row.kind, %status, "message {}", row.id);
        outcome.sent += usize::from(status == Status::Sent);
        // An address that a user mistyped is nothing for an administrator to mend.
        if !(row.audience == Audience::Requested && status == Status::Failed) {
            outcome.problems.extend(problem);
        }
        if outcome.halted {
            break;
        }
    }
    Ok(outcome)
}

/// A message's status after an attempt, the relay's word, and what an administrator should know.
fn recorded_as<'o>(attempt: &'o Outcome, to: &Address) -> (Status, &'o str, Option<String>) {
    let (status, reply, problem) = match attempt {
        Outcome::Sent(reply) => return (Status::Sent, reply, None),
        Outcome::Refused(reply) => (
            Status::Failed,
            reply,
            format!(
                "mail to {to} was refused: {reply}. Mend the address, or run `jobaudit send --retry-failed`"
            ),
        ),
        Outcome::Unknown(reply) => (
            Status::Unknown,
            reply,
            format!(
                "mail to {to} may or may not have arrived: {reply}. Check the relay's log; `jobaudit send --retry-unknown` sends it again"
            ),
        ),
        Outcome::Deferred(reply) | Outcome::Interrupted(reply) | Outcome::Distrusted(reply) => {
            (Status::Queued, reply, format!("mail to {to} was put off: {reply}"))
        }
        Outcome::Halted(reply) => (Status::Queued, reply, reply.clone()),
    };
    (status, reply, Some(problem))
}

/// An owner gets a copy only of a message that the user has.
fn original_went_out(store: &Store, row: &MessageRow, now: Timestamp) -> Result<bool> {
    let Some(original) = row.copy_of else { return Ok(true) };
    let status =
        store.message(&original.to_string())?.map_or(Status::Expired, |original| original.status);
    if !status.is_contact() && !status.is_waiting() {
        store.settle(row.id, Status::Expired, "the user's own message did not go out", now)?;
    }
    Ok(status.is_contact())
}
