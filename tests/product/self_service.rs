//! `probe`, and how output behaves at a terminal.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::*;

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
