//! Which weeks a run audits, and what it does when something is wrong.

use crate::support::letter::Letter;
use crate::support::sacct::{Jobs, good, log, monday, roomy, serial};
use crate::support::*;

#[test]
fn a_first_run_rests_on_the_weeks_before_it_and_records_only_its_own() {
    use crate::support::work::roomy;

    let mut heron = crate::support::cluster::Cluster::new("");
    heron.site.write("logs/earlier", heron.next_log(&[roomy("ana").peak(150.0)]));
    heron.week += 1;
    heron.repeat(2, &[roomy("ana"), roomy("ben")]);
    heron.assert_heard(&[("ana", ""), ("ben", "2 notice")]);
    assert_eq!(heron.site.sql("SELECT week FROM v_weeks"), ["2025-W02", "2025-W03"]);
}

#[test]
fn a_week_and_a_date_can_be_named_from_now() {
    let site = Site::new("timezone = \"UTC\"");
    let row = |id, end| format!("{id}|ana|COMPLETED|2025-02-01T00:00:00|{end}|cpu=1,node=1\n");
    let ends = [
        "2025-03-04T11:00:00",
        "2025-03-09T23:00:00",
        "2025-03-10T01:00:00",
        "2025-03-11T00:30:00",
    ];
    let rows = String::from_iter((1..).zip(ends).map(|(id, end)| row(id, end)));
    site.write("log", format!("JobID|User|State|Start|End|AllocTRES\n{rows}"));

    for (period, ids) in [
        ("--from today", "4"),
        ("--from yesterday --to today", "3"),
        ("--from 7d", "2 3 4"),
        ("--week this", "3 4"),
        ("--week last", "1 2"),
    ] {
        let jobs = site.json(&format!("jobs log --now 2025-03-11T12:00 {period}"));
        assert_eq!(pick(&jobs, &["id"]).join(" "), ids, "{period}");
    }
    site.run("jobs log --from soon").exits(2).says("or today, or 7d");
}

fn site(extra: &str) -> Site {
    Site::new(&format!("{CLUSTER}{TO_FILES}admins = [\"admins@example.org\"]\n{extra}"))
}

fn to_admins(site: &Site) -> Vec<String> {
    let all = site.json("contacts --all");
    all.iter()
        .filter(|message| message["audience"] == "admin")
        .map(|message| site.run(&format!("contacts --show {}", message["id"])).out)
        .collect()
}

