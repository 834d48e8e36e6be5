//! A simulated year of 200 people, who do as their mail says, or some of it, or none.

use fastrand::Rng;

use crate::support::cluster::{Cluster, assert_table};
use crate::support::letter::Letter;
use crate::support::work::{Work, honest, log, work};

const SEED: u64 = 2025;
const PEOPLE: usize = 200;
const WEEKS: i64 = 52;
/// Everyone starts by this week, which leaves time for a whole case.
const LAST_START: i64 = 30;
const GRACE_WEEKS: i64 = 2;
/// Floors that even half of a few jobs are well over.
const SETTINGS: &str = "
[rules]
short-jobs.min_waste = 30
low-cpu.min_waste = 200
low-memory.min_waste = 2000

[followup]
max_notices = 200";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Waste {
    None,
    Serial,
    Scaling,
    Memory,
    IdleGpus,
    Hoarding,
    Tiny,
    Hung,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Habit {
    Obeys,
    /// Obeys once reminded.
    Late,
    /// Changes half of their jobs.
    Half,
    Ignores,
}

const WASTES: [Waste; 9] = {
    use Waste::*;
    [None, Serial, Scaling, Memory, IdleGpus, Hoarding, Tiny, Hung, None]
};
const HABITS: [Habit; 5] = [Habit::Obeys, Habit::Ignores, Habit::Half, Habit::Obeys, Habit::Late];

/// Four long runs, or an array of short ones, far over their rule's floor if they waste at all.
fn first_work(user: &str, waste: Waste, random: &mut Rng) -> Work {
    let (cores, gib) = (random.u32(24..=48), random.u32(150..=190));
    let wide = work(user, &format!("-c {cores} --mem={}G", random.u32(16..=60)));
    let (few, peak) = (f64::from(random.u32(2..=6)), f64::from(random.u32(2..=8)));
    let work = match waste {
        Waste::None => wide.asking(&format!("-c {cores} --mem=12G")).busy(f64::from(cores) * 0.9),
        Waste::Serial => wide,
        Waste::Scaling => wide.busy(few),
        Waste::Memory => work(user, &format!("-n 4 --mem={gib}G")).srun().busy(3.9),
        Waste::IdleGpus => {
            wide.asking(&format!("--gpus=4 -c {cores} --mem={gib}G")).busy(few).gpus_busy(few / 8.0)
        }
        Waste::Hoarding => wide
            .asking(&format!("--gres=gpu:1 -c {cores} --mem={}G", gib * 2))
            .busy(few)
            .gpus_busy(0.9),
        Waste::Hung => return wide.runs(4).hours(24).busy(0.1).ending("TIMEOUT"),
        Waste::Tiny => {
            let tasks = 1..=random.u32(64..=80);
            return work(user, "--mem=4G -t 0:05:00").array(tasks).seconds(random.i64(15..=45));
        }
    };
    let work = work.runs(4).hours(random.i64(14..=18)).peak(peak);
    if random.u8(..4) == 0 { work.typed_after("sbatch") } else { work }
}

struct Person {
    waste: Waste,
    habit: Habit,
    /// The weeks in which they run anything.
    weeks: Vec<i64>,
    original: Work,
    mended: Option<Work>,
}

impl Person {
    fn new(number: usize, random: &mut Rng) -> Self {
        let (waste, habit) = (WASTES[number % WASTES.len()], HABITS[number % HABITS.len()]);
        let (start, often_away) = (random.i64(1..=LAST_START), random.bool());
        let weeks = (start..=WEEKS).filter(|_| !often_away || random.u8(..3) > 0).collect();
        let original = first_work(&format!("user{number}"), waste, random);
        Self { waste, habit, weeks, original, mended: None }
    }

    fn user(&self) -> &str {
        &self.original.user
    }

    fn read(&mut self, letter: &Letter) {
        let acts_on = if self.habit == Habit::Late { "reminder" } else { "notice" };
        if self.habit == Habit::Ignores || letter.kind != acts_on || self.mended.is_some() {
            return;
        }
        self.mended = Some(match self.waste {
            // They were asked a question, and find the deadlock.
            Waste::Hung => honest(self.user()).runs(4),
            _ => self.original.following(letter),
        });
    }

