//! Asking Slurm itself, through stand-ins for its commands.

use crate::support::sacct::{self, Jobs, good, serial};
use crate::support::*;

/// A stand-in that, like the real one, leaves out the steps that ended before `-S`.
#[test]
fn sacct_is_asked_a_day_at_a_time_and_again_for_jobs_that_began_earlier() {
    let site =
        Site::new("[[cluster]]\nname = \"live\"\nslurm_bin = \"bin\"\nmemory_per_core = \"4G\"");
    let whole = sacct::log(10, &[Jobs { seconds: 200_000, count: 1, ..good("ana") }]);
    site.write("whole", &whole);
    site.write(
        "cut",
        sacct::log(10, &[Jobs { seconds: 200_000, count: 1, busy: 0.1, ..good("ana") }]),
    );
    site.script(
        "bin/sacct",
        "echo \"$*\" >> asked\ncase \"$*\" in *' -j '*) cat whole;; *) cat cut;; esac",
    );
    assert_eq!(pick(&site.json("jobs --week 2025-W10"), &["id", "cpu_s"]), ["10000001 1500000.0"]);
    let asked = site.read("asked");
    assert_eq!((asked.matches(" -S ").count(), asked.matches(" -j 10000001 ").count()), (7, 1));
    assert_has(
        &asked,
        &format!("-S uts{} -E uts{}", sacct::monday(10), sacct::monday(10) + 86_400),
    );

    site.run("me --user ana --week 2025-W10").exits(0);
    assert!(site.read("asked").lines().skip(8).all(|line| line.starts_with("-u ana ")));
}

#[test]
fn a_failing_or_hanging_sacct_records_nothing() {
    let site = Site::new(&format!(
        "[[cluster]]\nname = \"live\"\nslurm_bin = \"bin\"\nmemory_per_core = \"4G\"\ntimeout = \"1s\"{TO_FILES}"
    ));
    site.weekly(10, "").exits(1).says("slurm_bin");
    site.write("week", sacct::log(10, &[serial("ana")]));
    let faults = [
        ("cat week; echo 'sacct: error: Problem talking to the database' >&2", "Problem talking"),
        ("exit 3", "slurmdbd"),
        ("cat week; sleep 600", "raise `timeout`"),
    ];
    for (script, message) in faults {
        site.script("bin/sacct", script);
        site.weekly(10, "").exits(1).says(message);
        assert!(site.sql("SELECT week FROM v_weeks").is_empty() && site.contacts().is_empty());
    }
    site.script("bin/sacct", "cat week");
    site.weekly(10, "").exits(0);
    assert_eq!(site.contacts(), ["ana 2025-W10 notice sent"]);
}

fn live() -> Site {
    let site = Site::new(&format!(
        "[[cluster]]\nname = \"live\"\nslurm_bin = \"bin\"\nmemory_per_core = \"4G\"{TO_FILES}"
    ));
    site.write("week", sacct::log(10, &[serial("ana")]));
    site.script("bin/sacct", "cat week");
    site
}

#[test]
fn a_complaint_about_slurms_settings_loses_no_week() {
    let site = live();
    site.script(
        "bin/sacct",
        "cat week; echo 'sacct: error: The option \"X\" is defunct, please remove it' >&2",
    );
    site.weekly(10, "").exits(0);
    assert_eq!(site.contacts(), ["ana 2025-W10 notice sent"]);
}

#[test]
fn hidden_jobs_are_a_failure_until_the_user_is_an_operator() {
    let site = live();
    site.script("bin/scontrol", "case \"$*\" in *config*) echo 'PrivateData = jobs,usage';; esac");
    site.script("bin/sacctmgr", "case \"$*\" in *user*) cat level;; esac");

    let run = |level: &str| {
        site.write("level", level);
        Ran::of(&mut site.as_a_user("run --now 2025-03-10T07:00:00"))
    };

    run("None").exits(1).says("PrivateData=jobs");
    assert!(site.sql("SELECT week FROM v_weeks").is_empty());
    run("Operator").exits(0);
    assert_eq!(site.contacts(), ["ana 2025-W10 notice sent"]);
}

#[test]
fn a_running_jobs_peak_is_not_what_it_uses_just_now() {
    let site = live();
    site.write("week", "JobID|JobIDRaw|User|State|Start|End|ElapsedRaw|AllocTRES\n7|7|ana|RUNNING|1741046400|Unknown|7200|cpu=4,mem=64G,node=1\n");
    site.script(
        "bin/sstat",
        &format!("echo '1|cpu=02:00:00,mem={}|cpu=02:00:00,mem={}'", 3 * GIB, 40 * GIB),
    );
    site.run("job 7 --now 1741053600").exits(0).says("40 GiB");
}
