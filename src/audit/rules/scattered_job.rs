//! Jobs spread thinly over many nodes.

use serde::Deserialize;

use crate::audit::context::Context;
use crate::audit::family::Family;
use crate::audit::rule::{self, Amount, Definition, Rule};
use crate::audit::verdict::{Needs, Verdict, Waste};
use crate::model::{Action, Bytes, Cause, Missing, Observed, Totals, Unit};
use crate::tally::Group;

pub const DEFINITION: Definition = Definition {
    name: "scattered-job",
    summary: "spreads jobs over far more nodes than they need",
    explanation: "\
A scattered job talks over the network where it could use memory, and leaves parts of nodes that no \
whole-node job can use. Some programs are spread on purpose, for memory bandwidth, so by default this is \
only mentioned.

A job is flagged when its cores, its GPUs and the memory it needed would fit on half its nodes or fewer. The \
waste is all its core-hours. The rule needs node sizes, and skips whole nodes that the site imposed.",
    unit: Unit::CoreHours,
    waste_is_idle: false,
    action: Action::Mention,
    min_waste: 2000.0,
    concerns: &[Amount::Nodes],
    unused: |group| f64::from(group.request().nodes) * group.hours(),
    share: rule::share_of_cores,
    build: rule::build::<ScatteredJob>,
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ScatteredJob {}

/// How many nodes like its own a group would fit on. With no peak, it needs all that it held.
fn fits_on(group: &Group, need: Option<Bytes>) -> Option<u32> {
    let (request, on) = (group.request(), group.key.placement?);
    let memory = group.peak().and(need).or(request.memory).unwrap_or_default();

    let part = |needed: f64, there: f64| if needed > 0.0 { needed / there } else { 0.0 };
    let by_cores = part(request.cores.into(), on.cpus.into());
    let by_gpus = part(request.gpu_count().into(), on.gpus.into());
    let by_memory = part(memory.gib(), on.memory?.gib());
    let nodes = by_cores.max(by_gpus).max(by_memory) * f64::from(on.nodes);
    Some((nodes - 1e-9).ceil().clamp(1.0, 1e6) as u32)
}

impl Rule for ScatteredJob {
    fn judge(&self, family: &Family, context: &Context) -> Option<Verdict> {
        let nodes = family.request.nodes;
        if nodes < 2 || context.gives_whole_nodes(family) {
            return None;
        }

        let need = context.recent.possible_need();
        let fewest = context.limits.fewest_nodes_for(family.request.size());
        let enough_for = |group: &Group| Some(fits_on(group, need)?.max(fewest));
        let waste = Waste::of(family, |group| {
            let is_scattered =
                group.is_fully_judged() && nodes >= enough_for(group)?.saturating_mul(2);
            is_scattered.then(|| f64::from(group.cores()) * group.hours())
        })?;

        let enough = waste.groups(family).filter_map(|(group, _)| enough_for(group)).max();
        let needs = Needs { nodes: enough, less_memory: true, ..Needs::default() };
        Some(Verdict::new(waste, Cause::Scattered).needing(needs))
    }

    fn lacks(&self, _: &Totals, seen: &Observed) -> Option<Missing> {
        (!seen.on_known_nodes).then_some(Missing::NodeSizes)
    }
}
