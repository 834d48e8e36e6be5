use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::output::Output;
use super::selection::{Selection, conclude, read_anything, read_each};
use super::{Context, Ending};
use crate::analysis::overview::Overview;
use crate::model::{Finding, Totals};
use crate::notice;
use crate::report::listing::json_line;
use crate::report::terminal::{self, Screen};

/// Show findings, with no settings, database or mail needed
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit audit sacct.txt --nodes nodes.txt
  jobaudit audit /var/spool/pbs/server_priv/accounting --week 2026-W51 --json")]
pub struct Args {
    /// Show every finding and user, not just the worst
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
}

/// A finding, with each piece of advice also as lines to paste.
pub struct WithLines<'a>(pub &'a Finding);

impl Serialize for WithLines<'_> {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut finding = serde_json::to_value(self.0).map_err(serde::ser::Error::custom)?;
        for (at, advice) in self.0.advice.iter().enumerate() {
            finding["advice"][at]["lines"] =
                notice::lines(&advice.request, &advice.change, advice.many_tasks, advice.jobs)
                    .into();
        }
        finding.serialize(out)
    }
}

#[derive(Serialize)]
struct User<'a> {
    user: Option<&'a str>,
    #[serde(flatten)]
    totals: &'a Totals,
    judged_share: Option<f64>,
    cpu_efficiency: Option<f64>,
    mem_efficiency: Option<f64>,
    gpu_efficiency: Option<f64>,
}

#[derive(Serialize)]
struct Document<'a> {
    records: &'a crate::scheduler::Records,
    judged_share: Option<f64>,
    not_judged: serde_json::Value,
    possibly_unmeasured: &'a [String],
    notes: Vec<String>,
    users: Vec<User<'a>>,
    findings: Vec<WithLines<'a>>,
}

fn document(overview: &Overview) -> Document<'_> {
    let users = overview.users.iter().map(|(user, totals)| User {
        user: Some(user.as_str()).filter(|user| !user.is_empty()),
        totals,
        judged_share: totals.judged_share(),
        cpu_efficiency: totals.cpu_efficiency(),
        mem_efficiency: totals.memory_efficiency(),
        gpu_efficiency: totals.gpu_efficiency(),
    });
    Document {
        records: &overview.records,
        judged_share: overview.summary.totals.judged_share(),
        not_judged: json!(overview.summary.not_judged),
        possibly_unmeasured: &overview.summary.possibly_unmeasured,
        notes: overview.notes(),
        users: users.collect(),
        findings: overview.findings.iter().map(WithLines).collect(),
    }
}

impl Args {
    pub(super) fn run(&self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let (settings, mut overview) = (self.selection.settings(context), Overview::default());
        let failures = read_each(&self.selection.sources(context)?, |source, query| {
            overview.read(source, query, &settings)
        })?;
        let flat = |f: &Finding| {
            json!({
                "cluster": f.cluster, "user": f.user, "rule": f.rule, "week": f.week, "action": f.action, "jobs": f.jobs,
                "waste": f.waste, "unit": f.unit, "cost": f.cost, "share": f.share, "advice": terminal::audit::remedy(f),
            })
        };
        match self.output {
            _ if !read_anything(&overview.records, &failures) => {}
            Output { json: true, .. } => json_line(screen, &document(&overview))?,
            Output { csv: true, .. } => {
                self.output.rows(screen, overview.findings.iter().map(flat))?
            }
            _ => terminal::audit::print(screen, &overview, &settings.prices, self.all)?,
        }
        std::io::Write::flush(screen)?;
        let judged = format!(
            "{} of core-hours were judged",
            crate::model::text::share(overview.summary.totals.judged_share())
        );
        let notes = overview.notes().into_iter().chain(self.output.csv.then_some(judged));
        Ok(conclude(&overview.records, failures, notes.filter(|_| !self.output.is_for_people())))
    }
}
