//! Cases, the decisions taken on them, and the messages that result.

use serde::{Deserialize, Serialize};

use super::{Finding, Progress, Week, named};

named! {
    Stage {
        Notified = "notified",
        Reminded = "reminded",
        Final = "final",
        Escalated = "escalated",
        Resolved = "resolved",
        /// It ended with no sign of a change.
        Lapsed = "lapsed",
        /// By an administrator.
        Closed = "closed",
    }
}

impl Stage {
    pub fn is_open(self) -> bool {
        self <= Self::Escalated
    }
}

named! {
    /// What a message is. Of the first five, the latest in this order names a message that
    /// covers several cases.
    Kind {
        Thanks = "thanks",
        /// A higher figure, after ours proved too low.
        Correction = "correction",
        Notice = "notice",
        Reminder = "reminder",
        Final = "final",
        Digest = "digest",
        Alert = "alert",
        Summary = "summary",
        /// Of running jobs that are idle.
        Warning = "warning",
        /// The site's command was run for such jobs.
        Stopped = "stopped",
        /// What someone asked Slurm to mail them about their jobs.
        JobEnd = "job-end",
    }
}

impl Kind {
    /// Such mail is no part of a week's, and of no case.
    pub fn is_about_running_jobs(self) -> bool {
        matches!(self, Self::Warning | Self::Stopped)
    }
}

named! {
    /// Whom a message is for. Only a message to a `User` is a contact.
    Audience {
        User = "user",
        Owner = "owner",
        Admin = "admin",
        Rehearsal = "rehearsal",
        /// Whoever a job's `--mail-user` names.
        Requested = "requested",
    }
}

named! {
    Status {
        Queued = "queued",
        Sent = "sent",
        /// Refused for good.
        Failed = "failed",
        /// The connection or the process died after the body went out.
        Unknown = "unknown",
        Expired = "expired",
        /// Written to a file because no mail is set up.
        Previewed = "previewed",
        /// It waits for an administrator's approval.
        Held = "held",
        /// An administrator read it, and would not have it sent.
        Dropped = "dropped",
    }
}

impl Status {
    /// Whether the recipient has the message, or may have.
    pub fn is_contact(self) -> bool {
        matches!(self, Self::Sent | Self::Unknown)
    }

    /// Whether it may yet go out.
    pub fn is_waiting(self) -> bool {
        matches!(self, Self::Queued | Self::Held)
    }
}

/// A script that we have written about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Told {
    /// As it was in the week that the last message on it was about.
    pub then: Progress,
    /// What that message called it, where that is on record.
    #[serde(default)]
    pub label: Option<String>,
    pub week: Week,
    /// How far that message took it.
    pub stage: Stage,
    /// It gave lines to paste, and not only a question.
    pub had_lines: bool,
    /// It has run since, and then had no waste.
    pub is_mended: bool,
}

impl Told {
    /// With a label that also covers a later run's name, as `map*` does for `map1` and `map2`.
    pub fn also_named(self, name: &str) -> Self {
        Self { label: Some(super::advice::label(&self.then.stem, name, true)), ..self }
    }
}

/// One user and one rule on one cluster, from a first message to its end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub cluster: String,
    pub user: String,
    pub rule: String,
    pub stage: Stage,
    pub opened: Week,
    /// When it reached its stage.
    pub since: Week,
    /// The week that the last message was about.
    pub last_message: Week,
    /// The week that the grace period runs from.
    pub grace_from: Week,
    /// The last week counted towards `clean_weeks`, so that none counts twice.
    pub last_counted: Week,
    pub last_active: Week,
    /// Active weeks in a row without the finding.
    pub clean_weeks: u32,
    pub opening_core_hours: f64,
    pub opening_waste: f64,
    /// The waste that the last message told of.
    pub told_waste: f64,
    /// The waste that must halve to hold the stage.
    pub baseline: f64,
    pub latest_waste: f64,
    pub relapse: bool,
    /// It was resolved in a week when nobody was written to.
    pub thanks_due: bool,
    /// The scripts that it is about. Empty if unknown.
    pub about: Vec<Told>,
    /// The last active week showed a real change in those.
    pub improved: bool,
}

