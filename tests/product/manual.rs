//! The manual against the product. `UPDATE_DOCS=1 cargo test manual` rewrites the generated pages.

use std::fmt::Write;
use std::path::Path;

use crate::support::*;

fn project(file: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(file)
}

fn assert_current(file: &str, expected: &str) {
    let expected = format!("{}\n", expected.trim_end());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(project(file), &expected).unwrap();
    }
    assert!(
        std::fs::read_to_string(project(file)).is_ok_and(|text| text == expected),
        "{file} is stale: run `UPDATE_DOCS=1 cargo test manual`"
    );
}

/// The help of a command and of all those under it.
fn helps(site: &Site, command: &str) -> Vec<(String, String)> {
    let help = site.run(&format!("{command} --help")).exits(0).out;
    let is_a_list = |part: &&str| part.starts_with(['C', 'F', 'T']) && part.contains(":\n  ");
    let listed = help.split("\n\n").filter(is_a_list).flat_map(|part| part.lines().skip(1));
    let names = listed
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help");
    let below: Vec<_> = names.flat_map(|name| helps(site, &format!("{command} {name}"))).collect();
    [vec![(command.to_owned(), help)], below].concat()
}

const SHARED: [&str; 4] = ["Records:", "Period:", "Output:", "General:"];

/// Its paragraphs, with each option on one line, and without the option that every command has.
fn parts(help: &str) -> Vec<String> {
    let mut parts = Vec::<String>::new();
    for line in help.lines().filter(|line| line.is_empty() || !line.trim().is_empty()) {
        let Some(last) = parts.last_mut().filter(|it| line.starts_with(' ') || !it.ends_with('\n'))
        else {
            parts.push(line.to_owned());
            continue;
        };
        if !line.is_empty() && last.ends_with('\n') {
            last.pop();
        }
        if line.starts_with("          ") {
            let so_far = last.lines().last().unwrap().len();
            *last += &format!("{} {}", " ".repeat(30usize.saturating_sub(so_far)), line.trim());
        } else {
            *last += &format!("\n{line}");
        }
    }
    let without_help = |part: &String| {
        Vec::from_iter(part.lines().filter(|line| !line.contains("-h, --help"))).join("\n")
    };
    parts.iter().map(without_help).filter(|part| part != "Options:" && !part.is_empty()).collect()
}

#[test]
fn the_page_of_commands_is_current_and_each_has_an_example_and_a_man_page() {
    let site = Site::new("");
    site.run("man --out man").exits(0);
    let all = helps(&site, "");
    let shared = helps(&site, "jobs").remove(0).1;
    let is_shared = |part: &str| SHARED.iter().any(|heading| part.starts_with(heading));
    let mut page = format!(
        "# Commands\n\nThis page is made from the commands' own help. `-h` leaves out the rare options, and `--help` has all.\n\n\
         ## Shared options\n\nThe general options work with every command. Each command below says which of the other groups it takes.\n\
         Only commands that take a period take `--min-runtime`.\n\n\
         ```text\n{}\n```\n",
        Vec::from_iter(parts(&shared).into_iter().filter(|it| is_shared(it))).join("\n\n")
    );
    for (command, help) in all {
        assert!(help.contains("\nExample"), "{command} has no example");
        assert!(
            site.path(&format!("man/jobaudit{}.1", command.replace(' ', "-"))).exists(),
            "{command}"
        );
        let (groups, own): (Vec<_>, Vec<_>) =
            parts(&help).into_iter().partition(|it| is_shared(it));
        let names =
            groups.iter().filter_map(|it| it.split(':').next()).filter(|it| *it != "General");
        let names = Vec::from_iter(names).join(", ");
        let takes = if names.is_empty() { names } else { format!("Shared options: {names}.\n\n") };
        write!(page, "\n## jobaudit{command}\n\n{takes}```text\n{}\n```\n", own.join("\n\n"))
            .unwrap();
    }
    assert_current("docs/commands.md", &page);
    assert!(
        !site.run("audit -h").exits(0).out.contains("--threads") && shared.contains("--threads")
    );
    site.run("completions bash").exits(0).says("--retry-unknown");
}

