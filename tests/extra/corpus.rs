//! Other people's real logs.

use serde_json::Value;

use crate::shared;
use crate::support::*;

/// Each file, with how many jobs it gives or the cause of its refusal.
const FILES: &[(&str, Result<u64, &str>)] = &[
    ("public/lsf/apel-5.1-7.06-9.11.acct", Ok(3)),
    ("public/lsf/xdmod-9.11-utf8.acct", Ok(1)),
    ("public/lsf/xdmod-9.11.acct", Ok(1)),
    ("public/pbs/apel-torque.log", Ok(6)),
    ("public/pbs/hnormalise-torque.log", Ok(4)),
    ("public/pbs/pbstools-torque6.log", Ok(2)),
    ("public/pbs/qhist-casper-20250331.log", Ok(3)),
    ("public/pbs/xdmod-mixed.log", Ok(9)),
    ("public/sge/ocs-9.0.10-ar.jsonl", Ok(1)),
    ("public/sge/ocs-9.1.7.jsonl", Ok(5)),
    ("public/sge/univa-8.2.accounting", Ok(16)),
    ("public/sge/wynton-soge.accounting", Ok(999)),
    ("public/sge/xdmod-sge.accounting", Ok(1)),
    ("public/sge/xdmod-univa.accounting", Ok(2)),
    ("public/slurm/cedar-2019-all-columns-sacct.tsv", Ok(1)),
    ("public/slurm/fox-2024-sacct.txt", Ok(29)),
    ("public/slurm/fox-2025-sacct.txt", Ok(55)),
    ("public/slurm/gcm-2018-non-utf8-sacct.txt", Ok(2)),
    ("public/slurm/gcm-2021-midnight-sacct.txt", Ok(306)),
    ("public/slurm/gcm-2023-multiline-sacct.txt", Ok(2)),
    ("public/slurm/habrok-2023-sacct.txt", Ok(87)),
    ("public/slurm/harvard-2014-sacct.txt", Ok(1)),
    ("public/slurm/json-21.08-sarc.json", Ok(1)),
    ("public/slurm/json-22.05-sarc.json", Ok(1)),
    ("public/slurm/json-23.02-sarc.json", Ok(0)),
    ("public/slurm/json-23.11-sarc.json", Ok(0)),
    ("public/slurm/json-24.05-slurmweb.json", Ok(1)),
    ("public/slurm/json-24.11-slurmweb.json", Ok(1)),
    ("public/slurm/json-25.05-slurmweb.json", Ok(1)),
    ("public/slurm/json-25.11-slurmweb.json", Ok(0)),
    ("public/slurm/mip-2017-sacct.tsv", Ok(53)),
    ("public/slurm/slurm2sql-2019-sacct.txt", Ok(1)),
    ("public/slurm/tdhock-array-sacct.txt.gz", Err("Start, End and Elapsed")),
    ("public/slurm/xdmod-2016-phillips-sacct.txt.gz", Ok(4046)),
    ("sge-lab/qacct-j.txt", Err("a report from qacct")),
    ("slurm-lab/jobcomp-filetxt.txt", Err("no usage figures")),
    ("slurm-lab/sacct-default.txt", Err("Start, End and Elapsed")),
    ("slurm-lab/sacct-long.txt", Err("Start, End and Elapsed")),
    ("slurm-lab/sacct-P-allocations.txt", Ok(78)),
];

/// A file's path, and its columns where its source lists them apart from it.
fn arguments(file: &str) -> String {
    let sources = std::fs::read_to_string(shared("corpus/public/slurm/SOURCES.md")).unwrap();
    let section =
        sources.split("\n### ").find(|section| file.ends_with(section.lines().next().unwrap()));
    let list = section
        .and_then(|section| section.split_once("column list "))
        .map(|(_, rest)| format!("- {}: ", &rest[..1]));
    let columns = list.and_then(|list| {
        sources
            .lines()
            .find_map(|line| line.strip_prefix(&list).map(|names| names.replace(' ', "")))
    });
    format!(
        "{}{}",
        shared(&format!("corpus/{file}")),
        columns.map(|names| format!(" --columns {names}")).unwrap_or_default()
    )
}

