//! Which running jobs are idle, on a replayed Slurm.

use crate::support::running::{Job, QUARTER, Watched, busy, idle};
use crate::support::*;

const NONE: [&str; 0] = [];
const TWO_GPUS: &str = "cpu=8,gres/gpu=2,gres/gpu:a100=2";

#[test]
fn a_job_is_warned_about_once_it_has_been_still_for_the_whole_window() {
    let mut site = Watched::new("slurm", "");
    let hangs = Job { cpu: |time| 64 * time.min(4 * QUARTER), ..idle(2, "ben") };
    let jobs = [idle(1, "ana"), hangs, busy(3, "cy")];
    assert_eq!(site.passes(8, &jobs), NONE);
    assert_eq!(site.passes(1, &jobs), ["1 warned"]);
    assert_eq!(site.passes(3, &jobs), ["1 already-warned"]);
    assert_eq!(site.passes(1, &jobs), ["1 already-warned", "2 warned"]);

    assert_eq!(site.mail(), ["ana warning sent", "ben warning sent"]);
    let letter = site.heron.letter("ana");
    letter.says("holds 64 cores, and has run for 3 h. For at least 2 h");
    assert_eq!(letter.block("scancel"), "scancel 1");
    assert_eq!(site.heron.cases(), NONE);
}

#[test]
fn work_that_looks_still_is_left_alone() {
    let mut site = Watched::new("slurm", "[watch]\nmin_waste = 1");
    let jobs = [
        Job { read: |time| time * 20_000, ..idle(1, "copies") },
        Job { state: "SUSPENDED", ..idle(2, "suspended") },
        Job { held: TWO_GPUS, gpu_use: Some((90, 99)), ..idle(3, "gpus") },
        // A hundredth of a core can feed GPUs that we cannot see.
        Job { held: TWO_GPUS, cpu: |time| time / 100, ..idle(4, "feeds") },
        Job { cpu: |time| 90_000 - time, ..idle(5, "falls") },
        Job { held: "cpu=1", ..idle(6, "small") },
        Job { held: TWO_GPUS, gpu_use: Some((0, 80)), ..busy(7, "pauses") },
    ];
    assert_eq!(site.passes(10, &jobs), NONE);
    assert_eq!(site.mail(), NONE);
}

#[test]
fn a_gap_in_the_samples_starts_the_window_again() {
    let mut site = Watched::new("slurm", "");
    let jobs = [idle(1, "ana")];
    site.passes(6, &jobs);
    site.time += 5 * QUARTER;
    assert_eq!(site.passes(8, &jobs), NONE);
    assert_eq!(site.passes(1, &jobs), ["1 warned"]);
}

#[test]
fn gpus_that_never_read_above_zero_are_idle_only_if_their_like_can_report() {
    let on_cpu_alone = Job { held: TWO_GPUS, gpu_use: Some((0, 0)), ..busy(1, "ana") };
    let on_a_slice = Job { held: "cpu=8,gres/gpu=2,gres/gpu:1g.10gb=2", ..on_cpu_alone.clone() };
    let other =
        |job: &Job| Job { id: "2".into(), user: "ben", gpu_use: Some((70, 90)), ..job.clone() };
    for (jobs, found) in [
        (vec![on_cpu_alone.clone()], 0),
        (vec![other(&on_a_slice), on_a_slice], 0),
        (vec![other(&on_cpu_alone), on_cpu_alone], 1),
    ] {
        let mut site = Watched::new("slurm", "[watch]\nmin_waste = 4");
        assert_eq!(site.passes(9, &jobs).len(), found);
        if found > 0 {
            site.heron.letter("ana").says("its GPU use has been zero");
        }
    }
}

/// `tests/data/README.md` says what each job did.
#[test]
fn real_output_of_two_moments_shows_just_the_jobs_that_were_idle() {
    let site = Watched::new("slurm", "[watch]\nidle_for = \"25s\"\nmin_waste = 0");
    let replay = |moment: u32| {
        for program in ["squeue", "sstat", "sacct"] {
            let printed = std::fs::read(data(&format!("running/{moment}-{program}.txt"))).unwrap();
            site.heron.site.write(&format!("{program}.txt"), printed);
        }
        // The moments are further apart than the window, so the first is taken to be more recent.
        site.run("watch --json").exits(0).rows()
    };
    replay(1);
    site.heron.site.database().execute("UPDATE samples SET ran = 35", []).unwrap();

    let mut found = pick(&replay(2), &["id"]);
    found.sort();
    // No sampling can see that 10 works, in a detached process.
    assert_eq!(found, ["10", "12", "2", "6_1", "6_2", "8"]);
    assert_has(
        &site.heron.site.last_message("maximiliana.k"),
        "end it: scancel 6_1 scancel 6_2 We",
    );
    site.heron.letter("dave").says("We have no reading of its GPUs");
}

#[test]
fn a_step_that_sstat_leaves_out_makes_its_job_unmeasured() {
    let mut site = Watched::new("slurm", "");
    site.heron.site.script("bin/sacct", "cat sacct.txt; echo '1.0|RUNNING'");
    assert_eq!(site.passes(9, &[idle(1, "ana"), idle(2, "ben")]), ["2 warned"]);
}

