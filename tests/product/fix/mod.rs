//! `fix` makes the advice in a script, on every scheduler, and touches nothing else.

use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::cluster::Cluster;
use crate::support::others::{self, Format, runs};
use crate::support::work::{Work, serial, work};
use crate::support::*;

mod commands;
mod pipelines;
mod saving;

const FIX: &str = "fix relax logs --user ana";
const SERIAL: &str = "#!/bin/sh\n#SBATCH -c 24\n#SBATCH --mem=24G\n";

fn after(works: &[Work]) -> Site {
    let mut heron = Cluster::new("");
    heron.play(works);
    heron.site
}

/// A second run must change nothing.
#[track_caller]
fn assert_fixed(site: &Site, before: &str, expected: &str) {
    site.write("relax", before);
    site.run(&format!("{FIX} --write")).exits(0).says("The script has been changed");
    assert_eq!(site.read("relax"), expected);
    site.run(&format!("{FIX} --write")).exits(0).says("already asks for what we advise");
    assert_eq!(site.read("relax"), expected);
}

#[track_caller]
fn assert_refused(site: &Site, script: &str, reason: &str) {
    site.write("relax", script);
    assert_eq!(site.run(&format!("{FIX} --write")).exits(1).says(reason).out, "");
    assert_eq!(site.read("relax"), script);
}

#[test]
fn slurm_options_keep_their_spelling_and_their_place() {
    for (work, before, expected) in [
        (
            serial("ana"),
            "#!/bin/sh\n#SBATCH -c24 --mem '24G' -A x # all\n##SBATCH -c 48\nrun\n#SBATCH -c 24",
            "#!/bin/sh\n#SBATCH -c1 --mem '6G' -A x # all\n##SBATCH -c 48\nrun\n#SBATCH -c 24",
        ),
        (
            work("ana", "--ntasks-per-node=24 --mem-per-cpu=1G").peak(7.0),
            "#SBATCH --ntasks-per-node 24\r\n#SBATCH --mem-per-cpu=1G\r\nrun\r\n",
            "#SBATCH --ntasks-per-node 1\r\n#SBATCH --mem-per-cpu=14G\r\nrun\r\n",
        ),
        (
            serial("ana"),
            "#SBATCH -c 24# all\n#SBATCH --mem=24G#why\n# pasted\r\n",
            "#SBATCH -c 1# all\n#SBATCH --mem=6G#why\n# pasted\r\n",
        ),
        (
            work("ana", "--ntasks-per-node=24 --mem=24G"),
            "#SBATCH --tasks-per-node=24 --mincpus=24\n# pasted\r\n",
            "#SBATCH --tasks-per-node=1\n#SBATCH --mem=6G\n# pasted\r\n",
        ),
        (
            work("ana", "--exclusive -c 48 --mem=24G"),
            "#!/bin/sh\n#SBATCH --exclusive # why not\n#SBATCH -c 48 --exclusive -A x\n#SBATCH --exclusive",
            "#!/bin/sh\n# why not\n#SBATCH -c 1 -A x\n#SBATCH --mem=6G",
        ),
        (
            work("ana", "-n 4 --gpus-per-task=1 -c 4 --mem=80G")
                .srun()
                .busy(4.0)
                .peak(50.0)
                .gpus_busy(0.7),
            "#SBATCH -N1 -n4 --gpus-per-task=1 -c4 --mem=80G\nsrun x\n",
            "#SBATCH -N1 -n1 --gpus-per-task=1 -c4 --mem=80G\nsrun x\n",
        ),
    ] {
        assert_fixed(&after(&[work]), before, expected);
    }
}

#[test]
fn the_other_schedulers_keep_the_rest_of_each_option() {
    let lsf = || Cluster::new("memory_unit = \"MB\"\nmemory_scope = \"host\"");
    let table: [(Cluster, Format, _, _, _); 6] = [
        (
            Cluster::new(""),
            others::pbs,
            "select=1:ncpus=24:mem=24gb:arch=x",
            "#PBS -l walltime=9:00:00,select=1:mem=24gb:ncpus=24:arch=x -j oe\n",
            "#PBS -l walltime=9:00:00,select=1:mem=14gb:ncpus=1:arch=x -j oe\n",
        ),
        (
            Cluster::new(""),
            others::pbs,
            "select=1:ncpus=24:mem=24gb",
            "#PBS -lncpus=24\n#PBS -l mem=24GB\n",
            "#PBS -lncpus=1\n#PBS -l mem=14gb\n",
        ),
        (
            Cluster::new(""),
            others::pbs,
            "nodes=1:ppn=24,pmem=1gb",
            "#PBS -l nodes=1:ppn=24:ib,pmem=1gb\n",
            "#PBS -l nodes=1:ppn=1:ib,pmem=14gb\n",
        ),
        (
            others::with_complexes(),
            others::grid_engine,
            "-l mem_free=1G -pe threads 24",
            "#$ -cwd -pe thr* 24\ncd x\n#$ -l arch=y,mf=1G\n",
            "#$ -cwd -pe thr* 1\ncd x\n#$ -l arch=y,mf=14G\n",
        ),
        (
            lsf(),
            others::lsf,
            "24 720 rusage[mem=24576]",
            "#BSUB -n24 -W 12:00\n#BSUB -R 'select[x] rusage[tmp=9:mem=24576] span[ptile=24]' -M 24576\n",
            "#BSUB -n1 -W 12:00\n#BSUB -R 'select[x] rusage[tmp=9:mem=14336] span[hosts=1]' -M 14336\n",
        ),
        (
            lsf(),
            others::lsf,
            "24 720 rusage[mem=24576]",
            "#BSUB -J \"relax[1-9]\"\n#BSUB -n 24\nrun\n",
            "#BSUB -J \"relax[1-9]\"\n#BSUB -n 1\n#BSUB -R \"span[hosts=1]\"\n#BSUB -R \"rusage[mem=14336]\"\nrun\n",
        ),
    ];
    for (mut heron, format, request, before, expected) in table {
        others::play(&mut heron, format, &[runs("ana", request, 1.0, 7)]);
        assert_fixed(&heron.site, before, expected);
    }
}

