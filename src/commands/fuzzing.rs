//! Puts arbitrary bytes through each of our parsers, and what comes out through the audit and the
//! wording of advice. `fuzz/` and the property tests below both start here.

use std::path::Path;
use std::sync::LazyLock;

use crate::audit::{ClusterWeek, Person, Wanted, rules};
use crate::config::Config;
use crate::launcher::{PipelineFile, Step};
use crate::mail;
use crate::mail::ListOf;
use crate::model::{Bytes, Dialect, Edit, Finding, Period, Request, Week, hostlist};
use crate::records::Query;
use crate::report::advice::paste::Paste;
use crate::report::published::Answers;
use crate::scheduler::{Cluster, ClusterSettings, Format, Site};
use crate::script::Script;
use crate::store::spool::Notice;
use crate::tally::{Table, Tables, Tally};

const SETTINGS: &str = "timezone = \"UTC\"\nmin_runtime = \"0s\"\n";
const SMALLER_GPUS: &str =
    r#"smaller = [{ than = "a100", name = "t4", memory = "16G", speed = 0.5 }]"#;
const NODES: &str =
    "NodeName=cpu[01-02],cpu[001-200],node01 CPUTot=64 RealMemory=256000 ThreadsPerCore=2
NodeName=gpu[01-02],gpu[001-016] CPUTot=32 RealMemory=512000 Gres=gpu:a100:4";

/// Every rule is on, and has no floor.
static CONFIG: LazyLock<Option<Config>> = LazyLock::new(|| {
    let mut text = SETTINGS.to_owned();
    for rule in rules::ALL {
        text +=
            &format!("[rules.{}]\naction = \"notify\"\nmin_waste = 0\nmin_share = 0\n", rule.name);
        match rule.name {
            "oversized-gpu" => text += &format!("{SMALLER_GPUS}\n"),
            "unused-resource" => text += "resource = \"scratch\"\n",
            _ => {}
        }
    }
    Config::parse(&text, None).ok()
});

/// Reads `bytes` as accounting records of the named format, and returns the number of findings.
pub fn records(format: &str, bytes: &[u8]) -> Option<usize> {
    let Config { audit: settings, calendar, .. } = CONFIG.as_ref()?;
    let mut site = Site::default();
    site.add_listing(NODES).ok()?;
    let format = format.parse::<Format>().ok();
    let cluster = Cluster::new(ClusterSettings { format, ..Default::default() }, site, calendar);

    let (scheme, inventory) = (settings.scheme(), &cluster.site.inventory);
    let tables =
        Tables::new(1, settings.memory_budget, || Table::new(&scheme, inventory, calendar));
    let query = Query { resources: true, ..Query::new(Period::ALWAYS, 1) };
    let read = cluster
        .read_bytes(&query, bytes, &mut |job| tables.add([job].into_iter(), |_| "cluster"))
        .ok()?;
    assert_eq!(read.read, read.used + read.skipped.values().sum::<u64>());

    let tally = Tally::merge(tables, inventory.clone().into()).ok()?;
    let mut findings = 0;
    for user in &tally.users {
        let cluster = |week| {
            Some(ClusterWeek {
                cluster: "cluster",
                week,
                site: tally.facts.get(&user.cluster)?.get(&week)?,
                memory_per_core: None,
                charged_by_request: false,
                settings,
                scheme: &scheme,
            })
        };
        let (groups, first) = (tally.groups_of(user).ok()?, Week::of(Default::default()));
        let person =
            Person { user: &user.name, groups, stored: None, first, fused: &[], cluster: &cluster };
        let own = person.audit(Wanted::Everything);

        let of_weeks = || own.weeks.iter().flat_map(|week| &week.findings);
        of_weeks().chain(own.scripts.iter().flat_map(|it| &it.reasons)).for_each(assert_sound);
        findings += of_weeks().count();
    }
    Some(findings)
}

fn assert_sound(finding: &Finding) {
    assert!(finding.waste.is_finite() && finding.waste > 0.0 && finding.share.is_finite());
    for advice in &finding.advice {
        let is_cut = advice.edit.firmness.is_some();
        assert!(!is_cut || advice.edit.memory >= advice.peak, "advice below a peak");

        let lines = Paste::for_advice(&[advice], crate::report::book::english()).lines;
        assert!(lines.iter().all(|line| !line.contains(char::is_control)));
    }
}

/// Reads `bytes` as everything that is not an accounting record.
pub fn other_text(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let _ =
        (Site::default().add_listing(&text), mail::parse_addresses(&text, "list", ListOf::Users));
    let _ = (text.parse::<Week>(), text.parse::<Bytes>(), hostlist::each(&text, |_| {}));
    if !text.contains("timezone") {
        let _ = Config::parse(&text, None).map(|config| config.calendar.parse(&text));
    }
}

/// Reads `bytes` as a Nextflow config and as a Snakemake profile, and brings two steps up to date.
/// Returns in how many of the two that could be done.
pub fn pipeline(bytes: &[u8]) -> usize {
    let memory = |gib: u64| Some(Bytes(gib << 30));
    let request = Request { cores: 8, nodes: 1, memory: memory(16), ..Request::default() };
    let edit =
        Edit { cores: Some(2), memory: memory(4), memory_on_retry: memory(16), ..Edit::default() };
    let step = |unit| Step {
        unit: Some(unit),
        job_name: unit,
        request: &request,
        edit: edit.clone(),
        bounds: Default::default(),
        is_retried: false,
        note: None,
    };
    let is_updated = |name: &&str| {
        PipelineFile::new(Path::new(name), bytes).is_some_and(|file| {
            let _ = (file.check(Path::new(name), &[]), file.names("trim"));
            file.updated(&["trim", "QC_trim"].map(step)).is_ok_and(|it| it.bytes != bytes)
        })
    };
    ["nextflow.config", "config.yaml"].into_iter().filter(is_updated).count()
}

