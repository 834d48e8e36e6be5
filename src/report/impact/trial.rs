//! The trial so far: who was drawn, and what they wasted in the weeks of waiting.

use anyhow::Result;

use super::effect::{ENOUGH_PEOPLE, Effect, Person, effect};
use crate::audit::{Definition, rules};
use crate::model::{Draw, Unit};
use crate::store::{Store, WeekStatus};

/// One draw, once its weeks are over.
struct Followed {
    draw: Draw,
    rule: &'static Definition,
    /// Waste a week, under the floor too, over so many whole weeks on record.
    after: f64,
    weeks: f64,
}

#[derive(Default)]
pub struct Trial {
    /// In order of person.
    followed: Vec<Followed>,
    under_way: Vec<Draw>,
}

/// What some part of the trial shows.
pub struct Comparison {
    pub written_to: usize,
    pub waited: usize,
    /// People whose weeks are not over.
    pub under_way: usize,
    pub effect: Option<Effect>,
    /// About how many more people it takes to tell, with those under way. `None` once it can.
    pub needed: Option<usize>,
}

impl Trial {
    pub fn of(store: &Store) -> Result<Self> {
        let mut whole = store.weeks()?;
        whole.retain(|row| row.status == WeekStatus::Complete);

        let mut trial = Self::default();
        // Where everyone waits, there is nobody to compare them with.
        for draw in store.draws()?.into_iter().filter(|draw| draw.chance < 1.0) {
            let Ok(rule) = rules::named(&draw.rule) else { continue };
            let (first, last) = (draw.week + 1, draw.last_week());
            let recorded =
                || whole.iter().filter(|row| row.cluster == draw.cluster).map(|row| row.week);
            let weeks = recorded().filter(|week| (first..=last).contains(week)).count() as f64;

            if recorded().max() < Some(last) {
                trial.under_way.push(draw);
            } else if weeks > 0.0 {
                let waste =
                    store.waste_by_week(&draw.cluster, &draw.user, &draw.rule, first, last)?;
                let after = waste.iter().map(|(_, waste)| waste).sum::<f64>() / weeks;
                trial.followed.push(Followed { draw, rule, after, weeks });
            }
        }
        Ok(trial)
    }

    /// Under all rules, each one's waste counted in multiples of its default floor.
    pub fn overall(&self) -> Option<Comparison> {
        self.compare(|rule| Some(1.0 / rule.min_waste))
    }

    pub fn under(&self, name: &str) -> Option<Comparison> {
        self.compare(|rule| (rule.name == name).then_some(1.0))
    }

    /// The idle hours of each kind that were shown to be saved.
    pub fn saved(&self) -> Vec<(Unit, f64)> {
        let in_unit = |unit: Unit| {
            let idle =
                self.compare(|rule| (rule.waste_is_idle && rule.unit == unit).then_some(1.0))?;
            idle.effect.filter(|effect| effect.low > 0.0).map(|effect| (unit, effect.saved))
        };
        [Unit::CoreHours, Unit::GpuHours, Unit::GibHours].into_iter().filter_map(in_unit).collect()
    }

    /// `scale` says what a unit of a rule's waste counts for, if it counts. `None` if nobody was drawn.
    fn compare(&self, scale: impl Fn(&Definition) -> Option<f64>) -> Option<Comparison> {
        let mut people = Vec::new();
        for own in self.followed.chunk_by(|a, b| a.draw.person == b.draw.person) {
            let scaled = own.iter().filter_map(|one| Some((one, scale(one.rule)?)));
            let each = scaled.map(|(Followed { draw, after, weeks, .. }, scale)| Person {
                waits: draw.waits,
                chance: draw.chance,
                before: draw.waste * scale,
                after: after * scale,
                weeks: *weeks,
            });
            people.extend(each.reduce(|sum, one| Person {
                before: sum.before + one.before,
                after: sum.after + one.after,
                ..sum
            }));
        }

        let counts = |draw: &&Draw| rules::named(&draw.rule).ok().and_then(&scale).is_some();
        let mut under_way: Vec<_> = self.under_way.iter().filter(counts).collect();
        under_way.dedup_by_key(|draw| &draw.person);

        let chance =
            under_way.last().map(|draw| draw.chance).or(people.last().map(|own| own.chance))?;
        let waited = people.iter().filter(|person| person.waits).count();
        let (written_to, effect) = (people.len() - waited, effect(&people));
        let needed = match effect {
            Some(effect) if effect.low > 0.0 || effect.high < 0.0 => 0.0,
            Some(effect) => people.len() as f64 * (effect.growth_needed - 1.0),
            None => {
                let lacks = |people| ENOUGH_PEOPLE.saturating_sub(people) as f64;
                (lacks(waited) / chance).max(lacks(written_to) / (1.0 - chance)).max(1.0)
            }
        };
        let needed = (needed > 0.0).then(|| needed.ceil() as usize);
        Some(Comparison { written_to, waited, under_way: under_way.len(), effect, needed })
    }
}
