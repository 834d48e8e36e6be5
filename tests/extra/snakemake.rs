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

const CLUSTER_SETTINGS: &str = "min_runtime = \"5s\"\n[[cluster]]\nname = \"lab\"\n";
/// `call` is to get no advice of its own.
const FLOORS: &str = "[rules.low-cpu]\nmin_waste = 0.01\nexclude = { partitions = [\"scavenge\"] }";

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

/// `more` is further settings.
fn workflow(lab: &Lab, zone: &str, more: &str, snakefile: &str, profile: &str) -> Site {
    let slurm_conf = lab.path("state/etc/slurm.conf");
    let mail = format!("{TO_FILES}address_file = \"people\"");
    let site = Site::new(&format!("timezone = \"{zone}\"\n{CLUSTER_SETTINGS}{more}{mail}"));
    site.write("people", "root,root@example.org\n");
    site.write("flow/Snakefile", snakefile);
    site.write("flow/mine/config.yaml", profile);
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
    site
}

/// Its step holds as many MiB as the file `need` says.
const GROWING: &str = r#"
rule sort:
    output: "sorted"
    resources: mem_mb=8000, runtime=30
    shell: "perl -e '$m = 1; $m x= shift() << 20; 1 until time > $^T + 8' $(cat need) && touch {output}"
"#;

#[test]
#[ignore = "needs root and snakemake with its Slurm plugin, and takes two minutes"]
fn a_step_that_outgrows_our_tight_figure_is_killed_and_then_done_with_more() {
    let lab = Lab::up_with(
        "slurm-lab",
        "LAB_DIR",
        &[("LAB_SETTINGS", "JobAcctGatherParams=OverMemoryKill")],
    );
    let (slurm_conf, zone) = (lab.path("state/etc/slurm.conf"), crate::zone_at_noon());
    let site = workflow(&lab, &zone, "memory_per_core = \"50M\"", GROWING, "latency-wait: 5\n");
    let run = |words: &str| Ran::of(site.command(words).env("SLURM_CONF", &slurm_conf)).exits(0);

    site.write("flow/need", "100");
    snakemake(&lab, &site);
    run("fix flow/mine/config.yaml --write").says("retries");
    let profile = site.read("flow/mine/config.yaml");
    let tight = profile.split_once("mem_mb: ").unwrap().1.trim_start_matches(['"', '\'']);
    let tight: u64 = tight.split(' ').next().unwrap().parse().unwrap();
    assert!(tight < 4000, "{profile}");

    site.write("flow/need", (tight + 300).to_string());
    snakemake(&lab, &site);
    let jobs = run("jobs --json --week this").rows();
    assert_eq!(pick(&jobs, &["mem_bytes"]), [8000, tight, 8000].map(|mib| (mib * MIB).to_string()));
    let have_completed = jobs.iter().map(|job| job["state"] == "completed");
    assert_eq!(Vec::from_iter(have_completed), [true, false, true]);
}

#[test]
#[ignore = "needs root and snakemake with its Slurm plugin, and takes three minutes"]
fn slurm_grants_the_smaller_request_of_our_profile_and_other_rules_keep_theirs() {
    let lab = Lab::up("slurm-lab", "LAB_DIR");
    let (slurm_conf, zone) = (lab.path("state/etc/slurm.conf"), crate::zone_at_noon());
    let site = workflow(&lab, &zone, FLOORS, SNAKEFILE, PROFILE);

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
