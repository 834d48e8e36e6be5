//! The site's own command, which runs only after a warning that a person got, and with no doubt left.

mod histories;

use crate::support::relay::Relay;
use crate::support::running::{Job, QUARTER, Watched, busy, idle};
use crate::support::*;

const NONE: [&str; 0] = [];

fn with_command(more: &str) -> (Watched, Relay) {
    let command = "command = [\"bin/stop\", \"{id}\", \"$HOME; {user}\"]\ncommand_after = \"1h\"";
    let site = Watched::new("slurm", &format!("{more}\n[watch]\nmax_commands = 2\n{command}"));
    site.heron.site.script("bin/stop", "echo \"$1,$2\" >> stopped");
    site.heron.site.write("stopped", "");

    let relay = Relay::start();
    let smtp = format!("\"smtp\"\nhost = \"127.0.0.1\"\nport = {}\ntls = \"none\"", relay.port);
    reword(&site, "\"files\"", &smtp);
    (site, relay)
}

fn reword(site: &Watched, old: &str, new: &str) {
    let site = &site.heron.site;
    site.write("config.toml", site.read("config.toml").replace(old, new));
}

fn stopped(site: &Watched) -> Vec<String> {
    site.heron.site.read("stopped").lines().map(str::to_owned).collect()
}

#[test]
fn a_dry_run_and_a_rehearsal_use_nothing_up() {
    let (mut site, relay) = with_command("redirect_to = \"me@example.org\"");
    let jobs = [idle(1, "ana")];
    site.passes(8, &jobs);
    site.pass(&jobs, "--dry-run").exits(0).says("scancel 1");
    assert_eq!(relay.recipients(), NONE);
    site.passes(8, &jobs);
    assert_eq!(relay.recipients(), ["me"]);
    assert_eq!(stopped(&site), NONE);

    site.configure("slurm", "");
    assert_eq!(site.passes(1, &jobs), ["1 warned"]);
    assert_eq!(site.mail(), ["ana warning sent"]);
}

#[test]
fn a_held_warning_starts_no_clock_and_is_withdrawn_once_it_is_untrue() {
    let (mut site, _relay) = with_command("[followup]\nreview = \"all\"");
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
    let (mut site, _relay) = with_command("");
    let wakes_for_a_while =
        Job { cpu: |time| time.clamp(9 * QUARTER, 10 * QUARTER), ..idle(4, "dev") };
    let jobs = [idle("1_2", "ana"), idle(2, "ben"), idle(3, "cy"), wakes_for_a_while];
    site.passes(12, &jobs);
    assert_has(&site.heron.site.last_message("ana"), "still idle 1 h after this message");
    assert_eq!(stopped(&site), NONE);

    site.list(&jobs);
    site.run("watch --dry-run").exits(0).says("the site's command was run");
    assert_eq!(site.passes(1, &jobs), ["1_2 stopped", "2 stopped", "3 already-warned"]);
    site.passes(12, &jobs);
    assert_eq!(stopped(&site), ["1_2,$HOME; ana", "2,$HOME; ben", "3,$HOME; cy"]);
    assert_has(
        &site.heron.site.last_message("cy"),
        "was still idle after our warning of 31 December 2024, 02:00",
    );
    assert_eq!(
        site.heron.site.sql("SELECT sequel FROM v_warnings"),
        ["command-failed", "command-failed", "command-failed", "resumed"],
        "they ran on"
    );
}

#[test]
fn the_command_is_not_run_for_a_warning_that_did_not_announce_it() {
    let (mut site, _relay) = with_command("");
    let with_it = site.heron.site.read("config.toml");
    site.configure("slurm", "");
    site.passes(9, &[idle(1, "ana")]);
    assert_has(&site.heron.site.last_message("ana"), "We have not touched it");
    site.heron.site.write("config.toml", with_it);
    site.passes(9, &[idle(1, "ana")]);
    assert_eq!(stopped(&site), NONE);
}

#[test]
fn a_command_that_fails_is_not_tried_again_and_its_owner_is_not_told_that_it_worked() {
    let (mut site, _relay) = with_command("");
    site.heron.site.script("bin/stop", "echo \"$1\" >> stopped; echo denied >&2; exit 1");
    let jobs = [idle(1, "ana")];
    site.passes(12, &jobs);
    site.pass(&jobs, "").exits(1).says("denied");
    site.passes(2, &jobs);
    assert_eq!((stopped(&site), site.mail()), (vec!["1".into()], vec!["ana warning sent".into()]));
}

#[test]
fn the_command_spares_gpus_that_we_cannot_see_and_a_job_whose_cores_have_woken() {
    let (mut site, _relay) = with_command("");
    let held = "cpu=8,gres/gpu=4";
    let wakes =
        Job { held, gpu_use: Some((0, 0)), cpu: |time| time.max(9 * QUARTER), ..idle(2, "ben") };
    let jobs = [
        Job { held, ..idle(1, "ana") },
        wakes,
        Job { held, gpu_use: Some((80, 90)), ..busy(3, "cy") },
    ];
    assert_eq!(site.passes(16, &jobs), ["1 already-warned", "2 already-warned"]);
    assert_has(&site.heron.site.last_message("ana"), "We have not touched it");
    assert_eq!(stopped(&site), NONE);
}

#[test]
fn a_job_that_one_listing_misses_is_not_warned_about_or_stopped_twice() {
    let (mut site, _relay) = with_command("");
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
    let (site, _) = with_command("[[cluster]]\nname = \"egret\"");
    site.run("watch").exits(2).says("add {cluster}");
}

