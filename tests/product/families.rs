//! Which runs are evidence, and of what.
//!
//! A first memory figure is twice the peak, and at least a quarter of the request and the share of
//! the cores that are left.

use crate::support::cluster::{A_QUESTION, Cluster, NOTHING};
use crate::support::pick;
use crate::support::work::{Work, roomy, serial, work};

const ONE_CORE: &str = "--ntasks=1 --cpus-per-task=1 --mem=6G";

#[test]
fn only_runs_that_did_the_work_vouch_for_less() {
    let mut heron = Cluster::new("");
    heron.assert_advice(&[
        (roomy("completed"), "--mem=40G"),
        (roomy("restarts").hours(24).ending("TIMEOUT"), "--mem=40G"),
        (roomy("failed").ending("FAILED"), A_QUESTION),
        (roomy("cancelled").ending("CANCELLED by 812"), A_QUESTION),
        (serial("crashed").ending("FAILED"), A_QUESTION),
    ]);
    for user in ["failed", "cancelled", "crashed"] {
        heron
            .notice(user)
            .says("None of these runs completed, so we cannot tell what the work needs");
    }
    heron.notice("restarts").never_says("hung");
}

#[test]
fn a_run_that_failed_raises_a_figure_and_adds_no_confidence() {
    let failed = |user| roomy(user).ending("FAILED");
    let mut heron = Cluster::new("");
    heron.play(&[
        roomy("higher"),
        failed("higher").runs(1).peak(37.0),
        // With under three runs to go by, a third of the request stays.
        roomy("few").runs(2),
        failed("few").runs(30),
    ]);
    heron.assert_told(&[("higher", "--mem=74G"), ("few", "--mem=53G")]);
}

#[test]
fn a_run_that_hung_is_not_called_serial() {
    let to_the_limit = |user| serial(user).hours(24).ending("TIMEOUT");
    let mut heron = Cluster::new("");
    heron.assert_advice(&[
        (to_the_limit("hung").busy(0.45), A_QUESTION),
        (serial("forgot").busy(0.02).ending("CANCELLED by 812"), A_QUESTION),
        (to_the_limit("restarts").busy(0.97), ONE_CORE),
    ]);
    for user in ["hung", "forgot"] {
        heron.notice(user).says("probably hung or was left open").never_says("on one core");
    }
    heron.notice("restarts").says("used just 1 of its 24 cores").never_says("hung");
}

#[test]
fn parallel_work_that_breaks_gets_a_question() {
    let sound = |user| work(user, "-c 36 --mem=36G").busy(34.0).peak(14.0);
    let mut heron = Cluster::new("");
    heron.play(&[sound("turned"), sound("lighter")]).play(&[
        sound("turned").busy(1.0),
        sound("lighter").busy(7.0),
        sound("deadlocks").runs(9),
        sound("deadlocks").runs(3).hours(24).busy(0.2).ending("TIMEOUT"),
    ]);
    heron.assert_told(&[("turned", A_QUESTION), ("lighter", NOTHING), ("deadlocks", A_QUESTION)]);
    heron.notice("turned").says("Another recent run used 34");
    heron.notice("deadlocks").says("did almost nothing with its 36 cores in 3 runs");
}

#[test]
fn a_large_run_excuses_its_own_name_for_eight_weeks() {
    let large = |user| roomy(user).runs(1).peak(130.0);
    let wide = |user| work(user, "-c 24 --mem=96G");
    let mut heron = Cluster::new("");
    heron.play(&[large("expired")]);
    heron.play(&[large("recent"), large("renamed").named("index"), wide("share").peak(85.0)]);
    heron.repeat(6, &[]);
    heron.play(&[roomy("expired"), roomy("recent"), roomy("renamed"), wide("share")]);
    heron.assert_told(&[
        ("expired", "--mem=40G"),
        ("recent", NOTHING),
        ("renamed", "--mem=40G"),
        ("share", NOTHING),
    ]);
}

/// An array from 1 to `tasks`, of which the last few are as `odd` makes them.
fn with_odd_tasks(usual: &Work, tasks: u32, few: u32, odd: fn(&Work) -> Work) -> [Work; 2] {
    [usual.array(1..=tasks - few), odd(usual).array(tasks - few + 1..=tasks)]
}

