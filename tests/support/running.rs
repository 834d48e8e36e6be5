//! A scheduler that answers with what a test has put in files, and `watch` run on it as its timer would.

use std::fmt::Write;

use super::cluster::Cluster;
use super::sacct::monday;
use super::work::clock;
use super::{Ran, pick};

pub const QUARTER: i64 = 900;

/// A Slurm job with only a batch step. It has run for an hour at the first pass.
#[derive(Clone)]
pub struct Job {
    pub id: String,
    pub user: &'static str,
    pub name: &'static str,
    pub comment: &'static str,
    pub has_a_script: bool,
    pub account: &'static str,
    pub held: &'static str,
    pub state: &'static str,
    /// CPU time and bytes read so far, by the seconds since the first pass.
    pub cpu: fn(i64) -> i64,
    pub read: fn(i64) -> i64,
    /// Now, and at the most.
    pub gpu_use: Option<(u32, u32)>,
}

/// On 64 cores, where the default floor is reached in the default window.
pub fn idle(id: impl ToString, user: &'static str) -> Job {
    let (name, account, held, state) = ("sim", "chem", "cpu=64,mem=8G,node=1", "RUNNING");
    Job {
        id: id.to_string(),
        user,
        name,
        account,
        held,
        state,
        comment: "(null)",
        has_a_script: true,
        cpu: |_| 5000,
        read: |_| 1 << 30,
        gpu_use: None,
    }
}

pub fn busy(id: impl ToString, user: &'static str) -> Job {
    Job { cpu: |time| 5000 + time, ..idle(id, user) }
}

pub struct Watched {
    pub heron: Cluster,
    /// The first pass is on its Tuesday.
    pub week: i64,
    /// Since the first pass.
    pub time: i64,
}

impl Watched {
    /// `settings` start inside `[mail]`.
    pub fn new(format: &str, settings: &str) -> Self {
        let watched = Self { heron: Cluster::new(""), week: 1, time: 0 };
        watched.configure(format, settings);

        let site = &watched.heron.site;
        for program in ["sstat", "sacct", "qstat", "bjobs"] {
            site.script(
                &format!("bin/{program}"),
                &format!("echo \"$*\" >> {program}.calls; cat {program}.txt"),
            );
        }
        // So that no real one on this host is asked.
        for program in ["scontrol", "sacctmgr", "sinfo"] {
            site.script(&format!("bin/{program}"), "exit 1");
        }
        // It puts the suffix of the first field that is asked for after each.
        let suffix = "for last; do :; done; first=${last%%,*}";
        site.script(
            "bin/squeue",
            &format!("{suffix}; sed \"s/|/${{first#*:}}/g; s/\\$/${{first#*:}}/\" squeue.txt"),
        );
        watched
    }

    pub fn configure(&self, format: &str, settings: &str) {
        self.heron.configure("", &format!("format = \"{format}\"\n"), settings);
    }

    pub fn now(&self) -> i64 {
        monday(self.week) + 86_400 + self.time
    }

    pub fn run(&self, words: &str) -> Ran {
        let site = &self.heron.site;
        let path = format!("{}:/usr/bin:/bin", site.path("bin").display());
        Ran::of(site.command(&format!("{words} --now {}", self.now())).env("PATH", path))
    }

    pub fn list(&self, jobs: &[Job]) {
        let (mut squeue, mut sstat, mut sacct) = (String::new(), String::new(), String::new());
        let (start, ran) = (self.now() - self.time - 3600, clock(3600 + self.time));
        for job in jobs {
            let Job { id, user, name, comment, account, held, state, cpu, read, gpu_use, .. } = job;
            let is_batch = u8::from(job.has_a_script);
            let raw = id.replace('_', "0");
            let of_gpus = |percent| format!(",gres/gpuutil={percent}");
            let (now, most) =
                gpu_use.map(|(now, most)| (of_gpus(now), of_gpus(most))).unwrap_or_default();
            let used = format!("cpu={},fs/disk={}{now}", clock(cpu(self.time)), read(self.time));
            writeln!(squeue, "{raw}|{id}|{user}|{account}|cpu|normal|{state}|{start}|{ran}|3-00:00:00|c1|{held}|{name}|{is_batch}|{comment}").unwrap();
            writeln!(sstat, "{raw}.batch|1|c1|{used}|fs/disk=0|cpu=00:00:01{most}").unwrap();
            writeln!(sacct, "{raw}|{state}\n{raw}.batch|{state}").unwrap();
        }
        for (program, text) in [("squeue", squeue), ("sstat", sstat), ("sacct", sacct)] {
            self.heron.site.write(&format!("{program}.txt"), text);
        }
    }

    /// One pass, after which a quarter of an hour goes by.
    pub fn pass(&mut self, jobs: &[Job], words: &str) -> Ran {
        self.list(jobs);
        let ran = self.run(&format!("watch {words}"));
        self.time += QUARTER;
        ran
    }

    /// Returns `id decision` of each idle job at the last.
    #[track_caller]
    pub fn passes(&mut self, count: usize, jobs: &[Job]) -> Vec<String> {
        let each = (0..count).map(|_| self.pass(jobs, "--json").exits(0));
        pick(&each.last().unwrap().rows(), &["id", "decision"])
    }

    /// `user kind status` of each message to a user.
    pub fn mail(&self) -> Vec<String> {
        pick(&self.heron.site.json("contacts"), &["user", "kind", "status"])
    }
}
