//! `hook mail`, and the reports that `send` makes of what it spools.

use crate::support::letter::Letter;
use crate::support::sacct::{self, Jobs, good, roomy};
use crate::support::*;

/// The first job of week 10.
const FIRST: u32 = 10_000_001;
const LIVE: &str = "spool_dir = \"spool\"\n[[cluster]]\nname = \"live\"\nslurm_bin = \"bin\"\n";
const NODES: &str = "NodeName=cpu1 CPUTot=64 RealMemory=262144 ThreadsPerCore=1 Partitions=cpu";
const PARTITIONS: &str = "PartitionName=cpu MaxTime=1-00:00:00 Nodes=cpu1 State=UP";

fn site_with(more: &str, jobs: &[Jobs]) -> Site {
    let site = Site::new(&format!("{LIVE}{TO_FILES}{more}"));
    std::fs::create_dir(site.path("spool")).unwrap();
    site.set_mode("spool", 0o770);
    site.write("records", sacct::log(10, jobs));
    site.script("bin/sacct", "echo \"$*\" >> asked; cat records");
    site.script(
        "bin/scontrol",
        &format!("case \"$*\" in *nodes) echo {NODES};; *partitions) echo {PARTITIONS};; esac"),
    );
    site
}

fn one(jobs: Jobs) -> Jobs {
    Jobs { count: 1, ..jobs }
}

/// So many minutes after the jobs ended.
fn at(minutes: i64) -> String {
    format!("--now 2025-03-06T{:02}:{:02}:30", minutes / 60, minutes % 60)
}

fn call(site: &Site, subject: &str, to: &str, variables: &[(&str, &str)]) {
    let mut hook = site.command(&format!("{} hook mail", at(0)));
    hook.args(["-s", subject, "--", to]).env("SLURM_JOB_USER", "ana");
    hook.envs(variables.iter().map(|(name, value)| (format!("SLURM_{name}"), value)));
    Ran::of(&mut hook).exits(0);
}

fn ends(site: &Site, id: u32, to: &str) {
    let variables = [("JOB_ID", &*id.to_string()), ("JOB_MAIL_TYPE", "Ended")];
    call(site, &format!("Slurm Job_id={id} Ended"), to, &variables);
}

/// Takes the mail that a `send` delivers.
fn send_exiting(site: &Site, minutes: i64, code: i32) -> Vec<Letter> {
    site.run(&format!("send {}", at(minutes))).exits(code);
    let files = site.path("state/mail").read_dir().into_iter().flatten();
    let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    paths.sort();
    let letters = paths.iter().map(|path| Letter::read(path)).collect();
    paths.iter().for_each(|path| std::fs::remove_file(path).unwrap());
    letters
}

fn send(site: &Site, minutes: i64) -> Vec<Letter> {
    send_exiting(site, minutes, 0)
}

#[track_caller]
fn only(mut letters: Vec<Letter>) -> Letter {
    assert_eq!(letters.len(), 1, "{letters:?}");
    let letter = letters.remove(0);
    println!("{}\n\n{}", letter.subject, letter.text);
    assert!(letter.text.split_whitespace().count() <= 140);
    letter
}

fn report_on(jobs: Jobs) -> Letter {
    let site = site_with("", &[one(jobs)]);
    ends(&site, FIRST, "ana");
    only(send(&site, 1))
}

#[test]
fn a_report_has_figures_and_lines_and_is_no_contact() {
    let site = site_with("[followup]\nreview = \"all\"\n", &[roomy("ana")]);
    ends(&site, FIRST, "ana");
    assert!(!site.path("asked").exists() && !site.path("state").exists());

    only(send(&site, 1)).says("10 GiB of 200 GiB").says("#SBATCH --mem=");
    assert!(send(&site, 2).is_empty() && site.contacts().is_empty());
    assert!(site.sql("SELECT user FROM cases").is_empty());
    site.weekly(10, "").exits(0);
    assert_eq!(site.contacts(), ["ana 2025-W10 notice held"]);
}

