//! PBS as it is installed, through stand-ins for its commands.

use std::process::Command;

use crate::support::cluster::Cluster;
use crate::support::others::{pbs, play, runs};
use crate::support::running::Watched;
use crate::support::*;

fn installed_in_its_own_folder() -> Site {
    let site = Site::new("");
    let [home, programs] = ["home", "exec"].map(|name| site.path(name).display().to_string());
    site.write("pbs.conf", format!("PBS_SERVER=head\nPBS_HOME={home}\nPBS_EXEC={programs}\n"));
    site.write(
        "home/server_priv/accounting/20261230",
        std::fs::read(data("openpbs/accounting")).unwrap(),
    );
    site.script("exec/bin/pbsnodes", &format!("/bin/cat '{}'", site.path("nodes").display()));
    site.write("nodes", std::fs::read(data("openpbs/pbsnodes-a.txt")).unwrap());
    site
}

#[test]
fn the_logs_and_the_commands_are_found_through_pbs_conf() {
    let site = installed_in_its_own_folder();
    // With no other scheduler on the way.
    let run = |mut command: Command| {
        Ran::of(command.env("PBS_CONF_FILE", site.path("pbs.conf")).env("PATH", site.path("bin")))
    };
    // Only `pbsnodes` can say that its host has 32 cores.
    run(site.command("job 13 --now 2026-12-31")).exits(0).says("of 32 cores");

    site.set_mode("home/server_priv", 0o000);
    let closed = run(site.as_a_user("job 13 --now 2026-12-31"));
    site.set_mode("home/server_priv", 0o755);
    closed.exits(1).says("server_priv").says("closed");
}

#[test]
fn only_jobs_that_hold_nodes_are_listed() {
    let watched = Watched::new("pbs", "");
    let site = &watched.heron.site;
    site.script("bin/qselect", "echo '7[2].head'; echo '7[].head'; echo 9.head");
    site.write("qstat.txt", "");
    watched.run("watch").exits(0);
    let calls = site.read("qstat.calls");
    assert_eq!(
        Vec::from_iter(calls.lines().filter(|call| call.starts_with("-f"))),
        ["-f 7[2].head 9.head"]
    );
}

#[test]
fn watch_fails_where_the_scheduler_hides_other_peoples_jobs() {
    let pbs =
        "case $1 in -Bf) printf 'Server: head\\n    query_other_jobs = %s\\n' $(cat open);; esac";
    let slurm = "case \"$*\" in *config*) grep -q True open || echo 'PrivateData = jobs';; esac";
    for (format, program, script, cause) in [
        ("pbs", "qstat", pbs, "query_other_jobs"),
        ("slurm", "scontrol", slurm, "PrivateData=jobs"),
    ] {
        let watched = Watched::new(format, "");
        let site = &watched.heron.site;
        watched.list(&[]);
        site.script(&format!("bin/{program}"), script);
        site.script("bin/sacctmgr", "echo None");
        let watch = |is_open| {
            site.write("open", is_open);
            let path = format!("{}:/usr/bin:/bin", site.path("bin").display());
            Ran::of(site.as_a_user("watch").env("PATH", path))
        };
        watch("False").exits(1).says(cause);
        watch("True").exits(0);
    }
}

/// It keeps the server's `max_run` as PBS does: one entry for each user, which `+=` replaces.
const QMGR: &str = r#"
command=${2:-$(cat)}
user=$(echo "$command" | sed -n 's/.*\[u:\([a-z]*\)=.*/\1/p')
entry=$(echo "$command" | sed -n 's/.*\(\[u:.*\]\).*/\1/p')
case $command in
print*) sed 's/.*/set server max_run += "&"/; 1s/+=/=/' limits ;;
*' = '*) echo "$entry" >limits ;;
*+=*) sed -i "/u:$user=/d" limits; echo "$entry" >>limits ;;
*-=*) sed -i "/u:$user=/d" limits ;;
esac"#;

#[test]
fn undoing_a_restriction_brings_back_the_limit_that_the_person_had() {
    let mut heron = Cluster::new("");
    for _ in 0..7 {
        play(&mut heron, pbs, &[runs("ana", "select=1:ncpus=40:mem=12gb", 1.0, 9)]);
    }
    let digests = heron.mail("-digest-");
    let text = &digests.iter().find(|digest| digest.text.contains("max_run")).unwrap().text;
    let commands = Vec::from_iter(text.lines().filter(|line| line.contains("qmgr")));

    let site = &heron.site;
    site.script("bin/qmgr", QMGR);
    let paste = |lines: &[&str]| {
        let mut shell = Command::new("sh");
        shell.args(["-c", &lines.join("\n")]).current_dir(site.path("")).env("HOME", site.path(""));
        Ran::of(shell.env("PATH", format!("{}:/usr/bin:/bin", site.path("bin").display())));
        site.read("limits")
    };
    for before in ["[u:ana=40]\n[u:ben=3]\n", "[u:ben=3]\n"] {
        site.write("limits", before);
        // Pasted twice, it must not save its own limit over hers.
        paste(&commands[..2]);
        assert!(paste(&commands[..2]).starts_with("[u:ben=3]\n[u:ana="));
        let mut after = Vec::from_iter(paste(&commands[2..]).lines().map(str::to_owned));
        after.sort();
        assert_eq!(after, Vec::from_iter(before.lines()));
    }
}
