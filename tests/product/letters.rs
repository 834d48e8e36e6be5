//! Each sentence of a letter is true of the records, and of what earlier letters said.

use crate::support::cluster::{A_QUESTION, Cluster};
use crate::support::pick;
use crate::support::work::{serial, work};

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

    heron.letter("ana").never_says("None of them completed");
    heron.letter("ben").says("None of them completed");
    heron.letter("cy").says("None of them completed");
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
