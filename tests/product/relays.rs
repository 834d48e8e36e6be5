//! Relays that dislike us, close early or answer oddly.

use std::sync::{Arc, Mutex};

use crate::support::relay::{Act, Relay, Stage};
use crate::support::sacct::{log, monday, serial};
use crate::support::*;

const EVERYONE: [&str; 4] = ["admins", "ana", "ben", "cy"];

fn site(relay: &Relay, tls: &str) -> Site {
    let mail = relay.settings(tls) + "admins = [\"admins@example.org\"]\n";
    let site = Site::new(&format!("{CLUSTER}{mail}"));
    site.write("logs/week10", log(10, &["ana", "ben", "cy"].map(serial)));
    site
}

fn answer(relay: &Relay, at: Stage, reply: &'static str) {
    relay.script(move |stage, _| if stage == at { Act::Reply(reply) } else { Act::Accept });
}

fn statuses(site: &Site) -> String {
    pick(&site.json("contacts"), &["status"]).join(" ")
}

#[test]
fn a_relay_that_refuses_us_makes_nobody_undeliverable_and_check_finds_it() {
    for (stage, reply) in [
        (Stage::Recipient, "554 5.7.1 <ana@example.org>: Relay access denied"),
        (Stage::Recipient, "504 5.5.2 Helo command rejected: need fully-qualified hostname"),
        (Stage::Recipient, "550 computer says no"),
        (Stage::Sender, "421 too busy"),
        (Stage::Data, "550 5.4.5 Daily SMTP relay limit exceeded"),
        (Stage::Body, "554 Message rejected"),
    ] {
        let relay = Relay::start();
        let site = site(&relay, "none");
        answer(&relay, stage, reply);
        if matches!(stage, Stage::Sender | Stage::Recipient) {
            site.run("check").exits(1).says(&reply[4..]);
        }
        site.weekly(10, "").exits(1);
        assert_eq!(statuses(&site), "queued queued queued", "{reply}");

        relay.behave();
        site.run(&format!("send --now {}", monday(11) + 9 * 3600)).exits(0);
        assert_eq!(relay.recipients(), EVERYONE, "{reply}");
    }
}

#[test]
fn a_sender_whose_quota_runs_out_between_two_messages_keeps_the_rest_queued() {
    for (at, reply) in [
        (
            Stage::Body,
            "554 5.2.2 mailbox full; STOREDRV.Submission.Exception:QuotaExceededException",
        ),
        (Stage::Body, "554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException"),
        (Stage::Body, "554 5.2.252 SendAsDenied; hpc@example.org not allowed to send as x"),
        (Stage::Body, "552 5.2.2 <hpc@example.org>: mailbox full"),
        (Stage::Body, "552 5.2.2 over quota"),
        (Stage::Data, "550 words that nobody has seen before"),
        (Stage::Recipient, "550 5.1.8 Access denied, bad outbound sender"),
        (Stage::Recipient, "552 5.2.2 mailbox full"),
        (Stage::Recipient, "550 no credits left"),
    ] {
        let relay = Relay::start();
        let site = site(&relay, "none");
        let mut has_had_one = false;
        relay.script(move |stage, _| {
            let act = if has_had_one && stage == at { Act::Reply(reply) } else { Act::Accept };
            has_had_one |= stage == Stage::Body;
            act
        });
        site.weekly(10, "").exits(1);
        assert_eq!(statuses(&site), "sent queued queued", "{reply}");

        relay.behave();
        site.run(&format!("send --now {}", monday(11) + 9 * 3600)).exits(0);
        assert_eq!(relay.recipients(), EVERYONE, "{reply}");
    }
}

#[test]
fn a_recipient_is_still_blamed_for_their_own_mailbox() {
    for (at, reply) in [
        (Stage::Recipient, "552 5.2.2 mailbox full"),
        (Stage::Body, "552 5.2.2 <ben@example.org>: mailbox full"),
        (Stage::Body, "550 5.1.1 no such user"),
    ] {
        let relay = Relay::start();
        let site = site(&relay, "none");
        let mut is_for_ben = false;
        relay.script(move |stage, line| {
            if stage == Stage::Recipient {
                is_for_ben = line.contains("<ben@");
            }
            if is_for_ben && stage == at { Act::Reply(reply) } else { Act::Accept }
        });
        site.weekly(10, "").exits(1);
        assert_eq!(statuses(&site), "sent failed sent", "{reply}");
    }
}

