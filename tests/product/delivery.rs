//! Addresses, transports, and what each kind of refusal leads to.

use mail_parser::MessageParser;

use crate::support::relay::{Act, Relay, Stage};
use crate::support::sacct::{log, monday, serial};
use crate::support::*;

const PASSWORD: &str = "correct-horse";

fn site(mail: &str) -> Site {
    let site = Site::new(&format!("{CLUSTER}{mail}"));
    site.write("logs/week10", log(10, &["ana", "ben", "cy"].map(serial)));
    site
}

fn send(site: &Site, days_later: i64, words: &str) -> Ran {
    site.run(&format!("send --now {} {words}", monday(11) + 8 * 3600 + days_later * 86_400))
}

fn statuses(site: &Site) -> String {
    pick(&site.json("contacts"), &["status"]).join(" ")
}

#[test]
fn a_message_is_well_formed_and_is_kept_exactly_as_sent() {
    let relay = Relay::start();
    let site = site(
        &(relay.settings("none")
            + "reply_to = \"help@example.org\"\nunsubscribe = \"stop@example.org\"\nmax_per_minute = 6000"),
    );
    site.run("check").exits(0).says("takes mail from hpc@example.org");
    assert!(relay.received().is_empty());
    site.weekly(10, "").exits(0);
    let raw = relay.received().remove(0).raw;
    assert_eq!(site.run("contacts --show 1 --raw").out, raw);
    let mail = MessageParser::default().parse(&raw).unwrap();
    assert_eq!(format!("<{}>", mail.message_id().unwrap()), site.json("contacts")[0]["message_id"]);
    assert_eq!(mail.reply_to().unwrap().first().unwrap().address(), Some("help@example.org"));
    assert_has(&raw, "Auto-Submitted: auto-generated");
    assert_has(&raw, "List-Unsubscribe: <mailto:stop@example.org>");
    assert_has(&mail.body_text(0).unwrap(), "#SBATCH --cpus-per-task=1");
    assert_has(&mail.body_html(0).unwrap(), "<pre");
    assert!(raw.is_ascii() && raw.lines().all(|line| line.len() < 1000));
}

#[test]
fn tls_of_both_kinds_needs_the_sites_authority_and_keeps_the_password_secret() {
    for tls in ["starttls", "tls"] {
        let (relay, authority) = Relay::with_tls(tls == "tls");
        let settings = relay.settings(tls) + "username = \"jobaudit\"\n";
        let site = site(&format!("{settings}password_file = \"secret/smtp-password\""));
        site.write("secret/smtp-password", format!("{PASSWORD}\n"));
        site.write("ca.pem", authority);
        site.weekly(10, "").exits(1).says("ca_file");

        site.configure(&format!("{CLUSTER}{settings}ca_file = \"ca.pem\""));
        let with_credential = || {
            Ran::of(
                site.command(&format!("send -vv --now {}", monday(11)))
                    .env("CREDENTIALS_DIRECTORY", site.path("secret")),
            )
        };
        relay.script(|stage, _| {
            if stage == Stage::Login {
                Act::Reply("535 correct-horse is wrong")
            } else {
                Act::Accept
            }
        });
        let refused = with_credential().exits(1).says("refused the login");
        assert!(!format!("{refused:?}{:?}", site.json("contacts")).contains(PASSWORD));
        assert_eq!(statuses(&site), "queued queued queued");
        relay.behave();
        with_credential().exits(0);
        // printf '\0jobaudit\0correct-horse' | base64
        assert!(relay.received().iter().all(|mail| mail.encrypted
            && mail.login.as_deref() == Some("AGpvYmF1ZGl0AGNvcnJlY3QtaG9yc2U=")));
        assert_eq!(relay.recipients(), ["ana", "ben", "cy"]);
    }
}

#[test]
fn a_token_takes_the_place_of_the_password_and_is_never_shown() {
    let relay = Relay::start();
    let login = "username = \"hpc\"\ntoken_command = [\"./token\", \"s3cret\"]\ntimeout = \"2s\"";
    let site = site(&(relay.settings("none") + login));
    relay.script(|stage, _| match stage {
        Stage::Login => Act::Reply("535 s3cret has expired"),
        _ => Act::Accept,
    });
    for (script, cause) in [
        ("echo $1; echo $1 >&2; exit 3", "failed (exit status: 3)"),
        ("echo $1; exec tail -f /dev/null", "did not finish"),
        ("echo '{\"access_token\":\"'$1'\"}'", "must print one token"),
        ("true", "must print one token"),
        ("echo $1", "refused the login (code 535)"),
    ] {
        site.script("token", script);
        let ran = site.weekly(10, "-vv").exits(1).says("token_command").says(cause);
        assert!(!format!("{ran:?}{:?}", site.json("contacts")).contains("s3cret"), "{ran:?}");
        assert_eq!(statuses(&site), "queued queued queued");
    }

    relay.behave();
    send(&site, 0, "").exits(0);
    // printf 'user=hpc\1auth=Bearer s3cret\1\1' | base64
    let logins = Vec::from_iter(relay.received().into_iter().filter_map(|mail| mail.login));
    assert_eq!(logins, ["dXNlcj1ocGMBYXV0aD1CZWFyZXIgczNjcmV0AQE="; 3]);
}

