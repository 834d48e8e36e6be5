//! The lines that users of PBS, Grid Engine and LSF get, and that following them ends in thanks.

use crate::support::cluster::{Cluster, assert_table};
use crate::support::others::*;

/// Without it, no limit rises above the longest in the log.
const TWO_DAYS: &str = "limits = [{ max_time = \"48h\" }]";

/// Each row has the lines that its runs get, joined by `; `, and the request that those make.
#[track_caller]
fn assert_advice(heron: &mut Cluster, format: Format, table: &[(Runs, &str, &str)]) {
    play(heron, format, &Vec::from_iter(table.iter().map(|row| row.0)));
    let lines = Vec::from_iter(table.iter().map(|(runs, lines, _)| (runs.user, *lines)));
    assert_table(&lines, |user| heron.notice(user).lines().join("; "));

    let after = Vec::from_iter(table.iter().map(|(runs, _, request)| Runs { request, ..*runs }));
    play(heron, format, &after);
    play(heron, format, &after);
    heron.assert_heard(&Vec::from_iter(after.iter().map(|runs| (runs.user, "1 notice, 3 thanks"))));
    assert_eq!(heron.site.sql("SELECT user FROM v_findings WHERE week > '2025-W01'"), [""; 0]);
}

#[test]
fn a_new_select_keeps_ranks_and_threads() {
    let table = [
        (
            runs("memory", "select=2:ncpus=30:mpiprocs=5:ompthreads=6:mem=190gb", 58.0, 20),
            "#PBS -l select=2:ncpus=30:mpiprocs=5:ompthreads=6:mem=48gb",
            "select=2:ncpus=30:mpiprocs=5:ompthreads=6:mem=48gb",
        ),
        (
            runs("threads", "select=1:ncpus=40:mem=12gb:arch=linux,walltime=09:00:00", 6.0, 9),
            "#PBS -l select=1:ncpus=8:mem=12gb:arch=linux; #PBS -l walltime=14:00:00",
            "select=1:ncpus=8:mem=12gb:arch=linux,walltime=14:00:00",
        ),
        (
            runs("hybrid", "select=1:ncpus=48:mpiprocs=3:ompthreads=16:mem=12gb", 7.0, 9),
            "#PBS -l select=1:ncpus=9:mpiprocs=3:ompthreads=3:mem=12gb",
            "select=1:ncpus=9:mpiprocs=3:ompthreads=3:mem=12gb",
        ),
    ];
    assert_advice(&mut Cluster::new(TWO_DAYS), pbs, &table);
    // It has no limit for a cut to outgrow, whatever others have.
    let mut heron = Cluster::new("");
    play(&mut heron, pbs, &table.map(|row| row.0));
    assert_eq!(heron.notice("hybrid").lines(), [table[2].1]);
    assert_eq!(heron.notice("threads").lines(), [""; 0]);
}

#[test]
fn torque_keeps_the_name_that_memory_was_asked_by() {
    let table = [
        (
            runs("job", "nodes=1:ppn=3,mem=160gb", 2.9, 9),
            "#PBS -l mem=40gb",
            "nodes=1:ppn=3,mem=40gb",
        ),
        (
            runs("process", "nodes=1:ppn=12,pmem=2gb", 1.0, 6),
            "#PBS -l nodes=1:ppn=1; #PBS -l pmem=12gb",
            "nodes=1:ppn=2,pmem=6gb",
        ),
    ];
    assert_advice(&mut Cluster::new(""), pbs, &table);
}

#[test]
fn vmem_is_the_memory_where_nothing_else_reserves_any() {
    let maps =
        |user, mapped_gib| Runs { mapped_gib, ..runs(user, "nodes=1:ppn=3,vmem=160gb", 2.9, 2) };
    let table = [(maps("ana", 33), "#PBS -l vmem=66gb", "nodes=1:ppn=3,vmem=66gb")];
    assert_advice(&mut Cluster::new(""), pbs, &table);

    let (mut alone, mut mixed) = (Cluster::new(""), Cluster::new(""));
    play(&mut alone, pbs, &[maps("ana", 33), maps("ben", 140)]);
    alone.assert_heard(&[("ana", "1 notice"), ("ben", "")]);
    let reserves = |user| runs(user, "nodes=1:ppn=3,mem=12gb", 2.9, 9);
    play(&mut mixed, pbs, &[maps("ana", 33), reserves("ben"), reserves("cy")]);
    mixed.assert_heard(&[("ana", "")]);
    let mut one_odd = Cluster::new("");
    play(&mut one_odd, pbs, &[maps("ana", 33), maps("ben", 140), reserves("cy")]);
    one_odd.assert_heard(&[("ana", "1 notice")]);
    let held = |heron: &Cluster| heron.site.audit("logs")["users"][0]["gib_hours"].as_f64();
    assert_eq!([held(&alone), held(&mixed)], [Some(160.0 * 96.0), Some(0.0)]);
}

