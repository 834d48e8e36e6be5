//! A family with every rule's verdict on it.

use super::context::Context;
use super::family::Family;
use super::followed;
use super::rulebook::RuleSettings;
use super::verdict::Verdict;
use crate::model::{Action, NotJudged};

pub struct Judged<'a> {
    pub family: &'a Family,
    pub context: Context<'a>,
    /// As they are set in its partition, in the order of `rules::ALL`.
    pub rules: &'a [RuleSettings],
    /// Each with its rule's place in that order.
    pub verdicts: Vec<(usize, Verdict)>,
    /// The waste that is no part of those, as its runs are excused.
    pub excused: Vec<(usize, f64)>,
}

impl<'a> Judged<'a> {
    pub fn new(family: &'a Family, context: Context<'a>, rules: &'a [RuleSettings]) -> Self {
        let (mut verdicts, mut excused) = (Vec::new(), Vec::new());
        for (rule, settings) in rules.iter().enumerate() {
            let Some(whole) = excused_or_not(settings, family, &context) else { continue };
            let all = if whole.is_the_sites() { 0.0 } else { whole.waste.total() };
            let rest = less_the_excused(whole, settings, family, &context);
            let left_out = all - rest.as_ref().map_or(0.0, |rest| rest.waste.total());
            excused.extend((left_out > 0.0).then_some((rule, left_out)));
            verdicts.extend(rest.map(|rest| (rule, rest)));
        }
        Self { family, context, rules, verdicts, excused }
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
    less_the_excused(excused_or_not(settings, family, context)?, settings, family, context)
}

fn less_the_excused(
    mut verdict: Verdict,
    settings: &RuleSettings,
    family: &Family,
    context: &Context,
) -> Option<Verdict> {
    let rule = settings.definition.name;
    verdict.waste.0.retain(|(group, _)| !context.exempt.covers(&family.groups[*group], rule));
    (!verdict.waste.0.is_empty()).then_some(verdict)
}

fn excused_or_not(settings: &RuleSettings, family: &Family, context: &Context) -> Option<Verdict> {
    if settings.action == Action::Off {
        return None;
    }
    let mut verdict = settings.rule.judge(family, context)?;
    verdict.waste.0.retain(|(group, _)| {
        let group = &family.groups[*group];
        !settings.excludes(group) && group.key.class.not_judged != Some(NotJudged::MayBeForged)
    });

    let is_ours = !verdict.cause.is_a_fault()
        && followed::is_our_doing(family, context, settings.definition.concerns, &verdict);
    (!verdict.waste.0.is_empty() && !is_ours).then_some(verdict)
}
