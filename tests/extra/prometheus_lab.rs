//! A real Prometheus, filled with made-up samples of each exporter.

use std::fmt::Write;
use std::net::TcpListener;

use crate::Lab;
use crate::support::running::{Job, Watched, busy, idle};
use crate::support::sacct::monday;
use crate::support::*;

const HOUR: i64 = 3600;
/// Off the hour, and over midnight.
const START: i64 = 17 * HOUR + 1200;
const LENGTH: i64 = 20 * HOUR;

/// A job's id, what each of its GPUs reads by the seconds since its start, and whether they are slices.
type Scenario = (u32, &'static [fn(i64) -> Option<f64>], bool);

const JOBS: [Scenario; 7] = [
    (101, &[|_| Some(80.0), |_| Some(60.0), |_| Some(100.0), |_| Some(0.0)], false),
    (102, &[|_| Some(0.0), |_| Some(0.0)], false),
    (103, &[|time| Some(if time < LENGTH / 2 { 100.0 } else { 0.0 })], false),
    // A gap in the middle, and another near the end.
    (
        104,
        &[|time| Some(0.0).filter(|_| !(5..12).contains(&(time / HOUR)) && time / HOUR != 18)],
        false,
    ),
    (105, &[|_| Some(50.0), |_| Some(0.0)], true),
    (106, &[|_| Some(9.2e18)], false),
    // Its second GPU is never scraped.
    (107, &[|_| Some(0.0), |_| None], false),
];

fn samples() -> String {
    let mut text = String::new();
    for (id, gpus, are_slices) in JOBS {
        for (gpu, reading) in gpus.iter().enumerate() {
            let (uuid, slice) = match are_slices {
                true => {
                    (format!("MIG-{id}-{gpu}"), format!("UUID=\"GPU-{id}\",GPU_I_ID=\"{gpu}\""))
                }
                false => (format!("GPU-{id}-{gpu}"), format!("UUID=\"GPU-{id}-{gpu}\"")),
            };
            let (jobstats, dcgm) =
                (format!("jobid=\"{id}\",uuid=\"{uuid}\""), format!("hpc_job=\"{id}\",{slice}"));
            let mut add = |metric: &str, labels: &str, value: &dyn Fn(f64) -> f64| {
                for time in (30..LENGTH).step_by(60) {
                    let Some(value) = reading(time).map(value) else { continue };
                    writeln!(
                        text,
                        "{metric}{{instance=\"h1:9400\",{labels}}} {value} {}",
                        monday(1) + START + time
                    )
                    .unwrap();
                }
            };

            add("nvidia_gpu_memory_used_bytes", &jobstats, &|_| 3.0 * GIB as f64);
            add("DCGM_FI_DEV_FB_USED", &dcgm, &|_| 3072.0);
            let amd = format!("job_id=\"{id}\",gpu_id=\"{gpu}\",gpu_partition_id=\"0\"");
            add("gpu_gfx_activity", &amd, &|percent| percent);
            add("gpu_used_vram", &amd, &|_| 3072.0);
            let by_cgroup = format!("slurmjobid=\"{id}\",gpu=\"{gpu}\"");
            add("slurm_job_utilization_gpu", &by_cgroup, &|percent| percent);
            add("slurm_job_memory_usage_gpu", &by_cgroup, &|_| 3.0 * GIB as f64);
            add("DCGM_FI_DEV_GPU_UTIL", &dcgm, &|percent| if are_slices { 0.0 } else { percent });
            if are_slices {
                add("nvidia_gpu_graphics_util_percent", &jobstats, &|percent| percent / 100.0);
                add("DCGM_FI_PROF_GR_ENGINE_ACTIVE", &dcgm, &|percent| percent / 100.0);
            } else {
                add("nvidia_gpu_duty_cycle", &jobstats, &|percent| percent);
            }
        }
    }
    for time in (30..1200).step_by(60) {
        writeln!(
            text,
            "DCGM_FI_DEV_GPU_UTIL{{hpc_job=\"108\",UUID=\"GPU-108\"}} 20 {}",
            monday(1) + START + time
        )
        .unwrap();
    }
    text
}

/// Each job is a task of an array, which the exporters know by its raw id. 108 has next to no samples.
fn log() -> String {
    let mut log = String::from(
        "JobID|JobIDRaw|User|State|Start|End|ElapsedRaw|NodeList|AllocTRES|TotalCPU|MaxRSS|JobName\n",
    );
    let (start, end) = (monday(1) + START, monday(1) + START + LENGTH);
    for (id, gpus) in JOBS.map(|(id, gpus, _)| (id, gpus.len())).into_iter().chain([(108, 1)]) {
        let run = format!(
            "COMPLETED|{start}|{end}|{LENGTH}|h1|cpu=4,mem=16G,node=1,gres/gpu={gpus}|3-00:00:00"
        );
        writeln!(
            log,
            "9_{id}|{id}|user{id}|{run}||train\n9_{id}.batch|{id}.batch||{run}|14G|batch"
        )
        .unwrap();
    }
    log
}

fn site(server: &str) -> Watched {
    let mut site = Watched::new("slurm", "");
    let floors = "[rules.low-gpu]\nmin_waste = 15\n[watch]\nmin_waste = 3";
    site.heron.configure("", &format!("format = \"slurm\"\nprometheus = {{ {server} }}\n"), floors);
    site.heron.site.write("logs/week", log());
    site.time = START + LENGTH - 86_400;
    site
}

fn gpu_use(site: &Watched) -> Vec<String> {
    let percent = |job: &serde_json::Value| {
        job["gpu_util"].as_f64().map_or("-".into(), |used| format!("{:.0}", used * 100.0))
    };
    site.heron.site.json("jobs").iter().map(percent).collect()
}

/// One pass as they end. Returns `id sign idle_gpu_hours`, to the hour.
fn idle_now(site: &mut Watched) -> Vec<String> {
    let held = ["", "cpu=4,gres/gpu=1", "cpu=4,gres/gpu=2", "", "cpu=4,gres/gpu=4"];
    let jobs = JOBS.map(|(id, gpus, _)| Job { held: held[gpus.len()], ..busy(id, "ana") });
    let mut rows = site.pass(&jobs, "--json").exits(0).rows();
    for row in &mut rows {
        row["idle_gpu_hours"] = row["idle_gpu_hours"].as_f64().unwrap().round().into();
    }
    pick(&rows, &["id", "sign", "idle_gpu_hours"])
}

/// Returns the server, and the setting that names it.
fn serving(samples: &str) -> (Lab, String) {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
    let lab = Lab::up_with("prometheus-lab", "PROM_LAB_DIR", &[("PROM_LAB_PORT", &port)]);
    std::fs::write(lab.path("samples"), samples).unwrap();
    lab.run(&["load", &lab.path("samples")]).exits(0);
    (lab, format!("url = \"http://127.0.0.1:{port}\""))
}

/// Both GPUs of job 102 are deadlocked, and those of 107 train.
fn samples_at_full_use() -> String {
    let mut text = String::new();
    for (id, tensor, memory, watts) in [(102, 0.0, 0.001, 90.0), (107, 0.45, 0.3, 380.0)] {
        let metrics = [
            ("DEV_GPU_UTIL", 100.0),
            ("PROF_PIPE_TENSOR_ACTIVE", tensor),
            ("PROF_DRAM_ACTIVE", memory),
            ("DEV_POWER_USAGE", watts),
        ];
        for (gpu, (name, value)) in (0..2).flat_map(|gpu| metrics.map(|metric| (gpu, metric))) {
            let labels = format!("hpc_job=\"{id}\",UUID=\"GPU-{id}-{gpu}\",modelName=\"H100\"");
            for time in (30..LENGTH).step_by(60).map(|time| monday(1) + START + time) {
                writeln!(text, "DCGM_FI_{name}{{{labels}}} {value} {time}").unwrap();
            }
        }
    }
    text
}

#[test]
#[ignore = "needs Prometheus, or root to install it"]
fn a_gpu_that_reads_full_and_does_nothing_gets_a_question_and_no_stop() {
    let (_lab, url) = serving(&samples_at_full_use());
    let mut site = site(&format!("{url}, exporter = \"dcgm\""));
    let jobs = [102, 107].map(|id| Job { held: "cpu=4,gres/gpu=2", ..busy(id, "ana") });
    let found = site.pass(&jobs, "--json").exits(0).rows();
    assert_eq!(pick(&found, &["id", "sign"]), ["102 gpus-spin"]);
    site.heron.letter("ana").says("If its output is still growing").never_says("will be stopped");

    site.heron.site.weekly(1, "").exits(0);
    assert_eq!(site.heron.notice("user102").says("A deadlock between ranks").lines(), [""; 0]);
    assert!(site.heron.letters("user107").is_empty());
}

#[test]
#[ignore = "needs Prometheus, or root to install it"]
fn each_exporter_gives_the_known_answers_and_a_dead_server_gives_none() {
    let (lab, url) = serving(&samples());

    for exporter in ["jobstats", "dcgm", "amd", "slurm-job-exporter"] {
        let mut site = site(&format!("{url}, exporter = \"{exporter}\""));
        assert_eq!(gpu_use(&site), ["60", "0", "50", "-", "25", "-", "-", "-"], "{exporter}");
        site.run("check").says("ok prometheus GPU readings for");
        site.heron.site.run("job 9_101").exits(0).says("60%").says("--gres=gpu:3");
        site.heron
            .site
            .run("me --user user102 --week 2025-W01")
            .exits(0)
            .says("GPU used: 0% (40 GPU-hours idle)");

        let found = [
            "101 some-gpus-idle 3.0",
            "102 all-gpus-idle 6.0",
            "105 some-gpus-idle 3.0",
            "103 all-gpus-idle 3.0",
        ];
        assert_eq!(idle_now(&mut site), found, "{exporter}");
        assert_eq!(site.heron.letter("ana").block("scancel"), "scancel 102\nscancel 103");

        site.heron.site.weekly(1, "").exits(0).says("lacks readings for some GPU jobs");
        assert!(
            site.heron.cases().starts_with(&[
                "user101 low-gpu notified".into(),
                "user102 low-gpu notified".into()
            ])
        );
        let unmeasured = "SELECT 'ok' FROM v_findings WHERE user IN ('user104', 'user106', 'user107', 'user108')";
        assert_eq!(site.heron.site.sql(unmeasured), [""; 0]);
    }

    for query in ["nvidia_gpu_duty_cycle{instance='h1:9400'}", "1 * nvidia_gpu_duty_cycle"] {
        assert_eq!(
            gpu_use(&site(&format!("{url}, query = \"{query}\"")))[..5],
            ["60", "0", "50", "-", "-"],
            "{query}"
        );
    }
    let elsewhere =
        site(&format!("{url}, exporter = \"jobstats\", selector = \"cluster='other'\""));
    assert_eq!(gpu_use(&elsewhere), ["-"; 8]);

    // A run of twenty minutes, which is the only one that `job` asks about.
    let short = site(&format!("{url}, exporter = \"dcgm\""));
    let (start, end) = (monday(1) + START, monday(1) + START + LENGTH);
    let brief = log()
        .replace(&format!("{start}|{end}|{LENGTH}"), &format!("{start}|{}|1200", start + 1200));
    short.heron.site.write("logs/week", brief);
    assert_eq!(short.heron.site.json("job 9_108")[0]["jobs"][0]["gpu_util"], 0.2);

    // Too many samples for a day are few enough for some hours.
    lab.run(&["up", "--query.max-samples=150"]).exits(0);
    let mut site = site(&format!("{url}, exporter = \"jobstats\""));
    assert_eq!(gpu_use(&site)[..3], ["60", "0", "50"]);

    lab.run(&["down"]).exits(0);
    assert_eq!(gpu_use(&site), ["-"; 8]);
    site.heron.site.weekly(1, "").exits(0).says("cannot ask");
    let still = [Job { held: "cpu=4,gres/gpu=2", ..idle(102, "ana") }];
    assert_eq!(site.passes(10, &still), [""; 0], "its GPUs may be at work");
}
