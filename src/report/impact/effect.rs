//! The effect of mail, from people who were drawn at random to get it or to wait.
//!
//! Each side's later waste is taken as a part of what it wasted when drawn, so that it matters less
//! which side a very large user fell on. The effect is one less the ratio of the two parts. Its
//! interval is Student's on the logarithm of that ratio, with variances from the jackknife.

/// With fewer people than this on either side, no interval can be trusted.
pub const ENOUGH_PEOPLE: usize = 10;
/// Of the normal distribution, for 95%.
const Z: f64 = 1.959_964;
/// An effect of so many standard errors is found four times in five.
const ERRORS_TO_FIND: f64 = 2.8;
/// A trial is large enough once it would find this effect.
const WORTH_FINDING: f64 = 0.25;
/// People differ by at least this part, however alike a few of them look.
const LEAST_SPREAD: f64 = 0.1;

/// One person's waste a week.
#[derive(Clone, Copy, Debug)]
pub struct Person {
    pub waits: bool,
    /// That of waiting, when they were drawn. It is above 0 and below 1.
    pub chance: f64,
    pub before: f64,
    pub after: f64,
    /// How many weeks `after` is the mean of.
    pub weeks: f64,
}

impl Person {
    /// A site may change the chance. Then each person stands for as many as were drawn for them.
    fn weight(&self) -> f64 {
        1.0 / if self.waits { self.chance } else { 1.0 - self.chance }
    }
}

/// How much less those written to wasted than those who waited: 0.4 is 40% less.
#[derive(Clone, Copy, Debug)]
pub struct Effect {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
    /// What those written to would have wasted beyond what they did, in the weeks compared.
    pub saved: f64,
    /// How many times as many people would find an effect of this size, or one worth finding.
    pub growth_needed: f64,
}

struct Side {
    people: f64,
    /// Later waste as a part of the earlier.
    part: f64,
    /// Of the logarithm of that.
    variance: f64,
    degrees_of_freedom: f64,
}

impl Side {
    fn of(all: &[Person], waits: bool) -> Option<Self> {
        let own: Vec<_> = all.iter().filter(|person| person.waits == waits).collect();
        let people = own.len() as f64;
        let before: f64 = own.iter().map(|person| person.weight() * person.before).sum();
        let after: f64 = own.iter().map(|person| person.weight() * person.after).sum();
        if own.len() < ENOUGH_PEOPLE || before <= 0.0 {
            return None;
        }

        let part = after / before;
        let shift_without = |person: &&Person| {
            let weight = person.weight();
            (after - weight * person.after) / (before - weight * person.before) / part - 1.0
        };
        let squares: Vec<_> = own.iter().map(shift_without).map(|shift| shift * shift).collect();
        let sum: f64 = squares.iter().sum();
        let spread = squares.iter().map(|square| square * square).sum::<f64>() - sum * sum / people;

        Some(Self {
            people,
            part,
            variance: (sum * (people - 1.0) / people).max(LEAST_SPREAD.powi(2) / people),
            // Satterthwaite's: a variance that rests on a few large users is itself uncertain.
            degrees_of_freedom: (2.0 * sum * sum / spread.max(0.0)).min(people - 1.0),
        })
    }
}

/// Student's t for 95%, by the Cornish-Fisher series. It is within 1% from 2 degrees of freedom on.
fn student(degrees: f64) -> f64 {
    let terms = [
        (Z.powi(3) + Z) / 4.0,
        (5.0 * Z.powi(5) + 16.0 * Z.powi(3) + 3.0 * Z) / 96.0,
        (3.0 * Z.powi(7) + 19.0 * Z.powi(5) + 17.0 * Z.powi(3) - 15.0 * Z) / 384.0,
        (79.0 * Z.powi(9) + 776.0 * Z.powi(7) + 1482.0 * Z.powi(5)
            - 1920.0 * Z.powi(3)
            - 945.0 * Z)
            / 92160.0,
    ];
    Z + terms.iter().zip(1..).map(|(term, power)| term / degrees.powi(power)).sum::<f64>()
}

