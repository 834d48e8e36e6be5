//! Shards, MPS shares and MIG slices, and devices that cannot report their use.

use crate::support::*;

/// Each has 64 cores, 512 GiB and four cards, so a card comes with 16 cores and 128 GiB.
const NODES: &str = "\
NodeName=shards CPUTot=64 RealMemory=524288 Gres=gpu:a100:4,shard:a100:16(S:0-1)
NodeName=mps CPUTot=64 RealMemory=524288 Gres=gpu:a100:4,mps:400
NodeName=mig CPUTot=64 RealMemory=524288 Gres=gpu:a100:3,gpu:a100_1g.10gb:7
NodeName=whole CPUTot=64 RealMemory=524288 Gres=gpu:4
NodeName=mute CPUTot=32 RealMemory=524288 Gres=gpu:4
";

/// A job of 100 hours with one core busy and 8 GiB: its user, host, cores, GPUs and Slurm's reading.
type Job<'a> = (&'a str, &'a str, u32, &'a str, Option<u64>);

fn site(jobs: &[Job]) -> Site {
    let site = Site::new(
        "[[cluster]]\nfiles = \"log\"\nnodes = \"nodes\"\nslurm_version = \"24.11.5\"\n\
         [rules.low-gpu]\nmin_waste = 1\n[rules.gpu-hoarding]\nmin_waste = 1\n",
    );
    let mut log =
        "JobID|User|State|End|ElapsedRaw|NodeList|NTasks|AllocTRES|TotalCPU|TRESUsageInTot\n"
            .to_owned();
    for (id, (user, host, cores, gpus, reading)) in (1..).zip(jobs) {
        let ran = format!(
            "COMPLETED|2025-03-08T00:00:00|360000|{host}|1|cpu={cores},mem=8G,node=1{gpus}|100:00:00"
        );
        let reading = reading
            .map_or(String::new(), |percent| format!(",gres/gpumem=1G,gres/gpuutil={percent}"));
        log += &format!("{id}|{user}|{ran}|\n{id}.batch||{ran}|mem=6G{reading}\n");
    }
    site.write("log", log);
    site.write("nodes", NODES);
    site
}

fn found(site: &Site) -> Vec<String> {
    let mut found = pick(&site.findings(""), &["user", "rule", "waste"]);
    found.sort();
    found
}

#[test]
fn a_part_of_a_gpu_has_its_part_of_the_share_and_makes_no_cpu_job() {
    let site = site(&[
        ("fair-shards", "shards", 16, ",gres/shard=4,gres/shard:a100=4", None),
        ("fair-mps", "mps", 8, ",gres/mps=50", None),
        ("fair-slice", "mig", 2, ",gres/gpu=1,gres/gpu:a100_1g.10gb=1", None),
        // Seven slices are one card, so this node has four and not ten.
        ("fair-card", "mig", 16, ",gres/gpu=1,gres/gpu:a100=1", None),
        ("fair-mix", "mig", 50, ",gres/gpu=4,gres/gpu:a100=3,gres/gpu:a100_1g.10gb=1", None),
        // The cores of 3.5 cards, less the 0.25, 0.5, 1/7 or 1 that is held, in whole cards.
        ("one-shard", "shards", 56, ",gres/shard=1", None),
        ("half-mps", "mps", 56, ",gres/mps=50", None),
        ("one-slice", "mig", 56, ",gres/gpu=1,gres/gpu:a100_1g.10gb=1", None),
        ("one-card", "mig", 56, ",gres/gpu=1,gres/gpu:a100=1", None),
    ]);
    let expected = [
        "half-mps gpu-hoarding 300.0",
        "one-card gpu-hoarding 200.0",
        "one-shard gpu-hoarding 300.0",
        "one-slice gpu-hoarding 300.0",
    ];
    assert_eq!(found(&site), expected);

    let users = site.audit("")["users"].as_array().unwrap().clone();
    let hours = |user: &str| &users.iter().find(|row| row["user"] == user).unwrap()["gpu_hours"];
    for (user, cards) in [("fair-shards", 1.0), ("fair-mps", 0.5), ("fair-slice", 1.0 / 7.0)] {
        assert_near(hours(user), cards * 100.0, 0.01);
    }
    site.run("me --user one-shard --week 2025-W10").says("1 GPU shard");
    site.run("me --user one-slice --week 2025-W10").says("1 MIG slice");
}

#[test]
fn a_zero_counts_only_from_a_kind_of_device_that_reports() {
    let site = site(&[
        ("busy", "whole", 4, ",gres/gpu=1", Some(90)),
        ("idle", "whole", 4, ",gres/gpu=1", Some(0)),
        ("busy", "mig", 4, ",gres/gpu=1,gres/gpu:a100=1", Some(90)),
        ("slice", "mig", 2, ",gres/gpu=1,gres/gpu:a100_1g.10gb=1", Some(0)),
        ("maybe-slice", "mig", 2, ",gres/gpu=1", Some(0)),
        ("shard", "shards", 2, ",gres/shard=1", Some(0)),
        ("mute", "mute", 4, ",gres/gpu=1", Some(0)),
        ("absurd", "mute", 4, ",gres/gpu=1", Some(4_294_967_295)),
    ]);
    assert_eq!(found(&site), ["idle low-gpu 100.0"]);
    assert!(by_id(&site.json("jobs"), "8")["gpu_util"].is_null());
}

#[test]
fn nobody_is_said_to_hold_no_gpu_where_shards_go_unrecorded() {
    let (whole, unknown) =
        (("ana", "shards", 4, ",gres/gpu=1", None), ("ben", "shards", 16, "", None));
    assert_eq!(found(&site(&[whole, unknown])), [""; 0]);
    let recorded = ("cy", "shards", 4, ",gres/shard=1", None);
    assert!(
        found(&site(&[whole, unknown, recorded])).contains(&"ben gpu-hoarding 100.0".to_owned())
    );
}
