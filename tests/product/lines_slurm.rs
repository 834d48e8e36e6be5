//! The lines that Slurm's users get. Each table is then followed, and must end in thanks.
//!
//! Parallel work keeps a quarter more cores than it had busy. Memory is worked out as in `families`.

use crate::support::cluster::{A_QUESTION, Cluster};
use crate::support::work::{hoarding, roomy, serial, work};

#[test]
fn a_serial_script_gets_the_same_lines_however_it_asked() {
    let lines = "--ntasks=1 --cpus-per-task=1 --mem=12G";
    let mut heron = Cluster::new("");
    heron.assert_advice(&[
        (work("threads", "-c 24 --mem=48G"), lines),
        (work("tasks", "-n 24 --mem-per-cpu=2G"), lines),
        (work("node", "-N 1 --ntasks-per-node=24 --mem=49152"), lines),
        (work("both", "-n 6 -c 4 --mem-per-cpu=2048M"), lines),
    ]);
    let letter = heron.notice("tasks");
    assert_eq!(
        letter.lines(),
        ["#SBATCH --ntasks=1", "#SBATCH --cpus-per-task=1", "#SBATCH --mem=12G"]
    );
    assert_eq!(letter.removed(), ["--ntasks-per-node", "--mem-per-cpu"]);
    letter.says("replacing any such lines").never_says("=24").never_says("=48G");
}

#[test]
fn threads_stay_threads_and_ranks_stay_ranks() {
    let threads = "--ntasks=1 --cpus-per-task=8 --mem=20G";
    let hybrid = "--nodes=3 --ntasks=6 --ntasks-per-node=2 --cpus-per-task=10 --mem=47G";
    let mut heron = Cluster::new("");
    heron.assert_advice(&[
        (work("threads", "-c 40 --mem=80G").busy(6.0), threads),
        (work("percpu", "-c 40 --mem-per-cpu=2G").busy(6.0), threads),
        (work("hybrid", "-N 3 -n 6 -c 24 --mem=120G").srun().busy(47.0).peak(70.0), hybrid),
        (
            work("pernode", "-N 3 --ntasks-per-node=2 -c 24 --mem=120G")
                .srun()
                .busy(47.0)
                .peak(70.0),
            hybrid,
        ),
        (
            work("unthreaded", "-n 8 -c 5 --mem=30G").srun().busy(7.9).peak(20.0),
            "--nodes=1 --ntasks=8 --cpus-per-task=1 --mem=30G",
        ),
        (
            work("waiting", "-n 48 --mem=30G").srun().busy(8.0).peak(20.0),
            "--nodes=1 --ntasks=10 --cpus-per-task=1 --mem=30G",
        ),
    ]);
    heron.notice("waiting").says("Try one run").says("This starts 10 ranks, not 48");
    heron.notice("threads").says("If the job starts MPI ranks, lower their number instead");
}

#[test]
fn memory_for_each_node_holds_the_fullest_node() {
    let ranks =
        |user| work(user, "-N 3 --ntasks-per-node=2 --mem=180G").srun().busy(5.9).peak(60.0);
    let on_each =
        |gib| format!("--nodes=3 --ntasks=6 --ntasks-per-node=2 --cpus-per-task=1 --mem={gib}G");
    Cluster::new("[rules.scattered-job]\naction = \"off\"").assert_advice(&[
        (ranks("even"), &on_each(45)),
        // The five others have 4 GiB each, and could all be on its node for what the records show.
        (ranks("gathers").largest_rank(40.0), &on_each(120)),
    ]);
}

#[test]
fn packing_keeps_ranks_and_threads() {
    let packed = "--nodes=1 --ntasks=6 --cpus-per-task=5 --mem=144G";
    let thin = |user, options| work(user, options).srun().busy(29.0).peak(12.0);
    Cluster::new("").assert_advice(&[
        (thin("total", "-N 6 -n 6 -c 5 --mem=96G"), packed),
        (thin("pernode", "-N 6 --ntasks-per-node=1 -c 5 --mem=96G"), packed),
    ]);
}

