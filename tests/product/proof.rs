//! What a site can show for it: statements, and the trial.

use std::collections::BTreeSet;

use crate::support::cluster::Cluster;
use crate::support::work::{Work, honest, roomy, serial};
use crate::support::*;

const PRICES: &str = "[prices]\ncurrency = \"EUR\"\ncore_hour = 0.5\n";

#[test]
fn a_statement_adds_up_one_account_over_a_period() {
    let mut heron = Cluster::new("");
    heron.configure("", "", PRICES);
    let elsewhere = serial("ana").named("private").account("bio").runs(30);
    heron.repeat(3, &[serial("ana"), elsewhere, honest("ben"), roomy("cy")]);

    // 2025-W02 and W03. Ana held 24 cores for 96 hours a week, and used one.
    let period = "statement --account chem --from 2025-01-06 --to 2025-01-20";
    let rows = heron.site.json(period);
    let fields = ["user", "core_hours", "cost", "unused_cost"];
    assert_eq!(pick(&rows[..1], &fields), ["ana 4608.0 2304.0 2208.0"]);
    assert_eq!(
        BTreeSet::from_iter(pick(&rows, &["user"])),
        ["ana", "ben", "bystander", "cy"].map(String::from).into()
    );
    assert_eq!(heron.site.run(&format!("{period} --csv")).out.lines().count(), 5);

    let text = heron.site.run(period).exits(0).says("6 January 2025 to 19 January 2025 (2 weeks)");
    let text = text
        .says("ana could have freed 4,416 core-hours (about 2,208 EUR)")
        .says("cy could have freed");
    heron.site.run(&format!("{period} --html chem.html")).exits(0);
    let page = heron.site.read("chem.html");
    assert_has(&page, "#SBATCH --cpus-per-task&#x3D;1");
    assert!(
        !text.out.contains("private")
            && !page.contains("&quot;private")
            && !page.contains("“private")
    );
}

#[test]
fn periods_that_meet_share_no_week_and_missing_weeks_are_named() {
    let mut heron = Cluster::new("");
    heron.repeat(3, &[honest("ana")]);
    let hours = |period: &str| {
        let rows = heron.site.json(&format!("statement --account chem {period}"));
        assert!(rows[0]["cost"].is_null(), "there are no prices");
        rows.iter().map(|row| row["core_hours"].as_f64().unwrap()).sum::<f64>()
    };
    for day in ["2025-01-03", "2025-01-09", "2025-01-10", "2025-01-15"] {
        assert_eq!(hours(&format!("--to {day}")) + hours(&format!("--from {day}")), hours(""));
    }
    heron
        .site
        .run("statement --account chem --to 2025-02-01")
        .says("incomplete for 2025-W04 and 2025-W05");
    heron.site.run("statement --account chme").exits(1).says("nearest name is `chem`");
    heron
        .site
        .run("statement --account chem --from 2025-06-01")
        .exits(1)
        .says("on record in that period");
}

fn in_a_trial(holdout: f64) -> Cluster {
    let heron = Cluster::new("");
    let followup =
        format!("holdout = {holdout:?}\nholdout_weeks = 2\nmax_notices = 100\nfuse_share = 1.0\n");
    heron.configure("", "", &format!("[followup]\n{followup}{PRICES}"));
    heron.site.run("note nobody makes the database").exits(0);
    heron.site.database().execute("UPDATE seed SET value = 7", []).unwrap();
    heron
}

fn sixty(runs: impl Fn(&str, u32) -> u32) -> Vec<Work> {
    let person = |number| format!("user{number:02}");
    (0..60).map(|number| serial(&person(number)).runs(runs(&person(number), number))).collect()
}

#[test]
fn those_drawn_to_wait_hear_nothing_until_their_weeks_are_over_and_the_draw_stands() {
    let mut heron = in_a_trial(0.3);
    let everyone = sixty(|_, _| 4);
    heron.site.write("logs/week01", heron.next_log(&everyone));
    let in_a_dry_run = heron.site.weekly(1, "--dry-run").exits(0).out.matches("To: user").count();
    heron.play(&everyone);
    heron.site.weekly(1, "--force").exits(0);

    let waiting = heron.site.sql("SELECT user FROM v_draws WHERE waits");
    assert!((10..=26).contains(&waiting.len()), "{} of 60 wait", waiting.len());
    assert_eq!([in_a_dry_run, heron.site.contacts().len()], [60 - waiting.len(); 2]);
    heron.site.run("impact").exits(0).says("It is too early to tell");

    heron.repeat(2, &everyone);
    assert_eq!(
        heron.site.sql("SELECT user FROM v_contacts WHERE kind = 'notice' AND week > '2025-W01'"),
        waiting
    );
    assert_eq!(heron.heard(&waiting[0]), "3 notice");
    assert_eq!(heron.site.sql("SELECT user FROM v_draws").len(), 60);
}

