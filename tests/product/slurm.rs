//! Reading Slurm: real output of jobs whose behaviour is known, and records that broke other tools.

use serde_json::Value;

use crate::support::sacct::{self, Jobs, on_gpu};
use crate::support::*;

const TIMES: &str = "2025-03-04T00:00:00|2025-03-04T10:00:00";

fn lab(version: &str, file: &str) -> Vec<Value> {
    Site::new("").json(&format!(
        "jobs {} --nodes {}",
        data(&format!("slurm-{version}/{file}")),
        data(&format!("slurm-{version}/sinfo.txt"))
    ))
}

fn site_with(columns: &str, rows: &str) -> Site {
    let site = Site::new(&format!(
        "{CLUSTER}[rules.low-memory]\nmin_waste = 0\n[rules.low-cpu]\nmin_waste = 0\n"
    ));
    site.write("logs/sacct", format!("{columns}\n{}\n", rows.replace("TIMES", TIMES)));
    site
}

#[test]
fn lab_jobs_agree_with_what_they_truly_did() {
    for (version, file) in ["22.05", "24.11"]
        .into_iter()
        .flat_map(|version| [(version, "sacct.txt"), (version, "sacct.json")])
    {
        let jobs = lab(version, file);
        // Steps in turn; one large rank of four; three steps at once. Shells and Perl add a little.
        for (id, mib) in [("4", 600), ("6", 900), ("7", 900)] {
            let peak = by_id(&jobs, id)["mem_peak_bytes"].as_u64().unwrap();
            assert!(
                (mib * MIB..(mib + 60) * MIB).contains(&peak),
                "{version} {file} job {id}: {peak}"
            );
        }
        // One CPU asked for and kept busy, on a node that gives both threads of a core.
        assert_eq!(by_id(&jobs, "8")["cores"], 2);
        assert_near(&by_id(&jobs, "8")["cpu_efficiency"], 0.85, 0.15);
        // --mem=0 on a node of 192,000 MiB.
        assert_eq!(by_id(&jobs, "78")["mem_bytes"], 192_000 * MIB);
        // Half busy until its node failed, and nothing was recorded.
        assert_eq!(
            pick([by_id(&jobs, "80")], &["cpu_s", "mem_peak_bytes", "not_judged"]),
            ["null null node-failure"]
        );
        assert_eq!(pick([by_id(&jobs, "9")], &["gpus", "gpu_util"]), ["1 0.125"]);
        assert_eq!(by_id(&jobs, "19_1")["user"], "maximiliana.k");
        assert!(
            jobs.iter().all(|job| job["id"] != "70" && job["id"] != "81"),
            "never started, and still running"
        );
    }
}

#[test]
fn requeued_resized_suspended_and_oddly_named_jobs() {
    let jobs = lab("22.05", "sacct.txt");
    let runs = |id: &str| pick(jobs.iter().filter(|job| job["id"] == id), &["elapsed_s", "cores"]);
    assert_eq!(runs("73"), ["4 1", "8 1"]);
    assert_eq!(runs("75"), ["4 2", "5 1"]);
    assert_eq!(runs("74"), ["9 1"]);
    assert_eq!([runs("31+0"), runs("31+1")], [["7 2"], ["7 1"]]);
    assert_eq!(
        pick(["35", "36", "38"].map(|id| by_id(&jobs, id)), &["name"]),
        ["a|b|c", "line one\nline two", "größe-測試-🧬"]
    );
    assert_eq!(pick(["27", "28"].map(|id| by_id(&jobs, id)), &["gpus", "cores"]), ["4 32", "2 8"]);
    assert_eq!(by_id(&jobs, "77")["cpu_s"], Value::Null);
}

#[test]
fn a_job_whose_first_steps_were_cut_off_is_not_judged() {
    let jobs = Site::new("min_runtime = \"1s\"")
        .json(&format!("jobs {}", data("slurm-22.05/window-cuts-steps.txt")));
    assert_eq!(pick(&jobs, &["id", "not_judged"]), ["4 steps-missing"]);
}

#[test]
fn a_step_of_many_tasks_is_judged_by_what_favours_the_user() {
    let columns = "JobID|User|NodeList|Start|End|NTasks|AllocTRES|TotalCPU|MaxRSS";
    let job = "1|ana|cpu1|TIMES||cpu=1,mem=16000M|10:00:00|";
    let step = "1.0||cpu1|TIMES|8|cpu=1,mem=16000M|10:00:00|1900M";
    for (site, mib) in [
        (
            site_with(&format!("{columns}|TRESUsageInTot"), &format!("{job}|\n{step}|mem=15000M")),
            15_000,
        ),
        (site_with(columns, &format!("{job}\n{step}")), 15_200),
    ] {
        assert_eq!(site.json("jobs")[0]["mem_peak_bytes"], mib * MIB);
        assert!(site.findings("").is_empty());
    }
}

#[test]
fn what_was_not_measured_is_not_idle() {
    let site = site_with(
        "JobID|User|State|Start|End|NNodes|AllocTRES|TotalCPU|MaxRSS",
        "1|ana|COMPLETED|TIMES|20|cpu=720,mem=1T|15-00:00:00|\n1.batch||COMPLETED|TIMES|1|cpu=36|15-00:00:00|20G\n\
         2|ben|COMPLETED|TIMES|1|cpu=64,mem=100G|00:00:00|\n\
         3|cy|TIMEOUT|TIMES|1|cpu=2,mem=4G|00:00:00|\n3.0||CANCELLED|TIMES|1|cpu=2|19:00:00|1G\n\
         4|di|COMPLETED|TIMES|1|cpu=64,mem=100G|213503982334-14:25:51|\n4.batch||COMPLETED|TIMES|1|cpu=64|00:01:00|1G",
    );
    let expected = [
        "1 1296000.0 possibly-unmeasured",
        "2 null no-usage",
        "3 68400.0 null",
        "4 null impossible-figures",
    ];
    assert_eq!(pick(&site.json("jobs"), &["id", "cpu_s", "not_judged"]), expected);
    assert!(site.findings("").is_empty());
    site.run("audit").says("Possibly unmeasured: 1 (ana)");
}