#[test]
fn the_diff_has_the_scripts_own_bytes_and_writing_goes_through_a_link() {
    let site = after(&[serial("ana")]);
    let before = b"#!/bin/sh\n# Gr\xf6\xdfe\n#SBATCH -J relax -c 24\n#SBATCH --mem=24G";
    let expected = b"#!/bin/sh\n# Gr\xf6\xdfe\n#SBATCH -J relax -c 1\n#SBATCH --mem=6G";
    site.write("real.sh", before);
    std::fs::set_permissions(site.path("real.sh"), PermissionsExt::from_mode(0o710)).unwrap();
    symlink("real.sh", site.path("link.sh")).unwrap();

    let diff = site.command("fix link.sh logs --user ana").output().unwrap().stdout;
    let wanted: &[u8] = b"--- link.sh\n+++ link.sh\n@@ -1,4 +1,4 @@\n #!/bin/sh\n # Gr\xf6\xdfe\n\
        -#SBATCH -J relax -c 24\n-#SBATCH --mem=24G\n\\ No newline at end of file\n\
        +#SBATCH -J relax -c 1\n+#SBATCH --mem=6G\n\\ No newline at end of file\n";
    assert_eq!(diff, wanted, "{}", String::from_utf8_lossy(&diff));
    assert_eq!(std::fs::read(site.path("real.sh")).unwrap(), before);

    site.run("fix link.sh logs --user ana --write").exits(0);
    assert!(site.path("link.sh").is_symlink());
    assert_eq!(std::fs::read(site.path("real.sh")).unwrap(), expected);
    assert_eq!(site.path("real.sh").metadata().unwrap().permissions().mode() & 0o777, 0o710);
}

#[test]
fn it_refuses_a_script_that_its_jobs_did_not_run_as() {
    let site = after(&[serial("ana"), serial("ana").named("typed").typed_after("sbatch")]);
    for (script, reason) in [
        (format!("{SERIAL}#SBATCH -J other\n"), "ana has no recent job called \"other\""),
        (SERIAL.replace("24\n", "16\n"), "it asks for 16 cores, and its jobs ran with 24 cores"),
        (SERIAL.replace("24G", "90G"), "it asks for 90 GiB, and its jobs ran with 24 GiB"),
        (format!("{SERIAL}#SBATCH -J typed\n"), "typed after sbatch"),
        ("#SBATCH -J typed\n".into(), "typed after sbatch"),
        (format!("{SERIAL}#SBATCH -J relax[big]\n"), "no recent job"),
        (format!("{SERIAL}#SBATCH hetjob\n#SBATCH -c 24\n"), "not one plain request"),
    ] {
        assert_refused(&site, &script, reason);
    }

    site.write("renamed", SERIAL);
    site.run("fix renamed logs --job 1000003")
        .exits(0)
        .says("+#SBATCH -c 1")
        .says("ran from a file called run.sh");
    site.run("fix missing logs").exits(2).says("cannot read missing");
}

#[test]
fn it_leaves_alone_what_directives_cannot_mend() {
    let tiny = work("ana", "-c 1 --mem=2G").array(1..=40).seconds(5);
    for (work, script, says) in [
        (serial("ana").busy(23.0).peak(20.0), SERIAL, "Nothing to change"),
        (serial("ana").ending("FAILED"), SERIAL, "None of these runs completed"),
        (tiny, "#SBATCH --mem=2G -a 1-40\n", "no change to its directives would mend that"),
    ] {
        let site = after(&[work]);
        site.write("relax", script);
        site.run(&format!("{FIX} --write")).exits(0).says(says);
        assert_eq!(site.read("relax"), script);
    }
}

#[test]
fn it_goes_by_the_latest_runs_of_the_name() {
    let mut heron = Cluster::new("");
    heron.play(&[serial("ana")]).play(&[work("ana", "-c 24 --mem=96G").peak(80.0)]);
    assert_refused(&heron.site, SERIAL, "its jobs ran with 96 GiB");
}
