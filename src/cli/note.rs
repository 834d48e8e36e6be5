use anyhow::{Result, bail};

use super::context::author;
use super::{Context, refuse};
use crate::model::text::count;
use crate::report::terminal::Screen;
use crate::store::{Note, NoteKind};

/// Add a note about a user, record an action taken, or close their case
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit note ana 'Spoke to her; a fix comes in January'
  jobaudit note ben --action 'Set MaxJobs=2'
  jobaudit note ben --close --rule low-cpu 'Left the university'")]
pub struct Args {
    /// Their login name
    name: String,
    /// The note
    #[arg(required = true)]
    text: Vec<String>,
    /// It records something that was done, such as a restriction
    #[arg(long)]
    action: bool,
    /// It closes their open cases. A later finding starts afresh
    #[arg(long, conflicts_with = "action")]
    close: bool,
    /// Close only the case under this rule
    #[arg(long, requires = "close")]
    rule: Option<String>,
    /// Close only cases on this cluster
    #[arg(long, requires = "close", value_name = "NAME")]
    cluster: Option<String>,
}

impl Args {
    pub(super) fn run(&self, context: &Context, screen: &mut Screen) -> Result<()> {
        self.rule.as_deref().map(crate::audit::rules::named).transpose().map_err(refuse)?;
        let kind = [(self.close, NoteKind::Close), (self.action, NoteKind::Action)]
            .into_iter()
            .find(|(asked, _)| *asked);
        let kind = kind.map_or(NoteKind::Note, |(_, kind)| kind);
        let note = Note {
            user: self.name.clone(),
            kind,
            text: self.text.join(" "),
            author: author(),
            added_at: context.now,
        };
        let store = context.store_or_new()?;
        if !self.close {
            store.add_note(&note)?;
            return screen.say(format!("Noted for {}.", self.name));
        }
        match store.close_cases(&note, self.rule.as_deref(), self.cluster.as_deref())? {
            0 => bail!("{} has no such open case; see `jobaudit cases`", self.name),
            closed => screen.say(format!("Closed {} of {}.", count(closed, "case"), self.name)),
        }
    }
}
