//! That advice is right, safe, and in the words of the job's own scheduler.

use std::fmt::Write;

use serde_json::Value;

use crate::support::sacct::{Jobs, good, log, on_gpu, roomy, serial};
use crate::support::*;

fn lines(finding: &Value) -> Vec<&str> {
    finding["advice"][0]["lines"].as_array().unwrap().iter().filter_map(Value::as_str).collect()
}

#[test]
fn a_week_that_follows_the_advice_has_no_finding_and_no_job_over_its_request() {
    let site = Site::new(&format!("{CLUSTER}{TO_FILES}"));
    let before = [
        serial("serial"),
        roomy("roomy"),
        Jobs {
            busy: 5.0,
            gib: 250.0,
            peak_gib: 20.0,
            limit_minutes: 20_000,
            ..serial("everything")
        },
        Jobs { cores: 60, gib: 500.0, ..on_gpu("hoarder") },
        Jobs {
            nodes: 4,
            hosts: "cpu[1-4]",
            cores: 64,
            busy: 60.0,
            gib: 900.0,
            peak_gib: 40.0,
            ..good("spread")
        },
    ];
    site.play(10, &before);
    let findings = site.findings("");
    assert_eq!(findings.len(), 8);
    let after = before.map(|jobs| {
        let own: Vec<_> = findings.iter().filter(|finding| finding["user"] == jobs.user).collect();
        assert!(
            own.iter().all(|finding| lines(finding) == lines(own[0])),
            "one set of lines for a family"
        );
        let value = |option: &str| {
            lines(own[0]).iter().find_map(|line| {
                line.strip_prefix(&format!("#SBATCH --{option}=")).map(str::to_owned)
            })
        };
        let number = |option| value(option).map(|text| text.parse::<u32>().unwrap());
        let nodes = number("nodes").unwrap_or(jobs.nodes);
        let size = |text: String| {
            text[..text.len() - 1].parse::<f64>().unwrap()
                / if text.ends_with('M') { 1024.0 } else { 1.0 }
        };
        let gib = value("mem").map_or(jobs.gib, |each| size(each) * f64::from(nodes));
        let cores =
            number("cpus-per-task").map_or(jobs.cores, |each| each * number("ntasks").unwrap());
        assert!(gib >= jobs.peak_gib && f64::from(cores) >= jobs.busy, "{}", jobs.user);
        // Five busy cores on seven may take 10 h x (1 + 5 / 7), and a shorter limit is twice that.
        let time = (jobs.user == "everything").then_some("1-11:00:00");
        assert_eq!(value("time").as_deref(), time, "{}", jobs.user);
        Jobs {
            gib,
            limit_minutes: time.map_or(jobs.limit_minutes, |_| 35 * 60),
            cores,
            nodes,
            hosts: if nodes < jobs.nodes { "cpu1" } else { jobs.hosts },
            ..jobs
        }
    });
    site.play(11, &after);
    assert_eq!(
        site.sql("SELECT user || ' ' || rule FROM v_findings WHERE week = '2025-W11'"),
        [""; 0]
    );
    assert!(site.findings("--week 2025-W11").is_empty());
}

#[test]
fn history_makes_memory_advice_firm_and_never_lets_it_go_below_a_peak() {
    let site = Site::new(&format!("{CLUSTER}{TO_FILES}[followup]\ngrace_weeks = 1"));
    let week = |peak_gib| [Jobs { peak_gib, ..roomy("ana") }];
    site.play(10, &week(60.0));
    for words in ["--mem=120G", "Raise the memory for larger inputs"] {
        assert_has(&site.last_message("ana"), words);
    }
    site.play(11, &week(10.0));
    for words in ["--mem=75G", "another run's peak of 60 GiB", "replace those that we sent"] {
        assert_has(&site.last_message("ana"), words);
    }
    assert_eq!(
        lines(&site.findings("--week 2025-W11")[0]),
        ["#SBATCH --mem=75G"],
        "audit finds the earlier week in the files"
    );

    site.play(12, &[week(10.0)[0], Jobs { gib: 250.0, peak_gib: 190.0, count: 1, ..good("ana") }]);
    assert!(site.findings("--week 2025-W12").is_empty(), "a run of this name needed the request");
    assert_eq!(site.contacts(), ["ana 2025-W10 notice sent", "ana 2025-W11 reminder sent"]);
}

#[test]
fn running_short_after_our_advice_is_owned_up_to_at_once() {
    let site = Site::new(&format!("{CLUSTER}{TO_FILES}"));
    site.play(10, &[roomy("ana")]);
    assert_has(&site.last_message("ana"), "--mem=50G");
    site.play(11, &[Jobs { gib: 50.0, peak_gib: 49.0, state: "OUT_OF_MEMORY", ..roomy("ana") }]);
    let correction = site.last_message("ana");
    assert_has(&correction, "ran out of memory after you took our advice. We are sorry.");
    assert_has(&correction, "#SBATCH --mem=100G");

    site.play(12, &[Jobs { gib: 50.0, peak_gib: 45.0, ..roomy("ana") }]);
    site.play(13, &[Jobs { gib: 100.0, count: 30, ..roomy("ana") }]);
    assert_eq!(
        site.contacts(),
        ["ana 2025-W10 notice sent", "ana 2025-W11 correction sent", "ana 2025-W13 thanks sent"],
        "the raised figure is not waste"
    );
}

