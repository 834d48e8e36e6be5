//! A real Snakemake workflow on a real Slurm, before and after our advice.

use std::process::Command;

use crate::Lab;
use crate::support::letter::Letter;
use crate::support::*;

const SNAKEFILE: &str = r#"
rule all:
    input: expand("out/{sample}.bam", sample=["liver", "kidney"])

rule bwa_map:
    output: "out/{sample}.bam"
    threads: 8
    resources: mem_mb=16000, runtime=30
    shell: "timeout 20 sh -c 'while :; do :; done' || touch {output}"
"#;

const SETTINGS: &str = "min_runtime = \"5s\"\n[[cluster]]\nname = \"lab\"
[rules.low-cpu]\nmin_waste = 0.01";

fn snakemake(lab: &Lab, site: &Site) {
    let path = format!("{}:{}", site.path("bin").display(), std::env::var("PATH").unwrap());
    let mut command = Command::new("snakemake");
    command.args(
        "--executor slurm --jobs 2 --cores 8 --forceall --seconds-between-status-checks 2"
            .split(' '),
    );
    command.args(["--slurm-init-seconds-before-status-checks", "5", "--default-resources"]);
    command.args(["slurm_account=biology", "slurm_partition=cpu"]);
    command.env("PATH", path).env("SLURM_CONF", lab.path("state/etc/slurm.conf"));
    Ran::of(command.current_dir(site.path("flow"))).exits(0);
}

#[test]
#[ignore = "needs root and snakemake with its Slurm plugin, and takes three minutes"]
fn slurm_grants_the_smaller_request_of_our_profile() {
    let lab = Lab::up("slurm-lab", "LAB_DIR");
    let slurm_conf = lab.path("state/etc/slurm.conf");
    let zone = crate::zone_at_noon();
    let site =
        Site::new(&format!("timezone = \"{zone}\"\n{SETTINGS}{TO_FILES}address_file = \"people\""));
    site.write("people", "root,root@example.org\n");
    site.write("flow/Snakefile", SNAKEFILE);
    // Snakemake's own srun drops SLURM_CONF, and would then look for a controller in DNS.
    site.script("bin/srun", &format!("SLURM_CONF={slurm_conf} exec /usr/bin/srun \"$@\""));
    let mut join = Command::new("sacctmgr");
    Ran::of(
        join.args("-i add user root account=biology".split(' ')).env("SLURM_CONF", &slurm_conf),
    )
    .exits(0);

    let run = |words: &str| Ran::of(site.command(words).env("SLURM_CONF", &slurm_conf)).exits(0);
    let week = crate::this_week(&zone);
    let granted =
        || pick(&run(&format!("jobs --json --week {week}")).rows(), &["cores", "mem_bytes"]);

    snakemake(&lab, &site);
    assert_eq!(granted(), [format!("8 {}", 16_000 * MIB), format!("8 {}", 16_000 * MIB)]);
    run(&format!("run --week {week}"));
    let mail = std::fs::read_dir(site.path("state/mail")).unwrap().next().unwrap().unwrap();
    let letter = Letter::read(&mail.path());
    let profile = letter.says("profiles/default/config.yaml").block("set-threads");
    let figure = |after: &str| -> u64 {
        profile.split_once(after).unwrap().1.lines().next().unwrap().parse().unwrap()
    };
    let (cores, mib) = (figure("bwa_map: "), figure("mem_mb: "));
    assert!(cores <= 2 && mib < 16_000, "{profile}");

    site.write("flow/profiles/default/config.yaml", &profile);
    snakemake(&lab, &site);
    assert_eq!(
        granted()[2..],
        [format!("{cores} {}", mib * MIB), format!("{cores} {}", mib * MIB)]
    );
}
