//! `send --failed`: systemd runs it when one of our services has failed. It tells administrators what
//! that service could not, and needs neither sound settings nor the database nor the relay.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use serde::{Deserialize, Serialize};

use super::alarm::{self, Failure};
use super::unit::{Service, Unit, why_it_did_not_start};
use super::{Context, Ending};
use crate::config::Config;
use crate::model::{Audience, Status, Timestamp};
use crate::report::mail::Alert;
use crate::report::status::health::SECONDS_TO_SEND;
use crate::report::write::Screen;
use crate::store::{MessageFilter, Slip, Store};
use crate::weekly::{Options, Run};
use crate::{config, weekly};

/// What administrators have heard on one day.
#[derive(Deserialize, Serialize)]
struct Told {
    day: String,
    kinds: Vec<String>,
}

pub fn run(
    service: Service,
    settings: Option<&Path>,
    now: Option<&str>,
    screen: &mut Screen,
) -> Result<Ending> {
    let its_own = || Some(Unit::installed(service)?.settings()).filter(|path| path.exists());
    let settings = settings.map(Path::to_owned).or_else(its_own);
    let (config, broken) = match Config::load(settings.as_deref()) {
        Ok(config) => (config, None),
        Err(error) => {
            let salvaged = config::salvage(settings.as_deref());
            (salvaged.or_else(|_| Config::parse("", None))?, Some(error))
        }
    };
    let context = Context::new(config, now)?;
    let state_dir = &context.config.state_dir;

    let ending = bad_ending(service);
    if service == Service::Weekly
        && let Some(ending) = &ending
    {
        weekly::keep_the_week_due(&context.config, context.now);
        alarm::keep(ending, &context);
    }

    let kept = Failure::slip(state_dir).read();
    let fault = broken.or_else(|| find_fault(&context).map_err(|it| context.explain(it)).err());
    let mut causes = Vec::from_iter(kept.as_ref().map(|kept| kept.cause.clone()));
    causes.extend(ending);
    causes.extend(fault.map(|fault| format!("{fault:#}")));
    causes.dedup();

    // Not in state_dir if it can be helped, as a full disk there would bring an alert for each pass.
    let in_memory = std::env::var_os("RUNTIME_DIRECTORY").map(PathBuf::from);
    let slip = Slip::<Told>::new(in_memory.as_deref().unwrap_or(state_dir), "told");
    let day = alarm::today(&context);
    let mut told =
        slip.read().filter(|told| told.day == day).unwrap_or(Told { day, kinds: vec![] });
    if let Some(kept) = kept.as_ref().filter(|kept| kept.told_on.as_ref() == Some(&told.day)) {
        told.kinds.push(kind_of(&kept.cause));
    }
    causes.retain(|cause| !told.kinds.contains(&kind_of(cause)));
    if causes.is_empty() {
        screen.say("Administrators have had word already.")?;
        return Ok(Ending::Done);
    }

    causes.iter().for_each(|cause| tracing::error!("{cause}"));
    tell_by_any_way(service, &causes, &context)?;
    told.kinds.extend(causes.iter().map(|cause| kind_of(cause)));
    slip.write(&told);
    if let Some(kept) = kept {
        alarm::mark_told(kept, &context);
    }
    screen.say("Administrators were told.")?;
    Ok(Ending::Done)
}

/// Its start, as the rest may be a relay's words, which change from try to try.
fn kind_of(cause: &str) -> String {
    cause.split(':').next().unwrap_or_default().to_owned()
}

/// One that administrators have not heard of from jobaudit.
fn bad_ending(service: Service) -> Option<String> {
    let result = service.property("Result")?;
    let status = service.property("ExecMainStatus")?.parse().ok()?;
    let what = match (result.as_str(), why_it_did_not_start(status)) {
        ("success", _) => return None,
        // It sends no mail, so it could not say so itself.
        ("exit-code", _) if status <= 2 && service == Service::Publish => {
            format!("failed, and `journalctl -u {service}` says why")
        }
        ("exit-code", _) if status <= 2 => return None,
        ("exit-code", Some(why)) => format!("did not start: {why}"),
        ("exit-code", None) => format!("crashed with status {status}"),
        _ => format!("was stopped before it had finished ({result})"),
    };
    Some(format!("{service} {what}"))
}

/// Looks for what keeps every service from working, or from saying so.
fn find_fault(context: &Context) -> Result<()> {
    let Context { config, now, .. } = context;
    Run::new(config, &config.templates()?, Options::default(), 1, *now)?;
    if let Some(store) = context.store_if_any()?
        && let Some(reply) = why_mail_is_stuck(&store.checked()?, *now)?
    {
        bail!("mail is not going out: {reply}");
    }
    if !alarm::has_a_way(&config.mail) {
        bail!("it could tell nobody why, as [mail] has no `admins` or no transport");
    }
    Ok(())
}

fn why_mail_is_stuck(store: &Store, now: Timestamp) -> Result<Option<String>> {
    let to_admins = MessageFilter { audience: Some(Audience::Admin), ..Default::default() };
    let mut to_admins = store.messages(&to_admins)?;
    let newest = to_admins.last().map(|message| message.queued_at);
    to_admins.retain(|message| Some(message.queued_at) == newest);
    let have_heard =
        to_admins.is_empty() || to_admins.iter().any(|message| message.status == Status::Sent);

    let queued = MessageFilter { status: Some(Status::Queued), ..Default::default() };
    let mut stuck = store.messages(&queued)?;
    if have_heard {
        stuck.retain(|message| now - message.queued_at > SECONDS_TO_SEND);
    } else {
        stuck.extend(to_admins);
    }
    Ok(stuck.into_iter().find_map(|message| message.reply))
}

fn tell_by_any_way(service: Service, causes: &[String], context: &Context) -> Result<()> {
    let config = &context.config;
    let alert = || Alert::of_unit(&config.site, causes, service.name());
    if alarm::has_a_way(&config.mail) {
        match alarm::send(alert(), &config.mail, context) {
            Ok(()) => return Ok(()),
            Err(error) => tracing::warn!("trying this host's sendmail, as {error:#}"),
        }
    }
    alarm::send(alert(), &config.mail.last_resort(), context)
        .context("administrators could not be told")
}
