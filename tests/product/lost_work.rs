//! Requests that are too small: the user's own, and those that we gave.

use crate::support::cluster::{A_QUESTION, Cluster, NOTHING};
use crate::support::pick;
use crate::support::work::{Work, honest, roomy, serial, work};

const NOTIFY: &str = "[rules.lost-work]\naction = \"notify\"";

fn killed(user: &str, gib: u32) -> Work {
    let asked = work(user, &format!("-c 20 --mem={gib}G")).busy(19.0).runs(3);
    asked.peak(f64::from(gib) - 0.5).ending("OUT_OF_MEMORY")
}

#[test]
fn three_runs_out_of_memory_get_twice_as_much_as_far_as_it_fits() {
    let limits = "limits = [{ partition = \"small\", max_memory_per_node = \"70G\" }]";
    let mut heron = Cluster::new(&format!("{limits}\n{NOTIFY}"));
    heron.play(&[
        killed("thrice", 50),
        killed("twice", 50).runs(2),
        killed("node", 120),
        killed("full", 185),
        killed("capped", 50).asking("-p small -c 20 --mem=50G"),
        killed("mended", 50),
        killed("mended", 80).ending("COMPLETED"),
    ]);
    heron.assert_told(&[
        ("thrice", "--mem=100G"),
        ("twice", NOTHING),
        ("node", "--mem=192G"),
        ("full", A_QUESTION),
        ("capped", "--mem=70G"),
        ("mended", NOTHING),
    ]);
    // 20 cores for 24 hours.
    heron.notice("thrice").says("ran out of its 50 GiB of memory").says("3 runs");
    heron.notice("thrice").never_says("freed");
}

#[test]
fn busy_runs_that_time_out_beside_others_that_complete_get_twice_the_time() {
    let done = |user, partition| {
        honest(user).asking(&format!("-p {partition} -c 6 --mem=24G -t 10:00:00"))
    };
    let late = |user, partition| done(user, partition).runs(4).hours(10).ending("TIMEOUT");
    let limits = r#"limits = [{ partition = "mid", max_time = "15h" }, { partition = "short", max_time = "10h" }]"#;
    let mut heron = Cluster::new(&format!("{limits}\n{NOTIFY}"));
    heron.play(&[
        done("some", "main"),
        late("some", "main"),
        done("capped", "mid"),
        late("capped", "mid"),
        done("full", "short"),
        late("full", "short"),
        late("restarts", "main"),
        done("hung", "main"),
        late("hung", "main").busy(0.1),
    ]);
    heron.assert_told(&[
        ("some", "--time=20:00:00"),
        ("capped", "--time=15:00:00"),
        ("full", A_QUESTION),
        ("restarts", NOTHING),
        ("hung", NOTHING),
    ]);
}

#[test]
fn lost_work_is_only_mentioned_unless_the_site_says_otherwise() {
    let mut heron = Cluster::new("");
    heron.play(&[killed("alone", 50), killed("also", 50).named("fold"), serial("also")]);
    let lost = heron.site.findings("");
    let lost = lost.iter().filter(|finding| finding["user"] == "alone");
    assert_eq!(pick(lost, &["rule", "action", "waste"]), ["lost-work mention 480.0"]);
    heron.assert_heard(&[("alone", ""), ("also", "1 notice")]);
    assert_eq!(heron.notice("also").about("fold").options(), "--mem=100G");
    assert_eq!(heron.cases(), ["also low-cpu notified"]);
}

/// Ana is told to ask for 40 GiB, and does. Her next inputs need 45.
fn killed_by_our_figure() -> (Cluster, Work) {
    let mut heron = Cluster::new("");
    heron.play(&[roomy("ana")]).assert_told(&[("ana", "--mem=40G")]);
    let dying = roomy("ana").following(&heron.notice("ana")).peak(39.8).ending("OUT_OF_MEMORY");
    heron.play(std::slice::from_ref(&dying));
    (heron, dying)
}

#[test]
fn a_memory_figure_that_kills_jobs_is_corrected_at_once() {
    let (mut heron, dying) = killed_by_our_figure();
    let correction = heron.letter("ana");
    assert_eq!(correction.lines(), ["#SBATCH --mem=80G"]);
    correction.says("ran out of memory after you took our advice").never_says("Thank you");

    heron.repeat(4, &[dying.ending("COMPLETED").peak(45.0).following(&correction)]);
    heron.assert_heard(&[("ana", "1 notice, 2 correction, 4 thanks")]);
}

#[test]
fn a_correction_is_given_once() {
    let (mut heron, dying) = killed_by_our_figure();
    heron.repeat(4, &[dying]);
    assert_eq!(heron.mail("-correction-").len(), 1);
}

