//! `job`.

use serde_json::{Value, json};

use crate::support::sacct::{Jobs, good, log};
use crate::support::*;

fn job(id: &str) -> Ran {
    let (log, nodes) = (data("slurm-22.05/sacct.txt"), data("slurm-22.05/scontrol-nodes.txt"));
    Site::new("min_runtime = \"1s\"").run(&format!(
        "job {id} {log} --nodes {nodes} --nodes {}",
        data("slurm-22.05/scontrol-partitions.txt")
    ))
}

#[test]
fn job_is_right_where_seff_is_wrong() {
    job("6").exits(0).says("46% 936 MiB of 2 GiB");
    job("7").says("90% 947 MiB");
    job("8").says("95% 1 of 1 core (2 threads) busy").says("Nothing to change");
    job("78").says("59 MiB of 188 GiB");
    job("80").says("CPU unmeasured").says("Memory unmeasured").says("Not judged: a node failed");
}

#[test]
fn job_gives_lines_spreads_and_what_is_known_of_unfinished_jobs() {
    job("3").says("Verdict: Idle cores").says("#SBATCH --cpus-per-task=1");
    job("19_4").says("Job 19_4 \"array\" of maximiliana.k in cpu: failed");
    job("81").says("still running");
    job("82").says("It asked for 1 core");
    job("1").says("ran out of time");
    job("999").exits(1).says("no job 999");
}

#[test]
fn one_short_job_is_told_neither_to_bundle_nor_to_cut_a_limit_of_minutes() {
    let site = Site::new(&format!("min_runtime = \"0s\"{CLUSTER}"));
    site.write(
        "logs/sacct",
        "JobID|User|State|Start|End|Timelimit|NodeList|NCPUS|TotalCPU\n\
         1|ana|COMPLETED|2025-03-04T00:00:00|2025-03-04T00:00:09|05:00|cpu1|8|00:08\n",
    );
    let out = site.run("job 1").exits(0).says("1 job. It held 8 cores").out;
    assert!(!out.contains("--array") && !out.contains("Long time limits"), "{out}");
}

#[test]
fn several_ids_are_shown_in_their_order_and_a_wrong_one_costs_only_itself() {
    let shown = job("7 999 3").exits(1).says("no job 999").out;
    assert!(shown.find("Job 7 ").unwrap() < shown.find("Job 3 ").unwrap(), "{shown}");
    assert_eq!(pick(&job("7 19 3 --json").exits(0).rows(), &["id"]), ["7", "19", "3"]);

    let csv = job("7 3 --csv").exits(0).out;
    assert_eq!(csv.lines().count(), 3, "one header: {csv}");
}

#[test]
fn it_says_how_the_script_ended() {
    job("19_4").says("failed (exit code 1)");
    let site = Site::new("");
    site.run(&format!("job 9009 {}", data("lsf/lsb.acct"))).says("cancelled (signal 9)");

    // The two shapes that `sacct --json` has had.
    let number = |number: u32| json!({"set": true, "infinite": false, "number": number});
    for (version, exit, expected) in [
        ("22.05", json!({"status": "ERROR", "return_code": 3}), "3 null"),
        ("24.11", json!({"status": ["ERROR"], "return_code": number(3)}), "3 null"),
        ("24.11", json!({"status": ["SIGNALED"], "signal": {"id": number(9)}}), "null 9"),
    ] {
        let text = std::fs::read_to_string(data(&format!("slurm-{version}/sacct.json"))).unwrap();
        let mut log: Value = serde_json::from_str(&text).unwrap();
        log["jobs"][0]["exit_code"] = exit;
        site.write("sacct.json", log.to_string());
        assert_eq!(
            pick([by_id(&site.json("jobs sacct.json"), "4")], &["exit_code", "signal"]),
            [expected]
        );
    }

    let jobs = site.json(&format!("jobs {}", data("gridengine/accounting")));
    let codes: Vec<_> = pick(&jobs, &["state", "exit_code"]);
    assert!(codes.contains(&"completed 0".into()), "{codes:?}");
    assert!(
        codes.iter().any(|code| code.starts_with("failed ") && code != "failed 0"),
        "{codes:?}"
    );
}

#[test]
fn a_large_array_is_a_short_table_with_its_spread() {
    let task = |count, peak_gib, busy| Jobs { count, peak_gib, busy, ..good("ana") };
    let failed = Jobs { state: "OUT_OF_MEMORY", ..task(1, 16.0, 4.0) };
    let plain = log(10, &[task(200, 4.0, 6.0), task(1, 1.0, 2.0), failed, task(200, 8.0, 8.0)]);
    let site = Site::new("");
    site.write("log", plain.replace("\n10000", "\n77_1"));

    let shown = site
        .run("job 77 log")
        .exits(0)
        .says("402 tasks (401 completed, 1 out-of-memory)")
        .says("CPU used 25% 75% 100% 8 cores")
        .says("Memory peak 1 GiB 6 GiB 16 GiB 16 GiB")
        .says("77_1202 out-of-memory")
        .says("Verdict: 1 task ran out of memory.");
    assert!(shown.out.lines().count() < 30, "{}", shown.out);
}
