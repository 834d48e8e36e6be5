//! Reading PBS Pro and Torque, and the resources that sites add.

use crate::support::*;

fn ended(id: &str, items: &str) -> String {
    format!(
        "03/04/2025 10:00:00;E;{id};user=ana group=lab jobname=fit queue=work ctime=1741040000 start=1741046400 end=1741082400 {items}\n"
    )
}

fn pro(id: u32, items: &str) -> String {
    let held = "exec_host=cpu1/0*8 Resource_List.ncpus=8 Resource_List.mem=32gb Resource_List.select=1:ncpus=8:mem=32gb Exit_status=0";
    ended(
        &format!("{id}.pbs"),
        &format!("{held} {items} resources_used.mem=8gb resources_used.walltime=10:00:00"),
    )
}

#[test]
fn records_that_broke_other_tools() {
    let site = Site::new("");
    let log = [
        ended(
            "1.t",
            "exec_host=n7/0-3 Resource_List.ncpus=1 Resource_List.pmem=1gb resources_used.cput=9000 resources_used.walltime=02:30:00",
        ),
        ended("40[].pbs", "array_indices=1-2 run_count=0"),
        ended(
            "40[1].pbs",
            "account=\"a b=c\" exec_host=n1/0*0 exec_vnode=(n1[0]:ncpus=2+n1[1]:ncpus=2) Resource_List.select=2:ncpus=2:ngpus=1:mem=1gb Exit_status=-29",
        ),
        ended(
            "2.t",
            "exec_host=a/0+b/0 Resource_Request_2.0=-L tasks=2:lprocs=1:memory=4GB -L tasks=1:memory=1GB Exit_status=-11 resources_used.cput=0 resources_used.mem=0kb ",
        ),
        ended("3.pbs", "exec_host=n1/0 Exit_status=-1 run_count=2"),
        "03/04/2025 10:00:00;Q;4.pbs;queue=work\n".into(),
    ];
    site.write("logs/20250304", log.concat());
    let expected = [
        format!("1.t lab 4 1 9000 9000.0 {} 0 completed", 4 * GIB),
        format!("40[1].pbs a b=c 4 1 36000 null {} 2 timeout", 2 * GIB),
        format!("2.t lab 2 2 36000 null {} 0 timeout", 9 * GIB),
    ];
    assert_eq!(
        pick(
            &site.json("jobs logs"),
            &[
                "id",
                "account",
                "cores",
                "nodes",
                "elapsed_s",
                "cpu_s",
                "mem_bytes",
                "gpus",
                "state"
            ]
        ),
        expected
    );
    assert_eq!(
        site.audit("logs")["records"]["skipped"].to_string(),
        r#"{"never-started":1,"array-parent":1}"#
    );
}

#[test]
fn node_sizes_come_from_either_dialect_and_from_json() {
    let site = Site::new("[rules.low-cpu]\nmin_waste = 0");
    site.write("log", pro(1, "resources_used.cput=10:00:00"));
    let listings = [
        "cpu1.example.org\n     np = 16\n     status = ncpus=16,physmem=33554432kb\n\ndown\n     np = 16\n",
        "cpu1\n     resources_available.ncpus = 16\n     resources_available.mem = 32gb\n",
        r#"{"nodes": {"cpu1": {"resources_available": {"ncpus": 16, "mem": "32gb"}}}}"#,
    ];
    for listing in listings {
        site.write("nodes", listing);
        site.configure("[rules.low-cpu]\nmin_waste = 0\nbelow = 0.6");
        // At 2 GiB a core, 8 GiB takes 4 of the 8 cores.
        assert_eq!(
            pick(&site.findings("log --nodes nodes"), &["action", "waste"]),
            ["notify 40.0"],
            "{listing}"
        );
    }
}

#[test]
fn stats_and_prices_go_by_a_site_resource() {
    let prices = "[prices]\ncurrency = \"USD\"\ncore_hour = 0.5\nnode_hour = { resource = \"instancetype\", values = { \"c6i.2xlarge\" = 2.0 } }";
    let site = Site::new(&format!("{CLUSTER}{prices}\n[rules.low-cpu]\nmin_waste = 0"));
    let log = [
        pro(
            1,
            "resources_used.cput=20:00:00 resources_used.instancetype=c6i.2xlarge resources_used.energy=1.5",
        ),
        pro(
            2,
            r#"resources_used.cput=20:00:00 resources_used.instancetype='{"a": "c6i.2xlarge", "b": "c6i.2xlarge"}'"#,
        ),
        pro(3, "resources_used.cput=80:00:00")
            .replace("ncpus=8:mem", "ncpus=8:os=rocky9:mem")
            .replace("fit", "other"),
    ];
    site.write("logs/log", log.concat());
    let fields = [
        "key",
        "jobs",
        "core_hours",
        "mean_elapsed_s",
        "mean_wait_s",
        "cost",
        "unused_cost",
        "energy_kwh",
    ];
    let expected = [
        "c6i.2xlarge 2 160.0 36000.0 6400.0 40.0 30.0 1.5",
        "null 1 80.0 36000.0 6400.0 40.0 0.0 null",
    ];
    assert_eq!(pick(&site.json("stats --by instancetype"), &fields), expected);
    assert_eq!(pick(&site.json("stats --by os"), &["key", "jobs"]), ["null 2", "rocky9 1"]);
    // Six of eight cores idle, on nodes that cost 40.
    assert_eq!(pick(&site.findings(""), &["waste", "cost"]), ["120.0 30.0"]);
    site.run("stats --by instance").exits(2).says("instancetype");
}

