//! The English for an enum's variants, from `templates/phrases.toml`.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::LazyLock;

use crate::model::{
    Action, Cause, Caveat, Gap, Missing, NotJudged, PeakDoubt, Reason, Sign, SiteSetting, named,
};
use crate::scheduler::Hint;

type Book = BTreeMap<String, BTreeMap<String, String>>;

/// A test shows that it parses and is complete.
static BOOK: LazyLock<Book> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../templates/phrases.toml")).unwrap_or_default()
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

    /// The phrase with each `{name}` replaced. Braces inside a value are left alone.
    fn phrase_with(&self, values: &[(&str, &dyn Display)]) -> String {
        let mut filled = String::new();
        let mut rest = self.phrase();

        while let Some((before, opened)) = rest.split_once('{')
            && let Some((name, after)) = opened.split_once('}')
        {
            filled += before;
            match values.iter().find(|(known, _)| *known == name) {
                Some((_, value)) => filled += &value.to_string(),
                None => filled += &format!("{{{name}}}"),
            }
            rest = after;
        }
        filled + rest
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
    /// What there is to say of jobs with no finding.
    Verdict {
        OutOfMemory = "out-of-memory",
        Timeout = "timeout",
        NearItsMemory = "near-its-memory",
        StepOutOfMemory = "step-out-of-memory",
        Failed = "failed",
        Outgrown = "outgrown",
        SomeOutOfMemory = "some-out-of-memory",
        SomeTimeout = "some-timeout",
        TooShort = "too-short",
        NotJudged = "not-judged",
        Running = "running",
        Pending = "pending",
        NeverStarted = "never-started",
        Fine = "fine",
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
        StatementMethod = "statement-method",
        WeeksMissing = "weeks-missing",
        Unpriced = "unpriced",
        BestChange = "best-change",
        NoChanges = "no-changes",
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
        NoIo = "no-io",
        GpusUnseen = "gpus-unseen",
        SomeUnread = "some-unread",
NoneMeasured = "none-measured",
Interactive = "interactive",
NoStep = "no-step",
Kept = "kept",
Verdict = "verdict",
        OtherLogin = "other-login",
        Broken = "broken",
        NoneEnded = "none-ended",
        Freed = "freed",
        FreedMethod = "freed-method",
    }
}

named! {
    /// The sentences of a researcher's own page.
    OnOwnPage {
        Nothing = "nothing",
        NotJudged = "not-judged",
        NoJobs = "no-jobs",
        Changed = "changed",
        Outgrown = "outgrown",
        Setback = "setback",
        Caveat = "caveat",
        Trend = "trend",
        Running = "running",
        Families = "families",
        Jobs = "jobs",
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

named! {
    /// What stands around the lines to paste.
    Instruction {
        InScript = "in-script",
        OnCommandLine = "on-command-line",
        InPlaceOf = "in-place-of",
        ForTheCommand = "for-the-command",
        Remove = "remove",
        RemoveTyped = "remove-typed",
    }
}

named! {
    /// What an edit does, and what else there is to know about a family.
    Detail {
        Firm = "firm",
        Provisional = "provisional",
        Peak = "peak",
        SameMemory = "same-memory",
        MoreMemory = "more-memory",
        CoresForMemory = "cores-for-memory",
        FewestCores = "fewest-cores",
        MoreCores = "more-cores",
        FewerRanks = "fewer-ranks",
        WithTheGpus = "with-the-gpus",
        LongerLimit = "longer-limit", ShorterLimit = "shorter-limit",
        LoopOverIndices = "loop-over-indices",
        LoopOverJobs = "loop-over-jobs",
        Default = "default",
        DefaultWholeNodes = "default-whole-nodes",
NearItsLimit = "near-its-limit",
OwnFigures = "own-figures",
OwnThreads = "own-threads",
OwnMemory = "own-memory",
OwnGpus = "own-gpus",
        MemoryExceptions = "memory-exceptions",
        CoreExceptions = "core-exceptions",
        StillRunning = "still-running",
        LeftOut = "left-out",
        OneLeftOut = "one-left-out",
        InTheSetting = "in-the-setting",
        InTheSettingOrLeftOut = "in-the-setting-or-left-out",
        SeveralSteps = "several-steps",
        HeldAndUsed = "held-and-used",
        Namesake = "namesake",
        Retries = "retries",
        UnderLogin = "under-login",
    }
}

named! {
    /// What `fix` says beside its diff.
    FixNote {
        Fine = "fine",
        NoEdit = "no-edit",
        OtherFile = "other-file",
        NewFigures = "new-figures",
BatchSize = "batch-size",
CutLess = "cut-less",
        Written = "written",
        NotWritten = "not-written",
    }
}

named! {
    /// A line of an edit in words.
    Figure {
        Nodes = "nodes",
        Ranks = "ranks",
        Cores = "cores",
        Memory = "memory",
        Gpus = "gpus",
        GpuModel = "gpu-model",
        Resource = "resource",
        Time = "time",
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
    Detail = "detail",
    Figure = "figure",
    FixNote = "fix",
    Gap = "gap",
    Hint = "hint",
    Instruction = "instruction",
    Missing = "missing",
    SiteSetting = "site-setting",
    MailOutcome = "mail-outcome",
    NotJudged = "not-judged",
    OnOwnPage = "own-page",
    Outlook = "outlook",
    PeakDoubt = "peak-doubt",
    Reason = "reason",
    Remark = "note",
    Threshold = "threshold",
    TrialResult = "trial",
    Trouble = "trouble",
    Verdict = "verdict",
    Sign = "sign",
    WatchDecision = "watch-decision",
    WatchRemark = "watch",
    WeekTrouble = "week-trouble",
}

#[test]
fn a_value_is_not_taken_for_a_placeholder() {
    let filled = Remark::TooFew.phrase_with(&[("rules", &"{people}"), ("people", &10)]);
    assert_eq!(filled, "Too few people to compare for {people}: each group needs 10.");
}
