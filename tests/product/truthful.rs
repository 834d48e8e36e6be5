//! What administrators read tells the truth in a bad week, and stays true after their commands.

use crate::support::cluster::Cluster;
use crate::support::relay::{Act, Relay, Stage};
use crate::support::sacct::{self, monday};
use crate::support::work::{honest, serial};
use crate::support::*;

const PAGES: &str = "report_dir = \"pages\"";

fn with_pages(mail: &str) -> Cluster {
    let heron = Cluster::new("");
    heron.configure(PAGES, "", mail);
    heron
}

fn reviewing() -> Cluster {
    with_pages("[followup]\nreview = \"all\"")
}

/// An hour after the last run.
fn then(heron: &Cluster, words: &str) -> Ran {
    heron.site.run(&format!("{words} --now {}", monday(heron.week + 1) + 8 * 3600))
}

/// Without its style and script, and the footer that says when it was written.
fn page(site: &Site, name: &str) -> String {
    let html = site.read(name);
    html.split_once("<body>").unwrap().1.split_once("<footer>").unwrap().0.into()
}

#[track_caller]
fn assert_lacks(text: &str, words: &str) {
    assert!(!text.contains(words), "should not say {words}:\n{text}");
}

#[track_caller]
fn assert_no_page_is_stale(heron: &Cluster) {
    then(heron, "report --out fresh").exits(0);
    for folder in ["", "users/", "accounts/"] {
        for file in heron.site.path(&format!("fresh/{folder}")).read_dir().unwrap() {
            let name = format!("{folder}{}", file.unwrap().file_name().to_str().unwrap());
            if name.ends_with(".html") {
                let [kept, fresh] =
                    ["pages", "fresh"].map(|top| page(&heron.site, &format!("{top}/{name}")));
                assert_eq!(kept, fresh, "{name} is stale");
            }
        }
    }
}

/// Spoils the end of every so-manyth job.
fn spoiled(log: &str, every: usize) -> String {
    let end = log.lines().next().unwrap().split('|').position(|name| name == "End").unwrap();
    let mut jobs = 0;
    let mut out = String::new();
    for (at, line) in log.lines().enumerate() {
        let mut fields = Vec::from_iter(line.split('|'));
        if at > 0 && !fields[0].contains('.') {
            jobs += 1;
            if jobs % every == 0 {
                fields[end] = "17x?9";
            }
        }
        out += &(fields.join("|") + "\n");
    }
    out
}

/// Ana wastes on east and Ben on west, which cannot be read in the third week.
fn with_an_unread_cluster() -> Site {
    let cluster = |name| CLUSTER.replace("tiger", name).replace("logs", &format!("{name}.txt"));
    let site = Site::new(&format!("{PAGES}\n{}{}{TO_FILES}", cluster("east"), cluster("west")));
    for week in 1..=3 {
        site.write("east.txt", sacct::log(week, &[sacct::serial("ana"), sacct::good("cy")]));
        site.write("west.txt", sacct::log(week, &[sacct::serial("ben"), sacct::good("di")]));
        if week == 3 {
            std::fs::remove_file(site.path("west.txt")).unwrap();
        }
        site.weekly(week, "").exits(i32::from(week == 3));
    }
    site
}

#[test]
fn the_digest_opens_with_what_needs_a_person() {
    let mut heron = reviewing();
    heron.play(&[serial("ana")]);
    let digest = then(&heron, "contacts --show 2").says("1 to act on, 1 message (1 held)").out;
    assert!(digest.split("\n\n").nth(1).unwrap().starts_with("Needs action"), "{digest}");
}

#[test]
fn all_is_not_well_in_a_week_with_a_final_reminder_and_a_limit_stands_apart_from_its_undoing() {
    let mut heron = with_pages("");
    heron.repeat(4, &[serial("ana")]);
    heron.digest().says("Nothing needs action");
    heron.play(&[serial("ana")]);
    heron.digest().says("ana has a final reminder about low-cpu").never_says("Nothing needs");
    assert_lacks(&page(&heron.site, "pages/index.html"), "Nothing needs");

    heron.repeat(2, &[serial("ana")]);
    heron.digest().says("MaxJobs=2 - To undo that:");
    for name in ["index.html", "cases.html", "users/page-ana.html"] {
        let html = page(&heron.site, &format!("pages/{name}")).replace("&#x3D;", "=");
        let limit = html.split("</pre>").find(|block| block.contains("MaxJobs=2")).unwrap();
        assert_lacks(limit, "MaxJobs=-1");
        assert_has(&html, "MaxJobs=-1");
    }
}

