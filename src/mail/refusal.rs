//! What a relay's refusal is about. Each relay has its own words, and many hold back a refusal of the
//! client or the sender until they are given a recipient or a whole message.

use lettre::Address;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Blame {
    NoMailbox,
    /// A mailbox is full or closed. A relay that files what we send may mean the sender's.
    SomeMailbox,
    /// This host, the sender, or how much they send.
    Us,
    Unclear,
}

/// With the enhanced codes of RFC 3463.
const NO_MAILBOX: [&str; 8] = [
    " 5.1.1 ",
    " 5.1.2 ",
    " 5.1.3 ",
    " 5.1.6 ",
    " 5.1.10 ",
    "user unknown",
    "unknown user",
    "no such user",
];
const SOME_MAILBOX: [&str; 3] = [" 5.2.1 ", " 5.2.2 ", "mailbox full"];
/// These settle it, whatever the code. Microsoft 365 gives `5.2.2 mailbox full` for the sender's own,
/// and only `STOREDRV.Submission` shows it.
const THE_SENDER: [&str; 6] =
    ["sender", "sending", "submission", "outbound", "your mailbox", "your account"];
/// With the code for a missing login, and the start of those for a policy.
const A_POLICY: [&str; 13] = [
    "relay",
    "client",
    "helo",
    "ehlo",
    "authenticat",
    "verified",
    "limit",
    "quota",
    "exceeded",
    "too many",
    "daily",
    "(530)",
    " 5.7.",
];

pub fn blame(reply: &str) -> Blame {
    let reply = reply.to_lowercase();
    let words: Vec<_> = reply.split_whitespace().filter(|word| !word.contains('@')).collect();
    let words = format!(" {} ", words.join(" "));
    let has_any = |wanted: &[&str]| wanted.iter().any(|part| words.contains(part));

    if has_any(&THE_SENDER) {
        Blame::Us
    } else if has_any(&NO_MAILBOX) {
        Blame::NoMailbox
    } else if has_any(&SOME_MAILBOX) {
        Blame::SomeMailbox
    } else if has_any(&A_POLICY) {
        Blame::Us
    } else {
        Blame::Unclear
    }
}

pub fn names(reply: &str, address: &Address) -> bool {
    let mut words = reply.split(|c: char| c.is_whitespace() || "<>()[]:;,\"".contains(c));
    words.any(|word| word.trim_end_matches('.').eq_ignore_ascii_case(address.as_ref()))
}

#[test]
fn a_mailbox_is_told_from_a_policy() {
    for (reply, expected) in [
        ("(550): 5.1.1 <a@example.org>: User unknown in relay recipient table", Blame::NoMailbox),
        ("(552): 5.2.2 over quota", Blame::SomeMailbox),
        ("(554): 5.2.2 mailbox full; STOREDRV.Submission.Exception", Blame::Us),
        ("(550): 5.1.0 <a@example.org>: Sender address rejected: User unknown", Blame::Us),
        ("(550): relay not permitted", Blame::Us),
        ("(550): 5.4.5 Daily sending limit exceeded", Blame::Us),
        ("(550): <helo@example.org> rejected", Blame::Unclear),
    ] {
        assert_eq!(blame(reply), expected, "{reply}");
    }
}
