//! Decisions to subject, text and HTML through `templates/`. Nothing here sends.

mod administrators;
mod sample;
mod templates;
mod topic;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use crate::scheduler::restriction;
pub use crate::scheduler::syntax::{lines, options};
pub use templates::{Templates, built_in};
pub use topic::{FAMILIES_IN_A_MESSAGE, Topic, family_name, job_name, quantity, waste_in};

use crate::model::{
    Decision, Finding, Kind, Message, Prices, Reason, Setback, Shortage, Week, text,
};

/// The `[site]` table: who is writing, and where to get help.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Site {
    pub name: Option<String>,
    pub help: Option<String>,
}

/// All that one message to one user covers.
pub struct Occasion<'a> {
    pub user: &'a str,
    pub week: Week,
    pub kind: Kind,
    /// The decisions that call for it, each with its finding unless it is one of thanks.
    pub items: Vec<(&'a Decision, Option<&'a Finding>)>,
    /// With their clusters.
    pub setbacks: &'a [(String, Setback)],
    /// Who gets a copy of a final message.
    pub owners: &'a [String],
}

pub struct Wording<'a> {
    pub templates: &'a Templates,
    pub site: &'a Site,
    pub prices: &'a Prices,
}

impl Wording<'_> {
    /// `preface` stands above a message that goes to someone other than its user.
    pub fn to_user(&self, occasion: &Occasion, preface: Option<&str>) -> Result<Message> {
        let mut found: Vec<_> = occasion
            .items
            .iter()
            .filter_map(|(decision, finding)| Some((*decision, (*finding)?)))
            .collect();
        found.sort_by(|(a, of_a), (b, of_b)| {
            (of_b.action, b.writes)
                .cmp(&(of_a.action, a.writes))
                .then(of_b.severity.total_cmp(&of_a.severity))
        });
        let mut topics = Vec::new();
        for (decision, finding) in found {
            let mut topic = self.topic(finding, &topics)?;
            topic.then = decision.before.as_ref().filter(|_| decision.writes > Some(Kind::Notice)).map(|case| {
                let relapse = !case.stage.is_open();
                let (week, waste) = if relapse { (case.since, case.latest_waste) } else { (case.last_message, case.told_waste) };
                json!({ "dates": week.dates(), "waste": quantity(waste, finding.unit), "relapse": relapse })
            });
            topic.mention = decision.reason == Reason::Mentioned
                || finding.action == crate::model::Action::Mention;
            topics.push(topic);
        }
        let thanked =
            occasion.items.iter().filter(|(decision, _)| decision.writes == Some(Kind::Thanks));
        let improved =
            thanked.filter_map(|(decision, _)| decision.now.as_ref().or(decision.before.as_ref()));
        let improved = improved.map(|case| self.improvement(case)).collect::<Result<Vec<_>>>()?;
        let setbacks = occasion.setbacks.iter().map(|(cluster, setback)| {
            json!({
                "cluster": text::printable(cluster),
                "name": topic::job_name(&setback.name),
                "memory": setback.shortage == Shortage::Memory,
                "lines": lines(&setback.request, &setback.change, setback.many_tasks, 1),
            })
        });
        let example = topics.iter().find_map(|topic| topic.example.clone());
        self.templates.message(
            occasion.kind,
            &json!({
                "user": text::printable(occasion.user),
                "week": occasion.week,
                "dates": occasion.week.dates(),
                "site": self.site,
                "preface": preface,
                "first": topics.first(),
                "topics": topics,
                "improved": improved,
                "setbacks": setbacks.collect::<Vec<_>>(),
                "owners": occasion.owners.join(", "),
                "example": example,
            }),
        )
    }
}
