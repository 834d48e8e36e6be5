//! Excusing some jobs, and not the person; and settings that change who is written to.

use crate::support::cluster::{Cluster, NOTHING};
use crate::support::work::{honest, roomy, serial, work};
use crate::support::*;

#[test]
fn an_exemption_covers_only_the_jobs_that_match_all_of_it() {
    let mut heron = Cluster::new("");
    heron.site.run("exempt add ana --job-name bench* --account chem --reason scaling").exits(0);
    heron.site.run("exempt add --account teaching --rule low-cpu --reason course").exits(0);
    let bench = serial("ana").named("bench_7");
    heron.play(&[
        // Twenty times her other waste, which is no small share of what is left.
        bench.runs(240),
        serial("ana"),
        bench.by("ben"),
        serial("cy").account("teaching"),
        roomy("dev").account("teaching"),
    ]);

    heron.letter("ana").says("Seen in 12 runs").never_says("bench");
    heron.assert_heard(&[("ben", "1 notice"), ("cy", ""), ("dev", "1 notice")]);
    heron.site.run("user cy").says("in the account teaching");

    heron.site.run("exempt lift --account teaching").exits(0);
    heron.play(&[serial("cy").account("teaching"), bench.account("bio").by("ana")]);
    assert_eq!(heron.heard("cy"), "2 notice");
    assert_eq!(
        heron.site.sql("SELECT user FROM v_findings WHERE week = '2025-W02'"),
        ["ana", "cy"]
    );
}

#[test]
fn an_exemption_for_one_cluster_leaves_the_other() {
    let mut heron = Cluster::new(
        "[[cluster]]\nname = \"egret\"\nfiles = [\"logs\"]\nmemory_per_core = \"4G\"\n",
    );
    heron.site.run("exempt add ana --cluster heorn --reason x").exits(2).says("heron, egret");
    heron.site.run("exempt add ana --cluster heron --reason x").exits(0);
    heron.play(&[serial("ana")]);
    heron.letter("ana").says("on egret").never_says("on heron");
}

#[test]
fn exempting_the_work_of_an_open_case_ends_it_without_thanks() {
    let mut heron = Cluster::new("");
    heron.play(&[serial("ana")]);
    heron.site.run("exempt add ana --job-name relax --reason agreed").exits(0);
    heron.repeat(3, &[serial("ana")]);
    assert_eq!((heron.heard("ana"), heron.cases()), ("1 notice".into(), vec![]));
}

#[test]
fn an_exemption_that_matches_nothing_on_record_says_so() {
    let mut heron = Cluster::new("");
    heron.play(&[honest("ana").named("bench_12"), honest("ben").account("bio")]);
    for (words, matches) in [
        ("ana", true),
        ("aan", false),
        ("--job-name bench*", true),
        ("--job-name bench_1?", true),
        ("--job-name bench_12", true),
        ("--job-name bnech*", false),
        ("ben --job-name bench*", false),
        ("--account bio", true),
        ("ana --account bio", false),
    ] {
        let ran = heron.site.run(&format!("exempt add {words} --reason x")).exits(0);
        assert_eq!(!ran.err.contains("matches nobody"), matches, "{words}");
    }
    heron.site.run("exempt add --reason x").exits(2);
    heron.site.run("exempt add --job-name [ --reason x").exits(2).says("not a pattern");
}

#[test]
fn settings_exclude_job_names_and_override_accounts() {
    let mut heron = Cluster::new("");
    let rule = "[rules.low-cpu]\nexclude = { job_names = [\"bench*\"] }\n";
    heron.configure(
        "",
        "",
        &format!("{rule}override = [{{ account = \"teaching\", action = \"report\" }}]"),
    );
    let in_class = serial("ben").account("teaching");
    heron.play(&[
        serial("ana").named("bench2"),
        in_class.by("cy"),
        in_class.runs(40),
        serial("ben"),
    ]);

    heron.assert_told(&[("ana", NOTHING), ("cy", NOTHING)]);
    heron.letter("ben").says("Seen in 12 runs");
    assert_eq!(
        heron.site.sql("SELECT user || ' ' || action FROM v_findings"),
        ["ben notify", "cy report"]
    );
}

#[test]
fn a_finding_is_confirmed_by_active_weeks_in_a_row() {
    let mut heron = Cluster::new("");
    heron.configure("", "", "[followup]\nconfirm_weeks = 2");
    let [ana, ben, cy] = ["ana", "ben", "cy"].map(serial);
    heron.play(&[ana.clone(), ben.clone(), cy.clone()]);
    heron.digest().says("not yet flagged for confirm_weeks");
    // Ben works well, and cy is all but away.
    heron.play(&[ana.clone(), honest("ben"), honest("cy").runs(1).hours(1)]);
    heron.repeat(2, &[ana, ben, cy]);
    heron.assert_heard(&[("ana", "2 notice, 4 reminder"), ("ben", "4 notice"), ("cy", "3 notice")]);
}

#[test]
fn where_requests_are_billed_a_cores_share_of_memory_excuses_nothing() {
    let within_its_share = work("ana", "-c 24 --mem=96G").busy(23.0).peak(6.0);
    let cores_for_memory = work("ben", "-c 24 --mem=96G").peak(80.0);
    let mut free = Cluster::new("");
    free.play(&[within_its_share.clone(), cores_for_memory.clone()]);
    free.assert_told(&[("ana", NOTHING), ("ben", NOTHING)]);

    let mut billed = Cluster::new("charged_by_request = true");
    billed.assert_advice(&[
        (within_its_share, "--mem=24G"),
        (cores_for_memory, "--ntasks=1 --cpus-per-task=1 --mem=96G"),
    ]);
    // 90 GiB for 96 hours.
    billed.notice("ana").says("peaked at 6 GiB of its 96 GiB").never_says("comes with their cores");
}

#[test]
fn tune_counts_what_each_value_would_have_done_and_stores_nothing() {
    let mut heron = Cluster::new("");
    // Each run leaves 23 cores idle for 8 hours.
    let people =
        [serial("ana").runs(2), serial("ben").runs(4), serial("cy").runs(20), roomy("dev")];
    for _ in 0..2 {
        heron.site.write(&format!("logs/{}", heron.week), heron.next_log(&people));
        heron.week += 1;
    }
    let tune =
        |set: &str, fields: &[&str]| pick(&heron.site.json(&format!("tune --set {set}")), fields);

    let fields = ["value", "users", "findings", "waste", "messages"];
    let floors = tune("rules.low-cpu.min_waste=300,500,9000", &fields);
    assert_eq!(floors, ["300 3 6 9568.0 3", "500 2 4 8832.0 2", "9000 0 0 0.0 0"]);
    assert_eq!(tune("followup.confirm_weeks=1,3", &["users", "messages"]), ["3 3", "3 0"]);
    assert_eq!(
        tune("rules.low-cpu.action=report,notify", &["value", "messages"]),
        ["report 0", "notify 2"]
    );
    assert_eq!(tune("cluster.heron.memory_per_core=4G,64G", &["users"]), ["3", "2"]);
    heron.site.run("tune --set rules.low-cpu.min_waste=500,300").says("From 500 to 300 adds ana.");
    assert!(!heron.site.path("state").exists());

    for (set, cause) in [
        ("rules.low-cpu.min_wast=1", "min_wast"),
        ("rules.low-cpu.below=0.5,7", "below=7"),
        ("mail.domain=example.org", "changes no finding"),
        ("rules.low-cpu.below", "a key and its values"),
    ] {
        assert_eq!(heron.site.run(&format!("tune --set {set}")).exits(2).says(cause).out, "");
    }
}
