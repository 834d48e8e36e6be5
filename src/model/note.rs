//! What administrators should know about a read: what was assumed, and what is missing.

use serde::{Deserialize, Serialize};

use super::named;

named! {
    /// Something that a reader had to assume, or found absent.
    Gap {
        NoUserColumn = "no-user-column",
        NoCoresColumn = "no-cores-column",
        NoCpuColumn = "no-cpu-column",
        NoPeakColumn = "no-peak-column",
        NoMemoryColumn = "no-memory-column",
        NoGpuColumn = "no-gpu-column",
        NoNodesColumn = "no-nodes-column",
        NoEndColumn = "no-end-column",
        NoStateColumn = "no-state-column",
        PeakCutOff = "peak-cut-off",
        UsageCutOff = "usage-cut-off",
        MemoryCutOff = "memory-cut-off",
        NodesCutOff = "nodes-cut-off",
        LimitCutOff = "limit-cut-off",
        SlotMemoryAssumed = "slot-memory-assumed",
        SlotGpusAssumed = "slot-gpus-assumed",
        ParallelEnvUnknown = "parallel-env-unknown",
        HostMemoryAssumed = "host-memory-assumed",
        NoStartTime = "no-start-time",
        NoGpuReadings = "no-gpu-readings",
        FewGpuReadings = "few-gpu-readings",
        SomeGpusUnread = "some-gpus-unread",
        GpuUseDisputed = "gpu-use-disputed",
        PeaksHoldCache = "peaks-hold-cache",
        PeaksMayHoldCache = "peaks-may-hold-cache",
        PeaksSampled = "peaks-sampled",
        QosUnlisted = "qos-unlisted",
        ShareAssumed = "share-assumed",
        ShareAssumedForSome = "share-assumed-for-some",
    }
}

named! {
    /// The input that a rule lacks.
    Missing {
        JudgedJobs = "judged-jobs",
        CpuTime = "cpu-time",
        MemoryUse = "memory-use",
        NodeSizes = "node-sizes",
        GpuCounts = "gpu-counts",
        GpuUse = "gpu-use",
        GpuMemory = "gpu-memory",
        TimeLimits = "time-limits",
        SmallerGpus = "smaller-gpus",
        ResourceName = "resource-name",
        ResourceUse = "resource-use",
    }
}

impl Missing {
    /// Whether it is a figure that only a judged job could have had.
    pub fn needs_judged_jobs(self) -> bool {
        !matches!(self, Self::NodeSizes | Self::GpuCounts | Self::SmallerGpus | Self::ResourceName)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Note {
    Gap(Gap),
    CouldNotRun {
        rules: Vec<String>,
        missing: Missing,
    },
    /// Jobs ran on nodes that no listing has. With a name from each side.
    UnknownNodes {
        ran_on: String,
        listed: String,
    },
    /// With what the command said.
    ListingFailed(String),
    /// With why.
    PrometheusFailed(String),
    /// As it was worded when its week was recorded.
    Recorded(String),
}

impl From<Gap> for Note {
    fn from(gap: Gap) -> Self {
        Self::Gap(gap)
    }
}
