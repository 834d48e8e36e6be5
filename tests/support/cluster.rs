//! A site that is run week after week, and the mail that comes of it.

use super::letter::Letter;
use super::work::{Work, honest, log};
use super::{Ran, Site, TO_FILES, pick};

/// A core comes with 4 GiB, except on `big1`, and a GPU with 12 cores and 96 GiB.
const HERON: &str = r#"
[[cluster]]
name = "heron"
files = ["logs"]
slurm_version = "24.11.5"
node = [
  { names = "c[1-32]", cores = 48, memory = "192G" },
  { names = "big1", cores = 48, memory = "3072G" },
  { names = "h[1-4]", cores = 48, memory = "384G", gpus = 4, gpu_type = "h100" },
  { names = "p[1-2]", cores = 48, memory = "384G", gpus = 4, gpu_type = "p100" },
]
"#;

pub const NOTHING: &str = "nothing";
pub const A_QUESTION: &str = "a question";

pub struct Cluster {
    pub site: Site,
    /// The last that was played.
    pub week: i64,
}

impl Cluster {
    /// `settings` start inside `[[cluster]]`.
    pub fn new(settings: &str) -> Self {
        let cluster = Self { site: Site::new(""), week: 0 };
        cluster.configure("", settings, "");
        cluster
    }

    /// With `scontrol -o show partitions` of these, each a name and its settings.
    pub fn with_partitions(partitions: &[(&str, &str)]) -> Self {
        let line = |(name, settings): &(&str, &str)| {
            format!("PartitionName={name} Nodes=c[1-32] State=UP {settings}\n")
        };
        let cluster = Self::new("nodes = \"partitions\"");
        cluster.site.write("partitions", partitions.iter().map(line).collect::<String>());
        cluster
    }

    pub fn configure(&self, top: &str, cluster: &str, mail: &str) {
        let admins = "admins = [\"admins@example.org\"]";
        self.site.configure(&format!("{top}{HERON}{cluster}{TO_FILES}{admins}\n{mail}"));
    }

    /// Runs the weekly job on the next week, of which these are the records.
    pub fn play_log(&mut self, log: &str) -> Ran {
        self.week += 1;
        self.site.write(&format!("logs/week{:02}", self.week), log);
        self.site.weekly(self.week, "")
    }

    /// The next week's records, with a bystander's, which show that nodes are shared and GPUs report.
    pub fn next_log(&self, works: &[Work]) -> String {
        let on_a_gpu = honest("bystander").asking("--gres=gpu:1 -c 6 --mem=24G").gpus_busy(0.9);
        log(self.week + 1, &[works, &[honest("bystander"), on_a_gpu]].concat())
    }

    #[track_caller]
    pub fn play(&mut self, works: &[Work]) -> &mut Self {
        self.play_log(&self.next_log(works)).exits(0);
        self
    }

    #[track_caller]
    pub fn repeat(&mut self, weeks: u32, works: &[Work]) -> &mut Self {
        for _ in 0..weeks {
            self.play(works);
        }
        self
    }

    /// In order of week, of the files whose names have these words.
    pub fn mail(&self, words: &str) -> Vec<Letter> {
        let files = std::fs::read_dir(self.site.path("state/mail")).into_iter().flatten();
        let files = files.map(Result::unwrap);
        let wanted = files.filter(|file| file.file_name().to_string_lossy().contains(words));
        let mut letters: Vec<_> = wanted.map(|file| Letter::read(&file.path())).collect();
        letters.sort_by_key(|letter| letter.week);
        letters
    }

    pub fn letters(&self, user: &str) -> Vec<Letter> {
        let about = self.mail(&format!("-{user}-"));
        about.into_iter().filter(|letter| letter.to == user).collect()
    }

    /// The last one.
    #[track_caller]
    pub fn letter(&self, user: &str) -> Letter {
        self.letters(user).pop().unwrap_or_else(|| panic!("no letter to {user}"))
    }

    #[track_caller]
    pub fn digest(&self) -> Letter {
        self.mail("-digest-").pop().unwrap()
    }

    /// Such as `1 notice, 3 thanks`.
    pub fn heard(&self, user: &str) -> String {
        let each = self.letters(user).into_iter().map(|it| format!("{} {}", it.week, it.kind));
        each.collect::<Vec<_>>().join(", ")
    }

    /// The options that the last week's letter gives.
    pub fn told(&self, user: &str) -> String {
        match self.letters(user).pop().filter(|letter| letter.week == self.week) {
            None => NOTHING.into(),
            Some(letter) if letter.lines().is_empty() => A_QUESTION.into(),
            Some(letter) => letter.options(),
        }
    }

    /// `user rule stage` of each open case.
    pub fn cases(&self) -> Vec<String> {
        let mut cases = pick(&self.site.json("cases"), &["user", "rule", "stage"]);
        cases.sort();
        cases
    }

    #[track_caller]
    pub fn assert_told(&self, table: &[(&str, &str)]) {
        assert_table(table, |user| self.told(user));
    }

    #[track_caller]
    pub fn assert_heard(&self, table: &[(&str, &str)]) {
        assert_table(table, |user| self.heard(user));
    }

    /// Plays a week and checks the options that each person is given. Those who got some then follow
    /// their letter for two weeks, which must bring no finding, and thanks.
    #[track_caller]
    pub fn assert_advice(&mut self, table: &[(Work, &str)]) {
        self.play(&Vec::from_iter(table.iter().map(|(work, _)| work.clone())));
        self.assert_told(&Vec::from_iter(table.iter().map(|(work, told)| (&*work.user, *told))));

        let first = self.week;
        let advised = table.iter().filter(|(_, told)| told.starts_with("--"));
        let after: Vec<_> =
            advised.map(|(work, _)| work.following(&self.letter(&work.user))).collect();
        self.repeat(2, &after);

        let later =
            format!("SELECT user || ' ' || rule FROM v_findings WHERE week > '2025-W{first:02}'");
        assert_eq!(self.site.sql(&later), [""; 0], "findings on requests that we gave");
        let thanked = format!("{first} notice, {} thanks", first + 2);
        self.assert_heard(&Vec::from_iter(after.iter().map(|work| (&*work.user, &*thanked))));
    }

    #[track_caller]
    pub fn notice(&self, user: &str) -> Letter {
        self.mail(&format!("-notice-{user}-")).remove(0)
    }
}

/// Reports every row that differs.
#[track_caller]
pub fn assert_table(table: &[(&str, &str)], find: impl Fn(&str) -> String) {
    let wrong = table.iter().filter_map(|(key, expected)| {
        let found = find(key);
        (found != *expected).then(|| format!("\n{key}: expected `{expected}`, found `{found}`"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}
