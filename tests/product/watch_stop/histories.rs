//! Random histories of work, gaps, clocks, relays and kills, against what truly happened.

use fastrand::Rng;

use super::{reword, stopped, with_command};
use crate::support::relay::{Act, Relay, Stage};
use crate::support::running::Watched;
use crate::support::sacct::monday;
use crate::support::work::clock;

const HOUR: i64 = 3600;
const PEOPLE: [&str; 8] = ["ana", "ben", "cy", "dev", "eli", "fay", "gus", "hal"];
const HISTORIES: u64 = 8;
const PASSES: usize = 45;

/// One job of each person's. Times are true seconds since the history began.
#[derive(Default)]
struct Truth {
    ran: i64,
    cpu: i64,
    read: i64,
    is_on_its_gpu: bool,
    /// The last time at which it did anything that a counter shows.
    counted_work: i64,
    /// The last at which it worked in any way, or was not measured.
    doubt: i64,
    /// When its owner got a warning that announced the command, and the hours that it promised.
    warning: Option<(i64, i64)>,
    was_stopped: bool,
}

struct History {
    rng: Rng,
    site: Watched,
    relay: Relay,
    jobs: [Truth; 8],
    time: i64,
    clock_error: i64,
    hours_in_the_settings: i64,
    last_whole_pass: i64,
}

impl History {
    fn new(seed: u64) -> Self {
        let (site, relay) = with_command("");
        reword(&site, "max_commands = 2", "idle_for = \"1h\"\nmin_waste = 0");
        site.heron
            .site
            .script("bin/stop", "echo $1 >> stopped; [ ! -e kill-in-stop ] || kill -9 $PPID");
        site.heron
            .site
            .script("bin/sacct", "[ ! -e kill-in-sacct ] || kill -9 $PPID; cat sacct.txt");
        let (rng, jobs) = (Rng::with_seed(seed), Default::default());
        Self {
            rng,
            site,
            relay,
            jobs,
            time: 0,
            clock_error: 0,
            hours_in_the_settings: 1,
            last_whole_pass: 0,
        }
    }

    fn one_in(&mut self, cases: u32) -> bool {
        self.rng.u32(..cases) == 0
    }

    fn let_time_pass(&mut self) {
        let seconds = if self.one_in(25) { 5 * HOUR } else { self.rng.i64(600..=1500) };
        self.time += seconds;
        for job in &mut self.jobs {
            let doing = self.rng.u32(..90);
            job.ran += seconds;
            job.cpu += if doing == 0 { 300 } else { 0 };
            job.read += if doing == 1 { 1 << 30 } else { 0 };
            job.is_on_its_gpu = doing == 2;
            job.counted_work = if doing < 2 { self.time } else { job.counted_work };
            job.doubt = if doing < 3 { self.time } else { job.doubt };
        }
        if self.one_in(12) {
            self.clock_error = self.rng.i64(-3 * HOUR..=3 * HOUR);
        }
        self.site.time = self.time + self.clock_error;
    }

    /// Returns the jobs that cannot be measured from what it lists.
    fn list(&mut self) -> Vec<usize> {
        let (mut squeue, mut sstat, mut sacct, mut hidden) =
            (String::new(), String::new(), String::new(), Vec::new());
        for (id, job) in self.jobs.iter().enumerate() {
            let mishap = self.rng.u32(..120);
            hidden.extend((mishap < 4).then_some(id));
            let state = if mishap == 0 { "SUSPENDED" } else { "RUNNING" };
            let (user, start, ran) = (PEOPLE[id], monday(1), clock(job.ran));
            if mishap != 1 {
                squeue += &format!(
                    "{id}|{id}|{user}|chem|cpu|normal|{state}|{start}|{ran}|30-00:00:00|c1|cpu=64,gres/gpu=1|sim\n"
                );
            }
            let gpu = |percent| {
                if mishap == 2 { String::new() } else { format!(",gres/gpuutil={percent}") }
            };
            let (now, most) = (gpu(if job.is_on_its_gpu { 70 } else { 0 }), gpu(90));
            if mishap != 3 {
                sstat += &format!(
                    "{id}.batch|1|c1|cpu={},fs/disk={}{now}|fs/disk=0|cpu=00:00:01{most}\n",
                    clock(job.cpu),
                    job.read
                );
            }
            sacct += &format!("{id}|RUNNING\n{id}.batch|RUNNING\n");
        }
        for (program, text) in [("squeue", squeue), ("sstat", sstat), ("sacct", sacct)] {
            self.site.heron.site.write(&format!("{program}.txt"), text);
        }
        hidden
    }

