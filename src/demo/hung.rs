//! A job of the demo that hangs, and is cancelled by its owner once `watch` has warned her.

use anyhow::Result;

use crate::config::Config;
use crate::model::{Reading, RunningJob, Seconds, Timestamp};
use crate::report::book::Templates;
use crate::store::Store;
use crate::watch::judge;
use crate::weekly::running::{Pass, Seen};
use crate::weekly::{Options, Run};

pub const OWNER: &str = "hana";
pub const STORY: &str = "has a job hang, and cancels it when warned";
/// How long it had run at each pass. It worked for the first five hours, and is gone at the last.
const HOURS_RUN: [u32; 5] = [5, 6, 7, 8, 9];

pub fn play(config: &Config, templates: &Templates, store: &Store, start: Timestamp) -> Result<()> {
    let settings = config.clusters[0].clone();
    for hours in HOURS_RUN {
        let ran = Seconds::HOUR.times(hours.into());
        let job = RunningJob {
            id: "599001".into(),
            user: OWNER.into(),
            name: "md_production".into(),
            start,
            ran,
            time_limit: Some(Seconds::HOUR.times(72.0)),
            cores: 64,
            reading: Some(Reading {
                cpu_seconds: 59.0 * 5.0 * 3600.0,
                io_bytes: Some(4e9),
                ..Reading::default()
            }),
            ..RunningJob::default()
        };
        let running = Vec::from_iter(Some(job).filter(|_| Some(&hours) != HOURS_RUN.last()));
        let judged = judge(
            &settings.name,
            &Vec::from_iter(&running),
            &store.samples(&settings.name)?,
            &config.watch,
        );

        let run = Run::new(config, templates, Options::default(), 1, start + i64::from(ran.0))?;
        let mut pass = Pass::new(&run, store);
        pass.act_on(&[Seen {
            queue: settings.queue()?,
            settings: settings.clone(),
            running,
            judged,
        }])?;
        pass.deliver()?;
    }
    Ok(())
}
