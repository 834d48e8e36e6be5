//! A family with every rule's verdict on it, and its one answer.

use std::cell::OnceCell;

use super::advisor;
use super::context::Context;
use super::family::{Family, InPipeline};
use super::followed;
use super::rulebook::RuleSettings;
use super::settings::ClusterWeek;
use super::verdict::{Needs, Verdict};
use crate::model::{Action, Answer, Caveat, History, Size, Unit, Week};
use crate::tally::Group;

/// Fewer tiny jobs than this trouble no scheduler.
const SMALLEST_FLOOD: f64 = 20.0;
/// Waste that holds nothing idle is mended beside other things only from this part of its rule's floor.
const WORTH_A_LINE: f64 = 0.5;

pub struct Judged<'a> {
    pub family: &'a Family,
    pub context: Context<'a>,
    /// As they are set in its partition, in the order of `rules::ALL`.
    pub rules: &'a [RuleSettings],
    /// Each with its rule's place in that order.
    pub verdicts: Vec<(usize, Verdict)>,
    /// The waste that is no part of those, as its runs are excused.
    pub excused: Vec<(usize, f64)>,
    answer: OnceCell<Answer>,
    successor: OnceCell<Option<Size>>,
}

impl<'a> Judged<'a> {
    /// Runs of its name count as evidence up to the week `as_of`.
    pub fn new(
        family: &'a Family,
        user: &str,
        as_of: Week,
        history: &'a History,
        cluster: &ClusterWeek<'a>,
    ) -> Self {
        let context = cluster.context_of(user, family, as_of, history);
        let rules = cluster.rules_for(family);
        let (mut verdicts, mut excused) = (Vec::new(), Vec::new());

        // A retry's request follows from that of the first attempt, which is the one to judge.
        for (rule, settings) in rules.iter().enumerate().filter(|_| !family.is(InPipeline::Retry)) {
            let Some(whole) = settings.verdict_on_all(family, &context) else { continue };
            let all = if whole.is_blame() { whole.waste.total() } else { 0.0 };
            let rest = settings.less_the_excused(whole, family, &context);
            let left_out = all - rest.as_ref().map_or(0.0, |rest| rest.waste.total());
            excused.extend((left_out > 0.0).then_some((rule, left_out)));
            verdicts.extend(rest.map(|rest| (rule, rest)));
        }
        let (answer, successor) = Default::default();
        Self { family, context, rules, verdicts, excused, answer, successor }
    }

    /// The verdict of one rule, if it is the user's to answer for.
    pub fn blame(&self, rule: usize) -> Option<&Verdict> {
        let (_, verdict) = self.verdicts.iter().find(|(of, _)| *of == rule)?;
        verdict.is_blame().then_some(verdict)
    }

    pub fn action(&self, rule: usize, verdict: &Verdict) -> Action {
        if verdict.caveat.is_some() { Action::Report } else { self.rules[rule].action }
    }

    /// The request that its owner has since moved on to.
    pub fn successor(&self) -> Option<Size> {
        *self.successor.get_or_init(|| self.context.recent.successor_of(self.family))
    }

    pub fn answer(&self) -> &Answer {
        self.answer.get_or_init(|| self.work_out_the_answer())
    }

    pub fn holds_too_much(&self) -> bool {
        self.own().any(|(_, verdict)| verdict.needs.is_for_less())
    }

    pub fn is_a_flood(&self) -> bool {
        self.own().any(|(rule, _)| self.rules[rule].definition.unit == Unit::Jobs)
    }

    pub fn has_an_edit(&self) -> bool {
        self.answer().edit().is_some()
    }

    /// Whether its answer gives what a rule asks for. If not, that rule has only a question.
    pub fn is_met(&self, rule: usize, verdict: &Verdict) -> bool {
        let Some(edit) = self.answer().edit() else { return false };
        let cuts_memory = self.rules[rule].definition.is_about_memory()
            && verdict.needs.less_memory
            && edit.firmness.is_some();
        cuts_memory || verdict.needs.are_met_by(edit, &self.family.request)
    }

