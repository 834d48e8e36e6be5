//! Settings and templates: a mistake stops everything, and is named with its place and fix.

use crate::support::sacct::{log, serial};
use crate::support::*;

#[test]
fn a_mistake_is_refused_with_its_line() {
    let mistakes = [
        ("stat_dir = \"x\"", "config.toml:3: unknown key `stat_dir`, expected one of"),
        ("min_runtime = \"soon\"", "config.toml:3: `min_runtime`: `soon` is not a length of time"),
        (
            "[[cluster]]\nmemory_per_core = \"4\"",
            "config.toml:4: `memory_per_core`: `4` is not a size",
        ),
        (
            "[rules.low-cup]\nbelow = 0.5",
            "config.toml:3: [rules.low-cup] there is no rule `low-cup`",
        ),
        (
            "[rules.low-cpu]\n\nbellow = 0.5",
            "config.toml:5: [rules.low-cpu] unknown field `bellow`",
        ),
        ("[rules.low-cpu]\nbelow = 50", "config.toml:4: [rules.low-cpu] 50 is not from 0 to 1"),
        (
            "[rules.low-cpu]\noverride = [{ partition = \"a\", min_waste = 1 }]",
            "cannot set min_waste",
        ),
        ("[mail]\ntransport = \"smtp\"", "`from` is needed"),
        ("[mail]\nadmins = [\"a@example.org, b@example.org\"]", "is not one mail address"),
        ("[mail]\npassword = \"hunter2\"", "password_file"),
        ("timezone = \"Mars/Olympus\"", "config.toml:2: this host knows no time zone"),
    ];
    for (settings, message) in mistakes {
        let site = Site::new(settings);
        let refused = site.run("run missing").exits(2).says(message);
        assert!(!refused.err.contains("hunter2") && !site.path("state").exists());
    }
    Site::new("")
        .run("check --config missing.toml")
        .exits(2)
        .says("missing.toml: there is no such file");
}

#[test]
fn the_example_is_valid_as_written_and_with_every_key_in_use() {
    let site = Site::new("");
    site.run("init").exits(2).says("exists");
    site.run("init new/config.toml").exits(0);
    site.run("rules --config new/config.toml").exits(0);
    let example = include_str!("../../config/config.toml").replace("Europe/Zurich", "UTC");
    let in_use: Vec<_> = example
        .lines()
        .map(|line| line.strip_prefix('#').filter(|rest| !rest.starts_with(' ')).unwrap_or(line))
        .collect();
    site.write("config.toml", format!("\u{feff}{}", in_use.join("\r\n")));
    site.run("rules").exits(0).says("low-cpu notify 500 core-hours");
}

#[test]
fn a_site_can_replace_any_template_and_a_broken_one_stops_the_run() {
    let site = Site::new(&format!("templates_dir = \"own\"{CLUSTER}{TO_FILES}"));
    site.write("logs/week", log(10, &[serial("ana")]));
    site.run("init --templates own").exits(0);
    let mistakes = [
        ("final.txt.hbs", "Subject: x\n{{#if user}}", "final.txt.hbs:2: the template is broken"),
        (
            "thanks.txt.hbs",
            "\n\n{{#if usr}}x{{/if}}",
            "thanks.txt.hbs:3: the template has no variable `usr`",
        ),
        (
            "de/parts/closing.html.hbs",
            "\n{{usr}}",
            "closing.html.hbs:2: the template cannot be filled in",
        ),
        ("phrases.toml", "[place]\nfixx = 'x'", "`place.fixx`: there is no such phrase"),
        ("phrases.toml", "[place]\nfix = '{{script}}'", "has no variable `script`"),
        (
            "rules/low-gpu.hbs",
            "{{#if part.advice}}{{#if (eq cause \"starved\")}}{{gpsu}}{{/if}}{{/if}}",
            "gpsu",
        ),
        ("notise.txt.hbs", "", "replaces no template"),
    ];
    for (file, text, message) in mistakes {
        site.write(&format!("own/{file}"), text);
        site.weekly(10, "").exits(2).says(message);
        std::fs::remove_file(site.path(&format!("own/{file}"))).unwrap();
    }
    assert!(!site.path("state").exists());
    site.write("own/notice.txt.hbs", "Hoi {{user}}!");
    site.write("own/phrases.toml", "[place]\nin-script = 'Paste this:'");
    site.weekly(10, "").exits(0);
    site.run("contacts --show 1")
        .says("Subject: sim: ask for 1 core")
        .says("Hoi ana! \"sim\" used")
        .says("Paste this: #SBATCH");
}

#[test]
fn check_finds_what_would_stop_a_run() {
    let site = Site::new(&format!("{CLUSTER}{TO_FILES}address_file = \"people.csv\""));
    site.write("people.csv", "ana,ana@example.org\nben,ben at example.org\n");
    site.run("check --now 2025-03-10")
        .exits(1)
        .says("logs: there is no such file")
        .says("people.csv:2:");
    site.write("people.csv", "ana,ana@example.org\n");
    site.write("logs/week", log(10, &[serial("ana")]));
    site.run("check --now 2025-03-10")
        .exits(0)
        .says("10 jobs by 1 user")
        .says("10 nodes known, 2 with GPUs");
    assert!(!site.path("state").exists());
}
