//! A real Snakemake workflow on a real Slurm, before and after our advice.

use std::process::Command;

use crate::Lab;
use crate::support::letter::Letter;
use crate::support::*;

const SNAKEFILE: &str = r#"
rule all:
    input: expand("out/{sample}.bam", sample=["liver", "kidney"]), "out/calls"

rule bwa_map:
    output: "out/{sample}.bam"
    threads: 8
    resources: mem_mb=16000, runtime=30
    shell: "timeout 20 sh -c 'while :; do :; done' || touch {output}"

rule call:
    output: "out/calls"
    shell: "touch {output}"
"#;

/// The user's own, before our advice. All that `call` asks for is here.
const PROFILE: &str = "set-threads:
  call: 3
set-resources:
  call:
    mem_mb: 900
    runtime: 7
    slurm_partition: scavenge
";

const SLURM_CLIENTS: [&str; 9] =
    ["sacct", "sacctmgr", "sbatch", "scancel", "scontrol", "sinfo", "squeue", "srun", "sshare"];

/// `call` is to get no advice of its own.
const SETTINGS: &str = "min_runtime = \"5s\"\n[[cluster]]\nname = \"lab\"
[rules.low-cpu]\nmin_waste = 0.01\nexclude = { partitions = [\"scavenge\"] }";

fn snakemake(lab: &Lab, site: &Site) {
    let path = format!("{}:{}", site.path("bin").display(), std::env::var("PATH").unwrap());
    let mut command = Command::new("snakemake");
    command.args(
        "--profile mine --executor slurm --jobs 3 --cores 8 --forceall --seconds-between-status-checks 2"
            .split(' '),
    );
    command.args(["--slurm-init-seconds-before-status-checks", "5", "--default-resources"]);
    command.args(["slurm_account=biology", "slurm_partition=cpu"]);
    command.env("PATH", path).env("SLURM_CONF", lab.path("state/etc/slurm.conf"));
    Ran::of(command.current_dir(site.path("flow"))).exits(0);
}

/// As the letter says: entries go under the key that is there, and any other key at the end.
fn merged(profile: &str, block: &str) -> String {
    let mut lines: Vec<_> = profile.lines().collect();
    let mut at = lines.len();
    for line in block.lines() {
        if line.starts_with(' ') {
            lines.insert(at, line);
        } else if let Some(key) = lines.iter().position(|known| *known == line) {
            at = key;
        } else {
            at = lines.len();
            lines.push(line);
        }
        at += 1;
    }
    lines.join("\n")
}

#[test]
#[ignore = "needs root and snakemake with its Slurm plugin, and takes three minutes"]
fn slurm_grants_the_smaller_request_of_our_profile_and_other_rules_keep_theirs() {
    let lab = Lab::up("slurm-lab", "LAB_DIR");
    let slurm_conf = lab.path("state/etc/slurm.conf");
    let zone = crate::zone_at_noon();
    let site =
        Site::new(&format!("timezone = \"{zone}\"\n{SETTINGS}{TO_FILES}address_file = \"people\""));
    site.write("people", "root,root@example.org\n");
    site.write("flow/Snakefile", SNAKEFILE);
    site.write("flow/mine/config.yaml", PROFILE);
    // Snakemake's own srun drops SLURM_CONF, and would then look for a controller in DNS.
    for client in SLURM_CLIENTS {
        let wrapper = format!("SLURM_CONF={slurm_conf} exec /usr/bin/{client} \"$@\"");
        site.script(&format!("bin/{client}"), &wrapper);
    }
    let mut join = Command::new("sacctmgr");
    Ran::of(
        join.args("-i add user root account=biology".split(' ')).env("SLURM_CONF", &slurm_conf),
    )
    .exits(0);

    let run = |words: &str| Ran::of(site.command(words).env("SLURM_CONF", &slurm_conf)).exits(0);
    let week = crate::this_week(&zone);
    let granted = |after: usize| {
        let jobs = run(&format!("jobs --json --week {week}")).rows();
        let mut requests = pick(&jobs[after..], &["partition", "cores", "mem_bytes"]);
        requests.sort();
        requests
    };
    let with_bwa_map = |cores: u64, mib: u64| {
        let bwa_map = format!("cpu {cores} {}", mib * MIB);
        [bwa_map.clone(), bwa_map, format!("scavenge 3 {}", 900 * MIB)]
    };

    snakemake(&lab, &site);
    assert_eq!(granted(0), with_bwa_map(8, 16_000));
    run(&format!("run --week {week}"));
    let mail = std::fs::read_dir(site.path("state/mail")).unwrap().next().unwrap().unwrap();
    let letter = Letter::read(&mail.path());
    let profile = letter.says("put the entries under it").block("retries");
    assert!(!profile.contains("call"), "{profile}");
    let figure = |after: &str| -> u64 {
        profile.split_once(after).unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
    };
    let (cores, mib) = (figure("bwa_map: "), figure("mem_mb: "));
    assert!(cores <= 2 && mib < 16_000, "{profile}");

    site.write("flow/mine/config.yaml", merged(PROFILE, &profile));
    snakemake(&lab, &site);
    assert_eq!(granted(3), with_bwa_map(cores, mib));
}