#[test]
fn what_is_exempt_or_excluded_is_not_even_sampled() {
    let rule = "[rules.low-cpu]\nexclude = { users = [\"cy\"] }\noverride = [{ account = \"course\", action = \"report\" }]";
    let mut site =
        Watched::new("slurm", &format!("[watch]\nexclude = {{ job_names = [\"hold*\"] }}\n{rule}"));
    for words in ["ana", "ben --job-name bench*", "eve --rule low-memory"] {
        site.heron.site.run(&format!("exempt add {words} --reason x")).exits(0);
    }
    let jobs = [
        idle(1, "ana"),
        Job { name: "bench2", ..idle(2, "ben") },
        idle(3, "ben"),
        idle(4, "cy"),
        Job { name: "holder", ..idle(5, "dev") },
        Job { account: "course", ..idle(6, "dev") },
        idle(7, "eve"),
    ];
    assert_eq!(site.passes(9, &jobs), ["3 warned", "7 warned"]);
    assert!(site.heron.site.read("sstat.calls").lines().all(|call| call.ends_with("-j 3,7")));
}

#[test]
fn when_most_jobs_look_idle_only_administrators_are_told() {
    let mut site = Watched::new("slurm", "");
    let jobs: Vec<_> =
        (1..=20).map(|id| if id <= 11 { idle(id, "ana") } else { busy(id, "ben") }).collect();
    site.passes(8, &jobs);
    for _ in 0..2 {
        site.pass(&jobs, "").exits(1).says("11 of the 20 jobs measured on heron look idle");
    }
    assert_eq!((site.mail(), site.heron.mail("-alert-").len()), (vec![], 1));
    assert_eq!(site.passes(1, &jobs[1..]).len(), 10, "19 jobs are too few to say");
}

#[test]
fn a_refusal_by_sstat_mails_no_user_and_fails() {
    let mut site = Watched::new("slurm", "[watch]");
    site.passes(8, &[idle(1, "ana")]);
    site.heron
        .site
        .script("bin/sstat", "cat sstat.txt; echo 'sstat: error: rc = Invalid user id' >&2");
    site.pass(&[idle(1, "ana")], "").exits(1).says("has a sudo rule");
    assert_eq!(site.mail(), NONE);
    site.run("check").exits(1).says("FAIL watch");
    site.run("status").exits(1).says("heron was not watched");
}

#[test]
fn the_sudo_rule_allows_just_what_is_run() {
    let mut site = Watched::new("slurm", "");
    site.heron.configure("", "format = \"slurm\"\nsstat = [\"bin/allowed\"]\n", "");
    let script = include_str!("../../config/sstat").replace("=/usr/bin/sstat", "=bin/sstat");
    site.heron.site.script("bin/allowed", &script);
    site.heron.site.script("bin/sstat", "echo \"$*\" > sstat.calls");
    site.passes(1, &[idle(1, "ana"), idle(2, "ana")]);

    assert!(site.heron.site.read("sstat.calls").ends_with(" -j 1,2\n"));
    assert_has(include_str!("../../config/sudoers"), "NOPASSWD: /usr/libexec/jobaudit/sstat");
}

#[test]
fn a_pass_keeps_to_its_budget_and_keeps_no_sample_of_a_job_that_has_ended() {
    let mut site = Watched::new("slurm", "[watch]\nmax_sampled = 150");
    // A core for three days could waste 4.5 GPU-hours' worth.
    let too_small = (1000..1300).map(|id| Job { held: "cpu=1", ..idle(id, "ana") });
    let jobs: Vec<_> = (1..=200).map(|id| busy(id, "ben")).chain(too_small).collect();
    site.pass(&jobs, "")
        .exits(0)
        .says("200 jobs could reach the floor")
        .says("500 running jobs, 150 measured");
    assert_eq!(
        ["sstat.calls", "sacct.calls"].map(|calls| site.heron.site.read(calls).lines().count()),
        [2, 2]
    );

    site.passes(1, &jobs[..1]);
    assert_eq!(site.heron.site.sql("SELECT job FROM samples"), ["1"]);
}

#[test]
fn a_stalled_pass_keeps_out_the_next_and_not_the_weekly_run() {
    let mut site = Watched::new("slurm", "");
    site.passes(1, &[]);
    let lock = std::fs::File::open(site.heron.site.path("state/watch.lock")).unwrap();
    lock.lock().unwrap();
    site.pass(&[], "").exits(0).says("still running");
    site.heron.play(&[]);
    drop(lock);

    site.configure("slurm", "[watch]\ntimeout = \"1s\"");
    site.heron.site.script("bin/squeue", "exec sleep 600");
    site.pass(&[], "").exits(1).says("squeue did not finish");
}

#[test]
fn a_job_name_is_no_row_of_its_own() {
    let mut site = Watched::new("slurm", "");
    let forged = "9|9|victim|chem|cpu|normal|RUNNING|1|99:00:00|9-00:00:00|c1|cpu=64|x";
    let usual = site.heron.site.read("bin/squeue");
    site.heron.site.script("bin/squeue", &format!("{usual}\necho '{forged}'"));
    site.pass(&[idle(1, "ana")], "").exits(0).says("1 running job,");
}

#[test]
fn one_persons_hung_array_among_many_small_jobs_is_no_sign_of_broken_measuring() {
    let mut site = Watched::new("slurm", "");
    let small = (100..140).map(|id| Job { held: "cpu=1", ..busy(id, "ben") });
    let jobs: Vec<_> = (1..=20).map(|id| idle(id, "ana")).chain(small).collect();
    assert_eq!(site.passes(9, &jobs).len(), 20);
    assert_eq!(site.mail(), ["ana warning sent"]);
}

#[test]
fn a_rising_peak_of_gpu_use_is_work() {
    let mut site = Watched::new("slurm", "[watch]\nmin_waste = 1");
    for peak in 10..20 {
        assert_eq!(
            site.passes(1, &[Job { held: TWO_GPUS, gpu_use: Some((0, peak)), ..idle(1, "ana") }]),
            NONE
        );
    }
}
