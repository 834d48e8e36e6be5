//! `fix`: the advice for a script's jobs, made in the script itself.

mod pipeline;
mod wanted;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, bail};

use super::context::login;
use super::ending::refuse;
use super::shared_arguments::SelectionArgs;
use super::sources::Sources;
use super::{Context, Ending, Selection};
use crate::launcher::PipelineFile;
use crate::model::{Edit, History, Period, text};
use crate::records::Query;
use crate::report::fix;
use crate::report::reading::inspect::Inspection;
use crate::report::reading::script_jobs::ScriptJob;
use crate::report::write::{Screen, diff};
use crate::scheduler::{Cluster, ClusterSettings};
use crate::script::Script;
use crate::{model, scheduler, script};
use wanted::Wanted;

/// Show the advice for a job script as a diff, or make the change
///
/// It finds the script's recent jobs by their name: the one that it gives them, or else its file's.
/// It changes the directives, and lowers any figure in the commands that would no longer fit. It
/// exits with 1, and says why, when it has no job to go by or the change would not be safe.
///
/// Given a Nextflow config (NAME.config) or a Snakemake profile (NAME.yaml), it brings all the steps
/// of the pipeline up to date, and adds those that the file lacks.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit fix job.sh
  jobaudit fix job.sh --write
  jobaudit fix nextflow.config --write
  jobaudit fix job.sh sacct.txt --user ana")]
pub struct Args {
    /// The script, with its #SBATCH, #PBS, #$ or #BSUB lines, or a pipeline's config or profile
    script: PathBuf,
    /// Whose jobs [default: yours]
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// Go by this job of the script or pipeline, whatever its name
    #[arg(long, value_name = "ID")]
    job: Option<String>,
    /// Edit the script in place
    #[arg(long)]
    write: bool,
    #[command(flatten)]
    selection: SelectionArgs,
}

impl Args {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let Self { script, user, job, write, selection } = self;
        let wanted = Wanted { script: &script, user, job, write };
        run(&wanted, &selection.into(), context, screen)
    }
}

/// Slurm takes no larger a script.
const LARGEST_SCRIPT: u64 = 4 << 20;

pub fn run(
    wanted: &Wanted,
    selection: &Selection,
    context: &Context,
    screen: &mut Screen,
) -> Result<Ending> {
    let (script, path) = (read(wanted.script)?, wanted.script.display());
    let user = wanted.user.clone().or_else(login);
    let mut sources =
        Sources::open(user.as_deref(), selection, context, |it| period(wanted, it, context))?;
    if let Some(file) = PipelineFile::new(wanted.script, script.bytes()) {
        return pipeline::Fixing { wanted, bytes: script.bytes(), file }
            .run(&sources, context, screen);
    }

    let (mut job, standing) = match standing_answer(wanted, &script, &mut sources) {
        Ok(found) => found,
        Err(error) => {
            let (job, answer) = published_answer(wanted, &script, &sources).ok_or(error)?;
            sources.go_by_published(&answer.cluster, context)?;
            (job, Some(answer))
        }
    };
    let id = text::printable(&job.id).into_owned();
    if wanted.job.is_some() && standing.as_ref().is_some_and(|it| it.is_outgrown) {
        bail!(
            "later runs of its name needed more than job {id} did, so it is no guide. Leave out --job"
        );
    }
    let templates = context.templates_for_a_user()?;
    let book = context.wording_for(login().as_deref(), &templates).book;
    // A loop over tasks takes a change to the commands.
    let edit = standing.as_ref().and_then(|it| it.answer.edit()).filter(|it| it.bundle.is_none());

    if let Some(command) = edit.and_then(|it| scheduler::lines(&job.request, it, "").command) {
        bail!(
            "{path} was left as it is: its jobs had their request typed after {command}, where it \
             wins over a script's. `jobaudit job {id}` says what to type there"
        );
    }
    if let Some(edit) = edit {
        job.request = script.with_its_time_limit(&job.request, edit);
    }
    if edit.is_some_and(|edit| has_it_already(&script, &job, edit)) {
        screen.say(book.say("fix.has-it", serde_json::json!({ "path": path.to_string() })))?;
        return Ok(Ending::Done);
    }
    if let Err(obstacle) = script.asks_for(&job.request) {
        bail!(
            "{path} was left as it is: {obstacle} (job {id}). If it has changed since, run it once \
             first. If the request is typed on the command line, see `jobaudit job {id}`"
        );
    }

    let Some(edit) = edit else {
        fix::nothing_to_edit(&path.to_string(), &job.id, standing.as_ref(), book)
            .iter()
            .try_for_each(|text| screen.say(text))?;
        return Ok(Ending::Done);
    };

    let fixed = script.edited(&job.request, edit).map_err(|obstacle| {
        anyhow!(
            "{path} was left as it is: {obstacle}. `jobaudit job {id}` has the lines to set by hand"
        )
    })?;
    diff::write(screen, wanted.script, script.bytes(), &fixed.script)?;
    screen.flush()?;
    if wanted.write {
        script::save(wanted.script, script.bytes(), &fixed.script)
            .with_context(|| format!("cannot write {path}, so it was left as it is"))?;
    }

    let other_file = job.script_file.filter(|file| !wanted.script.ends_with(file));
    let notes = fix::notes(standing.as_ref(), &fixed, other_file.as_deref(), wanted.write, book);
    notes.into_iter().for_each(|note| tracing::info!("{note}"));
    Ok(Ending::Done)
}

