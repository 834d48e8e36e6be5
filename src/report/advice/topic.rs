//! What one paragraph is about: a script with all that the rules say of it, or a whole pipeline.

use super::tool;
use crate::model::{Advice, Finding, ScriptId};

/// What one rule says.
#[derive(Clone, Copy)]
pub struct Reason<'a> {
    pub finding: &'a Finding,
    pub advice: &'a Advice,
}

pub struct Topic<'a> {
    /// The weightiest that has lines, or else a fault, or else the weightiest.
    pub main: Reason<'a>,
    /// All on the same script, the main one too.
    pub reasons: Vec<Reason<'a>>,
    /// The advice on the other steps that share its tool's one setting.
    pub other_steps: Vec<&'a Advice>,
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Script(ScriptId),
    Pipeline(&'static str),
}

impl<'a> Topic<'a> {
    /// In the order in which each first comes up.
    pub fn all_in(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<Self> {
        let (mut all, mut places) = (Vec::<Self>::new(), foldhash::HashMap::default());
        for finding in findings {
            for advice in &finding.advice {
                let key =
                    tool::shared_by(advice).map_or(Key::Script(advice.script()), Key::Pipeline);
                let place =
                    *places.entry((&finding.user, &finding.cluster, key)).or_insert(all.len());
                let reason = Reason { finding, advice };
                match all.get_mut(place) {
                    Some(topic) => topic.add(reason),
                    None => all.push(Self {
                        main: reason,
                        reasons: vec![reason],
                        other_steps: Vec::new(),
                    }),
                }
            }
        }
        all
    }

    fn add(&mut self, reason: Reason<'a>) {
        if reason.advice.script() != self.main.advice.script() {
            return self.other_steps.push(reason.advice);
        }
        let rank =
            |Reason { advice, .. }: Reason| (!advice.edit.is_empty(), advice.cause.is_a_fault());
        if rank(reason) > rank(self.main) {
            self.main = reason;
        }
        self.reasons.push(reason);
    }

    pub fn has_lines(&self) -> bool {
        !self.main.advice.edit.is_empty()
    }

    /// The advice on each of its scripts, the main one first.
    pub fn all_advice(&self) -> impl Iterator<Item = &'a Advice> + use<'a, '_> {
        [self.main.advice].into_iter().chain(self.other_steps.iter().copied())
    }

    /// How many other steps there are. One with two requests counts once.
    pub fn more_steps(&self) -> usize {
        let stems: foldhash::HashSet<_> = self.all_advice().map(|advice| &advice.family).collect();
        stems.len() - 1
    }
}
