//! Advice under the limits of a real Slurm, and records saved as the manual says.

use std::process::Command;

use crate::support::*;
use crate::{Lab, wait_until};

/// The first refuses a job outside its limits. The second takes it, and never starts it.
const QOS: [&str; 2] = ["refusing Flags=DenyOnLimit", "holding"];
const LIMITS: &str = "MinTRESPerJob=cpu=4,mem=20G MaxTRESPerJob=cpu=24,mem=100G MaxWall=00:10:00";

/// A name, its directives, and its work.
const SCRIPTS: [(&str, &str, &str); 5] = [
    ("threads", "--cpus-per-task=24 --mem=20G --time=10", "sleep 9"),
    ("by-the-core", "--cpus-per-task=24 --mem-per-cpu=1G --time=10", "sleep 9"),
    ("ranks", "--nodes=1 --ntasks=16 --mem=20G --time=10", "srun true; load 9 1 0"),
    ("roomy", "--cpus-per-task=4 --mem=64G --time=10 --array=1-5", "sleep 9"),
    ("tiny", "--cpus-per-task=4 --mem=20G --time=1 --array=1-20", "sleep 3"),
];

struct Login {
    lab: Lab,
}

impl Login {
    fn shell(&self, user: &str, command: &str) -> Ran {
        let mut shell = Command::new("setpriv");
        shell.args(["--reuid", user, "--regid", user, "--clear-groups", "sh", "-ec", command]);
        shell.env_clear().env("PATH", format!("{0}:{0}state/bin:/usr/bin:/bin", self.lab.path("")));
        shell.env("SLURM_CONF", self.lab.path("state/etc/slurm.conf"));
        shell.env("JOBAUDIT_CONFIG", self.lab.path("config.toml"));
        Ran::of(shell.current_dir(self.lab.path("state/jobs")))
    }

    #[track_caller]
    fn bob(&self, command: &str) -> String {
        self.shell("bob", command).exits(0).out.trim().into()
    }

    /// Returns their ids once all have completed.
    fn submit(&self, scripts: &[String]) -> Vec<String> {
        let ids =
            Vec::from_iter(scripts.iter().map(|it| self.bob(&format!("sbatch --parsable {it}"))));
        wait_until("the jobs to complete", || {
            let states = self.bob(&format!("sacct -nXP -o State -j {}", ids.join(",")));
            states.lines().count() >= ids.len() && states.lines().all(|state| state == "COMPLETED")
        });
        ids
    }
}

#[test]
#[ignore = "needs root, and takes two minutes"]
fn under_a_qos_every_advised_script_is_accepted_and_starts() {
    let login = Login { lab: Lab::up("slurm-lab", "LAB_DIR") };
    login.lab.binary();
    let settings = "min_runtime = \"8s\"\n[[cluster]]\nname = \"lab\"\nmemory_per_core = \"1G\"\n\
                    [rules.short-jobs]\nshorter_than = \"8s\"";
    std::fs::write(login.lab.path("config.toml"), settings).unwrap();

    let mut scripts = Vec::new();
    for qos in QOS {
        let qos_name = qos.split(' ').next().unwrap();
        let add = format!(
            "sacctmgr -i add qos {qos} {LIMITS}; sacctmgr -i modify user bob set qos+={qos_name}"
        );
        login.shell("root", &add).exits(0);
        for (name, options, work) in SCRIPTS {
            let directives: String =
                options.split(' ').map(|it| format!("#SBATCH {it}\n")).collect();
            let file = format!("{qos_name}-{name}.sh");
            login.bob(&format!(
                "echo '#!/bin/sh\n#SBATCH --qos={qos_name}\n{directives}{work}' >{file}"
            ));
            scripts.push(file);
        }
    }
    // What advice would be without the limits.
    let too_small = "sbatch --qos=refusing -c 1 --mem=20G -t 10 --wrap true";
    wait_until("the limits", || login.shell("bob", too_small).err.contains("QOSMinCpu"));

    let ids = login.submit(&scripts);
    for (script, id) in scripts.iter().zip(&ids) {
        let before = login.bob(&format!("cat {script}"));
        if script.contains("tiny") {
            // `fix` leaves a bundle's loop to its author. Without the QOS, its limit would be 15 minutes.
            let told = login.bob(&format!("jobaudit job {id} | grep -o '#SBATCH.*'"));
            assert_eq!(told, "#SBATCH --time=00:10:00\n#SBATCH --array=1-2");
            login.bob(&format!(
                "echo '{}' >{script}",
                before.replace("sleep", &format!("{told}\nsleep"))
            ));
        } else {
            let shown = login.bob(&format!("jobaudit fix {script} --job {id} --write"));
            assert_ne!(login.bob(&format!("cat {script}")), before, "{shown}");
        }
    }
    login.submit(&scripts);

    the_manuals_recipe_lets_no_name_pass_for_a_job(&login);
}

fn the_manuals_recipe_lets_no_name_pass_for_a_job(login: &Login) {
    let row = format!("99|99|alice|physics|cpu|normal|COMPLETED{}", "|".repeat(18));
    login.bob(&format!("scancel $(sbatch --parsable --qos=holding -J 'x\n{row}' --wrap true)"));
    wait_until("its record", || login.bob("sacct -nXP -o State").contains("CANCELLED"));

    let manual = include_str!("../../docs/slurm.md");
    let recipe = manual.split("```sh\n").find(|block| block.starts_with("sacct -a")).unwrap();
    login.bob(recipe.split("```").next().unwrap());
    assert!(login.bob("cat sacct.txt").contains(&format!("\n{row}")));

    let saved = login.shell("bob", "jobaudit jobs sacct.txt --nodes site.txt --json").exits(0);
    assert_has(&saved.err, "1 skipped (1 never-started)");
    assert!(saved.rows().iter().all(|job| job["user"] == "bob"), "{}", saved.out);
    // The saved listings give the limits too.
    let advice = login.shell("bob", "jobaudit job 1 sacct.txt --nodes site.txt --json");
    advice.says("--cpus-per-task=4");
}
