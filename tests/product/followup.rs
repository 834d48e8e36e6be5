//! Cases over many weeks.

use crate::support::sacct::{Jobs, good, log, on_gpu, roomy, serial};
use crate::support::*;

/// Plays ana's weeks from week 1, and gives what was decided in each.
fn story(settings: &str, weeks: &[Option<Jobs>]) -> (Site, Vec<String>) {
    let site = Site::new(&format!("{CLUSTER}{TO_FILES}{settings}"));
    for (week, own) in (1..).zip(weeks) {
        site.write(
            "logs/week",
            log(week, &[good("other")].into_iter().chain(*own).collect::<Vec<_>>()),
        );
        site.weekly(week, "").exits(0);
    }
    let query = "SELECT coalesce((SELECT coalesce(kind, reason) FROM v_decisions AS d LEFT JOIN v_contacts AS c ON c.id = contact_id WHERE d.week = w.week), '-') FROM v_weeks AS w";
    let decided = site.sql(query);
    (site, decided)
}

#[test]
fn someone_who_ignores_every_message_is_escalated_after_three() {
    let site = Site::new("");
    site.write("owners.csv", "account;owner\nphysics;head@example.org\n");
    let owners =
        format!("admins = [\"admins@example.org\"]\nowners_file = {:?}", site.path("owners.csv"));
    let (site, decided) = story(&owners, &[Some(serial("ana")); 8]);
    assert_eq!(
        decided,
        [
            "notice",
            "grace",
            "reminder",
            "grace",
            "final",
            "grace",
            "escalated",
            "already-escalated"
        ]
    );
    assert_has(&site.last_message("ana"), "This is our last reminder about \"sim\"");
    let all = site.json("contacts --all");
    assert_eq!(
        pick(all.iter().filter(|m| m["audience"] == "owner"), &["address", "kind", "status"]),
        ["head@example.org final sent"]
    );
    let digest = all
        .iter()
        .find(|message| message["kind"] == "digest" && message["week"] == "2025-W07")
        .unwrap();
    for words in ["cases", &format!("contacts --show {}", digest["id"])] {
        site.run(words).says("where name=ana set MaxJobs=2").says("MaxJobs=-1");
    }
}

#[test]
fn improving_brings_thanks_and_a_relapse_reopens_at_reminded() {
    let (bad, fine) = (Some(serial("ana")), Some(good("ana")));
    let (site, decided) = story("", &[bad, fine, None, fine, fine, bad, bad, bad, bad, bad]);
    assert_eq!(
        decided,
        [
            "notice",
            "clean-week",
            "quiet-week",
            "thanks",
            "-",
            "reminder",
            "grace",
            "final",
            "grace",
            "escalated"
        ]
    );
    assert_eq!(site.json("cases --all").len(), 1);
    site.run("contacts --show 2").says("Thank you for the change to \"sim\" on tiger");
}

#[test]
fn halved_waste_holds_the_stage_once() {
    let half = Some(Jobs { count: 5, ..serial("ana") });
    assert_eq!(
        story("", &[Some(serial("ana")), half, half, half, half]).1,
        ["notice", "grace", "halved", "grace", "reminder"]
    );
}

#[test]
fn jobs_submitted_before_the_message_do_not_advance_a_case() {
    let queued_long_ago = Some(Jobs { waited: 14 * 86_400, ..serial("ana") });
    assert_eq!(
        story("", &[Some(serial("ana")), None, queued_long_ago, queued_long_ago]).1,
        ["notice", "quiet-week", "older-jobs", "reminder"]
    );
}

#[test]
fn a_case_lapses_after_twelve_quiet_weeks_and_a_later_finding_starts_afresh() {
    // 7.5 hours of CPU time is under a tenth of the 100 that she was written to about.
    let trickle = Some(Jobs { count: 1, seconds: 3600, ..good("ana") });
    let (site, decided) =
        story("", &[&[Some(serial("ana"))][..], &[trickle; 12], &[Some(serial("ana"))]].concat());
    assert_eq!(decided[11..], ["quiet-week", "lapsed", "notice"]);
    assert_eq!(pick(&site.json("cases --all"), &["stage"]), ["lapsed", "notified"]);
}

#[test]
fn using_what_one_holds_never_goes_past_a_notice() {
    let (site, decided) = story("", &[Some(Jobs { cores: 60, busy: 55.0, ..on_gpu("ana") }); 4]);
    assert_eq!(decided, ["notice", "justified", "justified", "justified"]);
    assert_has(&site.last_message("ana"), "does use what it holds");
}

#[test]
fn the_weekly_cap_takes_the_largest_waste_first_and_mentions_ride_along() {
    let site = Site::new(&format!(
        "{CLUSTER}default_time_limits = {{ cpu = \"1h\" }}{TO_FILES}[followup]\nmax_notices = 1"
    ));
    let slow = |user| Jobs { limit_minutes: 60_000, name: "slow", ..good(user) };
    let jobs = [serial("ana"), Jobs { count: 40, ..roomy("ben") }, slow("ben"), slow("cy")];
    site.play(10, &jobs);
    let decided = site.sql("SELECT user || ' ' || reason FROM v_decisions");
    assert_eq!(
        decided,
        ["ana weekly-cap", "ben mentioned", "ben first-finding", "cy mention-only"]
    );
    site.play(11, &jobs);
    assert_eq!(site.contacts(), ["ben 2025-W10 notice sent", "ana 2025-W11 notice sent"]);
    assert_eq!(pick(&site.json("cases"), &["rule"]), ["low-cpu", "low-memory"]);
}

#[test]
fn the_demo_tells_its_stories() {
    let site = Site::new("");
    site.run("demo played --now 2026-06-10").exits(0).says("What to try next");
    site.run("demo .").exits(2).says("holds other files");
    let json = |words: &str| site.json(&format!("{words} --config played/config.toml"));
    let cases = [
        "ana resolved false",
        "ben escalated false",
        "chloe resolved false",
        "dev reminded true",
        "farid resolved false",
        "ines notified false",
    ];
    let mut found = pick(&json("cases --all"), &["user", "stage", "relapse"]);
    found.retain(|case| !case.starts_with("student"));
    assert_eq!(found, cases);
    assert_eq!(json("review")[0]["user"], "gita");
    let reasons = |user: &str| {
        json(&format!("user {user}"))[0]["weeks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|week| week["decisions"][0]["reason"].to_string())
            .collect::<String>()
    };
    assert_eq!(reasons("erin"), "\"exempt\"".repeat(12));
    assert_eq!(reasons("chloe").matches("quiet-week").count(), 4);
    assert!(json("impact")[0]["effect_low"].as_f64() > Some(0.0));
    assert_has(&site.read("played/report/statement-physics.html"), "ben could have freed");
    assert!(site.path("played/report/users/page-ben.html").exists());
}
