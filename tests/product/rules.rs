//! Each rule's arithmetic, against figures worked out by hand, and the jobs it must leave alone.

use crate::support::sacct::{Jobs, good, log, on_gpu, roomy, serial};
use crate::support::*;

/// `user rule waste` of each finding, sorted.
fn judge(settings: &str, jobs: &[Jobs]) -> Vec<String> {
    let site = Site::new(&format!("{CLUSTER}{settings}"));
    site.write("logs/week", log(10, jobs));
    let line = |f: &serde_json::Value| {
        format!("{} {:.0}", pick([f], &["user", "rule"])[0], f["waste"].as_f64().unwrap())
    };
    let mut lines: Vec<_> = site.findings("").iter().map(line).collect();
    lines.sort();
    lines
}

#[test]
fn low_cpu_counts_the_cores_beyond_what_was_needed() {
    let jobs = [
        serial("serial"),
        // 40 GiB is the share of 10 cores.
        Jobs { gib: 64.0, peak_gib: 40.0, ..serial("memory") },
        Jobs { busy: 4.2, ..serial("scaling") },
        Jobs { busy: 16.0, ..serial("half") },
        Jobs { gib: 128.0, peak_gib: 100.0, ..serial("needs-memory") },
        Jobs { cores: 1, busy: 0.0, gib: 4.0, count: 100, ..serial("one-core") },
        Jobs { state: "NODE_FAIL", ..serial("node-failed") },
        // A hundred runs are judged from two minutes: 31 cores x 599 s x 100.
        Jobs { seconds: 599, count: 100, ..serial("brief") },
        Jobs { seconds: 599, count: 99, ..serial("brief-and-few") },
        Jobs { seconds: 119, count: 500, ..serial("too-brief") },
        Jobs { cores_asked: Some(1), ..serial("widened-by-site") },
        Jobs { busy: 0.5, ..on_gpu("gpu") },
        // One run of the family needed most of its cores' memory.
        Jobs { gib: 128.0, ..serial("family") },
        Jobs { gib: 128.0, peak_gib: 100.0, count: 1, name: "sim_2", ..serial("family") },
    ];
    assert_eq!(
        judge("", &jobs),
        ["brief low-cpu 516", "memory low-cpu 2200", "scaling low-cpu 2700", "serial low-cpu 3100"]
    );
}

#[test]
fn two_hyperthreads_are_one_core() {
    let site = Site::new(
        "[[cluster]]\nfiles = \"log\"\nnode = [{ names = \"cpu1\", cores = 64, threads_per_core = 2, memory = \"128G\" }]",
    );
    site.write(
        "log",
        log(
            10,
            &[
                Jobs { cores: 16, busy: 5.0, ..good("fair") },
                Jobs { cores: 2, busy: 1.0, count: 500, gib: 4.0, peak_gib: 3.0, ..good("one") },
                serial("ana"),
            ],
        ),
    );
    assert_eq!(pick(&site.findings(""), &["user", "waste"]), ["ana 1500.0"]);
}

#[test]
fn low_memory_counts_only_what_is_beyond_the_share() {
    let jobs = [
        roomy("roomy"),
        Jobs { peak_gib: 60.0, ..roomy("peak-above-share") },
        Jobs { peak_gib: 70.0, ..roomy("just-enough") },
        Jobs { cores: 1, busy: 1.0, gib: 1.0, peak_gib: 0.1, count: 1000, ..good("within-share") },
        roomy("killed"),
        Jobs { state: "OUT_OF_MEMORY", count: 1, seconds: 5, ..roomy("killed") },
        Jobs { peak_gib: 1.0, ..on_gpu("gpu") },
    ];
    assert_eq!(judge("", &jobs), ["peak-above-share low-memory 14000", "roomy low-memory 16800"]);
}

