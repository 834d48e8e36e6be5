//! `me`, `job` and the weekly run say the same of the same records.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::cluster::Cluster;
use crate::support::work::{Work, honest, roomy, serial, work};
use crate::support::{Site, pick};

/// The options in the lines that a command prints, which has no database to read.
fn shown(heron: &Cluster, words: &str) -> String {
    let _ = std::fs::rename(heron.site.path("state/jobaudit.db"), heron.site.path("hidden.db"));
    let out = heron.site.run(words).exits(0).out;
    let options = out.lines().filter_map(|line| line.trim().strip_prefix("#SBATCH "));
    options.collect::<Vec<_>>().join(" ")
}

#[test]
fn me_uses_other_peoples_jobs_as_the_weekly_run_does() {
    let mut heron = Cluster::new("");
    let zero = |user| work(user, "--gres=gpu:1 -c 6 --mem=48G").gpus_busy(0.0);
    heron.play(&[work("whole", "--exclusive --mem=4G"), zero("idle"), zero("mute").on("p1")]);
    heron.assert_heard(&[("whole", "1 notice"), ("idle", "1 notice"), ("mute", "")]);

    assert_eq!(shown(&heron, "me logs --user whole"), "--ntasks=1 --cpus-per-task=1 --mem=4G");
    let is_told =
        |user| heron.site.run(&format!("me logs --user {user}")).out.contains("no GPU use");
    assert_eq!(["idle", "mute"].map(is_told), [true, false]);
}

#[test]
fn job_advises_on_a_run_by_all_the_runs_of_its_name() {
    let mut heron = Cluster::new("");
    heron.play(&[
        roomy("ana"),
        roomy("ben"),
        serial("cy"),
        roomy("ana").runs(1).peak(33.0),
        roomy("ben").runs(1).peak(120.0),
    ]);
    let advice = ["job 1000001 logs", "job 1000013 logs", "job 1000025 logs"]
        .map(|words| shown(&heron, words));
    assert_eq!(advice, ["--mem=66G", "", "--ntasks=1 --cpus-per-task=1 --mem=6G"]);
    heron.assert_told(&[("ana", &advice[0]), ("ben", "nothing"), ("cy", &advice[2])]);
}

#[test]
fn me_and_job_find_earlier_weeks_in_the_records() {
    let mut heron = Cluster::new("");
    heron.play(&[roomy("firm").runs(3).peak(40.0), roomy("excused").peak(130.0)]);
    heron.play(&[roomy("firm"), roomy("excused")]);
    heron.assert_told(&[("firm", "--mem=50G"), ("excused", "nothing")]);
    let commands = [
        "me logs --week 2025-W02 --user firm",
        "job 2000001 logs",
        "me logs --week 2025-W02 --user excused",
        "job 2000013 logs",
    ];
    assert_eq!(commands.map(|words| shown(&heron, words)), ["--mem=50G", "--mem=50G", "", ""]);
}

#[test]
fn me_and_job_work_out_our_earlier_advice_and_do_not_cut_it_again() {
    let many = roomy("ana").runs(40);
    let mut heron = Cluster::new("");
    heron.play(std::slice::from_ref(&many)).assert_told(&[("ana", "--mem=40G")]);
    let cut = many.following(&heron.notice("ana"));
    // Ben asks for the same of his own accord.
    heron
        .play(&[cut.clone(), cut.by("ben")])
        .assert_told(&[("ana", "nothing"), ("ben", "--mem=18G")]);
    let commands = ["me logs --week 2025-W02 --user ana", "job 2000001 logs", "job 2000041 logs"];
    assert_eq!(commands.map(|words| shown(&heron, words)), ["", "", "--mem=18G"]);
}

#[test]
fn job_leaves_alone_a_run_whose_ranks_set_it_apart_from_wasteful_ones() {
    let mut heron = Cluster::new("");
    heron.play(&[
        work("ana", "-c 24 --mem=6G").busy(1.0),
        work("ana", "-n 24 --mem=6G").srun().busy(23.5),
    ]);
    let verdict = |id| heron.site.json(&format!("job {id} logs"))[0]["verdict"].clone();
    assert_eq!(verdict(1000001), "relax: some runs used only one core.");
    assert_eq!(
        verdict(1000013),
        "Nothing to change: as far as we can measure, a smaller request would gain little here."
    );
}

#[test]
fn no_command_gives_a_figure_that_a_later_week_has_outgrown() {
    let mut heron = Cluster::new("");
    heron.play(&[roomy("ana"), roomy("ben")]).play(&[roomy("ana").runs(1).peak(120.0)]);

    let weeks = "logs --from 2024-12-30 --to 2025-01-12";
    assert_eq!(shown(&heron, &format!("me {weeks} --user ana")), "");
    assert_eq!(shown(&heron, &format!("me {weeks} --user ben")), "--mem=40G");
    assert_eq!(pick(&heron.site.findings(weeks), &["user"]), ["ben"]);
}

#[test]
fn brief_runs_are_judged_alike_in_every_sum() {
    let brief = |user, runs| serial(user).seconds(540).runs(runs);
    let mut heron = Cluster::new("");
    heron.play(&[brief("ana", 100), brief("ben", 99)]);

    let stats = heron.site.json("stats logs --by user");
    for (user, share) in [("ana", 1.0), ("ben", 0.0)] {
        let row = stats.iter().find(|row| row["key"] == user).unwrap();
        assert_eq!(row["judged_share"], share, "stats of {user}");
        assert_eq!(heron.site.json(&format!("me logs --user {user}"))[0]["judged_share"], share);
    }
}

