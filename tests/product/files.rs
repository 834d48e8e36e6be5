//! Files as they really come: each gives the clean file's result, or a message with the cause.

use std::io::Write;

use crate::support::sacct::{good, log, monday, roomy, serial};
use crate::support::*;

fn clean() -> String {
    log(10, &[serial("ana"), roomy("ben"), good("cy")])
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(bytes).unwrap();
    packed.finish().unwrap()
}

fn archives(text: &str) -> [Vec<u8>; 4] {
    type Packer = fn(&[u8]) -> Vec<u8>;
    let packers: [Packer; 4] = [
        gzip,
        |bytes| zstd::encode_all(bytes, 1).unwrap(),
        |bytes| {
            let mut packed = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
            packed.write_all(bytes).unwrap();
            packed.finish().unwrap()
        },
        |bytes| {
            let mut packed =
                lzma_rust2::XzWriter::new(Vec::new(), lzma_rust2::XzOptions::with_preset(1))
                    .unwrap();
            packed.write_all(bytes).unwrap();
            packed.finish().unwrap()
        },
    ];
    // In two streams, as appending to an archive makes them.
    let (first, second) = text.as_bytes().split_at(text.len() / 2);
    packers.map(|pack| [pack(first), pack(second)].concat())
}

#[test]
fn every_ordinary_form_gives_the_same_jobs() {
    let (site, clean) = (Site::new(""), clean());
    site.write("clean", &clean);
    let expected = site.json("jobs clean");
    assert_eq!(expected.len(), 30);
    let as_csv = |delimiter: &str| {
        clean
            .lines()
            .map(|line| {
                line.split('|')
                    .map(|cell| format!("\"{cell}\""))
                    .collect::<Vec<_>>()
                    .join(delimiter)
                    + "\r\n"
            })
            .collect::<String>()
    };
    let texts = [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        format!("[ana@login ~]$ sacct -P -o JobID,User,State\nMy jobs\n\n{clean}"),
        clean.replace('\n', "\n\n"),
        clean.trim_end().to_owned(),
        clean.repeat(2),
        as_csv(","),
        format!("Report;;\r\n;;\r\n{};;;\r\n", as_csv(";")),
    ];
    let utf16 =
        [0xfeff].into_iter().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for (number, bytes) in
        texts.map(String::into_bytes).into_iter().chain(archives(&clean)).chain([utf16]).enumerate()
    {
        site.write("variant", bytes);
        assert_eq!(site.json("jobs variant"), expected, "form {number}");
        assert_eq!(site.audit("variant")["records"]["problems"].to_string(), "[]", "form {number}");
    }
    assert_eq!(
        Ran::of(
            site.command("jobs - --json").stdin(std::fs::File::open(site.path("clean")).unwrap())
        )
        .rows(),
        expected
    );
}

