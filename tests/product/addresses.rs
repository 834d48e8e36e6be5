//! Whose address a message goes to.

use crate::support::sacct::{log, monday, serial};
use crate::support::*;

const LISTED: &str = "address_file = \"people.csv\"\n";

fn site(mail: &str) -> Site {
    let site = Site::new(&format!("{CLUSTER}{mail}"));
    site.write("logs/week10", log(10, &["ana", "ben", "cy"].map(serial)));
    site
}

fn addresses(site: &Site) -> String {
    pick(&site.json("contacts"), &["address"]).join(" ").replace("@example.org", "")
}

#[test]
fn addresses_come_from_a_file_then_a_command_and_a_missing_one_stops_nobody_else() {
    let lookups = "\n[mail]\ntransport = \"files\"\nfrom = \"hpc@example.org\"\naddress_file = \"people.csv\"\naddress_command = [\"./lookup\", \"(uid={user})\"]";
    let lists = [
        "ana,a.n@example.org",
        "\u{feff}Staff list;;\r\n;;\r\nName;Login;E-mail\r\n\"Na, A.\";ana; a.n@example.org \r\n",
        "# people\nana\tAna <a.n@example.org>\n",
    ];
    for list in lists {
        let site = site(lookups);
        site.write("people.csv", list);
        site.script(
            "lookup",
            "[ \"$1\" = '(uid=ben)' ] && printf 'dn: uid=ben\\nmail: b.e@example.org\\n'",
        );
        site.weekly(10, "").exits(1).says("no address for cy");
        assert_eq!(
            pick(&site.json("contacts"), &["address"]),
            ["a.n@example.org", "b.e@example.org"],
            "{list}"
        );
        site.write("people.csv", "cy,cy@example.org");
        site.weekly(10, "--force").exits(0);
        assert_eq!(site.contacts().len(), 3);
    }
}

#[test]
fn columns_are_found_by_their_headings() {
    for list in [
        "login,supervisor email,email\nana,boss@example.org,a.n@example.org",
        "project,username,email\nana,zed,zed@example.org\nana,ana,a.n@example.org",
        "Name;NetID;Email;PI email\nAna Na;ana;a.n@example.org;boss@example.org",
        "Account,Unix login,Email\nana,zed,zed@example.org\nana,ana,a.n@example.org",
        "Ana Na,ana,1001,a.n@example.org",
        "email,user\na.n@example.org,ana",
    ] {
        let site = site(&format!("{TO_FILES}{LISTED}"));
        site.write("people.csv", list);
        site.weekly(10, "").exits(0);
        assert_eq!(addresses(&site), "a.n ben cy", "{list}");
    }
}

#[test]
fn a_list_that_leaves_doubt_stops_all_mail_and_fails_the_check() {
    for (list, cause) in [
        ("ana,boss@example.org,a.n@example.org", "people.csv:1: the row has several addresses"),
        (
            "user,work mail,campus mail\nana,a@example.org,b@example.org",
            "which column has each user's own",
        ),
        ("user,manager email\nana,boss@example.org", "which column has each user's own"),
        ("user,LineManagerEmail\nana,boss@example.org", "which column has each user's own"),
        (
            "user,email\nana,boss@example.org,a.n@example.org",
            "people.csv:2: the row has an address beyond",
        ),
        (
            "ana,,boss@example.org\nben,b@example.org,",
            "people.csv:2: its address is in another column",
        ),
        ("ana,ben,ben@example.org", "which column has the names"),
        ("who,what,email\nchem,ana,a.n@example.org", "which column has the names"),
    ] {
        let site = site(&format!("{TO_FILES}{LISTED}"));
        site.write("people.csv", list);
        site.run("check").exits(1).says(cause);
        site.weekly(10, "").exits(2).says(cause);
        assert!(!site.path("state/mail").exists());
    }
}

#[test]
fn a_long_list_that_knows_none_of_the_users_is_not_passed_over() {
    let site = site(&format!("{TO_FILES}{LISTED}"));
    let users = Vec::from_iter((0..12).map(|number| format!("user{number}")));
    site.write("logs/week10", log(10, &Vec::from_iter(users.iter().map(|user| serial(user)))));
    site.write(
        "people.csv",
        String::from_iter((0..12).map(|n| format!("{},p{n}@example.org\n", 5000 + n))),
    );
    site.weekly(10, "").exits(1).says("lists none of the 12 users");
    assert_eq!(addresses(&site), "");
}

