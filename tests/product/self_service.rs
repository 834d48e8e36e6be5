//! `job`, `me`, `probe`, and how output behaves at a terminal.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::sacct::{Jobs, log, roomy, serial};
use crate::support::*;

fn job(id: &str) -> Ran {
    let (log, nodes) = (data("slurm-22.05/sacct.txt"), data("slurm-22.05/scontrol-nodes.txt"));
    Site::new("min_runtime = \"1s\"").run(&format!(
        "job {id} {log} --nodes {nodes} --nodes {}",
        data("slurm-22.05/scontrol-partitions.txt")
    ))
}

#[test]
fn job_is_right_where_seff_is_wrong() {
    job("6").exits(0).says("46% 936 MiB of 2 GiB");
    job("7").says("90% 947 MiB");
    job("8").says("95% 1 of 1 core (2 threads) busy").says("Nothing to change");
    job("78").says("59 MiB of 188 GiB");
    job("80").says("CPU unmeasured").says("Memory unmeasured").says("Not judged: a node failed");
}

#[test]
fn job_gives_lines_spreads_and_what_is_known_of_unfinished_jobs() {
    job("3").says("Verdict: Idle cores").says("#SBATCH --cpus-per-task=1");
    job("19").says("6 tasks (5 completed, 1 failed)").says("median of 6; from");
    job("19_4").says("Job 19_4 \"array\" of maximiliana.k in cpu: failed");
    job("81").says("still running");
    job("82").says("It asked for 1 core");
    job("1").says("ran out of time");
    job("999").exits(1).says("no job 999");
}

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
        .run("me --user ana --now 2025-03-12")
        .exits(0)
        .says("low-cpu 310 core-hours 500 62% under")
        .says("#SBATCH --mem=50G")
        .says("cannot see exemptions");
    site.run("me logs --user ana --html me.html").exits(0);
    assert!(
        !(shown.out + &site.read("me.html")).contains("secret") && !site.path("state").exists()
    );
    site.run("me --user nobody logs").exits(0).says("No job of nobody");
}

#[test]
fn probe_speaks_each_protocol() {
    let site = Site::new("");
    let free = site.json("probe here=.")[0]["free_bytes"].as_f64().unwrap() / MIB as f64;
    let df = Ran::of(std::process::Command::new("df").args(["-Pk"]).arg(site.path(""))).out;
    assert_near(
        &free.into(),
        df.split_whitespace().nth(10).unwrap().parse::<f64>().unwrap() / 1024.0,
        2048.0,
    );
    site.run("probe gone=missing").exits(1).says("\"free_bytes\":null");

    let elim = |wanted: &str| {
        Ran::of(
            site.command("probe --protocol elim --once a=. b=. gone=missing")
                .env("LSF_RESOURCES", wanted)
                .env("ELIM_ABORT_VALUE", "97"),
        )
    };
    let words: Vec<_> = elim("b gone").exits(0).out.split_whitespace().map(str::to_owned).collect();
    assert_eq!((&words[..2], words.len()), (&["1".to_owned(), "b".to_owned()][..], 3));
    assert_near(&words[2].parse::<f64>().unwrap().into(), free, 2048.0);
    elim("other").exits(97);

    site.write("asked", "\n\nquit\n\n");
    let sensor = Ran::of(
        site.command("probe --protocol load-sensor --host n1 a=.")
            .stdin(std::fs::File::open(site.path("asked")).unwrap()),
    )
    .exits(0);
    assert_eq!(
        sensor.out.replace(|c: char| c.is_ascii_digit(), ""),
        "begin\nn:a:M\nend\n".repeat(2)
    );
}

#[test]
fn tables_fit_the_width_and_survive_a_closed_pipe() {
    let site = Site::new("");
    site.write("log", site.run("generate --jobs 3000 --users 30").out);
    for (words, width) in ["audit log", "jobs log", "stats log --by user", "rules"]
        .into_iter()
        .flat_map(|words| [(words, 60), (words, 80)])
    {
        let shown = Ran::of(site.command(words).env("COLUMNS", width.to_string())).exits(0).out;
        assert!(
            shown.lines().all(|line| line.chars().count() <= width) && !shown.contains('\x1b'),
            "{shown}"
        );
    }
    for words in ["jobs log", "jobs log --json", "jobs log --csv", "generate"] {
        let mut child =
            site.command(words).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        let ended = child.wait_with_output().unwrap();
        assert_eq!(
            (ended.status.code(), String::from_utf8_lossy(&ended.stderr).as_ref()),
            (Some(0), ""),
            "{words}"
        );
    }
}

#[test]
fn one_short_job_is_told_neither_to_bundle_nor_to_cut_a_limit_of_minutes() {
    let site = Site::new(&format!("min_runtime = \"0s\"{CLUSTER}"));
    site.write(
        "logs/sacct",
        "JobID|User|State|Start|End|Timelimit|NodeList|NCPUS|TotalCPU\n\
         1|ana|COMPLETED|2025-03-04T00:00:00|2025-03-04T00:00:09|05:00|cpu1|8|00:08\n",
    );
    let out = site.run("job 1").exits(0).says("1 job. It held 8 cores").out;
    assert!(!out.contains("--array") && !out.contains("Long time limits"), "{out}");
}

#[test]
fn the_page_goes_through_a_link_or_a_pipe_and_speaks_in_the_sites_words() {
    use std::os::unix::fs::{FileTypeExt, symlink};

    let site = Site::new(&format!("templates_dir = \"own\"{CLUSTER}"));
    site.write(
        "own/rules/low-cpu.hbs",
        include_str!("../../templates/rules/low-cpu.hbs").replace("appears", "seemeth"),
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