#[test]
fn a_death_gets_a_figure_that_the_site_allows() {
    let killed = |gib| Jobs { state: "OUT_OF_MEMORY", gib, peak_gib: gib, ..good("ana") };
    report_on(killed(16.0)).says("ran out of memory").says("#SBATCH --mem=32G");
    report_on(killed(200.0)).says("#SBATCH --mem=256G");
    report_on(killed(250.0)).says("no larger request").never_says("#SBATCH");

    let late = Jobs { state: "TIMEOUT", seconds: 54_000, ..good("ana") };
    report_on(late).says("#SBATCH --time=1-00:00:00");
    report_on(Jobs { busy: 0.01, ..late }).says("may have hung").never_says("#SBATCH");
}

#[test]
fn the_exempt_and_those_who_wait_get_figures_alone() {
    let killed = Jobs { state: "OUT_OF_MEMORY", peak_gib: 16.0, ..good("ana") };
    for (jobs, is_exempt) in [(roomy("ana"), true), (killed, true), (roomy("ana"), false)] {
        let site = site_with("", &[jobs]);
        site.run(if is_exempt { "exempt add ana --reason agreed" } else { "note ana hi" }).exits(0);
        let draw = "INSERT INTO draws VALUES ('ana', 'live', 'low-memory', 'ana', '2025-W08', ?, 0.5, 4, 1)";
        site.database().execute(draw, [!is_exempt]).unwrap();
        ends(&site, FIRST, "ana");
        only(send(&site, 1)).says("at its peak").never_says("#SBATCH");
    }
}

#[test]
fn a_record_is_waited_for_and_other_news_is_not() {
    let site = site_with("", &[]);
    ends(&site, FIRST, "ana");
    ends(&site, 7, "ana");
    call(&site, "Slurm Job_id=8 Began", "ana", &[("JOB_ID", "8"), ("JOB_MAIL_TYPE", "Began")]);
    assert_eq!(only(send(&site, 0)).subject, "Slurm Job_id=8 Began");

    site.write("records", sacct::log(10, &[one(good("ana"))]));
    only(send(&site, 9)).says("12 GiB of 16 GiB");
    site.script("bin/sacct", "exit 1");
    assert_eq!(only(send_exiting(&site, 10, 1)).subject, "Slurm Job_id=7 Ended");
}

#[test]
fn forget_takes_a_persons_mail_out_of_the_spool() {
    let site = site_with("", &[roomy("ana")]);
    site.run("note ana hi").exits(0);
    ends(&site, FIRST, "lab@example.org");
    call(&site, "Slurm Job_id=8 Began", "ben", &[("JOB_USER", "ben"), ("JOB_MAIL_TYPE", "Began")]);
    site.run("forget ana").exits(0);
    assert_eq!(only(send(&site, 1)).to, "ben");
}

#[test]
fn another_persons_job_of_that_number_is_not_shown() {
    let site = site_with("", &[one(good("ben"))]);
    ends(&site, FIRST, "ana");
    only(send(&site, 10)).never_says("GiB");
}

#[test]
fn an_array_gets_one_mail_however_slurm_tells_of_it() {
    let site = site_with("", &[]);
    let killed = Jobs { state: "OUT_OF_MEMORY", peak_gib: 16.0, ..one(good("ana")) };
    let log = sacct::log(10, &[Jobs { count: 5, ..good("ana") }, killed]);
    let unstarted = "77_[7-9]|ana|physics|cpu|normal|CANCELLED by 1|1741219000|None|1741219200|0|900|1|None assigned||8||00:00:00|||sim\n";
    site.write("records", log.replace("\n1000000", "\n77_") + unstarted);
    let task = |subject, index| {
        let variables =
            [("ARRAY_JOB_ID", "77"), ("ARRAY_TASK_ID", index), ("JOB_MAIL_TYPE", "Failed")];
        call(&site, subject, "ana", &variables);
    };

    task("Slurm Array Summary Job_id=77_* (77) Name=sim Failed", "3");
    only(send(&site, 1))
        .says("5 completed and 1 out of memory. Others never")
        .says("1 task (77_6) ran out")
        .says("--mem=32G");
    ["1", "2", "3", "4", "5"].into_iter().for_each(|index| task("Slurm Array Task", index));
    only(send(&site, 2)).says("these 5 tasks");
}