/// One script that may be tidy or wasteful in any way.
fn any_work(user: &str, random: &mut fastrand::Rng) -> (Work, String) {
    let (cores, gib) = (random.u32(1..=40), random.u32(4..=170));
    let memory = match random.bool() {
        true => format!("--mem={gib}G"),
        false => format!("--mem-per-cpu={}M", gib * 1024 / cores),
    };
    let options = format!("--cpus-per-task={cores} {memory} --time=24:00:00");
    let work = work(user, &options)
        .runs(random.u32(1..=20))
        .hours(random.i64(1..=20))
        .busy((f64::from(cores) * random.f64().powi(2)).max(1.0))
        .peak((f64::from(gib) * 0.6 * random.f64().powi(2)).max(0.5));
    (work, options)
}

/// The cores and memory of each edit among some findings on one person, and all its lines.
fn advised(findings: &Value, user: &str) -> (BTreeSet<String>, BTreeSet<String>) {
    let theirs = findings.as_array().unwrap().iter().filter(|finding| finding["user"] == user);
    let entries = theirs.flat_map(|finding| finding["advice"].as_array().unwrap());
    let (mut figures, mut lines) = (BTreeSet::new(), BTreeSet::new());
    for advice in
        entries.filter(|it| it["change"].as_object().unwrap().values().any(|v| !v.is_null()))
    {
        figures.extend(pick([&advice["change"]], &["cores", "mem_bytes"]));
        let own = advice["lines"].as_array().into_iter().flatten();
        lines.extend(own.map(|line| line.as_str().unwrap().to_owned()));
    }
    (figures, lines)
}

fn directives_in(text: &str) -> BTreeSet<String> {
    let lines = text.lines().filter_map(|line| Some(&line[line.find("#SBATCH --")?..]));
    let lines = lines.map(|line| line.split('<').next().unwrap().trim().replace("&#x3D;", "="));
    lines.collect()
}

/// The figures and lines that `job --json` gives, once every other way of asking has given the same.
fn the_one_answer(site: &Site, user: &str, typed: &str) -> (BTreeSet<String>, BTreeSet<String>) {
    let id = site.json(&format!("jobs logs --user {user}")).remove(0)["id"].take();
    let (me, job) =
        (format!("me logs --user {user}"), format!("job {} logs", id.as_str().unwrap()));
    let (figures, lines) = advised(&site.json(&job)[0]["findings"], user);
    assert!(figures.len() <= 1, "{user}: {figures:?}");

    site.run(&format!("{me} --html own.html")).exits(0);
    for text in [site.run(&job).out, site.run(&me).out, site.read("own.html")] {
        assert_eq!(directives_in(&text), lines, "{user}: {text}");
    }

    let own = site.json(&me).remove(0);
    let family = pick([&own["families"][0]], &["advised_cores", "advised_mem_bytes"]).remove(0);
    assert_eq!(&family, figures.first().map_or("null null", String::as_str), "{user}");
    let row = format!(",{},", family.replace("null", "").replace(' ', ","));
    assert!(site.run(&format!("{me} --csv")).out.contains(&row), "{user}");
    for findings in [&own["findings"], &site.audit("logs")["findings"]] {
        assert!(advised(findings, user).1.is_subset(&lines), "{user}: {findings}");
    }

    let script = Vec::from_iter(typed.split(' ').map(|option| format!("#SBATCH {option}\n")));
    site.write("job.sh", format!("#!/bin/sh\n#SBATCH -J relax\n{}./run\n", script.concat()));
    site.run(&format!("fix job.sh logs --user {user} --write")).exits(0);
    let (before, fixed) = (directives_in(&script.concat()), directives_in(&site.read("job.sh")));
    let is_a_count = |line: &&String| line.contains("--cpus-per-task");
    let cores = lines.iter().find(is_a_count).or(before.iter().find(is_a_count));
    assert_eq!(
        (fixed.iter().find(is_a_count), fixed == before),
        (cores, lines.is_empty()),
        "{user}"
    );
    (figures, lines)
}

#[test]
fn on_random_logs_a_script_has_one_answer_wherever_it_is_read() {
    let (mut mailed, mut only_shown) = (0, 0);
    for seed in 0..3 {
        let mut random = fastrand::Rng::with_seed(seed);
        let works = Vec::from_iter((0..7).map(|n| any_work(&format!("user{n}"), &mut random)));
        let mut heron = Cluster::new("");
        // The last week's notice or reminder rests on all three.
        for _ in 0..3 {
            let mut week = Vec::from_iter((0..30).map(|n| honest(&format!("tidy{n}")).runs(1)));
            week.extend(works.iter().map(|(work, _)| work.runs(random.u32(1..=20))));
            heron.play(&week);
        }

        for (Work { user, .. }, typed) in &works {
            let (figures, lines) = the_one_answer(&heron.site, user, typed);
            let weeks = heron.site.json(&format!("user {user}")).remove(0)["weeks"].take();
            let last = weeks.as_array().unwrap().last().unwrap();
            assert!(advised(&last["findings"], user).0.is_subset(&figures), "{seed}: {user}");

            let contacts = heron.site.json(&format!("contacts --user {user}"));
            match contacts.last().filter(|it| it["week"] == last["week"] && it["kind"] != "thanks")
            {
                Some(contact) => {
                    let letter = heron.letter(user);
                    assert_eq!(
                        BTreeSet::from_iter(letter.lines().into_iter().map(str::to_owned)),
                        lines
                    );
                    assert_eq!(
                        advised(&json!([contact]), user),
                        (figures, lines),
                        "{seed}: {user}"
                    );
                    mailed += 1;
                }
                None => only_shown += usize::from(!lines.is_empty()),
            }
        }
    }
    assert!(mailed >= 3 && only_shown >= 3, "{mailed} were mailed, and {only_shown} only shown");
}
