//! `fix` on a Nextflow config or a Snakemake profile: the advice for all the steps of a pipeline.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context as _, Result, anyhow, bail};

use crate::commands::context::{Context, login};
use crate::commands::ending::{Ending, refuse};
use crate::commands::selection::Selection;
use crate::launcher::PipelineFile;
use crate::model::{Period, Script, text};
use crate::records::Query;
use crate::report::advice::tool;
use crate::report::fix_pipeline as words;
use crate::report::reading::inspect::Asking;
use crate::report::reading::pipeline_jobs::{Pipeline, SPAN};
use crate::report::write::{Screen, diff};
use crate::scheduler::Cluster;
use crate::script;

const MOST_PIPELINES_LISTED: usize = 8;

pub struct Fixing<'a> {
    pub path: &'a Path,
    pub bytes: &'a [u8],
    pub file: PipelineFile,
    pub user: Option<&'a str>,
    pub job: Option<&'a str>,
    pub write: bool,
}

type Found<'c> = (Pipeline, &'c Cluster, &'c Query);

impl Fixing<'_> {
    pub fn run(
        &self,
        clusters: &[(Cluster, Query)],
        selection: &Selection,
        context: &Context,
        screen: &mut Screen,
    ) -> Result<Ending> {
        let whole_path = std::path::absolute(self.path)?;
        self.file.check(&whole_path, &files_beside(&whole_path)).map_err(|it| self.left(it))?;

        let (pipeline, cluster, query) = match self.job {
            Some(id) => self.pipeline_of(id, clusters, context)?,
            None => self.only_pipeline(clusters)?,
        };
        let settings = &selection.settings(context);
        let asking = Asking { cluster, query, settings, now: context.now };
        let scripts = pipeline.standing(self.file.launcher(), asking)?;
        self.update(&scripts, &pipeline.job, context, screen)
    }

    fn left(&self, cause: impl std::fmt::Display) -> anyhow::Error {
        anyhow!(
            "{} was left as it is: {}",
            self.path.display(),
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
        let (path, mut notes) = (self.path.display(), words::steps_left(&updated, &unset, book));
        if updated.bytes == self.bytes {
            notes.into_iter().for_each(|note| tracing::info!("{note}"));
            if !unset.is_empty() || updated.left.iter().any(|left| left.why.needs_a_hand()) {
                return Err(self.left("the advice that it lacks must be taken by hand"));
            }
            screen.say(words::no_change(&path.to_string(), job, !steps.is_empty(), book))?;
            return Ok(Ending::Done);
        }

        diff::write(screen, self.path, self.bytes, &updated.bytes)?;
        screen.flush()?;
        if self.write {
            script::save(self.path, self.bytes, &updated.bytes)
                .with_context(|| format!("cannot write {path}, so it was left as it is"))?;
        }
        notes.extend(words::changes(&updated, self.write, book));
        notes.into_iter().for_each(|note| tracing::info!("{note}"));
        Ok(Ending::Done)
    }

    /// The latest first.
    fn find<'c>(
        &self,
        clusters: &'c [(Cluster, Query)],
        user: Option<&str>,
    ) -> Result<Vec<Found<'c>>> {
        let mut found = Vec::new();
        for (cluster, query) in clusters {
            let (user, job) = (user.map(str::to_owned), self.job.map(str::to_owned));
            let all = Pipeline::all(
                self.file.launcher(),
                cluster,
                &Query { user, job, ..query.clone() },
            )?;
            found.extend(all.into_iter().map(|pipeline| (pipeline, cluster, query)));
        }
        found.sort_by_key(|(pipeline, ..)| std::cmp::Reverse(pipeline.end));
        Ok(found)
    }

    fn pipeline_of<'c>(
        &self,
        id: &str,
        clusters: &'c [(Cluster, Query)],
        context: &Context,
    ) -> Result<Found<'c>> {
        let tool = self.file.launcher();
        let Some((one, cluster, query)) = self.find(clusters, self.user)?.into_iter().next() else {
            bail!(
                "no job {id} that is a step of a {} pipeline has ended; check the id",
                tool.title()
            );
        };
        let mut around = Query { user: Some(one.user.clone()), job: None, ..query.clone() };
        if cluster.settings.is_live() {
            let to = (one.end + SPAN).min(context.now.max(one.end) + 60);
            around.period = Period { from: (one.end - SPAN).max(0), to };
        }
        let mut all = Pipeline::all(tool, cluster, &around)?.into_iter();
        let whole = all.find(|it| it.name == one.name && it.cluster == one.cluster);
        Ok((whole.unwrap_or(one), cluster, query))
    }

    /// The only one that they ran, or else the only one whose steps the file names.
    fn only_pipeline<'c>(&self, clusters: &'c [(Cluster, Query)]) -> Result<Found<'c>> {
        let Some(user) = self.user.map(str::to_owned).or_else(login) else {
            return Err(refuse("your login name is unknown; give it with --user"));
        };
        let (mut all, tool) = (self.find(clusters, Some(&user))?, self.file.launcher().title());
        let is_named = |(it, ..): &Found| it.units.keys().any(|unit| self.file.names(unit));
        if all.len() > 1 && all.iter().any(is_named) {
            all.retain(is_named);
        }
        if all.len() > 1 {
            let choice = |(it, ..): &Found| {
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

fn files_beside(path: &Path) -> Vec<String> {
    let entries = path.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten();
    entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
}