    fn meddle(&mut self) {
        let answer = match self.rng.u32(..12) {
            0 => Some((Stage::Greeting, Act::Drop)),
            1 => Some((Stage::Recipient, Act::Reply("451 4.3.0 try later"))),
            2 => Some((Stage::Body, Act::Reply("452 4.3.1 no room"))),
            3 => Some((Stage::Body, Act::Drop)),
            _ => None,
        };
        self.relay.script(move |stage, _| {
            answer.filter(|(at, _)| *at == stage).map_or(Act::Accept, |(_, act)| act)
        });

        if self.one_in(10) {
            let (old, new) = (self.hours_in_the_settings, self.rng.i64(1..=3));
            reword(
                &self.site,
                &format!("command_after = \"{old}h\""),
                &format!("command_after = \"{new}h\""),
            );
            self.hours_in_the_settings = new;
        }
        let id = self.rng.usize(..PEOPLE.len());
        if self.one_in(8) && self.jobs[id].warning.take().is_some() {
            self.site.run(&format!("note {} --bounced gone", PEOPLE[id])).exits(0);
        }
        if self.one_in(10) {
            self.site.run("send");
            self.read_mail();
        }
    }

    fn read_mail(&mut self) {
        for mail in self.relay.received() {
            let message = mail_parser::MessageParser::new().parse(mail.raw.as_bytes()).unwrap();
            let text = Vec::from_iter(message.body_text(0).unwrap().split_whitespace()).join(" ");
            let hours = text.split_once(" h after this message, we will stop it");
            let id = PEOPLE.iter().position(|user| mail.to == format!("{user}@example.org"));
            if let Some((id, (before, _))) = id.zip(hours) {
                self.jobs[id].warning =
                    Some((self.time, before.rsplit(' ').next().unwrap().parse().unwrap()));
            }
        }
        self.relay.forget();
    }

    fn pass(&mut self) {
        let hidden = self.list();
        let kill = ["kill-in-sacct", "kill-in-stop"].get(self.rng.usize(..14)).copied();
        kill.into_iter().for_each(|name| self.site.heron.site.write(name, ""));
        self.site.run("watch");
        kill.into_iter()
            .for_each(|name| std::fs::remove_file(self.site.heron.site.path(name)).unwrap());

        if kill != Some("kill-in-sacct") {
            let is_a_gap =
                self.time - std::mem::replace(&mut self.last_whole_pass, self.time) > HOUR / 2;
            for (id, job) in self.jobs.iter_mut().enumerate() {
                job.doubt = if is_a_gap || hidden.contains(&id) { self.time } else { job.doubt };
            }
        }
    }

    #[track_caller]
    fn check_stops(&mut self, seed: u64) {
        for id in stopped(&self.site) {
            let job = &mut self.jobs[id.parse::<usize>().unwrap()];
            let about = format!("history {seed}, job {id}, at {}", self.time);
            let (received, hours) =
                job.warning.unwrap_or_else(|| panic!("{about}: nobody was warned"));
            assert!(self.time - received >= hours * HOUR, "{about}: too soon after {received}");
            assert!(self.time - job.doubt >= hours * HOUR, "{about}: in doubt at {}", job.doubt);
            assert!(job.counted_work <= received, "{about}: it worked after its warning");
            assert!(!std::mem::replace(&mut job.was_stopped, true), "{about}: twice");
        }
        self.site.heron.site.write("stopped", "");
    }
}

#[test]
fn the_command_never_runs_outside_the_rule() {
    let mut stops = 0;
    for seed in 0..HISTORIES {
        let mut history = History::new(seed);
        for _ in 0..PASSES {
            history.let_time_pass();
            history.meddle();
            history.pass();
            history.check_stops(seed);
            history.read_mail();
        }
        stops += history.jobs.iter().filter(|job| job.was_stopped).count();
    }
    assert!(stops >= 10, "with {stops} stops, the histories show little");
}
