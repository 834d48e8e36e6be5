//! A family with every rule's verdict on it.

use super::context::Context;
use super::family::Family;
use super::followed;
use super::rulebook::RuleSettings;
use super::verdict::Verdict;
use crate::model::Action;

pub struct Judged<'a> {
    pub family: &'a Family,
    pub context: Context<'a>,
    /// As they are set in its partition, in the order of `rules::ALL`.
    pub rules: &'a [RuleSettings],
    /// Each with its rule's place in that order.
    pub verdicts: Vec<(usize, Verdict)>,
}

impl<'a> Judged<'a> {
    pub fn new(family: &'a Family, context: Context<'a>, rules: &'a [RuleSettings]) -> Self {
        let all = rules.iter().enumerate();
        let verdicts = all
            .filter_map(|(rule, settings)| Some((rule, verdict(settings, family, &context)?)))
            .collect();
        Self { family, context, rules, verdicts }
    }

    /// The verdict of one rule, if it is the user's to answer for.
    pub fn verdict(&self, rule: usize) -> Option<&Verdict> {
        let (_, verdict) = self.verdicts.iter().find(|(of, _)| *of == rule)?;
        (!verdict.is_the_sites()).then_some(verdict)
    }

    pub fn action(&self, rule: usize, verdict: &Verdict) -> Action {
        if verdict.caveat.is_some() { Action::Report } else { self.rules[rule].action }
    }
}

/// What a rule says, less what the site excludes or exempts and what we advised.
pub fn verdict(settings: &RuleSettings, family: &Family, context: &Context) -> Option<Verdict> {
    if settings.action == Action::Off {
        return None;
    }
    let mut verdict = settings.rule.judge(family, context)?;
    verdict.waste.0.retain(|(group, _)| {
        let group = &family.groups[*group];
        !settings.excludes(group) && !context.exempt.covers(group, settings.definition.name)
    });

    let is_ours = !verdict.cause.is_a_fault()
        && followed::is_our_doing(family, context, settings.definition.concerns);
    (!verdict.waste.0.is_empty() && !is_ours).then_some(verdict)
}