#[test]
fn a_flood_gets_one_summary_and_a_trickle_is_slowed() {
    let failed = Jobs { state: "FAILED", ..one(good("ana")) };
    let site = site_with("", &[Jobs { count: 19, ..good("ana") }, failed]);
    (FIRST..FIRST + 20).for_each(|id| ends(&site, id, "ana"));
    only(send(&site, 1)).says("19 completed and 1 failed").says("10000020").says("12 more jobs");
    assert_eq!(site.read("asked").lines().count(), 1);

    let begins = |minute| {
        call(&site, "Began", "ana", &[]);
        send(&site, minute).len()
    };
    assert_eq!(Vec::from_iter((2..14).map(begins)), [1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0]);
    only(send(&site, 25)).says("a lot of mail");
}

#[test]
fn files_that_a_crash_left_are_not_mailed_again() {
    let site = site_with("", &[good("ana")]);
    (FIRST..FIRST + 5).for_each(|id| ends(&site, id, "ana"));
    let files = site.path("spool").read_dir().unwrap().map(|file| file.unwrap().path());
    let kept: Vec<_> = files.map(|path| (std::fs::read(&path).unwrap(), path)).collect();
    only(send(&site, 1));

    for (bytes, path) in &kept {
        std::fs::write(path, bytes).unwrap();
        assert!(send(&site, 2).is_empty());
    }
    kept.iter().for_each(|(bytes, path)| std::fs::write(path, bytes).unwrap());
    ends(&site, FIRST + 5, "ana");
    only(send(&site, 3)).says("Job 10000006");
    assert_eq!(site.path("spool").read_dir().unwrap().count(), 0);
}

#[test]
fn recipients_and_subjects_are_only_text() {
    let site = site_with("", &[]);
    let added = "\r\nBcc: other@example.org";
    call(&site, &format!("-a{added}"), "ana, lab@example.org,ana@example.org,--help", &[]);
    call(&site, "b", &format!("lab@example.org{added}"), &[]);
    call(&site, "c", "--config=none", &[]);
    let letters = send(&site, 1);
    assert_eq!(Vec::from_iter(letters.iter().map(|letter| &letter.to)), ["ana", "lab"]);
    assert_eq!(letters[0].subject, "-a  Bcc: other@example.org");
    assert_eq!(site.path("spool").read_dir().unwrap().count(), 0);
}

#[test]
fn a_rehearsal_reaches_no_user_and_the_language_is_the_owners() {
    let more = "redirect_to = \"me@example.org\"\naddress_file = \"people.csv\"\n";
    let site = site_with(more, &[one(good("ana"))]);
    site.write("people.csv", "user,email,language\nana,ana@example.org,de\n");
    ends(&site, FIRST, "ana,lab@example.org");
    let letters = send(&site, 1);
    assert_eq!(letters.len(), 2);
    assert!(letters.iter().all(|letter| letter.to == "me" && letter.language == "de"));
    for language in ["en", "de", "fr"] {
        site.run(&format!("preview job-end --language {language}")).exits(0).says("--mem");
    }
}

#[test]
fn a_damaged_file_blocks_nothing_and_an_open_spool_is_refused() {
    let site = site_with("", &[]);
    assert!(send(&site, 0).is_empty() && !site.path("state").exists());
    site.write("spool/0.json", "{\"at\":");
    call(&site, "Began", "ana", &[]);
    only(send_exiting(&site, 1, 1));
    assert!(send(&site, 2).is_empty() && !site.path("asked").exists());
    site.run("check").says("closed to other users");

    site.set_mode("spool", 0o777);
    call(&site, "Began", "ana", &[]);
    assert!(send_exiting(&site, 3, 1).is_empty());
    site.run("check").exits(1).says("chmod");
}
