//! `me`, and the page that it writes.

use crate::support::sacct::{self, Jobs, good, log, on_gpu, roomy, serial};
use crate::support::*;

#[test]
fn me_shows_only_ones_own_jobs_and_how_near_each_threshold_is() {
    let site = Site::new(CLUSTER);
    site.write(
        "logs/week",
        log(
            10,
            &[
                Jobs { count: 1, ..serial("ana") },
                Jobs { name: "big", ..roomy("ana") },
                Jobs { name: "secret", ..serial("ben") },
            ],
        ),
    );
    let shown = site
        .run("me --user ana --rules --now 2025-03-12")
        .exits(0)
        .says("low-cpu 310 core-hours 500 62% under")
        .says("#SBATCH --mem=50G")
        .says("cannot see exemptions");
    site.run("me logs --user ana --html me.html").exits(0);
    assert!(
        !(shown.out + &site.read("me.html")).contains("secret") && !site.path("state").exists()
    );
    site.run("me --user nobody logs").exits(0).says("No job of yours");
}

#[test]
fn the_page_goes_through_a_link_or_a_pipe_and_speaks_in_the_sites_words() {
    use std::os::unix::fs::{FileTypeExt, symlink};

    let site = Site::new(&format!("templates_dir = \"own\"{CLUSTER}"));
    site.write(
        "own/rules/low-cpu.hbs",
        include_str!("../../templates/en/rules/low-cpu.hbs")
            .replace("is not doing so", "seemeth not to"),
    );
    site.write("logs/week", sacct::log(10, &[sacct::serial("ana")]));
    let write_to =
        |name: &str| site.run(&format!("me --user ana --week 2025-W10 --html {name}")).exits(0);

    symlink("page", site.path("link")).unwrap();
    write_to("link");
    assert!(site.path("link").is_symlink());
    assert_has(&site.read("page"), "seemeth");

    let pipe = site.path("pipe");
    nix::unistd::mkfifo(&pipe, nix::sys::stat::Mode::S_IRWXU).unwrap();
    let reader = std::thread::spawn(|| std::fs::read_to_string(pipe).unwrap());
    write_to("pipe");
    assert!(site.path("pipe").metadata().unwrap().file_type().is_fifo());
    assert_has(&reader.join().unwrap(), "seemeth");
}

/// Ana's page on the Monday after week 13, with `tiger` and `heron` read from their own folders.
fn page_of(tiger: &[(i64, Jobs)], heron: &[(i64, Jobs)]) -> String {
    let site = Site::new(&format!(
        "{CLUSTER}{}",
        CLUSTER.replace("tiger", "heron").replace("logs", "more")
    ));
    for (folder, weeks) in [("logs", tiger), ("more", heron)] {
        site.write(&format!("{folder}/others"), log(9, &[good("ben")]));
        for (week, jobs) in weeks {
            site.write(&format!("{folder}/{week}"), log(*week, &[*jobs]));
        }
    }
    let page = site.run("me --user ana --now 2025-03-31 --html -").exits(0).out;
    assert!(
        page.starts_with("<!") && page.trim_end().ends_with("</html>") && !site.path("-").exists()
    );
    page
}

#[test]
fn the_page_starts_with_what_to_change_in_every_week_and_on_every_cluster() {
    let page = page_of(&[(10, serial("ana"))], &[(13, Jobs { name: "big", ..roomy("ana") })]);

    let (first, _) = page.split_once("In this period").unwrap();
    for words in ["runs on tiger", "--cpus-per-task&#x3D;1", "runs on heron", "larger inputs"] {
        assert_has(first, words);
    }
}

#[test]
fn advice_is_given_once_and_goes_when_the_request_has_changed() {
    let again = page_of(&[(10, serial("ana")), (11, serial("ana"))], &[]);
    assert_eq!(again.matches("--cpus-per-task&#x3D;1").count(), 1);

    let mended = page_of(&[(10, serial("ana")), (11, Jobs { cores: 1, ..serial("ana") })], &[]);
    assert!(!mended.contains("--cpus-per-task"));
    assert_has(&mended, "1 request");
}

#[test]
fn an_idle_gpu_ranks_above_more_idle_cores() {
    // 100 idle GPU-hours, against 10 x 10 x 3 idle core-hours.
    let gpu = Jobs { name: "train", cores: 1, busy: 1.0, gpu_percent: Some(1), ..on_gpu("ana") };
    let page =
        page_of(&[(12, Jobs { busy: 5.0, ..good("ana") }), (13, gpu), (11, good("ana"))], &[]);

    let (_, families) = page.split_once("Your scripts").unwrap();
    let (_, jobs) = page.split_once("id=\"data\"").unwrap();
    for table in [families, jobs] {
        assert!(table.find("train").unwrap() < table.find("sim").unwrap());
    }
}

#[test]
fn a_cluster_that_cannot_be_read_is_named_on_the_page() {
    let site = Site::new(&format!(
        "{CLUSTER}{}",
        CLUSTER.replace("tiger", "heron").replace("logs", "gone")
    ));
    site.write("logs/week", log(10, &[serial("ana")]));
    let page = site.run("me --user ana --now 2025-03-31 --html -").exits(1).out;
    for words in ["Some jobs may be missing", "gone: there is no such file", "runs on tiger"] {
        assert_has(&page, words);
    }
}

#[test]
fn running_jobs_come_from_the_queue_where_the_log_has_none() {
    let site = running::Watched::new("slurm", "");
    site.heron.site.write("logs/week", log(0, &[good("ana")]));
    site.list(&[running::idle(4100, "ana"), running::busy(4200, "ben")]);

    let own = site.run("me --user ana --json").exits(0).rows();
    assert_eq!(pick(own[0]["running"].as_array().unwrap(), &["id", "state"]), ["4100 running"]);
    site.run("me --user ana --html -").says("Running now").says("4100");
}

#[test]
fn advice_goes_when_later_runs_needed_more() {
    for (then, later, line) in [
        (roomy("ana"), Jobs { peak_gib: 190.0, ..roomy("ana") }, "--mem&#x3D;"),
        (serial("ana"), Jobs { busy: 31.0, ..serial("ana") }, "--cpus-per-task"),
    ] {
        assert_has(&page_of(&[(10, then)], &[]), line);
        let page = page_of(&[(10, then), (12, later)], &[]);
        assert!(!page.contains(line), "{line}");
        assert_has(&page, "later runs needed more");
    }
}

#[test]
fn advice_stays_after_a_small_test_or_a_change_of_something_else() {
    let test = Jobs {
        count: 1,
        seconds: 72,
        cores: 1,
        gib: 1.0,
        peak_gib: 0.5,
        busy: 1.0,
        ..roomy("ana")
    };
    let longer_limit = Jobs { count: 2, limit_minutes: 1000, ..roomy("ana") };
    for later in [test, longer_limit] {
        let page = page_of(&[(10, roomy("ana")), (11, later)], &[]);
        assert_eq!(page.matches("--mem&#x3D;").count(), 1);
    }
}

#[test]
fn the_tables_name_the_cluster_where_there_are_several() {
    let page = page_of(&[(10, good("ana"))], &[(10, good("ana"))]);
    for words in ["sim (tiger)", "sim (heron)", "10000001 (tiger)", "10000001 (heron)"] {
        assert_has(&page, words);
    }
}
