//! Edits that cut less, for a script whose commands cannot be made to fit the whole one.

use super::room::Room;
use crate::model::{Bytes, Edit, LARGEST_PART_KEPT, Request};
use crate::scheduler::directives::syntax::Part;

/// The edit with enough of `part` for `amount`, or else with that left as it is. `None` if it then
/// frees nothing. `room` is what the edit would have left.
pub fn with_room_for(
    edit: &Edit,
    request: &Request,
    room: &Room,
    part: Part,
    amount: u64,
) -> Option<Edit> {
    let is_a_cut = |after: u64, before: u64| after as f64 <= before as f64 * LARGEST_PART_KEPT;
    let whole = amount.checked_mul(match part {
        Part::CoresPerRank | Part::MemoryPerRank => room.ranks,
        Part::CoresPerNode | Part::GpusPerNode | Part::MemoryPerNode => room.nodes,
        _ => 1,
    })?;
    let keeps_its_ranks = edit.ranks.is_none() && edit.nodes.is_none();

    let lesser = match part {
        Part::Memory | Part::MemoryPerNode | Part::MemoryPerRank => {
            let held = request.memory?;
            // A tenth more for the rest of the program, in whole GiB on each node.
            let memory = Bytes(
                Bytes(whole).times(1.1).0.checked_next_multiple_of(Bytes::GIB.0 * room.nodes)?,
            );
            match is_a_cut(memory.0, held.0) {
                true => Edit { memory: Some(memory), ..edit.clone() },
                false if edit.nodes.is_some() => return None,
                false => Edit { memory: Some(held), firmness: None, ..edit.clone() },
            }
        }
        Part::Cores | Part::CoresPerNode | Part::CoresPerRank
            if keeps_its_ranks && is_a_cut(whole, request.cores.into()) =>
        {
            let cores =
                u32::try_from(whole).ok()?.checked_next_multiple_of(request.rank_count())?;
            Edit { cores: Some(cores), ..edit.clone() }
        }
        Part::Gpus | Part::GpusPerNode if keeps_its_ranks && whole < request.gpu_count().into() => {
            Edit { gpus: Some(whole.try_into().ok()?), ..edit.clone() }
        }
        _ => return in_its_shape(edit),
    };
    (lesser.reshapes() || lesser.changes_gpus() || lesser.firmness.is_some()).then_some(lesser)
}

/// Only its cut of memory. One that was worked out for fewer nodes may not hold the busiest of more.
pub fn in_its_shape(edit: &Edit) -> Option<Edit> {
    let cuts_memory = edit.firmness.is_some() && edit.nodes.is_none() && !edit.leaves_whole_nodes;
    cuts_memory.then(|| Edit { memory: edit.memory, firmness: edit.firmness, ..Edit::default() })
}