#[test]
fn a_few_unreadable_jobs_are_told_of_and_many_need_action() {
    let mut heron = with_pages("");
    let jobs = [honest("ana").runs(200)];
    heron.play_log(&spoiled(&heron.next_log(&jobs), 100));
    heron.digest().says("2 records could not be read").never_says("Nothing needs action");
    then(&heron, "status").exits(0);
    assert_lacks(&page(&heron.site, "pages/index.html"), "Needs action");

    std::fs::remove_file(heron.site.path("logs/week01")).unwrap();
    heron.play_log(&spoiled(&heron.next_log(&jobs), 12));
    then(&heron, "status").exits(1).says("unreadable");
    let overview = page(&heron.site, "pages/index.html");
    let actions = overview.split_once("Needs action").unwrap().1.split_once("</section>");
    assert_has(actions.unwrap().0, "unreadable");
}

#[test]
fn a_dry_run_reports_no_failure_to_deliver() {
    let heron = Cluster::new("");
    heron.site.write("logs/1", heron.next_log(&[serial("ana")]));
    let out = heron.site.weekly(1, "--dry-run").exits(0).says("Nothing needs action").out;
    assert_lacks(&out, "deliver");
}

#[test]
fn a_relay_outage_is_one_line() {
    let relay = Relay::start();
    let site = Site::new(&format!("{PAGES}\n{CLUSTER}{}", relay.settings("none")));
    relay.script(|stage, _| match stage {
        Stage::Recipient => Act::Reply("451 4.3.0 later"),
        _ => Act::Accept,
    });
    site.write("logs/1", sacct::log(1, &["ana", "ben", "cy", "di", "ed"].map(sacct::serial)));
    site.weekly(1, "").exits(1);

    let overview = page(&site, "pages/index.html");
    assert_has(&overview, "5 messages could not be delivered");
    assert_eq!(overview.matches("4.3.0 later").count(), 1);
}

#[test]
fn review_shows_the_waste_and_takes_several_ids() {
    let mut heron = reviewing();
    heron.play(&[serial("ana"), serial("ben"), serial("cy")]);
    then(&heron, "review").says("WASTE").says("2,208 core-hours");
    then(&heron, "review --show 1 3").exits(0).says("To: ana@").says("To: cy@");

    then(&heron, "review drop 1 99 --reason x").exits(1).says("nothing was dropped");
    then(&heron, "review drop 1 3 1 --reason x").exits(0).says("Dropped 2 messages");
    assert_eq!(pick(&heron.site.json("review"), &["user"]), ["ben"]);
}

#[test]
fn held_and_dropped_messages_do_not_look_sent() {
    let mut heron = reviewing();
    heron.play(&[serial("ana"), serial("ben")]);
    then(&heron, "review drop 2 --reason x").exits(0);

    assert_has(&page(&heron.site, "pages/contacts.html"), "2 messages (1 held, 1 dropped)");
    for (user, status) in [("ana", "held"), ("ben", "dropped")] {
        assert_has(&page(&heron.site, "pages/index.html"), &format!("notice ({status})"));
        let own = page(&heron.site, &format!("pages/users/page-{user}.html"));
        assert_has(&own, &format!("not sent ({status})"));
        assert_lacks(&own, "class=\"mark\"");
        assert_lacks(&own, "Letters mark");
    }
}

#[test]
fn no_command_leaves_a_page_stale() {
    let mut heron = reviewing();
    heron.play(&[serial("ana"), serial("ben"), serial("cy"), serial("di")]);
    for words in [
        "review approve 1",
        "send",
        "review drop 2 --reason x",
        "note ana Phoned",
        "note ana --close Left",
        "note cy --bounced Gone",
        "exempt add ben --reason x",
        "exempt lift ben",
        "exempt add --account chem --reason x",
        "exempt lift --account chem",
        "forget ana",
    ] {
        then(&heron, words).exits(0);
        assert_no_page_is_stale(&heron);
    }
}

#[test]
fn only_the_pages_that_changed_are_written_again() {
    let mut heron = with_pages("");
    heron.play(&[serial("ana"), serial("ben")]);
    let (overview, bens) = ("pages/index.html", "pages/users/page-ben.html");
    [overview, bens].iter().for_each(|name| heron.site.write(name, "untouched"));

    then(&heron, "send").exits(0);
    assert_eq!(heron.site.read(overview), "untouched");
    then(&heron, "note ana Phoned").exits(0);
    assert_has(&heron.site.read(overview), "Overview");
    assert_eq!(heron.site.read(bens), "untouched");
}

