//! An edit, as the person who wrote the request is to carry it out.

use std::sync::Arc;

use serde::Serialize;

use super::tool::{SharedSetting, ToolSetting};
use crate::model::{Advice, Cause, Edit, Firmness, Request, Setback, Unit, text};
use crate::report::book::phrases::{Detail, Instruction, Phrase};
use crate::report::words::listed;
use crate::scheduler;
use crate::scheduler::Lines;

#[derive(Clone, Serialize)]
pub struct Instructions {
    /// The sentence before the lines, which says where they go.
    #[serde(rename = "where")]
    pub place: String,
    /// The options that they replace, as far as the records show those to have been typed.
    pub now: String,
    /// What to paste.
    pub lines: Arc<[String]>,
    /// The sentence that names the options that must go.
    pub remove: Option<String>,
    /// What the lines do, and what to watch for.
    pub remarks: Option<String>,
    /// All that is needed beside the lines, for a template that has no place for the above.
    pub hint: Option<String>,
    /// The lines are directives, which `jobaudit fix` can write into the script.
    pub fixable: bool,
}

impl Instructions {
    /// `unit` is that of the finding that it stands under.
    pub fn for_advice(advice: &Advice, unit: Unit) -> Self {
        let Advice { request, edit, name, .. } = advice;
        match ToolSetting::for_advice(advice) {
            Some(setting) => Self::for_a_tool(setting, details(advice, unit)),
            None => {
                let details = figures_in_commands(advice).into_iter().chain(details(advice, unit));
                Self::for_a_scheduler(request, edit, name, details.collect())
            }
        }
    }

    /// The same, for a step whose pipeline has one setting for all its steps.
    pub fn within(shared: &SharedSetting, advice: &Advice, unit: Unit) -> Self {
        let details = match shared.is_for_several {
            true => vec![Detail::SeveralSteps.phrase().to_owned()],
            false => details(advice, unit),
        };
        Self::for_a_tool(shared.written.clone(), details)
    }

    pub fn for_setback(setback: &Setback) -> Self {
        let Setback { request, edit, name, .. } = setback;
        match ToolSetting::for_setback(setback) {
            Some(setting) => Self::for_a_tool(setting, Vec::new()),
            None => Self::for_a_scheduler(request, edit, name, Vec::new()),
        }
    }

    fn for_a_tool(
        ToolSetting { place, lines, caution }: ToolSetting,
        details: Vec<String>,
    ) -> Self {
        let where_it_goes = format!("{}.", place.trim_end_matches(':'));
        Self {
            hint: paragraph([where_it_goes].into_iter().chain(caution.clone())),
            place,
            now: String::new(),
            lines,
            remove: None,
            remarks: paragraph(caution.into_iter().chain(details)),
            fixable: false,
        }
    }

    fn for_a_scheduler(request: &Request, edit: &Edit, name: &str, details: Vec<String>) -> Self {
        let lines = scheduler::lines(request, edit, name);
        let now = lines.replaces.join(" ");
        let place = match lines.command {
            None => Instruction::InScript.phrase().to_owned(),
            Some(command) if now.is_empty() => {
                Instruction::OnCommandLine.phrase_with(&[("command", &command)])
            }
            Some(command) => {
                Instruction::InPlaceOf.phrase_with(&[("command", &command), ("options", &now)])
            }
        };

        let remove = removal(&lines);
        let hints = || lines.hints.iter().map(|hint| hint.phrase().to_owned());
        let command = lines
            .command
            .map(|command| Instruction::ForTheCommand.phrase_with(&[("command", &command)]));
        let hint =
            command.into_iter().chain(remove.clone()).chain(hints()).chain(how_to_loop(edit));
        Self {
            place,
            now,
            lines: lines.to_paste().into(),
            hint: paragraph(hint),
            remove,
            remarks: paragraph(hints().chain(how_to_loop(edit)).chain(details)),
            fixable: lines.command.is_none() && !lines.options.is_empty() && lines.body.is_empty(),
        }
    }
}

pub fn paragraph(sentences: impl Iterator<Item = String>) -> Option<String> {
    Some(sentences.collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty())
}

fn removal(lines: &Lines) -> Option<String> {
    let them = if lines.remove.len() == 1 { "it" } else { "them" };
    let sentence =
        if lines.shows_every_option { Instruction::RemoveTyped } else { Instruction::Remove };
    (!lines.remove.is_empty())
        .then(|| sentence.phrase_with(&[("options", &listed(&lines.remove)), ("them", &them)]))
}

