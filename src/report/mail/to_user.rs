//! A notice, reminder, final message or thanks.

use anyhow::Result;
use serde::Serialize;

use crate::model;
use crate::model::{
    ANY_NAME, Action, Case, Decision, Finding, Kind, Reason, Shortage, Stage, Week, text,
};
use crate::report::advice::instructions::Instructions;
use crate::report::advice::worded::{Earlier, WordedFinding};
use crate::report::book::phrases::{Detail, Phrase};
use crate::report::book::rule_variables::{Part, RuleVariables};
use crate::report::book::wording::{Site, Wording};
use crate::report::words::{job_name, listed, quantity, stem_name, unit_name, waste_in};

/// All that one message to one user covers.
pub struct Occasion<'a> {
    pub user: &'a str,
    pub real_name: Option<&'a str>,
    pub week: Week,
    pub kind: Kind,
    /// The decisions that call for it, each with its finding unless it is one of thanks.
    pub items: Vec<(&'a Decision, Option<&'a Finding>)>,
    /// With their clusters.
    pub setbacks: &'a [(String, model::Setback)],
    /// Who gets a copy of a final message.
    pub owners: &'a [String],
}

/// The variables of `notice`, `reminder`, `final`, `thanks` and `correction`.
#[derive(Serialize)]
pub struct UserMessage {
    #[serde(skip)]
    pub kind: Kind,
    pub user: String,
    pub week: Week,
    pub dates: String,
    pub site: Site,
    /// Stands above a message that goes to someone else than it is written for.
    pub preface: Option<String>,
    /// The first of `topics`, which gives the subject.
    pub first: Option<WordedFinding>,
    /// Most pressing first.
    #[serde(rename = "topics")]
    pub findings: Vec<WordedFinding>,
    pub improved: Vec<Improvement>,
    pub setbacks: Vec<Setback>,
    /// Who gets a copy, with commas between.
    pub owners: String,
    /// A job id to try `jobaudit job` on.
    pub example: Option<String>,
    /// Some of its lines are directives, which `jobaudit fix` can write into a script.
    pub fixable: bool,
    /// What to greet them by: their real name where it is known, or else their login.
    pub name: String,
}

impl UserMessage {
    pub fn new(wording: &Wording, occasion: &Occasion, preface: Option<&str>) -> Result<Self> {
        let findings = findings(wording, occasion)?;

        let decisions = occasion.items.iter().map(|(decision, _)| decision);
        // A first notice about other work also thanks them for the work that they have mended.
        let ended = decisions.filter_map(|decision| match decision.writes {
            Some(Kind::Thanks) => decision.now.as_ref().or(decision.before.as_ref()),
            Some(Kind::Notice) => decision.now.as_ref(),
            _ => None,
        });
        let resolved = ended.filter(|case| case.stage == Stage::Resolved);

        let mut families = findings.iter().flat_map(|finding| &finding.families);
        Ok(Self {
            fixable: families.any(|family| family.instructions.fixable),
            kind: occasion.kind,
            user: text::printable(occasion.user).into_owned(),
            name: text::printable(occasion.real_name.unwrap_or(occasion.user)).into_owned(),
            week: occasion.week,
            dates: occasion.week.dates(),
            site: wording.site.clone(),
            preface: preface.map(str::to_owned),
            first: findings.first().cloned(),
            example: findings.iter().find_map(|finding| finding.example.clone()),
            findings,
            improved: resolved.map(|case| Improvement::new(wording, case)).collect(),
            setbacks: occasion
                .setbacks
                .iter()
                .map(|(cluster, setback)| Setback::new(cluster, setback))
                .collect(),
            owners: occasion.owners.join(", "),
        })
    }
}