/// Reads `bytes` as what Slurm and Grid Engine give a hook, as a spooled mail, and as published answers.
pub fn hooks(bytes: &[u8]) {
    for submission in super::hook::submissions_in(bytes) {
        let request = |dialect| Request { dialect, cores: 8, nodes: 1, ..Request::default() };
        for dialect in [Dialect::Slurm, Dialect::GridEngine] {
            let _ = submission.as_a_script().asks_for(&request(dialect));
        }
    }
    let _ = (serde_json::from_slice::<Notice>(bytes), postcard::from_bytes::<Answers>(bytes));
}

/// Reads `bytes` as a job script that ran with 8 cores and 16 GiB, and edits it. Returns on how many
/// schedulers that could be done.
pub fn script(bytes: &[u8]) -> usize {
    let script = Script::new(bytes.to_vec(), "job.sh");
    let memory = |gib: u64| Some(Bytes(gib << 30));
    let edit = Edit { cores: Some(2), memory: memory(4), ..Edit::default() };

    let is_edited = |dialect: &&Dialect| {
        let request = Request {
            dialect: **dialect,
            cores: 8,
            nodes: 1,
            memory: memory(16),
            ..Request::default()
        };
        script.edited(&request, &edit).is_ok()
    };
    Dialect::ALL.iter().filter(is_edited).count()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::demo::workload::Workload;
    use crate::scheduler;

    const SPLINTERS: [&str; 20] = [
        "",
        "\n",
        "|",
        ":",
        ";",
        "\"",
        " ",
        "=",
        "-1",
        "0",
        "18446744073709551615",
        "99999999",
        "1e308",
        "é",
        "[1-99999]",
        "{",
        "*",
        "+",
        ".",
        "\u{feff}",
    ];

    const SCRIPT: &str = "#!/bin/sh\n#SBATCH -c 8 --mem='16G'\n#PBS -l select=1:ncpus=8:mem=16gb\n\
        #BSUB -n 8 -R \"rusage[mem=16G]\"\n#$ -pe smp 8\nN=2\nmpirun -np $N ./run\n";

    const CONFIG_FILE: &str = "process {\n    withName: 'trim' { cpus = 8; memory = 16.GB }\n}\n";
    const PROFILE: &str = "set-threads:\n  trim: 8\nset-resources:\n  trim:\n    mem_mb: 16384\n";
    const OPTIONS: &str = r#"{"cpus-per-task":"8","mem":"16G","time":"1:00:00","argv":["job.sh"]}"#;

    fn samples() -> Vec<Vec<u8>> {
        let made = [Format::Slurm, Format::Pbs, Format::GridEngine, Format::Lsf].map(|format| {
            let (mut log, period) = (Vec::new(), Period { from: 1_700_000_000, to: 1_701_000_000 });
            let jobs = Workload::new(5, 30, 80, period, Default::default());
            scheduler::made_up::LogWriter::of(format).unwrap().write(&mut log, jobs, true).unwrap();
            log
        });
        let real: [&[u8]; 7] = [
            include_bytes!("../../tests/data/slurm-22.05/sacct.txt"),
            include_bytes!("../../tests/data/slurm-24.11/sacct.json"),
            include_bytes!("../../tests/data/gridengine/accounting"),
            include_bytes!("../../tests/data/slurm-22.05/scontrol-nodes.txt"),
            include_bytes!("../../tests/data/gridengine/qconf-se.txt"),
            include_bytes!("../../config/config.toml"),
            b"; UnixStartTime: 1700000000\n1 0 5 3600 32 100 1000 32 7200 90000000 1 7 1 3 -1 -1 -1 -1\n",
        ];
        let others = [SCRIPT, CONFIG_FILE, PROFILE, OPTIONS];
        made.into_iter().chain(real.map(Vec::from)).chain(others.map(Vec::from)).collect()
    }

    #[test]
    fn the_samples_reach_the_rules() {
        let findings: Vec<_> = samples().iter().filter_map(|sample| records("", sample)).collect();
        assert!(findings.len() == 8 && !findings.contains(&0), "{findings:?}");
        assert!(script(SCRIPT.as_bytes()) >= 3);
        assert!([CONFIG_FILE, PROFILE].iter().all(|file| pipeline(file.as_bytes()) > 0));
        assert_eq!(crate::commands::hook::submissions_in(OPTIONS.as_bytes()).len(), 1);
    }

    proptest! {
        #![proptest_config(Config { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn no_damage_causes_a_panic_or_loses_count(
            mut bytes in prop::sample::select(samples()),
            edits in prop::collection::vec((any::<prop::sample::Index>(), 0..12usize, prop::sample::select(&SPLINTERS[..])), 1..40),
        ) {
            for (at, length, splinter) in edits {
                let at = at.index(bytes.len() + 1);
                bytes.splice(at..bytes.len().min(at + length), splinter.bytes());
            }
            records("", &bytes);
            other_text(&bytes);
            script(&bytes);
            pipeline(&bytes);
            hooks(&bytes);
        }
    }
}
