//! Users' text stays text, and no record can do more harm than to itself.

use std::io::Write;

use mail_parser::MessageParser;

use crate::support::relay::Relay;
use crate::support::sacct::{Jobs, good, log, serial};
use crate::support::*;

/// Runs under a cap on address space.
fn capped(site: &Site, words: &str) -> Ran {
    let mut command = std::process::Command::new("sh");
    command.args([
        "-c",
        &format!("ulimit -v 524288; exec \"$0\" {words} --threads 2"),
        env!("CARGO_BIN_EXE_jobaudit"),
    ]);
    Ran::of(command.current_dir(site.path("")).env("JOBAUDIT_CONFIG", site.path("config.toml")))
}

#[test]
fn names_add_no_header_recipient_markup_or_template() {
    let relay = Relay::start();
    let site = Site::new(&format!("report_dir = \"report\"{CLUSTER}{}", relay.settings("none")));
    let name = "<script>{{user}}\r\nBcc: x@example.org\n.\n'); DROP";
    let users = ["ana", "ben,x@example.org", "cy@other.example.org", "-oQ/tmp", "../../di"];
    site.write(
        "logs/week",
        log(
            10,
            &users.map(|user| Jobs { name, account: "<img src=x>", count: 10, ..serial(user) }),
        ),
    );
    site.weekly(10, "").exits(1).says("no address for -oQ/tmp");
    assert_eq!(relay.recipients(), ["ana"]);
    let raw = relay.received().remove(0).raw;
    let mail = MessageParser::default().parse(&raw).unwrap();
    assert!(mail.bcc().is_none() && !raw.contains("\nBcc"));
    assert_has(&mail.body_text(0).unwrap(), "<script>{{user}}");
    assert_has(&mail.body_html(0).unwrap(), "&lt;script&gt;{{user}}");
    site.run("me logs --user ana --html report/me.html").exits(0);
    let markup = Ran::of(
        std::process::Command::new("grep")
            .args(["-rlE", "<script>\\{|<img src"])
            .arg(site.path("report")),
    );
    assert_eq!(markup.exits(1).out, "");
    assert_eq!(site.path("report/users").read_dir().unwrap().count(), users.len());
}

#[test]
fn a_name_cannot_forge_another_users_record() {
    let forged: Vec<_> = log(11, &[Jobs { count: 1, ..serial("victim") }])
        .lines()
        .skip(1)
        .map(str::to_owned)
        .collect();
    let site = Site::new(CLUSTER);
    site.write(
        "logs/slurm",
        log(10, &[Jobs { name: &format!("x\n{}", forged.join("\n")), count: 1, ..good("ana") }]),
    );
    site.write("logs/pbs", "03/04/2025 10:00:00;E;1;user=ana jobname=x user=victim start=1741046400 end=1741082400 exec_host=a/0\n");
    let lsf = site.run("generate --format lsf --jobs 1 --users 1").out;
    let inner = lsf.replace("user0000", "victim").replace('"', "\"\"");
    site.write(
        "logs/lsf",
        lsf.replace("user0000", "ana").replace("./run.sh", &format!("\n{inner}")),
    );
    assert_eq!(pick(&site.json("jobs"), &["user"]), ["ana"; 3]);
}

#[test]
fn names_neither_move_the_cursor_nor_become_formulas() {
    let site = Site::new(CLUSTER);
    site.write(
        "logs/week",
        log(
            10,
            &[Jobs { name: "=1+1\x1b[2J\u{9b}\x07", account: "@SUM(A1)", ..serial("+ana\x1b[H") }],
        ) + "9|\x1b[2J|\n",
    );
    for words in [
        "audit",
        "jobs",
        "jobs --json",
        "jobs --csv",
        "stats --by account",
        "audit --csv",
        "job 10000001",
        "run --dry-run --week 2025-W10",
    ] {
        let ran = site.run(words);
        assert!(
            ran.out.len() > 50
                && !(ran.out + &ran.err).contains(|c: char| c.is_control() && c != '\n'),
            "{words}"
        );
    }
    site.run("jobs --csv").says(",'+ana").says(",'@SUM(A1),").says(",'=1+1");
}

