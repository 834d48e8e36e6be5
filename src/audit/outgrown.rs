//! Advice on an earlier week stands only while no later run of that name has needed more.

use foldhash::HashMap;

use crate::model::{Advice, Bytes, FamilyWeek, Seconds, UserWeek};

/// A later peak above this part of our figure leaves too little room.
const TOO_NEAR: f64 = 0.9;
/// Helper threads can take a program a little past its cores.
const PAST_ITS_CORES: f64 = 1.05;

/// The most that any run of one name needed.
#[derive(Default)]
struct Most {
    memory: Bytes,
    busy_cores: f64,
    busy_gpus: f64,
    gpu_memory: Option<Bytes>,
    longest: Seconds,
}

impl Most {
    fn add(&mut self, runs: &FamilyWeek) {
        self.memory = self.memory.max(runs.need().unwrap_or_default());
        self.busy_cores = self.busy_cores.max(runs.busy_cores.unwrap_or(0.0));
        self.busy_gpus = self.busy_gpus.max(runs.busy_gpus.unwrap_or(0.0));
        self.gpu_memory = self.gpu_memory.max(runs.gpu_memory_peak);
        self.longest = self.longest.max(runs.longest);
    }

    /// `then` are the runs of the week that the advice is on.
    fn outgrows(&self, advice: &Advice, then: &[FamilyWeek]) -> bool {
        let (held, edit) = (advice.request.size(), &advice.edit);
        let memory = edit.memory.filter(|cut| Some(*cut) < held.memory);
        let cores = edit.cores.filter(|cut| *cut < held.cores);
        let gpu_memory_then = || {
            let own = then.iter().filter(|runs| runs.stem == advice.family);
            own.filter_map(|runs| runs.gpu_memory_peak).max()
        };

        memory.is_some_and(|cut| self.memory > cut.times(TOO_NEAR))
            || cores.is_some_and(|cut| self.busy_cores > f64::from(cut) * PAST_ITS_CORES)
            || edit.gpus.is_some_and(|cut| self.busy_gpus > f64::from(cut))
            || edit.time_limit.is_some_and(|cut| self.longest >= cut)
            || (edit.gpu_model.is_some() && self.gpu_memory > gpu_memory_then())
    }
}

/// What one person's later runs on one cluster needed, by name stem.
#[derive(Default)]
pub struct LaterNeeds(HashMap<String, Most>);

impl LaterNeeds {
    pub fn add(&mut self, week: &UserWeek) {
        for runs in &week.families {
            self.0.entry(runs.stem.clone()).or_default().add(runs);
        }
    }

    /// Moves the advice that these runs have outgrown out of an earlier week's findings.
    pub fn withdraw_from(&self, week: &mut UserWeek) {
        let UserWeek { findings, families, outgrown, .. } = week;
        findings.retain_mut(|finding| {
            let had_advice = !finding.advice.is_empty();
            finding.keep_advice(|advice| {
                let later = self.0.get(&advice.family);
                let is_outgrown = later.is_some_and(|most| most.outgrows(advice, families));
                outgrown.extend(is_outgrown.then(|| advice.clone()));
                !is_outgrown
            });
            !had_advice || !finding.advice.is_empty()
        });
    }
}

/// `weeks` are one person's, in order.
pub fn withdraw_outgrown(weeks: &mut [UserWeek]) {
    let Some((first, rest)) = weeks.split_first_mut() else { return };
    let mut later = LaterNeeds::default();
    for week in rest.iter_mut().rev() {
        later.withdraw_from(week);
        later.add(week);
    }
    later.withdraw_from(first);
}
