//! GPU use from a resource that the site names, where the scheduler records none itself.

use super::settings::GpuUseSettings;
use crate::model::text::decimal;
use crate::model::{Job, Value};

pub fn from_resource(settings: &GpuUseSettings, job: &Job) -> Option<f64> {
    let gpus = Some(job.request.gpu_count()).filter(|gpus| *gpus > 0)?;
    let share = match job.resource(&settings.resource)?.used.as_ref()? {
        // Altair's DCGM hook lists each GPU: `host:(gpu0:12%+gpu1:80%)`.
        Value::Text(text) => {
            let before_signs = text.split_inclusive('%').filter_map(|part| part.strip_suffix('%'));
            let percents: Vec<_> =
                before_signs.filter_map(|part| decimal(part.rsplit([':', ' ']).next()?)).collect();
            percents.iter().sum::<f64>() / percents.len() as f64 / 100.0
        }
        Value::Size(_) => return None,
        number => {
            number.quantity()? / settings.full / f64::from(if settings.summed { gpus } else { 1 })
        }
    };
    // A device that cannot report may give any figure.
    (0.0..=1.05 * f64::from(gpus)).contains(&share).then(|| share.min(1.0))
}
