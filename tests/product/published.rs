//! What is published reaches its owner without the records, and a submission gets its hint.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use crate::support::cluster::Cluster;
use crate::support::work::{Work, honest, roomy, work};
use crate::support::*;

const NOW: &str = "--now 2025-01-07";
const ROOMY: &str = r#"{"job-name":"relax","cpus-per-task":"3","mem":"160G","time":"09:00:00","argv":["\/home\/a b\/job.sh"]}"#;

/// Only someone with an account is published.
pub fn login() -> String {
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
    site.run(&format!("me --html - --from 2025-01-01 --to 2025-01-08 {NOW}")).exits(0).says("40G");
    Ran::of(site.command(&format!("job {NOW}")).env("PBS_JOBID", "7.server")).exits(0);

    site.write("relax", "#!/bin/sh\n#SBATCH -J relax_07 -c 3 --mem=160G\n./relax\n");
    site.run("fix relax --write --now 2025-02-01").exits(1).says("over eight days old");
    site.run(&format!("fix relax --write {NOW}")).exits(0).says("your jobs up to 2025-01-06");
    assert_has(&site.read("relax"), "--mem=40G");

    let mut files =
        Vec::from_iter(site.path("out").read_dir().unwrap().map(|it| it.unwrap().file_name()));
    files.sort();
    let mut wanted = [format!("{}.own", login()), "listings".into(), "site".into()];
    wanted.sort();
    assert_eq!(files, wanted.map(std::ffi::OsString::from));
    assert_eq!(site.path("out").metadata().unwrap().permissions().mode() & 0o777, 0o711);
}

#[test]
fn a_listing_that_cannot_be_read_does_not_hide_someones_jobs() {
    let heron = published(&[roomy(&login())]);
    heron.site.run(&format!("me --nodes gone {NOW}")).exits(1).says("gone");
    heron.configure("publish_dir = \"out\"\n", "nodes = \"gone\"", "");
    heron.site.run(&format!("me --week last {NOW}")).exits(0).says("--mem=40G").says("published");
}

#[test]
fn job_says_what_the_published_jobs_leave_out() {
    let user = login();
    let mut heron = published(&[roomy(&user)]);
    heron.repeat(2, &[]).play(&[honest(&user).named("relax")]);
    std::fs::rename(heron.site.path("logs"), heron.site.path("closed")).unwrap();
    heron.site.run("job 1000003 --now 2025-01-28").exits(0).says("since moved on");

    let heron = published(&[honest(&user).array(1..=130)]);
    let array = heron.site.json("jobs").into_iter().find(|job| job["user"] == user).unwrap();
    let array = array["id"].as_str().unwrap().split('_').next().unwrap();
    std::fs::remove_dir_all(heron.site.path("logs")).unwrap();
    heron.site.run(&format!("job {array} {NOW}")).exits(0).says("may be missing");
}

#[test]
fn an_answer_stands_until_its_script_runs_again_or_is_forgotten() {
    let (user, answers) = (login(), format!("out/{}.own/answers", login()));
    let mut heron = published(&[roomy(&user)]);
    heron.repeat(3, &[honest(&user).named("other")]);
    assert_has(&hook(&heron.site, "submit --now 2025-01-28", "always", ROOMY), "--mem=40G");

    heron.play(&[roomy(&user).peak(150.0)]);
    assert_eq!(hook(&heron.site, "submit --now 2025-02-04", "always", ROOMY), "");

    assert!(heron.site.path(&answers).exists());
    heron.site.run(&format!("forget {user} --now 2025-02-04")).exits(0);
    assert!(!heron.site.path(&answers).exists());
    heron.site.run("publish --now 2025-02-05").exits(0);
    assert!(!heron.site.path(&answers).exists());
    heron.play(&[roomy(&user)]);
    assert!(heron.site.path(&answers).exists());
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

    let on = |cluster| ROOMY.replacen('{', &format!("{{\"clusters\":\"{cluster}\","), 1);
    assert!(hint(site, &on("other")).is_empty() && !hint(site, &on("heron")).is_empty());
    assert!(!hint(site, &ROOMY.replace(r"\/home\/a b\/job.sh", "/bin/sh")).contains("fix"));

    site.run(&format!("exempt add --job-name relax_2 --reason agreed {NOW}")).exits(0);
    site.run(&format!("publish {NOW}")).exits(0);
    assert!(
        hint(site, &ROOMY.replace("relax", "relax_2")).is_empty() && !hint(site, ROOMY).is_empty()
    );
    site.run(&format!("exempt add {} --reason agreed {NOW}", login())).exits(0);
    site.run(&format!("publish {NOW}")).exits(0).says("1 person");
    assert_eq!(hint(site, ROOMY), "");
}

