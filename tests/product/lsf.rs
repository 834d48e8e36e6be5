//! Reading LSF, OpenLava and Lava.

use crate::support::*;

/// A record up to `loginShell`: 1,000 s from start to end, 900 CPU seconds.
fn head(id: u32, start: u32, hosts: &str, command: &str) -> String {
    let usage = format!("800.0 100.0 1000{}", " 0".repeat(16));
    format!(
        r#""JOB_FINISH" "10.1" 1741001000 {id} 1 0 1 1740990000 0 0 {start} "ana" "q" "rusage[mem=8000]" "" "" "login" "" "" "" "" "f" 0 {hosts} 64 1.0 "fit" "{command}" {usage} "" "lab" 0 1 """#
    )
}

fn tail(index: i32, lists: &str) -> String {
    let middle = r#""" "" "" "" 0 "" 0 "" -1 "/ana" "" "" "" -1 "" "" 0 "" 0 "" """#;
    format!(
        r#" "" {index} 2097152 0 {middle} {lists} 7200 0 5 "select[a||b] rusage[mem=8000.00,localscratch=50.00:duration=1m] " "" -1 "" -1 0 "" 0 0 "" 600 "" 0 """#
    ) + "\n"
}

#[test]
fn records_that_broke_other_tools() {
    let start = 1_741_000_000;
    let repeated = format!("16{}", r#" "cpu1""#.repeat(16));
    let log = [
        head(1, start, &repeated, "a") + &tail(0, "0 0"),
        head(2, start, r#"2 "16*cpu1" "4*cpu2""#, r#"say ""hi"""#)
            + &tail(7, r#"2 1032 "0" 1033 "0" 2 cpu1 10 0 400 5 0 cpu2 10 0 400 5 0"#),
        head(3, 0, "0", "a") + &tail(0, "0 0"),
        head(4, start, r#"1 "cpu1""#, "a") + &tail(-1, "0 0"),
        head(5, start, r#"1 "cpu1""#, "BAD") + &tail(0, "0 1 cpu1 10 0 400 5"),
        // OpenLava: no timeEvent, no tail, and a newline left in a string.
        head(6, start, r#"1 "cpu1""#, "one\ntwo") + " 0 2097152 0 \"\" \"\"\n",
        "\"EVENT_ADRSV_FINISH\" \"10.1\" 1741001000\n".into(),
    ];
    let site = Site::new("");
    let bytes: Vec<u8> = log
        .concat()
        .replace("BAD", "\x01")
        .bytes()
        .map(|byte| if byte == 1 { 0xff } else { byte })
        .collect();
    site.write("lsb.acct", bytes);
    let jobs = site.json("jobs lsb.acct");
    assert_eq!(
        pick(&jobs, &["id", "cores", "nodes", "elapsed_s", "cpu_s"]),
        ["1 16 1 600 900.0", "2[7] 20 2 600 900.0", "5 1 1 600 900.0", "6 1 1 1000 900.0"]
    );
    assert_eq!(
        pick([&jobs[1]], &["mem_bytes", "mem_peak_bytes", "time_limit_s"]),
        [format!("{} {} 7200", 16_000 * MIB, 2 * GIB)]
    );
    assert_eq!(
        jobs[0]["resources"].to_string(),
        r#"{"localscratch":{"requested":50,"used":null}}"#
    );
    assert_eq!(site.audit("lsb.acct")["records"]["skipped"].to_string(), r#"{"never-started":2}"#);
}

#[test]
fn memory_findings_wait_for_the_sites_unit_and_scope() {
    let site = Site::new("");
    site.write("lsb.acct", head(1, 1_741_000_000, r#"1 "2*cpu1""#, "a") + &tail(0, "0 0"));
    site.write("lshosts", "HOST_NAME type model cpuf ncpus maxmem maxswp server RESOURCES\ncpu1 X86_64 E5 12.5 32 32G 4G Yes (mg linux)\n");
    let settings = [
        // No figure is safe while its unit and scope are guesses.
        ("", "report", None),
        (
            "memory_unit = \"MB\"\nmemory_scope = \"slot\"",
            "notify",
            Some("#BSUB -R \"rusage[mem=2700]\""),
        ),
    ];
    for (keys, action, line) in settings {
        site.configure(&format!("[[cluster]]\nfiles = \"lsb.acct\"\nnodes = \"lshosts\"\n{keys}\n[rules.low-memory]\nmin_waste = 0"));
        let findings = site.findings("");
        assert_eq!(pick(&findings, &["rule", "action"]), [format!("low-memory {action}")]);
        assert_eq!(findings[0]["advice"][0]["lines"][0].as_str(), line);
        assert_eq!(site.run("audit").out.contains("MB per host"), keys.is_empty());
    }
}

#[test]
fn a_requirement_decides_the_cores_and_memory_that_are_held() {
    let site = Site::new(
        "[[cluster]]\nfiles = \"lsb.acct\"\nmemory_unit = \"MB\"\nmemory_scope = \"host\"",
    );
    for (requirement, cores, gib) in [
        ("affinity[core(8)] rusage[mem=1024]", 16, Some(1)),
        ("affinity[core(2,same=socket)*2] rusage[mem=1024/task]", 8, Some(2)),
        ("rusage[mem=1024:duration=10m]", 2, None),
        ("rusage[mem=1024,licence=1:duration=10m]", 2, Some(1)),
    ] {
        let record = head(1, 1_741_000_000, r#"1 "2*cpu1""#, "a") + &tail(0, "0 0");
        let effective = "select[a||b] rusage[mem=8000.00,localscratch=50.00:duration=1m]";
        site.write("lsb.acct", record.replace(effective, requirement));
        let job = &site.json("jobs")[0];
        let held = (job["cores"].as_u64(), job["mem_bytes"].as_u64());
        assert_eq!(held, (Some(cores), gib.map(|gib| gib * GIB)), "{requirement}");
    }
}
