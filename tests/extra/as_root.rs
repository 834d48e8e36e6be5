//! Root runs commands on the service's files, and the service goes on working.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::support::sacct::{log, monday, serial};
use crate::support::*;

const SERVICE: u32 = 65534;

fn site() -> Site {
    let top = "report_dir = \"www/new/report\"\nmetrics_file = \"www/metrics\"";
    let site = Site::new(&format!("{top}{CLUSTER}{TO_FILES}"));
    fs::set_permissions(site.path(""), Permissions::from_mode(0o755)).unwrap();
    for folder in ["state", "www"] {
        fs::create_dir(site.path(folder)).unwrap();
        chown(site.path(folder), Some(SERVICE), Some(SERVICE)).unwrap();
    }
    let mut install = Command::new("install");
    Ran::of(install.arg(env!("CARGO_BIN_EXE_jobaudit")).arg(site.path("jobaudit"))).exits(0);
    site
}

fn as_the_service(site: &Site, words: &str) -> Ran {
    let mut command = Command::new(site.path("jobaudit"));
    command.args(words.split(' ')).env("JOBAUDIT_CONFIG", site.path("config.toml"));
    Ran::of(command.uid(SERVICE).gid(SERVICE).current_dir("/"))
}

fn roots_files(site: &Site) -> String {
    let mut find = Command::new("find");
    let words = ["state", "www", "!", "-type", "l", "(", "-uid", "0", "-o", "-gid", "0", ")"];
    Ran::of(find.args(words).current_dir(site.path(""))).exits(0).out
}

#[test]
#[ignore = "needs root"]
fn whatever_root_writes_belongs_to_the_service() {
    let site = site();
    site.play(10, &[serial("ana")]);
    for words in ["send", "backup", "report", "exempt add cy --reason study", "forget ana"] {
        site.run(words).exits(0);
        assert_eq!(roots_files(&site), "", "after {words}");
    }

    site.write("logs/week11", log(11, &[serial("ben")]));
    as_the_service(&site, &format!("run --now {}", monday(12) + 3600)).exits(0);
    assert_eq!(site.contacts(), ["ben 2025-W11 notice sent"]);
}

#[test]
#[ignore = "needs root"]
fn files_that_root_had_left_are_found_by_check_and_handed_over_but_no_others() {
    let site = site();
    site.play(10, &[serial("ana")]);
    for name in ["state/jobaudit.db", "state/run.lock", "state/mail", "www/new/report/users"] {
        chown(site.path(name), Some(0), Some(0)).unwrap();
    }
    as_the_service(&site, "check").exits(1).says("belongs to root").says("report/users");

    for name in ["secret", "other-secret", "state/password"] {
        site.write(name, "");
    }
    symlink(site.path("secret"), site.path("state/soft.lock")).unwrap();
    fs::hard_link(site.path("other-secret"), site.path("state/hard.lock")).unwrap();
    site.run("send").exits(0);
    as_the_service(&site, "check").exits(0);
    let owner = |name| site.path(name).metadata().unwrap().uid();
    assert_eq!(["secret", "other-secret", "state/password"].map(owner), [0; 3]);
}

#[test]
#[ignore = "needs root"]
fn fix_gives_up_a_scripts_group_only_if_that_changes_nobodys_access() {
    let site = Site::new(CLUSTER);
    site.write("logs/10", log(10, &[serial("ana")]));
    for (mode, is_edited) in [(0o644, true), (0o640, false)] {
        let script = "#!/bin/sh\n#SBATCH -c 32\n./sim\n";
        site.write("sim", script);
        site.set_mode("sim", mode);
        chown(site.path("sim"), Some(SERVICE), Some(0)).unwrap();

        let ran = Ran::of(&mut site.as_a_user("fix sim --job 10000001 --write"));
        assert_eq!(site.read("sim") != script, is_edited, "{}", ran.out);
        ran.exits((!is_edited).into());
    }
}
