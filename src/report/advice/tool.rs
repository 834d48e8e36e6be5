//! An edit, for someone whose requests a workflow tool or a portal writes.

use std::collections::BTreeMap;

use serde_json::json;

use crate::launcher::{Launched, Launcher, Step};
use crate::model::{Advice, Edit, Script, Setback, text};
use crate::report::book::Book;

/// What to set in a tool.
pub struct ToolSetting {
    pub tool: &'static str,
    pub lines: Vec<String>,
    /// They are in the tool's own syntax, and not figures in words.
    pub is_to_paste: bool,
    pub resizes: bool,
    pub has_namesakes: bool,
}

impl ToolSetting {
    /// For one script, or for all the steps of a pipeline. `None` if the user wrote the request.
    pub fn for_advice<'a>(all: impl IntoIterator<Item = &'a Advice>, book: &Book) -> Option<Self> {
        let (mut steps, mut places, mut tool) = (Vec::<Step>::new(), BTreeMap::new(), None);
        for advice in all {
            let (launcher, step) = step_in(advice)?;
            tool = Some(launcher);
            let place = *places.entry(step.unit).or_insert(steps.len());
            match steps.get_mut(place) {
                Some(known) => known.absorb(&step),
                None => steps.push(Step { note: used_of_held(advice), ..step }),
            }
        }
        // The text beside it says what a lone step held.
        if let [only] = &mut steps[..] {
            only.note = None;
        }
        Some(Self::of(tool?, &steps, book))
    }

    pub fn for_setback(setback: &Setback, book: &Book) -> Option<Self> {
        let (launcher, step) = step_after(setback)?;
        Some(Self::of(launcher, &[step], book))
    }

    fn of(launcher: &dyn Launcher, steps: &[Step], book: &Book) -> Self {
        let is_to_paste = steps.iter().all(|step| launcher.can_set(step));
        let in_words = || steps.iter().flat_map(|step| figures(&step.edit, book)).collect();
        Self {
            tool: launcher.name(),
            lines: if is_to_paste { launcher.setting(steps) } else { in_words() },
            is_to_paste,
            resizes: steps.iter().any(|step| step.edit.reshapes() || step.edit.memory.is_some()),
            has_namesakes: steps.iter().any(|step| !step.bounds.namesakes.is_empty()),
        }
    }
}

/// The tool in whose one setting for a whole pipeline it has a place, if it has one.
pub fn shared_by(advice: &Advice) -> Option<&'static str> {
    let (launcher, step) = step_in(advice)?;
    (launcher.shares_a_setting() && launcher.can_set(&step)).then(|| launcher.name())
}

/// One step for each unit that has an edit, in order of name. It has the unit's largest request.
pub fn steps_of(scripts: &[Script]) -> Vec<Step<'_>> {
    let mut to_do: Vec<_> = scripts.iter().filter(|script| script.is_to_do()).collect();
    to_do.sort_by_key(|it| std::cmp::Reverse((it.request.memory, it.request.time_limit)));
    let mut steps = BTreeMap::<_, Step>::new();
    for script in to_do {
        let mut advice = script.reasons.iter().flat_map(|reason| &reason.advice);
        let step = match &script.setback {
            Some(setback) => step_after(setback),
            None => advice.find(|advice| !advice.edit.is_empty()).and_then(step_in),
        };
        if let Some((_, step)) = step.filter(|(_, step)| !step.edit.is_empty()) {
            steps.entry(step.unit).and_modify(|known| known.absorb(&step)).or_insert(step);
        }
    }
    steps.into_values().collect()
}

fn step_after(setback: &Setback) -> Option<(&'static dyn Launcher, Step<'_>)> {
    let Launched { launcher, unit } = Launched::by_a_tool(&setback.family)?;
    let step = Step {
        unit,
        job_name: &setback.name,
        request: &setback.request,
        edit: setback.edit.clone(),
        bounds: setback.bounds.clone(),
        is_retried: false,
        note: None,
    };
    Some((launcher, step))
}

fn step_in(advice: &Advice) -> Option<(&'static dyn Launcher, Step<'_>)> {
    let Launched { launcher, unit } = Launched::by_a_tool(&advice.family)?;
    let step = Step {
        unit,
        job_name: &advice.name,
        request: &advice.request,
        edit: advice.edit.clone(),
        bounds: advice.bounds.clone(),
        is_retried: advice.is_retried,
        note: None,
    };
    Some((launcher, step))
}

/// `CPU 1 / 12, RAM 3 GiB / 48 GiB`. It has no words, as lines to paste are never translated.
fn used_of_held(advice: &Advice) -> Option<String> {
    let request = &advice.request;
    let busy = advice.earlier_busy_cores.or(advice.most_busy_cores);
    let cores = busy.map(|busy| format!("CPU {} / {}", text::amount(busy), request.cores));
    let peak = advice.earlier_peak.or(advice.peak);
    let memory = peak.zip(request.memory).map(|(peak, held)| format!("RAM {peak} / {held}"));
    cores.into_iter().chain(memory).reduce(|cores, memory| format!("{cores}, {memory}"))
}

/// For a form, or where the tool's setting cannot be written.
pub fn figures(edit: &Edit, book: &Book) -> Vec<String> {
    let number = |number: Option<u32>| number.map(|number| number.to_string());
    let resource = edit.resource.as_ref().map(|resource| {
        format!("{} {}", text::brief(&resource.name, 40), resource.written(" GiB"))
    });
    let all = [
        ("figure.nodes", number(edit.nodes)),
        ("figure.ranks", number(edit.ranks)),
        ("figure.cores", number(edit.cores)),
        ("figure.memory", edit.memory.map(|memory| book.grammar.size(memory))),
        ("figure.gpus", number(edit.gpus)),
        ("figure.gpu-model", edit.gpu_model.as_deref().map(|model| text::brief(model, 40))),
        ("figure.resource", resource),
        ("figure.time", edit.time_limit.map(|limit| book.grammar.time(limit))),
    ];
    let line = |(key, value): (_, Option<String>)| Some(book.say(key, json!({ "value": value? })));
    all.into_iter().filter_map(line).collect()
}
