//! A setting for one step can reach others, as a Nextflow selector does in subworkflows. This finds
//! them, and the request that each is to keep.

use std::collections::BTreeMap;

use super::family::Family;
use super::recent::ROOM;
use super::runs::highest;
use crate::launcher::Launched;
use crate::model::{FamilyWeek, History, Namesake, Week};
use crate::tally::Group;

/// Runs of a unit, in order of week.
type Runs<'a> = Vec<(Week, &'a FamilyWeek)>;

/// `history` has `week` in it. `running` are the user's jobs that have not ended.
pub fn mark(families: &mut [Family], running: &[&Group], history: &History, week: Week) {
    if families.iter().all(|family| key_of(&family.id.stem).is_none()) {
        return;
    }
    let running: Vec<_> = running.iter().map(|group| request_of(group)).collect();
    let ended = history.during(&(History::first_before(week)..=week)).iter();
    let ended = ended.flat_map(|(week, all)| all.iter().map(|runs| (*week, runs)));

    // By the launcher and unit whose setting reaches them, and then by their own unit.
    let mut reached = BTreeMap::<_, BTreeMap<&str, Runs>>::new();
    for (week, runs) in ended.chain(running.iter().map(|runs| (week, runs))) {
        if let Some(Launched { launcher, unit: Some(unit) }) = Launched::from_stem(&runs.stem) {
            for shorter in launcher.also_selected_as(unit) {
                let others = reached.entry((launcher.name(), shorter)).or_default();
                others.entry(unit).or_default().push((week, runs));
            }
        }
    }

    for family in families {
        let others = key_of(&family.id.stem).and_then(|key| reached.get(&key));
        let others = others.into_iter().flatten().map(|(unit, runs)| namesake(unit, runs));
        family.namesakes = others.collect();
    }
}

fn key_of(stem: &str) -> Option<(&'static str, &str)> {
    let Launched { launcher, unit } = Launched::by_a_tool(stem)?;
    Some((launcher.name(), unit?))
}

fn request_of(group: &Group) -> FamilyWeek {
    let (stem, size) = (group.key.stem.to_string(), group.request().size());
    FamilyWeek { stem, size, ..FamilyWeek::default() }
}

/// It keeps the largest request of its last week, or more of an earlier one if its runs needed that.
fn namesake(unit: &str, runs: &Runs) -> Namesake {
    let all = || runs.iter().map(|(_, runs)| *runs);
    let busy = highest(all().filter_map(FamilyWeek::busy_cores)).map(|busy| busy.ceil() as u32);
    let need = all().filter_map(FamilyWeek::even_need).max().map(|need| need.times(ROOM));
    let longest = all().map(|runs| runs.longest.times(ROOM).rounded_up()).max();
    Namesake {
        unit: unit.to_owned(),
        cores: to_keep(runs, |runs| Some(runs.size.cores), busy),
        memory: to_keep(runs, |runs| runs.size.memory, need),
        time_limit: to_keep(runs, |runs| runs.size.time_limit, longest),
    }
}

fn to_keep<T: Ord>(
    runs: &Runs,
    held: fn(&FamilyWeek) -> Option<T>,
    needed: Option<T>,
) -> Option<T> {
    let (last, _) = runs.last()?;
    let lately = runs.iter().filter(|(week, _)| week == last).filter_map(|(_, runs)| held(runs));
    let ever = runs.iter().filter_map(|(_, runs)| held(runs));
    lately.max().max(needed.min(ever.max()))
}
