//! Puts arbitrary bytes through each of our parsers, and what comes out through the audit and the
//! wording of advice. `fuzz/` and the property tests below both start here.

use crate::audit::{History, Judge, Ledger, Lens};
use crate::config::Config;
use crate::model::{Bytes, Week, hostlist};
use crate::scheduler::{self, ClusterSettings, Format};

const EVERY_RULE: &str = "timezone = \"UTC\"\nmin_runtime = \"0s\"\nmost_active = 3
[rules.oversized-gpu]\naction = \"notify\"\nsmaller = [{ than = \"a100\", name = \"t4\", memory = \"16G\", speed = 0.5 }]
[rules.unused-resource]\naction = \"notify\"\nresource = \"scratch\"";
const NODES: &str =
    "NodeName=cpu[01-02],cpu[001-200],node01 CPUTot=64 RealMemory=256000 ThreadsPerCore=2
NodeName=gpu[01-02],gpu[001-016] CPUTot=32 RealMemory=512000 Gres=gpu:a100:4";

/// Reads `bytes` as accounting records of the named format, and returns the number of findings.
pub fn records(format: &str, bytes: &[u8]) -> Option<usize> {
    static SETTINGS: std::sync::OnceLock<Option<(Config, scheduler::Site)>> =
        std::sync::OnceLock::new();
    let load = || {
        let mut config = Config::parse(EVERY_RULE, None).ok()?;
        config.audit.rules = config.audit.rules.without_floors();
        Some((config, scheduler::read_listing(NODES)?))
    };
    let (config, site) = SETTINGS.get_or_init(load).as_ref()?;
    let lens = Lens {
        inventory: &site.inventory,
        memory_per_core: None,
        min_runtime: config.audit.min_runtime,
        prices: &config.audit.prices,
    };
    let mut ledger = Ledger::new("cluster", &config.audit, lens, &config.calendar);
    let settings = ClusterSettings { format: format.parse::<Format>().ok(), ..Default::default() };
    let read = scheduler::read_bytes(settings, bytes, &mut |job| ledger.add(job)).ok()?;
    assert_eq!(read.read, read.used + read.skipped.values().sum::<u64>());

    let users: Vec<_> = ledger.drain().collect();
    let (mut judge, mut findings) = (Judge::new(ledger), 0);
    for (user, weeks) in users.iter().enumerate() {
        let mut history = History::default();
        for finding in
            weeks.iter().flat_map(|week| judge.appraise(user, week, &mut history).findings)
        {
            assert!(finding.waste.is_finite() && finding.waste > 0.0 && finding.share.is_finite());
            for advice in &finding.advice {
                assert!(
                    advice.change.firmness.is_none() || advice.change.memory >= advice.peak,
                    "advice below a peak"
                );
                let lines = scheduler::syntax::lines(
                    &advice.request,
                    &advice.change,
                    advice.many_tasks,
                    advice.jobs,
                );
                assert!(lines.iter().all(|line| !line.contains(char::is_control)));
            }
            findings += 1;
        }
    }
    Some(findings)
}

/// Reads `bytes` as everything that is not an accounting record.
pub fn other_text(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let _ = (scheduler::read_listing(&text), crate::mail::parse_addresses(&text, "list"));
    let _ = (text.parse::<Week>(), text.parse::<Bytes>(), hostlist::each(&text, |_| {}));
    if !text.contains("timezone") {
        let _ = Config::parse(&text, None).map(|config| config.calendar.parse(&text));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::commands::generate::workload::Workload;
    use crate::model::Period;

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

    fn samples() -> Vec<Vec<u8>> {
        let made = [Format::Slurm, Format::Pbs, Format::GridEngine, Format::Lsf].map(|format| {
            let (mut log, period) = (Vec::new(), Period { from: 1_700_000_000, to: 1_701_000_000 });
            let jobs = Workload::new(5, 30, 80, period, false);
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
        made.into_iter().chain(real.map(Vec::from)).collect()
    }

    #[test]
    fn the_samples_reach_the_rules() {
        let findings: Vec<_> = samples().iter().filter_map(|sample| records("", sample)).collect();
        assert!(findings.len() == 8 && !findings.contains(&0), "{findings:?}");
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
        }
    }
}