    /// A week's work, of which no two are quite alike.
    fn work(&self, week: i64, random: &mut Rng) -> Vec<Work> {
        let mut works = match (&self.mended, self.habit) {
            (None, _) => vec![self.original.clone()],
            (Some(mended), Habit::Half) => vec![half_of(&self.original), half_of(mended)],
            (Some(mended), _) => vec![mended.clone()],
        };
        for (part, work) in
            works.iter_mut().enumerate().filter(|(_, work)| work.state == "COMPLETED")
        {
            let mut near = |figure: f64| figure * (0.9 + 0.2 * random.f64());
            (work.seconds, work.peak) = (near(work.seconds as f64) as i64, near(work.peak));
            assert!(work.seconds <= work.request.seconds(), "{work:?}");
            assert!(Some(work.peak) <= work.request.gib(), "{work:?}");
            // Each is an array of its own.
            work.name = format!("relax_{week}{part}");
        }
        works
    }

    /// The messages that are due, by their weeks of work alone. `None` where that depends on more.
    fn should_hear(&self) -> Option<String> {
        let after = |week: i64, gap| *self.weeks.iter().find(|own| **own >= week + gap).unwrap();
        let notice = self.weeks[0];
        let reminder = after(notice, GRACE_WEEKS);
        let thanks = |letter| after(after(letter, 1), 1);
        let reminded = format!("{notice} notice, {reminder} reminder");
        Some(match (self.waste, self.habit) {
            (Waste::None, _) => String::new(),
            (_, Habit::Obeys) => format!("{notice} notice, {} thanks", thanks(notice)),
            (_, Habit::Late) => format!("{reminded}, {} thanks", thanks(reminder)),
            (_, Habit::Half) => return None,
            (Waste::Hung, Habit::Ignores) => reminded,
            (_, Habit::Ignores) => format!("{reminded}, {} final", after(reminder, GRACE_WEEKS)),
        })
    }
}

fn half_of(work: &Work) -> Work {
    let indices = work.indices.iter().copied().take(work.indices.len().div_ceil(2));
    work.runs(work.runs / 2).array(indices)
}

fn play_the_year(people: &mut [Person], random: &mut Rng) -> Cluster {
    let mut heron = Cluster::new(SETTINGS);
    for week in 1..=WEEKS {
        let present = people.iter().filter(|person| person.weeks.contains(&week));
        let works: Vec<_> = present.flat_map(|person| person.work(week, random)).collect();
        heron.site.write("logs/week", log(week, &works));
        heron.site.weekly(week, "").exits(0);
        heron.week = week;

        for letter in heron.mail(&format!("-W{week:02}-")) {
            people.iter_mut().filter(|it| it.user() == letter.to).for_each(|it| it.read(&letter));
        }
    }
    heron
}

#[test]
fn those_who_obey_are_thanked_and_those_who_do_not_are_warned() {
    let mut random = Rng::with_seed(SEED);
    let mut people: Vec<_> = (0..PEOPLE).map(|number| Person::new(number, &mut random)).collect();
    let heron = play_the_year(&mut people, &mut random);

    let due: Vec<_> = people.iter().filter_map(|it| Some((it.user(), it.should_hear()?))).collect();
    assert_table(&Vec::from_iter(due.iter().map(|(user, due)| (*user, &**due))), |user| {
        heron.heard(user)
    });

    // Half of the waste is still over the floor: the stages may come later, but each comes once.
    for person in people.iter().filter(|person| person.should_hear().is_none()) {
        let kinds: Vec<_> = heron.letters(person.user()).into_iter().map(|it| it.kind).collect();
        let stages = if person.waste == Waste::Hung { 2 } else { 3 };
        assert_eq!(kinds, ["notice", "reminder", "final"][..stages], "{:?}", person.original);
    }

    let finals = heron.mail("-final-");
    assert!(finals.len() > 40, "{}", finals.len());
    for letter in finals {
        assert!(!letter.options().is_empty(), "{}", letter.text);
    }

    let is_stubborn =
        |it: &&Person| it.waste != Waste::None && [Habit::Half, Habit::Ignores].contains(&it.habit);
    let mut stubborn: Vec<_> = people.iter().filter(is_stubborn).map(Person::user).collect();
    let cases = heron.cases();
    let mut open: Vec<_> = cases.iter().filter_map(|case| case.split(' ').next()).collect();
    open.dedup();
    stubborn.sort();
    assert_eq!(open, stubborn);
}
