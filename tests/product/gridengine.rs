//! Reading Grid Engine.

use crate::support::*;

fn lab(settings: &str, listings: &[&str]) -> (Site, String) {
    let listings: String = listings
        .iter()
        .map(|name| format!(" --nodes {}", data(&format!("gridengine/{name}"))))
        .collect();
    (Site::new(settings), format!("{}{listings}", data("gridengine/accounting")))
}

#[test]
fn lab_jobs_agree_with_what_they_truly_did() {
    let (site, words) = lab("", &["qconf-sc.txt"]);
    let jobs = site.json(&format!("jobs {words}"));
    // Per slot; per job; the complex's default; powers of 1000 on the six slots granted.
    for (id, bytes) in [("2", 32 * GIB), ("6", 2 * GIB), ("9", 8 * GIB), ("18", 9_000_000_000)] {
        assert_eq!(by_id(&jobs, id)["mem_bytes"], bytes, "{id}");
    }
    // Four processes of 250 MiB; a peak between samples; three tasks of 150 MiB in rows of their own.
    for (id, mib) in [("4", 1000.0), ("69", 600.0), ("27", 480.0)] {
        assert_near(&by_id(&jobs, id)["mem_peak_bytes"], mib * MIB as f64, 40.0 * MIB as f64);
    }
    assert_eq!(jobs.iter().filter(|job| job["id"] == "27").count(), 1);
    assert_near(&by_id(&jobs, "27")["cpu_s"], 6.77, 0.01);
    assert_eq!(
        pick(["7", "11", "26.3"].map(|id| by_id(&jobs, id)), &["gpus", "state"]),
        ["1 completed", "0 timeout", "0 completed"]
    );
    assert_eq!(by_id(&jobs, "17")["resources"]["tag"]["requested"], "a:b");
    assert_eq!(
        by_id(&jobs, "18")["resources"].to_string(),
        "{}",
        "a soft request reserves nothing"
    );
}

#[test]
fn cpu_totals_equal_qacct() {
    let (site, words) = lab("", &[]);
    let stats = site.json(&format!("stats {words} --by user"));
    let qacct = std::fs::read_to_string(data("gridengine/qacct-o.txt")).unwrap();
    assert_eq!(stats.len(), qacct.lines().count() - 2);
    for row in qacct.lines().skip(2).map(|line| line.split_whitespace().collect::<Vec<_>>()) {
        assert_near(
            &stats.iter().find(|ours| ours["key"] == row[0]).unwrap()["cpu_s"],
            row[4].parse().unwrap(),
            0.001,
        );
    }
}

#[test]
fn an_address_space_limit_is_never_lowered_on_resident_figures() {
    for hosts in ["qconf-se.txt", "qhost-F.txt"] {
        let (site, words) = lab(
            "min_runtime = \"5s\"\n[rules.low-memory]\nmin_waste = 0",
            &["qconf-sc.txt", "qconf-sp.txt", hosts],
        );
        let findings = site.findings(&words);
        let carol = findings
            .iter()
            .find(|finding| finding["user"] == "carol" && finding["rule"] == "low-memory")
            .unwrap();
        let advice = pick(carol["advice"].as_array().unwrap(), &["name", "cause", "lines"]);
        // One run supports half of its 4 x 8 GiB, and it slept on its four slots.
        let cut = r##"big_mem_free oversized ["#$ -pe smp 1","#$ -l mem_free=11G"]"##;
        assert_eq!(advice, [cut, "big_vmem address-space []"]);
    }
}

#[test]
fn what_must_be_assumed_is_said_aloud() {
    let (site, words) = lab("", &[]);
    site.run(&format!("audit {words}")).exits(0).says("taken to be per slot").says("qconf -sc");
    let reserved = site
        .json(&format!("jobs {} --min-runtime 1s", data("gridengine/accounting-reserved-usage")));
    assert_eq!(pick(&reserved, &["not_judged"]), ["reserved-usage"; 3]);
}

#[test]
fn univa_and_json_rows_are_read_in_their_own_units() {
    let site = Site::new("");
    let zeros = ":0".repeat(14);
    let univa = format!(
        "q:h:g:ana:fit:7:sge:0:1741000000000:1741000001000:1741003601000:0:0:3600.5:10:1:2048{zeros}:proj:d:smp:4:0:7200:1:1:\
         -l m_mem_free=2G,x=a:b -pe smp 4:0:NONE:90000000000:0:0:NONE:NONE:1073741824:0:login:/home:qsub:3000.0"
    );
    let json = r#"{"job_number":8,"task_number":2,"start_time":1741000001000000,"end_time":1741000061000000,"owner":"ben","slots":2,"granted_pe":"smp","job_name":"a \"b\"","category":"-scope global -hard -l h_vmem=1G,disk=4G","usage":{"rusage":{"ru_wallclock":60},"eusage":{"cpu":90.5,"maxvmem":3e9,"maxrss":5e8},"site":{"disk":1024}}}"#;
    site.write("accounting", format!("{univa}\n{json}\n"));
    let jobs = site.json("jobs accounting");
    let fields = ["id", "name", "end", "elapsed_s", "cpu_s", "mem_bytes", "mem_peak_bytes"];
    assert_eq!(
        pick(&jobs, &fields),
        [
            "7 fit 1741003601 3000 7200.0 8589934592 1073741824",
            "8.2 a \"b\" 1741000061 60 90.5 2147483648 500000000"
        ]
    );
    assert_eq!(jobs[1]["resources"]["disk"].to_string(), r#"{"requested":4294967296,"used":1024}"#);
}

#[test]
fn the_settings_that_init_writes_still_ask_this_hosts_cell_for_its_nodes() {
    let site = Site::new("");
    let log = std::fs::read(data("gridengine/accounting")).unwrap();
    site.write("sge/default/common/accounting", log);
    site.script("bin/qhost", &format!("/bin/cat {}", data("gridengine/qconf-se.txt")));
    site.script("bin/qconf", &format!("/bin/cat {}", data("gridengine/qconf-sc.txt")));
    let run = |words: &str| {
        let mut command = site.command(words);
        Ran::of(command.env("PATH", site.path("bin")).env("SGE_ROOT", site.path("sge"))).exits(0)
    };
    run("init --force").says("found here (gridengine)");
    let audit = run("audit").out;
    assert!(!audit.contains("node sizes are unknown") && !audit.contains("qconf -sc"), "{audit}");
}

#[test]
fn scopes_fractions_and_colons_leave_each_figure_in_its_place() {
    let mut heron = cluster::Cluster::new("memory_scope = \"slot\"\ngpu_scope = \"slot\"");
    let runs = |user, request| others::runs(user, request, 4.0, 1);
    let all = [
        runs("quarters", "-l gpus=0.25 -pe threads 4"),
        runs("wholes", "-l gpu_card=1 -pe threads 4"),
        runs("scopes", "-pe threads 4 -scope master -l h_vmem=10G -scope slave -l h_vmem=2G"),
        others::Runs { name: "a:1:b", ..runs("colons", "-l h_vmem=1G -pe threads 4") },
    ];
    others::play(&mut heron, others::grid_engine, &all);

    let mut found = pick(&heron.site.json("jobs"), &["user", "name", "cores", "gpus", "mem_bytes"]);
    found.dedup();
    let expected = [
        "quarters relax 4 1 null".to_owned(),
        "wholes relax 4 4 null".to_owned(),
        format!("scopes relax 4 0 {}", 16 * GIB),
        format!("colons a:1:b 4 0 {}", 4 * GIB),
    ];
    assert_eq!(found, expected);
}
