//! The commands that review and change the database.

use std::os::unix::fs::PermissionsExt;

use crate::support::sacct::{Jobs, good, monday, roomy, serial};
use crate::support::*;

fn site(top: &str, mail: &str) -> Site {
    Site::new(&format!("{top}{CLUSTER}{TO_FILES}admins = [\"admins@example.org\"]\n{mail}"))
}

#[test]
fn exemptions_go_by_rule_and_date_and_can_be_lifted() {
    let site = site("", "");
    for words in ["ana", "ben --rule low-cpu", "cy --until 2025-03-05"] {
        site.run(&format!("exempt add {words} --reason study")).exits(0);
    }
    site.run("exempt add ana --rule low-cup --reason study").exits(2).says("low-cpu");
    let jobs = [serial("ana"), serial("ben"), roomy("ben"), serial("cy")];
    site.play(10, &jobs);
    assert_eq!(pick(&site.json("contacts"), &["user", "rules"]), [r#"ben ["low-memory"]"#]);
    site.run("exempt lift ana").exits(0);
    site.play(11, &jobs);
    assert_eq!(site.contacts()[1..], ["ana 2025-W11 notice sent", "cy 2025-W11 notice sent"]);
    assert_eq!((site.json("exempt list").len(), site.json("exempt list --all").len()), (1, 3));
}

#[test]
fn notes_record_actions_and_close_cases() {
    let site = site("", "");
    site.play(10, &[serial("ana")]);
    site.run("note ana --action set MaxJobs=2").exits(0);
    site.run("note ana --close she has left").exits(0);
    site.run("note ana --close again").exits(1);
    site.run("user ana")
        .says("action by")
        .says("set MaxJobs=2")
        .says("first finding")
        .says("closed by an administrator");
    site.play(11, &[serial("ana")]);
    assert!(site.json("cases").is_empty() && site.contacts().len() == 1);
    site.run("user nobody").exits(1).says("nothing is on record");
}

#[test]
fn retention_keeps_what_an_open_case_rests_on() {
    let site = site("retention = \"16weeks\"", "");
    for week in 1..=21 {
        site.play(week, &[serial("ana"), if week == 1 { serial("ben") } else { good("ben") }]);
    }
    assert_eq!(site.sql("SELECT min(week) FROM v_usage"), ["2025-W06"]);
    assert_eq!(
        pick(&site.json("contacts"), &["user", "kind"]),
        ["ana notice", "ana reminder", "ana final"]
    );
    assert_eq!(pick(&site.json("cases --all"), &["user"]), ["ana"]);
}

#[test]
fn impact_sets_those_written_to_beside_those_who_were_not() {
    let site = site("", "");
    site.run("exempt add ben --reason study").exits(0);
    for (week, ana, ben) in [(10, 10, 20), (11, 4, 20), (12, 1, 10)] {
        site.play(
            week,
            &[Jobs { count: ana, ..serial("ana") }, Jobs { count: ben, ..serial("ben") }],
        );
    }
    let impact = &site.json("impact")[0];
    // 310 core-hours a job; the last of ana's weeks is under the floor and still counts.
    assert_eq!(
        pick([&impact["written_to"], &impact["not_written_to"]], &["before", "after", "change"]),
        ["3100.0 775.0 -0.75", "6200.0 4650.0 -0.25"]
    );
    site.run("impact").says("Too few people to compare");
}

#[test]
fn an_owner_gets_one_summary_a_month_with_the_cost() {
    let site = site(
        "",
        "owners_file = \"owners.csv\"\nowner_summaries = true\n[prices]\ncurrency = \"EUR\"\ncore_hour = 0.1",
    );
    site.write("owners.csv", "physics,head@example.org\n");
    // Weeks 6 to 9 are February.
    (6..=11).for_each(|week| site.play(week, &[serial("ana")]));
    let summaries = site.json("contacts --all --kind summary");
    assert_eq!(
        pick(&summaries, &["address", "subject"]),
        ["head@example.org What physics held and used in February 2025"]
    );
    site.run(&format!("contacts --show {}", summaries[0]["id"]))
        .says("cost 1,280 EUR")
        .says("worth 1,240 EUR");
}

#[test]
fn the_report_is_private_and_the_metrics_show_the_last_good_run() {
    let site = site("report_dir = \"report\"", "");
    site.play(10, &[serial("ana")]);
    let mode = |name: &str| site.path(name).metadata().unwrap().permissions().mode() & 0o007;
    assert_eq!(
        ["report", "report/index.html", "report/users/page-ana.html", "state/jobaudit.db"]
            .map(mode),
        [0; 4]
    );
    std::fs::remove_dir_all(site.path("logs")).unwrap();
    site.weekly(11, "").exits(1);
    let metrics = site.read("report/jobaudit.prom");
    assert_has(
        &metrics,
        &format!("jobaudit_last_success_timestamp_seconds {} ", monday(11) + 7 * 3600),
    );
    assert_has(&metrics, "jobaudit_week_core_hours{cluster=\"tiger\"} 3200 ");
    assert!(!metrics.contains("ana"));
}

#[test]
fn a_database_of_the_first_format_opens_whole() {
    let site = site("", "");
    std::fs::create_dir(site.path("state")).unwrap();
    site.database().execute_batch(include_str!("../data/format-1.sql")).unwrap();
    site.run("user ana").exits(0).says("notice #1 (sent)");
    site.play(11, &[serial("ana")]);
    site.play(12, &[serial("ana")]);
    assert_eq!(site.contacts(), ["ana 2025-W10 notice sent", "ana 2025-W12 reminder sent"]);
}
