//! What earlier weeks of one user on one cluster left behind.

use super::family::ANY_STEM;
use crate::model::{Action, Advised, Bytes, Peak, UserWeek, Week};

#[derive(Clone, Debug, Default)]
pub struct History {
    /// In order of week.
    pub peaks: Vec<(Week, Vec<Peak>)>,
    pub advised: Vec<Advised>,
}

impl History {
    /// How many weeks of peaks advice rests on. Twice a month lets a monthly run be seen twice.
    pub const WEEKS: i32 = 8;
    /// How long a figure that we gave protects the request that follows it.
    pub const ADVICE_WEEKS: i32 = 52;

    /// The families of this stem in the weeks up to and including `last`. Where either side was
    /// folded, its name says nothing, and the request must match instead.
    pub fn related<'h>(
        &'h self,
        stem: &'h str,
        (cores, memory): (u32, Option<Bytes>),
        last: Week,
    ) -> impl Iterator<Item = (Week, &'h Peak)> + Clone {
        let first = self.peaks.partition_point(|(week, _)| *week <= last - Self::WEEKS);
        let recent = self.peaks[first..].iter().take_while(move |(week, _)| *week <= last);
        let all = recent.flat_map(|(week, peaks)| peaks.iter().map(|peak| (*week, peak)));
        all.filter(move |(_, peak)| match stem == ANY_STEM || peak.stem == ANY_STEM {
            true => (peak.cores, peak.memory) == (cores, memory),
            false => peak.stem == stem,
        })
    }

    /// What was advised for a stem before `week`.
    pub fn advice_for<'h>(
        &'h self,
        stem: &'h str,
        week: Week,
    ) -> impl Iterator<Item = &'h Advised> {
        let current =
            move |advised: &&Advised| (1..=Self::ADVICE_WEEKS).contains(&(week - advised.week));
        self.advised.iter().filter(current).filter(move |advised| advised.stem == stem)
    }

    /// Adds a week's peaks, in place of any that it had.
    pub fn add_peaks(&mut self, week: Week, peaks: Vec<Peak>) {
        match self.peaks.binary_search_by_key(&week, |(week, _)| *week) {
            Ok(at) => self.peaks[at].1 = peaks,
            Err(at) => self.peaks.insert(at, (week, peaks)),
        }
    }

    /// Goes on as if the week's advice had reached the user.
    pub fn assume_told(&mut self, user_week: &UserWeek) {
        let told = user_week.findings.iter().filter(|finding| finding.action == Action::Notify);
        let advice =
            told.flat_map(|finding| &finding.advice).map(|advice| (&advice.family, &advice.change));
        let raised = user_week.setbacks.iter().map(|setback| (&setback.family, &setback.change));
        self.advised.retain(|advised| user_week.week - advised.week < Self::ADVICE_WEEKS);
        self.advised.extend(
            advice
                .chain(raised)
                .filter_map(|(stem, change)| Advised::new(stem, user_week.week, change)),
        );
    }
}