/// `None` with too few people on a side, or if those who waited wasted nothing.
pub fn effect(people: &[Person]) -> Option<Effect> {
    let written = Side::of(people, false)?;
    let waited = Side::of(people, true).filter(|side| side.part > 0.0)?;

    let variance = written.variance + waited.variance;
    let doubt = |side: &Side| side.variance.powi(2) / side.degrees_of_freedom;
    let degrees = variance.powi(2) / (doubt(&written) + doubt(&waited));
    let margin = (student(degrees.max(2.0)) * variance.sqrt()).exp();

    let ratio = written.part / waited.part;
    // Where none of n people went on wasting, up to 3 in n of their like may.
    let highest = if ratio > 0.0 { ratio * margin } else { 3.0 / written.people };
    let at_stake = people.iter().filter(|person| !person.waits).map(|own| own.before * own.weeks);
    let to_find = ratio.min(1.0 - WORTH_FINDING).ln();
    Some(Effect {
        estimate: 1.0 - ratio,
        low: 1.0 - highest,
        high: 1.0 - ratio / margin,
        saved: (waited.part - written.part) * at_stake.sum::<f64>(),
        growth_needed: variance * (ERRORS_TO_FIND / to_find).powi(2),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRIALS: usize = 1000;

    fn log_normal(random: &mut fastrand::Rng, spread: f64) -> f64 {
        let radius = (-2.0 * (1.0 - random.f64()).ln()).sqrt();
        (spread * radius * (std::f64::consts::TAU * random.f64()).cos()).exp()
    }

    /// People differ tenfold and more, and so do their weeks, a fifth of which have no waste. They join
    /// in a week over a floor, which is mostly a bad one. Mail makes `mended` of them stop altogether.
    fn trial(random: &mut fastrand::Rng, size: usize, chance: f64, mended: f64) -> Vec<Person> {
        let mut people = Vec::new();
        while people.len() < size {
            let usual = 300.0 * log_normal(random, 1.0);
            let mut week =
                || if random.f64() < 0.2 { 0.0 } else { usual * log_normal(random, 0.7) };
            let (before, later) = (week(), (week() + week() + week() + week()) / 4.0);
            let waits = random.f64() < chance;
            let after = if !waits && random.f64() < mended { 0.0 } else { later };
            people.extend((before >= 500.0).then_some(Person {
                waits,
                chance,
                before,
                after,
                weeks: 4.0,
            }));
        }
        people
    }

    fn effects(size: usize, chance: f64, mended: f64) -> Vec<Effect> {
        let mut random = fastrand::Rng::with_seed(size as u64);
        (0..TRIALS).filter_map(|_| effect(&trial(&mut random, size, chance, mended))).collect()
    }

    fn share_of(effects: &[Effect], test: impl Fn(&Effect) -> bool) -> f64 {
        effects.iter().filter(|effect| test(effect)).count() as f64 / effects.len() as f64
    }

    #[test]
    fn the_interval_covers_a_true_effect_about_95_times_in_100() {
        for (size, chance, mended) in
            [(30, 0.5, 0.4), (60, 0.3, 0.4), (100, 0.5, 0.7), (300, 0.2, 0.2)]
        {
            let found = effects(size, chance, mended);
            let covered = share_of(&found, |effect| (effect.low..=effect.high).contains(&mended));
            println!(
                "{size} people, {chance} wait, effect {mended}: {covered:.3} of {}",
                found.len()
            );
            assert!((0.93..=0.98).contains(&covered), "{covered} with {size} people");
        }
    }

    #[test]
    fn regression_to_the_mean_is_no_effect() {
        let people = trial(&mut fastrand::Rng::with_seed(1), 2000, 0.5, 0.0);
        let sum = |waste: fn(&Person) -> f64| people.iter().map(waste).sum::<f64>();
        let fall = 1.0 - sum(|person| person.after) / sum(|person| person.before);
        assert!(fall > 0.3, "waste should fall by itself, and fell by {fall}");

        for size in [30, 100, 300] {
            let claimed = share_of(&effects(size, 0.5, 0.0), |effect| effect.low > 0.0);
            println!("{size} people, a fall of {fall:.2} and no effect: claimed in {claimed:.3}");
            assert!(claimed <= 0.04, "an effect is claimed in {claimed} of trials of {size}");
        }
    }

    #[test]
    fn t_agrees_with_the_tables() {
        for (degrees, listed) in [(2.0, 4.303), (3.0, 3.182), (9.0, 2.262), (60.0, 2.000)] {
            assert!((student(degrees) / listed - 1.0).abs() < 0.01, "{degrees}");
        }
    }

    #[test]
    fn a_change_of_the_chance_between_unlike_seasons_is_no_effect() {
        let season = |chance: f64, after: f64| {
            let person = move |at| Person {
                waits: f64::from(at) < chance * 100.0,
                chance,
                before: 1.0,
                after,
                weeks: 4.0,
            };
            (0..100).map(person)
        };
        let people: Vec<_> = season(0.8, 1.0).chain(season(0.2, 0.1)).collect();
        assert!(effect(&people).unwrap().estimate.abs() < 1e-9);
    }
}
