//! Each sentence of a letter is true of the records, and of what earlier letters said.

use crate::languages::every_kind_of_waste;
use crate::support::cluster::{A_QUESTION, Cluster};
use crate::support::letter::Letter;
use crate::support::pick;
use crate::support::work::{roomy, serial, work};

#[test]
fn a_few_time_outs_bring_more_time_with_the_cut() {
    let parallel = |user| work(user, "-c 24 --mem=24G -t 12:00:00").busy(4.0);
    let late = |user| parallel(user).ending("TIMEOUT").hours(12);
    let mut heron = Cluster::new("limits = [{ max_time = \"96h\" }]");
    heron.play(&[parallel("ana").runs(40), late("ana").runs(2), late("ben")]);

    heron.letter("ana").says("--cpus-per-task=5").says("--time=");
    heron.assert_told(&[("ben", A_QUESTION)]);
}

#[test]
fn a_session_that_was_closed_shows_what_its_work_needs() {
    let closed = |user, name| serial(user).named(name).busy(3.0).ending("CANCELLED");
    let mut heron = Cluster::new("");
    heron.play(&[
        closed("ana", "interactive"),
        closed("ben", "relax"),
        closed("cy", "interactive").seconds(3000).runs(90),
    ]);

    heron.letter("ana").never_says("None of these runs completed");
    heron.letter("ben").says("None of these runs completed");
    heron.letter("cy").says("None of these runs completed");
}

#[test]
fn thanks_name_only_the_script_that_was_mended() {
    let (first, second) = (serial("ana").named("polish"), serial("ana").named("scaffold"));
    let mut heron = Cluster::new("");
    heron.play(&[first.clone(), second]);
    heron.repeat(2, &[first.asking("-c 1 --mem=6G")]);

    heron.assert_heard(&[("ana", "1 notice, 3 thanks")]);
    heron.letter("ana").says("polish").never_says("scaffold");
}

#[test]
fn thanks_name_the_runs_that_changed() {
    let mut heron = Cluster::new("");
    heron.play(&[serial("ana").named("map1")]);
    heron.repeat(2, &[serial("ana").named("map2").asking("-c 1 --mem=6G")]);

    heron.assert_heard(&[("ana", "1 notice, 3 thanks")]);
    heron.letter("ana").says("\"map*\"").never_says("map1");
}

#[test]
fn larger_inputs_with_the_same_request_earn_no_thanks() {
    let runs = work("ana", "-c 24 --mem=24G").busy(5.0);
    let mut heron = Cluster::new("");
    heron.play(std::slice::from_ref(&runs)).repeat(3, &[runs.busy(9.0).runs(2)]);
    heron.assert_heard(&[("ana", "1 notice")]);
}

#[test]
fn one_script_with_several_time_limits_gets_its_lines_once() {
    let with_limit = |hours| work("ana", &format!("-c 24 --mem=4G -t {hours}:00:00")).runs(4);
    let mut heron = Cluster::new("");
    heron.play(&[20, 30, 40].map(with_limit));
    heron.assert_told(&[("ana", "--ntasks=1 --cpus-per-task=1 --mem=4G")]);
}

#[test]
fn the_list_of_contacts_has_what_each_letter_advised() {
    let mut heron = Cluster::new("");
    heron.play(&[serial("ana")]);

    let contact = heron.site.json("contacts").remove(0);
    let advice = contact["advice"].as_array().unwrap();
    assert_eq!(pick(advice, &["family"]), ["relax"]);
    assert_eq!(advice[0]["lines"], serde_json::json!(heron.letter("ana").lines()));
    assert_eq!(heron.site.json("jobs logs --user ana")[0]["family"], "relax");

    let export = heron.site.run("user ana --export").exits(0).rows().remove(0);
    assert_eq!(export["stored"]["given"][0]["entries"], contact["advice"]);
    heron.site.run("forget ana").exits(0);
    assert_eq!(heron.site.sql("SELECT entries FROM given"), [""; 0]);
}

fn words(text: &str) -> usize {
    let prose = text.lines().filter(|line| !line.starts_with("    "));
    prose.flat_map(str::split_whitespace).count()
}

#[test]
fn a_letter_about_one_script_is_short_at_every_stage() {
    let works = every_kind_of_waste();
    let mut heron = Cluster::new("");
    heron.repeat(5, &works);

    let letters = Vec::from_iter(works.iter().flat_map(|work| heron.letters(&work.user)));
    assert!(letters.iter().filter(|letter| letter.kind == "final").count() > 4);
    for letter in letters {
        let before_the_lines = letter.text.split_once("\n    ").map_or("", |(before, _)| before);
        assert!(words(&letter.text) <= 130, "{}: {}", words(&letter.text), letter.text);
        assert!(words(before_the_lines) <= 50, "{}", letter.text);
        assert!(letter.subject.contains("relax: ") || letter.to == "pipe", "{}", letter.subject);
    }
}

