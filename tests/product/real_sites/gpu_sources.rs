//! GPU readings that disagree, or that some jobs lack.

use crate::support::cluster::{A_QUESTION, Cluster};
use crate::support::work::work;

#[test]
fn two_sources_that_disagree_accuse_nobody() {
    let idle =
        |user| work(user, "--gres=gpu:2 -c 8 --mem=40G").busy(6.0).peak(30.0).each_gpu(&[0, 0]);
    let mut heron = Cluster::new("");
    heron.play(&[idle("agreed").gpus_busy(0.0), idle("disputed").gpus_busy(1.8)]);
    heron.assert_heard(&[("agreed", "1 notice"), ("disputed", "")]);
    heron.digest().says("may label the wrong GPU");
}

#[test]
fn fewer_gpus_hold_the_gpu_memory_in_use() {
    let holding = |user, gib| {
        work(user, "--gres=gpu:4 -c 8 --mem=40G").busy(6.0).peak(30.0).gpus_busy(0.4).gpu_gib(gib)
    };
    let mut heron = Cluster::new("");
    // An H100 has 80 GiB.
    heron.play(&[holding("small", 70), holding("half", 150), holding("full", 296)]);
    let gpus = |user| heron.told(user).split_once("gpu:").map(|(_, rest)| rest[..1].to_owned());
    assert_eq!(["small", "half"].map(gpus), [Some("1".into()), Some("2".into())]);
    heron.assert_told(&[("full", A_QUESTION)]);

    // An earlier week counts too.
    let mut heron = Cluster::new("");
    heron.play(&[holding("ana", 150).runs(1).hours(1)]).play(&[holding("ana", 70)]);
    assert!(heron.told("ana").contains("gpu:2"), "{}", heron.told("ana"));
}

#[test]
fn administrators_hear_when_some_jobs_lack_readings() {
    let unread = work("ana", "--gres=gpu:2 -c 8 --mem=40G").busy(6.0).peak(30.0);
    let mut heron = Cluster::new("");
    heron.play(&[unread]).assert_heard(&[("ana", "")]);
    heron.digest().says("some GPU jobs");
}
