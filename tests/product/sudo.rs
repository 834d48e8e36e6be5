//! The sudo rule, and the script that it names.

use std::process::Command;

use crate::support::*;

/// Those of `watch`, without the job ids.
const ARGUMENTS: &str = "-a -n -P --noconvert -o JobID,NTasks,Nodelist,TRESUsageInTot,TRESUsageOutTot,TRESUsageInMax -j";

#[test]
fn the_script_runs_sstat_with_a_list_of_ids_and_with_nothing_else() {
    let site = Site::new("");
    site.write("sstat", include_str!("../../config/sstat").replace("=/usr/bin/sstat", "=echo"));
    let run =
        |words: &str| Ran::of(Command::new("sh").arg(site.path("sstat")).args(words.split(' ')));

    let allowed = format!("{ARGUMENTS} 17,18");
    assert_eq!(run(&allowed).exits(0).out.trim(), allowed);
    for ids in ["", "17 -i", "--help", "17.batch", "17\n-i"] {
        assert_eq!(run(&format!("{ARGUMENTS} {ids}")).exits(2).out, "");
    }
    run(&allowed.replace("JobID", "Pids")).exits(2).says("permission denied");
}
