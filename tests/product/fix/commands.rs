//! The figures in a script's commands are made to fit the new request, or the cut is smaller.

use super::{FIX, SERIAL, after, assert_fixed, assert_refused};
use crate::support::Site;
use crate::support::work::{Work, roomy, serial, work};

const ONE_CORE: &str = "#!/bin/sh\n#SBATCH -c 1\n#SBATCH --mem=6G\n";
const ROOMY: &str = "#SBATCH -c 3 --mem=160G\n";
const FOUR_GPUS: &str = "#SBATCH -c 8 --mem=40G --gres=gpu:4\n";

fn on_four_gpus() -> Work {
    work("ana", "-c 8 --mem=40G --gres=gpu:4").busy(7.5).peak(30.0).gpus_busy(0.4)
}

/// Returns the script after `fix` has said this.
#[track_caller]
fn fixed(site: &Site, script: &str, says: &str) -> String {
    site.write("relax", script);
    site.run(&format!("{FIX} --write")).exits(0).says(says);
    site.read("relax")
}

#[test]
fn a_time_is_not_taken_for_threads() {
    let commands = "sleep 20\ntimeout 20 ./a\n";
    let site = after(&[serial("ana")]);
    assert_fixed(&site, &format!("{SERIAL}{commands}"), &format!("{ONE_CORE}{commands}"));
}

#[test]
fn threads_are_lowered_however_they_are_given() {
    let site = after(&[serial("ana")]);
    for command in [
        "export OMP_NUM_THREADS=^\n",
        "OMP_NUM_THREADS=\"^\" ./a",
        "aligner --threads ^ \\\n  --in a.fq \\\n",
        "singularity exec x.sif /opt/bwa mem -t^ ref.fa | samtools sort -T 20",
        "samtools sort -@ ^ a.bam",
        "N=^\nprog --num_workers=$N\n",
        "if big; then\n  THREADS=^\nelse\n  THREADS=1\nfi\nprog -t ${THREADS}\n",
        "CMD=\"bbmap.sh threads=^\"\n$CMD\n",
    ] {
        let with = |figure| command.replace('^', figure);
        let expected = format!("{ONE_CORE}{}", with("${SLURM_CPUS_PER_TASK:-1}"));
        assert_fixed(&site, &format!("{SERIAL}{}", with("20")), &expected);
    }
    // The shell would fill in no variable here.
    for command in [
        "bash -c 'make -j ^'",
        "g16 <<'END'\n%nprocshared=^\nit's water\nEND\n",
        "CORES=${1:-^}\nprog --cores $CORES",
        "#SBATCH --export=ALL,OMP_NUM_THREADS=^\n",
    ] {
        let with = |figure| command.replace('^', figure);
        assert_fixed(
            &site,
            &format!("{SERIAL}{}", with("20")),
            &format!("{ONE_CORE}{}", with("1")),
        );
    }
}

#[test]
fn what_is_no_figure_of_this_job_stays() {
    let site = after(&[serial("ana")]);
    for command in [
        "# prog --threads 24\necho \"with --threads 24\"\n",
        "prog --threads $SLURM_CPUS_PER_TASK --batch-size 24 --epochs=20 --top_scores 20",
        "sbatch --cpus-per-task=24 --wrap 'prog --threads 24'",
        "cat >next.sh <<END\n#SBATCH -c 24\nprog --threads 24\nEND\n",
        "download --threads 200",
        "prog -t 5",
    ] {
        assert_fixed(&site, &format!("{SERIAL}{command}"), &format!("{ONE_CORE}{command}"));
    }
}

#[test]
fn a_programs_memory_budget_leaves_room_beside_it() {
    let site = after(&[roomy("ana")]);
    for (before, expected) in [
        ("java -Xms8g -Xmx150g -jar a.jar", "java -Xms8g -Xmx36g -jar a.jar"),
        ("HEAP=150\njava -Xmx${HEAP}g", "HEAP=36\njava -Xmx${HEAP}g"),
        ("gatk --java-options \"-Da=b -Xmx153600m\"", "gatk --java-options \"-Da=b -Xmx36864m\""),
        ("sort --memory 170.5G", "sort --memory 36G"),
        ("spades.py -m 150 -o out", "spades.py -m 36 -o out"),
        ("nextflow run x --max_memory '150.GB'", "nextflow run x --max_memory '36.GB'"),
        ("srun --mem=160G ./a", "srun --mem=40G ./a"),
    ] {
        assert_fixed(
            &site,
            &format!("{ROOMY}{before}"),
            &format!("#SBATCH -c 3 --mem=40G\n{expected}"),
        );
    }
}

