//! Real records and listings of OpenPBS. `tests/data/README.md` says what each job did.

use super::{lab, lines};
use crate::support::cluster::assert_table;
use crate::support::*;

const LISTINGS: [&str; 3] = ["qstat-Qf.txt", "qstat-Bf.txt", "pbsnodes-a.txt"];

fn site() -> Site {
    lab("openpbs", "accounting", &LISTINGS, "")
}

#[test]
fn a_sites_own_name_for_a_gpu_is_set_or_found_in_the_listing() {
    let (set, listed) =
        (lab("openpbs", "accounting", &LISTINGS, "gpu_resource = \"gpucards\""), site());
    listed.write("listings", listed.read("listings").replace("ngpus", "gpucards"));
    for site in [set, listed] {
        assert_eq!(by_id(&site.json("jobs"), "51.head")["gpus"], 1);
    }
}

#[test]
fn each_job_gets_lines_that_its_queue_accepts() {
    let site = site();
    let table = [
        // Leaving `place` out would bring a default back, so it is always named.
        ("13", "#PBS -l select=1:ncpus=1:mem=680mb:host=numa1; #PBS -l place=shared"),
        ("35", "#PBS -l select=1:ncpus=1:mem=680mb; #PBS -l place=scatter:shared"),
        ("30", ""),
        ("37", "#PBS -l select=1:ncpus=1:mem=8200mb"),
        ("38", "#PBS -l select=2:ncpus=1:mem=8gb"),
        ("41", ""),
        ("94", "-l select=1:ncpus=1:mem=4gb"),
    ];
    assert_table(&table, |id| lines(&site, id));
}

/// Three runs like the real record of one job, with some of its words changed.
fn changed(id: u32, changes: &[(&str, &str)]) -> Site {
    let site = site();
    let all = std::fs::read_to_string(data("openpbs/accounting")).unwrap();
    let record = all.lines().find(|line| line.contains(&format!(";E;{id}."))).unwrap();
    let record = changes.iter().fold(record.to_owned(), |record, (old, new)| {
        assert!(record.contains(old), "{old} in {record}");
        record.replace(old, new)
    });
    let run = |later| record.replace(&format!(";{id}."), &format!(";{}.", id + later)) + "\n";
    site.write("log", [0, 100, 200].map(run).concat());
    site
}

#[test]
fn a_job_that_fills_a_node_of_its_own_is_told_to_share_it() {
    let site = changed(35, &[("ncpus=1", "ncpus=64")]);
    assert!(lines(&site, "35 log").ends_with("place=scatter:shared"), "{}", lines(&site, "35 log"));
}

#[test]
fn a_job_that_a_limit_killed_is_given_more_though_it_reserved_none() {
    let site = changed(41, &[("Exit_status=0", "Exit_status=-27")]);
    assert_eq!(lines(&site, "41 log"), "#PBS -l select=1:ncpus=1:mem=48gb");
}

#[test]
fn cores_that_a_chunk_got_unasked_are_the_sites_default() {
    let site = changed(41, &[("select=1:ncpus=1", "select=1"), ("ncpus=1", "ncpus=32")]);
    site.run("job 41 log").says("That amount is the site's default");
}

#[test]
fn a_default_is_called_the_sites() {
    let site = site();
    site.run("job 35").says("Whole nodes are the site's default");
    for id in [37, 38] {
        site.run(&format!("job {id}")).says("That amount is the site's default");
    }
}

#[test]
fn a_job_holds_what_its_nodes_reserved() {
    let jobs = site().json("jobs");
    let held = |id| pick([by_id(&jobs, &format!("{id}.head"))], &["cores", "mem_bytes"]);
    // 25 asked for `pmem`, and 41 got a default for the whole job.
    assert_eq!([25, 41].map(held).concat(), ["4 null", "1 null"]);
    assert_eq!([38, 13].map(held).concat(), [format!("2 {}", 48 * GIB), format!("32 {}", 2 * GIB)]);
}

#[test]
fn nobody_is_told_to_share_a_node_that_is_never_shared() {
    let site = site();
    let (nodes, rest) = site
        .read("listings")
        .split_once("node4\n")
        .map(|(a, b)| (a.to_owned(), b.to_owned()))
        .unwrap();
    site.write(
        "listings",
        format!("{nodes}node4\n{}", rest.replacen("default_shared", "force_excl", 1)),
    );
    assert_eq!(lines(&site, "99"), "");
    assert_eq!(by_id(&site.json("jobs"), "99.head")["cores"], 64);
}