#[test]
fn nobody_is_thanked_while_our_figure_still_kills_their_jobs() {
    let (mut heron, dying) = killed_by_our_figure();
    heron.repeat(4, &[dying]).assert_heard(&[("ana", "1 notice, 2 correction")]);
}

#[test]
fn a_correction_that_falls_short_is_raised_again() {
    let (mut heron, dying) = killed_by_our_figure();
    heron.play(&[dying.following(&heron.letter("ana")).peak(79.8)]);
    heron.assert_heard(&[("ana", "1 notice, 2 correction, 3 correction")]);
    heron.assert_told(&[("ana", "--mem=160G")]);
}

#[test]
fn going_back_after_our_figure_failed_brings_no_reminder() {
    let (mut heron, _) = killed_by_our_figure();
    heron.repeat(14, &[roomy("ana").peak(45.0)]).assert_heard(&[("ana", "1 notice, 2 correction")]);
}

#[test]
fn jobs_that_our_cut_made_too_slow_get_more_time() {
    let wide = work("ana", "-c 40 --mem=4G -t 9:00:00").busy(6.0);
    let mut heron = Cluster::new("limits = [{ max_time = \"48h\" }]");
    heron.play(std::slice::from_ref(&wide));
    heron.play(&[wide.following(&heron.notice("ana")).hours(14).ending("TIMEOUT")]);
    heron.assert_heard(&[("ana", "1 notice, 2 correction")]);
    assert_eq!(heron.letter("ana").says("ran out of time").lines(), ["#SBATCH --time=1-04:00:00"]);
}

#[test]
fn we_apologise_only_for_our_own_figure() {
    let dying = |user, options| roomy(user).asking(options).ending("OUT_OF_MEMORY");
    let mut heron = Cluster::new("");
    heron.play(&[roomy("lower"), roomy("other")]);
    heron.play(&[dying("lower", "-c 3 --mem=10G"), dying("other", "-c 3 --mem=40G").named("fold")]);
    heron.assert_heard(&[("lower", "1 notice"), ("other", "1 notice")]);
}

#[test]
fn jobs_that_fail_at_our_figure_are_not_thanked() {
    let mut heron = Cluster::new("");
    heron.play(&[roomy("ana")]);
    // Where only a child process is killed for its memory, the job can end as FAILED.
    heron.repeat(3, &[roomy("ana").following(&heron.notice("ana")).peak(40.0).ending("FAILED")]);
    assert_eq!(heron.mail("-thanks-").len(), 0, "{}", heron.heard("ana"));
}

#[test]
fn more_memory_names_the_cores_that_the_site_adds_for_it() {
    let limits = "limits = [{ max_memory_per_core = \"3G\" }]";
    let mut heron = Cluster::new(&format!("{limits}\n{NOTIFY}"));
    heron.play(&[killed("ana", 48)]);
    heron.assert_told(&[("ana", "--ntasks=1 --cpus-per-task=32 --mem=96G")]);
}

#[test]
fn a_correction_covers_what_other_runs_of_the_name_needed() {
    let mut heron = Cluster::new("");
    heron.play(&[roomy("ana")]);
    let dying = roomy("ana").following(&heron.notice("ana")).peak(39.9).ending("OUT_OF_MEMORY");
    heron.play(&[dying, roomy("ana").peak(120.0)]);
    heron.assert_told(&[("ana", "--mem=150G")]);
}

#[test]
fn a_failure_at_our_memory_figure_is_corrected_only_if_the_peak_holds_no_cache() {
    for (gatherer, heard) in [("linux", "1 notice, 2 correction"), ("cgroup", "1 notice")] {
        let mut heron = Cluster::new("nodes = \"config\"");
        heron.site.write(
            "config",
            format!(
                "JobAcctGatherType = jobacct_gather/{gatherer}\nProctrackType = proctrack/cgroup\n"
            ),
        );
        heron.play(&[roomy("ana")]);
        heron.play(&[roomy("ana").following(&heron.notice("ana")).peak(39.9).ending("FAILED")]);
        // Either way, going back is left alone.
        heron.repeat(5, &[roomy("ana")]).assert_heard(&[("ana", heard)]);
    }
}

#[test]
fn going_back_after_a_slower_trial_brings_no_reminder() {
    let wide = |user| work(user, "-c 40 --mem=4G -t 20:00:00").busy(6.0);
    let mut heron = Cluster::new("");
    heron.play(&[wide("tried"), wide("never")]);
    let trial = wide("tried").following(&heron.notice("tried")).runs(1).hours(14).busy(3.5);
    heron.play(&[trial, wide("tried"), wide("never")]);
    heron.repeat(2, &[wide("tried"), wide("never")]);
    heron.assert_heard(&[("tried", "1 notice"), ("never", "1 notice, 3 reminder")]);
}
