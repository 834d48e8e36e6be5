//! A message as its reader gets it.

use super::assert_has;

#[derive(Clone, Debug)]
pub struct Letter {
    /// Of 2025.
    pub week: i64,
    pub kind: String,
    pub to: String,
    pub subject: String,
    pub language: String,
    pub text: String,
    pub html: String,
}

impl Letter {
    /// The files transport names a message `2025-W03-notice-...`.
    pub fn read(path: &std::path::Path) -> Self {
        let name: Vec<_> = path.file_name().unwrap().to_str().unwrap().split('-').collect();
        let bytes = std::fs::read(path).unwrap();
        let message = mail_parser::MessageParser::new().parse(&bytes).unwrap();
        let address = message.to().unwrap().first().unwrap().address().unwrap();
        Self {
            week: name[1][1..].parse().unwrap(),
            kind: name[2].into(),
            to: address.strip_suffix("@example.org").unwrap().into(),
            subject: message.subject().unwrap().into(),
            language: message.header_raw("Content-Language").unwrap().trim().into(),
            html: message.body_html(0).unwrap().into(),
            text: message.body_text(0).unwrap().replace('\r', ""),
        }
    }

    fn prose(&self) -> String {
        self.text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert_has(&self.text, words);
        self
    }

    #[track_caller]
    pub fn never_says(&self, words: &str) -> &Self {
        assert!(!self.prose().contains(words), "`{words}` in:\n{}", self.text);
        self
    }

    /// Only the entry on the jobs of one name.
    #[track_caller]
    pub fn about(&self, name: &str) -> Self {
        let start = format!("\n\n\"{name}");
        let (_, rest) = self.text.split_once(&start).unwrap_or_else(|| panic!("{}", self.text));
        Self { text: rest.split("\n\n\"").next().unwrap().into(), ..self.clone() }
    }

    /// Only the findings of one login, in a message about several.
    pub fn about_login(&self, login: &str) -> Self {
        let entries =
            self.text.split("\n\n\"").map(|text| Self { text: text.into(), ..self.clone() });
        let mut own = entries.filter(|entry| entry.prose().contains(&format!("login {login}.")));
        own.next().unwrap()
    }

    /// All that is set apart to be pasted.
    pub fn lines(&self) -> Vec<&str> {
        let is_to_paste = |paragraph: &&str| {
            ["    #", "    --", "    i=", "    n="].iter().any(|start| paragraph.starts_with(start))
        };
        let lines = self.text.split("\n\n").filter(is_to_paste).flat_map(str::lines);
        lines.map(|line| line.strip_prefix("    ").unwrap()).collect()
    }

    /// The indented paragraph that starts so, without its indent.
    #[track_caller]
    pub fn block(&self, start: &str) -> String {
        let start = format!("    {start}");
        let found: Vec<_> = self.text.split("\n\n").filter(|it| it.starts_with(&start)).collect();
        assert_eq!(found.len(), 1, "paragraphs that start `{start}` in:\n{}", self.text);
        found[0].lines().map(|line| &line[4..]).collect::<Vec<_>>().join("\n")
    }

    /// The Slurm options among those lines, for a script or for the command line.
    pub fn options(&self) -> String {
        let lines = self.lines().into_iter().map(|line| line.trim_start_matches("#SBATCH "));
        lines.filter(|line| line.starts_with("--")).collect::<Vec<_>>().join(" ")
    }

    /// The Slurm options in sentences that start with "Remove".
    pub fn removed(&self) -> Vec<String> {
        let prose = self.prose();
        let sentences = prose.split(" Remove ").skip(1).filter_map(|rest| rest.split('.').next());
        let words = sentences.flat_map(|sentence| sentence.split([' ', ',']));
        words.filter(|word| word.starts_with("--")).map(str::to_owned).collect()
    }

    /// What the bundling loop runs in POSIX `sh`, over the jobs of an array from 1 to `jobs`.
    pub fn tasks_run(&self, index: &str, jobs: u32) -> Vec<u32> {
        let script = self.lines().join("\n").replace("./your_task", "echo");
        let output = |job: u32| {
            let mut shell = std::process::Command::new("sh");
            super::Ran::of(shell.args(["-euc", &script]).env(index, job.to_string())).exits(0).out
        };
        let all: String = (1..=jobs).map(output).collect();
        all.lines().map(|line| line.parse().unwrap()).collect()
    }
}
