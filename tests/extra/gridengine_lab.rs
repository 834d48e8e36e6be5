//! A real Grid Engine cell, with `probe` as its load sensor.

use crate::support::*;
use crate::{Lab, wait_until};

const FLOORS: &str = "min_runtime = \"10s\"
[rules.low-cpu]\nmin_waste = 0.015
[rules.low-memory]\nmin_waste = 0.05
[rules.gpu-hoarding]\nmin_waste = 0.003
[rules.short-jobs]\nshorter_than = \"3s\"\nmin_waste = 30";

#[test]
#[ignore = "needs root, and takes four minutes"]
fn totals_verdicts_and_the_load_sensor_hold_on_a_live_cell() {
    let lab = Lab::up("sge-lab", "SGE_LAB_DIR");
    lab.run(&["workload"]).exits(0);
    let (site, binary) = (Site::new(FLOORS), lab.binary());
    let config = site.path("config.toml").display().to_string();
    // Inside the cell, with nothing configured: it finds the log, the hosts and the complexes itself.
    let inside = |words: &[&str]| {
        lab.run(&[&["run", &binary, "--config", &config], words].concat()).exits(0).rows()
    };

    let stats = inside(&["stats", "--by", "user", "--json"]);
    let qacct = lab.run(&["run", "qacct", "-o"]).exits(0).out;
    assert_eq!(stats.len(), 6);
    for row in qacct.lines().skip(2).map(|line| line.split_whitespace().collect::<Vec<_>>()) {
        assert_near(
            &stats.iter().find(|ours| ours["key"] == row[0]).unwrap()["cpu_s"],
            row[4].parse().unwrap(),
            0.001,
        );
    }
    // Most of the lab's jobs sleep, and are truly idle. These are the ones with a stated verdict.
    let audit = inside(&["audit", "--json"]).remove(0);
    let mut blamed = Vec::new();
    for finding in audit["findings"].as_array().unwrap() {
        let who = pick([finding], &["user", "rule"]).remove(0);
        let names = pick(finding["advice"].as_array().unwrap(), &["name"]);
        blamed.extend(names.iter().map(|name| format!("{who} {name}")));
    }
    let has = |part: &str| blamed.iter().any(|line| line.contains(part));
    for wasteful in [
        "bob low-cpu eight_asked_one_used",
        "carol low-memory big_mem_free",
        "carol low-memory big_vmem",
        "dave short-jobs tiny_",
        "erin gpu-hoarding gpu_hoard",
    ] {
        assert!(has(wasteful), "{wasteful}: {blamed:?}");
    }
    for blameless in ["efficient", "array", "suspended", "gpu_modest", "alice low-memory", "frank"]
    {
        assert!(!has(blameless), "{blameless}: {blamed:?}");
    }

    the_jsv_gives_a_hint_and_outlives_the_program(&lab, &binary);
    watch_finds_the_task_that_sleeps(&lab, &binary);

    // The cell restarts its sensor when the file changes.
    let sensor = lab.path("state/jobs/sensor");
    let script =
        format!("#!/bin/sh\nexec {binary} probe --protocol load-sensor scratch={}\n", lab.path(""));
    std::fs::write(format!("{sensor}.new"), script).unwrap();
    lab.run(&["run", "install", "-m755", &format!("{sensor}.new"), &sensor]).exits(0);
    wait_until("the cell to show our reading", || {
        let free = site.json(&format!("probe scratch={}", lab.path("")))[0]["free_bytes"]
            .as_f64()
            .unwrap()
            / GIB as f64;
        let shown = lab.run(&["run", "qhost", "-F", "scratch"]).out;
        let gib = shown.split_once("hl:scratch=").and_then(|(_, rest)| {
            let (number, unit) = rest.trim().split_at(rest.trim().len() - 1);
            Some(number.parse::<f64>().ok()? * if unit == "T" { 1024.0 } else { 1.0 })
        });
        gib.is_some_and(|gib| gib != 100.0 && (gib - free).abs() < 1.0)
    });
}

fn the_jsv_gives_a_hint_and_outlives_the_program(lab: &Lab, binary: &str) {
    let common = lab.path("state/default/common");
    let cluster = format!("[[cluster]]\nname = \"lab\"\nfiles = [\"{common}/accounting*\"]\n");
    let site = Site::new(&format!("publish_dir = \"out\"\n{FLOORS}\n{cluster}"));
    site.set_mode("", 0o755);
    let settings = site.path("config.toml").display().to_string();
    site.script("program", &format!("exec {binary} --config {settings} \"$@\""));
    let jsv = include_str!("../../config/gridengine/jsv");
    site.script("jsv", &jsv.replace("/usr/bin/jobaudit", &site.path("program").to_string_lossy()));
    let defaults = format!("{common}/sge_request");
    std::fs::write(&defaults, format!("-jsv {}\n", site.path("jsv").display())).unwrap();

    site.write("home/job.sh", "#!/bin/sh\n#$ -N eight_asked_one_used -pe smp 8\n./model\n");
    Ran::of(std::process::Command::new("chmod").args(["-R", "a+rwX"]).arg(site.path("home")));
    let home = site.path("home").display().to_string();
    let bob = |line: &str| {
        let line = format!("cd {home} && HOME={home} {line}");
        lab.run(&["run", "runuser", "-u", "bob", "--", "script", "-qec", &line, "/dev/null"])
            .exits(0)
    };
    lab.run(&["run", binary, "--config", &settings, "publish"]).exits(0);
    lab.run(&["run", binary, "--config", &settings, "check"]).says("at each submission");

    bob("qsub -h job.sh").says("-pe smp 1").says("jobaudit fix --write").says("has been submitted");
    assert!(!bob("qsub -h job.sh").says("has been submitted").out.contains("jobaudit"));
    std::fs::remove_file(site.path("program")).unwrap();
    bob("qsub -h job.sh").says("has been submitted");
    std::fs::remove_file(defaults).unwrap();
    lab.run(&["run", "qdel", "-u", "bob"]).exits(0);
}

fn watch_finds_the_task_that_sleeps(lab: &Lab, binary: &str) {
    let site = Site::new(&format!("{TO_FILES}[watch]\nidle_for = \"12s\"\nmin_waste = 0"));
    let script = lab.path("tasks");
    std::fs::write(
        &script,
        "#!/bin/sh\n[ $SGE_TASK_ID = 2 ] && exec sleep 100\nexec timeout 100 sha256sum /dev/zero\n",
    )
    .unwrap();
    let qsub = "run runuser -u bob -- qsub -terse -S /bin/sh -j y -o /dev/null -wd /tmp -t 1-2 -pe smp 2 -l h_rt=300";
    let submitted =
        lab.run(&[&Vec::from_iter(qsub.split(' '))[..], &[&script]].concat()).exits(0).out;
    let task = format!("{}.2", submitted.split('.').next().unwrap());

    let config = site.path("config.toml").display().to_string();
    let watch =
        || lab.run(&["run", binary, "--config", &config, "watch", "--json"]).exits(0).rows();
    wait_until("a warning", || !watch().is_empty());
    assert_eq!(pick(&watch(), &["id", "user", "cores"]), [format!("{task} bob 2")]);

    // The line that bob was given ends that task, and not the other.
    assert_has(&site.last_message("bob"), &format!("qdel {task}"));
    lab.run(&["run", "qdel", &task]).exits(0);
    wait_until("one task to be left", || {
        lab.run(&["run", "qstat", "-u", "bob"]).out.matches("bob").count() == 1
    });
    lab.run(&["run", "qdel", "-u", "bob"]).exits(0);
}
