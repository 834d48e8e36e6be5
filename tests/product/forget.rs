//! Erasing one person, and nothing of anyone else's.

use crate::support::sacct::serial;
use crate::support::*;

fn site() -> Site {
    Site::new(&format!(
        "report_dir = \"state/report\"{CLUSTER}{TO_FILES}admins = [\"admins@example.org\"]"
    ))
}

#[test]
fn forgetting_leaves_no_trace_and_a_backup_keeps_everything() {
    let site = site();
    site.play(10, &[serial("zebedee"), serial("ana")]);
    site.run("backup copy.db").exits(0);
    site.run("backup copy.db").exits(2);
    site.run("forget zebedee").exits(0);
    let traces = Ran::of(
        std::process::Command::new("grep").args(["-rla", "zebedee"]).arg(site.path("state")),
    );
    assert_eq!(traces.exits(1).out, "");
    assert_eq!(site.contacts(), ["ana 2025-W10 notice sent"]);
    std::fs::rename(site.path("copy.db"), site.path("state/jobaudit.db")).unwrap();
    assert_eq!(site.contacts().len(), 2);
}

#[test]
fn the_accounts_totals_and_the_rest_of_the_digest_stay() {
    let site = site();
    site.play(10, &["ana", "ana.rivera", "ben", "cy"].map(serial));
    for user in ["ana", "cy", "cy"] {
        site.run(&format!("forget {user}")).exits(0);
    }

    // Each held 32 cores for 100 hours.
    let totals = site.sql(
        "SELECT user || ' ' || core_hours FROM v_usage WHERE account = 'physics' ORDER BY user",
    );
    assert_eq!(totals, ["(forgotten) 6400.0", "ana.rivera 3200.0", "ben 3200.0"]);

    let id = site.json("contacts --all").pop().unwrap()["id"].clone();
    let digest = site.run(&format!("contacts --show {id}")).exits(0).says("ana.rivera").says("ben");
    assert!(
        !digest.out.split_whitespace().any(|word| word == "ana" || word == "cy"),
        "{}",
        digest.out
    );
    site.run(&format!("contacts --show {id} --raw")).exits(1).says("has been forgotten");
}

#[test]
fn a_forget_that_failed_is_finished_by_repeating_it() {
    let site = site();
    site.play(10, &["zebedee", "ana"].map(serial));
    let page = site.path("state/report/cases.html");
    std::fs::remove_file(&page).unwrap();
    std::fs::create_dir(&page).unwrap();
    site.run("forget zebedee").exits(1);

    std::fs::remove_dir(&page).unwrap();
    site.run("forget zebedee").exits(0);
    assert!(!site.read("state/report/index.html").contains("zebedee"));
}
