//! `note`: what an administrator did or learned, and closing a case.

use anyhow::{Result, anyhow, bail};

use super::context::author;
use super::ending::check_rule;
use super::{Context, Ending};
use crate::mail::Directory;
use crate::model::Audience;
use crate::model::text::count;
use crate::report::words::for_a_shell;
use crate::report::write::Screen;
use crate::store::{MessageFilter, Note, NoteKind, Store};
use crate::weekly::refresh::{self, Reach};

/// Add a note about a user, record an action or a bounce, or close their case
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit note ana 'Spoke to her; a fix comes in January'
  jobaudit note ben --action 'Set MaxJobs=2'
  jobaudit note cy --bounced 'No such mailbox'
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
    /// Their mail has come back, so no more goes to that address
    #[arg(long, conflicts_with_all = ["action", "close"])]
    bounced: bool,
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
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let kind = match self {
            Self { close: true, .. } => NoteKind::Close,
            Self { action: true, .. } => NoteKind::Action,
            Self { bounced: true, .. } => NoteKind::Bounce,
            _ => NoteKind::Note,
        };
        let options = Options {
            user: &self.name,
            kind,
            text: self.text.join(" "),
            rule: self.rule.as_deref(),
            cluster: self.cluster.as_deref(),
        };
        run(options, context, screen)
    }
}

pub struct Options<'a> {
    pub user: &'a str,
    pub kind: NoteKind,
    pub text: String,
    /// Which cases a closing note closes. `None` stands for all.
    pub rule: Option<&'a str>,
    pub cluster: Option<&'a str>,
}

pub fn run(options: Options, context: &Context, screen: &mut Screen) -> Result<Ending> {
    let Options { user, kind, text, rule, cluster } = options;
    check_rule(rule)?;

    let note = Note { user: user.to_owned(), kind, text, author: author(), added_at: context.now };
    let store = context.store_or_new()?;
    refresh::after(&store, &context.config, context.now, Reach::User(user), || match kind {
        NoteKind::Bounce => bounced(&note, &store, context, screen),
        NoteKind::Close => match store.close_cases(&note, rule, cluster)? {
            0 => bail!("{user} has no such open case; see `jobaudit cases`"),
            closed => screen.say(format!("Closed {} of {user}.", count(closed, "case"))),
        },
        NoteKind::Note | NoteKind::Action => {
            store.add_note(&note)?;
            screen.say(format!("Noted for {user}."))
        }
    })?;
    Ok(Ending::Done)
}

/// It is the address of their last message that bounced, or with none the one that they have now.
fn bounced(note: &Note, store: &Store, context: &Context, screen: &mut Screen) -> Result<()> {
    let user = note.user.as_str();
    let theirs =
        MessageFilter { user: Some(user), audience: Some(Audience::User), ..Default::default() };
    let last = store.messages(&theirs)?.into_iter().rfind(|message| message.attempts > 0);
    let address = match last {
        Some(message) => message.address,
        None => {
            tracing::warn!("no message to {user} is on record; check the name");
            let found = Directory::load(&context.config.mail)?.find(user);
            found.map_err(|cause| anyhow!("{user} has no address: {cause}"))?.to_string()
        }
    };

    let withdrawn = store.add_bounce(note, &address)?;
    screen.say(format!(
        "No more mail goes to {address}. It goes to {user} again once they have another address, or after \
         `jobaudit send --retry-failed --user {}`.",
        for_a_shell(user)
    ))?;
    if withdrawn > 0 {
        screen.say(format!("{} withdrawn.", count(withdrawn, "queued message")))?;
    }
    Ok(())
}
