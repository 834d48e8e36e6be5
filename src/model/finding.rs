//! What the audit makes of one user's week.

use serde::{Deserialize, Serialize};

use super::text::ratio;
use super::{
    Advice, Advised, Bytes, Caveat, FamilyWeek, NotJudged, Seconds, Setback, SiteSetting, Size,
    Slice, Totals, Week, named,
};

named! {
    /// What a finding leads to, weakest first.
    Action {
        Off = "off",
        /// Shown to administrators only.
        Report = "report",
        /// Added to a message that is going out anyway.
        Mention = "mention",
        /// Reason enough to write.
        Notify = "notify",
    }
}

named! {
    Unit {
        CoreHours = "core-hours",
        GibHours = "GiB-hours",
        GpuHours = "GPU-hours",
        Jobs = "jobs",
        UnitHours = "unit-hours",
    }
}

named! {
    /// How far a finding may be pressed, least first.
    Pressure {
        /// It rests on a default, or on use that is justified: one notice.
        Notice = "notice",
        /// We have only a question: a reminder as well.
        Question = "question",
        /// There are lines to paste: every stage.
        Lines = "lines",
    }
}

/// One of a finding's worst jobs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Example {
    pub id: String,
    pub name: String,
    /// Empty where that is not on record.
    pub family: String,
    pub elapsed: Seconds,
    /// Physical cores.
    pub cores: f64,
    pub busy_cores: Option<f64>,
    pub memory: Option<Bytes>,
    pub peak: Option<Bytes>,
    pub gpus: u32,
    pub gpu_use: Option<f64>,
    pub time_limit: Option<Seconds>,
    pub waste: f64,
}

/// One rule's waste for one user and week, once it has reached the floor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub cluster: String,
    pub user: String,
    pub rule: String,
    pub week: Week,
    pub action: Action,
    pub jobs: u64,
    pub waste: f64,
    pub unit: Unit,
    pub cost: Option<f64>,
    /// The floor that it reached.
    pub min_waste: f64,
    /// Waste in multiples of the rule's default floor, to rank findings of different units.
    pub severity: f64,
    /// The wasteful jobs' part of all that the user held.
    pub share: f64,
    /// The jobs really used what they held.
    pub justified: bool,
    /// Its cluster bills what is requested.
    pub charged_by_request: bool,
    pub pressure: Pressure,
    /// Why the action is weaker than the settings ask.
    pub caveat: Option<Caveat>,
    /// The account that most of the waste was charged to.
    pub account: String,
    /// Waste by how many weeks before this one its jobs were submitted.
    pub waste_by_age: Vec<(u8, f64)>,
    /// How many families have waste. `advice` has the worst few, and the steps of pipelines.
    pub families: u32,
    pub advice: Vec<Advice>,
    pub worst_jobs: Vec<Example>,
}

impl Finding {
    /// Drops the other advice, and its families from the count.
    pub fn keep_advice(&mut self, keep: impl FnMut(&mut Advice) -> bool) {
        let before = self.advice.len();
        self.advice.retain_mut(keep);
        self.families = self.families.saturating_sub((before - self.advice.len()) as u32);
    }

    /// Its part in some of the families that it has advice on.
    pub fn narrowed_to(&self, keep: impl Fn(&Advice) -> bool) -> Self {
        let advice: Vec<_> = self.advice.iter().filter(|advice| keep(advice)).cloned().collect();
        let waste = advice.iter().fold(0.0, |sum, advice| sum + advice.waste);
        let part = ratio(waste, self.waste).unwrap_or(0.0);
        let is_kept = |job: &&Example| advice.iter().any(|advice| advice.family == job.family);
        Self {
            jobs: advice.iter().map(|advice| advice.jobs).sum(),
            waste,
            cost: self.cost.map(|cost| cost * part),
            severity: self.severity * part,
            families: advice.len() as u32,
            worst_jobs: self.worst_jobs.iter().filter(is_kept).cloned().collect(),
            advice,
            ..self.clone()
        }
    }

    /// So much of its waste, on the scale of `severity`.
    pub fn weight_of(&self, waste: f64) -> f64 {
        ratio(waste, self.waste).unwrap_or(0.0) * self.severity
    }

    /// A message is for acting on; `jobaudit me` has the rest.
    pub const FAMILIES_IN_A_MESSAGE: usize = 3;

    /// The advice that a message about it gives.
    pub fn mailed_advice(&self) -> impl Iterator<Item = &Advice> {
        let (first, rest) =
            self.advice.split_at(self.advice.len().min(Self::FAMILIES_IN_A_MESSAGE));
        first.iter().chain(rest.iter().filter(|advice| advice.is_a_step))
    }