#[test]
fn one_unknown_mailbox_fails_alone_even_if_it_comes_first() {
    let relay = Relay::start();
    let site = site(&relay, "none");
    relay.script(|_, line| if line.contains("<ana@") { Act::Reply("550 no") } else { Act::Accept });
    site.weekly(10, "").exits(1);
    assert_eq!(statuses(&site), "failed sent sent");
}

#[test]
fn addresses_that_it_will_not_relay_to_wait_and_hold_up_nobody() {
    let relay = Relay::start();
    let site = site(&relay, "none");
    relay.script(|stage, line| match stage == Stage::Recipient && !line.contains("<admins@") {
        true => Act::Reply("550 relay not permitted"),
        false => Act::Accept,
    });
    site.weekly(10, "").exits(1);
    assert_eq!(
        (statuses(&site), relay.recipients()),
        ("queued queued queued".into(), vec!["admins".into()])
    );
}

#[test]
fn mail_that_expired_under_a_wrong_clock_is_sent_after_all() {
    let relay = Relay::start();
    let site = site(&relay, "none");
    answer(&relay, Stage::Greeting, "421 closed");
    site.weekly(10, "").exits(1);
    site.run("send --now 2026-03-10").says("could not be delivered in time");
    relay.behave();
    site.run(&format!("send --now {}", monday(11) + 9 * 3600)).exits(0);
    assert_eq!(relay.recipients(), EVERYONE);
}

#[test]
fn a_relay_that_closes_after_each_message_is_called_again() {
    let relay = Relay::start();
    let site = site(&relay, "none");
    let mut has_had_one = false;
    relay.script(move |stage, _| {
        has_had_one = (has_had_one || stage == Stage::Body) && stage != Stage::Greeting;
        if stage == Stage::Sender && has_had_one { Act::Reply("421 enough") } else { Act::Accept }
    });
    site.weekly(10, "").exits(0);
    assert_eq!(relay.recipients(), EVERYONE);
}

#[test]
fn we_greet_with_a_full_name_or_an_address() {
    let (relay, greeting) = (Relay::start(), Arc::new(Mutex::new(String::new())));
    let heard = Arc::clone(&greeting);
    relay.script(move |stage, line| {
        if stage == Stage::Hello {
            *heard.lock().unwrap() = line.to_owned();
        }
        Act::Accept
    });
    site(&relay, "none").run("check").exits(0);
    assert!(greeting.lock().unwrap().contains('.'), "{greeting:?}");
}

#[test]
fn odd_replies_neither_panic_nor_put_a_message_in_doubt() {
    for (stage, reply, expected) in [
        (Stage::Hello, "250-relay\r\n250- \r\n250 AUTH PLAIN", "sent sent sent"),
        (Stage::Body, "250", "sent sent sent"),
        (Stage::Greeting, format!("220 {}", "x".repeat(8 << 20)).leak(), "queued queued queued"),
    ] {
        let relay = Relay::start();
        let site = site(&relay, "none");
        answer(&relay, stage, reply);
        site.weekly(10, "").exits(i32::from(expected.contains("queued")));
        assert_eq!(statuses(&site), expected, "{stage:?}");
    }
}

#[test]
fn replies_that_come_before_the_tls_handshake_are_not_believed() {
    let (relay, authority) = Relay::with_tls(false);
    let site = site(&relay, "starttls");
    site.write("ca.pem", authority);
    site.write("config.toml", site.read("config.toml") + "ca_file = \"ca.pem\"\n");
    relay.script(|stage, _| match stage {
        Stage::StartTls => {
            Act::Reply("220 ready\r\n250 relay\r\n250 ok\r\n250 ok\r\n354 go\r\n250 taken")
        }
        Stage::Body => Act::Reply("451 later"),
        _ => Act::Accept,
    });
    site.weekly(10, "").exits(1);
    assert_eq!(statuses(&site), "queued queued queued");
}

#[test]
fn a_templates_bare_line_ends_never_reach_the_wire() {
    let relay = Relay::start();
    let site = site(&relay, "none");
    site.write("config.toml", "templates_dir = \"own\"\n".to_owned() + &site.read("config.toml"));
    site.write("own/parts/closing.txt.hbs", "before\r.\rafter\n.\nend");
    site.weekly(10, "").exits(0);
    let raw = relay.received().remove(0).raw;
    assert!(raw.contains("before") && !raw.replace("\r\n", "").contains(['\r', '\n']), "{raw}");
}