#[test]
fn the_hint_and_fix_agree_on_a_script_with_another_time_limit() {
    let (user, cores) = (login(), "-c 48 --mem=8G --time=09:00:00");
    let heron = published(&[roomy(&user), work(&user, cores).busy(6.0).peak(5.0).named("wide")]);
    let site = &heron.site;
    std::fs::remove_dir_all(site.path("logs")).unwrap();

    for (name, cores, memory, time, is_cut) in [
        ("relax", 3, "160G", "04:00:00", true),
        ("relax", 3, "160G", "20:00:00", true),
        ("wide", 48, "8G", "09:00:00", true),
        ("wide", 48, "8G", "04:00:00", false),
    ] {
        let options = serde_json::json!({
            "cpus-per-task": cores.to_string(), "mem": memory, "time": time, "argv": [name],
        });
        assert_eq!(hint(site, &options.to_string()).contains("jobaudit fix"), is_cut, "{options}");
        site.write(
            name,
            format!("#!/bin/sh\n#SBATCH -c {cores} --mem={memory} -t {time}\n./run\n"),
        );
        site.run(&format!("fix {name} --write {NOW}")).exits(if is_cut { 0 } else { 1 });
    }
}

#[test]
fn someone_drawn_to_wait_gets_no_hint_until_the_wait_is_over_and_can_still_ask() {
    let user = login();
    let mut heron = published(&[honest(&user).named("other")]);
    let draw = "INSERT INTO draws VALUES (?1, 'heron', 'low-memory', ?1, '2025-W01', 1, 0.5, 2, 1)";
    heron.site.database().execute(draw, [&user]).unwrap();

    heron.play(&[roomy(&user)]);
    assert_eq!(hook(&heron.site, "submit --now 2025-01-14", "always", ROOMY), "");
    heron.site.run("me --now 2025-01-14").exits(0).says("--mem=");
    heron.play(&[roomy(&user)]);
    assert_has(&hook(&heron.site, "submit --now 2025-01-21", "always", ROOMY), "--mem=");
}

#[test]
fn a_peak_that_only_the_first_publishing_read_is_not_forgotten() {
    let (user, mut heron) = (login(), Cluster::new(""));
    heron.configure("publish_dir = \"out\"\n", "", "");
    for works in [roomy(&user).peak(150.0), roomy(&user), roomy(&user), roomy(&user)] {
        heron.site.write(&format!("logs/week{}", heron.week), heron.next_log(&[works]));
        heron.week += 1;
    }
    for now in ["--now 2025-01-28", "--now 2025-01-29"] {
        heron.site.run(&format!("publish {now}")).exits(0);
        assert_eq!(hook(&heron.site, &format!("submit {now}"), "always", ROOMY), "");
        assert!(!heron.site.run(&format!("me {now}")).exits(0).out.contains("--mem="));
    }
}

#[test]
fn a_pipeline_is_fixed_without_the_records() {
    let step = |name| crate::launchers::process(name).by(&login());
    let mut heron = published(&[step("TRIM")]);
    heron.repeat(3, &[step("SORT")]);
    let site = &heron.site;
    std::fs::remove_dir_all(site.path("logs")).unwrap();

    site.write("nextflow.config", "");
    site.run("fix nextflow.config --write --now 2025-01-28").exits(0);
    for words in ["'TRIM'", "'SORT'", "cpus = 1"] {
        assert_has(&site.read("nextflow.config"), words);
    }
    site.run("fix nextflow.config --job 1 --now 2025-01-28").exits(1).says("check the id");
}

#[test]
fn a_file_system_that_hangs_does_not_hold_a_submission() {
    let heron = published(&[roomy(&login())]);
    let hints = heron.site.path(&format!("out/{}.own/hints", login()));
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

    site.write("jobs", format!("{job}{job}QUIT\n"));
    site.script("jsv", include_str!("../../config/gridengine/jsv"));
    for program in ["/bin/false", "/not/there", env!("CARGO_BIN_EXE_jobaudit")] {
        let mut jsv = std::process::Command::new(site.path("jsv"));
        jsv.env("JOBAUDIT_PROGRAM", program).env("JOBAUDIT_CONFIG", "");
        let jobs = std::fs::File::open(site.path("jobs")).unwrap();
        assert_eq!(Ran::of(jsv.stdin(jobs)).exits(0).out, answers);
    }
}
