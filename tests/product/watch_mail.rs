//! What follows from an idle job: its warning, the site's command, and what was freed.

use crate::support::running::{Job, QUARTER, Watched, busy, idle};
use crate::support::work::serial;
use crate::support::*;

const NONE: [&str; 0] = [];

fn with_command(more: &str) -> Watched {
    let command = "command = [\"bin/stop\", \"{id}\", \"$HOME; {user}\"]\ncommand_after = \"1h\"";
    let site = Watched::new("slurm", &format!("{more}\n[watch]\nmax_commands = 2\n{command}"));
    site.heron.site.script("bin/stop", "echo \"$1,$2\" >> stopped");
    site.heron.site.write("stopped", "");
    site
}

fn stopped(site: &Watched) -> Vec<String> {
    site.heron.site.read("stopped").lines().map(str::to_owned).collect()
}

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
    assert_has(&site.heron.site.last_message("ana"), "Your job 3 on heron looks idle");
}

#[test]
fn a_dry_run_and_a_rehearsal_use_nothing_up() {
    let mut site = with_command("redirect_to = \"me@example.org\"");
    let jobs = [idle(1, "ana")];
    site.passes(8, &jobs);
    site.pass(&jobs, "--dry-run").exits(0).says("scancel 1");
    assert!(site.heron.mail("").is_empty());
    site.passes(8, &jobs);
    assert_eq!(Vec::from_iter(site.heron.mail("").iter().map(|letter| &*letter.to)), ["me"]);
    assert_eq!(stopped(&site), NONE);

    site.configure("slurm", "");
    assert_eq!(site.passes(1, &jobs), ["1 warned"]);
    assert_eq!(site.mail(), ["ana warning sent"]);
}

#[test]
fn a_held_warning_starts_no_clock_and_is_withdrawn_once_it_is_untrue() {
    let mut site = with_command("[followup]\nreview = \"all\"");
    let jobs = [idle(1, "ana"), idle(2, "ben")];
    site.passes(16, &jobs);
    assert_eq!(
        (site.mail(), stopped(&site)),
        (vec!["ana warning held".into(), "ben warning held".into()], vec![])
    );

    site.passes(1, &jobs[..1]);
    site.run("review approve --all").exits(0).says("Queued 1 message");
    site.passes(4, &jobs[..1]);
    assert_eq!(stopped(&site), NONE);
    site.passes(1, &jobs[..1]);
    assert_eq!(site.mail(), ["ana warning sent", "ben warning expired", "ana stopped sent"]);
}

#[test]
fn the_command_runs_once_for_jobs_that_stay_idle_and_for_a_few_at_a_time() {
    let mut site = with_command("");
    let wakes_for_a_while =
        Job { cpu: |time| time.clamp(9 * QUARTER, 10 * QUARTER), ..idle(4, "dev") };
    let jobs = [idle("1_2", "ana"), idle(2, "ben"), idle(3, "cy"), wakes_for_a_while];
    site.passes(12, &jobs);
    site.heron.letter("ana").says("still idle 1 h after this message");
    assert_eq!(stopped(&site), NONE);

    site.list(&jobs);
    site.run("watch --dry-run").exits(0).says("the site's command was run");
    assert_eq!(site.passes(1, &jobs), ["1_2 stopped", "2 stopped", "3 already-warned"]);
    site.passes(12, &jobs);
    assert_eq!(stopped(&site), ["1_2,$HOME; ana", "2,$HOME; ben", "3,$HOME; cy"]);
    assert_has(
        &site.heron.site.last_message("cy"),
        "was still idle after our warning of 2024-12-31 02:00",
    );
    assert_eq!(
        site.heron.site.sql("SELECT sequel FROM v_warnings"),
        ["stopped", "stopped", "stopped", "resumed"]
    );
}

#[test]
fn the_command_is_not_run_for_a_warning_that_did_not_announce_it() {
    let mut site = with_command("");
    let with_it = site.heron.site.read("config.toml");
    site.configure("slurm", "");
    site.passes(9, &[idle(1, "ana")]);
    site.heron.letter("ana").says("We have not touched it");
    site.heron.site.write("config.toml", with_it);
    site.passes(9, &[idle(1, "ana")]);
    assert_eq!(stopped(&site), NONE);
}

#[test]
fn a_command_that_fails_is_not_tried_again_and_its_owner_is_not_told_that_it_worked() {
    let mut site = with_command("");
    site.heron.site.script("bin/stop", "echo \"$1\" >> stopped; echo denied >&2; exit 1");
    let jobs = [idle(1, "ana")];
    site.passes(12, &jobs);
    site.pass(&jobs, "").exits(1).says("denied");
    site.passes(2, &jobs);
    assert_eq!((stopped(&site), site.mail()), (vec!["1".into()], vec!["ana warning sent".into()]));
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
fn the_command_spares_gpus_that_we_cannot_see_and_a_job_whose_cores_have_woken() {
    let mut site = with_command("");
    let held = "cpu=8,gres/gpu=4";
    let wakes =
        Job { held, gpu_use: Some((0, 0)), cpu: |time| time.max(9 * QUARTER), ..idle(2, "ben") };
    let jobs = [
        Job { held, ..idle(1, "ana") },
        wakes,
        Job { held, gpu_use: Some((80, 90)), ..busy(3, "cy") },
    ];
    assert_eq!(site.passes(16, &jobs), ["1 already-warned", "2 already-warned"]);
    site.heron.letter("ana").says("We have not touched it");
    assert_eq!(stopped(&site), NONE);
}

#[test]
fn a_job_that_one_listing_misses_is_not_warned_about_or_stopped_twice() {
    let mut site = with_command("");
    let jobs = [idle(1, "ana")];
    site.passes(13, &jobs);
    site.passes(1, &[]);
    site.time += 86_400;
    site.passes(14, &jobs);
    assert_eq!((site.mail().len(), stopped(&site).len()), (2, 1));
    site.heron.site.run("user ana").says("warning #1 (sent)").says("stopped #2 (sent)");
}

#[test]
fn a_command_must_name_the_cluster_where_there_are_several() {
    let site = with_command("[[cluster]]\nname = \"egret\"");
    site.run("watch").exits(2).says("add {cluster}");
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