#[test]
fn a_letter_has_three_scripts_whatever_the_rules_and_the_others_get_their_own_notice() {
    let idle =
        |name: &str, cores| serial("ana").named(name).asking(&format!("-c {cores} --mem=6G"));
    let large = |name: &str, gib| roomy("ana").named(name).asking(&format!("-c 3 --mem={gib}G"));
    let works =
        [idle("ant", 24), idle("bee", 22), idle("cow", 20), large("doe", 160), large("elk", 150)];
    let mut heron = Cluster::new("");
    heron.repeat(2, &works);

    let named = |letter: &Letter| {
        let names = ["ant", "bee", "cow", "doe", "elk"].into_iter();
        Vec::from_iter(names.filter(|name| letter.text.contains(&format!("\"{name}\""))))
    };
    let letters = heron.letters("ana");
    assert_eq!(
        Vec::from_iter(letters.iter().map(named)),
        [&["ant", "bee", "doe"][..], &["cow", "elk"]]
    );
    assert!(words(&letters[0].text) <= 260);
    letters[0].says("We have left out 2 more scripts");
    assert_eq!(heron.site.json("contacts")[0]["advice"].as_array().unwrap().len(), 3);
}

#[test]
fn a_longer_limit_is_not_doubled_again_for_the_same_time_outs() {
    let script = work("ana", "-c 24 --mem=24G -t 12:00:00").busy(4.0);
    let mut heron = Cluster::new("limits = [{ max_time = \"500h\" }]");
    heron.play(&[script.runs(40), script.ending("TIMEOUT").hours(12).runs(2)]);
    heron.letter("ana").says("--time=1-00:00:00");
}

#[test]
fn a_figure_from_runs_that_were_cut_off_says_so() {
    let mut heron = Cluster::new("");
    heron.play(&[roomy("ana").hours(24).ending("TIMEOUT")]);
    heron.letter("ana").says("--mem=").says("12 runs were still busy at the time limit");
}

#[test]
fn a_hang_that_was_asked_about_twice_is_not_news_under_another_rule() {
    let hung = serial("ana").hours(24).busy(0.05).ending("TIMEOUT");
    let mut heron = Cluster::new("");
    heron.repeat(3, std::slice::from_ref(&hung)).play(&[hung.asking("-c 1 --mem=160G")]);
    heron.assert_heard(&[("ana", "1 notice, 3 reminder")]);
}

#[test]
fn time_outs_are_named_beside_a_cut_that_another_rule_gives() {
    let mut heron = Cluster::new("");
    heron.play(&[work("ana", "-c 24 --mem=160G").busy(2.0).peak(4.0).hours(24).ending("TIMEOUT")]);
    heron.letter("ana").says("--mem=").says("still busy at the time limit");
}

#[test]
fn an_apology_leads_a_notice_and_counts_among_its_scripts() {
    let idle =
        |name: &str, cores| serial("ana").named(name).asking(&format!("-c {cores} --mem=6G"));
    let killed = roomy("ana").asking("-c 3 --mem=40G").peak(40.0).ending("OUT_OF_MEMORY");
    let mut heron = Cluster::new("");
    heron.play(&[roomy("ana")]).play(&[killed, idle("ant", 24), idle("bee", 22), idle("cow", 20)]);

    let letter = heron.letter("ana");
    assert!(letter.subject.starts_with("relax: ran out of memory"), "{}", letter.subject);
    letter.says("\"ant\"").says("\"bee\"").never_says("cow");
}

#[test]
fn a_final_reminder_is_only_about_what_had_a_reminder() {
    let new = serial("ana").named("fold").asking("-c 20 --mem=6G");
    let mut heron = Cluster::new("");
    heron.repeat(4, &[serial("ana")]).play(&[serial("ana"), new]);
    heron.letter("ana").says("last reminder").never_says("fold");
}

#[test]
fn me_does_not_call_jobs_fine_that_all_timed_out() {
    let mut heron = Cluster::new("");
    heron.play(&[crate::support::work::honest("ana").hours(24).ending("TIMEOUT")]);
    let shown = heron.site.run("me logs --user ana").says("12 jobs ran out of time or memory");
    assert!(!shown.out.contains("use what they ask for"));
}
