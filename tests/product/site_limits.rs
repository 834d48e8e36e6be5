//! What the site forced or gave by default: who hears of it, and what advice must keep within.

use crate::support::cluster::{A_QUESTION, Cluster, NOTHING};
use crate::support::work::{hoarding, honest, roomy, serial, work};
use crate::support::{assert_has, pick};

/// The same limits for the partition `main`, from the scheduler's listing and from the settings.
fn both_ways(listed: &str, set: &str) -> [Cluster; 2] {
    let settings = format!("limits = [{{ partition = \"main\", {set} }}]");
    [Cluster::with_partitions(&[("main", listed)]), Cluster::new(&settings)]
}

/// The sentences of the last digest's section on settings.
fn settings_named(heron: &Cluster) -> String {
    let digest = heron.digest().text;
    let Some((_, rest)) = digest.split_once("Settings that cause waste\n") else {
        return String::new();
    };
    let words = rest.split("Held and used").next().unwrap().split_whitespace();
    words.filter(|word| !word.starts_with(['-', '*'])).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_default_is_called_a_default_once_and_the_digest_counts_who_took_it() {
    let silent = |user| work(user, "").given_gib(100.0);
    let works = [
        silent("ana"),
        silent("ben"),
        silent("cy").runs(24),
        work("typed", "--mem=100G").typed_after("sbatch"),
        roomy("other"),
    ];
    for mut heron in both_ways("DefMemPerNode=102400", "default_memory_per_node = \"100G\"") {
        heron.repeat(5, &works);
        let pressed = "1 notice, 3 reminder, 5 final";
        heron.assert_heard(&[
            ("ana", "1 notice"),
            ("cy", "1 notice"),
            ("typed", pressed),
            ("other", pressed),
        ]);
        heron.notice("ana").says("That amount is the site's default");
        heron.notice("typed").never_says("default");
        // 96 GiB beyond a core's share, for 96 + 96 + 192 hours.
        assert_eq!(
            settings_named(&heron),
            "heron, main: 3 people took the default memory for a node (DefMemPerNode) and left \
             36,864 GiB-hours unused. A lower default would free up to that much."
        );
    }
}

#[test]
fn defaults_for_a_core_and_for_a_gpu_are_named_too() {
    let table = [
        // 78 GiB beyond the share, one GPU blocked and two blocked, each for 96 hours.
        (
            "default_memory_per_core = \"30G\"",
            work("ana", "-c 3").busy(3.0).given_gib(90.0),
            "memory for a core (DefMemPerCPU) and left 7,488 GiB-hours unused",
        ),
        (
            "default_memory_per_gpu = \"200G\"",
            hoarding("ana").asking("--gres=gpu:1 -c 6").given_gib(200.0),
            "memory for a GPU (DefMemPerGPU), which wasted 96 GPU-hours",
        ),
        (
            "default_cores_per_gpu = 40",
            hoarding("ana"),
            "cores for a GPU (DefCpuPerGPU), which blocked 192 GPU-hours",
        ),
    ];
    for (limit, work, sentence) in table {
        let mut heron = Cluster::new(&format!("limits = [{{ {limit} }}]"));
        heron.repeat(3, &[work]).assert_heard(&[("ana", "1 notice")]);
        heron.notice("ana").says("the site's default");
        assert_has(&settings_named(&heron), &format!("1 person took the default {sentence}."));
    }
}

#[test]
fn whole_nodes_that_the_site_imposes_are_for_administrators() {
    let forced = |user| work(user, "-p whole --mem=4G").given_cores(48);
    let mut heron = Cluster::with_partitions(&[
        ("main", "OverSubscribe=NO"),
        ("whole", "OverSubscribe=EXCLUSIVE"),
    ]);
    heron.play(&[forced("ana"), forced("ben"), work("chose", "--exclusive --mem=4G")]);
    heron.assert_told(&[
        ("ana", NOTHING),
        ("ben", NOTHING),
        ("chose", "--ntasks=1 --cpus-per-task=1 --mem=4G"),
    ]);
    // 47 cores for twice 96 hours.
    assert_eq!(
        settings_named(&heron),
        "heron, whole: 2 people got whole nodes for smaller requests (OverSubscribe=EXCLUSIVE), \
         which wasted 9,024 core-hours. Sharing the nodes would free up to that much."
    );
}

#[test]
fn cores_that_cover_memory_are_the_sites_doing() {
    let works = [
        work("added", "--mem=90G").given_cores(30).peak(70.0),
        // Slurm turns a large --mem-per-cpu into more cores, and records those as asked for.
        work("rewritten", "-c 30 --mem=90G").peak(40.0),
        work("node", "--mem=144G").given_cores(48).peak(60.0),
        work("chose", "-c 30 --mem=6G"),
    ];
    for mut heron in both_ways("MaxMemPerCPU=3072", "max_memory_per_core = \"3G\"") {
        heron.repeat(3, &works);
        heron.assert_heard(&[
            ("added", ""),
            ("rewritten", ""),
            ("node", ""),
            ("chose", "1 notice, 3 reminder"),
        ]);
        // At 3 GiB a core, the peaks of the second and third need 14 of 30 and 20 of 48.
        assert_eq!(
            settings_named(&heron),
            "heron, main: 2 people had to take idle cores to get their memory, as a core's memory is \
             capped (MaxMemPerCPU): 4,224 core-hours. A higher cap would free up to that much."
        );
    }
}

#[test]
fn lines_name_the_cores_that_the_site_will_give() {
    for mut heron in both_ways("MaxMemPerCPU=3072", "max_memory_per_core = \"3G\"") {
        // Twice the peak is 20 GiB, which takes seven cores, and those may have 21.
        let serial = work("ana", "-c 40 --mem=60G").peak(10.0);
        heron.assert_advice(&[(serial, "--ntasks=1 --cpus-per-task=7 --mem=20G")]);
        heron.notice("ana").says("The other cores are there for the memory");
    }
}

#[test]
fn cores_that_jobs_share_are_not_idle() {
    let third = |user, partition| work(user, &format!("-p {partition} -c 36 --mem=16G")).busy(12.0);
    for mut heron in both_ways("OverSubscribe=FORCE:3", "jobs_per_core = 3") {
        heron.play(&[third("shares", "main"), third("alone", "other")]);
        heron.assert_told(&[
            ("shares", NOTHING),
            ("alone", "--ntasks=1 --cpus-per-task=15 --mem=6G"),
        ]);
        let named = "1 person ran on cores that jobs share (OverSubscribe=FORCE), so their 2,304 core-hours";
        assert_has(&settings_named(&heron), named);
    }
}

#[test]
fn no_cut_is_offered_that_the_longest_limit_cannot_hold() {
    let long = |user, hours| work(user, "-c 40 --mem=4G -t 30:00:00").busy(6.0).hours(hours);
    for mut heron in both_ways("DefaultTime=01:00:00 MaxTime=1-06:00:00", "max_time = \"30h\"") {
        heron.assert_advice(&[
            (long("fits", 16), "--ntasks=1 --cpus-per-task=8 --mem=4G"),
            // 120 hours of CPU time in the 10 that are to spare.
            (long("just", 20), "--ntasks=1 --cpus-per-task=12 --mem=4G"),
            (long("full", 28), A_QUESTION),
            // Nothing says what this partition allows, beyond the 40 hours that it gave.
            (
                long("elsewhere", 28).asking("-p long -c 40 --mem=4G -t 30:00:00"),
                "--ntasks=1 --cpus-per-task=14 --mem=4G --time=1-16:00:00",
            ),
            (honest("longer").asking("-p long -c 6 --mem=24G -t 40:00:00").hours(30), NOTHING),
        ]);
    }
}

#[test]
fn packing_keeps_within_the_most_memory_for_a_node() {
    let thin = work("ana", "-N 6 -n 6 -c 5 --mem=96G").srun().busy(29.0).peak(12.0);
    for mut heron in both_ways("MaxMemPerNode=102400", "max_memory_per_node = \"100G\"") {
        let lines = "--nodes=2 --ntasks=6 --ntasks-per-node=3 --cpus-per-task=5 --mem=72G";
        heron.assert_advice(&[(thin.clone(), lines)]);
    }
}

#[test]
fn naming_less_than_the_default_ends_in_thanks() {
    let mut heron = Cluster::with_partitions(&[("main", "DefMemPerNode=102400")]);
    heron.assert_advice(&[(work("ana", "").given_gib(100.0), "--mem=25G")]);
    assert_eq!(settings_named(&heron), "");
}

#[test]
fn a_default_time_limit_is_for_administrators() {
    let mut heron = Cluster::with_partitions(&[("main", "DefaultTime=5-00:00:00")]);
    heron.play(&[work("ana", "-c 10 --mem=8G -t 5-0:00:00").busy(9.0).runs(50)]);
    heron.assert_heard(&[("ana", "")]);
    // 10 cores for 112 hours, 50 times.
    let named = "1 person took the default time limit (DefaultTime) and left 56,000 core-hours";
    assert_has(&settings_named(&heron), named);
}

#[test]
fn a_partitions_own_limits_come_before_those_for_all() {
    let limits = r#"limits = [{ partition = "long", max_time = "4d" }, { max_time = "30h" }]"#;
    let long =
        |user| work(user, &format!("-p {user} -c 40 --mem=4G -t 30:00:00")).busy(6.0).hours(28);
    Cluster::new(limits).play(&[long("main"), long("long")]).assert_told(&[
        ("main", A_QUESTION),
        ("long", "--ntasks=1 --cpus-per-task=8 --mem=4G --time=2-01:00:00"),
    ]);
}

#[test]
fn a_mistake_in_the_limits_is_refused() {
    for (limit, named) in [
        ("max_memory = \"3G\"", "max_memory"),
        ("jobs_per_core = 0", "jobs_per_core"),
        ("max_time = \"soon\"", "max_time"),
    ] {
        let mut heron = Cluster::new(&format!("limits = [{{ {limit} }}]"));
        heron.play_log(&heron.next_log(&[serial("ana")])).exits(2).says(named);
    }
}

#[test]
fn a_digest_names_no_setting_that_caused_nothing() {
    let mut heron = Cluster::with_partitions(&[("main", "DefMemPerNode=102400")]);
    heron.play(&[roomy("ana"), serial("ben")]);
    heron.digest().says("Largest waste").never_says("Settings that cause waste");
}

#[test]
fn half_filled_nodes_go_to_administrators_only() {
    let spread = |user, nodes, each, busy| {
        let options = format!("-N {nodes} --ntasks-per-node={each} --exclusive --mem=20G");
        work(user, &options).srun().busy(busy).peak(15.0)
    };
    let mut heron = Cluster::new("");
    heron.play(&[
        spread("quarter", 4, 12, 47.0),
        spread("sparse", 4, 11, 43.0),
        spread("waiting", 4, 12, 25.0),
        spread("single", 1, 12, 11.8),
    ]);
    let findings = heron.site.findings("");
    let mut actions =
        pick(findings.iter().filter(|it| it["rule"] == "low-cpu"), &["user", "action"]);
    actions.sort();
    assert_eq!(actions, ["quarter report", "single notify", "sparse notify", "waiting notify"]);
    heron.assert_heard(&[("quarter", ""), ("sparse", "1 notice")]);
    // 192 cores less the 47 that were busy, for 96 hours.
    heron.digest().says("quarter heron low-cpu 13,920 core-hours");
}

#[test]
fn packing_keeps_the_fewest_nodes_that_a_partition_takes() {
    let thin = work("ana", "-N 6 -n 6 -c 5 --mem=96G").srun().busy(29.0).peak(12.0);
    for mut heron in both_ways("MinNodes=2", "min_nodes = 2") {
        let lines = "--nodes=2 --ntasks=6 --ntasks-per-node=3 --cpus-per-task=5 --mem=72G";
        heron.assert_advice(&[(thin.clone(), lines)]);
    }
}
