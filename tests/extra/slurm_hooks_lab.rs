//! The report at a job's end and the hint at submission, on a real Slurm, for someone who cannot read the database.

use std::fs;
use std::process::Command;

use crate::support::letter::Letter;
use crate::support::*;
use crate::{Lab, wait_until};

/// The lab's jobs last seconds, so the floor is what a few seconds can reach.
const SETTINGS: &str = "min_runtime = \"3s\"\npublish_dir = \"published\"\nspool_dir = \"spool\"
[[cluster]]\nname = \"lab\"\n[rules.low-cpu]\nmin_waste = 0.01";
const SCRIPT: &str = "#!/bin/sh
#SBATCH -p cpu --cpus-per-task=8 --mem=200M --time=10 --mail-type=END -o /dev/null
timeout 8 sh -c 'while :; do :; done' || true
";

struct Cluster {
    site: Site,
    lab: Lab,
}

impl Cluster {
    /// With the package's files as they are, but for the paths in them.
    fn up() -> Self {
        let lab = Lab::up("slurm-lab", "LAB_DIR");
        let zone = crate::zone_at_noon();
        let site = Site::new(&format!("timezone = \"{zone}\"\n{SETTINGS}{TO_FILES}"));
        let [settings, folder] = ["config.toml", ""].map(|it| site.path(it).display().to_string());
        let installed = |text: &str| {
            let text = text.replace("/usr/share/jobaudit/slurm/", &folder);
            text.replace("/usr/bin/jobaudit", &format!("{folder}program"))
        };
        site.script("program", &format!("exec {} --config {settings} \"$@\"", lab.binary()));
        site.script("mailprog", &installed(include_str!("../../config/slurm/mailprog")));
        site.write("jobaudit.lua", installed(include_str!("../../config/slurm/jobaudit.lua")));
        let filter = installed(include_str!("../../config/slurm/cli_filter.lua"));
        fs::write(lab.path("state/etc/cli_filter.lua"), filter).unwrap();

        site.write("home/model.sh", SCRIPT);
        fs::create_dir(site.path("spool")).unwrap();
        site.set_mode("spool", 0o770);
        site.set_mode("", 0o755);
        Ran::of(Command::new("chown").args(["-R", "bob"]).arg(site.path("home"))).exits(0);

        let cluster = Self { site, lab };
        let hooks = format!("MailProg={folder}mailprog\nCliFilterPlugins=lua");
        let conf = fs::read_to_string(cluster.conf()).unwrap();
        fs::write(cluster.conf(), conf.replace("MailProg=/bin/true", &hooks)).unwrap();
        Ran::of(Command::new("scontrol").arg("reconfigure").env("SLURM_CONF", cluster.conf()))
            .exits(0);
        cluster
    }

    fn conf(&self) -> String {
        self.lab.path("state/etc/slurm.conf")
    }

    fn service(&self, words: &str) -> Ran {
        Ran::of(self.site.command(words).env("SLURM_CONF", self.conf()))
    }

    /// A shell line of bob's, at a terminal.
    fn bob(&self, line: &str) -> String {
        let mut command = Command::new("setpriv");
        command.args(["--reuid=bob", "--regid=bob", "--clear-groups", "script", "-qec", line]);
        command.arg("/dev/null").current_dir(self.site.path("home"));
        command.env("HOME", self.site.path("home")).env_remove("XDG_CACHE_HOME");
        Ran::of(command.env("SLURM_CONF", self.conf()).env("SHELL", "/bin/sh")).exits(0).out
    }

    fn wait_for_the_spool(&self) {
        let is_mail = |file: fs::DirEntry| file.file_name().to_string_lossy().ends_with(".json");
        let has_mail = || self.site.path("spool").read_dir().unwrap().flatten().any(is_mail);
        wait_until("Slurm's mail", has_mail);
    }

    fn reports(&self) -> Vec<Letter> {
        let files = self.site.path("state/mail").read_dir().into_iter().flatten().flatten();
        let mut paths = Vec::from_iter(files.map(|file| file.path()));
        paths.sort();
        paths.iter().map(|path| Letter::read(path)).collect()
    }

    fn wait_for_report(&self, number: usize) -> Letter {
        wait_until("the report", || (self.service("send"), self.reports().len() == number).1);
        self.reports().remove(number - 1)
    }
}

#[test]
#[ignore = "needs root, and takes a minute"]
fn a_job_ends_its_script_is_hinted_at_and_fixed_and_nothing_stops_a_submission() {
    let cluster = Cluster::up();
    assert!(!cluster.bob("sbatch model.sh").contains("lua"));
    cluster.wait_for_the_spool();
    let report = cluster.wait_for_report(1);
    assert_eq!(report.to, "bob");
    report.says("of 8 cores").says("#SBATCH --cpus-per-task=1");

    cluster.service("publish").exits(0).says("1 person");
    cluster.service("check").exits(0).says("at each submission").says("hands its mail");
    cluster.bob("! cat ../state/jobaudit.db");
    let hint = cluster.bob("sbatch --hold model.sh; sbatch --hold model.sh");
    let fix = format!("jobaudit fix --write {}", cluster.site.path("home/model.sh").display());
    assert_has(&hint, &fix);
    assert_eq!(hint.matches("lua:").count(), 3, "{hint}");

    assert_has(&cluster.bob(&fix.replacen("jobaudit", "../program", 1)), "--cpus-per-task=1");
    assert!(!cluster.bob("JOBAUDIT_HINTS=always sbatch --hold model.sh").contains("lua"));

    // The controller keeps the record until slurmdbd is back.
    cluster.lab.run(&["stop", "slurmdbd"]).exits(0);
    cluster.bob("sbatch model.sh");
    cluster.wait_for_the_spool();
    cluster.service("send");
    assert_eq!(cluster.reports().len(), 1);
    cluster.lab.run(&["up"]).exits(0);
    cluster.wait_for_report(2).says("of 1 core").never_says("#SBATCH");

    for file in [cluster.lab.path("jobaudit").into(), cluster.site.path("program")] {
        fs::remove_file(file).unwrap();
        assert_has(&cluster.bob("sbatch --hold -c 8 model.sh"), "Submitted batch job");
    }
    fs::remove_file(cluster.site.path("jobaudit.lua")).unwrap();
    assert_has(&cluster.bob("sbatch --hold -c 8 model.sh"), "Submitted batch job");
}
