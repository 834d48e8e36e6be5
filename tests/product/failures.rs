//! A Monday that fails is not forgotten, and administrators hear of it.

use crate::support::relay::{Act, Relay, Stage};
use crate::support::sacct::{good, log, monday, serial};
use crate::support::*;
use crate::systemd;

const WEEKS: &str = "SELECT week || ' ' || status FROM v_weeks ORDER BY week";

fn site(relay: &Relay) -> Site {
    let mail = relay.settings("none") + "admins = [\"admins@example.org\"]\n";
    let site = Site::new(&format!("{CLUSTER}{mail}"));
    site.write("logs/week10", log(10, &[serial("ana")]));
    systemd::install(&site);
    site.script("bin/sendmail", "cat >> for-$5");
    site
}

fn change(site: &Site, from: &str, to: &str) {
    site.write("config.toml", site.read("config.toml").replace(from, to));
}

fn on_monday(site: &Site, hour: i64, words: &str) -> Ran {
    systemd::run(site, &format!("{words} --now {}", monday(11) + hour * 3600))
}

fn failed(site: &Site, hour: i64) -> Ran {
    on_monday(site, hour, "send --failed jobaudit.service")
}

fn text(raw: &str) -> String {
    mail_parser::MessageParser::default().parse(raw).unwrap().body_text(0).unwrap().into_owned()
}

/// The one message for this address.
fn by_sendmail(site: &Site, to: &str) -> String {
    let raw = site.read(&format!("for-{to}"));
    assert_eq!(raw.matches("\nSubject: ").count(), 1, "{raw}");
    text(&raw)
}

#[test]
fn a_first_week_that_failed_is_audited_later_whatever_the_cause() {
    for (sound, broken) in [
        ("\"logs\"", "\"no-logs\""),
        ("domain =", "domian ="),
        ("domain =", "address_file = \"missing\"\ndomain ="),
    ] {
        let relay = Relay::start();
        let site = site(&relay);
        change(&site, sound, broken);
        for week in [10, 11] {
            assert_ne!(site.weekly(week, "").code, Some(0));
        }
        change(&site, broken, sound);
        site.write("logs/week11", log(11, &[good("ana")]));
        site.play(12, &[serial("ben")]);
        assert_eq!(site.sql(WEEKS), [10, 11, 12].map(|week| format!("2025-W{week} complete")));
        assert_eq!(site.contacts(), ["ben 2025-W12 notice sent"]);
    }
}

#[test]
fn a_later_try_on_the_day_finds_records_that_came_late_and_then_does_nothing() {
    let relay = Relay::start();
    let site = site(&relay);
    site.write("logs/week10", log(9, &[good("ana")]));
    on_monday(&site, 6, "run").exits(1);
    on_monday(&site, 9, "run").exits(1);
    assert_eq!(relay.recipients(), ["admins"]);

    site.write("logs/week10", log(10, &[serial("ana")]));
    on_monday(&site, 12, "run").exits(0);
    on_monday(&site, 15, "run").exits(0).says("Nothing to audit");
    assert_eq!(relay.recipients(), ["admins", "admins", "ana"]);
}

#[test]
fn broken_settings_are_told_once_through_what_is_left_of_them() {
    for (sound, broken) in [
        ("files =", "flies ="),
        ("\"tiger\"", "\"tiger"),
        ("domain =", "max_per_minute = \"many\"\ndomain ="),
    ] {
        let relay = Relay::start();
        let site = site(&relay);
        change(&site, sound, broken);
        on_monday(&site, 6, "run --dry-run").exits(2);
        assert!(relay.received().is_empty());
        for hour in [6, 9] {
            on_monday(&site, hour, "run").exits(2);
            failed(&site, hour).exits(0);
        }
        assert_eq!(relay.recipients(), ["admins"], "{broken}");
        assert_has(&text(&relay.received()[0].raw), "config.toml");

        change(&site, broken, sound);
        on_monday(&site, 10, "status").exits(1).says("The last run did not finish");
        on_monday(&site, 12, "run").exits(0);
        on_monday(&site, 13, "status").exits(0);
    }
}

