//! Mail that waits for an administrator.

use crate::support::cluster::Cluster;
use crate::support::sacct::monday;
use crate::support::work::{honest, serial};
use crate::support::*;

const DAY: i64 = 86_400;

fn reviewing(which: &str) -> Cluster {
    let heron = Cluster::new("");
    heron.site.write("owners.csv", "account,email\nchem,head@example.org\n");
    heron.configure(
        "",
        "",
        &format!("owners_file = \"owners.csv\"\n[followup]\nreview = \"{which}\""),
    );
    heron
}

/// So many days after the last run.
fn later(heron: &Cluster, days: i64, words: &str) -> Ran {
    heron.site.run(&format!("{words} --now {}", monday(heron.week + 1) + 8 * 3600 + days * DAY))
}

#[test]
fn a_held_message_goes_nowhere_and_opens_its_case_only_once_approved_and_sent() {
    let mut heron = reviewing("all");
    heron
        .play_log(&heron.next_log(&[serial("ana"), serial("ben")]))
        .exits(0)
        .says("2 messages are held");
    heron.digest().says("2 messages are held for review");
    later(&heron, 0, "send").exits(0).says("0 messages sent");
    later(&heron, 0, "run --force").exits(0);
    let held = pick(&heron.site.json("review"), &["id", "user", "kind", "week"]);
    assert_eq!(held, ["1 ana notice 2025-W01", "2 ben notice 2025-W01"]);
    assert_eq!((heron.heard("ana"), heron.cases()), (String::new(), vec![]));
    heron.site.run("review --show 1").says("Status: held").says("--cpus-per-task=1");

    later(&heron, 4, "review approve 1").exits(0);
    assert_eq!(heron.heard("ana"), "", "approving only queues");
    later(&heron, 4, "send").exits(0);
    assert_eq!((heron.heard("ana"), heron.heard("ben")), ("1 notice".into(), String::new()));
    assert_eq!(heron.cases(), ["ana low-cpu notified"]);
    assert_eq!(heron.site.sql("SELECT status FROM v_contacts"), ["sent", "held"]);
}

#[test]
fn a_dropped_message_needs_a_reason_and_opens_no_case() {
    let mut heron = reviewing("all");
    heron.play(&[serial("ana")]);
    later(&heron, 0, "review drop 1").exits(2);
    later(&heron, 0, "review drop 1 --reason=").exits(2).says("must say why");
    later(&heron, 0, "review drop 1 --reason benchmark").exits(0);
    later(&heron, 0, "review approve 1").exits(1).says("is dropped, not held");
    later(&heron, 0, "send --retry-failed --retry-unknown").exits(0);
    later(&heron, 0, "status").exits(0);

    assert_eq!((heron.heard("ana"), heron.cases()), (String::new(), vec![]));
    assert_eq!(
        heron.site.sql("SELECT outcome || ' ' || reason FROM v_reviews"),
        ["dropped benchmark"]
    );
    heron.play(&[serial("ana")]);
    assert_eq!(heron.site.contacts(), ["ana 2025-W01 notice dropped", "ana 2025-W02 notice held"]);
}

#[test]
fn dropped_thanks_do_not_come_back() {
    let mut heron = reviewing("all");
    heron.play(&[serial("ana")]);
    later(&heron, 0, "review approve --all").exits(0);
    later(&heron, 0, "send").exits(0);
    let mended = serial("ana").following(&heron.letter("ana"));
    heron.repeat(2, std::slice::from_ref(&mended));
    let thanks = heron.site.json("review").remove(0);
    later(&heron, 0, &format!("review drop {} --reason met", thanks["id"])).exits(0);
    heron.play(&[mended]);
    assert_eq!(heron.site.contacts()[1..], ["ana 2025-W03 thanks dropped"]);
}

#[test]
fn one_wrong_id_approves_nothing() {
    let mut heron = reviewing("all");
    heron.play(&[serial("ana")]);
    later(&heron, 0, "review approve 1 99").exits(1).says("no message 99");
    assert_eq!(heron.site.json("review").len(), 1);
}

