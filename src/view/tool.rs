//! An edit, for someone whose requests a workflow tool or a portal writes.

use super::phrases::{Detail, Figure, Phrase};
use super::tool_words::ToolWords;
use super::words::listed;
use crate::launcher::{Launched, Launcher, Step};
use crate::model::{Advice, Edit, Request, text};

/// What to set in a tool, and the sentence that says where.
pub struct ToolSetting {
    pub place: String,
    pub lines: Vec<String>,
    pub caution: Option<String>,
}

impl ToolSetting {
    /// `None` if the user wrote the request.
    pub fn of(stem: &str, request: &Request, edit: &Edit, is_retried: bool) -> Option<Self> {
        let Launched { launcher, unit } = Launched::by_a_tool(stem)?;
        let step = Step { unit, request, edit: edit.clone(), is_retried, note: None };
        Some(match launcher.can_set(&step) {
            true => Self::of_steps(launcher, &[step]),
            false => {
                Self { place: ToolWords::of(launcher).figures, lines: figures(edit), caution: None }
            }
        })
    }

    fn of_steps(launcher: &dyn Launcher, steps: &[Step]) -> Self {
        let ToolWords { setting, caution, .. } = ToolWords::of(launcher);
        let resizes = steps.iter().any(|step| step.edit.reshapes() || step.edit.memory.is_some());
        Self {
            place: setting,
            lines: launcher.setting(steps),
            caution: caution.filter(|_| resizes),
        }
    }
}

/// The one setting for all the steps of someone's pipelines in one tool.
pub struct SharedSetting<'a> {
    launcher: &'static dyn Launcher,
    steps: Vec<Step<'a>>,
}

impl<'a> SharedSetting<'a> {
    /// That which covers `own`, if any does. `all` is the advice that its reader gets on its cluster.
    pub fn covering(own: &Advice, all: &[&'a Advice]) -> Option<Self> {
        let (launcher, _) = step_of(own)?;
        let of_the_same = all.iter().filter_map(|advice| step_of(advice));
        let mut steps = Vec::<Step>::new();
        for (_, step) in of_the_same.filter(|(other, _)| other.name() == launcher.name()) {
            match steps.iter_mut().find(|known| known.unit == step.unit) {
                Some(known) => known.absorb(&step),
                None => steps.push(step),
            }
        }

        // The message itself says what a lone step held.
        if let [only] = &mut steps[..] {
            only.note = namesake(own);
        }
        Some(Self { launcher, steps })
    }

    pub fn covers(advice: &Advice) -> bool {
        step_of(advice).is_some()
    }

    pub fn is_for_several(&self) -> bool {
        self.steps.len() > 1
    }

    pub fn written(&self) -> ToolSetting {
        ToolSetting::of_steps(self.launcher, &self.steps)
    }
}

fn step_of(advice: &Advice) -> Option<(&'static dyn Launcher, Step<'_>)> {
    let Launched { launcher, unit } = Launched::by_a_tool(&advice.family)?;
    let Advice { request, edit, is_retried, .. } = advice;
    let warning = namesake(advice).map(|warning| format!(". {warning}")).unwrap_or_default();
    let note = Some(held_and_used(advice) + &warning);
    let step = Step { unit, request, edit: edit.clone(), is_retried: *is_retried, note };
    (launcher.shares_a_setting() && launcher.can_set(&step)).then_some((launcher, step))
}

/// A warning of another step that its setting may reach.
fn namesake(advice: &Advice) -> Option<String> {
    let other = text::brief(advice.namesake.as_deref()?, 100);
    Some(Detail::Namesake.phrase_with(&[("other", &other)]))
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
