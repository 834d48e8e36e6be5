//! All that rules and follow-up may tell one user's jobs apart by.

use std::hash::{Hash, Hasher};

use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use wide::bytemuck::cast;

use super::class::Class;
use crate::model::{Placement, Request, SharedRequest, Week};

/// How much of a site resource a job asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Asked {
    /// In thousandths, of a GiB if it is a size.
    pub thousandths: u64,
    pub is_size: bool,
}

/// A job is looked up by a key that borrows from it, and a group owns its key.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Key<Text = CompactString, Held = Request> {
    /// The week that it ended in, or for a running job that it was seen in.
    pub week: Week,
    pub stem: Text,
    pub partition: Text,
    pub request: Held,
    pub account: Text,
    /// How many weeks before `week` it was submitted.
    pub age: u8,
    /// The kind of its nodes, and the model of their GPUs.
    pub placement: Option<Placement>,
    pub gpu_type: Text,
    /// The bits of its nodes' price for an hour, if they are priced whole.
    pub node_price: Option<u64>,
    /// The places of the scheme's filters that it matches.
    pub filters: Vec<u32>,
    /// For each of the scheme's resources, if both its request and its use are recorded.
    pub resources: Vec<Option<Asked>>,
    pub class: Class,
}

/// The key that a job is looked up by.
pub type JobKey<'j> = Key<&'j str, &'j SharedRequest>;

/// What most jobs lack is left out, since this runs for every one.
impl Hash for JobKey<'_> {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self {
            week,
            stem,
            partition,
            request,
            account,
            age,
            placement,
            gpu_type,
            node_price,
            filters,
            resources,
            class,
        } = self;
        state.write_u128(class.packed());
        state.write_u64(request.fingerprint());
        week.hash(state);
        state.write_u8(*age);
        for name in [stem, partition, account] {
            state.write(name.as_bytes());
        }

        for word in placement.as_ref().map_or([0; 3], packed) {
            state.write_u128(word);
        }
        if !gpu_type.is_empty()
            || node_price.is_some()
            || !filters.is_empty()
            || !resources.is_empty()
        {
            (gpu_type, node_price, filters, resources).hash(state);
        }
    }
}

/// Different for every placement, and quicker to hash than its fields one by one.
#[inline(always)]
fn packed(placement: &Placement) -> [u128; 3] {
    let Placement { nodes, cpus, threads_per_core, memory, gpus, gpu_nodes, gpu_parts, has_slices } =
        *placement;
    [
        cast([nodes, cpus, threads_per_core, gpus]),
        cast([gpu_nodes, gpu_parts.shards, gpu_parts.mps, has_slices.into()]),
        memory.map_or(u64::MAX, |memory| memory.0).into(),
    ]
}
