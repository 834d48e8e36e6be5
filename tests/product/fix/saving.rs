//! A script is saved whole, with all that belongs to it, or not at all.

use std::process::Command;

use super::{FIX, SERIAL, after};
use crate::support::Ran;
use crate::support::work::serial;

#[test]
fn a_write_that_is_cut_short_leaves_the_script_as_it_was() {
    let site = after(&[serial("ana")]);
    let script = format!("{SERIAL}{}", "./step --in a --out b\n".repeat(200));
    // The limit on a file's size kills it, or else fails the write as a quota does.
    for signal in ["", "trap '' XFSZ;"] {
        site.write("relax", &script);
        let limited =
            format!("{signal} ulimit -f 2; exec \"$0\" {FIX} --write --config config.toml");
        let mut shell = Command::new("sh");
        shell.args(["-c", &limited, env!("CARGO_BIN_EXE_jobaudit")]).current_dir(site.path(""));
        let ran = Ran::of(&mut shell);
        assert!(ran.out.contains("+#SBATCH -c 1") && ran.code != Some(0), "{ran:?}");
        assert_eq!(site.read("relax"), script);
    }
}

#[test]
fn a_script_keeps_its_attributes() {
    let site = after(&[serial("ana")]);
    site.write("relax", SERIAL);
    let could_set = xattr::set(site.path("relax"), "user.origin", b"lab").is_ok();
    site.run(&format!("{FIX} --write")).exits(0).says("has been changed");
    let kept = xattr::get(site.path("relax"), "user.origin").unwrap_or_default();
    assert_eq!(kept.is_some(), could_set);
}

#[test]
fn a_script_with_two_names_is_not_parted_from_the_other() {
    let site = after(&[serial("ana")]);
    site.write("relax", SERIAL);
    std::fs::hard_link(site.path("relax"), site.path("other")).unwrap();
    site.run(&format!("{FIX} --write")).exits(1).says("it has other names");
    assert_eq!(site.read("relax"), SERIAL);
}