#[test]
fn unused_resource_spares_a_family_that_once_needed_it() {
    let site = Site::new(&format!(
        "{CLUSTER}[rules.unused-resource]\naction = \"notify\"\nresource = \"dynscratch\""
    ));
    let scratch = |id, used| {
        pro(id, &format!("Resource_List.dynscratch=2000gb resources_used.cput=80:00:00 {used}"))
    };
    site.write("logs/log", scratch(1, "resources_used.dynscratch=100gb") + &scratch(2, ""));
    let findings = site.findings("");
    assert_eq!(pick(&findings, &["rule", "jobs", "waste"]), ["unused-resource 1 19000.0"]);
    assert_eq!(findings[0]["advice"][0]["lines"][0], "#PBS -l dynscratch=200gb");
    site.write("logs/more", scratch(3, "resources_used.dynscratch=1500gb"));
    assert!(site.findings("").is_empty());
}

#[test]
fn gpu_use_comes_from_the_resource_that_the_site_names() {
    for (setting, reading) in
        [("summed = true", "30"), ("full = 1", "0.15"), ("full = 100", "gpu1:(gpu0:10%+gpu1:20%)")]
    {
        let site =
            Site::new(&format!("{CLUSTER}gpu_use = {{ resource = \"gpupercent\", {setting} }}"));
        site.write(
            "logs/log",
            pro(1, &format!("Resource_List.ngpus=2 resources_used.gpupercent={reading}")),
        );
        assert_eq!(site.json("jobs")[0]["gpu_util"], 0.15);
    }
}

/// A job of ten hours on 32 cores of each host.
fn parallel(id: u32, hosts: u32, used: &str) -> String {
    let list = Vec::from_iter((1..=hosts).map(|host| format!("cpu{host}/0*32"))).join("+");
    let used: String = used.split(' ').map(|item| format!(" resources_used.{item}")).collect();
    ended(
        &format!("{id}.pbs"),
        &format!("exec_host={list} Resource_List.ncpus={} Exit_status=0{used}", hosts * 32),
    )
}

#[test]
fn usage_that_the_server_did_not_see_whole_is_not_judged() {
    let released = |id| parallel(id, 4, "cput=400:00:00 mem=9gb walltime=10:00:00");
    let log = [
        parallel(1, 1, "cput=00:00:01 mem=15mb walltime=10:00:00"),
        // Hung, with its data loaded.
        parallel(2, 1, "cput=00:00:01 mem=9gb walltime=10:00:00"),
        released(3).replace(";E;", ";e;"),
        released(3),
        released(4),
        parallel(5, 2, "cput=300:00:00 mem=9gb walltime=00:00:00"),
        parallel(6, 2, "cput=300:00:00 mem=9gb walltime=00:00:20"),
        // Suspended for nine hours.
        parallel(7, 1, "cput=30:00:00 mem=9gb walltime=01:00:00"),
    ];
    let site = Site::new("");
    site.write("log", log.concat());
    let expected = [
        "1.pbs 36000 possibly-unmeasured",
        "2.pbs 36000 null",
        "3.pbs 36000 nodes-released",
        "4.pbs 36000 null",
        "5.pbs 36000 steps-missing",
        "6.pbs 36000 steps-missing",
        "7.pbs 3600 null",
    ];
    assert_eq!(pick(&site.json("jobs log"), &["id", "elapsed_s", "not_judged"]), expected);
}

#[test]
fn torques_slots_may_be_hyperthreads() {
    let site = Site::new("");
    site.write(
        "log",
        ended("1.t", "exec_host=n1/0-31 resources_used.cput=9000 resources_used.mem=1gb"),
    );
    for (slots, cores) in [(64, "16"), (32, "32")] {
        site.write("nodes", format!("n1\n np = {slots}\n total_cores = 32\n total_threads = 64\n"));
        assert_eq!(pick(&site.json("jobs log --nodes nodes"), &["physical_cores"]), [cores]);
    }
}

#[test]
fn a_log_that_was_wrapped_at_blanks_is_read_whole() {
    let site = Site::new("");
    let log: String = (1..=2000).map(|id| pro(id, "resources_used.cput=9000")).collect();
    let at_blanks = textwrap::Options::new(80).word_splitter(textwrap::WordSplitter::NoHyphenation);
    site.write("wrapped", textwrap::fill(&log, at_blanks));
    site.write("plain", log);
    let plain = site.json("jobs plain");
    assert!(plain.len() == 2000 && site.json("jobs wrapped") == plain);
}
