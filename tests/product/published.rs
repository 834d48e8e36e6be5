//! What is published reaches its owner without the records, and a submission gets its hint.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use crate::support::cluster::Cluster;
use crate::support::work::{Work, honest, roomy};
use crate::support::*;

const NOW: &str = "--now 2025-01-07";
const ROOMY: &str = r#"{"job-name":"relax","cpus-per-task":"3","mem":"160G","time":"09:00:00","argv":["\/home\/a b\/job.sh"]}"#;

/// Only someone with an account is published.
fn login() -> String {
    nix::unistd::User::from_uid(nix::unistd::getuid()).unwrap().unwrap().name
}

fn published(works: &[Work]) -> Cluster {
    let mut heron = Cluster::new("");
    heron.configure("publish_dir = \"out\"\n", "", "");
    heron.play(works);
    heron
}

fn hook(site: &Site, words: &str, hints: &str, input: &str) -> String {
    let mut command = site.command(&format!("hook {words}"));
    command
        .env("JOBAUDIT_HINTS", hints)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let done = child.wait_with_output().unwrap();
    assert!(done.status.success() && done.stderr.is_empty(), "{done:?}");
    String::from_utf8(done.stdout).unwrap()
}

fn hint(site: &Site, input: &str) -> String {
    hook(site, &format!("submit {NOW}"), "always", input)
}

#[test]
fn me_job_and_fix_answer_without_the_records() {
    let heron = published(&[roomy(&login()), roomy("nobody-at-all").named("secret")]);
    let site = &heron.site;
    std::fs::remove_dir_all(site.path("logs")).unwrap();

    site.run(&format!("me {NOW}")).exits(0).says("As of 6 January 2025").says("#SBATCH --mem=40G");
    site.run(&format!("job 1000003 {NOW}")).exits(0).says("--mem=40G").says("9 GiB of 160 GiB");
    site.run(&format!("job {NOW}")).exits(0).says("--mem=40G");
    site.write("relax", "#!/bin/sh\n#SBATCH -c 3 --mem=160G\n./relax\n");
    site.run(&format!("fix relax --write {NOW}")).exits(0);
    assert_has(&site.read("relax"), "--mem=40G");

    let mut files =
        Vec::from_iter(site.path("out").read_dir().unwrap().map(|it| it.unwrap().file_name()));
    files.sort();
    let mut wanted =
        [format!("{}.answers", login()), format!("{}.hints", login()), "site.json".into()];
    wanted.sort();
    assert_eq!(files, wanted.map(std::ffi::OsString::from));
    assert_eq!(site.path("out").metadata().unwrap().permissions().mode() & 0o777, 0o711);
}

#[test]
fn an_answer_stands_until_its_script_runs_again_or_is_forgotten() {
    let (user, answers) = (login(), format!("out/{}.answers", login()));
    let mut heron = published(&[roomy(&user)]);
    heron.repeat(3, &[honest(&user).named("other")]);
    assert_has(&hook(&heron.site, "submit --now 2025-01-28", "always", ROOMY), "--mem=40G");

    heron.play(&[roomy(&user).peak(150.0)]);
    assert_eq!(hook(&heron.site, "submit --now 2025-02-04", "always", ROOMY), "");

    assert!(heron.site.path(&answers).exists());
    heron.site.run(&format!("forget {user}")).exits(0);
    assert!(!heron.site.path(&answers).exists());
}

#[test]
fn a_wasteful_submission_gets_three_lines_and_no_other_gets_any() {
    let heron = published(&[roomy(&login())]);
    let site = &heron.site;
    assert_eq!(
        hint(site, ROOMY),
        "\"relax\" peaked at 9 GiB of its 160 GiB of memory.\nWe suggest: --mem=40G\n\
         To change the script: jobaudit fix --write '/home/a b/job.sh'\n"
    );

    let step = ROOMY.replace("\"time\"", "\"jobid\"");
    for input in [&ROOMY.replace("160G", "40G"), &ROOMY.replace("relax", "new"), &step, "", "[1]"] {
        assert_eq!(hint(site, input), "", "{input}");
    }
    for (now, hints) in [("2025-01-07", "off"), ("2025-01-07", ""), ("2025-01-15", "always")] {
        assert_eq!(hook(site, &format!("submit --now {now}"), hints, ROOMY), "");
    }

    site.run(&format!("exempt add {} --reason agreed {NOW}", login())).exits(0);
    site.run(&format!("publish {NOW}")).exits(0).says("1 person");
    assert_eq!(hint(site, ROOMY), "");
}

#[test]
fn a_file_system_that_hangs_does_not_hold_a_submission() {
    let heron = published(&[roomy(&login())]);
    let hints = heron.site.path(&format!("out/{}.hints", login()));
    std::fs::remove_file(&hints).unwrap();
    nix::unistd::mkfifo(&hints, nix::sys::stat::Mode::S_IRWXU).unwrap();
    assert_eq!(hint(&heron.site, ROOMY), "");
}

#[test]
fn the_jsv_accepts_every_job_even_with_broken_settings() {
    let site = Site::new("publish_dir = ");
    let job = "START\nPARAM N relax\nPARAM l_hard h_vmem=4G\nBEGIN\n";
    let answers = hook(&site, "jsv", "always", &format!("{job}{job}QUIT\n"));
    assert_eq!(answers, "STARTED\nRESULT STATE ACCEPT\n".repeat(2));
}