fn findings(wording: &Wording, occasion: &Occasion) -> Result<Vec<WordedFinding>> {
    let mut flagged = Vec::new();
    for (decision, finding) in &occasion.items {
        flagged.extend(finding.map(|finding| (*decision, finding)));
    }
    flagged.sort_by(|(a, of_a), (b, of_b)| {
        let by_action = of_b.action.cmp(&of_a.action);
        by_action
            .then(b.writes.cmp(&a.writes))
            .then(most_freed(of_b).total_cmp(&most_freed(of_a)))
            .then(of_b.severity.total_cmp(&of_a.severity))
    });

    let mut all = wording
        .findings(flagged.iter().map(|(_, finding)| *finding), Finding::FAMILIES_IN_A_MESSAGE)?;
    let has_several_logins =
        occasion.items.iter().any(|(decision, _)| decision.user != occasion.user);
    for (worded, (decision, finding)) in all.iter_mut().zip(flagged) {
        if has_several_logins {
            let login = text::printable(&finding.user);
            worded.summary =
                Detail::UnderLogin.phrase_with(&[("login", &login), ("summary", &worded.summary)]);
        }
        worded.mention = decision.reason == Reason::Mentioned || finding.action == Action::Mention;
        if decision.writes > Some(Kind::Notice) {
            worded.then = decision.before.as_ref().map(|case| earlier(case, finding));
        }
    }
    Ok(all)
}

/// What its best change would free, on the scale of `severity`.
fn most_freed(finding: &Finding) -> f64 {
    let frees = finding.mailed_advice().map(|advice| advice.frees).fold(0.0, f64::max);
    text::ratio(frees, finding.waste).unwrap_or(0.0) * finding.severity
}

/// A relapse is set beside the week of improving, and anything else beside the last message.
fn earlier(case: &Case, finding: &Finding) -> Earlier {
    let relapse = !case.stage.is_open();
    let week = if relapse { case.since } else { case.last_message };
    let waste = if relapse { case.latest_waste } else { case.told_waste };
    Earlier { dates: week.dates(), waste: quantity(waste, finding.unit), relapse }
}

/// A case that is resolved.
#[derive(Serialize)]
pub struct Improvement {
    pub rule: String,
    pub cluster: String,
    pub title: String,
    /// The names of the jobs that we wrote about and that were mended, where those say anything.
    pub names: Option<String>,
    /// Of the week that opened it.
    pub dates: String,
    /// The waste in that week.
    pub before: String,
    pub after: String,
}

impl Improvement {
    fn new(wording: &Wording, case: &Case) -> Self {
        let cluster = text::printable(&case.cluster).into_owned();
        let variables = RuleVariables {
            part: Part::TITLE,
            cluster: cluster.clone(),
            finding: None,
            family: None,
        };
        Self {
            rule: case.rule.clone(),
            cluster,
            // A case can outlive its rule.
            title: wording.rules.fill(&case.rule, &variables).unwrap_or(case.rule.clone()),
            names: names_in(case),
            dates: case.opened.dates(),
            before: waste_in(&case.rule, case.opening_waste),
            after: waste_in(&case.rule, case.latest_waste),
        }
    }
}

fn names_in(case: &Case) -> Option<String> {
    let stems: std::collections::BTreeSet<_> = case
        .about
        .iter()
        .filter(|family| family.is_mended)
        .map(|family| family.then.stem.as_str())
        .collect();
    let are_names = !stems.is_empty() && !stems.contains("") && !stems.contains(ANY_NAME);
    let quoted: Vec<_> = stems.into_iter().map(|stem| format!("\"{}\"", stem_name(stem))).collect();
    are_names.then(|| format!("your {} jobs", listed(&quoted)))
}

/// A family that followed our advice and then ran short.
#[derive(Serialize)]
pub struct Setback {
    pub cluster: String,
    pub name: String,
    /// It ran short of memory, rather than of time.
    pub memory: bool,
    /// The raised request.
    #[serde(flatten)]
    pub instructions: Instructions,
}

impl Setback {
    fn new(cluster: &str, setback: &model::Setback) -> Self {
        Self {
            cluster: text::printable(cluster).into_owned(),
            name: unit_name(&setback.family).unwrap_or_else(|| job_name(&setback.name)),
            memory: setback.shortage == Shortage::Memory,
            instructions: Instructions::for_setback(setback),
        }
    }
}
