//! An edit, for someone whose requests a workflow tool or a portal writes.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::launcher::{Launched, Launcher, Step};
use crate::model::{Advice, Edit, Setback, text};
use crate::report::book::phrases::{Detail, Figure, Phrase};
use crate::report::book::tool_words::ToolWords;
use crate::report::words::listed;

/// What to set in a tool, and the sentence that says where.
#[derive(Clone)]
pub struct ToolSetting {
    pub place: String,
    /// Each step of a pipeline has the same.
    pub lines: Arc<[String]>,
    pub caution: Option<String>,
}

impl ToolSetting {
    /// `None` if the user wrote the request, as with the next.
    pub fn for_advice(advice: &Advice) -> Option<Self> {
        let (launcher, step) = step_in(advice)?;
        Some(Self::of_step(launcher, step))
    }

    pub fn for_setback(setback: &Setback) -> Option<Self> {
        let Launched { launcher, unit } = Launched::by_a_tool(&setback.family)?;
        let step = Step {
            unit,
            job_name: &setback.name,
            request: &setback.request,
            edit: setback.edit.clone(),
            bounds: setback.bounds.clone(),
            is_retried: false,
            note: None,
            note_on_namesakes: Some(Detail::Namesake.phrase().to_owned()),
        };
        Some(Self::of_step(launcher, step))
    }

    fn of_step(launcher: &dyn Launcher, step: Step) -> Self {
        match launcher.can_set(&step) {
            true => Self::of_steps(launcher, &[step]),
            false => Self {
                place: ToolWords::of(launcher).figures,
                lines: figures(&step.edit).into(),
                caution: None,
            },
        }
    }

    fn of_steps(launcher: &dyn Launcher, steps: &[Step]) -> Self {
        let ToolWords { setting, caution, .. } = ToolWords::of(launcher);
        let resizes = steps.iter().any(|step| step.edit.reshapes() || step.edit.memory.is_some());
        Self {
            place: setting,
            lines: launcher.setting(steps).into(),
            caution: caution.filter(|_| resizes),
        }
    }
}

/// The one setting for all the steps of someone's pipelines in one tool.
pub struct SharedSetting {
    pub written: ToolSetting,
    pub is_for_several: bool,
}

/// By the tool's name.
pub type SharedSettings = BTreeMap<&'static str, SharedSetting>;

impl SharedSetting {
    /// `all` is the advice that one reader gets on one cluster.
    pub fn all_in<'a>(all: impl Iterator<Item = &'a Advice>) -> SharedSettings {
        let mut tools = BTreeMap::<_, (_, Vec<Step>, BTreeMap<_, usize>)>::new();
        for (launcher, step) in all.filter_map(shared_step) {
            let (_, steps, places) = tools
                .entry(launcher.name())
                .or_insert_with(|| (launcher, Vec::new(), BTreeMap::new()));
            let place = *places.entry(step.unit).or_insert(steps.len());
            match steps.get_mut(place) {
                Some(known) => known.absorb(&step),
                None => steps.push(step),
            }
        }
        tools
            .into_iter()
            .map(|(name, (launcher, steps, _))| (name, Self::of(launcher, steps)))
            .collect()
    }

    fn of(launcher: &dyn Launcher, mut steps: Vec<Step>) -> Self {
        // The message itself says what a lone step held.
        if let [only] = &mut steps[..] {
            only.note = None;
        }
        Self { written: ToolSetting::of_steps(launcher, &steps), is_for_several: steps.len() > 1 }
    }

    /// The tool in whose shared setting it has a place, if it has one.
    pub fn tool_of(advice: &Advice) -> Option<&'static str> {
        shared_step(advice).map(|(launcher, _)| launcher.name())
    }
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
        note_on_namesakes: Some(Detail::Namesake.phrase().to_owned()),
    };
    Some((launcher, step))
}

/// `None` unless it can have a place in a shared setting.
fn shared_step(advice: &Advice) -> Option<(&'static dyn Launcher, Step<'_>)> {
    let (launcher, step) = step_in(advice)?;
    let is_shared = launcher.shares_a_setting() && launcher.can_set(&step);
    is_shared.then(|| (launcher, Step { note: Some(held_and_used(advice)), ..step }))
}

/// `held 12 cores and 48 GiB; used up to 1 and 3 GiB`.
fn held_and_used(advice: &Advice) -> String {
    let request = &advice.request;
    let busy = advice.earlier_busy_cores.or(advice.most_busy_cores);
    let cores = busy.map(|busy| (text::count(request.cores, "core"), text::amount(busy)));
    let memory = request.memory.zip(advice.earlier_peak.or(advice.peak));
    let memory = memory.map(|(held, peak)| (held.to_string(), peak.to_string()));

    let (held, used): (Vec<_>, Vec<_>) = cores.into_iter().chain(memory).unzip();
    match held.is_empty() {
        true => text::count(advice.jobs, "job"),
        false => {
            Detail::HeldAndUsed.phrase_with(&[("held", &listed(&held)), ("used", &listed(&used))])
        }
    }
}

/// For a form, or where the tool's setting cannot be written.
pub fn figures(edit: &Edit) -> Vec<String> {
    let number = |number: Option<u32>| number.map(|number| number.to_string());
    let resource = edit.resource.as_ref().map(|resource| {
        format!("{} {}", text::brief(&resource.name, 40), resource.written(" GiB"))
    });
    let all = [
        (Figure::Nodes, number(edit.nodes)),
        (Figure::Ranks, number(edit.ranks)),
        (Figure::Cores, number(edit.cores)),
        (Figure::Memory, edit.memory.map(|memory| memory.to_string())),
        (Figure::Gpus, number(edit.gpus)),
        (Figure::GpuModel, edit.gpu_model.as_deref().map(|model| text::brief(model, 40))),
        (Figure::Resource, resource),
        (Figure::Time, edit.time_limit.map(|limit| limit.to_string())),
    ];
    let line =
        |(figure, value): (Figure, Option<String>)| Some(figure.phrase_with(&[("value", &value?)]));
    all.into_iter().filter_map(line).collect()
}
