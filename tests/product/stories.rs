//! People followed over weeks: who hears what, and when.

use std::collections::BTreeSet;

use crate::support::cluster::Cluster;
use crate::support::work::{Work, hoarding, honest, roomy, serial, work};

const THANKED: &str = "1 notice, 3 thanks";
const WARNED: &str = "1 notice, 3 reminder, 5 final";

fn one_core(user: &str) -> Work {
    serial(user).asking("--mem=6G")
}

fn snug(user: &str) -> Work {
    roomy(user).asking("-c 3 --mem=14G")
}

#[test]
fn every_step_of_pressure_comes_with_lines() {
    let mut heron = Cluster::new("");
    heron.repeat(7, &[serial("ana"), roomy("ben"), hoarding("cy")]);
    heron.assert_heard(&[("ana", WARNED), ("ben", WARNED), ("cy", WARNED)]);
    // A second week of runs makes the figure firm.
    let figures = Vec::from_iter(heron.letters("ben").iter().map(|letter| letter.options()));
    assert_eq!(figures, ["--mem=40G", "--mem=24G", "--mem=24G"]);
    assert_eq!(
        heron.cases(),
        ["ana low-cpu escalated", "ben low-memory escalated", "cy gpu-hoarding escalated"]
    );
    heron.digest().says("ben is escalated for low-memory on heron").never_says("needs a person");
}

#[test]
fn a_question_stops_at_the_reminder_and_the_digest_asks_for_a_person() {
    let works = [
        serial("hung").hours(24).busy(0.05).ending("TIMEOUT"),
        work("starved", "--gres=gpu:1 -c 6 --mem=48G").gpus_busy(0.07),
        work("crashes", "--mem=1G").runs(1000).seconds(2).peak(0.1).ending("FAILED"),
    ];
    let mut heron = Cluster::new("");
    heron.repeat(4, &works).digest().never_says("needs a person");
    heron.play(&works).digest().says("Needs action").says("hung needs a person: low-cpu on heron");
    heron
        .digest()
        .says("starved needs a person: low-gpu")
        .says("crashes needs a person: short-jobs");

    heron.repeat(3, &works);
    heron.assert_heard(&["hung", "starved", "crashes"].map(|user| (user, "1 notice, 3 reminder")));
    assert_eq!(
        heron.cases(),
        ["crashes short-jobs reminded", "hung low-cpu reminded", "starved low-gpu reminded"]
    );
}

#[test]
fn use_that_is_justified_gets_one_notice() {
    let mut heron = Cluster::new("");
    heron.repeat(5, &[hoarding("busy").busy(38.0), hoarding("idle")]);
    heron.assert_heard(&[("busy", "1 notice"), ("idle", WARNED)]);
    assert_eq!(heron.cases(), ["busy gpu-hoarding notified", "idle gpu-hoarding final"]);
}

#[test]
fn weeks_without_the_work_move_nothing() {
    let before = [roomy("away"), roomy("trial"), roomy("unrelated"), hoarding("cpu")];
    let meanwhile =
        [snug("trial").runs(1).hours(2), honest("unrelated").named("fold"), honest("cpu")];
    let mut heron = Cluster::new("");
    heron.play(&before).repeat(4, &meanwhile).play(&before);
    heron.assert_heard(&before.each_ref().map(|work| (&*work.user, "1 notice, 6 reminder")));
}

#[test]
fn holding_far_less_for_the_same_work_is_an_active_week() {
    let unused = work("gpu", "--gres=gpu:1 -c 6 --mem=24G").busy(5.7).peak(17.0).gpus_busy(0.0);
    let mut heron = Cluster::new("");
    heron.play(&[serial("cores"), unused, hoarding("share")]);
    let share = hoarding("share").asking("--gres=gpu:1 -c 6 --mem=60G");
    heron.repeat(4, &[one_core("cores"), honest("gpu"), share]);
    heron.assert_heard(&[("cores", THANKED), ("gpu", THANKED), ("share", THANKED)]);
    assert_eq!(heron.cases(), [""; 0]);
}

