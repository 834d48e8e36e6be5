//! A message is in its reader's language, and in no other.

use std::collections::BTreeSet;

use crate::support::cluster::Cluster;
use crate::support::letter::Letter;
use crate::support::work::{Work, hoarding, roomy, serial, work};

/// One person for each, whose name is no word.
pub fn every_kind_of_waste() -> Vec<Work> {
    let tiny = |user| work(user, "--mem=1G").array(1..=1100).seconds(2).peak(0.1);
    let on_gpus =
        |user, gpus| work(user, &format!("--gres=gpu:{gpus} -c 8 --mem=40G")).busy(7.0).peak(30.0);
    vec![
        serial("u1"),
        roomy("u2"),
        hoarding("u3"),
        hoarding("u4").busy(38.0),
        serial("u5").hours(24).busy(0.05).ending("TIMEOUT"),
        serial("u6").ending("FAILED"),
        work("u7", "-c 40 --mem=80G -t 20:00:00").busy(6.0),
        work("u8", "-N 2 -n 48 --mem=30G").srun().busy(8.0),
        on_gpus("u9", 4).gpus_busy(0.4),
        on_gpus("u10", 1).gpus_busy(0.07),
        tiny("u11"),
        tiny("u12").ending("FAILED"),
        roomy("u13").submitted_by("salloc -c 3 --mem=160G"),
        work("pipe", "-c 24 --mem=24G").named("nf-QC_(a)").submitted_by("sbatch .command.run"),
    ]
}

const LETTER: char = 'ж';

fn scribbled(words: &str) -> String {
    words.replace(|sign: char| sign.is_ascii_alphabetic(), &LETTER.to_string())
}

/// With every word scribbled over, but for the names that Handlebars goes by.
fn translated(template: &str) -> String {
    let mut pieces = template.split("{{");
    let mut out = scribbled(pieces.next().unwrap()).replacen(&scribbled("Subject:"), "Subject:", 1);
    for (call, after) in pieces.map(|piece| piece.split_once("}}").unwrap()) {
        let has_words = call.starts_with("count ") || call.starts_with("plural ");
        let arguments = call.split(['"', '\'']).enumerate();
        let call = arguments
            .map(|(at, text)| if has_words && at % 2 == 1 { scribbled(text) } else { text.into() });
        out += &format!("{{{{{}}}}}{}", Vec::from_iter(call).join("\""), scribbled(after));
    }
    out
}

fn translate(value: &mut toml::Value) {
    match value {
        toml::Value::String(text) if !text.contains("DAY") => *text = translated(text),
        toml::Value::Array(all) => all.iter_mut().for_each(translate),
        toml::Value::Table(all) => all.iter_mut().for_each(|(_, value)| translate(value)),
        _ => {}
    }
}

/// A site whose own language is `zz`, made from the English.
fn speaking_scribbles() -> Cluster {
    let heron = Cluster::new("");
    let site = &heron.site;
    site.run("init --templates english").exits(0);
    let mut phrases = toml::Value::Table(site.read("english/phrases.toml").parse().unwrap());
    translate(&mut phrases);
    site.write("own/zz/phrases.toml", toml::to_string(&phrases).unwrap());

    for folder in ["", "parts/", "rules/"] {
        for entry in site.path(&format!("english/de/{folder}")).read_dir().unwrap() {
            let name = format!("{folder}{}", entry.unwrap().file_name().to_str().unwrap());
            if name.ends_with(".hbs") {
                site.write(
                    &format!("own/zz/{name}"),
                    translated(&site.read(&format!("english/{name}"))),
                );
            }
        }
    }
    site.write("owners.csv", "chem,head@example.org\n");
    let mail = "owners_file = \"owners.csv\"\nowner_summaries = true";
    heron.configure("language = \"zz\"\ntemplates_dir = \"own\"\n", "", mail);
    heron
}

/// Outside lines to paste, options and addresses, and but for the names in the records.
fn latin_words(text: &str) -> BTreeSet<String> {
    let names =
        ["relax", "heron", "chem", "QC", "pipe", "bystander", "salloc", "ana", "Subject", "main"];
    let prose =
        text.lines().filter(|line| !line.starts_with("    ")).flat_map(str::split_whitespace);
    let words = prose.filter(|word| !word.starts_with('-') && !word.contains('@'));
    let words = words.flat_map(|word| word.split(|sign: char| !sign.is_ascii_alphabetic()));
    words.filter(|word| word.len() > 1 && !names.contains(word)).map(str::to_owned).collect()
}