#[test]
#[ignore = "needs ../shared"]
fn every_log_is_read_or_refused_with_its_cause() {
    let site = Site::new("");
    for (file, expected) in FILES {
        let words = arguments(file);
        match expected {
            Err(cause) => drop(site.run(&format!("audit {words}")).exits(1).says(cause)),
            Ok(jobs) => {
                let skipped = site.audit(&words)["records"]["skipped"].to_string();
                assert!(
                    !["malformed", "bad-value", "inside", "half"]
                        .iter()
                        .any(|reason| skipped.contains(reason)),
                    "{file}: {skipped}"
                );
                assert_eq!(site.json(&format!("jobs {words}")).len() as u64, *jobs, "{file}");
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_way_of_saving_the_labs_jobs_gives_the_same_figures() {
    let site = Site::new("");
    let figures = |file: &str| {
        let jobs = site.json(&format!("jobs {}", shared(&format!("corpus/slurm-lab/{file}"))));
        let once = jobs.iter().filter(|job| job["id"] != "73" && job["id"] != "75");
        let mut figures = pick(
            once,
            &[
                "id",
                "user",
                "name",
                "state",
                "start",
                "elapsed_s",
                "cores",
                "gpus",
                "mem_bytes",
                "mem_peak_bytes",
            ],
        );
        figures.sort();
        figures
    };
    let forms = [
        ("", "sacct-P-epoch.txt"),
        ("", "sacct-P-noconvert.txt"),
        ("", "sacct-p-trailing-bar.txt"),
        ("24.11/", "sacct-v0.0.40.json"),
    ];
    let both = ["", "24.11/"].into_iter().flat_map(|version| {
        ["sacct-P-all-fields.txt", "sacct-recommended.txt", "sacct.json"]
            .map(|file| (version, file))
    });
    for (version, file) in both.chain(forms) {
        assert_eq!(
            figures(&format!("{version}{file}")),
            figures(&format!("{version}sacct-P.txt")),
            "{version}{file}"
        );
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_node_listing_is_read() {
    let listings = [
        ("pbs/pbsnodes-openpbs23.json", "1 node known, 0"),
        ("pbs/pbsnodes-torque.txt", "12 nodes known, 0"),
        ("slurm/clockwork-scontrol-nodes.txt", "5 nodes known, 5"),
        ("slurm/exporter-25.05-sinfo-gpu.txt", "6 nodes known, 5"),
        ("slurm/exporter-26.05-scontrol-nodes.txt", "20 nodes known, 10"),
        ("slurm/gcm-sinfo-gpu.txt", "10 nodes known, 10"),
        ("slurm/habrok-2023-nodes.txt", "183 nodes known, 40"),
    ];
    for (file, known) in listings {
        Site::new("")
            .run(&format!(
                "check {} --nodes {}",
                data("gridengine/accounting"),
                shared(&format!("corpus/public/{file}"))
            ))
            .exits(0)
            .says(known);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn pbs_and_lsf_match_their_expected_values_record_by_record() {
    let site = Site::new("");
    for folder in ["pbs", "lsf"].map(|format| shared(&format!("corpus/public/{format}"))) {
        let expected = std::fs::read_to_string(format!("{folder}/expected.tsv")).unwrap();
        for row in expected.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>()) {
            let log = std::fs::read(format!("{folder}/{}", row[0])).unwrap();
            site.write(
                "one",
                log.split_inclusive(|byte| *byte == b'\n')
                    .nth(row[1].parse::<usize>().unwrap() - 1)
                    .unwrap(),
            );
            let job = site.json("jobs one --every-record").remove(0);
            assert_eq!(pick([&job], &["id", "user"]), [row[2..4].join(" ")]);
            for (field, expected) in
                ["cores", "elapsed_s", "cpu_s", "mem_bytes", "mem_peak_bytes", "gpus"]
                    .into_iter()
                    .zip(&row[4..])
            {
                match (*expected, &job[field]) {
                    ("-", value) => assert_eq!(value, &Value::Null, "{row:?}"),
                    ("0", Value::Null) => {
                        assert!(matches!(field, "cpu_s" | "mem_peak_bytes"), "{row:?}")
                    }
                    (number, value) => assert_near(value, number.parse().unwrap(), 0.001),
                }
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn habrok_has_findings_and_nobody_hoards_where_gpus_were_not_recorded() {
    let words = format!(
        "{} --nodes {}",
        arguments("public/slurm/habrok-2023-sacct.txt"),
        shared("corpus/public/slurm/habrok-2023-nodes.txt")
    );
    let findings = Site::new("[rules.gpu-hoarding]\nmin_waste = 0").findings(&words);
    let notified =
        pick(findings.iter().filter(|finding| finding["action"] == "notify"), &["user", "rule"]);
    assert!(
        notified.contains(&"user46 low-cpu".into())
            && notified.contains(&"user50 low-memory".into()),
        "{notified:?}"
    );
    assert!(
        findings
            .iter()
            .all(|finding| finding["rule"] != "gpu-hoarding"
                || finding["week"].as_str() > Some("2024")),
        "{notified:?}"
    );
}

#[test]
#[ignore = "needs ../shared"]
fn memory_advice_is_safe_and_useful_on_real_traces() {
    let scores = |trace: &str| {
        Site::new("").json(&format!(
            "backtest {}",
            shared(&format!("corpus/public/traces/{trace}-cln.swf.gz"))
        ))
    };
    let lanl = scores("LANL-CM5-1994-4.1");
    let share = |row: usize, field: &str| lanl[row][field].as_f64().unwrap();
    assert_eq!(
        pick([&lanl[0], &lanl[3]], &["advice", "part"]),
        ["firm whole", "provisional whole"]
    );
    assert!(
        share(0, "exceed_share") <= 0.006
            && share(0, "freed_share") >= 0.18
            && share(3, "exceed_share") <= 0.035,
        "{lanl:?}"
    );
    assert!(
        scores("HPC2N-2002-2.2")[..6]
            .iter()
            .all(|score| score["jobs_advised"].as_u64() < Some(100))
    );
}
