//! The files that jobaudit makes for itself: copies of the database, drafts, and their modes.

use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use crate::support::sacct::{log, monday, serial};
use crate::support::*;

/// Its database is that of the first release, and knows ana, ben and erin.
fn old_site() -> Site {
    let site = Site::new(&format!("report_dir = \"state/report\"{CLUSTER}{TO_FILES}"));
    std::fs::create_dir(site.path("state")).unwrap();
    site.database().execute_batch(include_str!("../data/release-0.1.0/database.sql")).unwrap();
    site
}

fn names_in(site: &Site, folder: &str, start: &str) -> Vec<String> {
    let entries = site.path(folder).read_dir().unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.starts_with(start)).collect()
}

/// The format and the users of the one copy that an upgrade made.
fn rollback_copy(site: &Site) -> (u32, String) {
    let [name] = &names_in(site, "state", "jobaudit.db.before")[..] else { panic!("not one copy") };
    let copy = rusqlite::Connection::open(site.path("state").join(name)).unwrap();
    let sql =
        "SELECT user_version, (SELECT group_concat(DISTINCT user ORDER BY user) FROM findings)
               FROM pragma_user_version";
    copy.query_row(sql, [], |row| Ok((row.get(0)?, row.get(1)?))).unwrap()
}

/// Runs a command after a shell's `setting`, such as a umask.
fn under(setting: &str, site: &Site, words: &str) -> Ran {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{setting}; exec \"$0\" {words}"), env!("CARGO_BIN_EXE_jobaudit")]);
    Ran::of(shell.current_dir(site.path("")).env("JOBAUDIT_CONFIG", site.path("config.toml")))
}

/// The command is killed when a file reaches 20 KiB or so.
const KILLED_WHILE_WRITING: &str = "ulimit -c 0; ulimit -f 40";

#[test]
fn commands_that_meet_on_an_old_database_keep_one_copy_of_it() {
    for _ in 0..3 {
        let site = old_site();
        let start =
            |words| site.command(words).stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
        for child in ["cases", "contacts", "backup", "cases", "contacts"].map(start) {
            let output = child.unwrap().wait_with_output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        }
        assert_eq!(rollback_copy(&site), (1, "ana,ben,erin".into()));
    }
}

#[test]
fn a_killed_upgrade_leaves_no_broken_copy() {
    let site = old_site();
    assert_ne!(under(KILLED_WHILE_WRITING, &site, "cases").code, Some(0));
    assert_eq!(names_in(&site, "state", "jobaudit.db."), [""; 0]);
    site.run("cases").exits(0);
    assert_eq!(rollback_copy(&site), (1, "ana,ben,erin".into()));
}

#[test]
fn a_killed_backup_leaves_only_a_draft_which_a_later_one_removes() {
    let site = old_site();
    site.run("cases").exits(0);
    std::fs::create_dir(site.path("safe")).unwrap();
    assert_ne!(under(KILLED_WHILE_WRITING, &site, "backup safe/monday.db").code, Some(0));
    let [draft] = &names_in(&site, "safe", "")[..] else { panic!("not one file") };
    assert!(draft.starts_with(".jobaudit-draft-"), "{draft}");

    let draft = std::fs::File::open(site.path("safe").join(draft)).unwrap();
    draft.set_modified(std::time::UNIX_EPOCH).unwrap();
    site.run("backup safe/monday.db").exits(0);
    assert_eq!(names_in(&site, "safe", ""), ["monday.db"]);
}

#[test]
fn forget_reaches_copies_and_drafts_and_an_old_copy_keeps_its_format() {
    let site = old_site();
    let note = "INSERT INTO notes VALUES ('ana', 'note', 'zebedee', 'root', 1)";
    site.database().execute(note, []).unwrap();
    site.run("backup").exits(0);
    for draft in
        ["state/.jobaudit-draft-1", "state/report/users/.jobaudit-draft-2", "state/mail/.draft"]
    {
        site.write(draft, "zebedee");
    }

    site.run("forget ana").exits(0).says("jobaudit.db.before-v").says("state/jobaudit-2");
    let traces = Ran::of(Command::new("grep").args(["-rla", "zebedee"]).arg(site.path("state")));
    assert_eq!(traces.exits(1).out, "");
    assert_eq!(rollback_copy(&site), (1, "ben,erin".into()));
}

#[test]
fn forget_names_a_copy_that_it_cannot_use_and_does_the_rest() {
    let site = old_site();
    site.write("state/jobaudit-20250101-000000.db", "half of a backup that names ana");
    site.run("forget ana").exits(1).says("may still be in").says("jobaudit-20250101-000000.db");
    assert_eq!(rollback_copy(&site), (1, "ben,erin".into()));
}

#[test]
fn a_stricter_umask_holds_for_all_but_the_metrics() {
    let site = Site::new(&format!("report_dir = \"report\"{CLUSTER}{TO_FILES}"));
    site.write("logs/week", log(10, &[serial("ana")]));
    let mode = |name: &str| site.path(name).metadata().unwrap().permissions().mode() & 0o777;

    under("umask 077", &site, &format!("run --now {}", monday(11) + 3600)).exits(0);
    under("umask 077", &site, "backup copy.db").exits(0);
    for name in ["report/index.html", "report/users/page-ana.html", "copy.db"] {
        assert_eq!(mode(name), 0o600, "{name}");
    }
    assert_eq!(mode("report/jobaudit.prom"), 0o644);

    under("umask 0", &site, "report").exits(0);
    assert_eq!(mode("report/index.html"), 0o640);
}