#[test]
fn gpu_hoarding_counts_whole_gpus_blocked() {
    let jobs = [
        on_gpu("fair"),
        Jobs { cores: 31, ..on_gpu("nearly") },
        Jobs { cores: 60, ..on_gpu("cores") },
        Jobs { gib: 512.0, ..on_gpu("memory") },
        Jobs { gpus: 0, cores: 32, busy: 30.0, ..on_gpu("no-gpu") },
        Jobs { gpus: 4, cores: 64, gib: 512.0, ..on_gpu("whole") },
        Jobs {
            gpus: 0,
            cores: 64,
            busy: 60.0,
            partition: "unrecorded",
            ..on_gpu("site-records-none")
        },
        Jobs { cores: 64, cores_asked: Some(4), partition: "exclusive", ..on_gpu("imposed") },
    ];
    assert_eq!(
        judge("", &jobs),
        ["cores gpu-hoarding 200", "memory gpu-hoarding 300", "no-gpu gpu-hoarding 200"]
    );
    assert!(judge("whole_node_partitions = [\"gpu\"]", &jobs).is_empty());
}

#[test]
fn exclusive_is_the_users_choice_only_where_others_share_nodes() {
    let exclusive = Jobs { cores: 64, cores_asked: Some(1), ..serial("ana") };
    assert!(judge("", &[exclusive]).is_empty());
    assert_eq!(judge("", &[exclusive, good("ben")]), ["ana low-cpu 6300"]);
}

#[test]
fn short_jobs_are_counted_unless_the_system_ended_them() {
    let tiny = |user, count| Jobs { seconds: 59, count, ..good(user) };
    let jobs = [
        tiny("flood", 1000),
        tiny("under", 999),
        Jobs { seconds: 60, ..tiny("minute", 1000) },
        Jobs { state: "PREEMPTED", ..tiny("preempted", 1000) },
    ];
    assert_eq!(judge("", &jobs), ["flood short-jobs 1000"]);
}

#[test]
fn low_gpu_believes_a_zero_only_beside_a_working_sensor() {
    let reading = |user, percent| Jobs { gpu_percent: Some(percent), ..on_gpu(user) };
    assert!(judge("", &[reading("zero", 0), on_gpu("unmeasured")]).is_empty());
    let jobs =
        [reading("zero", 0), reading("low", 10), reading("enough", 20), on_gpu("unmeasured")];
    assert_eq!(judge("", &jobs), ["low low-gpu 90", "zero low-gpu 100"]);
}

#[test]
fn long_time_limit_spares_defaults_and_crashes() {
    let week_long = |user| Jobs { limit_minutes: 168 * 60, cores: 64, busy: 60.0, ..good(user) };
    let jobs = [
        week_long("ana"),
        Jobs { state: "FAILED", ..week_long("crashed") },
        Jobs { partition: "long", ..week_long("default") },
        Jobs { partition: "other", ..week_long("once-long") },
        Jobs { partition: "other", seconds: 48 * 3600, count: 1, ..week_long("once-long") },
    ];
    // 64 cores x 158 hours x 10 jobs.
    assert_eq!(
        judge("default_time_limits = { long = \"7d\" }", &jobs),
        ["ana long-time-limit 101120"]
    );
    assert!(
        judge("", &["a", "b", "c"].map(week_long)).is_empty(),
        "a limit that everybody has is taken for the default"
    );
}

#[test]
fn scattered_job_spares_those_that_need_their_nodes() {
    let spread = |user| Jobs {
        nodes: 4,
        hosts: "cpu[1-4]",
        cores: 64,
        busy: 60.0,
        gib: 128.0,
        peak_gib: 100.0,
        ..good(user)
    };
    let jobs = [
        spread("thin"),
        Jobs { gib: 1000.0, peak_gib: 700.0, ..spread("memory") },
        Jobs { cores: 160, busy: 150.0, ..spread("cores") },
    ];
    assert_eq!(judge("", &jobs), ["thin scattered-job 6400"]);
}

