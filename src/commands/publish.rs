//! `publish`.

use anyhow::Result;

use super::ending::refuse;
use super::{Context, Ending};
use crate::report::words::people;
use crate::report::write::Screen;
use crate::store::Store;
use crate::store::published::Published;
use crate::weekly::{self, Options, Run};

/// Bring each person's answers in publish_dir up to now
///
/// It moves no case and sends nothing. The weekly run ends with it.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sudo -u jobaudit jobaudit publish")]
pub struct Args {}

impl Args {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let config = &context.config;
        let Some(folder) = config.publish_dir.as_deref().filter(|_| !config.clusters.is_empty())
        else {
            return Err(refuse(
                "set `publish_dir` to a folder that the login nodes can see, and describe a [[cluster]]",
            ));
        };
        let templates = config.templates().map_err(refuse)?;
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        let run = Run::new(config, &templates, Options::default(), threads, context.now)
            .map_err(refuse)?;

        // `forget` takes the same lock, so nobody is published again from a read that began before it.
        let _only_run = crate::store::Lock::for_run(&config.state_dir)?;
        let store = Store::create(&config.state_dir)?;
        let outcome = weekly::publish(&run, &store, &config.clusters, &Published(folder))?;
        screen.say(format!("Published the answers of {}.", people(outcome.people)))?;
        Ok(Ending::after(&outcome.failures))
    }
}