#[test]
fn impact_leads_with_the_effect_and_counts_waste_under_the_floor() {
    let mut heron = in_a_trial(0.5);
    heron.play(&sixty(|_, _| 10));
    let written = heron.site.sql("SELECT user FROM v_contacts");
    // A run wastes 184 core-hours. Everyone halves theirs, and mail takes off 60% of what is left.
    heron.repeat(2, &sixty(|user, _| if written.iter().any(|one| one == user) { 2 } else { 5 }));

    let row = heron.site.json("impact").remove(0);
    let saved = written.len() as f64 * 3.0 * 184.0 * 2.0;
    assert_eq!(row["randomised"], true);
    assert_near(&row["effect"], 0.6, 1e-6);
    assert_near(&row["saved"], saved, 0.01);
    assert!(row["effect_low"].as_f64() < Some(0.6) && row["effect_high"].as_f64() > Some(0.6));

    let text = heron.site.run("impact").out;
    let first = text.split("\n\n").next().unwrap();
    let thousands = |figure: f64| format!("{},{:03}", figure as u32 / 1000, figure as u32 % 1000);
    assert_has(first, "wasted 60% less than");
    assert_has(
        first,
        &format!(
            "saved about {} core-hours, worth {} EUR.",
            thousands(saved),
            thousands(saved / 2.0)
        ),
    );
}

#[test]
fn a_fall_on_both_sides_is_not_called_an_effect() {
    let mut heron = in_a_trial(0.5);
    heron.play(&sixty(|_, _| 10)).repeat(2, &sixty(|_, number| 1 + number % 5));
    let row = heron.site.json("impact").remove(0);
    assert!(row["written_to"]["change"].as_f64() < Some(-0.6));
    assert!(row["effect_low"].as_f64() < Some(0.0) && row["effect_high"].as_f64() > Some(0.0));
    let text = heron.site.run("impact").says("too early to tell").says("more people").out;
    assert!(!text.contains("saved about"), "{text}");
}

#[test]
fn without_a_trial_there_is_no_effect() {
    let mut heron = Cluster::new("");
    heron.play(&[serial("ana")]).play(&[serial("ana").runs(1)]);
    assert_eq!(
        pick(&heron.site.json("impact"), &["randomised", "effect", "saved"]),
        ["false null null"]
    );
    heron.site.run("impact").says("There is no trial yet");
}

#[test]
fn exempting_the_jobs_of_one_side_is_no_effect() {
    let mut heron = in_a_trial(0.5);
    let everyone = sixty(|_, _| 10);
    heron.play(&everyone);
    for user in heron.site.sql("SELECT user FROM v_contacts") {
        heron.site.run(&format!("exempt add {user} --job-name relax --reason agreed")).exits(0);
    }
    assert_near(&heron.repeat(2, &everyone).site.json("impact")[0]["effect"], 0.0, 1e-6);
}

#[test]
fn a_statement_has_only_its_accounts_part_of_changes_that_are_still_to_make() {
    let mut heron = Cluster::new("");
    let shared =
        [serial("ana").runs(8), serial("ana").account("bio").runs(4), serial("cy").named("bench")];
    heron.play(&[&shared[..], &[serial("ben")]].concat());
    heron.configure("", "", PRICES);
    heron.play(&[&shared[..], &[serial("ben").asking("-c 1 --mem=4G")]].concat());
    heron.site.run("exempt add cy --job-name bench --reason x").exits(0);

    let ran = heron.site.run("statement --account chem").says("no prices in 2025-W01");
    let text = ran.says("ana could have freed 2,944 core-hours. \"").out;
    assert!(!text.contains("ben on") && !text.contains("cy on"), "{text}");
}
