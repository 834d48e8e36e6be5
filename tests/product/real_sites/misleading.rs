//! Records that are not what they seem, or that are not there.

use crate::support::cluster::Cluster;
use crate::support::sacct::monday;
use crate::support::work::{honest, log, serial};
use crate::support::*;

const HEADER: &str = "JobID|User|State|Start|End|ElapsedRaw|NodeList|AllocTRES|TotalCPU|JobName";

/// Five days on 48 cores with one busy, and its step.
fn wasteful(id: u32, user: &str) -> String {
    let (start, end) = (monday(1), monday(1) + 432_000);
    let run = format!("COMPLETED|{start}|{end}|432000|c1|cpu=48,mem=4G,node=1|5-00:00:00");
    format!("{id}|{user}|{run}|a\n{id}.batch||{run}|batch")
}

/// As sacct prints it with this delimiter: ana's jobs, and one of mallory's with rows in its name.
fn with_a_forgery(delimiter: &str, mallorys_ran: bool) -> String {
    let name = format!("x\n{}", wasteful(900, "victim"));
    let own = match mallorys_ran {
        true => wasteful(3, "mallory").replace("|a\n", "|NAME\n"),
        false => format!(
            "3|mallory|CANCELLED by 7|None|{}|0|None assigned||00:00:00|NAME",
            monday(1) + 60
        ),
    };
    let [before, after] = [[1, 2], [4, 5]].map(|ids| ids.map(|id| wasteful(id, "ana")).join("\n"));
    format!("{HEADER}\n{before}\n{own}\n{after}\n").replace('|', delimiter).replace("NAME", &name)
}

#[test]
fn a_jobs_name_gets_nobody_else_mailed() {
    for (delimiter, ran) in
        [("|", true), ("|", false), ("|8174650923|", true), ("|8174650923|", false)]
    {
        let mut heron = Cluster::new("");
        heron.play_log(&with_a_forgery(delimiter, ran));
        heron.assert_heard(&[("victim", "")]);
        if delimiter != "|" {
            heron.assert_heard(&[("ana", "1 notice")]);
            let users = pick(&heron.site.json("jobs"), &["user"]);
            assert!(!users.contains(&"victim".into()), "{users:?}");
        }
    }
}

#[test]
fn nor_does_a_wrapped_script_with_whole_rows_in_their_order() {
    let header = HEADER.replace("JobName", "SubmitLine");
    let long = wasteful(4, "victim").replace("|a\n", &format!("|sbatch {}\n", "a".repeat(300)));
    let own = format!(
        "3|mallory|CANCELLED by 7|None|{}|0|None assigned||00:00:00|sbatch --wrap x",
        monday(1) + 60
    );
    let mut heron = Cluster::new("");
    heron.play_log(&format!(
        "{header}\n{}\n{}\n{own}\n{long}\n",
        wasteful(1, "ana"),
        wasteful(2, "ana")
    ));
    heron.assert_heard(&[("ana", "1 notice"), ("victim", "")]);
}

#[test]
fn one_long_command_costs_no_week() {
    for (line, lines) in
        [("cat a | sort > b\n", 3000), ("cat a | sort > b\n", 300), ("true\n", 3000)]
    {
        let script = format!("sbatch --wrap {}", line.repeat(lines));
        let mut heron = Cluster::new("");
        heron.play(&[honest("ben").runs(1).submitted_by(&script), serial("ana")]);
        heron.assert_heard(&[("ana", "1 notice")]);
    }
}

#[test]
fn a_job_with_many_unreadable_steps_counts_once() {
    let mut heron = Cluster::new("");
    let steps: String = (0..100).map(|step| format!("77.{step}|cut short\n")).collect();
    let week = log(1, &[serial("ana"), honest("ben").runs(40)]);
    heron.play_log(&format!("{week}77|cut short\n{steps}")).exits(0);
    heron.assert_heard(&[("ana", "1 notice")]);
}

/// A hundred jobs of ana's end on each of these days.
fn days(week: i64, days: &[i64]) -> String {
    let ends = days.iter().flat_map(|day| (0..100).map(move |job| day * 86_400 + 7200 + job * 600));
    let row = |end| {
        let (end, id) = (monday(week) + end, week * 1_000_000 + end);
        format!("{id}|ana|COMPLETED|{}|{end}|3600|c1|cpu=1,mem=1G,node=1|00:59:00|a\n", end - 3600)
    };
    format!("{HEADER}\n{}", ends.map(row).collect::<String>())
}

#[test]
fn one_whole_week_is_enough_to_miss_days_in_the_next() {
    let mut heron = Cluster::new("");
    heron.play_log(&days(1, &[0, 1, 2, 3, 4, 5, 6])).exits(0);
    heron.play_log(&days(2, &[0, 1, 5, 6]));
    heron.digest().says("no job ended on Wednesday 8 January, Thursday 9 January and Friday 10");
}

#[test]
fn a_task_is_found_by_its_own_number_a_step_or_a_range() {
    let site = Site::new("[[cluster]]\nname = \"heron\"\nfiles = [\"log\"]");
    let run = format!("COMPLETED|{}|{}|600|c1|cpu=1|09:00", monday(1), monday(1) + 600);
    let task = |task| format!("19_{task}|{}|ana|{run}|a\n", 20 + task);
    let header = HEADER.replace("JobID", "JobID|JobIDRaw");
    site.write("log", format!("{header}\n{}", (1..=9).map(task).collect::<String>()));

    for (asked, found) in [
        ("23", "19_3"),
        ("19_3.batch", "19_3"),
        ("23.0", "19_3"),
        ("19_[2-4]", "19_2 19_3 19_4"),
        ("19_[1,5-9:4%2]", "19_1 19_5 19_9"),
    ] {
        let shown = site.json(&format!("job {asked}")).remove(0);
        assert_eq!(pick(shown["jobs"].as_array().unwrap(), &["id"]).join(" "), found, "{asked}");
    }
}