#[test]
fn up_to_one_run_in_a_hundred_is_an_exception_and_ten_at_most() {
    let large: fn(&Work) -> Work = |work| work.peak(140.0);
    let killed: fn(&Work) -> Work = |work| work.peak(159.0).ending("OUT_OF_MEMORY");
    let table = [
        ("one", 100, 1, large, "--mem=40G"),
        ("small", 99, 1, large, NOTHING),
        ("three", 300, 3, large, "--mem=40G"),
        ("four", 300, 4, large, NOTHING),
        ("ten", 1300, 10, large, "--mem=40G"),
        ("eleven", 1300, 11, large, NOTHING),
        ("killed", 240, 1, killed, "--mem=40G"),
        ("often", 60, 1, killed, NOTHING),
    ];
    let works =
        table.map(|(user, tasks, few, odd, _)| with_odd_tasks(&roomy(user), tasks, few, odd));
    let mut heron = Cluster::new("");
    heron.play(works.as_flattened()).assert_told(&table.map(|(user, .., told)| (user, told)));

    heron
        .notice("three")
        .says("_298")
        .says("_299")
        .says("_300")
        .says("Raise the memory for larger inputs");
    heron.notice("killed").says("_240, which needed far more memory");
}

#[test]
fn an_exception_needs_over_twice_as_much_as_any_other_run() {
    let [rest, last] = with_odd_tasks(&roomy("near").peak(35.0), 150, 1, |work| work.peak(68.0));
    let cores = with_odd_tasks(&serial("cores"), 150, 1, |work| work.busy(22.0));
    let apart = [rest.by("apart"), last.by("apart").peak(72.0)];
    let mut heron = Cluster::new("");
    heron.play([[rest, last], apart, cores].as_flattened());
    heron.assert_told(&[("near", NOTHING), ("apart", "--mem=70G"), ("cores", ONE_CORE)]);
    heron.notice("cores").says("_150, which used far more cores");
}

#[test]
fn submitting_the_exceptions_apart_ends_in_thanks() {
    let [rest, large] = with_odd_tasks(&roomy("ana"), 200, 2, |work| work.peak(140.0));
    let mut heron = Cluster::new("");
    heron.play(&[rest.clone(), large.clone()]);
    heron.repeat(4, &[rest.following(&heron.notice("ana")), large]);
    heron.assert_heard(&[("ana", "1 notice, 3 thanks")]);
}

#[test]
fn a_run_on_a_larger_node_changes_no_share_for_the_rest() {
    let mut heron = Cluster::new("");
    heron.play(&[roomy("strayed").runs(1).on("big1"), roomy("strayed"), roomy("lives").on("big1")]);
    heron.assert_told(&[("strayed", "--mem=40G"), ("lives", NOTHING)]);
    // 160 GiB less the 12 that come with three cores, for 96 hours.
    heron.notice("strayed").says("Seen in 12 runs");
}

#[test]
fn a_hundred_runs_are_judged_for_cpu_from_two_minutes_unless_the_site_says() {
    let brief = |user, runs, seconds| serial(user).runs(runs).seconds(seconds);
    let works = [
        brief("hundred", 100, 120),
        brief("fewer", 99, 590),
        brief("briefer", 400, 119),
        brief("longer", 100, 420),
        roomy("memory").runs(500).seconds(420),
    ];
    let flagged = |top| {
        let mut heron = Cluster::new("");
        heron.configure(top, "[rules.low-cpu]\nmin_waste = 50", "");
        heron.play(&works).cases()
    };
    assert_eq!(flagged(""), ["hundred low-cpu notified", "longer low-cpu notified"]);
    assert_eq!(flagged("min_runtime = \"8m\""), ["fewer low-cpu notified"]);
}

#[test]
fn short_runs_vouch_for_fewer_cores_and_not_for_less_memory() {
    let mut heron = Cluster::new("");
    heron.play(&[serial("ana").runs(300).seconds(360)]);
    heron.assert_told(&[("ana", "--ntasks=1 --cpus-per-task=1 --mem=24G")]);
}

#[test]
fn only_tasks_that_completed_are_tiny() {
    let task = |user| work(user, "--mem=1G -t 0:10:00").array(1..=1100).seconds(12).peak(0.3);
    let mut heron = Cluster::new("");
    heron.play(&[
        task("tiny"),
        task("cancelled").ending("CANCELLED by 812"),
        task("crashed").ending("FAILED"),
    ]);
    heron.assert_told(&[
        // 200 tasks take 40 minutes, and the limit is twice that, with a second to start each.
        ("tiny", "--time=01:30:00 --array=1-6"),
        ("cancelled", NOTHING),
        ("crashed", A_QUESTION),
    ]);
    heron.notice("crashed").says("failed almost at once").never_says("tiny");
}

