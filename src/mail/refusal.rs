//! What a relay's refusal is about. Each relay has its own words, and many hold back a refusal of the
//! client or the sender until they are given a recipient or a whole message.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Blame {
    Mailbox,
    /// This host, the sender, or how much they send.
    Us,
    Unclear,
}

/// The enhanced codes of RFC 3463 for a recipient's address and mailbox.
const MAILBOX_CODES: [&str; 7] = ["5.1.1", "5.1.2", "5.1.3", "5.1.6", "5.1.10", "5.2.1", "5.2.2"];
const MAILBOX_WORDS: [&str; 4] = ["user unknown", "unknown user", "no such user", "mailbox full"];
/// With the code for a missing login, and the start of those for a policy.
const OUR_WORDS: [&str; 11] = [
    "sender",
    "relay",
    "client",
    "helo",
    "ehlo",
    "authenticat",
    "verified",
    "limit",
    "sending quota",
    "(530)",
    " 5.7.",
];

pub fn blame(reply: &str) -> Blame {
    let reply = reply.to_lowercase();
    let words: Vec<_> = reply.split(' ').filter(|word| !word.contains('@')).collect();
    let has_any = |wanted: &[&str]| wanted.iter().any(|part| words.join(" ").contains(part));
    let is_about_a_mailbox =
        words.iter().any(|word| MAILBOX_CODES.contains(word)) || has_any(&MAILBOX_WORDS);

    if is_about_a_mailbox && !has_any(&["sender"]) {
        Blame::Mailbox
    } else if has_any(&OUR_WORDS) {
        Blame::Us
    } else {
        Blame::Unclear
    }
}

#[test]
fn a_mailbox_is_told_from_a_policy() {
    for (reply, expected) in [
        ("(550): 5.1.1 <a@example.org>: User unknown in relay recipient table", Blame::Mailbox),
        ("(550): 5.1.0 <a@example.org>: Sender address rejected: User unknown", Blame::Us),
        ("(550): relay not permitted", Blame::Us),
        ("(550): 5.4.5 Daily sending limit exceeded", Blame::Us),
        ("(550): <helo@example.org> rejected", Blame::Unclear),
    ] {
        assert_eq!(blame(reply), expected, "{reply}");
    }
}