#[test]
fn a_letter_says_to_lower_what_the_commands_fix_for_themselves() {
    let mut heron = Cluster::new("");
    heron.play(&[
        work("threads", "-c 40 --mem=4G -t 20:00:00").busy(6.0),
        work("memory", "-c 3 --mem=160G").busy(2.9).peak(9.0),
        work("gpus", "--gres=gpu:4 -c 8 --mem=40G").busy(7.0).peak(30.0).gpus_busy(0.4),
    ]);
    for (user, example) in [("threads", "threads"), ("memory", "memory"), ("gpus", "GPU count")] {
        heron.letter(user).says(&format!("name their own {example}, lower that too"));
    }
}

#[test]
fn fewer_gpus_keep_the_model_and_take_their_cores_and_memory_along() {
    let idle = |user, gpus| work(user, &format!("{gpus} -c 6 --mem=48G")).peak(30.0).gpus_busy(0.5);
    let any = "--ntasks=1 --cpus-per-task=6 --mem=48G --gres=gpu:1";
    Cluster::new("").assert_advice(&[
        (
            idle("model", "--gres=gpu:h100:4"),
            "--ntasks=1 --cpus-per-task=6 --mem=48G --gres=gpu:h100:1",
        ),
        (idle("gres", "--gres=gpu:4"), any),
        (idle("job", "--gpus=4"), any),
        (idle("node", "--gpus-per-node=4"), any),
        (idle("low", "--gres=gpu:4").gpus_busy(0.12), any),
        (
            idle("whole", "").asking("--gres=gpu:4 -c 48 --mem=360G"),
            "--ntasks=1 --cpus-per-task=12 --mem=96G --gres=gpu:1",
        ),
    ]);
}

#[test]
fn a_hoarder_is_given_the_share_of_its_gpus() {
    let share = "--ntasks=1 --cpus-per-task=12 --mem=96G";
    Cluster::new("").assert_advice(&[
        (hoarding("cores"), "--ntasks=1 --cpus-per-task=12 --mem=80G"),
        (hoarding("both").asking("--gres=gpu:1 -c 40 --mem=300G"), share),
        (hoarding("pergpu").asking("--gpus=1 --cpus-per-gpu=40 --mem-per-gpu=300G"), share),
        (
            hoarding("ranks").asking("--gres=gpu:2 -n 2 -c 24 --mem=80G").srun().gpus_busy(1.7),
            "--nodes=1 --ntasks=2 --cpus-per-task=12 --mem=80G",
        ),
    ]);
}

#[test]
fn options_on_the_command_line_are_changed_there_in_their_own_spelling() {
    let mut heron = Cluster::new("");
    heron.assert_advice(&[
        (
            roomy("percpu").asking("-c 3 --mem-per-cpu=60G").typed_after("sbatch"),
            "--mem-per-cpu=15G",
        ),
        (
            hoarding("pergpu")
                .asking("--gpus=1 --cpus-per-gpu=40 --mem-per-gpu=300G")
                .typed_after("sbatch"),
            "--cpus-per-gpu=12 --mem-per-gpu=96G",
        ),
        (
            work("mpirun", "-n 40 --mem=4G").busy(6.0).typed_after("sbatch"),
            "--nodes=1 --ntasks=8 --cpus-per-task=1 --mem=4G",
        ),
        (roomy("shell").typed_after("salloc"), "--mem=40G"),
    ]);
    heron
        .notice("percpu")
        .says("On the sbatch command line, in place of --mem-per-cpu=60G, please use:");
    heron.notice("shell").says("On the salloc command line, in place of --mem=160G, please use:");
}

#[test]
fn memory_for_each_core_rises_as_cores_go() {
    // Before Slurm 21.08, ReqMem shows how memory was asked for.
    let old = work("ana", "-c 14 --mem-per-cpu=2G").req_mem("2Gc").peak(7.0);
    Cluster::new("").assert_advice(&[(old, "--ntasks=1 --cpus-per-task=1 --mem-per-cpu=14G")]);
}

#[test]
fn leaving_whole_nodes_removes_the_option_that_took_them() {
    let mut heron = Cluster::new("");
    let alone = work("ana", "--exclusive --mem=4G");
    heron.assert_advice(&[(alone, "--ntasks=1 --cpus-per-task=1 --mem=4G")]);
    assert_eq!(
        heron.notice("ana").removed(),
        ["--ntasks-per-node", "--exclusive", "--mem-per-cpu"]
    );
}

