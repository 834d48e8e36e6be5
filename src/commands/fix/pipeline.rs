//! `fix` on a Nextflow config or a Snakemake profile: the advice for all the steps of a pipeline.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context as _, Result, anyhow};

use super::wanted::Wanted;
use crate::commands::context::{Context, login};
use crate::commands::ending::Ending;
use crate::commands::sources::Sources;
use crate::launcher::PipelineFile;
use crate::model::{Period, Script, text};
use crate::records::Query;
use crate::report::advice::tool;
use crate::report::fix_pipeline as words;
use crate::report::published::Own;
use crate::report::reading::pipeline_jobs::{Pipeline, Pipelines, SPAN};
use crate::report::write::{Screen, diff};
use crate::scheduler::Cluster;
use crate::script;

const MOST_PIPELINES_LISTED: usize = 8;

pub struct Fixing<'a> {
    pub wanted: &'a Wanted<'a>,
    pub bytes: &'a [u8],
    pub file: PipelineFile,
}

impl Fixing<'_> {
    pub fn run(&self, sources: &Sources, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let whole_path = std::path::absolute(self.wanted.script)?;
        self.file.check(&whole_path, &files_beside(&whole_path)).map_err(|it| self.left(it))?;

        let (pipeline, scripts) =
            match (self.recorded_pipeline(sources, context), &sources.published) {
                (Err(error), Some(own)) => {
                    let published = self.published_pipeline(own);
                    let pipeline = if sources.clusters.is_empty() {
                        published?
                    } else {
                        published.or(Err(error))?
                    };
                    sources.go_by_published(&pipeline.cluster, context)?;
                    (pipeline, own.scripts().to_vec())
                }
                (recorded, _) => recorded?,
            };
        self.update(&pipeline.steps(scripts), &pipeline.job, context, screen)
    }

    fn left(&self, cause: impl std::fmt::Display) -> anyhow::Error {
        anyhow!(
            "{} was left as it is: {}",
            self.wanted.script.display(),
            text::printable(&cause.to_string())
        )
    }

    /// `job` is the id of one of the pipeline's jobs.
    fn update(
        &self,
        scripts: &[Script],
        job: &str,
        context: &Context,
        screen: &mut Screen,
    ) -> Result<Ending> {
        let (steps, others): (Vec<_>, Vec<_>) =
            tool::steps_of(scripts).into_iter().partition(|it| self.file.launcher().can_set(it));
        let unset: Vec<_> = others.iter().filter_map(|step| step.unit).collect();
        let updated = self.file.updated(&steps).map_err(|cause| {
            self.left(format!("{cause}. `jobaudit me` has the lines to set by hand"))
        })?;

        let templates = context.templates_for_a_user()?;
        let book = context.wording_for(login().as_deref(), &templates).book;
        let (path, mut notes) =
            (self.wanted.script.display(), words::steps_left(&updated, &unset, book));
        if updated.bytes == self.bytes {
            notes.into_iter().for_each(|note| tracing::info!("{note}"));
            if !unset.is_empty() || updated.left.iter().any(|left| left.why.needs_a_hand()) {
                return Err(self.left("the advice that it lacks must be taken by hand"));
            }
            screen.say(words::no_change(&path.to_string(), job, !steps.is_empty(), book))?;
            return Ok(Ending::Done);
        }

        diff::write(screen, self.wanted.script, self.bytes, &updated.bytes)?;
        screen.flush()?;
        if self.wanted.write {
            script::save(self.wanted.script, self.bytes, &updated.bytes)
                .with_context(|| format!("cannot write {path}, so it was left as it is"))?;
        }
        notes.extend(words::changes(&updated, self.wanted.write, book));
        notes.into_iter().for_each(|note| tracing::info!("{note}"));
        Ok(Ending::Done)
    }

    fn is_of_its_tool(&self, pipeline: &Pipeline) -> bool {
        pipeline.tool == self.file.launcher().name()
    }

    fn no_such_step(&self, id: &str) -> String {
        let tool = self.file.launcher().title();
        format!("no job {id} that is a step of a {tool} pipeline has ended; check the id")
    }

    fn published_pipeline(&self, own: &Own) -> Result<Pipeline> {
        let mut all = own.pipelines().iter().filter(|it| self.is_of_its_tool(it)).cloned();
        let Some(id) = &self.wanted.job else { return self.only_one(all.collect(), &own.user) };
        let job = own.jobs().find(|job| job.has_the_id(id));
        all.find(|it| it.job == *id || job.is_some_and(|job| it.has(&job.cluster, &job.family)))
            .with_context(|| self.no_such_step(id))
    }

    /// With all the answers of its owner.
    fn recorded_pipeline(
        &self,
        sources: &Sources,
        context: &Context,
    ) -> Result<(Pipeline, Vec<Script>)> {
        let (user, job) = (self.wanted.owner()?, &self.wanted.job);
        let mut found = Vec::new();
        for (cluster, query) in &sources.clusters {
            let own = Query { user: user.clone(), job: job.clone(), ..query.clone() };
            let all = Pipelines::read(cluster, &own)?.into_iter();
            found.extend(all.filter(|it| self.is_of_its_tool(it)).map(|it| (it, cluster, query)));
        }

        let all = found.iter().map(|(pipeline, ..)| pipeline.clone());
        let mut pipeline = match job {
            Some(id) => all.max_by_key(|it| it.end).with_context(|| self.no_such_step(id))?,
            None => self.only_one(all.collect(), &user.unwrap_or_default())?,
        };
        let source = found.iter().find(|(it, ..)| it.is_the_same_as(&pipeline));
        let (_, cluster, query) = source.context("its jobs are on no cluster")?;
        if job.is_some() {
            pipeline = whole(pipeline, cluster, query, context)?;
        }
        let scripts =
            sources.asking(cluster, query).scripts(&pipeline.user, pipeline.oldest_end())?;
        Ok((pipeline, scripts))
    }

    /// The only one that they ran, or else the only one whose steps the file names.
    fn only_one(&self, mut all: Vec<Pipeline>, user: &str) -> Result<Pipeline> {
        let tool = self.file.launcher().title();
        all.sort_by_key(|pipeline| std::cmp::Reverse(pipeline.end));
        let is_named = |it: &Pipeline| it.units.keys().any(|unit| self.file.names(unit));
        if all.len() > 1 && all.iter().any(is_named) {
            all.retain(is_named);
        }
        if all.len() > 1 {
            let choice = |it: &Pipeline| {
                let name =
                    it.units.keys().next().filter(|_| it.name.is_empty()).unwrap_or(&it.name);
                format!("--job {} ({})", it.job, text::brief(name, 80))
            };
            let choices: Vec<_> = all.iter().take(MOST_PIPELINES_LISTED).map(choice).collect();
            let choices = choices.join(", ");
            return Err(
                self.left(format!("{user} has run several {tool} pipelines. Say which: {choices}"))
            );
        }
        all.pop().with_context(|| {
            format!(
                "{user} has no recent {tool} job that has ended and shows its step, so there is \
                 nothing to go by. Run the pipeline once, or name one of its jobs with --job"
            )
        })
    }
}

/// `one` has the steps of one job. This adds the others that ran around then.
fn whole(one: Pipeline, cluster: &Cluster, query: &Query, context: &Context) -> Result<Pipeline> {
    let mut around = Query { user: Some(one.user.clone()), job: None, ..query.clone() };
    if cluster.settings.is_live() {
        let to = (one.end + SPAN).min(context.now.max(one.end) + 60);
        around.period = Period { from: (one.end - SPAN).max(0), to };
    }
    let mut all = Pipelines::read(cluster, &around)?.into_iter();
    Ok(all.find(|it| it.is_the_same_as(&one)).unwrap_or(one))
}

fn files_beside(path: &Path) -> Vec<String> {
    let entries = path.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten();
    entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
}