#[test]
fn requests_in_every_spelling() {
    let site = site_with(
        "JobID|User|State|Start|End|Timelimit|NodeList|NCPUS|ReqMem|AllocTRES",
        "1|a|COMPLETED|TIMES|UNLIMITED|cpu[1-2]|4|0n|\n2|a|COMPLETED|TIMES|1-00:00:00|cpu1|4|4000Mc|\n\
         3|a|COMPLETED|TIMES|10:00|cpu1|8|2147486648Mn|\n4|a|COMPLETED|TIMES||gpu1|4|4000Mc|cpu=4,mem=1G,gres/gpu:a100=1\n\
         5|a|CANCELLED by 0|None|2025-03-04T10:00:00|Partition_Limit|None assigned|4|1G|",
    );
    let mib = |mib: u64| mib * MIB;
    let expected = [
        format!("{} null null", 512 * GIB),
        format!("{} null 86400", mib(16_000)),
        format!("{} null 600", mib(24_000)),
        format!("{GIB} 1 null"),
    ];
    assert_eq!(pick(&site.json("jobs"), &["mem_bytes", "gpus", "time_limit_s"]), expected);
    assert_eq!(site.audit("")["records"]["skipped"].to_string(), r#"{"never-started":1}"#);
}

#[test]
fn a_name_with_delimiters_and_newlines_keeps_the_columns_aligned() {
    for name in [
        "a|b",
        "one\ntwo",
        "x|ben|y\n\nz",
        "x\n9|fake|ben|COMPLETED|2025-03-04T00:00:00|2025-03-04T10:00:00|64\nend",
    ] {
        let middle = site_with(
            "JobID|JobName|User|State|Start|End|NCPUS",
            &format!("1|{name}|ana|COMPLETED|TIMES|4\n2|next|cy|FAILED|TIMES|2"),
        );
        assert_eq!(
            pick(&middle.json("jobs"), &["id", "user", "cores", "name"]),
            [format!("1 ana 4 {name}"), "2 cy 2 next".into()]
        );
    }
}

#[test]
fn any_delimiter_order_case_or_width_reads_the_same() {
    let site = Site::new("");
    let rows = [
        ["JobID", "User", "Start", "Elapsed", "AllocCPUS", "TotalCPU", "JobName"],
        ["1", "ana", "2025-03-04T00:00:00", "10:00:00", "4", "20:00:00", "größe"],
    ];
    let joined = |delimiter: &str| rows.map(|row| row.join(delimiter) + "\n").concat();
    let fixed = |row: [&str; 7]| {
        row.map(|cell| format!("{}{cell} ", " ".repeat(19 - cell.len()))).concat() + "\n"
    };
    let forms = [
        (joined("|"), ""),
        (joined("\t").replacen("JobID", "#jobid", 1), ""),
        (joined("|#"), ""),
        (joined("|").replace('\n', "|\n"), ""),
        (rows[1].join("☃") + "☃\n", "--columns JobID,User,Start,Elapsed,NCPUS,TotalCPU,JobName%30"),
        ([fixed(rows[0]), fixed(["-".repeat(19).as_str(); 7]), fixed(rows[1])].concat(), ""),
    ];
    for (text, words) in &forms {
        site.write("sacct", text);
        assert_eq!(
            pick(
                &site.json(&format!("jobs sacct {words}")),
                &["user", "end", "cores", "cpu_s", "name"]
            ),
            ["ana 1741082400 4 72000.0 größe"],
            "{text}"
        );
    }
    site.write("sacct", forms[5].0.replace("                ana", "a-very-long-login-+"));
    site.run("jobs sacct").exits(1).says("line 3: sacct cut User off");
    site.write("sacct", forms[4].0.replace("☃4☃", "☃COMPLETED☃"));
    site.run("jobs sacct").exits(1).says("--columns");
}

#[test]
fn a_missing_column_stops_only_the_rules_that_need_it() {
    let site = site_with(
        "JobID|User|NodeList|Start|End|AllocCPUS|TotalCPU",
        "1|ana|cpu1|TIMES|32|10:00:00",
    );
    assert_eq!(pick(&site.findings(""), &["rule", "waste"]), ["low-cpu 310.0"]);
    site.run("audit").says("no MaxRSS or TRESUsageInTot column").says("low-memory could not run");
}

#[test]
fn gpu_readings_respect_the_version_traps() {
    let jobs = [
        Jobs { gpus: 4, gpu_percent: Some(60), count: 1, ..on_gpu("ana") },
        Jobs { gpus: 2, gpu_percent: Some(180), count: 1, ..on_gpu("ben") },
    ];
    for (version, expected) in
        [("", ["0.6", "0.9"]), ("24.05.1", ["0.15", "0.9"]), ("23.02.2", ["null", "null"])]
    {
        let site = Site::new(&format!("{CLUSTER}slurm_version = \"{version}\""));
        site.write("logs/sacct", sacct::log(10, &jobs));
        assert_eq!(pick(&site.json("jobs"), &["gpu_util"]), expected, "{version}");
    }
}
