//! The files of `templates/`, which are compiled in.

/// The path of a file inside its folder, and its text.
pub type File = (&'static str, &'static str);

macro_rules! files {
    ($folder:literal: $($name:literal),+ $(,)?) => {
        &[$(($name, include_str!(concat!("../../../templates/", $folder, $name)))),+]
    };
}

macro_rules! language {
    ($folder:literal) => {
        files![$folder:
            "phrases.toml",
            "notice.txt.hbs",
            "reminder.txt.hbs",
            "final.txt.hbs",
            "thanks.txt.hbs",
            "correction.txt.hbs",
            "warning.txt.hbs",
            "stopped.txt.hbs",
            "job-end.txt.hbs",
            "summary.txt.hbs",
            "parts/closing.txt.hbs",
            "rules/low-cpu.hbs",
            "rules/low-memory.hbs",
            "rules/gpu-hoarding.hbs",
            "rules/short-jobs.hbs",
            "rules/low-gpu.hbs",
            "rules/long-time-limit.hbs",
            "rules/scattered-job.hbs",
            "rules/oversized-gpu.hbs",
            "rules/unused-resource.hbs",
            "rules/lost-work.hbs",
        ]
    };
}

pub const PHRASES: &str = "phrases.toml";
pub const CLOSING_IN_HTML: &str = "parts/closing.html.hbs";

pub const ENGLISH: &[File] = language!("en/");
pub const LANGUAGES: [(&str, &[File]); 3] =
    [("en", ENGLISH), ("de", language!("de/")), ("fr", language!("fr/"))];

/// These are only in English.
pub const FOR_ADMINISTRATORS: &[File] = files!["": "digest.txt.hbs", "alert.txt.hbs"];

/// These have no words for a researcher, and escape what they are given.
pub const HTML: &[File] = files!["":
    "parts/page.html.hbs",
    "parts/sections.html.hbs",
    "parts/closing.html.hbs",
    "report/page.html.hbs",
    "report/chart.html.hbs",
    "report/table.html.hbs",
];

/// Each with its path in a site's `templates_dir`, where English has no folder of its own.
pub fn files() -> impl Iterator<Item = (String, &'static str)> {
    let top = [ENGLISH, FOR_ADMINISTRATORS, HTML].into_iter().flatten();
    let others = LANGUAGES[1..].iter().flat_map(|(code, files)| {
        files.iter().map(move |(name, text)| (format!("{code}/{name}"), *text))
    });
    top.map(|(name, text)| ((*name).to_owned(), *text)).chain(others)
}

#[test]
fn every_rule_has_a_template() {
    for rule in crate::audit::rules::ALL {
        assert!(ENGLISH.iter().any(|(name, _)| *name == format!("rules/{}.hbs", rule.name)));
    }
}
