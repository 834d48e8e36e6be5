//! What a week shows of the work that a case is about.

use crate::model::{ANY_NAME, Advice, Case, Finding, Progress, Stage, Standing, Told, Unit};

/// A week is active with this part of the work that we last wrote about.
const ACTIVE_PART: f64 = 0.1;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Change {
    /// Enough of that work was done to tell anything.
    pub active: bool,
    /// It follows our advice, or leaves half as much unused for the work done.
    pub improved: bool,
    /// What the rule still counts against it.
    pub waste: f64,
}

fn has_the_same_name(earlier: &Progress, now: &Progress) -> bool {
    earlier.stem == now.stem || earlier.stem == ANY_NAME || now.stem == ANY_NAME
}

/// The families, as they are now, of the names that a first notice of this finding gives advice on.
pub fn written_about(finding: &Finding, standing: &Standing) -> Vec<Told> {
    let told = |family: &Progress| {
        let own = || finding.mailed_advice().filter(|advice| advice.family == family.stem);
        own().next().map(|advice| Told {
            label: Some(advice.label()),
            then: family.clone(),
            week: finding.week,
            stage: Stage::Notified,
            had_lines: own().any(|advice| !advice.edit.is_empty()),
            is_mended: false,
        })
    };
    standing.families.iter().filter_map(told).collect()
}

/// What a case is about, with each that has run this week marked as mended or not.
pub fn with_the_mended(about: &[Told], standing: &Standing) -> Vec<Told> {
    let marked = |told: &Told| {
        let now =
            || standing.families.iter().filter(|family| has_the_same_name(&told.then, family));
        let is_mended = now()
            .map(|now| is_mended(&told.then, now, standing.unit))
            .reduce(|all, one| all && one);
        let told = Told { is_mended: is_mended.unwrap_or(told.is_mended), ..told.clone() };
        match now().find(|now| now.stem == told.then.stem && now.name != told.then.name) {
            Some(renamed) if told.is_mended => told.also_named(&renamed.name),
            _ => told,
        }
    };
    about.iter().map(marked).collect()
}

/// Waste can also vanish because a run is excused, which is no change of its owner's.
fn is_mended(then: &Progress, now: &Progress, unit: Unit) -> bool {
    let is_as_idle = now.unused * (then.unused + then.cpu_hours) * 2.0
        > then.unused * (now.unused + now.cpu_hours);
    let is_the_same = now.size == then.size && unit == Unit::CoreHours && is_as_idle;
    now.waste == 0.0 && !is_the_same
}

/// What we last said of the script that this advice is on. Once a name has lost half its work, the
/// same request under another is most likely the same script.
pub fn told_of<'c>(advice: &Advice, case: &'c Case, standing: &Standing) -> Option<&'c Told> {
    let has_its_name = |told: &&Told| {
        told.then.stem == advice.family || told.then.stem == ANY_NAME || advice.family == ANY_NAME
    };
    let was_renamed = |told: &&Told| {
        let own = standing.families.iter().filter(|family| family.stem == told.then.stem);
        let is_fading = sum(own, |family| family.cpu_hours) * 2.0 <= told.then.cpu_hours;
        told.then.size == advice.request.size() && is_fading
    };
    case.about.iter().find(has_its_name).or_else(|| case.about.iter().find(was_renamed))
}

fn sum<'p>(
    families: impl IntoIterator<Item = &'p Progress>,
    figure: impl Fn(&Progress) -> f64,
) -> f64 {
    families.into_iter().fold(0.0, |sum, family| sum + figure(family))
}

pub fn since(case: &Case, standing: &Standing) -> Change {
    let then = &Vec::from_iter(case.about.iter().map(|told| told.then.clone()));
    let is_that_work = |family: &&Progress| {
        then.is_empty() || then.iter().any(|earlier| has_the_same_name(earlier, family))
    };
    let now: Vec<_> = standing.families.iter().filter(is_that_work).collect();
    // The same request under a new name is most likely the same script.
    let has_that_request =
        |family: &&Progress| then.iter().any(|earlier| earlier.size == family.size);
    let renamed =
        standing.families.iter().filter(|family| !is_that_work(family)).filter(has_that_request);
    let renamed_waste = if case.improved { 0.0 } else { sum(renamed, |family| family.waste) };
    if now.is_empty() {
        return Change { waste: renamed_waste, ..Change::default() };
    }

    // A GPU that was never used did no work, and giving it up is the cure.
    let counts_gpus = standing.unit == Unit::GpuHours && sum(then, |family| family.gpu_hours) > 0.0;
    let work = |family: &Progress| if counts_gpus { family.gpu_hours } else { family.cpu_hours };
    let (work_then, work_now) = (sum(then, work), sum(now.iter().copied(), work));
    if renamed_waste > 0.0 && work_now * 2.0 < work_then {
        return Change { waste: renamed_waste, ..Change::default() };
    }

    let unused_then = sum(then, |family| family.unused);
    let unused_now = sum(now.iter().copied(), |family| family.unused);
    let waste = sum(now.iter().copied(), |family| family.waste);

    let has_new_request =
        now.iter().any(|family| then.iter().all(|earlier| earlier.size != family.size));
    let has_halved = if work_then > 0.0 && !has_new_request && standing.unit == Unit::CoreHours {
        // Larger inputs keep somewhat more cores busy. A program that was mended halves the idle part.
        unused_now * (unused_then + work_then) * 2.0 <= unused_then * (unused_now + work_now)
    } else if work_then > 0.0 {
        unused_now * work_then * 2.0 <= unused_then * work_now
    } else {
        // No work was done then, or none is on record.
        waste * 2.0 <= case.told_waste
            && (has_new_request || (unused_then > 0.0 && work_now > unused_now))
    };
    let as_advised = sum(now.iter().copied().filter(|family| family.followed), work);
    Change {
        active: work_now >= work_then * ACTIVE_PART,
        improved: has_halved || (as_advised > 0.0 && as_advised * 2.0 >= work_now),
        waste,
    }
}