#[test]
fn a_figure_that_must_stay_makes_the_cut_smaller() {
    let in_a_path = "HEAP=60\njava -Xmx${HEAP}g -jar a.jar out/$HEAP.txt";
    let script = fixed(&after(&[roomy("ana")]), &format!("{ROOMY}{in_a_path}"), "line 3 (`java");
    assert_eq!(script, format!("#SBATCH -c 3 --mem=66G\n{in_a_path}"));

    let study = "for n in 1 2 4 8; do prog --threads $n; done";
    let script = fixed(
        &after(&[serial("ana")]),
        &format!("{SERIAL}{study}"),
        "This cuts less than we advise",
    );
    assert_eq!(script, format!("#!/bin/sh\n#SBATCH -c 8\n#SBATCH --mem=6G\n{study}"));

    let split = "vllm serve m --tensor-parallel-size 2";
    let script = fixed(&after(&[on_four_gpus()]), &format!("{FOUR_GPUS}{split}"), "needs 2 GPUs");
    assert!(script.contains("--gres=gpu:2\n") && script.ends_with(split), "{script}");
}

#[test]
fn a_refusal_names_the_line_and_what_would_fit() {
    let site = after(&[work("ana", "-c 24 --mem=4G")]);
    for (command, reason) in [
        ("prog -j 24", "line 2 (`prog -j 24`) may need 24 cores, and the new request has 1 core"),
        ("N=24\nprog --threads $N --samples $N", "needs 24 cores, and the new request has 1 core"),
        ("mpirun -np 24 prog --parts 24", "needs 24 cores"),
    ] {
        assert_refused(&site, &format!("#SBATCH -c 24 --mem=4G\n{command}"), reason);
    }
    let site = after(&[on_four_gpus()]);
    for command in [
        "serve --tensor-parallel-size 4",
        "for i in {0..3}; do CUDA_VISIBLE_DEVICES=$i train & done",
        "train --device cuda:3",
        "train --teacher cuda:0 --student cuda:3",
        "i=0\nfor f in a b c d; do CUDA_VISIBLE_DEVICES=$i train $f &\ni=$((i + 1)); done",
        "gmx mdrun -gpu_id 0123",
        "pretrain --tensor-model-parallel-size 2 --pipeline-model-parallel-size 2",
        "train --gpu_devices 0 1 2 3",
        "accelerate launch --config_file four.yaml train.py",
    ] {
        assert_refused(
            &site,
            &format!("{FOUR_GPUS}{command}"),
            " GPUs, and the new request has 1 GPU",
        );
    }
    assert_refused(&site, &format!("{FOUR_GPUS}mpirun -np 4 train"), "counts on its 4 tasks");
}

#[test]
fn memory_that_a_wrapper_may_hand_on_is_kept_and_never_rewritten() {
    let command = "./wrapper --mem=24G";
    let site = after(&[work("ana", "-c 24 --mem=24G")]);
    let script =
        fixed(&site, &format!("#SBATCH -c 24\n#SBATCH --mem=24G\n{command}"), "needs 24 GiB");
    assert!(script.contains("#SBATCH --mem=24G\n") && script.ends_with(command), "{script}");
    assert!(!script.contains("-c 24"), "{script}");
}

/// None of these may leave with fewer cores.
#[test]
fn what_counts_the_work_or_is_for_elsewhere_is_never_lowered() {
    let site = after(&[work("ana", "-c 24 --mem=4G")]);
    for command in [
        "NPROCS=24\nfor i in $(seq 1 $NPROCS); do sim --seed $i & done",
        "CORES=24\nN=$CORES\nmcmc --cores $CORES --chains $N",
        "NCORES=24\nstart=$((SLURM_ARRAY_TASK_ID * NCORES))\nsim --from $start",
        "for ((i = 0; i < SLURM_CPUS_PER_TASK; i++)); do sim $i & done",
        "python <<END\nworkers = 24\nfor seed in range(workers): run(seed)\nEND",
        "shard.py --num-workers 24 --worker-id $SLURM_ARRAY_TASK_ID",
        "blastn -num_threads $((SLURM_CPUS_PER_TASK - 2))",
        "ssh big 'make -j 24'",
        "CMD=\"prog --threads 24\"\nsbatch --wrap \"$CMD\"",
        "gmx mdrun -ntmpi 4 -ntomp 6",
    ] {
        assert_refused(
            &site,
            &format!("#SBATCH -c 24 --mem=4G\n{command}"),
            "was left as it is: line",
        );
    }
    let site = after(&[work("ana", "-N 1 -n 24 --mem=4G").busy(6.0)]);
    for command in
        ["sim --shard $1 --of $SLURM_NTASKS", "mpirun -np 8 ocean : -np 8 ice : -np 8 air"]
    {
        assert_refused(&site, &format!("#SBATCH -n 24 --mem=4G\n{command}"), "line 2");
    }
}