#[test]
fn a_name_never_becomes_an_option_or_part_of_a_command() {
    let site = Site::new(&format!(
        "{CLUSTER}{TO_FILES}address_file = \"people\"\naddress_command = \"./lookup\"\n[followup]\ngrace_weeks = 1"
    ));
    site.script("lookup", "echo \"$*\" >> asked");
    site.write("people", "a;reboot,a@example.org\nb,b@example.org\n");
    for week in 1..=4 {
        site.write("logs/week", log(week, &["ana", "--help", "$(id)", "a;reboot"].map(serial)));
        site.weekly(week, "").exits(1);
    }
    assert_eq!(site.read("asked"), "ana\n".repeat(3));
    let cases = site.run("cases").says("a;reboot is escalated on tiger No commands are given");
    assert!(!cases.out.contains("name=a;"));
}

#[test]
fn absurd_values_harm_only_their_own_record() {
    let site = Site::new(CLUSTER);
    let long_name = "x".repeat(5000);
    let one = |user| log(10, &[Jobs { count: 1, ..serial(user) }]);
    let damaged = [
        one("hosts").replace("cpu1", "n[1-999999999999]"),
        one("time").replace("|36000|", "|18446744073709551616|"),
        one("size").replace("mem=8192M", "mem=-8192M"),
        one("cores").replace("cpu=32", "cpu=4294967297"),
        one(&long_name),
    ];
    site.write("logs/week", damaged.concat() + &one("ana"));
    assert_eq!(
        pick(
            &capped(&site, "jobs --json")
                .exits(0)
                .says("more than 200000 hosts")
                .says("5 bad-value")
                .rows(),
            &["user"]
        ),
        ["ana"]
    );
}

#[test]
fn an_endless_line_a_deep_document_and_a_bomb_of_a_comment_stay_within_a_memory_cap() {
    use base64::Engine;
    let site = Site::new("");
    let packed = |text: &[u8]| {
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
        packer.write_all(text).unwrap();
        packer.finish().unwrap()
    };
    let filler = packed(&vec![b' '; 1 << 20]);
    let (before, after) =
        (log(10, &[good("ana")]) + "x", "\n".to_owned() + &log(11, &[good("ben")]));
    site.write(
        "line.gz",
        [packed(before.as_bytes()), filler.repeat(700), packed(after.as_bytes())].concat(),
    );
    capped(&site, "audit line.gz")
        .exits(0)
        .says("20 jobs")
        .says("line.gz:22: the record is longer than 4 MiB");

    let comment = base64::prelude::BASE64_STANDARD.encode(packed(&vec![b' '; 200 << 20]));
    site.write("comment", format!("JobID|User|End|ElapsedRaw|AllocTRES|AdminComment\n1|ana|1741082400|60|cpu=1,gres/gpu=1|JS1:{comment}\n"));
    assert_eq!(
        pick(&capped(&site, "jobs comment --json").exits(0).rows(), &["id", "gpu_util"]),
        ["1 null"]
    );

    let real = std::fs::read_to_string(data("slurm-24.11/sacct.json")).unwrap();
    let deep = format!(
        "\"jobs\":[{{\"job_id\":1,\"state\":{{\"current\":{}{}}}}},",
        "[".repeat(100_000),
        "]".repeat(100_000)
    );
    site.write("deep.json", real.replace("\"jobs\":[", &deep));
    capped(&site, "audit deep.json").exits(0).says("8 jobs").says("1 malformed");
}

#[test]
fn a_user_with_endless_requests_is_counted_and_partly_judged() {
    let site = Site::new(CLUSTER);
    site.write(
        "logs/week",
        log(
            10,
            &(0..2100)
                .map(|n| Jobs { gib: 16.0 + f64::from(n), count: 1, ..good("ana") })
                .collect::<Vec<_>>(),
        ),
    );
    let audit = site.audit("");
    assert_eq!(
        (&audit["users"][0]["jobs"], &audit["not_judged"]["too-many-families"]["jobs"]),
        (&2100.into(), &100.into())
    );
}