impl Case {
    /// As it is after a first notice. `core_hours` is all that the user ran that week.
    pub fn open(finding: &Finding, core_hours: f64, about: Vec<Told>) -> Self {
        let week = finding.week;
        Self {
            cluster: finding.cluster.clone(),
            user: finding.user.clone(),
            rule: finding.rule.clone(),
            stage: Stage::Notified,
            opened: week,
            since: week,
            last_message: week,
            grace_from: week,
            last_counted: week,
            last_active: week,
            clean_weeks: 0,
            opening_core_hours: core_hours,
            opening_waste: finding.waste,
            told_waste: finding.waste,
            baseline: finding.waste,
            latest_waste: finding.waste,
            relapse: false,
            thanks_due: false,
            about,
            improved: false,
        }
    }
}

named! {
    /// Why someone was or was not written to about a rule.
    Reason {
        FirstFinding = "first-finding",
        OtherWork = "other-work",
        StillFlagged = "still-flagged",
        Relapse = "relapse",
        Improved = "improved",
        AdviceFailed = "advice-failed",
        Mentioned = "mentioned",
        Escalated = "escalated",
        Lapsed = "lapsed",
        NoChange = "no-change",
        CleanWeek = "clean-week",
        QuietWeek = "quiet-week",
        Grace = "grace",
        OlderJobs = "older-jobs",
        Halved = "halved",
        Justified = "justified",
        SiteDefault = "site-default",
        NeedsPerson = "needs-a-person",
        AlreadyEscalated = "already-escalated",
        AlreadyWritten = "already-written",
        Exempt = "exempt",
        NoAddress = "no-address",
        Undeliverable = "undeliverable",
        Unconfirmed = "unconfirmed",
        Holdout = "holdout",
        NoRoom = "no-room",
        WeeklyCap = "weekly-cap",
        Fuse = "fuse",
        ReportOnly = "report-only",
        MentionOnly = "mention-only",
        NoMail = "no-mail",
        PastWeek = "past-week",
        Rehearsal = "rehearsal",
        Preview = "preview",
    }
}

impl Reason {
    /// Whether a message about a finding was due and something stopped it.
    pub fn holds_back(self) -> bool {
        (Self::Grace..=Self::Fuse).contains(&self)
    }
}

/// What was decided about one user and rule in one week.
#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    /// How many scripts with waste its message has no room for.
    pub scripts_left_out: usize,
    pub cluster: String,
    pub user: String,
    pub rule: String,
    pub reason: Reason,
    /// The message that it calls for.
    pub writes: Option<Kind>,
    /// The case as it stood before.
    pub before: Option<Case>,
    /// The case from now on, where it changed.
    pub now: Option<Case>,
    /// The case once the message is `sent` or `unknown`.
    pub once_sent: Option<Case>,
    /// What the message tells of. Scripts whose owner is still being given time are left out.
    pub finding: Option<Finding>,
}

impl Decision {
    /// By what it leads to, and then by what its best change would free.
    pub fn most_pressing_first(a: &Self, b: &Self) -> std::cmp::Ordering {
        let weight = |decision: &Self| {
            let finding = decision.finding.as_ref()?;
            let frees = finding.mailed_advice().map(|advice| advice.frees).fold(0.0, f64::max);
            Some((finding.action, decision.writes, finding.weight_of(frees), finding.severity))
        };
        weight(b).partial_cmp(&weight(a)).unwrap_or(std::cmp::Ordering::Equal)
    }
}

/// A message as worded, before it has headers.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    pub subject: String,
    pub text: String,
    pub html: String,
    pub language: String,
}