#[test]
fn memory_that_adds_up_or_is_worked_out_must_still_fit() {
    let site = after(&[roomy("ana")]);
    for command in [
        "java -Xmx75g a | java -Xmx75g b",
        "samtools sort -@ 3 -m 45G a.bam",
        "java -Xmx$((SLURM_MEM_PER_NODE - 36000))m a",
    ] {
        assert_refused(&site, &format!("{ROOMY}{command}"), "line 2");
    }
}

#[test]
fn a_launcher_gets_the_gpus_that_are_left() {
    let before =
        format!("{FOUR_GPUS}CUDA_VISIBLE_DEVICES=0,1,2,3 torchrun --nproc_per_node=4 a.py");
    let script = fixed(&after(&[on_four_gpus()]), &before, "make the whole batch smaller");
    assert!(
        script.ends_with("\nCUDA_VISIBLE_DEVICES=0 torchrun --nproc_per_node=1 a.py"),
        "{script}"
    );
}

#[test]
fn tasks_that_a_script_counts_on_stay() {
    let site = after(&[work("ana", "-N 1 -n 8 -c 4 --mem=16G -t 20:00:00").busy(7.9).peak(10.0)]);
    for command in ["parallel -j $SLURM_NTASKS ./fit", "mpirun ./fit"] {
        let script =
            |threads| format!("#SBATCH -N 1 -n 8 -c {threads} --mem=16G -t 20:00:00\n{command}");
        assert_eq!(fixed(&site, &script(4), "has been changed"), script(2));
    }
}

#[test]
fn ranks_go_only_where_the_script_leaves_their_number_to_the_request() {
    let site = after(&[work("ana", "-N 1 -n 24 --mem=4G")]);
    let script = |ranks, given| {
        format!("#SBATCH -N 1 -n {ranks} --mem=4G\nNP={given}\nmpirun --mca a b -np $NP ./a -n 100")
    };
    let follows = "$SLURM_NTASKS";
    assert_eq!(fixed(&site, &script(24, follows), "1 rank, not 24"), script(1, follows));
    for given in ["24", "$1"] {
        assert_refused(&site, &script(24, given), "needs 24 tasks, and the new request has 1 task");
    }
}

#[test]
fn launchers_are_not_packed_onto_one_node() {
    let options = "-N 4 --ntasks-per-node=1 -c 8 --mem=32G --gres=gpu:1";
    let site = after(&[work("ana", options).srun().busy(30.0).peak(100.0).gpus_busy(3.8)]);
    let script = format!("#SBATCH {options}\nsrun torchrun --nnodes=$SLURM_NNODES learn.py");
    assert_refused(&site, &script, "counts on its nodes");
    assert_refused(&site, &format!("#SBATCH {options} -w h[1-4]\n"), "it names its nodes");
}

#[test]
fn cores_that_came_with_the_gpus_stay() {
    let site = after(&[on_four_gpus()]);
    let script =
        fixed(&site, "#SBATCH --cpus-per-gpu=2 --mem=40G --gres=gpu:4\n", "has been changed");
    assert!(script.starts_with("#SBATCH --cpus-per-gpu=8 --mem=40G --gres=gpu:1\n"), "{script}");
}

#[test]
fn a_shortened_option_is_the_same_option() {
    let site = after(&[serial("ana")]);
    assert_fixed(
        &site,
        "#SBATCH --job=relax --cpus-per-t 24 --mem=24G\n",
        "#SBATCH --job=relax --cpus-per-t 1 --mem=6G\n",
    );
}

#[test]
fn whole_nodes_that_the_script_asks_for_are_its_own_choice() {
    // With no other job in the records, they could be the site's.
    let site = crate::support::cluster::Cluster::new("").site;
    site.write("logs/week", crate::support::work::log(1, &[work("ana", "--exclusive --mem=4G")]));
    let script = fixed(&site, "#SBATCH --exclusive --mem=4G\n", "has been changed");
    assert_eq!(script, "#SBATCH --mem=4G\n");
}
