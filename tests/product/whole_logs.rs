//! A day of PBS and of LSF, with every kind of record that such a log has. `tests/data/README.md` says
//! what each job did.

use crate::support::*;

const FIELDS: [&str; 8] =
    ["id", "state", "cores", "nodes", "elapsed_s", "cpu_s", "exit_code", "signal"];

fn jobs(log: &str) -> Vec<String> {
    let mut jobs = pick(&Site::new("").json(&format!("jobs {}", data(log))), &FIELDS);
    jobs.sort();
    jobs
}

#[test]
fn a_day_of_pbs_pro() {
    assert_eq!(
        jobs("pbs/pro"),
        [
            "5001.pbs01 completed 32 1 36000 35880.0 0 null",
            "5002.pbs01 completed 32 1 36000 35880.0 0 null",
            "5003.pbs01 completed 32 1 36000 35880.0 0 null",
            "5004.pbs01 completed 64 2 28800 1800000.0 0 null",
            "5005.pbs01 completed 64 2 21600 684000.0 0 null",
            "5006[1].pbs01 completed 1 1 3660 3600.0 0 null",
            "5006[2].pbs01 failed 1 1 3720 3600.0 2 null",
            "5007.pbs01 out-of-memory 4 1 7200 25200.0 -27 null",
            "5008.pbs01 timeout 8 1 14431 72000.0 -29 null",
            "5009.pbs01 completed 2 1 3600 7000.0 0 null",
            "5011.pbs01 cancelled 1 1 1500 1400.0 null 15",
        ]
    );

    let words = format!("{} --nodes {}", data("pbs/pro"), data("pbs/pro-pbsnodes.txt"));
    let findings = Site::new("").findings(&words);
    // Ben's ranks under ssh look half idle, and are not held against him.
    assert_eq!(pick(&findings, &["user", "rule", "action"]), ["ana low-cpu notify"]);
    assert_near(&findings[0]["waste"], 31.0 * 30.0, 0.01);
    assert_eq!(findings[0]["advice"][0]["lines"][0], "#PBS -l select=1:ncpus=1:mem=6gb");
}

#[test]
fn a_day_of_torque() {
    assert_eq!(
        jobs("pbs/torque"),
        [
            "701.head.example.org completed 24 1 43200 43140.0 0 null",
            "702.head.example.org completed 24 1 43200 43140.0 0 null",
            "703.head.example.org completed 24 1 43200 43140.0 0 null",
            "704.head.example.org completed 16 2 18000 280800.0 0 null",
            "705[3].head.example.org timeout 1 1 3620 3600.0 -11 null",
        ]
    );

    let findings = Site::new("").findings(&format!("{} --memory-per-core 4G", data("pbs/torque")));
    assert_eq!(pick(&findings, &["user", "rule", "action"]), ["ana low-cpu notify"]);
    assert_near(&findings[0]["waste"], 23.0 * 36.0, 0.01);
    assert_eq!(findings[0]["advice"][0]["lines"][0], "#PBS -l nodes=1:ppn=1");
}

#[test]
fn a_day_of_lsf() {
    assert_eq!(
        jobs("lsf/lsb.acct"),
        [
            "9001 completed 32 1 36000 35900.0 0 null",
            "9002 completed 32 1 36000 35900.0 0 null",
            "9003 completed 32 1 36000 35900.0 0 null",
            "9004 completed 8 2 28800 216000.0 0 null",
            "9005[1] completed 1 1 3601 3500.0 0 null",
            "9005[2] failed 1 1 3602 3500.0 127 null",
            "9006 out-of-memory 4 1 7200 25200.0 130 null",
            "9007 timeout 8 1 14405 72000.0 140 null",
            "9008 completed 2 1 3600 7000.0 0 null",
            "9009 cancelled 1 1 1500 1400.0 null 9",
        ]
    );

    let site = Site::new(&format!(
        "[[cluster]]\nfiles = \"{}\"\nnodes = \"{}\"\nmemory_unit = \"MB\"\nmemory_scope = \"host\"",
        data("lsf/lsb.acct"),
        data("lsf/lshosts.txt")
    ));
    let findings = site.findings("--week 2025-W10");
    assert_eq!(pick(&findings, &["user", "rule", "action"]), ["ana low-cpu notify"]);
    assert_near(&findings[0]["waste"], 31.0 * 30.0, 0.01);
    assert_eq!(findings[0]["advice"][0]["lines"][0], "#BSUB -n 1");
}
