//! The package on a host with systemd, cgroup v2, Slurm and Postfix. `.ci/run` leaves these out, as the
//! host is emulated and slow.

use crate::host::Host;
use crate::support::*;

/// The jobs last seconds, so there are no floors.
const SETTINGS: &str = r#"timezone = "UTC"
min_runtime = "0s"
report_dir = "/srv/www/report"

[[cluster]]
name = "lab"
sstat = ["sudo", "-n", "-u", "slurm", "/usr/libexec/jobaudit/sstat"]

[rules.low-cpu]
min_waste = 0

[rules.low-memory]
min_waste = 0

[mail]
from = "hpc@example.org"
domain = "example.org"
admins = ["admins@example.org"]
host = "127.0.0.1"
tls = "none"
"#;
const CHECKS: [&str; 2] = ["jobaudit check", "sudo -u jobaudit jobaudit check"];

fn host() -> Host {
    let host = Host::up();
    host.write("/etc/jobaudit/config.toml", "644", SETTINGS);
    host
}

fn change_settings(host: &Host, sed: &str) {
    host.must(&format!("sed -i '{sed}' /etc/jobaudit/config.toml"));
}

fn edit_unit(host: &Host, service: &str, name: &str, line: &str) {
    let path = format!("/etc/systemd/system/{service}.service.d/{name}.conf");
    host.write(&path, "644", &format!("[Service]\n{line}\n"));
    host.must("systemctl daemon-reload");
}

#[track_caller]
fn wait_for_mail(host: &Host, words: &str) {
    host.wait_for(&format!("grep -qs '{words}' /var/mail/sink"));
}

#[test]
#[ignore = "needs root and cargo-deb, and takes ten minutes"]
fn the_service_brings_a_notice_through_postfix_after_a_bad_monday() {
    let host = host();
    host.write_job("alice", "idle", "--cpus-per-task=4 --mem=200M --time=20", "load 60 0 20");
    host.submit("alice", "idle");

    check_finds_a_closed_folder(&host);
    check_tries_the_credential(&host);
    host.wait_for_jobs();
    root_leaves_nothing_of_its_own(&host);
    a_broken_monday_is_told_and_tried_again(&host);
    a_hanging_sendmail_strands_nothing(&host);
    a_unit_that_cannot_start_is_told_without_the_relay(&host);
    watch_reads_sstat_through_either_sudo(&host);
}

fn check_finds_a_closed_folder(host: &Host) {
    host.must("install -d -o jobaudit -g jobaudit /srv/www");
    host.run(CHECKS[0]).exits(1).says("/srv/www is read-only here");
    host.run(CHECKS[1]).exits(1).says("ReadWritePaths=/srv/www");
    edit_unit(host, "jobaudit", "report", "ReadWritePaths=/srv/www\nKeyOfALaterSystemd=yes");
    CHECKS.iter().for_each(|check| drop(host.must(check)));
}

fn check_tries_the_credential(host: &Host) {
    change_settings(host, "$a username = \"hpc\"");
    host.run(CHECKS[1]).exits(1).says("jobaudit-send.service has no password");

    host.write("/etc/jobaudit/smtp-password", "600", "secret");
    for service in ["jobaudit", "jobaudit-send"] {
        edit_unit(
            host,
            service,
            "password",
            "LoadCredential=smtp-password:/etc/jobaudit/smtp-password",
        );
    }
    host.run(CHECKS[1]).exits(0).says("cannot read the password");
    // It got as far as the login, which this Postfix does not offer.
    host.run(CHECKS[0]).exits(1).says("did not offer PLAIN or LOGIN");
    change_settings(host, "/^username/d");
}

fn root_leaves_nothing_of_its_own(host: &Host) {
    host.must("jobaudit run --week 2027-W01 --no-mail && jobaudit backup && jobaudit send");
    assert_eq!(host.must("find /var/lib/jobaudit /srv/www -user root -o -group root"), "");
}

fn a_broken_monday_is_told_and_tried_again(host: &Host) {
    for timer in ["jobaudit", "jobaudit-send"] {
        let path = format!("/etc/systemd/system/{timer}.timer.d/at-once.conf");
        host.write(&path, "644", "[Timer]\nRandomizedDelaySec=0\nAccuracySec=1\n");
    }
    host.must("systemctl enable --now jobaudit.timer jobaudit-send.timer");
    change_settings(host, "s/^name =/nmae =/");
    host.set_clock("2027-01-11 06:26");
    wait_for_mail(host, "^Subject: jobaudit: the weekly run failed");
    host.wait_for("[ -z \"$(systemctl list-jobs --no-legend)\" ]");

    change_settings(host, "s/^nmae =/name =/; $a transport = \"sendmail\"\\ntimeout = \"20s\"");
    host.run("jobaudit status").exits(1).says("nmae");
    host.set_clock("2027-01-11 09:26");
    host.wait_for("jobaudit contacts | grep -q alice");
}