#[test]
fn an_unread_cluster_is_neither_quiet_nor_unused() {
    let site = with_an_unread_cluster();
    assert_lacks(&site.run("cases").says("no records for 1 week").out, "quiet");
    assert_lacks(&page(&site, "pages/cases.html"), "quiet");

    let caution = "Records are missing for west in 2025-W03";
    site.run("user ben").says(caution);
    assert_has(&page(&site, "pages/users.html"), caution);
    for name in ["index.html", "users/page-ben.html"] {
        assert_has(&page(&site, &format!("pages/{name}")), "2025-W03: no records for west");
    }
    assert_lacks(&page(&site, "pages/users/page-ana.html"), "west");
}

#[test]
fn a_statement_knows_when_a_cluster_was_not_read() {
    let site = with_an_unread_cluster();
    let account = site.sql("SELECT account FROM usage").remove(0);
    let statement = || site.run(&format!("statement --account {account}")).exits(0);
    statement().says("incomplete for 2025-W03");

    site.write("west.txt", sacct::log(3, &[sacct::serial("ben"), sacct::good("di")]));
    site.weekly(3, "").exits(0);
    assert_lacks(&statement().out, "incomplete");
}

#[test]
fn a_statement_keeps_a_change_through_a_light_week_unless_it_is_mended_or_outgrown() {
    let mut heron = Cluster::new("");
    let script = |name: &str| serial(name).named(name);
    heron.repeat(2, &["anneal", "blast", "cluster"].map(script));
    heron.play(&[
        script("anneal").runs(1).hours(2),
        script("blast").asking("-c 1 --mem=6G"),
        script("cluster").runs(1).hours(2).busy(23.0),
    ]);

    let out = heron.site.run("statement --account chem").exits(0).out;
    let changes = out.split_once("would save most").unwrap().1;
    assert_has(changes, "anneal could have freed");
    assert_lacks(changes, "blast could have freed");
    assert_lacks(changes, "cluster could have freed");
}

#[test]
fn an_overview_that_is_out_of_date_does_not_say_that_all_is_well() {
    let mut heron = with_pages("");
    heron.play(&[honest("ana")]);
    let due = monday(3) + 36 * 3600;
    assert_has(&page(&heron.site, "pages/index.html"), &format!("data-stale-from=\"{due}\""));

    heron.site.run(&format!("report --out pages --now {due}")).exits(0);
    let overview = page(&heron.site, "pages/index.html");
    assert_has(&overview, "Out of date");
    assert_lacks(&overview, "Nothing needs action");
}

#[test]
fn only_the_terminal_names_the_setting_that_begins_a_trial() {
    let mut heron = with_pages("");
    heron.repeat(2, &[serial("ana")]);
    heron.site.run("impact").says("no trial yet").says("`holdout`");
    assert_lacks(&page(&heron.site, "pages/impact.html"), "holdout");
}

#[test]
fn a_trial_that_rests_on_one_person_gives_no_figure() {
    let mut heron = with_pages("[followup]\nholdout = 0.5\nholdout_weeks = 1\nfuse_share = 1.0");
    let people = Vec::from_iter((0..70).map(|number| format!("user{number}")));
    heron.play(&Vec::from_iter(people.iter().map(|user| serial(user))));

    // All but stop, save one on each side.
    let one_who = |waits| {
        let side = if waits { "=" } else { "!=" };
        heron
            .site
            .sql(&format!("SELECT user FROM decisions WHERE reason {side} 'holdout'"))
            .remove(0)
    };
    let going_on = [serial(&one_who(true)), serial(&one_who(false))];
    heron.play(&going_on);

    let out = heron.site.run("impact").says("varies too much").out;
    assert_lacks(&out, "% more");
}

#[test]
fn the_demo_points_to_a_question_about_jobs_that_hang() {
    let site = Site::new("");
    let out = site.run("demo played").exits(0).out;
    let hint = out.split_once("A question").unwrap().1;
    let id = hint.split_whitespace().skip_while(|word| *word != "--show").nth(1).unwrap();

    let question = site.run(&format!("contacts --show {id} --config played/config.toml"));
    assert_lacks(&question.says("To: ines@").says("?").out, "#SBATCH");
}
