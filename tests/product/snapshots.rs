//! What people read, whole. After a change, `INSTA_UPDATE=always cargo test snapshots` rewrites the
//! files in `snapshots/`, and their diff is there to be reviewed.

use insta::assert_snapshot;

use crate::support::*;

/// The demo takes a while, so one test looks at all that comes of it.
#[test]
fn the_demo() {
    let site = Site::new("");
    std::fs::remove_file(site.path("config.toml")).unwrap();
    site.run("demo . --now 2026-12-23").exits(0);

    let messages = site.json("contacts --all");
    for kind in ["notice", "reminder", "final", "thanks", "warning", "digest", "summary"] {
        let is_original = |message: &&serde_json::Value| {
            message["kind"] == kind
                && (message["audience"] != "owner" || kind == "summary")
                && !message["user"].to_string().contains("student")
        };
        let latest = messages.iter().rfind(is_original).unwrap();
        assert_snapshot!(format!("mail_{kind}"), message(&site, &latest["id"]));
    }

    for (name, command) in [
        ("audit", "audit --week 2026-W51"),
        ("me", "me --user ben --week 2026-W51"),
        ("job", "job 480013"),
        ("job_array", "job 480042"),
        ("cases", "cases --all"),
        ("user", "user ben"),
    ] {
        assert_snapshot!(name, site.run(&format!("{command} --now 2026-12-23")).exits(0).out);
    }
}

/// Without the headers that differ from run to run.
fn message(site: &Site, id: &serde_json::Value) -> String {
    let shown = site.run(&format!("contacts --show {id}")).exits(0).out;
    let varies = |line: &str| line.starts_with("Message-ID:") || line.starts_with("Status:");
    shown.split_inclusive('\n').filter(|line| !varies(line)).collect()
}

#[test]
fn an_alert() {
    let site = Site::new(&format!("{CLUSTER}{TO_FILES}admins = [\"admins@example.org\"]"));
    site.weekly(10, "--config config.toml").exits(1);
    assert_snapshot!("mail_alert", message(&site, &1.into()));
}

#[test]
fn help() {
    assert_snapshot!("help", Site::new("").run("--help").exits(0).out);
}

#[test]
fn settings_errors() {
    let mistakes = [
        "min_runtime = \"soon\"",
        "retention = \"1d\"",
        "[mail]\nhost = “relay”",
        "[mail]\nport = \"smtp\"",
        "[mail]\npassword = hunter2",
        "\n[mail]\ntransport = \"smtp\"",
        "[followup]\ngrace = 1",
        "[rules.low-cpu]\n\nbellow = 0.5",
        "[rules.low-cpu]\nbelow = 0.5\noverride = [\n  { partition = \"a\", below = 0.2 },\n  { partition = \"b\", below = 20 },\n]",
        "[[cluster]]\nname = \"a\"\n[[cluster]]\nname = \"a\"",
        "[[cluster]]\nname = \"a\"\n[rules.low-cpu]\noverride = [{ cluster = \"b\" }]",
        "[[cluster]]\nnode = [\n  { names = \"a\", cores = 8 },\n  { names = \"b\", cores = 0 },\n]",
    ];

    let site = Site::new("");
    let mut transcript = String::new();
    for settings in mistakes {
        site.write("config.toml", settings);
        let error = site.run("rules --config config.toml").exits(2).err;
        assert!(!error.contains("hunter2"));

        for (at, line) in settings.lines().enumerate() {
            transcript += &format!("{} |{line}\n", at + 1);
        }
        transcript += &format!("{error}\n");
    }
    assert_snapshot!("settings_errors", transcript);
}
