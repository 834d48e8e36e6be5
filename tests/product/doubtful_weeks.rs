//! Weeks that cannot be believed, or are not over, and what they must leave untouched.

use crate::support::cluster::{Cluster, NOTHING};
use crate::support::sacct::monday;
use crate::support::work::{Work, honest, log, roomy, serial};

fn crowd(prefix: &str, each: fn(&str) -> Work) -> Vec<Work> {
    (0..24).map(|number| each(&format!("{prefix}{number}"))).collect()
}

/// With every fourth job's row cut short.
fn damaged(log: &str) -> String {
    let cut =
        |(at, row): (usize, &str)| format!("{}\n", if at % 8 == 1 { &row[..20] } else { row });
    log.lines().enumerate().map(cut).collect()
}

#[test]
fn a_fused_week_shapes_no_advice() {
    let mut heron = Cluster::new("");
    // Believed, this week would make ana's next figure firm, and excuse ben.
    let others = vec![roomy("ana").peak(30.0), roomy("ben").peak(150.0)];
    let broken = heron.next_log(&[crowd("user", serial), others].concat());
    heron.play_log(&broken).exits(1).says("fuse");
    heron.play(&[roomy("ana").peak(30.0), roomy("ben").peak(30.0)]);
    heron.assert_told(&[("ana", "--mem=60G"), ("ben", "--mem=60G")]);
    heron.assert_heard(&[("ana", "2 notice"), ("user0", "")]);
}

#[test]
fn a_fused_week_shapes_no_advice_in_a_run_that_catches_up() {
    let mut heron = Cluster::new("");
    heron.site.write(
        "logs/broken",
        log(1, &[crowd("user", serial), vec![roomy("ana").peak(30.0)]].concat()),
    );
    heron.site.write("logs/sound", log(2, &[roomy("ana").peak(30.0)]));
    heron.site.weekly(2, "--since 2025-W01").says("fuse");
    heron.week = 2;
    heron.assert_told(&[("ana", "--mem=60G"), ("user0", NOTHING)]);
}

#[test]
fn the_exempt_count_for_nothing_in_the_fuse() {
    let mut heron = Cluster::new("");
    let class = crowd("pupil", serial);
    for pupil in &class {
        heron
            .site
            .run(&format!("exempt add {} --reason workshop --now 2025-01-01", pupil.user))
            .exits(0);
    }
    heron.play(&[class, vec![serial("ana")]].concat());
    heron.assert_heard(&[("ana", "1 notice"), ("pupil0", "")]);

    // Nor do they outnumber the flagged when they work well.
    let broken = heron.next_log(&[crowd("pupil", honest), crowd("user", serial)].concat());
    heron.play_log(&broken).exits(1).says("low-cpu flags 24 of 25 users");
}

#[test]
fn unreadable_records_belong_to_the_week_of_their_neighbours() {
    let week = |number| log(number, &[serial(&format!("user{number}")), honest("ben").runs(40)]);
    let rows = |log: String| log.split_once('\n').unwrap().1.to_owned();

    let early = Cluster::new("");
    early.site.write("logs/all", damaged(&week(1)) + &rows(week(2)) + &rows(week(3)));
    early.site.weekly(3, "").exits(0);
    early.assert_heard(&[("user3", "3 notice")]);

    let late = Cluster::new("");
    let sound: String = (2..12).map(week).map(rows).collect();
    late.site.write("logs/all", week(1) + &sound + &rows(damaged(&week(12))));
    late.site.weekly(12, "").exits(1).says("of the records are unreadable");
    late.assert_heard(&[("user12", "")]);
}

#[test]
fn a_look_at_the_week_under_way_uses_up_nobodys_mail() {
    let heron = Cluster::new("");
    heron.site.write("logs/last", log(1, &[serial("ana")]));
    heron.site.write("logs/this", log(2, &[serial("ben")]));
    let sunday = monday(3) - 86_400;
    heron.site.run(&format!("run --week 2025-W02 --no-mail --now {sunday}")).exits(0);
    heron.site.run(&format!("run --now {}", sunday + 600)).exits(0);
    heron.site.weekly(2, "").exits(0);
    heron.assert_heard(&[("ana", "1 notice"), ("ben", "2 notice")]);
}