#[test]
fn the_page_of_rules_is_current() {
    let by_hand = std::fs::read_to_string(project("docs/rules.md")).unwrap();
    let opening = by_hand.split("## low-cpu").next().unwrap();
    assert_current(
        "docs/rules.md",
        &format!("{opening}{}", Site::new("").run("rules --markdown").exits(0).out),
    );
}

#[test]
fn the_page_of_settings_is_current() {
    let opening = "# Settings\n\nThey are read from `--config FILE`, `$JOBAUDIT_CONFIG` or `/etc/jobaudit/config.toml`. `jobaudit init` writes\n\
        this file, from which this page is generated. Each rule's own keys are under [Rules](rules.md).\n";
    assert_current(
        "docs/settings.md",
        &format!("{opening}\n```toml\n{}```", include_str!("../../config/config.toml")),
    );
}

#[test]
fn every_view_column_reason_and_template_is_in_the_manual() {
    let site = Site::new("");
    site.run("note ana hello").exits(0);
    let page = std::fs::read_to_string(project("docs/database.md")).unwrap();
    for view in site.sql("SELECT name FROM sqlite_schema WHERE type = 'view'") {
        let columns = site.sql(&format!("SELECT name FROM pragma_table_info('{view}')")).join(", ");
        assert_has(&page, &format!("| `{view}` | {columns} |"));
    }
    let page = std::fs::read_to_string(project("docs/follow-up.md")).unwrap();
    let reasons = include_str!("../../src/model/contact.rs")
        .split_once("    Reason {")
        .unwrap()
        .1
        .split_once('}')
        .unwrap()
        .0;
    reasons
        .split('"')
        .skip(1)
        .step_by(2)
        .for_each(|reason| assert_has(&page, &format!("`{reason}`")));

    site.run("init --templates own").exits(0);
    let page = std::fs::read_to_string(project("docs/templates.md")).unwrap();
    for file in ["own", "own/parts", "own/report"]
        .iter()
        .flat_map(|folder| site.path(folder).read_dir().unwrap())
    {
        assert_has(&page, file.unwrap().file_name().to_str().unwrap().split('.').next().unwrap());
    }
}

#[test]
fn the_readmes_notice_is_one_that_the_demo_sends() {
    let site = Site::new("");
    site.run("demo --now 2026-12-25").exits(0);
    let sent = site.run("contacts --show 3 --config jobaudit-demo/config.toml").out;
    let quoted = include_str!("../../README.md")
        .split("```text\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    assert!(quoted.lines().count() > 10);
    quoted
        .lines()
        .filter(|line| *line != "[...]")
        .for_each(|line| assert!(sent.lines().any(|own| own == line), "{line}\n{sent}"));
}

/// Every key in `value`, at any depth, but for those of maps whose keys are data.
fn keys(value: &serde_json::Value, found: &mut std::collections::BTreeSet<String>) {
    value.as_array().into_iter().flatten().for_each(|item| keys(item, found));
    for (key, inner) in value.as_object().into_iter().flatten() {
        found.insert(key.clone());
        if !["resources", "skipped", "not_judged", "waste_by_unit"].contains(&key.as_str()) {
            keys(inner, found);
        }
    }
}

#[test]
fn every_json_field_is_described() {
    let site = Site::new("");
    site.run("demo demo").exits(0);
    let mut found = Default::default();
    for words in [
        "audit --week 2026-W45",
        "job 480029",
        "me --user ben --week 2026-W45",
        "stats --by user --week 2026-W45",
        "tune --week 2026-W45 --set min_runtime=1m",
        "statement --account physics",
        "rules",
        "backtest",
        "status",
        "exempt list",
        "user ben",
        "impact",
    ] {
        let rows =
            site.run(&format!("{words} --json --config demo/config.toml --now 2026-12-23")).rows();
        assert!(!rows.is_empty(), "{words}");
        rows.iter().for_each(|row| keys(row, &mut found));
    }
    found.retain(|key| !include_str!("../../docs/json.md").contains(&format!("`{key}`")));
    assert!(found.is_empty(), "docs/json.md lacks {found:?}");
}
