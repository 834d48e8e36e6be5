//! What was freed by jobs that ended soon after a warning.

use crate::model::{Seconds, Warning};

#[derive(Clone, Copy, Default)]
pub struct Freed {
    /// Jobs whose warning was sent, and those of them that ended soon after.
    pub warned: usize,
    pub ended: usize,
    pub core_hours: f64,
    pub gpu_hours: f64,
}

impl Freed {
    pub const SOON: Seconds = Seconds(6 * 3600);
    /// By then its owner would likely have noticed.
    pub const LONGEST_COUNTED: Seconds = Seconds(7 * 86_400);

    pub fn by<'w>(warnings: impl IntoIterator<Item = &'w Warning>) -> Self {
        let mut freed = Self::default();
        for warning in warnings.into_iter().filter(|warning| warning.sent_at.is_some()) {
            freed.warned += 1;
            if let Some(time) = time_spared(warning) {
                freed.ended += 1;
                freed.core_hours += f64::from(warning.cores) * time.hours();
                freed.gpu_hours += f64::from(warning.gpus) * time.hours();
            }
        }
        freed
    }
}

/// The rest of its limit or, with none, as long again as it had been idle.
fn time_spared(warning: &Warning) -> Option<Seconds> {
    let ended_at = warning.ended_at.filter(|_| warning.was_heeded_within(Freed::SOON))?;
    let ran_at_most = i64::from(warning.ran.0) + (ended_at - warning.seen_at).max(0);
    let left =
        warning.time_limit.map_or(warning.idle.0.into(), |limit| i64::from(limit.0) - ran_at_most);
    Some(Seconds(u32::try_from(left).ok().filter(|left| *left > 0)?).min(Freed::LONGEST_COUNTED))
}