#[test]
fn a_held_message_expires_like_a_queued_one() {
    let mut heron = reviewing("all");
    heron.play(&[serial("ana"), serial("ben")]);
    later(&heron, 1, "status").exits(0).says("2 held");
    later(&heron, 3, "status").exits(1).says("near their expiry");
    later(&heron, 4, "review approve 2").exits(0);
    later(&heron, 6, "review approve 1").exits(1).says("is expired");
    later(&heron, 6, "send").exits(0);
    assert_eq!(heron.site.contacts(), ["ana 2025-W01 notice expired", "ben 2025-W01 notice sent"]);

    heron.play(&[serial("ana")]);
    heron.site.write("logs/week03", heron.next_log(&[honest("ana")]));
    heron.site.run(&format!("run --week 2025-W03 --now {}", monday(4))).exits(0);
    assert_eq!(
        heron.site.contacts()[2..],
        ["ana 2025-W02 notice expired"],
        "a later week replaces it"
    );
}

#[test]
fn with_final_only_that_is_held_and_the_owners_copy_waits_with_it() {
    let mut heron = reviewing("final");
    heron.repeat(5, &[serial("ana")]);
    assert_eq!(
        (heron.heard("ana"), heron.mail("-final-").len()),
        ("1 notice, 3 reminder".into(), 0)
    );
    assert_eq!(pick(&heron.site.json("review"), &["kind"]), ["final"]);

    later(&heron, 1, "review approve --all").exits(0).says("Queued 1 message");
    later(&heron, 1, "send").exits(0).says("2 messages sent");
    assert_eq!(heron.cases(), ["ana low-cpu final"]);
}

#[test]
fn a_rehearsal_holds_nothing() {
    let mut heron = Cluster::new("");
    heron.configure("", "", "redirect_to = \"me@example.org\"\n[followup]\nreview = \"all\"");
    heron.play(&[serial("ana")]);
    assert_eq!((heron.site.json("review").len(), heron.mail("-notice-").len()), (0, 1));
}

#[test]
fn an_exemption_withdraws_the_held_messages_that_it_covers() {
    let mut heron = reviewing("all");
    heron.play(&[serial("ana").named("bench_1"), serial("ana"), serial("ben")]);
    later(&heron, 0, "exempt add --job-name bench* --reason tests")
        .exits(0)
        .says("1 queued message withdrawn");
    assert_eq!(pick(&heron.site.json("review"), &["user"]), ["ben"]);

    later(&heron, 0, "run --force").exits(0);
    later(&heron, 0, "review approve --all").exits(0);
    later(&heron, 0, "send").exits(0);
    heron.letter("ana").says("relax").never_says("bench");
}

#[test]
fn a_drop_stands_when_its_week_is_audited_again() {
    let mut heron = reviewing("all");
    heron.play(&[serial("ana")]);
    later(&heron, 0, "review drop 1 --reason unfair").exits(0);
    heron.configure("", "", "");
    later(&heron, 0, "run --force").exits(0);
    assert_eq!(heron.site.contacts(), ["ana 2025-W01 notice dropped"]);
    heron.site.run("user ana").says("notice #1 (dropped)");
}

#[test]
fn an_exemption_of_a_few_of_its_jobs_withdraws_a_message() {
    for words in ["--account teaching", "ana --job-name relax_9"] {
        let mut heron = reviewing("all");
        heron.play(&[
            serial("ana"),
            serial("ana").named("relax_9").account("teaching").runs(1).hours(1),
        ]);
        later(&heron, 0, &format!("exempt add {words} --reason x")).exits(0).says("withdrawn");
    }
}

#[test]
fn approving_and_sending_refresh_the_overview() {
    let mut heron = Cluster::new("");
    heron.configure("report_dir = \"pages\"", "", "[followup]\nreview = \"all\"");
    heron.play(&[serial("ana")]);
    assert_has(&heron.site.read("pages/index.html"), "1 message is held");
    later(&heron, 0, "review approve --all").exits(0);
    later(&heron, 0, "send").exits(0);
    assert_has(&heron.site.read("pages/index.html"), "Nothing needs action");
}