/// From the records, with the job that it goes by.
fn standing_answer(
    wanted: &Wanted,
    script: &Script,
    sources: &mut Sources,
) -> Result<(ScriptJob, Option<model::Script>)> {
    let (job, place, query) = latest_job(wanted, script, &sources.clusters)?;
    sources.settings.script_takes_whole_nodes = script.asks_for_whole_nodes(&job.request);
    let standing = job.standing(sources.asking(&sources.clusters[place].0, &query))?;
    Ok((job, standing))
}

/// The same for someone who cannot read the records.
fn published_answer(
    wanted: &Wanted,
    script: &Script,
    sources: &Sources,
) -> Option<(ScriptJob, model::Script)> {
    let own = sources.published.as_ref()?;
    let Some(id) = &wanted.job else { return ScriptJob::among(script, own.scripts()) };
    let answer = Inspection::published_job(own, id).scripts.pop()?;
    Some((ScriptJob::of_answer(script, &answer), answer))
}

fn read(path: &Path) -> Result<Script> {
    let cannot_read = |cause: &dyn std::fmt::Display| {
        refuse(format!("cannot read {}: {cause}. Give the job script first", path.display()))
    };
    let file = fs::metadata(path).map_err(|error| cannot_read(&error))?;
    if !file.is_file() || file.len() > LARGEST_SCRIPT {
        return Err(cannot_read(&"it is not a plain file of up to 4 MiB"));
    }

    let bytes = fs::read(path).map_err(|error| cannot_read(&error))?;
    Ok(Script::new(bytes, &path.file_name().unwrap_or_default().to_string_lossy()))
}

/// The weeks that advice rests on, unless files or a job were named.
fn period(wanted: &Wanted, cluster: &ClusterSettings, context: &Context) -> Period {
    if wanted.job.is_some() || !cluster.is_live() {
        return Period::ALWAYS;
    }
    let first = context.this_week() - History::WEEKS;
    Period { to: context.now + 60, ..context.config.calendar.period(first, first) }
}

/// With the place of its cluster.
fn latest_job(
    wanted: &Wanted,
    script: &Script,
    clusters: &[(Cluster, Query)],
) -> Result<(ScriptJob, usize, Query)> {
    let user = wanted.owner()?;
    let mut found = Vec::new();
    for (place, (cluster, query)) in clusters.iter().enumerate() {
        let query = Query { user: user.clone(), job: wanted.job.clone(), ..query.clone() };
        let job = ScriptJob::find(script, cluster, &query)?;
        found.extend(job.map(|job| (job, place, query)));
    }

    let (path, name) = (wanted.script.display(), text::brief(script.job_name(), 60));
    found.into_iter().max_by_key(|(job, ..)| job.rank()).with_context(|| match &wanted.job {
        Some(id) => format!("no job {id} that a script submitted has ended; check the id"),
        None => format!(
            "{} has no recent job called \"{name}\" that has ended, so there is nothing to go by. \
             Run {path} once, or name one of its jobs with --job",
            user.unwrap_or_default()
        ),
    })
}

fn has_it_already(script: &Script, job: &ScriptJob, edit: &Edit) -> bool {
    !job.is_as_written && script.asks_for(&edit.applied_to(&job.request)).is_ok()
}
