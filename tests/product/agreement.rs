//! `me`, `job` and the weekly run say the same of the same records.

use crate::support::cluster::Cluster;
use crate::support::pick;
use crate::support::work::{roomy, serial, work};

/// The options in the lines that a command prints, which has no database to read.
fn shown(heron: &Cluster, words: &str) -> String {
    let _ = std::fs::rename(heron.site.path("state/jobaudit.db"), heron.site.path("hidden.db"));
    let out = heron.site.run(words).exits(0).out;
    let options = out.lines().filter_map(|line| line.trim().strip_prefix("#SBATCH "));
    options.collect::<Vec<_>>().join(" ")
}

#[test]
fn me_uses_other_peoples_jobs_as_the_weekly_run_does() {
    let mut heron = Cluster::new("");
    let zero = |user| work(user, "--gres=gpu:1 -c 6 --mem=48G").gpus_busy(0.0);
    heron.play(&[work("whole", "--exclusive --mem=4G"), zero("idle"), zero("mute").on("p1")]);
    heron.assert_heard(&[("whole", "1 notice"), ("idle", "1 notice"), ("mute", "")]);

    assert_eq!(shown(&heron, "me logs --user whole"), "--ntasks=1 --cpus-per-task=1 --mem=4G");
    let is_told =
        |user| heron.site.run(&format!("me logs --user {user}")).out.contains("no GPU use");
    assert_eq!(["idle", "mute"].map(is_told), [true, false]);
}

#[test]
fn job_advises_on_a_run_by_all_the_runs_of_its_name() {
    let mut heron = Cluster::new("");
    heron.play(&[
        roomy("ana"),
        roomy("ben"),
        serial("cy"),
        roomy("ana").runs(1).peak(33.0),
        roomy("ben").runs(1).peak(120.0),
    ]);
    let advice = ["job 1000001 logs", "job 1000013 logs", "job 1000025 logs"]
        .map(|words| shown(&heron, words));
    assert_eq!(advice, ["--mem=66G", "", "--ntasks=1 --cpus-per-task=1 --mem=6G"]);
    heron.assert_told(&[("ana", &advice[0]), ("ben", "nothing"), ("cy", &advice[2])]);
}

#[test]
fn me_and_job_find_earlier_weeks_in_the_records() {
    let mut heron = Cluster::new("");
    heron.play(&[roomy("firm").runs(3).peak(40.0), roomy("excused").peak(130.0)]);
    heron.play(&[roomy("firm"), roomy("excused")]);
    heron.assert_told(&[("firm", "--mem=50G"), ("excused", "nothing")]);
    let commands = [
        "me logs --week 2025-W02 --user firm",
        "job 2000001 logs",
        "me logs --week 2025-W02 --user excused",
        "job 2000013 logs",
    ];
    assert_eq!(commands.map(|words| shown(&heron, words)), ["--mem=50G", "--mem=50G", "", ""]);
}

#[test]
fn me_and_job_work_out_our_earlier_advice_and_do_not_cut_it_again() {
    let many = roomy("ana").runs(40);
    let mut heron = Cluster::new("");
    heron.play(std::slice::from_ref(&many)).assert_told(&[("ana", "--mem=40G")]);
    let cut = many.following(&heron.notice("ana"));
    // Ben asks for the same of his own accord.
    heron
        .play(&[cut.clone(), cut.by("ben")])
        .assert_told(&[("ana", "nothing"), ("ben", "--mem=18G")]);
    let commands = ["me logs --week 2025-W02 --user ana", "job 2000001 logs", "job 2000041 logs"];
    assert_eq!(commands.map(|words| shown(&heron, words)), ["", "", "--mem=18G"]);
}

#[test]
fn job_leaves_alone_a_run_whose_ranks_set_it_apart_from_wasteful_ones() {
    let mut heron = Cluster::new("");
    heron.play(&[
        work("ana", "-c 24 --mem=6G").busy(1.0),
        work("ana", "-n 24 --mem=6G").srun().busy(23.5),
    ]);
    let verdict = |id| heron.site.json(&format!("job {id} logs"))[0]["verdict"].clone();
    assert_eq!(verdict(1000001), "Idle cores.");
    assert_eq!(verdict(1000013), "Nothing to change: no rule finds waste in what was measured.");
}

#[test]
fn no_command_gives_a_figure_that_a_later_week_has_outgrown() {
    let mut heron = Cluster::new("");
    heron.play(&[roomy("ana"), roomy("ben")]).play(&[roomy("ana").runs(1).peak(120.0)]);

    let weeks = "logs --from 2024-12-30 --to 2025-01-12";
    assert_eq!(shown(&heron, &format!("me {weeks} --user ana")), "");
    assert_eq!(shown(&heron, &format!("me {weeks} --user ben")), "--mem=40G");
    assert_eq!(pick(&heron.site.findings(weeks), &["user"]), ["ben"]);
}

#[test]
fn brief_runs_are_judged_alike_in_every_sum() {
    let brief = |user, runs| serial(user).seconds(540).runs(runs);
    let mut heron = Cluster::new("");
    heron.play(&[brief("ana", 100), brief("ben", 99)]);

    let stats = heron.site.json("stats logs --by user");
    for (user, share) in [("ana", 1.0), ("ben", 0.0)] {
        let row = stats.iter().find(|row| row["key"] == user).unwrap();
        assert_eq!(row["judged_share"], share, "stats of {user}");
        assert_eq!(heron.site.json(&format!("me logs --user {user}"))[0]["judged_share"], share);
    }
}
