//! Days that are missing, clocks that are wrong, and files that cannot be written.

use crate::support::cluster::Cluster;
use crate::support::sacct::monday;
use crate::support::work::{honest, serial};

/// Adds twelve jobs to the next week for each of these days, from 0 for Monday.
fn add_days(heron: &Cluster, days: &[i64]) {
    let week = heron.week + 1;
    let mut log = "JobID|User|State|End|ElapsedRaw|AllocCPUS|TotalCPU\n".to_owned();
    for end in days
        .iter()
        .flat_map(|day| (1..=12).map(move |hour| monday(week) + day * 86_400 + hour * 3600))
    {
        log += &format!("{end}|daily|COMPLETED|{end}|3600|1|01:00:00\n");
    }
    heron.site.write(&format!("logs/days{week}"), log);
}

/// Four weeks with jobs on each working day, in the last of which ana is written to.
fn after_four_whole_weeks() -> Cluster {
    let mut heron = Cluster::new("");
    for work in [honest("ana"), honest("ana"), honest("ana"), serial("ana")] {
        add_days(&heron, &[0, 1, 2, 3, 4]);
        heron.play(&[work]);
    }
    heron
}

#[test]
fn a_week_with_a_gap_clears_nobody_until_its_records_come() {
    let mut heron = after_four_whole_weeks();
    let mended = [serial("ana").following(&heron.letter("ana"))];
    add_days(&heron, &[0, 3, 4]);
    heron.play_log(&heron.next_log(&mended));
    heron.digest().says("no job ended on Tuesday 28 January and Wednesday 29 January");
    add_days(&heron, &[0, 1, 2, 3, 4]);
    heron.play(&mended).assert_heard(&[("ana", "4 notice")]);
    assert_eq!(heron.site.sql("SELECT week FROM v_weeks WHERE status != 'complete'"), ["2025-W05"]);

    heron.week = 4;
    add_days(&heron, &[0, 1, 2, 3, 4]);
    heron.week = 6;
    heron.site.weekly(6, "--week 2025-W05 --force").exits(0);
    assert!(heron.site.sql("SELECT week FROM v_weeks WHERE status != 'complete'").is_empty());
    add_days(&heron, &[0, 1, 2, 3, 4]);
    heron.play(&mended).assert_heard(&[("ana", "4 notice, 7 thanks")]);
}

#[test]
fn late_records_take_back_a_clean_week() {
    let mut heron = Cluster::new("");
    heron.play(&[serial("ana")]);
    let mended = [serial("ana").following(&heron.letter("ana"))];
    heron.play(&mended).play(&[]);

    let late = crate::support::work::log(2, &[&mended[..], &[serial("ana")]].concat());
    heron.site.write("logs/week02", late);
    heron.site.weekly(3, "--week 2025-W02 --force").exits(0);
    heron.repeat(2, &mended).assert_heard(&[("ana", "1 notice, 5 thanks")]);
}

#[test]
fn one_run_under_a_wrong_clock_costs_no_week() {
    for wrong in ["2026-01-12", "2001-01-01"] {
        let mut heron = Cluster::new("");
        heron.play(&[honest("ana")]);
        heron.site.run(&format!("run --now {wrong}"));
        heron.play(&[serial("ana")]).assert_heard(&[("ana", "2 notice")]);
        assert_eq!(
            heron.site.sql("SELECT week FROM v_weeks ORDER BY week"),
            ["2025-W01", "2025-W02"]
        );
    }
}

#[test]
fn a_week_that_has_not_begun_is_refused() {
    let mut heron = Cluster::new("");
    heron.play(&[honest("ana")]);
    heron.site.weekly(1, "--week 2052-W02").exits(2).says("2052-W02 has not begun");
    heron.play(&[serial("ana")]).assert_heard(&[("ana", "2 notice")]);
}

#[test]
fn each_failure_of_a_day_is_told_once() {
    let heron = Cluster::new("");
    let settings = heron.site.read("config.toml");
    for missing in ["one", "two", "two"] {
        heron.site.write("config.toml", settings.replace("logs", missing));
        heron.site.weekly(1, "").exits(1);
    }
    assert_eq!(heron.mail("-alert-").len(), 2);
}

#[test]
fn pages_that_cannot_be_written_hold_up_neither_mail_nor_metrics() {
    let mut heron = Cluster::new("");
    heron.configure("report_dir = \"a-file/report\"\nmetrics_file = \"metrics\"\n", "", "");
    heron.site.write("a-file", "");
    heron.play_log(&heron.next_log(&[serial("ana")])).exits(1).says("a-file/report");
    heron.assert_heard(&[("ana", "1 notice")]);
    assert!(heron.site.read("metrics").contains("jobaudit_week_jobs"));
}

#[test]
fn a_week_that_only_seemed_over_is_audited_again() {
    let mut heron = Cluster::new("");
    heron.site.write("logs/week01", heron.next_log(&[]));
    heron.site.run(&format!("run --now {}", monday(2) + 3 * 86_400)).exits(0);
    heron.play(&[serial("ana")]).assert_heard(&[("ana", "1 notice")]);
}

#[test]
fn records_that_come_in_the_same_week_need_no_force() {
    let heron = after_four_whole_weeks();
    for days in [&[0, 1][..], &[0, 1], &[0, 1, 2, 3, 4, 5]] {
        add_days(&heron, days);
        heron.site.weekly(5, "").exits(i32::from(days.len() < 5));
    }
    assert_eq!(heron.site.sql("SELECT status FROM v_weeks WHERE week = '2025-W05'"), ["complete"]);
    assert_eq!(heron.mail("W05-digest").len(), 2, "one of the gap, and one of the whole week");
}
