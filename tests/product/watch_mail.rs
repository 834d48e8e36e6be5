//! What follows from an idle job: its warning, and what was freed.

use crate::support::running::{Job, QUARTER, Watched, busy, idle};
use crate::support::work::serial;
use crate::support::*;

#[test]
fn a_person_gets_one_message_for_all_their_jobs_and_one_a_day() {
    let mut site = Watched::new("slurm", "");
    let later = Job { cpu: |time| time.min(QUARTER), ..idle(3, "ana") };
    let jobs = [idle(1, "ana"), idle("2_5", "ana"), busy("2_6", "ana"), later];
    assert_eq!(site.passes(10, &jobs), ["1 already-warned", "2_5 already-warned", "3 tomorrow"]);
    assert_eq!(site.heron.letter("ana").block("scancel"), "scancel 1\nscancel 2_5");

    // An hour apart is no gap.
    for _ in 0..24 {
        site.time += 3 * QUARTER;
        site.passes(1, &jobs);
    }
    assert_eq!(site.mail(), ["ana warning sent"; 2]);
    assert_has(&site.heron.site.last_message("ana"), "sim: job 3 on heron looks idle");
}

#[test]
fn what_a_cancelled_job_freed_is_counted_and_its_owner_is_not_scolded_for_it() {
    let mut site = Watched::new("slurm", "");
    let hung = serial("ana").runs(1).hours(30).busy(0.0).ending("CANCELLED");
    let log = site.heron.next_log(&[hung.clone(), hung.by("ben"), serial("cy")]);
    let id = log.lines().nth(1).unwrap().split('|').next().unwrap();

    let jobs = [idle(id, "ana"), idle(77, "cy")];
    site.passes(9, &jobs);
    site.passes(1, &jobs[1..]);
    site.heron.play_log(&log).exits(0);
    assert_eq!(
        site.mail(),
        ["ana warning sent", "cy warning sent", "ben notice sent", "cy notice sent"]
    );

    // 64 cores, for 72 hours less the 3.25 that it may have run.
    let sentence = "Warnings went out about 2 running jobs, and 1 ended soon after, which freed up to 4,400 core-hours.";
    site.heron.digest().says(sentence).says("until its time limit").says("led to 2 messages");
    site.heron.site.run("impact").says(sentence);
    assert_eq!(site.heron.site.json("impact")[0]["freed_core_hours"], 4400.0);
}

#[test]
fn a_week_of_nothing_but_a_job_that_was_cancelled_when_warned_moves_no_case() {
    let mut site = Watched::new("slurm", "");
    site.heron.repeat(2, &[serial("ana")]);
    let log = site.heron.next_log(&[serial("ana").runs(1).hours(30).ending("CANCELLED")]);
    site.week = 3;
    site.passes(9, &[idle(log.lines().nth(1).unwrap().split('|').next().unwrap(), "ana")]);
    site.passes(1, &[]);
    site.heron.play_log(&log).exits(0);
    assert_eq!(
        site.heron.site.sql("SELECT reason FROM v_decisions"),
        ["first-finding", "grace", "quiet-week"]
    );
}
