//! The metrics and labels of each exporter that we know.

use super::settings::Exporter;

/// A metric, with the labels that it must have and what turns it into percent, bytes or watts.
pub type Metric = (&'static str, &'static str, f64);

const MIB: f64 = 1024.0 * 1024.0;

/// Of each list of metrics, the first that a GPU has counts.
pub struct Preset {
    pub job_label: &'static str,
    /// Those that tell a job's GPUs apart, and the one with their model.
    pub gpu_labels: &'static str,
    pub model_label: &'static str,
    /// The part of the time in which some kernel ran.
    pub usage: &'static [Metric],
    pub memory: &'static [Metric],
    pub tensor_activity: &'static [Metric],
    pub memory_activity: &'static [Metric],
    pub power: &'static [Metric],
}

/// A MIG slice has only the second figure for its use, here and with dcgm-exporter.
const JOBSTATS: Preset = Preset {
    job_label: "jobid",
    gpu_labels: "instance, uuid, UUID, GPU_I_ID",
    model_label: "name",
    usage: &[("nvidia_gpu_duty_cycle", "", 1.0), ("nvidia_gpu_graphics_util_percent", "", 100.0)],
    memory: &[("nvidia_gpu_memory_used_bytes", "", 1.0)],
    tensor_activity: &[("nvidia_gpu_any_tensor_util_percent", "", 100.0)],
    memory_activity: &[("nvidia_gpu_dram_bw_util_percent", "", 100.0)],
    power: &[("nvidia_gpu_power_usage_milliwatts", "", 0.001)],
};

const DCGM: Preset = Preset {
    job_label: "hpc_job",
    gpu_labels: JOBSTATS.gpu_labels,
    model_label: "modelName",
    usage: &[
        ("DCGM_FI_DEV_GPU_UTIL", "GPU_I_ID=\"\"", 1.0),
        ("DCGM_FI_PROF_GR_ENGINE_ACTIVE", "GPU_I_ID!=\"\"", 100.0),
    ],
    memory: &[("DCGM_FI_DEV_FB_USED", "", MIB)],
    tensor_activity: &[("DCGM_FI_PROF_PIPE_TENSOR_ACTIVE", "", 100.0)],
    memory_activity: &[("DCGM_FI_PROF_DRAM_ACTIVE", "", 100.0)],
    power: &[("DCGM_FI_DEV_POWER_USAGE", "", 1.0)],
};

/// A card that is cut into partitions reports through the first, and the others read zero.
const REPORTS: &str = "gpu_partition_id!~\"[1-9][0-9]*\"";

/// Its example settings put `amd_` before every name.
const AMD: Preset = Preset {
    job_label: "job_id",
    gpu_labels: "instance, hostname, gpu_id",
    model_label: "card_model",
    usage: &[("gpu_gfx_activity", REPORTS, 1.0), ("amd_gpu_gfx_activity", REPORTS, 1.0)],
    memory: &[("gpu_used_vram", REPORTS, MIB), ("amd_gpu_used_vram", REPORTS, MIB)],
    tensor_activity: &[],
    memory_activity: &[("gpu_umc_activity", REPORTS, 1.0), ("amd_gpu_umc_activity", REPORTS, 1.0)],
    power: &[("gpu_power_usage", REPORTS, 1.0), ("amd_gpu_power_usage", REPORTS, 1.0)],
};

const SLURM_JOB_EXPORTER: Preset = Preset {
    job_label: "slurmjobid",
    gpu_labels: "instance, gpu",
    model_label: "gpu_type",
    usage: &[("slurm_job_utilization_gpu", "", 1.0)],
    memory: &[("slurm_job_memory_usage_gpu", "", 1.0)],
    tensor_activity: &[("slurm_job_tensor_gpu", "", 1.0)],
    memory_activity: &[("slurm_job_utilization_gpu_memory", "", 1.0)],
    power: &[("slurm_job_power_gpu", "", 0.001)],
};

impl Preset {
    /// A site's own query has the labels of Jobstats' exporter, unless it says otherwise.
    pub fn of(exporter: Option<Exporter>) -> &'static Self {
        match exporter {
            None | Some(Exporter::Jobstats) => &JOBSTATS,
            Some(Exporter::Dcgm) => &DCGM,
            Some(Exporter::Amd) => &AMD,
            Some(Exporter::SlurmJobExporter) => &SLURM_JOB_EXPORTER,
        }
    }
}
