//! What administrators read for an enum's variants, from `templates/administrators.toml`.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::LazyLock;

use handlebars::Handlebars;

use crate::model::{Action, Cause, Caveat, Gap, Missing, Reason, SiteSetting, named};

type Book = BTreeMap<String, BTreeMap<String, String>>;

/// A test shows that it parses and is complete.
static BOOK: LazyLock<Book> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../templates/administrators.toml")).unwrap_or_default()
});

static PLAIN: LazyLock<Handlebars> = LazyLock::new(|| {
    let mut registry = Handlebars::new();
    registry.register_escape_fn(handlebars::no_escape);
    registry
});

fn look_up(section: &str, key: &str) -> Option<&'static str> {
    BOOK.get(section)?.get(key).map(String::as_str)
}

/// A value that has a phrase.
pub trait Phrase {
    const SECTION: &'static str;

    /// Its stable name.
    fn key(&self) -> &'static str;

    fn phrase(&self) -> &'static str {
        look_up(Self::SECTION, self.key()).unwrap_or(self.key())
    }

    /// The phrase with these variables.
    fn phrase_with(&self, values: &[(&str, &dyn Display)]) -> String {
        let variables = BTreeMap::from_iter(values.iter().map(|(name, it)| (name, it.to_string())));
        PLAIN.render_template(self.phrase(), &variables).unwrap_or(self.phrase().to_owned())
    }
}

named! {
    /// Where a case stands.
    Outlook {
        Improved = "improved",
        Stopped = "stopped",
        Closed = "closed",
        Escalated = "escalated",
        Quiet = "quiet",
        NoRecords = "no-records",
        CleanWeek = "clean-week",
        JustWrittenTo = "just-written-to",
        StillFlagged = "still-flagged",
    }
}

named! {
    /// How a user's week stands to a rule's floors.
    Threshold { Over = "over", SmallShare = "small-share", Under = "under" }
}

named! {
    /// Why a week does not count.
    WeekTrouble { Fused = "fused", Empty = "empty", Gap = "gap" }
}

named! {
    /// The likely reason that a week has no jobs.
    EmptyWeek { Hidden = "hidden", NoRecords = "no-records", OtherWeeks = "other-weeks" }
}

named! {
    /// What became of a run's mail.
    MailOutcome {
        DryRun = "dry-run",
        NoMail = "no-mail",
        Past = "past",
        Preview = "preview",
        Rehearsal = "rehearsal",
        Live = "live",
    }
}

named! {
    /// A note that stands in more than one output.
    Remark {
        BlindSpots = "blind-spots",
        ImpactMethod = "impact-method",
        TooFew = "too-few",
        NotTried = "not-tried",
        CouldNotRun = "could-not-run",
        ListingFailed = "listing-failed",
        UnknownNodes = "unknown-nodes",
        InSomeWeeks = "in-some-weeks",
        Unreadable = "unreadable",
        TooManyFlagged = "too-many-flagged",
        NeedsAPerson = "needs-a-person",
        ToRestrict = "to-restrict",
        ToUndo = "to-undo",
        PrometheusFailed = "prometheus-failed",
        Held = "held",
        Unread = "unread",
        OutOfDate = "out-of-date",
        NotRenewed = "not-renewed",
        RecordsMissing = "records-missing",
        GapMarks = "gap-marks",
        MessageMarks = "message-marks",
        NoCommands = "no-commands",
        NoAddress = "no-address",
        NotSentYet = "not-sent-yet",
        Undelivered = "undelivered",
        MayBeUndelivered = "may-be-undelivered",
        FinalReminder = "final-reminder",
        SomeUnreadable = "some-unreadable",
        NobodyToCompare = "nobody-to-compare",
        TrialMethod = "trial-method",
    }
}

named! {
    /// What `watch` did about an idle job.
    WatchDecision {
        Warned = "warned",
        AlreadyWarned = "already-warned",
        Tomorrow = "tomorrow",
Kept = "kept",
        NoAddress = "no-address",
        Undeliverable = "undeliverable",
        Broken = "broken",
        Stopped = "stopped",
        CommandFailed = "command-failed",
    }
}

named! {
    /// What else is said of running jobs.
    WatchRemark {
        SomeUnread = "some-unread",
NoneMeasured = "none-measured",
Kept = "kept",
        Broken = "broken",
        NoneEnded = "none-ended",
        Freed = "freed",
        FreedMethod = "freed-method",
    }
}

named! {
    /// Why not all is well.
    Trouble {
        NoRun = "no-run",
        Late = "late",
        Stuck = "stuck",
        Failed = "failed",
        Unknown = "unknown",
        Expired = "expired",
        AboutToExpire = "about-to-expire",
    }
}

named! {
    /// What the trial shows, and two clauses of that.
    TrialResult {
        NoTrial = "no-trial",
        HowToBegin = "how-to-begin",
        TooEarly = "too-early",
        TooVaried = "too-varied",
        Unclear = "unclear",
        NoEffect = "no-effect",
        Less = "less",
        More = "more",
        UnderWay = "under-way",
        Saved = "saved",
    }
}

/// Gives each `named!` enum its section, and tests that the two have the same names.
macro_rules! sections {
    ($($kind:ty = $section:literal),+ $(,)?) => {
        $(impl Phrase for $kind {
            const SECTION: &'static str = $section;

            fn key(&self) -> &'static str {
                self.name()
            }
        })+

        #[test]
        fn every_variant_has_a_phrase_and_every_phrase_a_variant() {
            $(
                let mut variants: Vec<_> = <$kind>::ALL.iter().map(Phrase::key).collect();
                variants.sort_unstable();
                assert_eq!(Vec::from_iter(BOOK[$section].keys()), variants);
            )+
        }
    };
}

sections! {
    Action = "action",
    EmptyWeek = "empty-week",
    Cause = "cause",
    Caveat = "caveat",
    Gap = "gap",
    Missing = "missing",
    SiteSetting = "site-setting",
    MailOutcome = "mail-outcome",
    Outlook = "outlook",
    Reason = "reason",
    Remark = "note",
    Threshold = "threshold",
    TrialResult = "trial",
    Trouble = "trouble",
    WatchDecision = "watch-decision",
    WatchRemark = "watch",
    WeekTrouble = "week-trouble",
}

#[test]
fn a_value_is_not_taken_for_a_placeholder() {
    let filled = Remark::TooFew.phrase_with(&[("rules", &"{{people}}"), ("people", &10)]);
    assert_eq!(filled, "Too few people to compare for {{people}}: each group needs 10.");
}