fn how_to_loop(edit: &Edit) -> Option<String> {
    let bundle = edit.bundle.as_ref()?;
    let (first, last) = (bundle.indices.first()?.first, bundle.indices.last()?.last);
    Some(match bundle.was_an_array {
        true => Detail::LoopOverIndices.phrase_with(&[("first", &first), ("last", &last)]),
        false => {
            Detail::LoopOverJobs.phrase_with(&[("count", &text::amount(bundle.tasks().into()))])
        }
    })
}

/// A sentence for each part of the edit that the rule's own text does not account for.
pub fn details(advice: &Advice, unit: Unit) -> Vec<String> {
    let Advice { request, edit, cause, .. } = advice;
    let mut details = Vec::new();
    let mut say =
        |applies: bool, detail: Detail| details.extend(applies.then(|| detail.phrase().to_owned()));

    let keeps_more_than_one =
        edit.cores.is_some_and(|cores| cores > 2 || (cores == 2 && request.cores_asked != Some(1)));
    let keeps_cores_for_memory =
        *cause == Cause::Serial && keeps_more_than_one && !advice.keeps_fewest_cores;
    say(keeps_cores_for_memory, Detail::CoresForMemory);
    say(advice.keeps_fewest_cores, Detail::FewestCores);
    say(edit.cores.is_some_and(|cores| cores > request.cores), Detail::MoreCores);
    say(
        edit.gpus.is_some()
            && edit.ranks.is_none()
            && (edit.cores.is_some() || edit.firmness.is_some()),
        Detail::WithTheGpus,
    );
    let may_slow = edit.gpus.is_some() || edit.cores.is_some_and(|cores| cores < request.cores);
    let has_more_time = may_slow && edit.time_limit > request.time_limit && edit.bundle.is_none();
    say(has_more_time && *cause != Cause::Serial, Detail::LongerLimit);
    say(has_more_time && *cause == Cause::Serial, Detail::NearItsLimit);
    say(edit.time_limit.is_some() && edit.time_limit < request.time_limit, Detail::ShorterLimit);
    say(edit.memory.is_some() && edit.memory == request.memory, Detail::SameMemory);
    say(edit.memory > request.memory && *cause != Cause::OutOfMemory, Detail::MoreMemory);
    say(advice.is_retried, Detail::Retries);
    say(edit.firmness == Some(Firmness::Firm), Detail::Firm);
    say(edit.firmness == Some(Firmness::Provisional), Detail::Provisional);

    let rests_on_the_peak = edit.firmness.is_some() || keeps_cores_for_memory;
    let text_gives_the_peak =
        matches!(cause, Cause::Memory | Cause::Both) || unit == Unit::GibHours;
    if let Some(peak) =
        advice.earlier_peak.or(advice.peak).filter(|_| rests_on_the_peak && !text_gives_the_peak)
    {
        details.push(Detail::Peak.phrase_with(&[("peak", &peak)]));
    }
    if edit.firmness.is_some() {
        details.extend(advice.peak_doubt.map(|doubt| doubt.phrase().to_owned()));
    }
    if let Some(ranks) = edit.ranks {
        let (after, before) = (text::count(ranks, "rank"), request.rank_count());
        details
            .insert(0, Detail::FewerRanks.phrase_with(&[("after", &after), ("before", &before)]));
    }
    details
}

/// A message cannot see the script's commands, which may fix the amounts that it cuts.
fn figures_in_commands(Advice { request, edit, cause, .. }: &Advice) -> Option<String> {
    let has_fewer_threads =
        edit.cores.is_some_and(|cores| cores < request.cores) && edit.ranks.is_none();
    let cuts = [
        (has_fewer_threads && !matches!(cause, Cause::Serial | Cause::Idle), Detail::OwnThreads),
        (edit.firmness.is_some(), Detail::OwnMemory),
        (edit.gpus.is_some(), Detail::OwnGpus),
    ];
    let figures =
        Vec::from_iter(cuts.iter().filter(|(is_cut, _)| *is_cut).map(|(_, what)| what.phrase()));
    (!figures.is_empty())
        .then(|| Detail::OwnFigures.phrase_with(&[("figures", &figures.join(" or "))]))
}