#[test]
fn with_the_database_and_the_relay_both_down_word_goes_out_when_the_relay_is_back() {
    let relay = Relay::start();
    let site = site(&relay);
    site.write("state/jobaudit.db", "not a database, though long enough to be read as one");
    relay.script(|_, _| Act::Drop);
    on_monday(&site, 6, "run").exits(1).says("could not be told");

    relay.behave();
    for hour in [7, 8] {
        on_monday(&site, hour, "send").exits(1);
    }
    assert_eq!(relay.recipients(), ["admins"]);
    assert_has(&text(&relay.received()[0].raw), "is corrupt");

    std::fs::remove_file(site.path("state/jobaudit.db")).unwrap();
    site.play(11, &[good("ana")]);
    assert_eq!(site.sql(WEEKS), ["2025-W10 complete", "2025-W11 complete"]);
}

#[test]
fn a_relay_that_is_down_is_told_through_sendmail_once_a_day() {
    let relay = Relay::start();
    let site = site(&relay);
    relay.script(|_, _| Act::Drop);
    for hour in [6, 9] {
        on_monday(&site, hour, "run").exits(1);
        failed(&site, hour).exits(0);
    }
    assert_has(&by_sendmail(&site, "admins@example.org"), "mail is not going out: cannot connect");
    failed(&site, 30).exits(0).says("were told");
    change(&site, "files =", "flies =");
    failed(&site, 31).exits(0).says("were told").says("flies");
}

#[test]
fn settings_of_which_nothing_is_left_are_told_to_root() {
    let site = site(&Relay::start());
    site.write("config.toml", "state_dir = \"state\"\n<<<<<<< HEAD");
    failed(&site, 6).exits(0);
    assert_has(&by_sendmail(&site, "root@localhost"), "config.toml");

    site.script("bin/sendmail", "exit 1");
    failed(&site, 30).exits(1).says("could not be told");
}

#[test]
fn a_run_that_systemd_killed_or_never_started_is_told_and_made_up_for() {
    for (result, status, cause) in [("oom-kill", 9, "(oom-kill)"), ("exit-code", 243, "credential")]
    {
        let relay = Relay::start();
        let site = site(&relay);
        site.write("units/jobaudit.service.Result", result);
        site.write("units/jobaudit.service.ExecMainStatus", status.to_string());
        failed(&site, 6).exits(0);
        assert_has(&text(&relay.received()[0].raw), cause);
        on_monday(&site, 7, "status").exits(1).says(cause);

        site.play(11, &[good("ana")]);
        assert_eq!(site.sql(WEEKS), ["2025-W10 complete", "2025-W11 complete"]);
    }
}

#[test]
fn publishing_that_fails_is_told() {
    let relay = Relay::start();
    let site = site(&relay);
    site.write("units/jobaudit-publish.service.Result", "exit-code");
    site.write("units/jobaudit-publish.service.ExecMainStatus", "1");
    on_monday(&site, 6, "send --failed jobaudit-publish.service").exits(0);
    assert_has(&text(&relay.received()[0].raw), "jobaudit-publish.service failed");
}

#[test]
fn what_a_run_has_told_itself_is_not_told_again() {
    let relay = Relay::start();
    let site = site(&relay);
    change(&site, "\"logs\"", "\"no-logs\"");
    on_monday(&site, 6, "run").exits(1);
    failed(&site, 6).exits(0);
    assert_eq!(relay.recipients(), ["admins"]);
    assert!(!site.path("for-root@localhost").exists());
}

#[test]
fn root_is_told_if_administrators_have_no_address_that_works() {
    let relay = Relay::start();
    relay.script(|stage, line| match stage == Stage::Recipient && line.contains("<gone@") {
        true => Act::Reply("550 5.1.1 no such user"),
        false => Act::Accept,
    });
    for (admins, cause) in [("\"gone@example.org\"", "no such user"), ("", "no `admins`")] {
        let site = site(&relay);
        change(&site, "\"admins@example.org\"", admins);
        change(&site, "\"logs\"", "\"no-logs\"");
        on_monday(&site, 6, "run").exits(1);
        failed(&site, 6).exits(0);
        assert_has(&by_sendmail(&site, "root@localhost"), cause);
    }
}

#[test]
fn one_administrators_dead_address_does_not_bring_the_others_an_alert_each_hour() {
    let relay = Relay::start();
    relay
        .script(|_, line| if line.contains("<gone@") { Act::Reply("550 no") } else { Act::Accept });
    let site = site(&relay);
    change(&site, "admins = [", "typo = 1\nadmins = [\"gone@example.org\", ");
    on_monday(&site, 6, "run").exits(2);
    change(&site, "typo = 1", "");
    on_monday(&site, 7, "send").exits(0);
    assert_eq!(relay.recipients(), ["admins"]);
}