fn a_hanging_sendmail_strands_nothing(host: &Host) {
    host.wait_for("[ -z \"$(systemctl list-jobs --no-legend)\" ]");
    let contacts =
        || pick(&host.run("jobaudit contacts --json").rows(), &["user", "kind", "status"]);
    assert_eq!(contacts(), ["alice notice queued"]);
    wait_for_mail(host, "mail is not going out");
    host.run(CHECKS[0]).exits(1).says("sendmail hung");
    host.run(CHECKS[1]).exits(1).says("keeps /usr/sbin/postdrop from its privileges");

    for service in ["jobaudit", "jobaudit-send"] {
        let folder = format!("/etc/systemd/system/{service}.service.d");
        host.must(&format!("install -D -m 644 -t {folder} /usr/share/jobaudit/sendmail.conf"));
    }
    host.must("systemctl daemon-reload");
    CHECKS.iter().for_each(|check| drop(host.must(check)));

    host.set_clock("2027-01-11 10:06");
    wait_for_mail(host, "^To: <alice@example.org>");
    host.wait_for("jobaudit status");
    assert_eq!(contacts(), ["alice notice sent"]);
    assert_eq!(host.must("grep -c '^To: <alice' /var/mail/sink"), "1");
    assert_eq!(host.must("grep -c 'a test of sendmail' /var/mail/sink || true"), "0");
}

fn a_unit_that_cannot_start_is_told_without_the_relay(host: &Host) {
    change_settings(host, "s/^transport = .*/port = 2525/");
    host.must("rm /etc/jobaudit/smtp-password");
    host.run(CHECKS[0]).exits(1).says("a credential cannot be loaded");

    host.set_clock("2027-01-18 06:26");
    wait_for_mail(host, "^Subject: jobaudit: jobaudit.*service failed");
    wait_for_mail(host, "did not start: a credential");
    host.must("systemctl stop jobaudit.timer jobaudit-send.timer");
    host.must("rm /etc/systemd/system/jobaudit*.d/password.conf && systemctl daemon-reload");
    change_settings(host, "/^port =/d");
}

fn watch_reads_sstat_through_either_sudo(host: &Host) {
    change_settings(host, "$a [watch]");
    host.must(
        "visudo -cf /usr/share/jobaudit/sudoers && visudo-rs -c -f /usr/share/jobaudit/sudoers",
    );
    host.write_job("bob", "asleep", "--mem=100M --time=60", "sleep 3000");
    let job = host.submit("bob", "asleep");
    host.wait_for(&format!("sacct -n -j {job}.batch -o state | grep -q RUNNING"));
    host.run(CHECKS[0]).exits(1).says("has a sudo rule");

    host.must("install -m 440 /usr/share/jobaudit/sudoers /etc/sudoers.d/jobaudit");
    for sstat in [
        r#""sudo", "-n", "-u", "slurm", "/usr/libexec/jobaudit/sstat""#,
        r#""sudo-rs", "-n", "-u", "slurm", "/usr/libexec/jobaudit/sstat""#,
    ] {
        change_settings(host, &format!("s|^sstat = .*|sstat = [{sstat}]|"));
        host.run(CHECKS[0]).exits(0).says("of 1 sampled, 1 could be measured");
    }
    host.must("systemctl start jobaudit-watch.service");
}

