//! Of all the advice in one person's weeks, what they have yet to act on.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{Finding, Setback, Size, UserWeek, Week};

/// Enough for any person whose names say anything.
const MOST_STEMS: usize = 2000;

/// The last week in which each request ran, by cluster and name stem.
#[derive(Default)]
pub struct Requests(BTreeMap<(String, String), BTreeMap<Size, Week>>);

impl Requests {
    pub fn add(&mut self, cluster: &str, stem: &str, size: Size, week: Week) {
        let key = (cluster.to_owned(), stem.to_owned());
        if self.0.len() < MOST_STEMS || self.0.contains_key(&key) {
            let last = self.0.entry(key).or_default().entry(size).or_insert(week);
            *last = week.max(*last);
        }
    }

    /// Whether its name has run in a later week, and only with other requests.
    fn has_changed(&self, cluster: &str, stem: &str, size: Size) -> bool {
        let sizes = self.0.get(&(cluster.to_owned(), stem.to_owned()));
        sizes.and_then(|sizes| Some(sizes.get(&size)? < sizes.values().max()?)).unwrap_or(false)
    }
}

#[derive(Default)]
pub struct StillToChange {
    /// Worst first, and each with only the families that no later week has advice on.
    pub findings: Vec<Finding>,
    /// With their clusters.
    pub setbacks: Vec<(String, Setback)>,
    /// How many families have had their request changed since their advice.
    pub changed: usize,
}

impl StillToChange {
    /// `weeks` are with their clusters, and in order within each.
    pub fn of(weeks: &[(String, UserWeek)], requests: &Requests) -> Self {
        let mut found = Self::default();
        let (mut seen_later, mut changed) = (BTreeSet::new(), BTreeSet::new());
        for (cluster, week) in weeks.iter().rev() {
            let mut seen_now = BTreeSet::new();
            let mut is_current = |stem: &String, size: Size| {
                let key = (cluster, stem.clone(), size);
                let has_changed = requests.has_changed(cluster, stem, size);
                let is_new = !seen_later.contains(&key);
                if has_changed {
                    changed.insert(key)
                } else {
                    seen_now.insert(key)
                };
                is_new && !has_changed
            };

            let setbacks =
                week.setbacks.iter().filter(|one| is_current(&one.family, one.request.size()));
            found.setbacks.extend(setbacks.map(|setback| (cluster.clone(), setback.clone())));
            for mut finding in week.findings.iter().cloned() {
                let before = finding.advice.len();
                finding.advice.retain(|advice| is_current(&advice.family, advice.request.size()));
                finding.families =
                    finding.families.saturating_sub((before - finding.advice.len()) as u32);
                found.findings.extend(Some(finding).filter(|finding| !finding.advice.is_empty()));
            }
            seen_later.extend(seen_now);
        }

        found.findings.sort_by(Finding::worst_first);
        Self { changed: changed.len(), ..found }
    }
}
