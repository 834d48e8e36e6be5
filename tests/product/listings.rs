//! The size of a node, from each form that Slurm lists it in.

use crate::support::sacct::{Jobs, log, on_gpu};
use crate::support::*;

/// On a node of 64 cores, 512 GiB and four GPUs, for 100 hours: ana has one GPU with 48 cores, ben
/// one with 480 GiB, and cy one with just its share.
fn audit(listing: &str) -> Ran {
    let site = Site::new("");
    let jobs =
        [Jobs { cores: 48, ..on_gpu("ana") }, Jobs { gib: 480.0, ..on_gpu("ben") }, on_gpu("cy")];
    site.write("log", log(10, &jobs));
    site.write("nodes", listing);
    site.run("audit log --nodes nodes --json")
}

fn blocked(listing: &str) -> String {
    let findings = audit(listing).exits(0).rows()[0]["findings"].as_array().unwrap().clone();
    let mut found =
        pick(findings.iter().filter(|it| it["rule"] == "gpu-hoarding"), &["user", "waste"]);
    found.sort();
    found.join(", ")
}

#[test]
fn every_form_gives_the_same_size() {
    for listing in [
        "NODELIST|CPUS|MEMORY|GRES\ngpu1|64|524288|gpu:a100:4(S:0-1)",
        "NODELIST/CPUS/MEMORY/GRES\ngpu1/64/524288/gpu:4",
        "NODELIST,CPUS,MEMORY,GRES\ngpu[1,3],64,524288,gpumem:no_consume:80G,gpu:4(S:0,1)",
        "HOSTNAMES/CPUS(A/I/O/T)/MEMORY/GRES\ngpu1/0/64/0/64/524288/gpu:4",
        "NODELIST CPUS(A/I/O/T) MEMORY GRES\ngpu[1-2] 0/128/0/128 524288 gpu:4",
        "gpu1 64 2:32:1 524288 gpu:4",
        "NODELIST;CPUS;MEMORY;GRES\rgpu1;64;524.288;gpu:4\r",
        r#"{"nodes": [{"name": "gpu1", "cpus": 64, "real_memory": {"number": 524288}, "gres": "gpu:4"}]}"#,
        // What is kept for the system is not for jobs.
        "NodeName=gpu1 CPUTot=72 CoreSpecCount=8 RealMemory=655360 MemSpecLimit=131072 Gres=gpu:4",
        "NodeName=gpu1 CPUTot=72 CPUEfctv=64 RealMemory=524288 Gres=gpu:4",
    ] {
        assert_eq!(blocked(listing), "ana 200.0, ben 200.0", "{listing}");
    }
}

#[test]
fn a_size_that_is_in_doubt_accuses_nobody() {
    for (listing, expected) in [
        ("NODELIST CPUS MEMORY GRES\ngpu[1-2] 64 262144+ gpu:4", "ana 200.0"),
        ("NODELIST CPUS MEMORY GRES\ngpu[1-2] 32+ 262144+ gpu:4\nother 8 8000 (null)", ""),
        (
            "NODELIST CPUS(A/I/O/T) MEMORY GRES\ngpu[1-2] 0/96/0/96 262144+ gpu:4\nother 0/8/0/8 8000 (null)",
            "",
        ),
        // Either large number could be the disk.
        ("gpu1 64 2:32:1 524288 100000 gpu:4", "ana 200.0"),
    ] {
        assert_eq!(blocked(listing), expected, "{listing}");
    }
}

#[test]
fn a_listing_that_matches_no_job_is_pointed_out() {
    audit("NodeName=gpu-01 CPUTot=64 RealMemory=524288 Gres=gpu:4")
        .says("such as gpu1; the listed nodes have names such as gpu-01");
}

#[test]
fn a_date_is_no_size() {
    audit("start_time Fri Dec 25 12:11:38 2026").exits(1).says("not a listing of nodes");
}