#[test]
#[ignore = "needs root and cargo-deb, and takes five minutes"]
fn the_units_bring_a_report_and_a_hint_to_someone_who_cannot_read_the_database() {
    let host = host();
    change_settings(&host, "s|^report_dir = .*|publish_dir = \"/srv/jobaudit\"|");
    host.must("install -d -o jobaudit /srv/jobaudit");
    host.must("sed -i 's|^MailProg=.*|MailProg=/usr/libexec/jobaudit/mailprog\\nCliFilterPlugins=lua|' /etc/slurm/slurm.conf");
    host.must("cp /usr/share/jobaudit/slurm/cli_filter.lua /etc/slurm && scontrol reconfigure");
    host.wait_for("scontrol show config | grep -q mailprog");
    let faults = host.run(CHECKS[0]).exits(1).says("mail is being lost");
    faults.says("systemctl edit jobaudit-publish.service").says("jobaudit-publish.timer is off");

    host.must("install -d -o slurm -g jobaudit -m 770 /var/spool/jobaudit");
    for service in ["jobaudit", "jobaudit-publish"] {
        edit_unit(&host, service, "publish", "ReadWritePaths=/srv/jobaudit");
    }
    let at_once = "[Timer]\nRandomizedDelaySec=0\nAccuracySec=1\n";
    host.write("/etc/systemd/system/jobaudit-publish.timer.d/at-once.conf", "644", at_once);
    host.must("systemctl enable --now jobaudit-mail.path jobaudit-publish.timer");
    host.must(CHECKS[0]);

    let options = "--cpus-per-task=4 --mem=200M --time=20 --mail-type=END";
    host.write_job("alice", "serial", options, "timeout 20 sh -c 'while :; do :; done' || true");
    host.submit("alice", "serial");
    wait_for_mail(&host, "of 4 cores");
    host.wait_for("[ -z \"$(ls /var/spool/jobaudit)$(systemctl list-jobs --no-legend)\" ]");

    host.set_clock("2027-01-07 09:00");
    host.wait_for("[ -e /srv/jobaudit/alice.own/hints ]");
    host.run_as("bob", "stat /srv/jobaudit/alice.own/answers").exits(1);
    host.run_as("alice", "ls /var/lib/jobaudit").exits(2);
    // The emulator is far slower than the hint will wait for, unless its files are cached.
    let submit =
        "runuser -u alice -- env JOBAUDIT_HINTS=always sbatch --hold /home/alice/serial.sh";
    host.wait_for(&format!("{submit} 2>&1 | grep -q 'jobaudit fix --write /home/alice/serial.sh'"));
    host.run_as("alice", "jobaudit fix --write serial.sh").exits(0).says("--cpus-per-task=");

    host.must("chown root /srv/jobaudit; ! systemctl start jobaudit-publish.service");
    wait_for_mail(&host, "^Subject: jobaudit: jobaudit-publish.service failed");
    host.must("dpkg -r jobaudit");
    host.run_as("alice", "sbatch --hold serial.sh").exits(0).says("Submitted batch job");
}

#[test]
#[ignore = "needs root, cargo-deb and JOBAUDIT_LAST_DEB, the last release's package; takes five minutes"]
fn the_last_release_upgrades_to_this_one_and_the_timer_goes_on() {
    let last = std::env::var("JOBAUDIT_LAST_DEB").unwrap();
    let host = Host::up_with(last.as_ref());
    host.write("/etc/jobaudit/config.toml", "644", SETTINGS);
    change_settings(&host, "/^sstat/d; s|/srv/www|/var/lib/jobaudit|");
    let at_once = "[Timer]\nRandomizedDelaySec=0\nAccuracySec=1\n";
    host.write("/etc/systemd/system/jobaudit.timer.d/at-once.conf", "644", at_once);
    host.must("systemctl enable --now jobaudit.timer");

    let waste_a_week = |user: &str, monday: &str| {
        let busy = "timeout 15 sh -c 'while :; do :; done' || true";
        host.write_job(user, "serial", "--cpus-per-task=4 --mem=200M --time=20", busy);
        host.submit(user, "serial");
        host.wait_for_jobs();
        host.set_clock(&format!("{monday} 06:26"));
        wait_for_mail(&host, &format!("^To: .*{user}@example.org"));
        host.wait_for("[ -z \"$(systemctl list-jobs --no-legend)\" ]");
    };
    waste_a_week("alice", "2027-01-11");
    host.install(&crate::host::package());
    assert_eq!(host.must("jobaudit --version"), concat!("jobaudit ", env!("CARGO_PKG_VERSION")));
    host.set_clock("2027-01-13 12:00");
    waste_a_week("bob", "2027-01-18");

    assert_eq!(host.must("systemctl show --value -p Result jobaudit.service"), "success");
    let contacts = host.run("sudo -u jobaudit jobaudit contacts --json").rows();
    assert_eq!(pick(&contacts, &["user", "status"]), ["alice sent", "bob sent"]);
    host.must("ls /var/lib/jobaudit/jobaudit.db.before-v* && jobaudit check && jobaudit status");
    host.run_as("alice", "jobaudit demo").exits(0);
}

