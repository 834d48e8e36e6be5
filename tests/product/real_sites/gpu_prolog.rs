//! The prolog that tells an exporter which job has each GPU, on a node whose three orders all differ.

use std::process::Command;

use crate::support::*;

/// By minor number: the UUID, and NVIDIA's index.
const CARDS: [(&str, u32); 3] = [("GPU-aa", 2), ("GPU-bb", 0), ("GPU-cc", 1)];

/// Slurm's first GPU is the third device.
const SLURMD: &str = "cat >&2 <<E
slurmd: Gres Name=gpu Type=h100 Count=1 Index=2 ID=7696487 File=/dev/nvidia2 Links=(null) Flags=HAS_FILE
slurmd: Gres Name=gpu Type=a100 Count=2 Index=0 ID=7696487 File=/dev/nvidia[0-1] Links=(null) Flags=HAS_FILE
slurmd: Gres Name=shard Type=(null) Count=8 ID=1918990451 Links=(null) Flags=CountOnly
E";

fn node() -> Site {
    let node = Site::new("");
    for (minor, (uuid, _)) in CARDS.iter().enumerate() {
        let about = format!("Model: \t\t A100\nGPU UUID: \t {uuid}\nDevice Minor: \t {minor}\n");
        node.write(&format!("driver/gpus/0000:{}:00.0/information", 9 - minor), about);
    }
    let indices = CARDS.map(|(uuid, index)| format!("echo '{uuid}, {index}'"));
    node.script("bin/nvidia-smi", &indices.join("\n"));
    node.script("bin/slurmd", SLURMD);
    node
}

/// Returns `name: content` of each file that the exporter then reads.
fn run(node: &Site, exporter: &str, context: &str, job: &str, gpus: &str) -> Vec<String> {
    let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/config/slurm/gpu-jobs"));
    command.arg(exporter).arg(node.path("map")).env_clear().env("PATH", node.path("bin"));
    command.env("NVIDIA_PROC", node.path("driver")).env("SLURM_SCRIPT_CONTEXT", context);
    Ran::of(command.envs([
        ("SLURM_JOB_ID", job),
        ("SLURM_JOB_UID", "1001"),
        ("SLURM_JOB_GPUS", gpus),
    ]))
    .exits(0);

    let files = std::fs::read_dir(node.path("map")).unwrap();
    let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
    let with_content = |name| format!("{name}: {}", node.read(&format!("map/{name}")).trim());
    let mut found = Vec::from_iter(names.map(with_content));
    found.sort();
    found
}

#[test]
fn dcgm_gets_nvidias_index_of_the_card_that_slurm_gave() {
    let node = node();
    assert_eq!(run(&node, "dcgm", "prolog_slurmd", "7", "0"), ["1: 7"]);
    assert_eq!(run(&node, "dcgm", "prolog_slurmd", "77", "0,1"), ["1: 7\n77", "2: 77"]);
    assert_eq!(run(&node, "dcgm", "epilog_slurmd", "7", "0"), ["1: 77", "2: 77"]);
    assert_eq!(run(&node, "dcgm", "epilog_slurmd", "77", "0,1"), [""; 0]);
}

#[test]
fn jobstats_gets_the_uuid() {
    let node = node();
    assert_eq!(
        run(&node, "jobstats", "prolog_slurmd", "7", "0,2"),
        ["GPU-bb: 7 1001", "GPU-cc: 7 1001"]
    );
    assert_eq!(run(&node, "jobstats", "epilog_slurmd", "7", "0,2"), [""; 0]);
}

#[test]
fn a_gpu_that_cannot_be_traced_gets_no_label_and_drains_no_node() {
    let node = node();
    assert_eq!(run(&node, "dcgm", "prolog_slurmd", "7", "5"), [""; 0]);
    node.script("bin/slurmd", "exit 1");
    assert_eq!(run(&node, "dcgm", "prolog_slurmd", "7", "0"), [""; 0]);
}