    /// The names and name stems of some of its jobs, at least one of each family that it gives advice on.
    pub fn job_names(&self) -> impl Iterator<Item = &str> {
        let of_families = self.advice.iter().flat_map(|advice| [&advice.name, &advice.family]);
        of_families.chain(self.worst_jobs.iter().map(|job| &job.name)).map(String::as_str)
    }

    /// The part of one family's waste that was charged to an account.
    pub fn part_in(&self, account: &str, advice: &Advice) -> f64 {
        match advice.waste_by_account.iter().find(|(name, _)| name == account) {
            Some((_, waste)) => ratio(*waste, advice.waste).unwrap_or(0.0),
            None => f64::from(advice.waste_by_account.is_empty() && self.account == account),
        }
    }

    /// The requests that such a message gives.
    pub fn advised(&self) -> impl Iterator<Item = Advised> {
        let advised = |advice: &Advice| {
            Advised::new(&advice.family, self.week, &advice.request, &advice.edit)
        };
        self.mailed_advice().filter_map(advised)
    }

    /// Stronger actions first, then larger waste.
    pub fn worst_first(a: &Self, b: &Self) -> std::cmp::Ordering {
        b.action.cmp(&a.action).then(b.severity.total_cmp(&a.severity))
    }

    /// Whether jobs submitted after `week` reach the floor by themselves.
    pub fn holds_since(&self, week: Week) -> bool {
        let newer = self.waste_by_age.iter().filter(|(age, _)| i32::from(*age) < self.week - week);
        let waste: f64 = newer.map(|(_, waste)| waste).sum();
        waste > 0.0 && waste >= self.min_waste * (1.0 - 1e-9)
    }
}

/// One family's week under one rule, as follow-up compares it with another week.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    pub stem: String,
    /// That of one of its jobs.
    pub name: String,
    pub size: Size,
    /// The work done.
    pub cpu_hours: f64,
    pub gpu_hours: f64,
    /// What it left unused of what the rule is about. No setting changes this figure.
    pub unused: f64,
    /// What the rule, as it is set, counts against it.
    pub waste: f64,
    /// Its request is the one that we gave.
    pub followed: bool,
}

/// How near a user came to one rule's floor. A rule that lacked its input has none.
#[derive(Clone, Debug, PartialEq)]
pub struct Standing {
    pub rule: &'static str,
    pub waste: f64,
    /// That of exempt jobs, which is no part of `waste`.
    pub excused: f64,
    pub unit: Unit,
    pub min_waste: f64,
    pub share: f64,
    pub min_share: f64,
    /// Every family, if the rule has a finding or an open case.
    pub families: Vec<Progress>,
}

impl Standing {
    /// 1 or more once both floors are reached.
    pub fn nearness(&self) -> f64 {
        let part = |value, floor| ratio(value, floor).unwrap_or(f64::MAX);
        part(self.waste, self.min_waste).min(part(self.share, self.min_share))
    }
}

/// Waste that comes of one setting in one partition.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SettingWaste {
    pub setting: SiteSetting,
    pub partition: String,
    pub rule: String,
    pub unit: Unit,
    pub users: u64,
    pub waste: f64,
}

/// Jobs whose usage was not held against their request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Unjudged {
    pub jobs: u64,
    pub core_hours: f64,
}

/// One user's week on one cluster.
#[derive(Clone, Debug)]
pub struct UserWeek {
    pub user: String,
    pub week: Week,
    pub totals: Totals,
    pub slices: Vec<Slice>,
    pub not_judged: Vec<(NotJudged, Unjudged)>,
    /// The ids of a few jobs that may have been measured on one node only.
    pub possibly_unmeasured: Vec<String>,
    pub standings: Vec<Standing>,
    pub findings: Vec<Finding>,
    pub setting_waste: Vec<SettingWaste>,
    pub families: Vec<FamilyWeek>,
    pub setbacks: Vec<Setback>,
    /// Its totals by each value of the label that the tally was given, if any.
    pub by_label: Vec<(String, Totals)>,
}

impl UserWeek {
    /// The requests that a message about this week would give, if there is reason for one.
    pub fn advised(&self) -> impl Iterator<Item = Advised> {
        let writes = self.findings.iter().any(|finding| finding.action == Action::Notify);
        let mailed =
            self.findings.iter().filter(move |finding| writes && finding.action >= Action::Mention);
        let cuts = mailed.flat_map(Finding::advised);
        cuts.chain(self.setbacks.iter().filter_map(|setback| setback.advised(self.week)))
    }
}
