//! `watch` with a scheduler or a monitor that hangs, fails or says too much.

use std::net::TcpListener;

use crate::support::running::{Job, Watched, busy, idle};

#[test]
fn the_timeout_holds_for_a_program_that_outlives_our_signals() {
    let mut site = Watched::new("slurm", "[watch]\ntimeout = \"1s\"");
    // It holds the pipes open, from a session of its own, until the test lets it go.
    site.heron.site.script(
        "bin/sstat",
        "setsid -w sh -c 'while [ -e config.toml ] && [ ! -e go ]; do sleep 0.1; done'",
    );
    site.pass(&[idle(1, "ana")], "").exits(1).says("did not finish within 1 s");
    site.heron.site.write("go", "");
}

#[test]
fn the_timeout_holds_for_prometheus() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = format!(
        "url = \"http://{}\", exporter = \"dcgm\", timeout = \"24h\"",
        silent.local_addr().unwrap()
    );
    let mut site = Watched::new("slurm", "");
    site.heron.configure(
        "",
        &format!("format = \"slurm\"\nprometheus = {{ {server} }}"),
        "[watch]\ntimeout = \"2s\"",
    );
    site.pass(&[Job { held: "cpu=8,gres/gpu=4", ..idle(1, "ana") }], "")
        .says("jobs with GPUs are unmeasured");
}

#[test]
fn one_failed_call_costs_only_its_own_jobs() {
    let mut site = Watched::new("slurm", "");
    site.heron.site.script("bin/sstat", "case \"$*\" in *,1001,*) exit 1;; esac; cat sstat.txt");
    let jobs = Vec::from_iter((1000..1150).map(|id| busy(id, "ana")));
    site.pass(&jobs, "")
        .exits(1)
        .says("150 running jobs, 50 measured")
        .says("some jobs were not sampled");
}

#[test]
fn a_pass_that_measures_nothing_fails() {
    let no_node = "echo 'sstat: error: rc = Communication connection failure' >&2";
    for (sstat, jobs, says) in
        [(no_node, 1, "no node answered"), ("true", 5, "none of 5 running jobs could be measured")]
    {
        let mut site = Watched::new("slurm", "");
        site.heron.site.script("bin/sstat", sstat);
        site.pass(&Vec::from_iter((0..jobs).map(|id| busy(id, "ana"))), "").exits(1).says(says);
        site.heron.mail("-alert-")[0].says(says);
    }
}

#[test]
fn rows_that_cannot_be_read_are_no_empty_cluster() {
    let site = Watched::new("slurm", "");
    site.list(&[busy(1, "ana")]);
    let listed = site.heron.site.read("squeue.txt");
    site.heron.site.write(
        "squeue.txt",
        listed.replace(&(site.now() - 3600).to_string(), "2024-12-30T23:00:00"),
    );
    site.run("watch").exits(1).says("cannot read what squeue printed");
}

#[test]
fn an_endless_answer_is_an_error() {
    let mut site = Watched::new("slurm", "");
    site.heron.site.script("bin/squeue", "exec cat /dev/zero");
    site.pass(&[], "").exits(1).says("squeue printed more than 128 MiB");
}

#[test]
fn an_idle_session_is_told_to_exit() {
    let mut site = Watched::new("slurm", "");
    let sessions = [
        Job { has_a_script: false, ..idle(1, "ana") },
        Job { has_a_script: false, ..idle(2, "ben") },
    ];
    // Ben's `salloc` has started no step.
    site.heron.site.script("bin/sstat", "grep -v '^2[.]' sstat.txt");
    site.heron.site.script("bin/sacct", "grep -v '^2[.]' sacct.txt");
    site.passes(9, &sessions);
    site.heron.letter("ana").says("type exit in its shell").never_says("No step");
    site.heron.letter("ben").says("type exit in its shell").says("No step is running in it");
}

#[test]
fn job_gives_a_running_job_the_verdict_and_the_readings_of_watch() {
    let mut site = Watched::new("slurm", "");
    let header = "JobID|JobIDRaw|User|State|Start|End|ElapsedRaw|AllocTRES";
    let row = |id| {
        format!(
            "echo '{id}|{id}|ana|RUNNING|{}|Unknown|10800|cpu=64,gres/gpu=2,node=1'",
            site.now() - 3600
        )
    };
    let sacct = format!(
        "case \"$*\" in *JobIDRaw,State\\ -j*) cat sacct.txt;; *-nPX*) ;; *) echo '{header}'; {}; {};; esac",
        row(1),
        row(2)
    );
    site.heron.site.script("bin/sacct", &sacct);
    let site_file = site.heron.site.read("config.toml").replace("files = [\"logs\"]", "");
    site.heron.site.write("config.toml", site_file);

    let jobs = [
        idle(1, "ana"),
        Job { held: "cpu=8,gres/gpu=2", gpu_use: Some((120, 150)), ..busy(2, "ana") },
    ];
    site.passes(9, &jobs);
    site.list(&jobs);
    site.run("job 1").exits(0).says("It looks idle").says("For at least 2 h");
    let working = site.run("job 2 --json").exits(0).says("still running").rows().remove(0);
    assert_eq!(working["jobs"][0]["gpu_util"], 0.6);
}
