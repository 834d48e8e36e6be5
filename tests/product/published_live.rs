//! On a live Slurm, what is published spares the scheduler most questions. `init` and `check` read its settings.

use crate::published::login;
use crate::support::sacct::{self, Jobs, roomy};
use crate::support::*;

const LIVE: &str = "publish_dir = \"out\"\nspool_dir = \"spool\"\n\
    [[cluster]]\nname = \"live\"\nslurm_bin = \"bin\"\n";
const NOW: &str = "--now 2025-03-11T12:00:00";

/// Each of Slurm's commands notes its call in `calls`, and prints the file that it is asked for.
fn live() -> Site {
    let site = Site::new(&format!("{LIVE}{TO_FILES}"));
    site.set_mode("", 0o755);
    site.write("records", sacct::log(10, &[roomy(&login())]));
    site.write("nodes", "NodeName=cpu1 CPUTot=64 RealMemory=262144 Partitions=cpu");
    site.write("partitions", "PartitionName=cpu MaxTime=1-00:00:00 Nodes=cpu1 State=UP");
    site.write("config", "ClusterName = live\nSLURM_CONF = etc/slurm.conf\n");
    let associations = "Cluster|Account|User|Partition|MaxWall\nlive|lab|quokka||01:00:00\n";
    site.write("assoc", associations);
    for (name, body) in [
        ("sacct", "cat records"),
        ("sstat", "cat steps"),
        ("squeue", ""),
        ("sacctmgr", "case \"$*\" in *assoc*) cat assoc;; esac"),
        ("scontrol", "for word; do [ ! -f \"./$word\" ] || cat \"./$word\"; done"),
    ] {
        site.script(&format!("bin/{name}"), &format!("echo \"{name} $*\" >> calls\n{body}"));
    }
    site
}

/// What it prints, and the commands that it started.
fn asking(site: &Site, words: &str) -> (String, Vec<String>) {
    site.write("calls", "");
    let out = site.run(&format!("{words} {NOW}")).exits(0).out;
    let calls = site.read("calls");
    (out, calls.lines().map(|call| call.split(' ').next().unwrap().to_owned()).collect())
}

fn memory_in(text: &str) -> Option<&str> {
    text.split_whitespace().find(|word| word.starts_with("--mem="))
}

#[test]
fn job_asks_once_and_gives_the_answer_of_the_whole_records() {
    let site = live();
    let (unaided, calls) = asking(&site, "job 10000001");
    assert!(memory_in(&unaided).is_some() && calls.len() > 10);

    asking(&site, "publish");
    let listings = std::fs::read(site.path("out/listings")).unwrap();
    let listings = String::from_utf8_lossy(&listings);
    assert!(listings.contains("cpu1") && !listings.contains("quokka"));
    assert_eq!(asking(&site, "job 10000001"), (unaided, vec!["sacct".to_owned()]));
    assert_eq!(asking(&site, "me").1, ["sacct"]);

    let user = login();
    let grown = sacct::log(11, &[Jobs { peak_gib: 190.0, count: 1, ..roomy(&user) }]);
    site.write("records", site.read("records") + grown.split_once('\n').unwrap().1);
    let later = site.run("job 10000001 --now 2025-03-14").exits(0).out;
    assert_eq!(memory_in(&later), None, "{later}");
}

#[test]
fn a_site_that_limits_the_span_of_a_question_is_asked_week_by_week() {
    let site = live();
    asking(&site, "publish");
    let expected = asking(&site, "job 10000001").0;
    let refusal = "*',R '*) echo 'sacct: error: Too wide of a date range in query' >&2; exit 1";
    site.script("bin/sacct", &format!("case \"$*\" in {refusal};; *) cat records;; esac"));
    assert_eq!(asking(&site, "job 10000001").0, expected);
}

