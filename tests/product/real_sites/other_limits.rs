//! Advice within the limits of PBS, LSF and Grid Engine.

use super::{lab, lines};
use crate::support::cluster::Cluster;
use crate::support::others::*;
use crate::support::*;

fn told(listing: &str, format: Format, runs: Runs) -> String {
    let mut heron =
        Cluster::new("nodes = \"queues\"\nmemory_unit = \"GB\"\nmemory_scope = \"host\"");
    heron.site.write("queues", listing);
    play(&mut heron, format, &[runs]);
    heron.letters(runs.user).pop().map_or("nothing".into(), |letter| letter.lines().join("; "))
}

fn pbs_queue(settings: &str) -> String {
    let each = settings.split(' ').map(|setting| format!("    {}\n", setting.replace('=', " = ")));
    format!("Queue: main\n    queue_type = Execution\n{}", each.collect::<String>())
}

#[test]
fn a_pbs_queues_minimums_are_kept() {
    let queue = pbs_queue("resources_min.ncpus=4 resources_min.mem=50gb");
    let serial = |request| runs("ana", request, 1.0, 9);
    assert_eq!(
        told(&queue, pbs, serial("select=1:ncpus=40:mem=50gb")),
        "#PBS -l select=1:ncpus=4:mem=50gb"
    );
    assert_eq!(told(&queue, pbs, serial("select=1:ncpus=4:mem=50gb")), "nothing");
    let roomy = runs("ana", "select=1:ncpus=4:mem=160gb", 3.9, 9);
    assert_eq!(told(&queue, pbs, roomy), "#PBS -l select=1:ncpus=4:mem=50gb");
}

#[test]
fn a_least_number_of_chunks_is_kept_where_they_share_a_node() {
    let on_one_node: Format = |runs, run| pbs(runs, run).replace("c2/0", "c1/1");
    let ranks = runs("ana", "select=2:ncpus=20:mpiprocs=20:mem=4gb", 2.0, 3);
    assert!(told(&pbs_queue("max_run=9"), on_one_node, ranks).contains("select=1:"));
    assert_eq!(told(&pbs_queue("resources_min.nodect=2"), on_one_node, ranks), "");
}

#[test]
fn lsfs_least_slots_are_kept() {
    let real = std::fs::read_to_string(data("volclava/bqueues-l.txt")).unwrap();
    // The queue `short` has a PROCLIMIT from 4.
    let queues = real.replace("QUEUE: short", "QUEUE: main");
    let found = told(&queues, lsf, runs("ana", "40 540 rusage[mem=12]", 1.0, 9));
    assert!(found.starts_with("#BSUB -n 4;"), "{found}");
}

#[test]
fn a_fork_of_openlava_gets_one_resource_requirement() {
    let site = lab("volclava", "lsb.acct", &["bqueues-l.txt"], "");
    assert_eq!(lines(&site, "9"), "#BSUB -n 1; #BSUB -R \"span[hosts=1] rusage[mem=2000]\"");
}

#[test]
fn a_limit_for_each_slot_grows_as_the_slots_go() {
    let mut heron = with_complexes();
    play(&mut heron, grid_engine, &[runs("ana", "-l h_data=2G -pe threads 24", 1.0, 3)]);
    assert_eq!(heron.notice("ana").lines(), ["#$ -pe threads 1", "#$ -l h_data=48G"]);
}