    /// The verdicts that its owner is told of. A hint is one only where nothing else explains its
    /// part of the edit, and so is a small waste of something that is not held idle.
    pub fn reasons(&self) -> impl Iterator<Item = (usize, &Verdict)> {
        let cuts_memory_anyway = self.own().any(|(rule, verdict)| {
            !self.rules[rule].definition.is_about_memory()
                && verdict.needs.less_memory
                && self.is_met(rule, verdict)
        });
        self.own().filter(move |(rule, verdict)| {
            let adds_nothing = cuts_memory_anyway && self.rules[*rule].definition.is_about_memory();
            if verdict.is_a_hint {
                self.is_met(*rule, verdict) && !adds_nothing
            } else {
                self.is_weighty(*rule, verdict)
                    || !self.has_an_edit()
                    || self.is_met(*rule, verdict)
            }
        })
    }

    /// Those that are neither the site's doing nor too slight to mean anything.
    fn own(&self) -> impl Iterator<Item = (usize, &Verdict)> + Clone {
        let all = self.verdicts.iter().map(|(rule, verdict)| (*rule, verdict));
        all.filter(|(rule, verdict)| {
            let is_slight = self.rules[*rule].definition.unit == Unit::Jobs
                && verdict.waste.total() < SMALLEST_FLOOD;
            !verdict.is_the_sites() && !is_slight
        })
    }

    fn is_weighty(&self, rule: usize, verdict: &Verdict) -> bool {
        let settings = &self.rules[rule];
        settings.definition.waste_is_idle
            || verdict.needs.is_for_more()
            || verdict.waste.total() >= settings.min_waste * WORTH_A_LINE
    }

    fn work_out_the_answer(&self) -> Answer {
        let Self { family, context, .. } = self;
        if let Some((shortage, needs)) = followed::setback(family, context) {
            let edit = advisor::meet(family, context, &needs);
            return if edit.is_empty() {
                Answer::Question(shortage.into())
            } else {
                Answer::Edit(edit)
            };
        }

        // A guess at node sizes can only overstate the waste, so the edit is as safe as any.
        let sure =
            self.own().filter(|(_, it)| matches!(it.caveat, None | Some(Caveat::ShareAssumed)));
        let is_told = |rule: usize| self.rules[rule].action >= Action::Mention;
        // Whoever must rewrite a script, or keep its jobs alive, is spared the hints.
        let has_more_to_do = sure.clone().any(|(_, it)| it.needs.is_more_than_a_cut());
        let sure = sure.filter(|(_, it)| !(it.is_a_hint && has_more_to_do));
        let pressing =
            sure.clone().filter(|(rule, it)| is_told(*rule) && self.is_weighty(*rule, it));
        if let Some(edit) = self.edit_for(pressing).or_else(|| self.edit_for(sure)) {
            return edit;
        }

        let blamed = self.own().filter(|(_, verdict)| !verdict.is_a_hint);
        match blamed.max_by_key(|(_, verdict)| verdict.cause.is_a_fault()) {
            Some((_, verdict)) => Answer::Question(verdict.cause),
            None if family.is(InPipeline::Retry) => Answer::TooLittleToGoOn,
            None if family.groups.iter().any(Group::is_judged)
                && context.has_done_the_work(family) =>
            {
                Answer::Fine
            }
            None => Answer::TooLittleToGoOn,
        }
    }

    /// `None` unless it changes something that one of them asks for.
    fn edit_for<'v>(&self, verdicts: impl Iterator<Item = (usize, &'v Verdict)>) -> Option<Answer> {
        // A program that never found its GPU, or hung on it, shows nothing of what it needs once it works.
        if self.verdicts.iter().any(|(_, verdict)| verdict.cause.hides_all_needs()) {
            return None;
        }
        let mut needs = Needs::default();
        verdicts.for_each(|(_, verdict)| needs.fill_from(&verdict.needs));

        let has_verdict = |rule: usize| self.verdicts.iter().any(|(of, _)| *of == rule);
        let silent = self.rules.iter().enumerate().filter(|(rule, _)| !has_verdict(*rule));
        let silent: Vec<_> = silent.map(|(_, settings)| settings).collect();
        let edit = advisor::edit_for(self.family, &self.context, needs.clone(), &silent);
        let is_met = edit.firmness.is_some() || needs.are_met_by(&edit, &self.family.request);
        is_met.then_some(Answer::Edit(edit))
    }
}