/// What a browser shows, less the lines to paste.
fn shown(html: &str) -> String {
    let pieces =
        html.split('<').filter(|piece| !piece.starts_with("pre") && !piece.starts_with("style"));
    let texts = pieces.filter_map(|piece| Some(piece.split_once('>')?.1));
    Vec::from_iter(texts)
        .join(" ")
        .replace("&quot;", "\"")
        .replace("&#x3D;", "=")
        .replace("&#x27;", "'")
        .replace("&lt;", "<")
}

#[test]
fn no_english_is_left_in_mail_to_a_researcher_or_an_owner() {
    let (mut heron, mut works) = (speaking_scribbles(), every_kind_of_waste());
    heron.play(&works);
    works[0] = works[0].asking("-c 1 --mem=6G");
    works[1] = works[1].asking("-c 3 --mem=40G").peak(40.0).ending("OUT_OF_MEMORY");
    heron.repeat(5, &works);

    let letters = Vec::from_iter(heron.mail("").into_iter().filter(|letter| letter.to != "admins"));
    let kinds = BTreeSet::from_iter(letters.iter().map(|letter| letter.kind.as_str()));
    assert_eq!(kinds, ["correction", "final", "notice", "reminder", "summary", "thanks"].into());
    assert!(letters.iter().any(|letter| letter.to == "head" && letter.kind == "final"));
    for Letter { subject, text, html, language, .. } in &letters {
        let all = format!("{subject}\n{text}\n{}", shown(html));
        assert!(
            latin_words(&all).is_empty() && language == "zz",
            "{:?} in:\n{all}",
            latin_words(&all)
        );
    }

    let in_the_sample = ["Ana", "Lopez", "regrid", "scancel", "tiger"].map(String::from).into();
    for kind in ["warning", "stopped"] {
        let sample = heron.site.run(&format!("preview {kind}")).exits(0).out;
        assert!(
            sample.contains(LETTER) && latin_words(&sample).is_subset(&in_the_sample),
            "{sample}"
        );
    }
}

#[test]
fn no_english_is_left_in_what_a_researcher_or_an_owner_asks_for() {
    let mut heron = speaking_scribbles();
    heron.play(&every_kind_of_waste());
    for command in
        ["me --user u1 logs", "me --user u5 logs", "job 1000001 logs", "statement --account chem"]
    {
        let out = heron.site.run(command).exits(0).out;
        let left = Vec::from_iter(latin_words(&out));
        assert!(out.contains(LETTER) && left.is_empty(), "{left:?} in:\n{out}");
    }
}

#[test]
fn a_language_that_lacks_a_sentence_is_refused() {
    let heron = speaking_scribbles();
    std::fs::remove_file(heron.site.path("own/zz/rules/low-gpu.hbs")).unwrap();
    heron.site.run("check").exits(2).says("own/zz lacks rules/low-gpu.hbs");

    heron.configure("language = \"nl\"\n", "", "");
    heron.site.run("check").exits(2).says("none of de, en, fr");
}

#[test]
fn each_person_gets_their_own_language_with_its_numbers_and_the_same_lines() {
    let mut heron = Cluster::new("");
    heron.configure(
        "language = \"de\"\ntemplates_dir = \"own\"\n",
        "",
        "address_file = \"people.csv\"",
    );
    heron.site.write("own/parts/closing.txt.hbs", "Ihr Rechenzentrum");
    let rows =
        ["ana;fr_CA", "ben;English", "cy;", "dev;Klingon"].map(|row| row.split_once(';').unwrap());
    let rows = rows.map(|(user, language)| format!("{language};{user}@example.org;{user}\r\n"));
    heron.site.write("people.csv", format!("\u{feff}Language;E-Mail;Login\r\n{}", rows.concat()));
    heron.play(&["ana", "ben", "cy", "dev"].map(|user| roomy(user).peak(9.5)));

    let [french, english, german, unknown] =
        ["ana", "ben", "cy", "dev"].map(|user| heron.letter(user));
    assert_eq!(
        [&french, &english, &german, &unknown].map(|it| &it.language),
        ["fr", "en", "de", "de"]
    );
    french.says("9,5 Gio").never_says("Rechenzentrum");
    english.says("9.5 GiB").never_says("Rechenzentrum");
    german.says("9,5 GiB").says("Ihr Rechenzentrum");
    assert!(german.html.contains("Ihr Rechenzentrum") && german.html.contains("lang=\"de\""));
    assert!(french.lines() == english.lines() && german.lines() == ["#SBATCH --mem=40G"]);
    heron.site.run("check --now 2025-01-06").says("the language `Klingon`");
}