#[test]
fn overlapping_and_rotated_files_count_a_run_once() {
    let site = Site::new("");
    site.write("logs/sacct.2.gz", gzip(log(9, &[serial("ana")]).as_bytes()));
    site.write("logs/sacct.1", log(9, &[serial("ana")]) + &clean());
    site.write("logs/sacct", clean());
    site.write("logs/empty", "");
    for words in ["logs", "logs/sacct*", "logs logs/sacct"] {
        assert_eq!(site.json(&format!("jobs {words}")).len(), 40, "{words}");
    }
    let records = &site.audit("logs")["records"];
    assert_eq!(pick([records], &["read", "used", "skipped"]), [r#"160 80 {"duplicate":80}"#]);
}

#[test]
fn a_cut_off_archive_is_an_error_and_never_a_short_week() {
    let site = Site::new(&format!("{CLUSTER}{TO_FILES}"));
    for archive in archives(&log(10, &[serial("ana"), sacct::Jobs { count: 3000, ..good("cy") }])) {
        site.write("logs/week", &archive[..archive.len() - 12]);
        site.weekly(10, "").exits(1).says("cut off or damaged");
        assert!(site.sql("SELECT week FROM v_weeks").is_empty());
    }
}

#[test]
fn a_half_written_last_line_is_left_out_in_every_format() {
    let site = Site::new("");
    for format in ["slurm", "pbs", "gridengine", "lsf"] {
        let whole = site.run(&format!("generate --format {format} --jobs 5")).out;
        let last_line = whole.lines().last().unwrap().len();
        for kept in [last_line / 3, last_line / 2] {
            site.write("log", &whole[..whole.len() - 1 - last_line + kept]);
            assert_eq!(
                site.audit("log")["records"]["skipped"].to_string(),
                r#"{"half-written-last-line":1}"#,
                "{format}"
            );
        }
    }
}

#[test]
fn an_unreadable_record_is_counted_and_located() {
    let site = Site::new("");
    let mut lines: Vec<_> =
        log(10, &[sacct::Jobs { count: 3000, ..good("cy") }]).lines().map(str::to_owned).collect();
    lines.insert(5001, "this|is|no|record".into());
    lines[5500] = lines[5500].replace("|36000|", "|ten hours|");
    site.write("log", lines.join("\n") + "\n");
    site.run("audit log")
        .exits(0)
        .says("log:5002: it has 4 fields")
        .says("log:5501: ElapsedRaw is `ten hours`")
        .says("1 malformed, 1 bad-value");
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause() {
    let site = Site::new("");
    site.write("good", clean());
    site.run("audit missing good").exits(1).says("missing: there is no such file").says("30 jobs");
    let dates = "JobID,User,Start,End\n1,ana,01/02/2025 10:00,01/02/2025 11:00\n";
    let nodes = std::fs::read_to_string(data("slurm-22.05/scontrol-nodes.txt")).unwrap();
    let refusals = [
        ("Dear diary\n", "no known format. Expected"),
        (dates, "line 2: End is `01/02/2025 11:00`"),
        (&nodes, "--nodes"),
        ("{\"jobs\": [{\"job_id\"", "cut off"),
    ];
    for (text, cause) in refusals {
        site.write("file", text);
        site.run("audit file").exits(1).says(cause);
    }
}

#[test]
fn one_week_of_a_long_log_is_found_without_reading_the_rest() {
    let site = Site::new("");
    let years = site
        .run("generate --format gridengine --jobs 40000 --users 20 --weeks 150 --week 2026-W10")
        .out;
    let mut lines: Vec<_> = years.lines().collect();
    let inside = lines
        .iter()
        .position(|line| {
            line.split(':').nth(10).is_some_and(|end| end.parse::<i64>().unwrap() > monday(10))
        })
        .unwrap();
    lines.insert(inside, "damage:in:the:week");
    lines.insert(1000, "damage:long:before");
    site.write("log", lines.join("\n") + "\n");
    let skimmed = site.run("jobs log --week 2025-W10 --json").says(&format!("log:{}:", inside + 2));
    let whole = site.run("jobs log --week 2025-W10 --json --read-all").says("log:1001:");
    assert!(
        skimmed.out == whole.out
            && skimmed.rows().len() > 200
            && !skimmed.err.contains("log:1001:")
    );

    lines.rotate_left(20_000);
    site.write("log", lines.join("\n") + "\n");
    assert_eq!(
        site.json("jobs log --week 2025-W10").len(),
        whole.rows().len(),
        "a log that is out of order is read whole"
    );
}

#[test]
fn of_two_copies_the_one_with_a_gpu_reading_counts_wherever_it_stands() {
    let header = "JobID|User|State|Start|End|AllocTRES|TotalCPU|TRESUsageInTot\n";
    let copy = |usage: &str| {
        let run =
            "COMPLETED|2025-03-03T00:00:00|2025-03-07T04:00:00|cpu=1,gres/gpu=1,node=1|4-00:00:00";
        format!("7|ana|{run}|\n7.batch||{run}|{usage}\n")
    };
    let (with, without) = (copy("mem=1G,gres/gpuutil=3"), copy("mem=1G"));
    let site = Site::new("");
    for log in [[header, &with, &without], [header, &without, &with]] {
        site.write("log", log.concat());
        assert_eq!(pick(&site.findings("log"), &["rule"]), ["low-gpu"]);
    }
}

#[test]
fn every_log_may_end_its_lines_in_a_bare_carriage_return() {
    let site = Site::new("");
    for format in ["slurm", "pbs", "gridengine", "lsf"] {
        let log = site.run(&format!("generate --format {format} --jobs 2000")).exits(0).out;
        site.write("old", log.replace('\n', "\r"));
        site.write("plain", log);
        assert!(site.json("jobs old") == site.json("jobs plain"), "{format}");
    }
}
