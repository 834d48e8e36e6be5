//! Advice within the limits of Slurm's QOS and associations.

use crate::support::cluster::{A_QUESTION, Cluster, NOTHING};
use crate::support::sacct::monday;
use crate::support::work::{Work, log, roomy, serial, work};
use crate::support::*;

const PARTITION: &str = "PartitionName=main Nodes=c[1-32] State=UP MaxTime=UNLIMITED QoS=wide\n";
const QOS: &str =
    "Name|Flags|MaxWall|MaxTRES|MinTRES\nwide|DenyOnLimit|1-06:00:00||cpu=4,mem=50G\n";
const ASSOCIATIONS: &str = "Cluster|Account|User|Partition|MaxWall|MaxTRES\nheron|chem|||||\n";

fn listing(text: &str) -> Cluster {
    let heron = Cluster::new("nodes = \"listings\"");
    heron.site.write("listings", text);
    heron
}

fn long(user: &str, hours: i64) -> Work {
    work(user, "-c 40 --mem=50G -t 24:00:00").busy(6.0).hours(hours)
}

fn within_the_qos() -> [(Work, &'static str); 4] {
    [
        (serial("few").asking("-c 40 --mem=50G"), "--ntasks=1 --cpus-per-task=4 --mem=50G"),
        (roomy("small").asking("-c 4 --mem=160G").busy(3.9), "--mem=50G"),
        // 120 hours of CPU time in the 10 that are to spare.
        (long("slow", 20), "--ntasks=1 --cpus-per-task=12 --mem=50G --time=1-06:00:00"),
        (serial("least").asking("-c 4 --mem=50G").runs(200), NOTHING),
    ]
}

#[test]
fn the_qos_of_a_partition_sets_minimums_and_maximums() {
    listing(&format!("{PARTITION}{QOS}")).assert_advice(&within_the_qos());
}

#[test]
fn a_listing_is_read_however_it_was_saved() {
    let from_a_sheet = "\"Name\",\"Flags\",\"MaxWall\",\"MaxTRES\",\"MinTRES\"\n\
                        \"wide\",\"DenyOnLimit\",\"1-06:00:00\",\"\",\"cpu=4,mem=50G\"\n";
    let table = within_the_qos();
    for text in [
        format!("\u{feff}{QOS}\n{PARTITION}").replace('\n', "\r\n"),
        format!("$ sacctmgr -p show qos\n{}{PARTITION}", QOS.replace('\n', "|\n")),
        format!("{PARTITION}{}", QOS.replace('|', "\t")),
        format!("{PARTITION}{from_a_sheet}"),
    ] {
        let mut heron = listing(&text);
        heron.play(&table.clone().map(|row| row.0));
        heron.assert_told(&table.each_ref().map(|(work, told)| (&*work.user, *told)));
    }
}

#[test]
fn a_listing_that_cannot_be_trusted_is_refused_with_its_line() {
    for (text, cause) in [
        (
            "      Name     MaxWall       MaxTRES\n      wide  1-06:00:00 cpu=4,mem=50+\n",
            "line 1: sacctmgr cuts",
        ),
        ("Name|MaxWall|MinTRES\nwide|soon|\n", "line 2: `soon` is no limit"),
        ("Name|MaxWall|MinTRES\nwide|1-06:0\n", "line 2 has 2 cells"),
    ] {
        let heron = listing(text);
        heron.site.write("logs/week", log(1, &[serial("ana")]));
        heron.site.weekly(1, "").exits(1).says("listings").says(cause);
    }
}

#[test]
fn an_association_binds_its_user_alone() {
    let own = ASSOCIATIONS.replace("chem|||||", "chem|bound||1-06:00:00|\nheron|chem|free|||");
    let mut heron = listing(&format!("{}{own}", PARTITION.replace(" QoS=wide", "")));
    heron.play(&[long("bound", 20), long("free", 20)]).assert_told(&[
        ("bound", "--ntasks=1 --cpus-per-task=12 --mem=13G --time=1-06:00:00"),
        ("free", "--ntasks=1 --cpus-per-task=8 --mem=13G --time=1-11:00:00"),
    ]);
}

#[test]
fn under_a_qos_that_is_not_listed_no_limit_rises_above_what_was_accepted() {
    let mut heron = listing(PARTITION);
    heron.play(&[long("ana", 23)]).assert_told(&[("ana", A_QUESTION)]);
    heron.digest().says("sacctmgr -P show qos");
}

#[test]
fn limits_that_the_site_does_not_enforce_bind_nobody() {
    let config = "ClusterName = heron\nAccountingStorageEnforce = none\n";
    let mut heron = listing(&format!("{config}{PARTITION}{QOS}"));
    heron.play(&[within_the_qos()[0].0.clone()]);
    heron.assert_told(&[("few", "--ntasks=1 --cpus-per-task=1 --mem=13G")]);
}

#[test]
fn a_cap_on_all_of_a_users_jobs_hides_no_cap_on_one() {
    let qos = "Name|MaxTRESPU|MaxTRES\nwide|cpu=512,mem=2T|\n";
    let association = "Account|User|MaxTRES\nchem|ana|mem=64G\n";
    let heron = listing(&format!("{PARTITION}{qos}{association}"));
    heron.site.write("logs/week", log(1, &[work("ana", "-c 6 --mem=48G").ending("OUT_OF_MEMORY")]));
    heron.site.run("job 1000001").says("--mem=64G");
}

#[test]
fn a_minimum_may_name_a_model_of_gpu_or_the_billing() {
    let on_gpus =
        work("ana", "-p main --gres=gpu:h100:4 -c 8 --mem=40G").busy(7.0).peak(30.0).gpus_busy(0.4);
    let serial = serial("ana").asking("-c 40 --mem=4G");
    for (least, work, told) in
        [("gres/gpu:h100=2", on_gpus, "gpu:h100:2"), ("billing=8", serial, "--cpus-per-task=8")]
    {
        let mut heron = listing(&format!("{PARTITION}Name|MinTRES\nwide|{least}\n"));
        assert_has(&heron.play(&[work]).told("ana"), told);
    }
}

#[test]
fn nobody_answers_for_nodes_that_a_cap_on_each_forces() {
    let ranks = [work("ana", "-N 8 -n 128 --mem=20G").srun().busy(120.0).peak(100.0)];
    for (cap, findings) in [("", 1), ("cpu=16", 0)] {
        let heron = listing(&format!("{PARTITION}Name|MaxTRESPerNode\nwide|{cap}\n"));
        heron.site.write("logs/week", log(1, &ranks));
        assert_eq!(heron.site.findings("").len(), findings, "{cap}");
    }
}

#[test]
fn administrators_hear_what_a_least_memory_wastes() {
    let mut heron = listing(&format!("{PARTITION}Name|MinTRES\nwide|mem=160G\n"));
    heron.play(&[roomy("ana")]).assert_told(&[("ana", NOTHING)]);
    heron.digest().says("had to ask for the least that the site takes");
}

#[test]
fn real_listings_are_read_whole() {
    let read = |name| std::fs::read_to_string(data(&format!("slurm-cgroup/{name}"))).unwrap();
    let partition = PARTITION.replace("wide", "long");
    let mut heron = listing(&(partition + &read("sacctmgr-qos.txt") + &read("sacctmgr-assoc.txt")));
    // Its least is two cores.
    heron.play(&[serial("ana").asking("-c 24 --mem=2G").peak(1.0)]);
    heron.assert_told(&[("ana", "--ntasks=1 --cpus-per-task=2 --mem=2G")]);
}

#[test]
fn a_live_slurm_is_asked_for_them() {
    let site = Site::new(&format!(
        "[[cluster]]\nname = \"heron\"\nslurm_bin = \"bin\"\nmemory_per_core = \"4G\"{TO_FILES}"
    ));
    site.write("week", log(1, &[within_the_qos()[0].0.clone()]));
    site.write("partition", PARTITION);
    site.write("qos", QOS);
    site.script("bin/sacct", "cat week");
    site.script("bin/scontrol", "case \"$*\" in *partition*) cat partition;; esac");
    site.script("bin/sacctmgr", "case \"$*\" in *qos*) cat qos;; esac");
    site.run(&format!("run --now {}", monday(2) + 3600)).exits(0);
    assert_has(&site.last_message("few"), "--cpus-per-task=4");
}