#[test]
fn gpus_are_judged_by_their_sum_and_by_their_own_readings() {
    let on =
        |user, gpus| work(user, &format!("--gres=gpu:{gpus} -c 6 --mem=48G")).busy(4.0).peak(30.0);
    let fewer = "--ntasks=1 --cpus-per-task=6 --mem=48G --gres=gpu:1";
    Cluster::new("").assert_advice(&[
        (on("three", 3).gpus_busy(0.9), fewer),
        (on("more", 3).gpus_busy(1.2), NOTHING),
        (on("two", 2).gpus_busy(0.9), NOTHING),
        (on("lopsided", 2).each_gpu(&[84, 0]), fewer),
        (on("even", 2).each_gpu(&[42, 42]), NOTHING),
        (on("starved", 1).gpus_busy(0.08), A_QUESTION),
    ]);
}

#[test]
fn a_zero_counts_only_on_a_model_that_reports_whatever_the_order_of_rows() {
    let zero = |user, host| work(user, "--gres=gpu:1 -c 6 --mem=48G").gpus_busy(0.0).on(host);
    let pairs = [
        [zero("mute", "h2").runs(1).gpus_busy(0.7), zero("mute", "p1")],
        [zero("idle", "p1").runs(2), zero("idle", "h2")],
    ];
    for order in [[0, 1], [1, 0]] {
        let mut heron = Cluster::new("");
        heron.play(pairs.each_ref().map(|pair| order.map(|at| pair[at].clone())).as_flattened());
        assert_eq!(
            pick(&heron.site.findings(""), &["user", "rule", "waste"]),
            ["idle low-gpu 96.0"]
        );
    }
}

#[test]
fn tasks_that_still_run_keep_their_time() {
    let quick =
        |user| work(user, "-c 12 --mem=180G -t 6-0:00:00").busy(11.0).hours(2).array(1..=50);
    let mut heron = Cluster::new("");
    heron.play(&[
        quick("finished"),
        quick("running"),
        quick("running").array(51..=70).hours(90).ending("RUNNING"),
    ]);
    heron.assert_told(&[("finished", "--mem=45G --time=04:00:00"), ("running", "--mem=45G")]);
    heron.notice("running").says("Other jobs of this name were still running");
}

#[test]
fn tasks_that_still_run_keep_a_memory_figure_provisional() {
    let tasks = |user, indices| roomy(user).peak(36.0).array(indices);
    let mut heron = Cluster::new("");
    heron.play(&[tasks("finished", 1..=3), tasks("running", 1..=3)]).play(&[
        tasks("finished", 4..=20),
        tasks("running", 4..=20),
        tasks("running", 21..=25).hours(20).ending("RUNNING"),
    ]);
    heron.assert_told(&[("finished", "--mem=45G"), ("running", "--mem=72G")]);
    heron.notice("finished").never_says("larger inputs");
    heron.notice("running").says("larger inputs");
}

#[test]
fn a_run_that_was_stopped_sets_no_time_limit() {
    let long = |user| work(user, "-c 10 --mem=8G -t 14-0:00:00").busy(9.0).runs(30);
    let mut heron = Cluster::new("[rules.long-time-limit]\naction = \"notify\"");
    heron.play(&[
        long("done").hours(20),
        long("stopped").hours(1),
        long("stopped").hours(20).ending("CANCELLED"),
    ]);
    heron.assert_heard(&[("done", "1 notice"), ("stopped", "")]);
    let letter = heron.letter("done");
    assert_eq!(letter.says("at least twice the longest").lines(), ["#SBATCH --time=1-16:00:00"]);
}

#[test]
fn a_name_is_quoted_as_it_is_unless_it_varies() {
    let mut heron = Cluster::new("");
    heron.play(&[
        serial("one").named("fit2.sh"),
        serial("two").named("fit2.sh").runs(4),
        serial("two").named("fit3.sh").runs(4),
        serial("start").named("fit_2").runs(4),
        serial("start").named("fit_3").runs(4),
    ]);
    heron.letter("one").says("\"fit2.sh\" used").never_says("other names");
    heron.letter("two").says("\"fit*.sh\" used");
    heron.letter("start").says("\"fit*\" used").never_says("other names");
}
