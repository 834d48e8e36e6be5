//! Sums that are made job by job, and still agree with the audit's. Whether a brief run is judged
//! depends on how many runs its family has in that week, which is known only at the end.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use crate::audit::RUNS_TO_JUDGE_BRIEF_ONES;
use crate::model::{Prices, Totals, Week};
use crate::tally::Run;

/// These bound its memory. Past them, further families' brief runs stay unjudged.
const MOST_FAMILIES: usize = 1_000_000;
const MOST_HELD_BACK: usize = 50_000;

#[derive(Default)]
struct Either {
    judged: Totals,
    not_judged: Totals,
}

/// `K` says which sum a run belongs to.
#[derive(Default)]
pub struct BriefRuns<K> {
    /// By the hash of a family and its week.
    runs: HashMap<u64, u64>,
    held_back: BTreeMap<(u64, K), Either>,
}

impl<K: Ord> BriefRuns<K> {
    /// The run's totals, unless they are held back for [`Self::settle`].
    pub fn totals_of(
        &mut self,
        run: &Run,
        (cluster, stem, week): (&str, &str, Week),
        sum: impl FnOnce() -> K,
        prices: &Prices,
    ) -> Option<Totals> {
        let (job, totals) = (run.job, run.totals(prices));
        let request = (job.request.size(), &job.request.gpu_model);
        let family =
            FixedState::default().hash_one((cluster, job.user, week, stem, job.partition, request));
        if self.runs.len() < MOST_FAMILIES || self.runs.contains_key(&family) {
            *self.runs.entry(family).or_default() += 1;
        }
        if !run.class.is_brief {
            return Some(totals);
        }

        let slot = (family, sum());
        if self.held_back.len() >= MOST_HELD_BACK && !self.held_back.contains_key(&slot) {
            return Some(totals);
        }
        let either = self.held_back.entry(slot).or_default();
        either.judged.add(&run.totals_if_judged(prices));
        either.not_judged.add(&totals);
        None
    }

    /// What was held back, with the sums that it belongs to.
    pub fn settle(self) -> impl Iterator<Item = (K, Totals)> {
        self.held_back.into_iter().map(move |((family, sum), either)| {
            let is_judged = self.runs.get(&family) >= Some(&RUNS_TO_JUDGE_BRIEF_ONES);
            (sum, if is_judged { either.judged } else { either.not_judged })
        })
    }
}