#[test]
fn slipping_under_the_floor_ends_a_case_in_silence() {
    // 23 idle cores for 24 hours are 552 core-hours, and for 21 hours 483.
    let just_over = |user| serial(user).runs(3);
    let mut heron = Cluster::new("");
    heron.play(&[just_over("shorter"), serial("rarer"), just_over("halved"), just_over("trimmed")]);
    heron.repeat(
        3,
        &[
            just_over("shorter").hours(7),
            serial("rarer").runs(2),
            just_over("halved").asking("-c 10 --mem=24G"),
            just_over("trimmed").asking("-c 18 --mem=24G"),
        ],
    );
    heron.assert_heard(&[
        ("shorter", "1 notice"),
        ("rarer", "1 notice"),
        ("halved", THANKED),
        ("trimmed", "1 notice"),
    ]);
    assert_eq!(heron.cases(), [""; 0]);
}

#[test]
fn a_change_of_settings_ends_a_case_in_silence() {
    let works = [roomy("floor"), serial("excluded").asking("-p teach -c 24 --mem=24G")];
    let mut heron = Cluster::new("");
    heron.play(&works);
    let rules = "[rules.low-memory]\nmin_waste = 90000\n[rules.low-cpu]\nexclude = { partitions = [\"teach\"] }";
    heron.configure("", rules, "");
    heron.repeat(3, &works).assert_heard(&[("floor", "1 notice"), ("excluded", "1 notice")]);
    assert_eq!(heron.cases(), [""; 0]);
}

#[test]
fn a_relapse_is_a_reminder_however_far_the_case_had_gone() {
    let mut heron = Cluster::new("");
    heron.play(&[serial("late"), roomy("early")]).repeat(4, &[serial("late"), snug("early")]);
    heron.repeat(2, &[one_core("late"), snug("early")]).play(&[serial("late"), roomy("early")]);
    heron.assert_heard(&[
        ("early", "1 notice, 3 thanks, 8 reminder"),
        ("late", "1 notice, 3 reminder, 5 final, 7 thanks, 8 reminder"),
    ]);
    assert_eq!(heron.cases(), ["early low-memory reminded", "late low-cpu reminded"]);
}

#[test]
fn thanks_cover_only_what_was_mended() {
    let fold = roomy("ana").named("fold");
    let mut heron = Cluster::new("");
    heron.play(&[serial("ana"), fold.clone()]).repeat(2, &[one_core("ana"), fold]);
    heron.assert_heard(&[("ana", "1 notice, 3 reminder")]);
    assert_eq!(heron.cases(), ["ana low-memory reminded"]);
    let letter = heron.letter("ana");
    letter.says("Thank you for the change to \"relax\" on heron");
    assert_eq!(letter.options(), "--mem=24G");
}

#[test]
fn new_waste_after_mending_the_old_is_a_first_notice_with_thanks() {
    let new = |user| serial(user).named("draw");
    let mut heron = Cluster::new("");
    heron.play(&[serial("mended"), serial("deaf")]).play(&[one_core("mended"), serial("deaf")]);
    heron.play(&[one_core("mended"), new("mended"), serial("deaf"), new("deaf")]);
    heron.assert_heard(&[("mended", "1 notice, 3 notice"), ("deaf", "1 notice, 3 reminder")]);
    assert_eq!(heron.cases(), ["deaf low-cpu reminded", "mended low-cpu notified"]);
    heron.letter("mended").says("\"draw\" used").says("Thank you for the change to \"relax\"");
    heron.letter("deaf").never_says("Thank you");
}

#[test]
fn a_new_name_for_the_same_script_escapes_nothing() {
    let mut heron = Cluster::new("");
    for name in ["argon", "boron", "cobalt", "helium", "iodine"] {
        heron.play(&[serial("ana").named(name)]);
    }
    heron.assert_heard(&[("ana", WARNED)]);
}