#[test]
fn causes_are_told_apart() {
    let site = Site::new(CLUSTER);
    let tiny = |user| Jobs { seconds: 5, count: 1000, ..good(user) };
    let jobs = [
        serial("serial"),
        Jobs { busy: 0.001, ..serial("idle") },
        Jobs { busy: 4.0, ..serial("scaling") },
        Jobs { busy: 4.0, state: "TIMEOUT", ..serial("timed-out") },
        tiny("tiny"),
        Jobs { state: "FAILED", ..tiny("crash-loop") },
        Jobs { cores: 60, busy: 55.0, ..on_gpu("justified") },
    ];
    site.write("logs/week", log(10, &jobs));
    let findings = site.findings("");
    assert_eq!(findings.len(), jobs.len());
    for finding in &findings {
        assert_eq!(finding["advice"][0]["cause"], finding["user"]);
        assert_eq!(
            lines(finding).is_empty(),
            ["timed-out", "crash-loop", "justified"].iter().any(|user| finding["user"] == *user)
        );
    }

    // The loop to paste runs each task once.
    let bundle =
        lines(findings.iter().find(|finding| finding["user"] == "tiny").unwrap()).join("\n");
    assert_has(&bundle, "--array=1-2 ");
    let tasks = ["1", "2"].map(|index| {
        Ran::of(
            std::process::Command::new("bash")
                .args(["-c", &bundle.replace("./your_task", "echo")])
                .env("SLURM_ARRAY_TASK_ID", index),
        )
        .out
    });
    assert_eq!(tasks.concat(), (1..=1000).map(|task| format!("{task}\n")).collect::<String>());
}

#[test]
fn one_week_in_four_formats_gives_the_same_findings_in_four_dialects() {
    let site = Site::new("");
    let mut seen = Vec::new();
    for (format, directive) in
        [("slurm", "#SBATCH "), ("pbs", "#PBS "), ("gridengine", "#$ "), ("lsf", "#BSUB ")]
    {
        let rules = "[rules.low-gpu]\naction = \"off\"\n[rules.short-jobs]\nmin_waste = 30\n[rules.low-memory]\nmin_waste = 100\n[rules.low-cpu]\nmin_waste = 50";
        site.configure(&format!(
            "{}{rules}",
            site.run(&format!("generate --settings --format {format}")).out
        ));
        site.write(
            "log",
            site.run(&format!("generate --format {format} --jobs 6000 --users 80")).out,
        );
        let mut findings = site.findings("log --threads 1");
        assert_eq!(findings, site.findings("log --threads 5"), "{format}");
        let all_lines: Vec<_> =
            findings.iter().flat_map(lines).filter(|line| line.starts_with('#')).collect();
        assert!(
            all_lines.len() >= 4 && all_lines.iter().all(|line| line.starts_with(directive)),
            "{all_lines:?}"
        );
        findings.iter_mut().for_each(|finding| {
            finding["waste"] = finding["waste"].as_f64().map(f64::round).into()
        });
        seen.push(pick(&findings, &["user", "rule", "action", "jobs", "waste"]));
    }
    for rule in ["low-cpu", "low-memory", "gpu-hoarding", "short-jobs"] {
        assert!(seen[0].iter().any(|finding| finding.contains(rule)), "{rule}");
    }
    assert!(seen.iter().all(|findings| *findings == seen[0]), "{seen:#?}");
}

#[test]
fn a_back_test_scores_each_week_by_the_weeks_before_it() {
    let mut trace = String::from("; UnixStartTime: 1735516800\n");
    // Week, jobs and MiB used of 1,000 MiB, each for an hour. The last is over its own request.
    for (number, (week, jobs, mib)) in
        [(0, 5, 100), (1, 5, 200), (2, 3, 240), (2, 1, 900), (2, 1, 2000)].into_iter().enumerate()
    {
        for job in 0..jobs {
            writeln!(
                trace,
                "{number}{job} {} 0 3600 1 -1 {} 1 -1 1024000 1 7 1 3 -1 -1 -1 -1",
                week * 604_800 + 1000,
                mib * 1024
            )
            .unwrap();
        }
    }
    let site = Site::new("");
    site.write("trace.swf", trace);
    let advised = site.json("backtest trace.swf --per-job");
    assert_eq!(
        pick(&advised, &["advised_mem_bytes", "firm"]),
        [vec![format!("{} false", 250 * MIB); 5], vec![format!("{} true", 250 * MIB); 4]].concat()
    );
    let scores = site.json("backtest trace.swf");
    assert_eq!(
        pick([&scores[0], &scores[3]], &["advice", "jobs_advised", "jobs_exceeding"]),
        ["firm 4 1", "provisional 5 0"]
    );
    // Three survivors free 750 each, of 5 x 900 + 5 x 800 + 3 x 760 + 100.
    assert_near(&scores[0]["freed_share"], 2250.0 / 10_880.0, 1e-9);
    assert_eq!(
        Ran::of(
            site.command("backtest - --json")
                .stdin(std::fs::File::open(site.path("trace.swf")).unwrap())
        )
        .rows(),
        scores
    );
}
