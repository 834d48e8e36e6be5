//! Memory under cgroup v2, in real records. `tests/data/README.md` says what each job did.

use super::{lab, lines};
use crate::support::cluster::{A_QUESTION, Cluster, NOTHING};
use crate::support::work::{roomy, work};
use crate::support::*;

/// The lab's jobs hold less than comes with a real core, which would excuse them.
const SMALL: &str = "memory_per_core = \"10M\"";

fn with_cgroups() -> Site {
    lab("slurm-cgroup", "sacct.txt", &["scontrol-config.txt"], SMALL)
}

fn config(gatherer: &str) -> String {
    let real = std::fs::read_to_string(data("slurm-cgroup/scontrol-config.txt")).unwrap();
    real.replace("jobacct_gather/cgroup", &format!("jobacct_gather/{gatherer}"))
}

fn gathering_by(gatherer: &str) -> Cluster {
    let heron = Cluster::new("nodes = \"config\"");
    heron.site.write("config", config(gatherer));
    heron
}

#[test]
fn no_peak_is_above_what_the_job_held() {
    let jobs = with_cgroups().json("jobs");
    // The sums of their steps are 168% and 302% of that.
    for (id, held) in [("10", 128), ("15", 100)] {
        assert_eq!(by_id(&jobs, id)["mem_peak_bytes"], held * MIB);
    }
}

#[test]
fn a_peak_that_fills_the_request_shows_no_need_and_no_death() {
    let site = with_cgroups();
    for id in ["2", "16", "40"] {
        let shown = site.run(&format!("job {id}")).exits(0).says("which may be file cache").out;
        assert!(!shown.contains("run out") && !shown.contains("Unused memory"), "{shown}");
    }
    assert!(lines(&site, "16").ends_with("--cpus-per-task=1; #SBATCH --mem=200M"));
    site.run("job 4").says("out of memory");
    site.run("audit").says("JobAcctGatherParams=no_file_cache");
}

#[test]
fn a_step_killed_at_its_own_limit_says_nothing_of_the_jobs() {
    let site = with_cgroups();
    site.run("job 6").says("A step was killed at a memory limit of its own");
    assert_eq!(lines(&site, "6"), "");
}

#[test]
fn a_steps_own_limit_may_equal_its_share_of_the_cores() {
    let site = with_cgroups();
    let run = |state, held, command| {
        format!("{state}|1741046400|1741082400|36000|{held}|10:00:00|32G|{command}")
    };
    let rows = [
        "JobID|User|State|Start|End|ElapsedRaw|AllocTRES|TotalCPU|MaxRSS|SubmitLine".into(),
        format!("7|ana|{}", run("COMPLETED", "cpu=4,mem=128G,node=1", "sbatch a.sh")),
        format!("7.0||{}", run("OUT_OF_MEMORY", "cpu=1,mem=32G,node=1", "srun -c1 --mem=32G a")),
        format!("8|ana|{}", run("COMPLETED", "cpu=4,mem=128G,node=1", "sbatch b.sh")),
        format!("8.0||{}\n", run("OUT_OF_MEMORY", "cpu=1,mem=32G,node=1", "srun -c1 a")),
    ];
    site.write("log", rows.join("\n"));
    site.run("job 7 log").says("a memory limit of its own");
    site.run("job 8 log").says("out of memory");
}

#[test]
fn file_cache_is_no_fair_use_of_cores_that_cover_memory() {
    let mut heron = Cluster::new("nodes = \"config\"\nlimits = [{ max_memory_per_core = \"4G\" }]");
    heron.site.write("config", config("cgroup"));
    heron.play(&[work("ana", "-c 32 --mem=128G").peak(127.5)]).assert_told(&[("ana", A_QUESTION)]);
}

#[test]
fn steps_in_turn_add_up() {
    let site = with_cgroups();
    // The kernel saw 207 MiB in both, and no step is above 52 and 102.
    assert_eq!([lines(&site, "8"), lines(&site, "38")], ["", "#SBATCH --mem=420M"]);
}

#[test]
fn a_sampled_peak_under_a_hard_limit_is_cut_by_half_at_most() {
    let site = lab("slurm-cgroup", "sacct-linux.txt", &[], SMALL);
    site.write("listings", config("linux"));
    // Both show 29 MiB. The first wrote 200 to /dev/shm, which its record gives away.
    assert!(!lines(&site, "43").contains("--mem"));
    assert_eq!(lines(&site, "44"), "#SBATCH --mem=130M");
    site.run("audit").says("jobacct_gather/cgroup");

    let (mut sampled, mut exact) = (gathering_by("linux"), gathering_by("cgroup"));
    sampled.repeat(3, &[roomy("ana")]).assert_told(&[("ana", "--mem=80G")]);
    exact.repeat(3, &[roomy("ana")]).assert_told(&[("ana", "--mem=24G")]);
}

#[test]
fn after_a_spike_has_killed_a_job_its_memory_is_cut_no_more() {
    let mut heron = gathering_by("linux");
    heron.play(&[roomy("ana")]);
    heron.play(&[roomy("ana").following(&heron.notice("ana")).ending("OUT_OF_MEMORY")]);
    heron.assert_told(&[("ana", "--mem=160G")]);
    heron.repeat(14, &[roomy("ana")]).assert_heard(&[("ana", "1 notice, 2 correction")]);
}

#[test]
fn file_cache_excuses_no_idle_cores() {
    // Its memory is what comes with 32 cores.
    let full = [work("ana", "-c 32 --mem=128G").peak(127.5)];
    gathering_by("linux").play(&full).assert_told(&[("ana", NOTHING)]);
    for mut heron in [gathering_by("cgroup"), Cluster::new("")] {
        heron.play(&full).assert_told(&[("ana", "--ntasks=1 --cpus-per-task=1 --mem=128G")]);
    }
}
