//! `check` compares the settings with the systemd units.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::support::relay::{Act, Relay, Stage};
use crate::support::sacct::{log, serial};
use crate::support::*;
use crate::systemd::{self, SERVICES, edit};

fn site(top: &str, mail: &str) -> Site {
    let site = Site::new(&format!("{top}\n{CLUSTER}{mail}"));
    site.write("logs/week10", log(10, &[serial("ana")]));
    systemd::install(&site);
    site
}

fn check(site: &Site) -> Ran {
    systemd::run(site, "check --now 2025-03-10")
}

#[test]
fn a_folder_that_the_unit_may_not_write_in_fails_until_the_printed_line_is_added() {
    for setting in ["report_dir = \"www\"", "metrics_file = \"www/jobaudit.prom\""] {
        let site = site(setting, TO_FILES);
        fs::create_dir(site.path("www")).unwrap();
        let line = format!("ReadWritePaths={}", site.path("www").display());
        check(&site).exits(1).says("jobaudit.service cannot write in").says(&line);
        edit(&site, SERVICES[0], &line);
        check(&site).exits(0).says("jobaudit.service allows what the settings need");

        fs::remove_dir(site.path("www")).unwrap();
        check(&site).exits(1).says("in ReadWritePaths= does not exist");
    }
}

#[test]
fn each_service_needs_the_state_folder() {
    let site = site("", TO_FILES);
    edit(&site, SERVICES[1], "ReadWritePaths=");
    check(&site).exits(1).says("jobaudit-send.service cannot write in").says("`state_dir`");
}

#[test]
fn a_private_tmp_hides_a_folder_there() {
    let site = site("report_dir = \"/var/tmp/jobaudit-report\"", TO_FILES);
    edit(&site, SERVICES[0], "PrivateTmp=yes");
    check(&site).exits(1).says("cannot see /var/tmp/jobaudit-report");
}

#[test]
fn the_units_have_no_say_on_other_settings_than_their_own() {
    let site = site("report_dir = \"www\"", TO_FILES);
    site.write("trial.toml", site.read("config.toml"));
    let ran = systemd::run(&site, "check --config trial.toml").exits(0);
    assert!(!ran.out.contains(".service"), "{ran:?}");
}

#[test]
fn an_edit_that_systemd_has_not_loaded_fails() {
    let site = site("", TO_FILES);
    site.write("units/jobaudit.service.NeedDaemonReload", "yes\n");
    check(&site).exits(1).says("systemctl daemon-reload");
}

#[test]
fn a_unit_that_cannot_be_read_is_not_passed_over_in_silence() {
    let site = site("", TO_FILES);
    fs::remove_file(site.path("units/jobaudit.service.conf")).unwrap();
    site.write("units/jobaudit.service.LoadState", "loaded\n");
    check(&site).exits(0).says("cannot read all of jobaudit.service");
}

#[test]
fn folders_are_tried_without_systemd_too() {
    let site = site("report_dir = \"a-file/www\"\nmetrics_file = \"none/metrics\"", TO_FILES);
    site.write("a-file", "");
    site.run("check").exits(1).says("a-file is not a folder").says("there is no folder");
}

#[test]
fn each_service_needs_the_credential_and_the_relay_is_tried_with_it() {
    let relay = Relay::start();
    let site = site("", &(relay.settings("none") + "username = \"hpc\""));
    let line = format!("LoadCredential=smtp-password:{}", site.path("smtp-password").display());
    edit(&site, SERVICES[0], &line);
    check(&site).exits(1).says("smtp-password does not exist");

    site.write("smtp-password", "secret");
    check(&site).exits(1).says("jobaudit-send.service has no password");
    edit(&site, SERVICES[1], &line);
    check(&site).exits(0).says("takes mail from");

    relay.script(|stage, _| if stage == Stage::Login { Act::Reply("535 no") } else { Act::Accept });
    check(&site).exits(1).says("refused the login");
}

#[test]
fn a_sendmail_that_needs_privileges_fails_until_the_drop_in_is_added() {
    let site = site("", &(TO_FILES.replace("files", "sendmail") + "sendmail = \"sbin/sendmail\""));
    site.script("sbin/sendmail", "cat > /dev/null");
    check(&site).exits(0);

    site.script("sbin/postdrop", "");
    fs::set_permissions(site.path("sbin/postdrop"), Permissions::from_mode(0o2755)).unwrap();
    check(&site).exits(1).says("NoNewPrivileges= keeps").says("/usr/share/jobaudit/sendmail.conf");
    SERVICES.iter().for_each(|service| edit(&site, service, "NoNewPrivileges=no"));
    check(&site).exits(1).says("LockPersonality= keeps");
    SERVICES.iter().for_each(|service| systemd::allow_sendmail(&site, service));
    check(&site).exits(0);
}
