//! A real Slurm, read through sacct, with mail to a real mail server.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::support::*;
use crate::{Lab, wait_until};

/// The lab's jobs last seconds, so the floors are what a few seconds can reach.
const FLOORS: &str = "
[rules.low-cpu]\nmin_waste = 0.012
[rules.low-memory]\nmin_waste = 0.06
[rules.gpu-hoarding]\nmin_waste = 0.002
[rules.short-jobs]\nshorter_than = \"3s\"\nmin_waste = 20";

struct Mailpit {
    process: Child,
    smtp: u16,
    http: u16,
}

impl Mailpit {
    fn start(site: &Site) -> Self {
        let [smtp, http] = [(); 2]
            .map(|()| TcpListener::bind("127.0.0.1:0").unwrap())
            .map(|listener| listener.local_addr().unwrap().port());
        let mut command = Command::new("mailpit");
        command.args([format!("--smtp=127.0.0.1:{smtp}"), format!("--listen=127.0.0.1:{http}")]);
        command
            .args(["--disable-version-check", "--smtp-disable-rdns", "--database"])
            .arg(site.path("mailpit.db"));
        let mailpit = Self {
            process: command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap(),
            smtp,
            http,
        };
        wait_until("mailpit", || {
            [smtp, http].iter().all(|port| TcpStream::connect(("127.0.0.1", *port)).is_ok())
        });
        mailpit
    }

    fn recipients(&self) -> Vec<String> {
        let reply = Ran::of(Command::new("curl").args([
            "-sf",
            "--noproxy",
            "*",
            &format!("http://127.0.0.1:{}/api/v1/messages", self.http),
        ]))
        .exits(0);
        let reply: Value = serde_json::from_str(&reply.out).unwrap();
        let mut all = pick(
            reply["messages"].as_array().unwrap().iter().map(|message| &message["To"][0]),
            &["Address"],
        );
        all.sort();
        all
    }
}

impl Drop for Mailpit {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}

#[test]
#[ignore = "needs root and mailpit, and takes four minutes"]
fn the_weekly_run_and_self_service_work_on_a_live_cluster() {
    let lab = Lab::up("slurm-lab", "LAB_DIR");
    lab.run(&["workload"]).exits(0);
    let site = Site::new("");
    let mailpit = Mailpit::start(&site);
    let zone = crate::zone_at_noon();
    let week = crate::this_week(&zone);
    let settings =
        format!("timezone = \"{zone}\"\nmin_runtime = \"5s\"\n[[cluster]]\nname = \"lab\"{FLOORS}");
    let mail = format!(
        "[mail]\nhost = \"127.0.0.1\"\nport = {}\ntls = \"none\"\nfrom = \"hpc@example.org\"\ndomain = \"example.org\"",
        mailpit.smtp
    );
    site.configure(&format!("{settings}\n{mail}"));
    let slurm_conf = lab.path("state/etc/slurm.conf");

    // As alice, with no database and no privileges, while job 81 still runs.
    std::fs::write(lab.path("config.toml"), &settings).unwrap();
    let binary = lab.binary();
    let as_user = |user: &str, words: &str| {
        let mut command = Command::new("setpriv");
        command.args([
            "--reuid",
            user,
            "--regid",
            user,
            "--clear-groups",
            &binary,
            "--config",
            &lab.path("config.toml"),
        ]);
        Ran::of(command.args(words.split(' ')).env("SLURM_CONF", &slurm_conf).current_dir("/"))
            .exits(0)
    };
    let live = as_user("alice", "job 81 --json").rows().remove(0);
    assert!(
        live["jobs"][0]["state"] == "running"
            && live["jobs"][0]["mem_peak_bytes"].as_u64() > Some(50 * MIB),
        "{live}"
    );
    as_user("bob", "job 82").says("waiting to start");
    as_user("bob", "job 3").says("On the sbatch command line").says("--cpus-per-task=1");
    as_user("bob", "me").says("Jobs of bob").says("eight-use-one");
    assert_eq!(as_user("alice", "me --json").rows()[0]["findings"].to_string(), "[]");

    let run = |words: &str| Ran::of(site.command(words).env("SLURM_CONF", &slurm_conf)).exits(0);
    run("check").says("5 nodes known, 2 with GPUs");
    for _ in 0..2 {
        run(&format!("run --week {week}"));
        assert_eq!(
            mailpit.recipients(),
            ["bob", "carol", "dave", "erin"].map(|user| format!("{user}@example.org"))
        );
    }
    let contacts = site.json("contacts");
    for (contact, rule) in
        contacts.iter().zip(["low-cpu", "low-memory", "gpu-hoarding", "short-jobs"])
    {
        assert!(
            contact["status"] == "sent" && contact["rules"].to_string().contains(rule),
            "{contact}"
        );
    }

    // A window that opens after job 4's first step ended must still bring that step.
    let whole = run("job 4 --json").rows().remove(0)["jobs"][0].clone();
    let late = run(&format!("jobs --json --from @{}", whole["end"].as_i64().unwrap() - 1)).rows();
    assert_eq!(by_id(&late, "4")["cpu_s"], whole["cpu_s"]);
    let jobs = run(&format!("jobs --json --week {week}")).rows();
    assert!(jobs.iter().any(|job| job["name"] == "line one\nline two"));
}
