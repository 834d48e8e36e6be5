//! What a site has from an earlier release goes on working: its database and its templates.

use serde_json::Value;

use crate::support::sacct::{Jobs, monday, serial};
use crate::support::*;

/// In week 10 ana was advised to ask for less memory, and in week 11 she ran out of it. The notice
/// to ben about week 11 is still queued.
fn upgraded_site(settings: &str) -> Site {
    let site = Site::new(&format!("{settings}{CLUSTER}{TO_FILES}"));
    std::fs::create_dir(site.path("state")).unwrap();
    site.database().execute_batch(include_str!("../data/release-0.1.0/database.sql")).unwrap();
    site
}

/// New fields may have been added.
fn assert_keeps(before: &Value, after: &Value, path: &str) {
    match before {
        Value::Object(fields) => {
            for (key, value) in fields {
                let path = format!("{path}.{key}");
                assert!(after.get(key).is_some(), "{path} is gone");
                assert_keeps(value, &after[key], &path);
            }
        }
        Value::Array(items) => {
            assert_eq!(after.as_array().map(Vec::len), Some(items.len()), "{path}");
            for (at, item) in items.iter().enumerate() {
                assert_keeps(item, &after[at], &format!("{path}[{at}]"));
            }
        }
        _ => assert_eq!(before, after, "{path}"),
    }
}

#[test]
fn its_rows_read_back_as_the_release_printed_them() {
    let site = upgraded_site("");
    for line in include_str!("../data/release-0.1.0/answers.jsonl").lines() {
        let answer: Value = serde_json::from_str(line).unwrap();
        let command = answer["command"].as_str().unwrap();
        assert_keeps(&answer["rows"], &site.json(command).into(), command);
    }
}

#[test]
fn a_message_that_it_queued_goes_out_and_opens_its_case() {
    let site = upgraded_site("");
    site.run(&format!("send --now {}", monday(12) + 8 * 3600)).exits(0).says("1 message sent");
    let cases = pick(&site.json("cases"), &["user", "stage", "opened", "opening_waste"]);
    assert_eq!(cases.last().unwrap(), "ben notified 2025-W11 3100.0");
}

#[test]
fn a_setback_that_it_recorded_is_told_of() {
    let site = upgraded_site("");
    site.play(12, &[Jobs { name: "other", ..serial("ana") }]);
    let message = site.last_message("ana");
    let (_, correction) = message.split_once("\"sim\" on tiger ran out of memory").unwrap();
    assert_has(correction, "#SBATCH --mem=100G");
}

#[test]
fn its_cases_and_history_go_on_under_the_names_that_workflow_steps_have_now() {
    let site = upgraded_site("");
    let task = "nf-ALIGN_(liver)";
    let sql = format!(
        "UPDATE findings SET detail = replace(replace(detail, '\"name\":\"sim\"', '\"name\":\"{task}\"'), '\"family\":\"sim\"', '\"family\":\"nf_ALIGN\"');
         UPDATE peaks SET families = replace(families, '\"sim\"', '\"nf_ALIGN\"');
         UPDATE advice SET stem = 'nf_ALIGN'"
    );
    site.database().execute_batch(&sql).unwrap();

    site.run("cases").exits(0);
    let stems = "SELECT families ->> '$[0].stem' FROM peaks WHERE user = 'ana'
                 UNION SELECT about ->> '$[0].then.stem' FROM cases WHERE user = 'ana'
                 UNION SELECT stem FROM advice JOIN messages ON id = message WHERE user = 'ana'";
    assert_eq!(site.sql(stems), ["nextflow:ALIGN"]);
}

#[test]
fn check_names_each_of_its_templates_that_no_longer_fits() {
    let site = upgraded_site(&format!("templates_dir = \"{}\"", data("release-0.1.0/templates")));
    let checked = site.run("check").exits(2);
    let checked = checked.says("notice.html.hbs replaces no template").says("notice.txt.hbs:");
    checked.says("rules/low-cpu.hbs:").says("rules/low-gpu.hbs:");
}

#[test]
fn its_closing_and_its_pages_can_be_filled_in() {
    let site = upgraded_site("templates_dir = \"own\"");
    for name in ["parts/closing.txt", "parts/closing.html", "report/page.html", "report/chart.html"]
    {
        let released = std::fs::read(data(&format!("release-0.1.0/templates/{name}.hbs")));
        site.write(&format!("own/{name}.hbs"), released.unwrap());
    }
    site.play(12, &[serial("dev")]);
    assert_has(&site.last_message("dev"), "jobaudit job 12000001");

    site.run("report --out pages").exits(0);
    assert_has(&site.read("pages/users/page-ana.html"), "Latest advice (2025-W10)");
}
