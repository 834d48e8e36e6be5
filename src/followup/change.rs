//! What a week shows of the work that a case is about.

use crate::model::{ANY_NAME, Case, Finding, Progress, Standing, Unit};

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
    let either_is_unnamed = earlier.stem == ANY_NAME || now.stem == ANY_NAME;
    earlier.stem == now.stem || either_is_unnamed || now.alias.as_ref() == Some(&earlier.stem)
}

/// The families, as they are now, of the names that a message about this finding gives advice on.
pub fn written_about(finding: &Finding, standing: &Standing) -> Vec<Progress> {
    let is_mailed =
        |family: &&Progress| finding.mailed_advice().any(|advice| advice.family == family.stem);
    standing.families.iter().filter(is_mailed).cloned().collect()
}

/// What a case is about, with each that has run this week marked as mended or not.
pub fn with_the_mended(about: &[Progress], standing: &Standing) -> Vec<Progress> {
    let marked = |earlier: &Progress| {
        let now = standing.families.iter().filter(|family| has_the_same_name(earlier, family));
        let is_mended = now.map(|family| family.waste == 0.0).reduce(|all, one| all && one);
        Progress { is_mended: is_mended.unwrap_or(earlier.is_mended), ..earlier.clone() }
    };
    about.iter().map(marked).collect()
}

fn sum<'p>(
    families: impl IntoIterator<Item = &'p Progress>,
    figure: impl Fn(&Progress) -> f64,
) -> f64 {
    families.into_iter().fold(0.0, |sum, family| sum + figure(family))
}

pub fn since(case: &Case, standing: &Standing) -> Change {
    let then = &case.about;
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
