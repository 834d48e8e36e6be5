//! PBS Pro and Torque, as the rest of jobaudit sees it.

use std::env;
use std::path::PathBuf;

use anyhow::Result;

use super::{made_up, nodes, queues, reader, script, write};
use crate::model::{Dialect, Edit, Request, SiteSetting};
use crate::scheduler::cluster::Cluster;
use crate::scheduler::interface::{MadeUpLog, Opening, Reader, Restriction, Scheduler};
use crate::scheduler::lines::Lines;
use crate::scheduler::running::Queue;
use crate::scheduler::script::syntax::Syntax;
use crate::scheduler::settings::{ClusterSettings, Format};
use crate::scheduler::site::Site;

pub struct Pbs;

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

    fn read_listing(&self, text: &str, site: &mut Site) -> bool {
        let has_queues = site.add_found(|_, found| queues::read(text, found));
        site.add_found(|gpu_name, found| nodes::read(text, gpu_name, found)) || has_queues
    }

    fn on_this_host(&self) -> Option<ClusterSettings> {
        let usual = ["/var/spool/pbs", "/var/spool/torque"].map(PathBuf::from);
        let homes = env::var_os("PBS_HOME").map(PathBuf::from).into_iter().chain(usual);
        let logs =
            homes.map(|home| home.join("server_priv/accounting")).find(|logs| logs.is_dir())?;
        Some(ClusterSettings {
            format: Some(Format::Pbs),
            files: vec![logs],
            listing_commands: &[&["pbsnodes", "-a"], &["qstat", "-Qf"]],
            ..Default::default()
        })
    }

    fn queue(&self) -> Option<&'static dyn Queue> {
        Some(&super::running::Running)
    }

    fn write(&self, request: &Request, edit: &Edit, _: &str) -> Lines {
        write::lines(request, edit)
    }

    fn script(&self) -> Option<&'static Syntax> {
        Some(&script::SYNTAX)
    }

    fn restriction(&self, dialect: Dialect, user: &str) -> Option<Restriction> {
        let jobs = Restriction::JOBS;
        if dialect == Dialect::PbsPro {
            let command =
                |sign| vec![format!("qmgr -c 'set server max_run {sign}= \"[u:{user}={jobs}]\"'")];
            return Some(Restriction { restrict: command('+'), undo: command('-') });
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
