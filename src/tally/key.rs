//! All that rules and follow-up may tell one user's jobs apart by.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::LazyLock;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use wide::bytemuck::cast;

use super::class::Class;
use crate::model::{Morning, Placement, Request, SharedRequest, Week};

/// A group is known by 64 bits of its key's hash. The seed is secret, so that nobody can name a job
/// to make it count as another's.
pub static HASHER: LazyLock<foldhash::quality::RandomState> = LazyLock::new(Default::default);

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
    /// The week that it ended in, or for a running job that it was seen in. It must stay first,
    /// so that packed keys sort by it.
    pub week: Week,
    pub stem: Text,
    pub partition: Text,
    pub request: Held,
    pub account: Text,
    pub qos: Text,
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
    /// Its value of the scheme's label, else empty.
    pub label: Text,
    /// The first morning after its end, if the scheme asks.
    pub morning: Option<Morning>,
}

/// The key that a job is looked up by.
pub type JobKey<'j> = Key<&'j str, &'j SharedRequest>;

impl JobKey<'_> {
    /// What one user's group is known by. This runs for every job, so it leaves out what most lack.
    #[inline(always)]
    pub fn hash(&self, cluster: &str, user: &str) -> u64 {
        let Self {
            week,
            stem,
            partition,
            request,
            account,
            qos,
            age,
            placement,
            gpu_type,
            node_price,
            filters,
            resources,
            class,
            label,
            morning,
        } = self;
        let mut state = HASHER.build_hasher();
        state.write(cluster.as_bytes());
        state.write(user.as_bytes());
        state.write(stem.as_bytes());
        state.write(partition.as_bytes());
        state.write(account.as_bytes());
        state.write(qos.as_bytes());

        state.write_u128(class.packed());
        let [size, parts, memory] = placement.as_ref().map_or([0; 3], packed);
        state.write_u128(size);
        state.write_u128(parts);
        state.write_u128(memory | u128::from(request.fingerprint()) << 64);
        week.hash(&mut state);
        state.write_u8(*age);

        if !gpu_type.is_empty()
            || node_price.is_some()
            || !filters.is_empty()
            || !resources.is_empty()
            || !label.is_empty()
            || morning.is_some()
        {
            state.write_u64(
                HASHER.hash_one((gpu_type, node_price, filters, resources, label, morning)),
            );
        }
        state.finish()
    }
}

/// Different for every placement, and quicker to hash than its fields one by one.
#[inline(always)]
fn packed(placement: &Placement) -> [u128; 3] {
    let Placement {
        nodes,
        cpus,
        threads_per_core,
        memory,
        gpus,
        gpu_nodes,
        gpu_parts,
        has_slices,
        sharing,
    } = *placement;
    let flags = u32::from(has_slices) | (sharing as u32) << 1;
    [
        cast([nodes, cpus, threads_per_core, gpus]),
        cast([gpu_nodes, gpu_parts.shards, gpu_parts.mps, flags]),
        memory.map_or(u64::MAX, |memory| memory.0).into(),
    ]
}