#[test]
fn fewer_slots_keep_enough_memory_and_all_the_address_space() {
    let table = [
        (
            runs("free", "-l mem_free=2G -pe threads 14", 1.0, 7),
            "#$ -pe threads 1; #$ -l mem_free=14G",
            "-l mem_free=7G -pe threads 2",
        ),
        (
            Runs { mapped_gib: 0, ..runs("space", "-l h_vmem=3G -pe threads 24", 1.0, 3) },
            "#$ -pe threads 1; #$ -l h_vmem=72G",
            "-l h_vmem=72G -pe threads 1",
        ),
        (
            runs("roomy", "-l mem_free=60G -pe threads 3", 2.9, 9),
            "#$ -l mem_free=15G",
            "-l mem_free=15G -pe threads 3",
        ),
    ];
    assert_advice(&mut with_complexes(), grid_engine, &table);
}

#[test]
fn address_space_that_nothing_measures_gets_a_question() {
    let mut heron = with_complexes();
    play(&mut heron, grid_engine, &[runs("ana", "-l h_vmem=60G -pe threads 3", 2.9, 9)]);
    assert_eq!(heron.notice("ana").says("h_vmem also limits address space").lines(), [""; 0]);
}

#[test]
fn a_figure_of_unknown_scope_is_safe_both_ways() {
    let table = [
        (
            runs("holds", "-l mem_free=7G -pe threads 24", 1.0, 3),
            "#$ -pe threads 1; #$ -l mem_free=7G",
            "-l mem_free=7G -pe threads 1",
        ),
        // It used more than the figure, which must then be for each slot.
        (
            runs("shown", "-l mem_free=2G -pe threads 12", 1.0, 6),
            "#$ -pe threads 1; #$ -l mem_free=12G",
            "-l mem_free=6G -pe threads 2",
        ),
    ];
    assert_advice(&mut Cluster::new(""), grid_engine, &table);
}

#[test]
fn lsf_memory_keeps_its_unit_and_scope() {
    let table = [
        (
            runs("host", "3 1440 rusage[mem=160]", 2.9, 9),
            "#BSUB -R \"rusage[mem=40]\"",
            "3 1440 rusage[mem=40]",
        ),
        (
            runs("task", "3 1440 rusage[mem=60/task]", 2.9, 9),
            "#BSUB -R \"rusage[mem=15/task]\"",
            "3 1440 rusage[mem=15/task]",
        ),
        (
            runs("slots", "40 540 rusage[mem=12]", 6.0, 9),
            "#BSUB -n 8; #BSUB -R \"span[hosts=1]\"; #BSUB -R \"rusage[mem=12]\"; #BSUB -W 14:00",
            "8 840 span[hosts=1] rusage[mem=12]",
        ),
    ];
    assert_advice(&mut Cluster::new("memory_unit = \"GB\"\nmemory_scope = \"host\""), lsf, &table);
}

#[test]
fn a_bundle_uses_its_schedulers_array_and_index() {
    let table: [(Format, _, _, _); 4] = [
        (
            pbs,
            "select=1:ncpus=1:mem=2gb,walltime=00:05:00",
            ["#PBS -l walltime=01:45:00", "#PBS -J 1-11"],
            "PBS_ARRAY_INDEX",
        ),
        (
            pbs,
            "nodes=1:ppn=1,walltime=00:05:00",
            ["#PBS -l walltime=01:45:00", "#PBS -t 1-11"],
            "PBS_ARRAYID",
        ),
        (grid_engine, "-l h_rt=300", ["#$ -l h_rt=01:45:00", "#$ -t 1-11"], "SGE_TASK_ID"),
        (
            lsf,
            "1 5 rusage[mem=2000]",
            ["#BSUB -W 1:45", "#BSUB -J \"relax[1-11]\""],
            "LSB_JOBINDEX",
        ),
    ];
    for (format, request, directives, index) in table {
        let mut heron = Cluster::new(TWO_DAYS);
        play(&mut heron, format, &[Runs { tasks: 1050, ..runs("ana", request, 1.0, 1) }]);
        let letter = heron.notice("ana");
        assert_eq!(letter.lines()[..2], directives);
        // PBS refuses an array that cannot be run again.
        assert_eq!(letter.lines().contains(&"#PBS -r y"), index == "PBS_ARRAY_INDEX");
        assert_eq!(letter.tasks_run(index, 11), Vec::from_iter((2..=2100).step_by(2)), "{index}");
    }
}

#[test]
fn a_soft_time_limit_rises_with_the_hard_one() {
    let mut heron = with_complexes();
    heron.configure("", &format!("complexes = \"complexes\"\n{TWO_DAYS}"), "");
    play(
        &mut heron,
        grid_engine,
        &[runs("ana", "-l h_rt=36000,s_rt=35400 -pe threads 40", 6.0, 3)],
    );
    // Eight hours, and their 48 hours of CPU time again on eight slots.
    let lines = ["#$ -pe threads 8", "#$ -l h_rt=14:00:00", "#$ -l s_rt=13:50:00"];
    assert_eq!(heron.notice("ana").lines(), lines);
}
