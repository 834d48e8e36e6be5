//! `job`.

use serde_json::{Value, json};

use crate::support::sacct::{Jobs, good, log, roomy};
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
    job("3").says("used just 1 of its 8 cores").says("#SBATCH --cpus-per-task=1");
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
    let out = site.run("job 1").exits(0).says("of its 8 cores on average").out;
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
        .says("402 tasks, 401 completed and 1 out of memory")
        .says("CPU used 25% 75% 100% 8 cores")
        .says("Peak 1 GiB 6 GiB 16 GiB 16 GiB")
        .says("77_1202 out of memory")
        .says("1 task ran out of memory.");
    assert!(shown.out.lines().count() < 30, "{}", shown.out);
}

#[test]
fn an_old_job_gives_no_figure_that_later_runs_have_outgrown() {
    let site = Site::new(CLUSTER);
    site.write("logs/10", log(10, &[roomy("ana")]));
    site.write("sim", "#!/bin/sh\n#SBATCH -c 8\n#SBATCH --mem=200G\n#SBATCH -t 900\n");
    site.run("job 10000001").says("#SBATCH --mem=");

    for later in [
        Jobs { peak_gib: 150.0, ..roomy("ana") },
        Jobs { state: "OUT_OF_MEMORY", count: 1, ..roomy("ana") },
    ] {
        site.write("logs/12", log(12, &[later]));
        let shown = site.run("job 10000001").exits(0).says("later runs of its name needed more");
        assert!(!shown.out.contains("#SBATCH"), "{}", shown.out);
        site.run("fix sim --job 10000001").exits(1).says("it is no guide");
    }
}

#[test]
fn an_id_that_two_clusters_have_gets_a_verdict_on_each() {
    let site = Site::new(&format!(
        "{CLUSTER}{}",
        CLUSTER.replace("tiger", "heron").replace("logs", "more")
    ));
    site.write("logs/10", log(10, &[roomy("ana")]));
    site.write("more/10", log(10, &[Jobs { peak_gib: 190.0, ..roomy("ana") }]));

    let shown = site.run("job 10000001 10000001").exits(0).out;
    let (tiger, heron) = shown.split_once("On heron:").unwrap();
    assert!(tiger.starts_with("On tiger:") && tiger.contains("#SBATCH --mem="), "{shown}");
    assert!(
        heron.contains("Nothing to change") && shown.matches("Job 10000001").count() == 2,
        "{shown}"
    );
}

#[test]
fn a_job_that_failed_is_not_told_that_all_is_well() {
    let site = Site::new(CLUSTER);
    let failed = |name, peak_gib| Jobs {
        name,
        count: 1,
        state: "FAILED",
        peak_gib,
        seconds: 900,
        ..good("ana")
    };
    site.write("logs/10", log(10, &[failed("a", 16.0), failed("b", 12.0)]));
    site.run("job 10000001").says("which may be file cache").says("so look at its output");
    site.run("job 10000002").says("It failed, so look at its output");
    assert!(!job("1").out.contains("exit code 0"), "it timed out");
}