#[test]
fn a_token_needs_a_name_and_a_safe_way() {
    for (keys, cause) in
        [("", "needs `username`"), ("username = \"hpc\"\ntls = \"none\"", "unencrypted")]
    {
        let mail = "host = \"smtp.example.org\"\ntoken_command = [\"true\"]\n";
        site(&format!("{TO_FILES}{mail}{keys}")).run("check").exits(2).says(cause);
    }
}

#[test]
fn starttls_is_never_given_up_on() {
    let relay = Relay::start();
    site(&relay.settings("starttls")).weekly(10, "").exits(1).says("cannot start TLS");
    assert!(relay.received().is_empty());
}

#[test]
fn a_relay_that_is_down_or_refuses_us_blames_no_recipient() {
    let relay = Relay::start();
    let site = site(&relay.settings("none"));
    let faults = [
        (Stage::Greeting, Act::Drop),
        (Stage::Greeting, Act::Reply("554 no")),
        (Stage::Sender, Act::Reply("550 no")),
        (Stage::Recipient, Act::Reply("554 5.7.1 Relay access denied")),
    ];
    for (at, act) in faults {
        relay.script(move |stage, _| if stage == at { act } else { Act::Accept });
        site.weekly(10, "").exits(1).says("3 messages still queued");
        assert!(site.json("cases").is_empty());
    }
    relay.behave();
    send(&site, 0, "").exits(0);
    assert_eq!((relay.recipients().len(), site.json("cases").len()), (3, 3));
}

#[test]
fn a_4xx_is_retried_until_it_expires_and_a_5xx_fails_one_message() {
    let relay = Relay::start();
    let site = site(&(relay.settings("none") + "admins = [\"admins@example.org\"]"));
    relay.script(|_, line| match line {
        _ if line.contains("<ana@") => Act::Reply("451 greylisted"),
        _ if line.contains("<ben@") => Act::Reply("550 no such user"),
        _ => Act::Accept,
    });
    site.weekly(10, "").exits(1).says("no such user");
    assert_has(
        &MessageParser::default().parse(&relay.received()[1].raw).unwrap().body_text(0).unwrap(),
        "ben@example.org 2025-W10 failed",
    );
    send(&site, 4, "").exits(1);
    assert_eq!(statuses(&site), "queued failed sent");
    send(&site, 6, "").exits(1).says("in time");
    assert_eq!(statuses(&site), "expired failed sent");

    relay.behave();
    site.play(11, &["ana", "ben"].map(serial));
    assert_eq!(
        site.sql("SELECT reason FROM v_decisions WHERE week = '2025-W11'"),
        ["first-finding", "undeliverable", "quiet-week"]
    );
    send(&site, 7, "--retry-failed").exits(0);
    site.play(12, &[serial("ben")]);
    assert_eq!(site.contacts().last().unwrap(), "ben 2025-W12 notice sent");
}

#[test]
fn no_answer_to_the_body_is_unknown_and_is_resent_only_on_request() {
    let relay = Relay::start();
    let site = site(&(relay.settings("none") + "timeout = \"1s\""));
    let mut bodies = [Act::Drop, Act::Stall].into_iter();
    relay.script(move |stage, _| {
        if stage == Stage::Body { bodies.next().unwrap_or(Act::Accept) } else { Act::Accept }
    });
    site.weekly(10, "").exits(1).says("--retry-unknown");
    send(&site, 0, "").exits(0);
    assert_eq!((statuses(&site).as_str(), site.json("cases").len()), ("unknown unknown sent", 3));
    send(&site, 0, "--retry-unknown --user ben").exits(0);
    let received = relay.received();
    assert_eq!((received.len(), &received[3].raw), (4, &received[1].raw));
}

#[test]
fn an_exemption_withdraws_what_is_still_queued() {
    let relay = Relay::start();
    let site = site(&relay.settings("none"));
    relay.script(|_, _| Act::Drop);
    site.weekly(10, "").exits(1);
    site.run("exempt add ana --reason asked").says("1 queued message withdrawn");
    relay.behave();
    send(&site, 0, "").exits(0);
    assert_eq!(relay.recipients(), ["ben", "cy"]);
}

#[test]
fn sendmail_is_judged_by_its_exit_status() {
    let site = site(
        "\n[mail]\ntransport = \"sendmail\"\nsendmail = \"sendmail\"\nfrom = \"hpc@example.org\"\ndomain = \"example.org\"",
    );
    site.script("sendmail", "echo \"$*\" >> called; cat >> mailbox; case \"$5\" in ana*) exit 75;; ben*) exit 67;; esac");
    site.weekly(10, "").exits(1);
    assert_eq!(statuses(&site), "queued failed sent");
    assert_has(&site.read("called"), "-i -f hpc@example.org -- cy@example.org");
    assert_has(&site.read("mailbox"), "To: <cy@example.org>");
}
