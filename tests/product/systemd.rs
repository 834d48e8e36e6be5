//! Stand-ins for systemd's commands, which serve the units that we ship. `tests/extra` has the real one.

use crate::support::*;

pub const SERVICES: [&str; 2] = ["jobaudit.service", "jobaudit-send.service"];

const SYSTEMCTL: &str = r#"case $1 in
cat) cat "units/$2" "units/$2.conf";;
show) cat "units/$5.$4";;
--version) echo systemd 252;;
esac"#;
/// Only root's `check` calls it. It gives a credential, and no sandbox.
const SYSTEMD_RUN: &str = r#"while [ "$1" != -- ]; do
case $1 in --property=LoadCredential=*) export CREDENTIALS_DIRECTORY=$(dirname "${1#*:}");; esac
shift
done
shift 2; exec "$JOBAUDIT" "$@""#;

fn shipped(name: &str) -> String {
    std::fs::read_to_string(format!("{}/config/systemd/{name}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

pub fn install(site: &Site) {
    std::fs::create_dir_all(site.path("state")).unwrap();
    site.script("bin/systemctl", SYSTEMCTL);
    site.script("bin/systemd-run", SYSTEMD_RUN);
    let (settings, state) = (site.path("config.toml"), site.path("state"));
    let drop_in = format!(
        "[Service]\nEnvironment=JOBAUDIT_CONFIG={}\nPrivateTmp=no\nReadWritePaths=\\\n  {}\n",
        settings.display(),
        state.display()
    );
    for service in SERVICES {
        site.write(&format!("units/{service}"), shipped(service));
        site.write(&format!("units/{service}.conf"), &drop_in);
    }
}

pub fn edit(site: &Site, service: &str, lines: &str) {
    let name = format!("units/{service}.conf");
    site.write(&name, format!("{}{lines}\n", site.read(&name)));
}

pub fn allow_sendmail(site: &Site, service: &str) {
    edit(site, service, &shipped("sendmail.conf"));
}

pub fn run(site: &Site, words: &str) -> Ran {
    let path = format!("{}:{}", site.path("bin").display(), std::env::var("PATH").unwrap());
    Ran::of(site.command(words).env("PATH", path).env("JOBAUDIT", env!("CARGO_BIN_EXE_jobaudit")))
}
