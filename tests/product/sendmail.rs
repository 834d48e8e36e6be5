//! A sendmail that hangs.

use crate::support::sacct::{log, monday, serial};
use crate::support::*;

const HANG: &str = "exec tail -f /dev/null";
/// As a real one, it delivers only a message that has ended.
const DELIVER: &str = "cat > /dev/null && echo $5 >> delivered";

fn site(sendmail: &str) -> Site {
    let mail = TO_FILES.replace("files", "sendmail");
    let site = Site::new(&format!("{CLUSTER}{mail}sendmail = \"sendmail\"\ntimeout = \"2s\""));
    site.write("logs/week10", log(10, &["ana", "ben", "cy"].map(serial)));
    site.script("sendmail", sendmail);
    site
}

fn send(site: &Site) -> Ran {
    site.run(&format!("send --now {}", monday(11) + 8 * 3600))
}

fn statuses(site: &Site) -> String {
    pick(&site.json("contacts"), &["status"]).join(" ")
}

#[test]
fn one_that_hangs_before_reading_leaves_every_notice_queued_and_check_finds_it() {
    let site = site(&format!("echo 'maildrop: Read-only file system' >&2; {HANG}"));
    site.run("check").exits(1).says("sendmail hung").says("Read-only file system");
    site.weekly(10, "").exits(1).says("sendmail hung");
    assert_eq!(statuses(&site), "queued queued queued");
    assert!(site.json("cases").is_empty());

    site.script("sendmail", DELIVER);
    send(&site).exits(0);
    assert_has(&site.read("delivered"), "ana@example.org ben@example.org cy@example.org");
}

#[test]
fn one_that_hangs_after_reading_puts_one_notice_in_doubt_however_often_it_is_tried() {
    let site = site(&format!("cat > /dev/null; {HANG}"));
    site.weekly(10, "").exits(1).says("may or may not have arrived");
    send(&site).exits(1).says("on a test message");
    assert_eq!(statuses(&site), "unknown queued queued");

    site.script("sendmail", DELIVER);
    send(&site).exits(0);
    assert_eq!(site.read("delivered"), "hpc@example.org\nben@example.org\ncy@example.org\n");
}

#[test]
fn check_tries_it_and_sends_nothing() {
    let site = site(DELIVER);
    site.run("check").exits(0).says("mail goes to");
    assert!(!site.path("delivered").exists() && !site.path("state").exists());

    site.script("sendmail", "echo 'cannot set groups' >&2; exit 1");
    site.run("check").exits(1).says("cannot set groups");
}
