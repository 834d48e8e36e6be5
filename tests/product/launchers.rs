//! People whose requests a workflow tool or a portal writes get that tool's own setting.

use crate::support::cluster::Cluster;
use crate::support::others::{self, Runs};
use crate::support::work::{Work, work};
use crate::support::*;

pub const RUN: &str = "7b0c41e7-a9b3-4f6e-8c27-d1f0b6a3e954";

/// One core of 24, and 3 GiB of 24.
pub fn process(name: &str) -> Work {
    let job = work("ana", "-c 24 --mem=24G").named(&format!("nf-{name}_(liver_1)"));
    job.submitted_by("sbatch .command.run")
}

pub fn rule(name: &str, options: &str) -> Work {
    let line = format!("sbatch --comment rule_{name}_wildcards_a {options} --wrap=snakemake");
    work("ana", options).named(RUN).submitted_by(&line)
}

pub fn played(works: &[Work]) -> Cluster {
    let mut heron = Cluster::new("");
    heron.play(works);
    heron
}

#[test]
fn a_process_is_one_family_and_following_its_block_brings_thanks() {
    let busy = process("QC_PASS2").busy(23.0).peak(20.0);
    let other_sample = process("QC_PASS1").named("nf-QC_PASS1_(NA12878_(b))");
    let mut heron = played(&[process("QC_PASS1"), other_sample, busy.clone()]);
    let letter = heron.letter("ana");
    letter.says("\"QC_PASS1\" (a Nextflow process)").says("24 runs").never_says("#SBATCH");
    letter.never_says("jobaudit fix");
    insta::assert_snapshot!(letter.block("process {"), @r"
    process {
        withName: 'QC[:_]PASS1' {
            cpus = 1
            memory = { task.attempt == 1 ? 3600.MB : [24.GB * (task.attempt - 1), 192.GB].min() }
            errorStrategy = 'retry'
            maxRetries = 2
        }
    }
    ");

    heron.repeat(2, &[process("QC_PASS1").asking("-c 1 --mem=6G").runs(24), busy]);
    heron.assert_heard(&[("ana", "1 notice, 3 thanks")]);
    heron.letter("ana").says("the change to \"QC_PASS1\"");
}

#[test]
fn one_block_covers_more_processes_than_the_limit_on_names() {
    let word = |n: u8| [b'G' + n / 20, b'G' + n % 20].map(char::from).iter().collect::<String>();
    let mut works: Vec<_> = (0..130).map(|n| process(&word(n)).runs(2)).collect();
    works.push(process("BUSY").busy(23.0).peak(20.0));
    works.push(process("TRIFLE").runs(1).seconds(700));
    works.extend((0..110).map(|n| work("ana", "-c 1 --mem=4G").named(&word(n)).runs(1)));

    let letter = played(&works).letter("ana");
    letter.says("also covers 129 more steps").says("left out 1 more script");
    let block = letter.block("process {");
    assert_eq!(block.matches("withName").count(), 130);
    assert!(block.contains("// CPU 1 / 24, RAM 3 GiB / 24 GiB"), "{block}");
    assert!(!block.contains("BUSY") && !block.contains("TRIFLE"));
}

#[test]
fn retries_are_by_design_and_keep_their_memory() {
    let first = process("ASSEMBLE").asking("-c 24 --mem=12G").peak(5.0);
    let killed = first.ending("OUT_OF_MEMORY").peak(12.0).runs(4).hours(2);
    let second = first.asking("-c 48 --mem=24G").peak(15.0).runs(4);
    let letter = played(&[first, killed, second]).letter("ana");

    assert_eq!(letter.block("process {").lines().nth(2), Some("        cpus = 1"));
    letter.never_says("memory =").never_says("ran out of").never_says("48 cores");
}

#[test]
fn one_figure_holds_the_samples_that_get_a_larger_request() {
    let small = rule("call", "-c 24 --mem-per-cpu=512M");
    let large = rule("call", "-c 24 --mem-per-cpu=2G").peak(30.0).runs(1);
    // The large sample keeps its 48 GiB.
    let block = played(&[small, large]).letter("ana").block("set-threads");
    assert_eq!(
        block,
        "set-threads:\n  call: 1\nset-resources:\n  call:\n    mem_mb_per_cpu: 49152"
    );
}

#[test]
fn a_statement_has_the_setting_that_the_letter_gave() {
    let heron = played(&[rule("call", "-c 3 --mem-per-cpu=50G").busy(2.9).peak(9.0)]);
    heron.letter("ana").says("mem_mb_per_cpu: ");
    heron.site.run("statement --account chem").exits(0).says("mem_mb_per_cpu: ");
}

#[test]
fn one_profile_covers_rules_under_different_findings() {
    let roomy = rule("sort", "-c 3 --mem=160G").busy(2.9).peak(9.0);
    let fine = rule("sort_merge", "-c 24 --mem=24G").busy(23.0).peak(20.0);
    let letter = played(&[rule("map2", "-c 24 --mem=24G"), roomy, fine]).letter("ana");
    letter.says("also covers 1 more step").never_says("sort_merge");
    insta::assert_snapshot!(letter.block("retries"), @r"
    retries: 2
    set-threads:
      map2: 1  # CPU 1 / 24, RAM 3 GiB / 24 GiB
    set-resources:
      map2:
        mem_mb: 3600 if attempt == 1 else min((attempt - 1) * 24576, 196608)
      sort:  # CPU 2.9 / 3, RAM 9 GiB / 160 GiB
        mem_mb: 10600 if attempt == 1 else min((attempt - 1) * 163840, 196608)
    ");
}

#[test]
fn tiny_tasks_get_the_tools_own_grouping() {
    let tiny = |work: Work| work.runs(1200).seconds(10).peak(0.1);
    let nextflow = tiny(process("SPLIT").asking("-c 1 --mem=2G")).by("ben");
    let heron = played(&[tiny(rule("count", "-c 1 --mem=4G")), nextflow]);

    let groups = "groups:\n  count: count_group\ngroup-components:\n  count_group: 8";
    assert_eq!(heron.letter("ana").never_says("runtime").block("groups"), groups);
    heron.letter("ben").says("collate or buffer").never_says("withName").never_says("while");
}

#[test]
fn a_head_job_is_not_hung_and_keeps_its_time() {
    let head = work("ana", "-c 16 --mem=8G -t 7-0").named("go.sh").hours(100).runs(1).busy(0.02);
    let tasks = process("CALL").busy(23.0).peak(20.0);
    let stopped = head.by("ben").ending("CANCELLED");
    let heron = played(&[
        head.clone(),
        tasks.clone(),
        stopped,
        tasks.by("ben"),
        head.by("cy").ending("TIMEOUT"),
    ]);

    heron.letter("ana").says("If it runs your pipeline").says("jobaudit fix");
    heron.assert_told(&[("ana", "--ntasks=1 --cpus-per-task=2 --mem=8G")]);
    heron.letter("ben").says("If it runs your pipeline").never_says("hung");
    heron.letter("cy").says("probably hung");
}

#[test]
fn a_busy_worker_or_session_vouches_though_it_was_stopped() {
    let worker = work("pool", "-c 3 --mem=160G").named("dask-worker").ending("CANCELLED");
    let worker = worker.submitted_by("sbatch /tmp/tmpx1.sh");
    let session = work("busy", "-c 24 --mem=24G -t 8:00:00").ending("TIMEOUT");
    let session = session.named("sys/dashboard/sys/jupyter").submitted_by("sbatch -c 24");
    let heron = played(&[
        worker.busy(2.9).peak(30.0),
        worker.by("waiting").asking("-c 24 --mem=24G").busy(2.0),
        session.clone(),
        session.by("away").busy(0.01),
        session.by("hub").named("spawner-jupyterhub"),
    ]);

    assert_eq!(heron.letter("pool").block("memory"), "memory=\"60GiB\"");
    heron.letter("waiting").says("cluster.adapt(minimum=0").never_says("cores=");
    assert_eq!(
        heron.letter("busy").says("On the app's form").block("Cores"),
        "Cores: 1\nMemory: 6 GiB"
    );
    heron.letter("busy").never_says("ran out of");
    heron.letter("away").says("left open").says("My Interactive Sessions").never_says("Cores:");
    heron.letter("hub").says("On JupyterHub's form");
}

#[test]
fn calls_get_their_arguments_or_attributes() {
    let serial = work("ana", "-c 24 --mem=24G");
    let heron = played(&[
        serial.named("sweep-7").submitted_by("sbatch /l/.submission_file_0a1b.sh"),
        serial.by("ben").named("cromwell_0a1b2c3d_MarkDuplicates").submitted_by("sbatch --wrap x"),
    ]);
    insta::assert_snapshot!(heron.letter("ana").says("After your own calls").block("if "), @r#"
    if type(executor).__name__ == "SlurmExecutor":
        executor.update_parameters(cpus_per_task=1, mem="6G")
    else:
        executor.update_parameters(cpus_per_task=1, mem_gb=6)
    "#);
    assert_eq!(
        heron.letter("ben").block("runtime"),
        "runtime {\n    cpu: 1\n    memory: \"6 GiB\"\n}"
    );
}

#[test]
fn wrapped_programs_are_told_apart_and_a_pipe_shifts_no_column() {
    let wrapped = |command: &str| {
        let line = format!("sbatch -c 24 --mem=24G --wrap {command}");
        work("ana", "-c 24 --mem=24G").named("wrap").submitted_by(&line)
    };
    let in_the_name = work("ben", "-c 1 --mem=4G").runs(1).named("a|b");
    let heron = played(&[
        wrapped("./fold in.fa|gzip | wc"),
        wrapped("python solve.py").busy(23.0).peak(20.0),
        in_the_name.clone(),
        in_the_name.submitted_by("sbatch -J a|b --wrap x|y"),
    ]);

    heron.letter("ana").says("\"fold\" (a --wrap command)").says("On the sbatch command line");
    let names = pick(&heron.site.json("jobs logs"), &["name"]);
    assert_eq!([&names[0], &names[24], &names[25]], ["wrap", "a|b", "a|b"]);
}

#[test]
fn a_unit_that_is_no_identifier_never_enters_a_setting() {
    let name = "snakejob.x: 1\u{1b}[2J #.1.sh";
    let letter = played(&[work("ana", "-c 24 --mem=24G").named(name)]).letter("ana");
    assert_eq!(
        letter.never_says("set-threads").never_says("\u{1b}").block("Cores"),
        "Cores: 1\nMemory: 6 GiB"
    );
}

#[test]
fn other_schedulers_show_the_tool_by_the_name() {
    let named = |name, request| Runs { name, ..others::runs("ana", request, 1.0, 7) };
    let letter = |mut heron: Cluster, format, runs| {
        others::play(&mut heron, format, &[runs]);
        heron.letter("ana")
    };

    // The site multiplies the figure that Nextflow writes by the slots.
    let runs = named("nf-ALIGN_(1)", "-l mem_free=2G -pe threads 14");
    letter(others::with_complexes(), others::grid_engine, runs)
        .says("cpus = 1 memory = { task.attempt == 1 ? 8300.MB : [28.GB *");

    let name = format!("Snakemake_rule_map:sample=a___({RUN})");
    let lsf = Cluster::new("memory_unit = \"MB\"\nmemory_scope = \"host\"");
    letter(lsf, others::lsf, named(&name, "24 720 rusage[mem=24576]")).says("set-threads: map: 1");

    let cut = named("nf-NFCORE_RNASE", "select=1:ncpus=24:mem=24gb");
    let letter = letter(Cluster::new(""), others::pbs, cut);
    assert_eq!(letter.never_says("withName").block("Cores"), "Cores: 1\nMemory: 14 GiB");
}

#[test]
fn hundreds_of_equal_processes_are_all_covered() {
    let works = Vec::from_iter((0..300).map(|number| process(&format!("STEP{number}")).runs(1)));
    assert_eq!(played(&works).letter("ana").block("process {").matches("withName").count(), 300);
}

#[test]
fn a_job_that_always_hangs_is_no_head_of_a_pipeline() {
    let hung = work("ana", "-c 24 --mem=24G").busy(0.01).hours(24).ending("TIMEOUT");
    played(&[process("QC").busy(23.0).peak(20.0), hung])
        .letter("ana")
        .says("hung")
        .never_says("pipeline");
}

#[test]
fn a_script_that_only_resembles_a_tools_is_plain() {
    let own = |user: &str| work(user, "-c 24 --mem=24G");
    let heron = played(&[
        own("ana").named("snakejob.main.sh"),
        own("ben").submitted_by("sbatch make_submission_file_v2.sh"),
        own("cy").submitted_by("sbatch run.sh work/ab/.command.run"),
    ]);
    for user in ["ana", "ben", "cy"] {
        heron.letter(user).says("#SBATCH --cpus-per-task=1");
    }
}
