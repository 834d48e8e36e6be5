//! PBS Pro and Torque, as the rest of jobaudit sees it.

use std::process::Command;

use anyhow::Result;

use super::{host, made_up, nodes, queues, reader, script, write};
use crate::model::{Dialect, Edit, Request, SiteSetting};
use crate::scheduler::cluster::Cluster;
use crate::scheduler::directives::syntax::Syntax;
use crate::scheduler::interface::{MadeUpLog, Opening, Reader, Restriction, Scheduler};
use crate::scheduler::lines::Lines;
use crate::scheduler::running::Queue;
use crate::scheduler::settings::{ClusterSettings, Format};
use crate::scheduler::site::Site;

pub struct Pbs;

/// `+=` replaces the entry that the user had, and `-=` does not bring that back, so it is saved first.
fn restriction_on_pro(user: &str) -> Restriction {
    let saved = format!("~/max_run.{user}");
    let change =
        |sign| format!("qmgr -c 'set server max_run {sign}= \"[u:{user}={}]\"'", Restriction::JOBS);
    let restrict = vec![
        "# The first line saves any limit that they have. PBS refuses the second beside a max_user_run.".into(),
        format!("[ -e {saved} ] || qmgr -c 'print server' | grep '^set server max_run ' | grep -F '[u:{user}=' >{saved}"),
        change('+'),
    ];
    let undo = vec![
        change('-'),
        format!("sed 's/ max_run = / max_run += /' {saved} | qmgr && rm {saved}"),
    ];
    Restriction { restrict, undo }
}

impl Scheduler for Pbs {
    fn format(&self) -> Format {
        Format::Pbs
    }

    fn dialects(&self) -> &'static [Dialect] {
        &[Dialect::PbsPro, Dialect::Torque]
    }

    fn recognise<'c>(&self, opening: &Opening, cluster: &'c Cluster) -> Result<Option<Reader<'c>>> {
        Ok(reader::recognises(opening.line)
            .then(|| Reader::of(reader::Reader::new(cluster, opening.rest))))
    }

    fn read_listing(&self, text: &str, site: &mut Site) -> Result<bool> {
        site.gpu_resource = site.gpu_resource.take().or_else(|| nodes::own_name_for_a_gpu(text));
        let has_queues = queues::read(text, site.gpu_resource.as_deref(), &mut site.inventory);
        Ok(site.add_found(|gpu_name, found| nodes::read(text, gpu_name, found)) || has_queues)
    }

    fn program(&self, name: &str) -> Command {
        host::program(name)
    }

    fn on_this_host(&self) -> Option<ClusterSettings> {
        let logs = host::accounting_folder()?;
        Some(ClusterSettings {
            format: Some(Format::Pbs),
            files: vec![logs],
            listing_commands: &[&["pbsnodes", "-a"], &["qstat", "-Qf"], &["qstat", "-Bf"]],
            ..Default::default()
        })
    }

    fn queue(&self) -> Option<&'static dyn Queue> {
        Some(&super::running::Running)
    }

    fn write(&self, request: &Request, edit: &Edit, name: &str) -> Lines {
        // That is the name of a job from `qsub -I`, and of one whose script was piped in.
        let command = (name == "STDIN").then_some("qsub");
        Lines { command, ..write::lines(request, edit) }
    }

    fn script(&self) -> Option<&'static Syntax> {
        Some(&script::SYNTAX)
    }

    fn restriction(&self, dialect: Dialect, user: &str) -> Option<Restriction> {
        let jobs = Restriction::JOBS;
        if dialect == Dialect::PbsPro {
            return Some(restriction_on_pro(user));
        }
        let restrict = vec![
            "# Torque has no limit for one user. Add this to maui.cfg or moab.cfg, and restart that:".into(),
            format!("USERCFG[{user}] MAXJOB={jobs}"),
        ];
        let undo = vec![format!("# Remove the USERCFG[{user}] line, and restart the scheduler.")];
        Some(Restriction { restrict, undo })
    }

    fn setting_name(&self, setting: SiteSetting) -> Option<&'static str> {
        match setting {
            SiteSetting::DefaultMemoryPerNode => Some("default_chunk.mem or resources_default.mem"),
            SiteSetting::DefaultMemoryPerCore => Some("resources_default.pmem"),
            SiteSetting::DefaultTimeLimit => Some("resources_default.walltime"),
            SiteSetting::DefaultCores => Some("default_chunk.ncpus"),
            SiteSetting::DefaultWholeNodes => {
                Some("resources_default.place, or sharing = default_excl")
            }
            SiteSetting::WholeNodes => Some("sharing = force_excl"),
            SiteSetting::Minimum => Some("resources_min"),
            _ => None,
        }
    }

    fn made_up_log(&self) -> Option<MadeUpLog> {
        Some(MadeUpLog {
            cluster_keys: made_up::CLUSTER_KEYS,
            header: "",
            write_job: |out, job, _| made_up::write(out, job),
        })
    }
}
