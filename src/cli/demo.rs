use std::path::PathBuf;

use anyhow::Result;

use super::{Context, refuse};
use crate::config::Config;
use crate::demo;
use crate::model::text::count;
use crate::model::{Audience, Kind};
use crate::report::terminal::{Screen, Table};
use crate::store::MessageFilter;

/// Play some weeks of a made-up cluster through the real weekly run
///
/// Mail is written to files, and nothing leaves this machine.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jobaudit demo")]
pub struct Args {
    /// A new or empty folder, or that of an earlier demo
    #[arg(value_name = "DIR", default_value = "jobaudit-demo")]
    folder: PathBuf,
}

impl Args {
    pub(super) fn run(&self, now: Option<&str>, screen: &mut Screen) -> Result<()> {
        let folder = &self.folder;
        if !demo::may_use(folder) {
            return Err(refuse(format!(
                "{} holds other files, and is left as it is; name a new folder",
                folder.display()
            )));
        }
        let store = demo::play(folder, Context::new(Config::parse("", None)?, now)?.now)?;
        let messages = store
            .messages(&MessageFilter { audience: Some(Audience::User), ..Default::default() })?;
        screen.title(format!(
            "Played {} of a made-up cluster, which led to {}",
            count(store.weeks()?.len(), "week"),
            count(messages.len(), "message")
        ))?;
        screen.line("")?;
        let row = |(user, story): (&str, &str)| {
            let own = messages
                .iter()
                .filter(|message| message.user.as_deref() == Some(user))
                .map(|message| message.kind.name());
            vec![
                user.to_owned(),
                story.to_owned(),
                Some(own.collect::<Vec<_>>().join(", "))
                    .filter(|kinds| !kinds.is_empty())
                    .unwrap_or("none".into()),
            ]
        };
        screen.table(&Table::new(&["WHO", "STORY", "MESSAGES"]).with(demo::stories().map(row)))?;

        screen.heading("What to try next")?;
        let notice = messages
            .iter()
            .find(|message| message.kind == Kind::Notice)
            .map_or(1, |message| message.id);
        let program = std::env::args_os()
            .next()
            .map_or("jobaudit".into(), |name| name.to_string_lossy().into_owned());
        let log = folder.join("logs").display().to_string();
        let commands = [
            format!("contacts --show {notice}"),
            "cases --all".into(),
            "user ben".into(),
            "impact".into(),
            format!("audit {log}"),
            "me --user ben".into(),
        ];
        screen
            .code(&[format!("export JOBAUDIT_CONFIG={}", folder.join("config.toml").display())])?;
        screen.code(&commands.map(|command| format!("{program} {command}")))?;
        screen.line("")?;
        screen.line(format!("The report:   {}", folder.join("report/index.html").display()))?;
        screen.line(format!("The mail:     {}", folder.join("state/mail").display()))?;
        screen.line(format!("The database: {}", folder.join("state/jobaudit.db").display()))?;
        screen.line(format!("Your cluster: {program} audit FILE (in a new shell)"))
    }
}