#[test]
fn no_address_is_made_up_for_what_is_no_person() {
    let site = site(&format!("{TO_FILES}{LISTED}"));
    site.write("logs/week10", log(10, &["root", "nobody", "40123", "40124", "u40125"].map(serial)));
    site.write("people.csv", "40124,known@example.org");
    site.weekly(10, "").exits(0);
    assert_eq!(addresses(&site), "known u40125");
    assert_eq!(site.sql("SELECT user FROM v_findings").len(), 5);
}

#[test]
fn a_lookup_holds_no_lock_and_may_fold_its_lines() {
    let site = site(&format!("{TO_FILES}address_command = [\"./lookup\"]"));
    let exempt = format!(
        "'{}' exempt add ben --reason asked --now {}",
        env!("CARGO_BIN_EXE_jobaudit"),
        monday(10)
    );
    let reply =
        r"dn: cn=%s,ou=Research Computing,owner=\n wrong@example.org\nmail: %s.l@example.org\n";
    site.script(
        "lookup",
        &format!("[ $1 != ana ] || {exempt} >&2 || exit 9\nprintf '{reply}' $1 $1"),
    );
    site.weekly(10, "").exits(0);
    assert_eq!(addresses(&site), "ana.l cy.l");
}

#[test]
fn an_emptied_list_stops_all_mail_until_it_is_back() {
    for list in ["", "\u{feff}\r\n", "user,email\nana,\n"] {
        let site = site(&format!("{TO_FILES}{LISTED}"));
        site.write("people.csv", list);
        site.run("check").exits(1).says("people.csv lists nobody");
        site.weekly(10, "").exits(1).says("people.csv lists nobody");
        assert_eq!(addresses(&site), "");

        site.write("people.csv", "ana,a.n@example.org");
        site.weekly(10, "").exits(0);
        assert_eq!(addresses(&site), "a.n ben cy");
    }
}

#[test]
fn a_list_of_only_headings_is_new_unless_it_had_people() {
    let site = site(&format!("{TO_FILES}{LISTED}"));
    site.write("people.csv", "user,email\n");
    site.play(10, &[serial("ana")]);
    site.write("people.csv", "user,email\nben,b.e@example.org\n");
    site.play(11, &[serial("ben")]);

    site.write("people.csv", "user,email\n");
    site.write("logs/week12", log(12, &[serial("cy")]));
    site.weekly(12, "").exits(1).says("people.csv lists nobody");
    assert_eq!(addresses(&site), "ana b.e");
}

#[test]
fn a_list_of_only_comments_is_empty_on_purpose() {
    let site = site(&format!("{TO_FILES}{LISTED}"));
    site.write("people.csv", "# No exceptions so far.\n");
    site.weekly(10, "").exits(0);
    assert_eq!(addresses(&site), "ana ben cy");
}

#[test]
fn no_address_is_guessed_for_someone_whom_the_list_has_lost() {
    let site = site(&format!("{TO_FILES}{LISTED}"));
    site.write("people.csv", "ben,b.e@example.org\nana,a.n@example.org");
    let works = ["ana", "ben", "cy"].map(serial);
    site.play(10, &works);
    site.play(11, &works);

    site.write("people.csv", "ben,b.e@example.org\n");
    site.write("logs/week12", log(12, &works));
    site.weekly(12, "").exits(1).says("their last message went to a.n@example.org");
    site.run(&format!("check --now {}", monday(13))).exits(1).says("none for 1 user (ana)");
    assert_eq!(addresses(&site), "a.n b.e cy b.e cy");

    site.write("people.csv", "ana,ana@example.org\nben,b.e@example.org\n");
    site.weekly(12, "--force").exits(0);
    assert_eq!(addresses(&site), "a.n b.e cy b.e cy ana");
}

#[test]
fn a_site_may_change_its_domain() {
    let site = site(&format!("{TO_FILES}{LISTED}").replace("= \"example", "= \"old.example"));
    site.write("people.csv", "user0,first@example.org");
    let users = Vec::from_iter((0..11).map(|number| format!("user{number}")));
    let works = Vec::from_iter(users.iter().map(|user| serial(user)));
    site.play(10, &works);

    site.configure(&format!("{CLUSTER}{TO_FILES}{LISTED}"));
    site.play(11, &works);
    site.play(12, &works);
    assert_has(&addresses(&site), "user9@old.example.org first user1 ");
}
