//! What reaches researchers outside the weekly mail: publishing, the hint and the report at a job's end.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use nix::unistd::{Gid, Group, User};

use super::folders::real_path;
use super::results::Results;
use crate::commands::context::Context;
use crate::commands::unit;
use crate::config::{Config, DEFAULT_PATH};
use crate::followup::Delivery;
use crate::report::published::{SITE, is_recent};
use crate::scheduler::{OwnSettings, SubmitFilter};
use crate::store::published::Published;
use crate::store::spool::Spool;

pub fn check(context: &Context, results: &mut Results) -> Result<()> {
    let config = &context.config;
    if let Some(folder) = &config.publish_dir {
        results.of("publishing", publishing(folder, context))?;
        note_if_off("publishing", "jobaudit-publish.timer", results)?;
    }

    for cluster in &config.clusters {
        let own = cluster.own_settings();
        match own.submit_filter.as_ref().and_then(|filter| hint(filter, config)) {
            Some(outcome) => results.of("hint", outcome)?,
            None if config.publish_dir.is_some() && own.submit_filter.is_some() => {
                let note = "it is off; the manual's page on publishing says how to turn it on";
                results.note("hint", note)?;
            }
            None => {}
        }
        if let Some(program) = own.mail_program.as_deref().filter(|it| is_ours(it)) {
            results.of("job mail", job_mail(program, &own, config))?;
            note_if_off("job mail", "jobaudit-mail.path", results)?;
        }
    }
    Ok(())
}

fn note_if_off(subject: &str, name: &str, results: &mut Results) -> Result<()> {
    if !unit::is_installed_but_off(name) {
        return Ok(());
    }
    results.note(subject, &format!("{name} is off; run `systemctl enable --now {name}`"))
}

fn publishing(folder: &Path, context: &Context) -> Result<String> {
    let real = real_path(folder);
    let is_closed = |above: &&Path| above.metadata().is_ok_and(|it| it.mode() & 0o011 == 0);
    if let Some(closed) = real.ancestors().skip(1).find(is_closed) {
        bail!("researchers cannot pass through {}; move `publish_dir`", closed.display());
    }
    let settings = context.config.path.as_ref();
    if let Some(path) =
        settings.into_iter().find(|it| it.metadata().is_ok_and(|it| it.mode() & 0o044 == 0))
    {
        bail!("researchers cannot read the settings; run `chmod a+r {}`", path.display());
    }

    let clusters = Published(folder).read(&SITE).unwrap_or_default();
    let Some(at) = clusters.values().map(|facts| facts.at).min() else {
        return Ok(
            "nothing is published yet; `jobaudit publish` or the weekly run will do it".into()
        );
    };
    let date = context.config.calendar.show(at);
    ensure!(
        is_recent(at, context.now),
        "the answers are from {date}, which is too old for a hint; run `jobaudit publish`"
    );
    Ok(format!("the answers are from {date}"))
}

/// `None` if the site's filter does not call ours.
fn hint(filter: &SubmitFilter, config: &Config) -> Option<Result<String>> {
    let (text, name) = (fs::read_to_string(&filter.script).ok()?, filter.script.display());
    let fault = match &filter.fault {
        _ if !text.contains("jobaudit") => return None,
        Some(fault) => fault,
        None if config.publish_dir.is_none() => "it has no answers to give; set `publish_dir`",
        None => return Some(Ok(format!("{name} gives it at each submission"))),
    };
    Some(Err(anyhow::anyhow!("{name} calls jobaudit, but {fault}")))
}

/// A site may have a wrapper of its own.
fn is_ours(program: &Path) -> bool {
    program.to_string_lossy().contains("jobaudit/")
        || fs::read_to_string(program).is_ok_and(|text| text.contains("hook mail"))
}

fn job_mail(program: &Path, own: &OwnSettings, config: &Config) -> Result<String> {
    let (folder, user) = (config.spool_dir.display(), own.user.as_deref().unwrap_or("slurm"));
    let service = config.state_dir.metadata().map_or(Gid::effective(), |it| it.gid().into());
    let service = Group::from_gid(service).ok().flatten().map_or("jobaudit".into(), |it| it.name);
    let remedy = format!("run `install -d -o {user} -g {service} -m 770 {folder}`");
    ensure!(program.exists(), "MailProg is {}, which is not on this host", program.display());
    ensure!(
        !matches!(config.mail.delivery(), Delivery::Preview | Delivery::Rehearsal),
        "users get none of Slurm's mail while [mail] has no transport, or has `redirect_to`"
    );
    let reads_the_default = fs::read_to_string(program)
        .is_ok_and(|text| text.contains("jobaudit hook mail") && !text.contains("JOBAUDIT_CONFIG"));
    if let Some(settings) = config.path.as_deref().map(real_path).filter(|_| reads_the_default) {
        ensure!(
            settings == real_path(Path::new(DEFAULT_PATH)),
            "{} does not read these settings; put `--config {}` before `hook mail` in it",
            program.display(),
            settings.display()
        );
    }
    let Ok(spool) = config.spool_dir.metadata() else {
        bail!("Slurm's mail is being lost, as there is no {folder}; {remedy}");
    };

    let account = User::from_name(user).ok().flatten();
    let group = Group::from_gid(spool.gid().into()).ok().flatten();
    let can_write = account.is_none_or(|account| {
        let is_a_member =
            group.is_some_and(|it| it.gid == account.gid || it.mem.contains(&account.name));
        account.uid.is_root()
            || account.uid.as_raw() == spool.uid()
            || (is_a_member && spool.mode() & 0o020 != 0)
    });
    ensure!(can_write, "Slurm's mail is being lost, as {user} cannot write in {folder}; {remedy}");
    Ok(format!("Slurm hands its mail to {}", program.display()))
}

/// That the service can write there is tried with its other folders.
pub fn spool(folder: &Path) -> Result<String> {
    let name = folder.display();
    if folder.metadata()?.mode() & 0o1007 != 0 {
        bail!("{name} must be for Slurm's account and the service alone; run `chmod o=,-t {name}`");
    }
    let waiting = Spool(folder).names()?.len();
    Ok(format!("{name} is closed to other users, and has {waiting} of Slurm's mails waiting"))
}