#[test]
fn a_running_job_gets_the_published_answer_while_it_fits_in_that() {
    let site = live();
    asking(&site, "publish");
    let advised = asking(&site, "job 10000001").0;

    let log = site.read("records");
    let head = Vec::from_iter(log.lines().next().unwrap().split('|'));
    let mut row = Vec::from_iter(log.lines().nth(1).unwrap().split('|'));
    for (column, value) in [("State", "RUNNING"), ("End", "Unknown")] {
        row[head.iter().position(|name| *name == column).unwrap()] = value;
    }
    site.write("records", format!("{}\n{}\n", head.join("|"), row.join("|")));
    std::fs::remove_dir_all(site.path("state")).unwrap();

    for (gib, advice) in [(5, memory_in(&advised)), (150, None)] {
        let usage = format!("cpu=10:00:00,mem={}", gib * GIB);
        site.write("steps", format!("1|{usage}|{usage}\n"));
        let (out, calls) = asking(&site, "job 10000001");
        assert_eq!((memory_in(&out), calls), (advice, vec!["sacct".into(), "sstat".into()]));
    }
}

#[test]
fn a_report_gives_no_cut_that_an_earlier_report_saw_outgrown() {
    let (site, user) = (live(), login());
    std::fs::create_dir(site.path("spool")).unwrap();
    site.set_mode("spool", 0o770);
    asking(&site, "publish");
    let one = |peak_gib| Jobs { peak_gib, count: 1, ..roomy(&user) };
    site.write("records", sacct::log(11, &[one(10.0), one(190.0), one(10.0)]));

    for (number, has_a_cut) in [(1, true), (2, false), (3, false)] {
        let mut hook = site.command("--now 2025-03-13 hook mail -s Ended ana");
        hook.env("SLURM_JOB_USER", &user).env("SLURM_JOB_MAIL_TYPE", "Ended");
        Ran::of(hook.env("SLURM_JOB_ID", format!("1100000{number}"))).exits(0);
        site.run("send --now 2025-03-13T00:01").exits(0);
        let report = site.run(&format!("contacts --show {number}")).exits(0).says("at its peak");
        assert_eq!(memory_in(&report.out).is_some(), has_a_cut, "{}", report.out);
    }
}

#[test]
fn init_takes_what_slurm_knows() {
    let site = live();
    site.write("config", "ClusterName = tiger\nMailDomain = example.org\nSlurmUser = batch(99)\n");
    site.write("new.toml", include_str!("../../config/config.toml"));
    let path = format!("{}:/usr/bin:/bin", site.path("bin").display());
    Ran::of(site.command("init new.toml").env("PATH", path)).exits(0);

    let programs = format!("\nslurm_bin = \"{}\"", site.path("bin").display());
    for words in ["\nname = \"tiger\"", "\ndomain = \"example.org\"", "-o batch -g", &programs] {
        assert!(site.read("new.toml").contains(words), "{words}");
    }
    site.run("init new.toml").exits(2).says("--force");
}

#[test]
fn check_finds_what_keeps_a_hint_or_a_report_from_its_reader() {
    let site = live();
    let check = |now: &str| site.run(&format!("check --now {now}"));
    let add = |line: &str| site.write("config", site.read("config") + line);
    check("2025-03-07").exits(0).says("nothing is published yet").says("it is off");

    let filter = include_str!("../../config/slurm/cli_filter.lua");
    site.write("etc/cli_filter.lua", filter.replace("pcall", "call"));
    check("2025-03-07").exits(1).says("CliFilterPlugins=lua");
    add("CliFilterPlugins = lua\n");
    check("2025-03-07").exits(1).says("not inside pcall");
    site.write("etc/cli_filter.lua", filter);

    site.script("mailprog", "exec jobaudit hook mail \"$@\"");
    add(&format!("MailProg = mailprog\nSlurmUser = {}(1)\n", login()));
    check("2025-03-07").exits(1).says("does not read these settings");
    site.script("mailprog", "exec jobaudit --config config.toml hook mail \"$@\"");
    check("2025-03-07").exits(1).says("mail is being lost");
    std::fs::create_dir(site.path("spool")).unwrap();
    site.set_mode("spool", 0o770);
    site.run("publish --now 2025-03-07").exits(0);
    check("2025-03-07").exits(0).says("at each submission").says("hands its mail");

    check("2025-03-16").exits(1).says("too old for a hint");
    site.set_mode("", 0o700);
    check("2025-03-07").exits(1).says("cannot pass through");
}