#[test]
fn memory_that_we_left_is_no_finding_when_inputs_shrink() {
    let large = work("ana", "-c 48 --mem=190G").peak(70.0).runs(30);
    let mut heron = Cluster::new("");
    heron.play(std::slice::from_ref(&large));
    heron.assert_told(&[("ana", "--ntasks=1 --cpus-per-task=1 --mem=140G")]);
    // For longer than the large runs are remembered.
    heron.repeat(12, &[large.following(&heron.notice("ana")).peak(20.0)]);
    heron.assert_heard(&[("ana", THANKED)]);
}

#[test]
fn the_final_copy_goes_to_the_owner_of_the_account_with_the_waste() {
    let mut heron = Cluster::new("");
    heron.site.write("owners.csv", "course,tutor@example.org\nproject,leader@example.org\n");
    heron.configure("", "", "owners_file = \"owners.csv\"");
    // Most of her jobs and core-hours are the course's.
    let course = honest("ana").named("class").account("course").runs(60);
    heron.repeat(5, &[course, serial("ana").account("project")]);
    let copies = heron.mail("-final-").into_iter().map(|letter| letter.to);
    assert_eq!(BTreeSet::from_iter(copies), ["ana", "leader"].map(String::from).into());
}

#[test]
fn a_new_script_is_written_about_while_another_waits_and_then_has_its_own_grace() {
    let (first, second) = (serial("ana"), serial("ana").named("fold").asking("-c 20 --mem=6G"));
    let mut heron = Cluster::new("");
    heron.play(std::slice::from_ref(&first)).play(&[first.clone(), second.clone()]);
    heron.letter("ana").says("fold").never_says("relax");
    heron.play(&[first.clone(), second.clone()]);
    heron.letter("ana").says("relax").never_says("fold");

    // Mending the first earns more grace, and the second has yet to have its reminder.
    heron.repeat(4, &[first.asking("-c 1 --mem=6G"), second]);
    heron.assert_heard(&[("ana", "1 notice, 2 notice, 3 reminder, 7 reminder")]);
}

fn serial_on(name: &str, cores: usize) -> Work {
    serial("ana").named(name).asking(&format!("-c {cores} --mem=6G"))
}

#[test]
fn scripts_that_take_turns_get_one_first_notice_each() {
    let scripts = [serial_on("alpha", 16), serial_on("beta", 20), serial_on("gamma", 24)];
    let mut heron = Cluster::new("");
    for week in 0..7 {
        heron.play(std::slice::from_ref(&scripts[week % 3]));
    }
    heron.assert_heard(&[("ana", "1 notice, 2 notice, 3 notice, 5 reminder, 7 reminder")]);
}

#[test]
fn a_new_script_every_week_does_not_bring_a_letter_every_week() {
    let mut heron = Cluster::new("");
    for (week, name) in ["ant", "bee", "cow", "doe", "elk", "fox", "gnu"].into_iter().enumerate() {
        heron.play(&[serial_on(name, 16 + week)]);
    }
    heron.assert_heard(&[("ana", "1 notice, 2 notice, 3 notice, 5 notice, 7 notice")]);
}

#[test]
fn a_script_that_is_mended_within_its_grace_is_thanked_for_beside_the_next() {
    let mut heron = Cluster::new("");
    heron.play(&[serial("ana")]).play(&[one_core("ana"), serial_on("fold", 20)]);
    heron.letter("ana").says("fold").says("Thank you").says("relax");
    assert_eq!(heron.cases(), ["ana low-cpu notified"]);
}

#[test]
fn renaming_most_of_the_work_earns_no_thanks() {
    let mut heron = Cluster::new("");
    heron.play(&[serial("ana")]);
    let few = serial("ana").following(&heron.notice("ana")).runs(3);
    heron.repeat(2, &[few, serial("ana").named("other")]);
    heron.assert_heard(&[("ana", "1 notice, 3 reminder")]);
}
