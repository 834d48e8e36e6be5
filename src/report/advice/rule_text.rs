//! What the templates in `rules/` say, and their variables.

use serde_json::{Value, json};

use super::topic::{Reason, Topic};
use crate::audit::rules;
use crate::launcher::Launched;
use crate::model::{Advice, Cause, named, text};
use crate::report::book::Book;

named! {
    /// Which text is wanted of a rule's template.
    Part { Subject = "subject", Fact = "fact", Advice = "advice", Thanks = "thanks" }
}

const OF_CORES: &str = "low-cpu";
const OF_MEMORY: &str = "low-memory";

fn variables(part: Part, cluster: &str, advice: &Advice, book: &Book) -> Value {
    let Advice { request, edit, .. } = advice;
    let parts = Part::ALL.iter().map(|one| (one.name(), *one == part));
    json!({
        "part": Value::from_iter(parts),
        "cluster": text::printable(cluster),
        "cause": advice.cause,
        "runs": advice.affected_jobs,
        "in_some_runs": advice.affected_jobs < advice.family_jobs,
        "held": {
            "cores": request.cores,
            "asked_cores": request.cores_asked,
            "ranks": request.ranks,
            "nodes": request.nodes,
            "gpus": book.gpus_held(request),
            "memory": request.memory,
            "time": request.time_limit,
        },
        "used": {
            "cores": advice.most_busy_cores,
            "earlier_cores": advice.earlier_busy_cores,
            "memory": advice.peak,
            "time": advice.longest,
            "gpu": advice.gpu_use,
        },
        "idle_gpus": advice.idle_gpus,
        "partition": text::printable(&advice.partition),
        "one_node": request.nodes <= 1,
        "memory_name": text::printable(&request.memory_request.name),
        "tool": Launched::by_a_tool(&advice.family).map(|by| by.launcher.title()),
        "has_lines": !edit.is_empty(),
        "cuts_memory": edit.firmness.is_some(),
        "bundle": edit.bundle.as_ref().map(|bundle| bundle.tasks_a_job),
        "resource": edit.resource.as_ref().map(|resource| text::brief(&resource.name, 40)),
    })
}

/// `None` if it has nothing to say. A case can outlive its rule.
fn fill(rule: &str, part: Part, cluster: &str, advice: &Advice, book: &Book) -> Option<String> {
    let name = format!("rules/{}.hbs", rules::named(rule).ok()?.name);
    let text = book.say_or_ours(&name, &variables(part, cluster, advice, book));
    (!text.is_empty()).then_some(text)
}

impl Reason<'_> {
    pub(super) fn says(&self, part: Part, book: &Book) -> Option<String> {
        fill(&self.finding.rule, part, &self.finding.cluster, self.advice, book)
    }
}

impl Topic<'_> {
    /// The reasons that are spelt out. Beside a question or a cut, a second doubt would only confuse.
    pub(super) fn reasons_told(&self) -> impl Iterator<Item = &Reason<'_>> {
        let adds_to_the_lines = |Reason { advice, .. }: &&Reason| {
            let is_a_doubt = matches!(
                advice.cause,
                Cause::NoSafeCut
                    | Cause::Unfinished
                    | Cause::MemoryUnproven
                    | Cause::Stuck
                    | Cause::TimedOut
            );
            !advice.edit.is_empty() || !is_a_doubt
        };
        let others = self.reasons.iter().filter(|it| it.finding.rule != self.main.finding.rule);
        [&self.main]
            .into_iter()
            .chain(others.filter(|_| self.has_lines()).filter(adds_to_the_lines))
    }

    pub fn advice_of_rules(&self, book: &Book) -> Vec<String> {
        self.reasons_told().filter_map(|reason| reason.says(Part::Advice, book)).collect()
    }

    /// That of the rules for which the lines do nothing.
    pub(super) fn questions(&self, book: &Book) -> Vec<String> {
        let asking = self.reasons_told().filter(|reason| reason.advice.edit.is_empty());
        asking.filter_map(|reason| reason.says(Part::Advice, book)).collect()
    }

    /// What it held and used, for each amount that is spoken of or cut.
    pub(super) fn facts(&self, book: &Book) -> Vec<String> {
        let mut facts: Vec<_> =
            self.reasons_told().filter_map(|it| it.says(Part::Fact, book)).collect();

        let Reason { finding, advice } = self.main;
        let Advice { request, edit, .. } = advice;
        let cuts_cores =
            edit.cores.is_some_and(|cores| cores < request.cores) && edit.gpus.is_none();
        let unexplained = [
            (OF_CORES, Cause::Scaling, cuts_cores && advice.most_busy_cores.is_some()),
            (OF_MEMORY, Cause::Oversized, edit.firmness.is_some() && advice.peak.is_some()),
        ];
        for (rule, cause, is_cut) in unexplained {
            if is_cut && self.reasons_told().all(|reason| reason.finding.rule != rule) {
                facts.extend(fill(
                    rule,
                    Part::Fact,
                    &finding.cluster,
                    &Advice { cause, ..advice.clone() },
                    book,
                ));
            }
        }
        facts.dedup();
        facts
    }
}

/// What is better once a rule's advice has been followed.
pub fn thanks_under(rule: &str, cluster: &str, book: &Book) -> Option<String> {
    fill(rule, Part::Thanks, cluster, &Advice::default(), book)
}

/// Has the book note any fault in them.
pub fn try_every_rule(book: &Book) {
    for rule in rules::ALL {
        for part in Part::ALL {
            fill(rule.name, *part, "", &Advice::default(), book);
        }
    }
}
