//! A tool's setting harms no other step and no retry, and is found however a profile names its jobs.

use crate::launchers::{RUN, played, process, rule};
use crate::support::cluster::Cluster;
use crate::support::sacct::monday;
use crate::support::work::{Work, work};
use crate::support::*;

fn nested() -> Work {
    process("TUMOUR_ALIGN").busy(23.0).peak(20.0)
}

#[test]
fn a_nested_process_keeps_what_a_selector_would_take() {
    let heron = played(&[process("ALIGN"), nested(), process("REALIGN").busy(23.0).peak(20.0)]);
    insta::assert_snapshot!(heron.letter("ana").block("process {"), @r"
    process {
        withName: 'ALIGN' {
            cpus = 1
            memory = { task.attempt == 1 ? 3600.MB : [24.GB * (task.attempt - 1), 192.GB].min() }
            errorStrategy = 'retry'
            maxRetries = 2
        }
        withName: 'TUMOUR[:_]ALIGN' {
            cpus = 24
            memory = { [24.GB * task.attempt, 192.GB].min() }
        }
    }
    ");

    let now = monday(2) + 3600;
    let id = &pick(&heron.site.json("jobs logs"), &["id"])[0];
    for words in ["me --user ana", &format!("job {id}")] {
        heron.site.run(&format!("{words} --now {now}")).exits(0).says("ALIGN' { cpus = 24");
    }
    heron.site.run("report --out pages").exits(0);
    assert_has(&heron.site.read("pages/users/page-ana.html"), "[24.GB * task.attempt");
}

#[test]
fn so_does_one_of_earlier_weeks_with_room_for_its_largest_run() {
    let mut heron = played(&[nested().asking("-c 32 --mem=120G").busy(31.0).peak(80.0)]);
    heron.play(&[nested()]).repeat(3, &[]).play(&[process("ALIGN")]);
    heron.letter("ana").says("'TUMOUR[:_]ALIGN' { cpus = 31 memory = { [100.GB * task.attempt");
}

#[test]
fn a_nested_process_with_advice_of_its_own_keeps_the_rest() {
    let roomy = nested().asking("-c 3 --mem=160G").busy(2.9).peak(9.0);
    let letter = played(&[process("ALIGN"), roomy]).letter("ana");
    letter.says("'TUMOUR[:_]ALIGN' { cpus = 3 memory = { task.attempt == 1 ? 10600.MB : [160.GB * (task.attempt - 1), 192.GB].min() }");
    assert_eq!(letter.block("process {").matches("withName").count(), 2);
}

#[test]
fn a_raised_figure_spares_a_nested_process_too() {
    let mut heron = played(&[process("ALIGN"), nested()]);
    let killed = process("ALIGN").asking("-c 1 --mem=3600M").ending("OUT_OF_MEMORY").peak(3.5);
    heron.play(&[killed, nested()]);
    heron
        .letter("ana")
        .says("ran out of memory")
        .says("ALIGN' { cpus = 24 memory = { [24.GB * task.attempt");
}

#[test]
fn no_attempt_asks_for_more_than_the_site_allows() {
    let slow = |work: Work| work.asking("-c 32 --mem=128G -t 1-0").busy(6.0).peak(20.0).hours(20);
    let first = rule("map", "-c 24 --mem=160G").busy(23.0).peak(12.0).by("ben");
    let failed = first.ending("FAILED").runs(2);
    let second = first.asking("-c 24 --mem=180G").runs(2);

    let mut heron =
        Cluster::with_partitions(&[("main", "MaxTime=2-00:00:00 MaxMemPerNode=184320")]);
    heron.play(&[slow(process("ALIGN")), first, failed, second]);
    heron.letter("ana").says("[128.GB * (task.attempt - 1), 180.GB].min() }");
    heron.letter("ana").says("time = { [35.h * task.attempt, 48.h].min() }");
    heron
        .letter("ben")
        .says("mem_mb: 14200 if attempt == 1 else min((attempt - 1) * 163840, 184320)");
}

#[test]
fn a_release_of_snakemake_that_may_be_old_gets_no_expression() {
    let first = work("ana", "-c 24 --mem=160G").named("snakejob.map.3.sh").busy(23.0).peak(12.0);
    let works = [first.ending("FAILED").runs(2), first.asking("-c 24 --mem=180G").runs(2), first];
    assert_eq!(
        played(&works).letter("ana").block("set-"),
        "set-resources:\n  map:\n    mem_mb: 40960"
    );
}

#[test]
fn a_profile_is_merged_and_never_replaced() {
    let letter = played(&[rule("map", "-c 24 --mem=24G")]).letter("ana");
    letter.says("merge this into").says("put the entries under it");
    letter.says("or else profiles/default/config.yaml");
}

#[test]
fn a_rule_is_known_whatever_its_jobs_are_called() {
    let job = |user: &str, name: &str, rest: &str| {
        let line = format!("sbatch -c 24 --mem=24G --job-name={name} {rest}");
        work(user, "-c 24 --mem=24G").named(name).submitted_by(&line)
    };
    let script = |file: &str| format!("/home/a/.snakemake/tmp.q81xk2/{file}");
    let trim = script("snakejob.trim.4.sh");
    let heron = played(&[
        job("ana", "trim.liver", &trim),
        job("ana", "trim.left kidney", &trim),
        job("ben", "mine", "--comment rule_trim --wrap=snakemake --executor slurm-jobstep"),
        job("group", "grouped", &script(&format!("snakejob.g_sort_trim.{RUN}.sh"))),
        job("renamed", "trim", &script("trim-4")),
        job("own", "smk-trim-sample=a", &format!("debug.sh {trim}")),
    ]);

    heron.letter("ana").says("(a Snakemake rule)").says("set-threads: trim: 1");
    heron.letter("ben").says("set-threads: trim: 1");
    for user in ["group", "renamed"] {
        heron.letter(user).says("\"Snakemake\" used").says("Cores: 1").never_says("set-threads");
    }
    heron.letter("own").never_says("Snakemake");
}

#[test]
fn the_customary_name_shows_a_rule_where_nothing_else_does() {
    let mut heron = Cluster::new("");
    let named = |user, name| others::Runs {
        name,
        ..others::runs(user, "select=1:ncpus=24:mem=24gb", 1.0, 7)
    };
    let runs = [named("ana", "smk-trim-sample=a"), named("ben", "smk-run-all")];
    others::play(&mut heron, others::pbs, &runs);
    heron.letter("ana").says("set-threads: trim: 1");
    heron.letter("ben").says("#PBS");
}

#[test]
fn a_rule_whose_name_is_a_word_of_yaml_stays_text() {
    played(&[rule("no", "-c 24 --mem=24G")]).letter("ana").says("'no': 1 set-resources: 'no':");
}