#[test]
fn the_subjects_give_the_deadline_and_say_that_the_job_was_stopped() {
    let (mut site, _relay) = with_command("");
    site.passes(9, &[idle(1, "ana")]);
    let warning = site.heron.site.last_message("ana");
    assert_has(
        &warning,
        "sim: job 1 on heron looks idle, and may be stopped after 31 December 2024, 03:00",
    );
    assert_has(&warning, "scontrol update JobId=1 Comment=jobaudit:keep");
    site.passes(4, &[idle(1, "ana")]);
    assert_has(&site.heron.site.last_message("ana"), "sim: idle job 1 on heron was stopped");
}

#[test]
fn a_warning_that_went_to_a_file_allows_nothing() {
    let (mut site, _relay) = with_command("");
    let with_a_relay = site.heron.site.read("config.toml");
    site.configure("slurm", &with_a_relay[with_a_relay.find("[watch]").unwrap()..]);
    site.passes(9, &[idle(1, "ana")]);
    site.heron.site.write("config.toml", with_a_relay);
    assert_eq!(site.passes(9, &[idle(1, "ana")]), ["1 already-warned"]);
}

#[test]
fn a_job_that_computes_or_reads_beside_idle_gpus_is_asked_about_and_never_stopped() {
    let (mut site, _relay) = with_command("");
    let waits =
        |id, user| Job { held: "cpu=16,gres/gpu=4", gpu_use: Some((0, 0)), ..idle(id, user) };
    let jobs = [
        Job { cpu: |time| 14 * time, ..waits(1, "ana") },
        Job { read: |time| time << 20, ..waits(2, "ben") },
        Job { gpu_use: Some((80, 90)), ..waits(3, "cy") },
    ];
    assert_eq!(site.passes(20, &jobs), ["1 already-warned", "2 already-warned"]);
    assert_eq!(stopped(&site), NONE);
}

#[test]
fn no_job_is_stopped_whose_gpus_were_not_truly_read() {
    let (mut site, _relay) = with_command("");
    let jobs = [
        Job { held: "cpu=64,gres/shard=4", ..idle(1, "ana") },
        // Nothing shows that such GPUs report.
        Job { held: "cpu=16,gres/gpu=4", gpu_use: Some((0, 0)), ..idle(2, "ben") },
    ];
    assert_eq!(site.passes(20, &jobs), ["1 already-warned", "2 already-warned"]);
    assert_eq!(stopped(&site), NONE);
}

#[test]
fn a_listing_that_misses_a_warned_job_only_starts_its_time_again() {
    let (mut site, _relay) = with_command("");
    let jobs = [idle(1, "ana")];
    site.passes(10, &jobs);
    site.passes(1, &[]);
    site.passes(8, &jobs);
    assert_eq!(stopped(&site), NONE);
    assert_eq!(site.passes(1, &jobs), ["1 stopped"]);
    // The stand-in ends nothing.
    site.pass(&jobs, "").exits(0).says("it succeeded, and the job runs on");
}

#[test]
fn a_job_that_is_marked_is_left_alone_and_shown_to_administrators() {
    let (mut site, _relay) = with_command("");
    site.passes(9, &[idle(1, "ana")]);
    let jobs = [
        Job { comment: "mine\njobaudit:keep please", ..idle(1, "ana") },
        Job { name: "fit.jobaudit-keep", ..idle(2, "ben") },
    ];
    assert_eq!(site.passes(12, &jobs), ["1 kept", "2 kept"]);
    assert_eq!((site.mail(), stopped(&site)), (vec!["ana warning sent".into()], vec![]));

    site.heron.play(&[]);
    let digest = site
        .heron
        .site
        .sql("SELECT text FROM bodies JOIN messages ON id = message WHERE kind = 'digest'");
    assert_has(&digest[0], "jobaudit:keep: 1 on heron and 2 on heron");
}

#[test]
fn after_a_kill_administrators_hear_of_the_doubt_and_the_owner_of_no_stop() {
    let (mut site, relay) = with_command("");
    site.heron.site.script("bin/stop", "echo $1 >> stopped; kill -9 $PPID");
    let jobs = [idle(1, "ana")];
    site.passes(12, &jobs);
    assert_eq!(site.pass(&jobs, "").code, None);
    site.pass(&jobs, "").exits(1).says("may or may not have run. The job runs on");
    site.passes(8, &jobs);
    assert_eq!(
        (stopped(&site), relay.recipients()),
        (vec!["1".into()], vec!["admins".into(), "ana".into()])
    );
}

/// It takes root to make the two owners differ.
#[test]
fn the_marks_of_a_stop_belong_to_the_owner_of_the_state() {
    use std::os::unix::fs::{MetadataExt, chown};
    let (mut site, _relay) = with_command("");
    let jobs = [idle(1, "ana")];
    site.passes(12, &jobs);
    let state = site.heron.site.path("state");
    if nix::unistd::geteuid().is_root() {
        chown(&state, Some(65_534), Some(65_534)).unwrap();
    }
    assert_eq!(site.passes(1, &jobs), ["1 stopped"]);
    let [state, marks] =
        [state.clone(), state.join("stopped")].map(|it| it.metadata().unwrap().uid());
    assert_eq!(marks, state);
}

#[test]
fn a_restored_backup_does_not_bring_the_command_again() {
    let (mut site, _relay) = with_command("");
    let jobs = [idle(1, "ana")];
    site.passes(12, &jobs);
    site.run("backup copy.db").exits(0);
    assert_eq!(site.passes(1, &jobs), ["1 stopped"]);
    std::fs::rename(site.heron.site.path("copy.db"), site.heron.site.path("state/jobaudit.db"))
        .unwrap();
    site.pass(&jobs, "").exits(1).says("before the database was restored");
    site.passes(8, &jobs);
    assert_eq!(stopped(&site).len(), 1);
}
