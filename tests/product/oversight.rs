//! What tells an administrator how things stand: `status`, the overview, `preview` and `--help`.

use crate::support::cluster::Cluster;
use crate::support::relay::{Act, Relay, Stage};
use crate::support::sacct::{self, monday};
use crate::support::work::serial;
use crate::support::*;

fn on_tuesday(site: &Site, week: i64, words: &str) -> Ran {
    site.run(&format!("{words} --now {}", monday(week + 1) + 86_400))
}

fn needs_action(heron: &Cluster) -> String {
    on_tuesday(&heron.site, heron.week, "report --out pages").exits(0);
    let page = heron.site.read("pages/index.html");
    page.split_once("Needs action</h2>").unwrap().1.split_once("</section>").unwrap().0.into()
}

#[test]
fn status_fails_before_the_first_run_and_when_a_week_is_overdue() {
    let mut heron = Cluster::new("");
    let status = heron.site.run("status --json").exits(1).rows().remove(0);
    assert_eq!(
        pick([&status], &["ok", "last_week", "queued", "held", "failed"]),
        ["false null 0 0 0"]
    );
    assert!(!heron.site.path("state").exists());

    heron.play(&[serial("ana")]);
    on_tuesday(&heron.site, 1, "status").exits(0).says("All is well").says("2025-W01");
    heron.site.run(&format!("status --now {}", monday(3) + 3600)).exits(0);
    heron
        .site
        .run(&format!("status --now {}", monday(3) + 2 * 86_400))
        .exits(1)
        .says("heron is overdue");
}

#[test]
fn status_counts_stuck_and_refused_mail_until_it_is_dealt_with() {
    let relay = Relay::start();
    let site = Site::new(&format!("{CLUSTER}{}", relay.settings("none")));
    relay.script(|stage, line| match stage {
        Stage::Recipient if line.contains("ana@") => Act::Reply("550 5.1.1 no such user"),
        Stage::Recipient if line.contains("ben@") => Act::Reply("451 4.3.0 later"),
        _ => Act::Accept,
    });
    site.write("logs/1", sacct::log(1, &[sacct::serial("ana"), sacct::serial("ben")]));
    site.weekly(1, "").exits(1);
    let counts = |code| {
        pick(&on_tuesday(&site, 1, "status --json").exits(code).rows(), &["queued", "failed"])
    };
    assert_eq!(counts(1), ["1 1"]);

    relay.behave();
    on_tuesday(&site, 1, "send").exits(0);
    assert_eq!(counts(1), ["0 1"]);
    on_tuesday(&site, 1, "exempt add --account unrelated --reason x").exits(0);
    on_tuesday(&site, 1, "send --retry-failed").exits(0).says("1 message sent");
    assert_eq!(counts(0), ["0 0"]);
}

#[test]
fn an_unread_cluster_needs_action_until_it_is_read() {
    let mut heron = Cluster::new("[[cluster]]\nname = \"egret\"\nfiles = [\"egret\"]\n");
    let log = heron.next_log(&[]);
    heron.play_log(&log).exits(1);
    assert_has(&needs_action(&heron), "egret could not be read for 2025-W01");
    heron.digest().says("egret could not be read").never_says("Nothing needs action");
    on_tuesday(&heron.site, 1, "status").exits(1).says("egret could not be read");

    heron.site.write("egret", log);
    heron.site.weekly(1, "").exits(0);
    assert_has(&needs_action(&heron), "Nothing needs action");
    on_tuesday(&heron.site, 1, "status").exits(0);
}

#[test]
fn the_overview_drops_what_has_been_dealt_with() {
    let mut heron = Cluster::new("");
    let people = ["ana", "ben", "cy", "dev"].map(serial);
    heron.repeat(6, &people);
    on_tuesday(&heron.site, 6, "note dev --action phoned before the escalation").exits(0);
    heron.configure("", "", "[followup]\nreview = \"all\"");
    heron.play(&[&people[..], &[serial("eve")]].concat());
    for words in ["exempt add ana --reason licence", "note ben --action MaxJobs=2", "note cy away"]
    {
        on_tuesday(&heron.site, 7, words).exits(0);
    }

    let text = needs_action(&heron);
    let listed = ["ana", "ben", "cy", "dev"].map(|user| text.contains(&format!(">{user}<")));
    assert_eq!(listed, [false, false, true, true]);
    assert_has(&text, "1 message is held for review");
    on_tuesday(&heron.site, 7, "review approve --all").exits(0);
    on_tuesday(&heron.site, 7, "send").exits(0);
    assert!(!needs_action(&heron).contains("held"));
}

#[test]
fn without_prices_idle_gpus_count_in_a_ranking_and_a_cut_list_says_so() {
    let mut heron = Cluster::new("");
    let on_gpus =
        serial("zoe").asking("--gres=gpu:4 -c 4 --mem=16G").busy(4.0).peak(15.0).gpus_busy(0.2);
    let others = (1..=11).map(|number| serial(&format!("user{number}")));
    heron.play(&Vec::from_iter(others.chain([on_gpus])));
    heron.digest().says("The first 10 of 12 findings are shown.");

    heron.site.run("report --out pages").exits(0);
    let page = heron.site.read("pages/index.html");
    let by_user = page.split_once("by user</h2>").unwrap().1;
    assert_has(by_user, "The first 10 of 13 users are shown.");
    assert!(by_user.split_once("<tbody>").unwrap().1.lines().nth(1).unwrap().contains(">zoe<"));
}

#[test]
fn preview_goes_through_the_sites_templates_and_stores_nothing() {
    let site = Site::new("templates_dir = \"own\"");
    site.write("own/thanks.txt.hbs", "Subject: Merci\n\nCher {{name}} ({{user}})");
    site.run("preview thanks").exits(0).says("Subject: Merci Cher Ana Lopez (alopez)");
    site.run("preview notice").exits(0).says("1 of its 32 cores").says("#SBATCH --cpus-per-task=1");
    for kind in ["reminder", "final", "correction", "digest", "alert", "summary"] {
        site.run(&format!("preview {kind}")).exits(0).says("Subject: ");
        assert!(
            site.run(&format!("preview {kind} --html")).exits(0).out.starts_with("<!DOCTYPE html>")
        );
    }
    assert!(!site.path("state").exists());

    site.write("own/final.txt.hbs", "{{nmae}}");
    site.run("preview final").exits(2).says("final.txt.hbs:1");
}

#[test]
fn help_groups_the_commands_by_who_uses_them() {
    let help = Site::new("").run("--help").exits(0).out;
    let researchers = help.split("\n\n").find(|part| part.starts_with("For researchers:")).unwrap();
    assert!(researchers.contains("\n  me ") && !researchers.contains("\n  run "), "{help}");
}