/// A name, the memory that it asks for, and its commands.
type Job = (&'static str, &'static str, &'static str);

/// It needs 3 MiB, and fills the rest with file cache.
const IO_BIG: Job = (
    "io-big",
    "200M",
    "f=/var/tmp/jobs/$SLURM_JOB_ID; dd if=/dev/zero bs=1M status=none count=250 of=$f; cat $f >/dev/null; rm $f; sleep 10",
);
/// Its step is killed at a limit of its own, whatever the job has.
const OOM_STEP: Job = ("oom-step", "256M", "srun --mem=40M load 5 0 60; true");
/// These two need 200 MiB, which no one step shows.
const SHM_STEPS: Job = (
    "shm-steps",
    "400M",
    "f=/dev/shm/$SLURM_JOB_ID; for i in 1 2 3; do srun dd if=/dev/zero bs=1M status=none count=50 of=$f.$i; done; srun load 5 0 50; rm -f $f.*",
);
const STAGE: Job = (
    "stage",
    "600M",
    "f=/dev/shm/$SLURM_JOB_ID; srun dd if=/dev/zero bs=1M status=none count=100 of=$f; srun load 2 0 100; rm -f $f",
);
/// These two need over 200 MiB, of which samples of their processes show 20.
const UNSEEN_SHM: Job = (
    "l-shm",
    "256M",
    "f=/dev/shm/$SLURM_JOB_ID; dd if=/dev/zero bs=1M status=none count=200 of=$f; load 35 0 20; rm $f",
);
const UNSEEN_SPIKE: Job = ("l-spike", "256M", "sleep 2; load 0 0 200; load 35 0 20");

#[test]
#[ignore = "needs root and cargo-deb, and takes ten minutes"]
fn no_job_dies_of_our_memory_advice() {
    let host = host();
    // Advice never goes below a core's share, and this node's is more than any of the jobs asks for.
    change_settings(&host, "/^name =/a memory_per_core = \"50M\"");
    let once = [IO_BIG, OOM_STEP, SHM_STEPS, STAGE];
    let before = run_afresh(&host, "alice", &once, 1);
    assert_eq!(before, [0, 1, 0, 0]);
    assert_eq!(follow_the_advice(&host, "alice", &once), before);

    // Ten runs in two weeks get a firm figure, which leaves the least room.
    let often = [SHM_STEPS, STAGE];
    run_afresh(&host, "bob", &often, 5);
    host.set_clock("2027-01-13 12:00");
    run_afresh(&host, "bob", &often, 5);
    assert_eq!(follow_the_advice(&host, "bob", &often), [0, 0]);
    for user in ["alice", "bob"] {
        assert_ne!(memory_in(&host, user, STAGE.0), STAGE.1, "{user} had no advice to follow");
    }

    // No record shows what these need, so what becomes of them is printed and not demanded.
    host.must("sed -i s,jobacct_gather/cgroup,jobacct_gather/linux, /etc/slurm/slurm.conf");
    host.must("systemctl restart slurmctld slurmd");
    let unseen = [UNSEEN_SHM, UNSEEN_SPIKE];
    assert_eq!(run_afresh(&host, "carol", &unseen, 1), [0, 0]);
    follow_the_advice(&host, "carol", &unseen);
}

/// Returns how many steps of each one's last run were killed for memory.
fn run_afresh(host: &Host, user: &str, jobs: &[Job], times: usize) -> Vec<usize> {
    for (name, memory, commands) in jobs {
        host.write_job(user, name, &format!("--mem={memory} --time=20"), commands);
    }
    for _ in 1..times {
        run(host, user, jobs);
    }
    run(host, user, jobs)
}

fn run(host: &Host, user: &str, jobs: &[Job]) -> Vec<usize> {
    let ids: Vec<_> = jobs.iter().map(|(name, ..)| host.submit(user, name)).collect();
    host.wait_for_jobs();
    let killed = |id: &String| {
        let steps = host.must(&format!("sacct -nP -j {id} -o JobID,State"));
        steps.lines().filter(|step| step.contains('.') && step.ends_with("OUT_OF_MEMORY")).count()
    };
    ids.iter().map(killed).collect()
}

fn follow_the_advice(host: &Host, user: &str, jobs: &[Job]) -> Vec<usize> {
    for (name, ..) in jobs {
        println!("{}", host.run_as(user, &format!("jobaudit fix {name}.sh --write")).exits(0).out);
    }
    let killed = run(host, user, jobs);
    for ((name, memory, _), killed) in jobs.iter().zip(&killed) {
        let now = memory_in(host, user, name);
        println!("{user}'s {name}: from {memory} to {now}; steps killed for memory: {killed}");
    }
    killed
}

fn memory_in(host: &Host, user: &str, name: &str) -> String {
    host.must(&format!("sed -n 's/^#SBATCH --mem[a-z-]*=//p' /home/{user}/{name}.sh"))
}