#[test]
fn oversized_gpu_needs_both_use_and_memory_to_fit() {
    let jobs = [
        Jobs { gpu_percent: Some(20), ..on_gpu("fits") },
        Jobs { gpu_percent: Some(50), ..on_gpu("busy") },
        on_gpu("unmeasured"),
    ];
    let rule = |memory| {
        format!(
            "[rules.oversized-gpu]\naction = \"mention\"\nsmaller = [{{ than = \"a100\", name = \"t4\", memory = \"{memory}\", speed = 0.25 }}]"
        )
    };
    assert_eq!(judge(&rule("16G"), &jobs), ["fits oversized-gpu 100"]);
    assert!(judge(&rule("4G"), &jobs).is_empty() && judge("", &jobs).is_empty());
}

#[test]
fn both_floors_must_be_reached() {
    let busy = Jobs { cores: 64, busy: 60.0, count: 46, name: "other", ..good("mostly-fine") };
    let jobs = [Jobs { count: 1, ..serial("little") }, serial("mostly-fine"), busy];
    assert!(judge("", &jobs).is_empty());
    assert_eq!(
        judge("[rules.low-cpu]\nmin_waste = 310\nmin_share = 0.09", &jobs),
        ["little low-cpu 310", "mostly-fine low-cpu 3100"]
    );
}

#[test]
fn exclusions_and_the_most_specific_override_apply() {
    let jobs = [
        serial("ana"),
        Jobs { partition: "big", ..serial("ben") },
        Jobs { hosts: "cpu7", ..serial("cy") },
        Jobs { account: "staff", ..serial("di") },
    ];
    let exclude = "[rules.low-cpu]\nexclude = { nodes = [\"cpu[6-8]\"], accounts = [\"staff\"], users = [\"ana\"] }";
    assert_eq!(judge(exclude, &jobs), ["ben low-cpu 3100"]);
    let overrides = r#"[rules.low-cpu]
        override = [{ cluster = "tiger", partition = "big", below = 0.5 }, { partition = "big", below = 0.02 }, { cluster = "tiger", below = 0.01 }]"#;
    assert_eq!(judge(overrides, &jobs), ["ben low-cpu 3100"]);
}

#[test]
fn most_active_takes_the_top_by_any_measure() {
    let site = Site::new(&format!("most_active = 1{CLUSTER}"));
    site.write(
        "logs/week",
        log(10, &[Jobs { count: 11, ..serial("top") }, serial("second"), roomy("memory")]),
    );
    assert_eq!(pick(&site.findings(""), &["user"]), ["top", "memory"]);
}

#[test]
fn without_node_sizes_nothing_is_sent_and_the_audit_says_why() {
    let site = Site::new("");
    site.write("log", log(10, &[serial("ana"), roomy("ben")]));
    assert_eq!(pick(&site.findings("log"), &["user", "action"]), ["ana report", "ben report"]);
    site.run("audit log")
        .says("4 GiB a core is assumed")
        .says("gpu-hoarding and scattered-job could not run");
}

#[test]
fn names_that_say_nothing_fold_by_request() {
    let names: Vec<String> = (0..120u8)
        .map(|n| format!("run_{}{}", char::from(b'g' + n / 12), char::from(b'g' + n % 12)))
        .collect();
    let each = |count: usize, large| {
        let jobs = names[..count].iter().map(|name| Jobs { name, count: 1, ..roomy("ana") });
        jobs.chain([Jobs { name: "large", count: large, peak_gib: 190.0, ..roomy("ana") }])
            .collect::<Vec<_>>()
    };
    assert_eq!(judge("", &each(99, 2)), ["ana low-memory 166320"]);
    assert!(judge("", &each(120, 2)).is_empty(), "one family now, which the large runs justify");
    assert_eq!(judge("", &each(120, 1)), ["ana low-memory 201600"], "one in 121 is an exception");
}
