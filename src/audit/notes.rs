//! What administrators should know of a week: what was assumed, and which rules could not run.

use std::collections::BTreeMap;

use super::settings::ClusterWeek;
use crate::model::{Action, Gap, Missing, Note, SiteFacts, Submitted, Totals};

/// `totals` are those of everyone.
pub fn notes_on(cluster: &ClusterWeek, totals: &Totals) -> Vec<Note> {
    let seen = &cluster.site.seen;
    let mut lacking = BTreeMap::<Missing, Vec<String>>::new();
    for settings in cluster.settings.rules.on(cluster.cluster) {
        let Some(missing) =
            settings.rule.lacks(totals, seen).filter(|_| settings.action != Action::Off)
        else {
            continue;
        };
        let none_judged = totals.judged_jobs == 0 && missing.needs_judged_jobs();
        let missing = if none_judged { Missing::JudgedJobs } else { missing };
        lacking.entry(missing).or_default().push(settings.definition.name.to_owned());
    }

    let mut notes: Vec<_> =
        lacking.into_iter().map(|(missing, rules)| Note::CouldNotRun { rules, missing }).collect();
    if cluster.memory_per_core.is_none() && !cluster.charged_by_request && seen.on_unknown_memory {
        notes.push(
            if seen.on_known_memory { Gap::ShareAssumedForSome } else { Gap::ShareAssumed }.into(),
        );
    }
    notes.extend(gaps_in_the_figures(cluster.site, totals).map(Note::from));
    notes
}

/// Each names the setting or the listing that would make the figures better.
fn gaps_in_the_figures(site: &SiteFacts, totals: &Totals) -> impl Iterator<Item = Gap> {
    let (seen, peaks) = (&site.seen, site.peaks());
    let lacks_some_gpu_use = totals.gpu_held_hours > 0.0 && seen.has_unread_gpus;
    let hides_limits = seen.partitions.iter().any(|(partition, seen)| {
        let under = |qos| Submitted { partition, qos, ..Submitted::default() };
        seen.accepted.keys().any(|qos| site.may_hide_limits(under(qos)))
    });
    let all = [
        (seen.has_full_peak && peaks.hold_cache == Some(true), Gap::PeaksHoldCache),
        (seen.has_full_peak && peaks.hold_cache.is_none(), Gap::PeaksMayHoldCache),
        (peaks.miss_spikes() && totals.gib_held_hours > 0.0, Gap::PeaksSampled),
        (seen.has_disputed_gpu_use, Gap::GpuUseDisputed),
        (lacks_some_gpu_use, Gap::SomeGpusUnread),
        (hides_limits, Gap::QosUnlisted),
    ];
    all.into_iter().filter(|(applies, _)| *applies).map(|(_, gap)| gap)
}
