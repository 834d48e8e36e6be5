//! All that is known of a site, as one value.

use std::sync::Arc;

use super::limits::lower;
use super::{Inventory, Limits, Observed, Peaks, Size, Submitted};

/// Slurm makes this QOS itself, with no limits.
const STOCK_QOS: &str = "normal";

/// Those of one cluster in one week.
#[derive(Clone, Debug)]
pub struct SiteFacts {
    /// What its scheduler and the settings say.
    pub listed: Arc<Inventory>,
    /// What everyone's jobs show.
    pub seen: Observed,
}

impl SiteFacts {
    pub fn peaks(&self) -> Peaks {
        self.listed.peaks
    }

    /// What a job must keep to. Where that is unknown, it is what was seen accepted there, which
    /// takes in the work's `own` requests, past and present.
    pub fn limits(&self, job: Submitted, own: &[Size]) -> Limits {
        let mut limits = self.listed.policies.limits(job, self.listed.limits(job.partition));
        let mut accepted = self.seen.accepted(job.partition, job.qos);
        own.iter().for_each(|size| accepted.add(*size));
        if own.iter().any(|size| size.time_limit.is_none()) {
            accepted.time_limit = None;
        }

        let knows_the_partition = self.listed.partitions.contains_key(job.partition)
            || limits.longest_time_limit.is_some();
        if self.may_hide_limits(job) || !knows_the_partition {
            limits.longest_time_limit = lower(limits.longest_time_limit, accepted.time_limit);
        }
        // A partition seldom allows less memory than its nodes have.
        if self.may_hide_limits(job) || !(knows_the_partition || self.seen.on_known_memory) {
            limits.most_memory = lower(limits.most_memory, accepted.memory);
        }
        limits
    }

    /// Whether a QOS bears on the job, and its limits are not listed.
    pub fn may_hide_limits(&self, Submitted { partition, qos, .. }: Submitted) -> bool {
        let policies = &self.listed.policies;
        let of_partition = policies.qos_of_partitions.get(partition);
        let has_limits = match qos {
            "" => false,
            STOCK_QOS => self.seen.gave_others_longer(partition, qos),
            _ => true,
        };
        of_partition.is_some_and(|name| policies.leaves_open(name))
            || (has_limits && policies.leaves_open(qos))
    }
}