#[test]
fn the_right_people_get_one_message_and_a_second_run_sends_nothing() {
    let site = site("");
    site.play(10, &[serial("ana"), Jobs { name: "big", ..roomy("ana") }, roomy("ben"), good("cy")]);
    for words in ["", "--week 2025-W10", "--force"] {
        site.weekly(10, words).exits(0);
    }
    assert_eq!(
        pick(&site.json("contacts"), &["address", "rules"]),
        [r#"ana@example.org ["low-cpu","low-memory"]"#, r#"ben@example.org ["low-memory"]"#]
    );
    assert_eq!(site.path("state/mail").read_dir().unwrap().count(), 3);
    insta::assert_snapshot!("notice", site.last_message("ben").split_once("\n\n").unwrap().1);
}

#[test]
fn a_dry_run_shows_the_mail_and_changes_nothing() {
    let site = site("");
    site.write("logs/week", log(10, &[serial("ana")]));
    site.weekly(10, "--dry-run")
        .exits(0)
        .says("To: ana@example.org")
        .says("#SBATCH --cpus-per-task=1");
    assert!(!site.path("state").exists());
    site.weekly(10, "").exits(0);
    let before = std::fs::read(site.path("state/jobaudit.db")).unwrap();
    site.write("logs/later", log(11, &[serial("ana")]) + &log(12, &[serial("ana")]));
    site.weekly(12, "--dry-run").exits(0).says("Subject: Reminder");
    assert!(before == std::fs::read(site.path("state/jobaudit.db")).unwrap());
}

#[test]
fn previews_and_rehearsals_open_no_case_and_do_not_use_up_the_week() {
    let site = Site::new(CLUSTER);
    site.play(10, &[serial("ana")]);
    assert_eq!(site.contacts(), ["ana 2025-W10 notice previewed"]);

    site.configure(&format!("{CLUSTER}{TO_FILES}redirect_to = \"me@example.org\""));
    (0..2).for_each(|_| drop(site.weekly(10, "").exits(0)));
    let rehearsed = pick(&site.json("contacts --all")[1..], &["address", "subject"]);
    assert_eq!(
        rehearsed,
        [
            "me@example.org [rehearsal for ana@example.org] sim: ask for 1 core and 4 GiB, not 32 cores and 8 GiB"
        ]
    );
    assert!(site.contacts().len() == 1 && site.json("cases --all").is_empty());

    site.configure(&format!("{CLUSTER}{TO_FILES}"));
    site.weekly(10, "").exits(0);
    assert_eq!(site.contacts()[1..], ["ana 2025-W10 notice sent"]);
    assert_eq!(
        pick(&site.json("cases"), &["cluster", "user", "rule", "stage", "opened"]),
        ["tiger ana low-cpu notified 2025-W10"]
    );
}

#[test]
fn missed_weeks_are_caught_up_with_mail_about_the_newest_only() {
    let site = site("");
    site.write("logs/all", (1..=24).map(|week| log(week, &[serial("ana")])).collect::<String>());
    site.weekly(5, "--since 2025-W03 --no-mail").exits(0);
    assert!(site.json("contacts --all").is_empty() && site.json("cases --all").is_empty());
    site.weekly(24, "").exits(0);
    site.weekly(24, "--week 2025-W01").exits(0).says("a later week is already recorded");
    assert_eq!(site.sql("SELECT week FROM v_weeks").len(), 23);
    assert_eq!(site.contacts(), ["ana 2025-W24 notice sent"]);
    assert_eq!(
        site.sql("SELECT DISTINCT reason FROM v_decisions ORDER BY 1"),
        ["first-finding", "no-mail", "past-week"]
    );
}

#[test]
fn a_week_that_is_not_over_is_audited_again_when_it_is() {
    let site = site("");
    site.write("logs/week", log(10, &[serial("ana")]));
    site.weekly(9, "--week 2025-W10").exits(0).says("partial");
    site.play(10, &[serial("ana"), roomy("ben")]);
    assert_eq!(site.contacts(), ["ana 2025-W10 notice sent", "ben 2025-W10 notice sent"]);
    assert_eq!(site.sql("SELECT status FROM v_weeks"), ["complete"]);
}

#[test]
fn the_fuse_and_an_empty_week_are_told_once_and_block_nothing() {
    let site = site("");
    let users: Vec<_> = (0..20).map(|number| format!("user{number}")).collect();
    let week = |flagged: usize| {
        users
            .iter()
            .enumerate()
            .map(|(at, user)| if at < flagged { serial(user) } else { good(user) })
            .collect::<Vec<_>>()
    };
    site.write("logs/week10", log(10, &week(11)));
    site.weekly(10, "").exits(1).says("low-cpu flags 11 of 20 users");
    site.weekly(10, "").exits(0);
    site.weekly(11, "").exits(1).says("2025-W11 on tiger is empty");
    assert!(site.contacts().is_empty());
    let told = to_admins(&site);
    assert_eq!(told.len(), 2);
    assert_has(&told[0], "blew the fuse");

    site.write("logs/week10", log(10, &week(10)) + &"no|record\n".repeat(30));
    site.weekly(11, "--week 2025-W10 --force").exits(1).says("13% of the records are unreadable");
    site.write("logs/week10", log(10, &week(10)));
    site.weekly(11, "--week 2025-W10 --force").exits(0);
    assert_eq!(site.contacts().len(), 10);
}

#[test]
fn several_clusters_share_one_message_and_a_broken_one_delays_only_itself() {
    let site = site("[[cluster]]\nname = \"lion\"\nfiles = [\"lion\"]\nmemory_per_core = \"4G\"");
    let pbs = |week: i64, user: &str| {
        let (start, end) = (monday(week), monday(week) + 360_000);
        format!(
            "01/01/2025 00:00:00;E;{week};user={user} jobname=fit start={start} end={end} exec_host=n1/0*32 Resource_List.select=1:ncpus=32:mem=8gb resources_used.cput=100:00:00 resources_used.mem=2gb resources_used.walltime=100:00:00\n"
        )
    };
    site.write("lion", pbs(10, "ana"));
    site.play(10, &[serial("ana")]);
    for words in ["#SBATCH --cpus-per-task=1", "#PBS -l select=1:ncpus=1:mem=4gb"] {
        assert_has(&site.last_message("ana"), words);
    }
    assert_eq!((site.contacts().len(), site.json("cases").len()), (1, 2));

    std::fs::remove_file(site.path("lion")).unwrap();
    site.write("logs/week11", log(11, &[serial("ben")]));
    site.weekly(11, "").exits(1).says("lion was not audited");
    assert_has(to_admins(&site).last().unwrap(), "the weekly run failed");
    site.write("lion", pbs(11, "ben") + &pbs(11, "cy"));
    site.weekly(11, "").exits(0);
    assert_eq!(site.contacts()[1..], ["ben 2025-W11 notice sent", "cy 2025-W11 notice sent"]);
}

#[test]
fn weeks_follow_the_sites_clock_across_its_changes_and_into_week_53() {
    let site = Site::new("timezone = \"CET-1CEST,M3.5.0,M10.5.0/3\"");
    // The last second of a week and the first of the next: 00:00 on 30 March, 26 October and 4 January.
    let ends = [1_774_821_600, 1_792_969_200, 1_799_017_200]
        .into_iter()
        .flat_map(|monday: i64| [monday - 1, monday]);
    site.write(
        "log",
        ends.fold("JobID|User|End|ElapsedRaw\n".to_owned(), |text, end| {
            format!("{text}{end}|ana|{end}|60\n")
        }),
    );
    let weeks =
        ["2026-W13 1", "2026-W14 1", "2026-W43 1", "2026-W44 1", "2026-W53 1", "2027-W01 1"];
    assert_eq!(pick(&site.json("stats log --by week"), &["key", "jobs"]), weeks);
    site.run("run log --now 2027-01-04T00:00")
        .exits(0)
        .says("2026-W53 on default (complete): 1 job ");
}

#[test]
fn a_second_run_exits_at_once_and_says_why() {
    let site = Site::new(&format!("{CLUSTER}{TO_FILES}"));
    site.write("logs/week", log(10, &[serial("ana")]));
    site.write("state/run.lock", "");
    let held = std::fs::File::open(site.path("state/run.lock")).unwrap();
    held.lock().unwrap();
    site.weekly(10, "").exits(1).says("another jobaudit run is in progress");
    assert!(!site.path("state/mail").exists());
}

/// The one alert that went out, which needs no database.
fn take_alert(site: &Site) -> String {
    let pattern = site.path("state/mail/*-alert-*");
    let found: Vec<_> = glob::glob(pattern.to_str().unwrap()).unwrap().flatten().collect();
    let [path] = &found[..] else { panic!("{found:?}") };
    let letter = Letter::read(path);
    assert_eq!(letter.to, "admins");
    std::fs::remove_file(path).unwrap();
    letter.text
}

#[test]
fn a_database_that_cannot_be_trusted_stops_all_mail_and_is_left_alone() {
    let site = site("");
    site.play(10, &[good("cy")]);
    site.write("logs/week11", log(11, &[serial("ana")]));
    let (path, refused) = (site.path("state/jobaudit.db"), |cause: &str| {
        let before = std::fs::read(site.path("state/jobaudit.db")).unwrap();
        site.weekly(11, "").exits(1).says(cause);
        assert!(before == std::fs::read(site.path("state/jobaudit.db")).unwrap());
        assert_has(&take_alert(&site), cause);
        assert_eq!(site.path("state/mail").read_dir().unwrap().count(), 1);
    });
    let sound = std::fs::read(&path).unwrap();
    site.database().pragma_update(None, "user_version", 99).unwrap();
    refused("newer release");
    let mut torn = sound.clone();
    torn[20_000..60_000].fill(0xa5);
    for (bytes, cause) in [
        (torn, "corrupt"),
        (b"not a database, though long enough to be read as one".repeat(9), "corrupt"),
        (Vec::new(), "is empty"),
    ] {
        std::fs::write(&path, bytes).unwrap();
        refused(cause);
    }

    std::fs::write(&path, &sound).unwrap();
    // A limit on file size fails writes as a full disk does.
    let limited = format!("trap '' XFSZ; ulimit -f 8; exec \"$0\" run --now {}", monday(12));
    let mut full = std::process::Command::new("sh");
    full.args(["-c", &limited, env!("CARGO_BIN_EXE_jobaudit")])
        .env("JOBAUDIT_CONFIG", site.path("config.toml"));
    Ran::of(&mut full).exits(1).says("its disk is full");
    assert_has(&take_alert(&site), "its disk is full");
    let other = site.database();
    other.execute_batch("BEGIN EXCLUSIVE").unwrap();
    site.weekly(11, "").exits(1).says("locked by another program");
    assert_has(&take_alert(&site), "locked by another program");
    drop(other);
    assert!(site.contacts().is_empty());
    site.weekly(11, "").exits(0);
    assert_eq!(site.contacts(), ["ana 2025-W11 notice sent"]);
}

#[test]
fn a_repeated_rehearsal_is_marked_and_counted_once() {
    let site = site("redirect_to = \"trial@example.org\"");
    site.play(10, &[serial("ana"), good("cy")]);
    site.weekly(10, "--force").exits(0);
    site.run("contacts --all").says("notice (rehearsal)");
    assert_has(to_admins(&site).last().unwrap(), "1 message");
}
