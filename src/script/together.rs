//! Figures that each fit, and do not when they are multiplied or added.

use std::collections::BTreeMap;

use super::figure::Figure;
use super::fit::{Misfit, Reading};
use super::programs::Counts;

/// Which figures go together: a command's threads, ranks or GPUs, and a pipeline's memory.
fn group_of(figure: &Figure) -> Option<(usize, Counts)> {
    let is_part_of_a_heap = matches!(figure.name, "-Xms" | "-Xmn");
    let is_a_degree = figure.name.contains("parallel") || matches!(figure.name, "-tp" | "-pp");
    match figure.counts {
        _ if !figure.is_known()
            || figure.is_a_variable
            || figure.is_for_a_step
            || is_part_of_a_heap =>
        {
            None
        }
        Counts::Memory => Some((figure.pipeline, Counts::Memory)),
        Counts::Gpus if !is_a_degree => None,
        Counts::Threads | Counts::Ranks | Counts::Gpus => Some((figure.command, figure.counts)),
        _ => None,
    }
}

/// The first name in each group of several, and what the group comes to.
fn totals<'s>(reading: &Reading<'s>) -> BTreeMap<(usize, Counts), (&'s str, u64)> {
    let mut groups = BTreeMap::<_, Vec<(&str, u64)>>::new();
    for figure in &reading.found.figures {
        let Some((group, amount)) = group_of(figure).zip(figure.amount()) else { continue };
        let amounts = groups.entry(group).or_default();
        // A variable with several values gives a figure for each.
        match amounts.last_mut().filter(|(name, _)| std::ptr::eq(*name, figure.name)) {
            Some((_, most)) => *most = amount.max(*most),
            None => amounts.push((figure.name, amount)),
        }
    }
    let total = |((number, counts), amounts): ((usize, Counts), Vec<(&'s str, u64)>)| {
        let join = if matches!(counts, Counts::Memory | Counts::Ranks) {
            u64::saturating_add
        } else {
            u64::saturating_mul
        };
        let all = amounts.iter().map(|(_, amount)| *amount).reduce(join)?;
        (amounts.len() > 1).then_some(((number, counts), (amounts[0].0, all)))
    };
    groups.into_iter().filter_map(total).collect()
}

pub fn misfits<'s>(before: &Reading<'s>, after: &Reading) -> Vec<Misfit<'s>> {
    let now = totals(after);
    let misfit = |(group, (name, amount)): ((usize, Counts), (&'s str, u64))| {
        let part = before
            .room
            .part_for(group.1, amount, false)
            .filter(|part| amount <= before.room.of(*part))?;
        (now.get(&group)?.1 > after.room.of(part)).then_some(Misfit {
            name,
            part,
            amount,
            is_sure: true,
            rewrite: None,
        })
    };
    totals(before).into_iter().filter_map(misfit).collect()
}
