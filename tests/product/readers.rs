//! The people behind logins: their names, their addresses, and what is stored about them.

use crate::support::cluster::Cluster;
use crate::support::sacct::monday;
use crate::support::work::{roomy, serial};
use crate::support::*;

fn listing(addresses: &str) -> Cluster {
    let heron = Cluster::new("");
    heron.configure("", "", "address_file = \"people.csv\"");
    heron.site.write("people.csv", addresses);
    heron
}

#[test]
fn people_are_greeted_by_the_name_that_the_list_gives() {
    for (list, name) in [
        ("user,name,email\nana,Ana Núñez,ana@example.org", "Ana Núñez"),
        ("Surname;First name;Login;E-mail\nO'Neil;Ana;ana;ana@example.org", "Ana O'Neil"),
        ("user,full name,email\nana,\"Lopez, Ana\",ana@example.org", "Ana Lopez"),
        ("user,name,email\nana,\"Ana Lopez, PhD\",ana@example.org", "Ana Lopez"),
        ("user,name,email\nana,NULL,ana@example.org", "ana"),
        ("ana,Ana Lopez <ana@example.org>", "Ana Lopez"),
        ("user,supervisor name,email\nana,Ben Wong,ana@example.org", "ana"),
        ("user,name,email\nana,<b>see http://example.org</b>,ana@example.org", "ana"),
        ("name,email\nana,ana@example.org", "ana"),
    ] {
        listing(list).play(&[serial("ana")]).letter("ana").says(&format!("Hello {name},"));
    }
}

#[test]
fn or_else_by_the_name_that_the_host_knows() {
    let passwd = std::fs::read_to_string("/etc/passwd").unwrap();
    let entries = passwd.lines().map(|line| line.split(':').collect::<Vec<_>>());
    let is_words =
        |name: &str| name.contains(' ') && name.chars().all(|c| c == ' ' || c.is_alphabetic());
    let (login, name) = entries
        .map(|entry| (entry[0], entry[4]))
        .find(|(_, name)| is_words(name))
        .unwrap_or(("ana", "ana"));

    let mut heron = listing(&format!("{login},someone@example.org"));
    heron.play(&[serial(login)]);
    heron.mail("-notice-")[0].says(&format!("Hello {name},"));
}

#[test]
fn two_logins_with_one_address_get_one_message_and_both_are_followed() {
    let mut heron = listing("ana,ana@example.org\nalopez,ANA@example.org\n");
    let work = [serial("ana"), roomy("alopez")];
    heron.play(&work);
    heron.site.weekly(1, "--force").exits(0);
    let letters = heron.mail("-notice-");
    assert_eq!(letters.len(), 1);
    letters[0].says("under your login ana.").says("under your login alopez.");
    assert_eq!(heron.cases(), ["alopez low-memory notified", "ana low-cpu notified"]);
    for login in ["ana", "alopez"] {
        assert_eq!(heron.site.json(&format!("contacts --user {login}")).len(), 1, "{login}");
    }

    heron.repeat(2, &work.map(|own| own.following(&letters[0].about_login(&own.user))));
    assert_eq!((heron.mail("-thanks-").len(), heron.cases()), (1, vec![]));
    heron.site.run("forget ana").exits(0);
    assert_eq!(heron.site.contacts(), [""; 0], "the messages showed that login's jobs");
}

#[test]
fn a_bounced_address_gets_no_more_mail_until_it_changes() {
    let mut heron = listing("ana,old@example.org\n");
    heron.play(&[serial("ana")]);
    heron.site.run("note ana --bounced no such mailbox").exits(0).says("old@example.org");
    heron.repeat(2, &[serial("ana")]);
    heron.digest().says("refused, or bounced");
    assert_eq!(heron.site.contacts().len(), 1);

    heron.site.write("people.csv", "ana,ana@example.org\n");
    heron.repeat(5, &[serial("ana")]);
    assert_eq!(
        heron.heard("ana"),
        "4 notice, 6 reminder, 8 final",
        "she never saw the first notice"
    );

    for _ in 0..2 {
        heron.site.run("note ana --bounced full").exits(0);
    }
    heron.site.run(&format!("send --retry-failed --now {}", monday(9) + 86_400)).exits(0);
    assert_eq!(heron.repeat(2, &[serial("ana")]).cases(), ["ana low-cpu reminded"]);
    heron
        .site
        .run(&format!("send --retry-failed --user ana --now {}", monday(11) + 86_400))
        .exits(0);
    assert!(heron.play(&[serial("ana")]).heard("ana").ends_with("8 final, 11 final"));
}

#[test]
fn an_export_has_all_of_one_person_and_nothing_of_another() {
    let mut heron = Cluster::new("");
    heron.play(&[serial("ana"), serial("benedict").named("secret")]);
    heron.site.run("note ana phoned her").exits(0);
    let ran = heron.site.run("user ana --export").exits(0);
    assert!(!ran.out.contains("benedict") && !ran.out.contains("secret"), "{}", ran.out);

    let export = ran.rows().remove(0);
    let stored = &export["stored"];
    assert_has(stored["messages"][0]["text"].as_str().unwrap(), "#SBATCH --cpus-per-task=1");
    let runs = &stored["peaks"][0]["families"][0];
    assert_eq!((&runs["stem"], &runs["size"]["cores"]), (&"relax".into(), &24.into()));
    assert_eq!(
        (&stored["advice"][0]["cores"], &export["notes"][0]["text"]),
        (&1.into(), &"phoned her".into())
    );
    assert_has(&stored["mentions"].to_string(), "ana heron low-cpu");
    heron.site.run("user nobody --export").exits(1);
}

#[test]
fn an_owners_copy_leaves_out_the_readers_other_login() {
    let mut heron = listing("ana,ana@example.org\nzed,ana@example.org\n");
    heron.site.write("owners.csv", "account,email\nchem,head@example.org\n");
    heron.configure("", "", "address_file = \"people.csv\"\nowners_file = \"owners.csv\"");
    heron
        .repeat(4, &[serial("zed")])
        .play(&[serial("zed"), serial("ana").named("secret").account("bio")]);
    let finals = heron.mail("-final-");
    let to = |name: &str| finals.iter().find(|letter| letter.to == name).unwrap();
    to("ana").says("secret");
    to("head").says("that zed uses").never_says("secret");
}