#[test]
fn fewer_cores_get_more_time_unless_the_program_is_serial() {
    let tight = |user, busy| work(user, "-c 40 --mem=4G -t 9:00:00").busy(busy);
    let cut = |cores, time| format!("--ntasks=1 --cpus-per-task={cores} --mem=4G{time}");
    Cluster::new("").assert_advice(&[
        // 8 hours, and 48 hours of CPU time on 8 cores.
        (tight("parallel", 6.0), &cut(8, " --time=14:00:00")),
        (tight("under", 0.85), &cut(1, " --time=15:00:00")),
        (tight("least", 0.91), &cut(1, "")),
        (tight("most", 1.04), &cut(1, "")),
        (tight("over", 1.1), &cut(2, " --time=13:00:00")),
    ]);
}

#[test]
fn a_parallel_job_that_runs_out_of_time_is_given_nothing_slower() {
    let slow = work("ana", "-c 40 --mem=16G").busy(6.0).hours(24).ending("TIMEOUT");
    Cluster::new("").play(&[slow]).assert_told(&[("ana", A_QUESTION)]);
}

#[test]
fn a_shorter_limit_leaves_room_for_fewer_cores() {
    let long = work("ana", "-c 40 --mem=4G -t 10-0:00:00").busy(6.0);
    let mut heron = Cluster::new("");
    // Twice the 14 hours that it may take.
    heron.assert_advice(&[(long, "--ntasks=1 --cpus-per-task=8 --mem=4G --time=1-04:00:00")]);
    heron.notice("ana").says("took at most 8 h of its limit of 10 d");
}

#[test]
fn a_bundle_runs_each_of_the_users_indices_once() {
    let table: [(&str, Vec<u32>, u32); 4] = [
        ("zero", (0..1001).collect(), 11),
        ("exact", (1..=1200).collect(), 12),
        ("stepped", (70..).step_by(7).take(1033).collect(), 11),
        (
            "broken",
            (5..=600).chain([777]).chain((900..=2100).step_by(3)).chain(4000..=4010).collect(),
            11,
        ),
    ];
    let task = |user| work(user, "--mem=1G -t 0:05:00").seconds(30).peak(0.3);
    let mut heron = Cluster::new("");
    heron.play(&table.clone().map(|(user, indices, _)| task(user).array(indices)));
    for (user, indices, jobs) in table {
        // A hundred tasks to a job, which take 50 minutes.
        assert_eq!(heron.told(user), format!("--time=01:45:00 --array=1-{jobs}"));
        assert_eq!(heron.notice(user).tasks_run("SLURM_ARRAY_TASK_ID", jobs), indices, "{user}");
    }
}

#[test]
fn an_average_is_called_an_average() {
    let mut heron = Cluster::new("");
    heron.play(&[serial("ana").busy(0.6)]);
    heron.notice("ana").says("0.6 of its 24 cores on average").never_says("take no longer");
}

#[test]
fn each_script_has_its_own_lines_and_one_name_twice_says_why() {
    let queued = |partition| serial("ben").asking(&format!("-p {partition} -c 24 --mem=24G"));
    let mut heron = Cluster::new("");
    heron.play(&[
        serial("ana").named("draw"),
        roomy("ana").named("fold"),
        queued("east"),
        queued("west"),
    ]);
    let letter = heron.notice("ana");
    assert_eq!(letter.about("draw").options(), "--ntasks=1 --cpus-per-task=1 --mem=6G");
    assert_eq!(letter.about("fold").options(), "--mem=40G");
    heron.notice("ben").says("east").says("west");
}

#[test]
fn a_list_that_is_cut_keeps_the_worst_and_counts_the_rest() {
    let names = ["argon", "boron", "cobalt", "helium", "iodine", "neon", "radon", "xenon"];
    let works: Vec<_> =
        (5..).zip(names).map(|(runs, name)| serial("ana").named(name).runs(runs)).collect();
    let letter = Cluster::new("").play(&works).notice("ana");
    letter.says("We have left out 5 more scripts");
    let shown = names.into_iter().filter(|name| letter.text.contains(&format!("\"{name}\"")));
    assert_eq!(Vec::from_iter(shown), ["neon", "radon", "xenon"]);
}
