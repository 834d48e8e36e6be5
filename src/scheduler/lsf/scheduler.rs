//! LSF, as the rest of jobaudit sees it.

use std::env;
use std::path::Path;

use anyhow::Result;

use super::{made_up, nodes, queues, reader, script, write};
use crate::model::{Dialect, Edit, Request, SiteSetting};
use crate::scheduler::cluster::Cluster;
use crate::scheduler::directives::syntax::Syntax;
use crate::scheduler::interface::{MadeUpLog, Opening, Reader, Restriction, Scheduler};
use crate::scheduler::lines::Lines;
use crate::scheduler::running::Queue;
use crate::scheduler::settings::{ClusterSettings, Format};
use crate::scheduler::site::Site;

pub struct Lsf;

impl Scheduler for Lsf {
    fn format(&self) -> Format {
        Format::Lsf
    }

    fn dialects(&self) -> &'static [Dialect] {
        &[Dialect::Lsf]
    }

    fn recognise<'c>(&self, opening: &Opening, cluster: &'c Cluster) -> Result<Option<Reader<'c>>> {
        Ok(reader::recognises(opening.line).then(|| Reader::of(reader::Reader::new(cluster))))
    }

    fn read_listing(&self, text: &str, site: &mut Site) -> Result<bool> {
        let has_queues = site.add_found(|_, found| queues::read(text, found));
        Ok(site.add_found(|_, found| nodes::read(text, found)) || has_queues)
    }

    fn on_this_host(&self) -> Option<ClusterSettings> {
        let path = Path::new(&env::var_os("LSF_ENVDIR")?).join("lsf.conf");
        let settings = std::fs::read_to_string(path).ok()?;
        let value = |key: &str| {
            let found = settings.lines().find_map(|line| line.trim().strip_prefix(key));
            found.map(|value| value.trim_matches('"'))
        };
        // It may be written with its first letter alone.
        let unit = value("LSF_UNIT_FOR_LIMITS=").and_then(|unit| unit.get(..1));
        Some(ClusterSettings {
            format: Some(Format::Lsf),
            files: vec![Path::new(value("LSB_SHAREDIR=")?).join("**/logdir/lsb.acct*")],
            memory_unit: unit.and_then(|letter| format!("{}B", letter.to_uppercase()).parse().ok()),
            listing_commands: &[&["lshosts", "-w"], &["bqueues", "-l"]],
            ..Default::default()
        })
    }

    fn queue(&self) -> Option<&'static dyn Queue> {
        Some(&super::running::Running)
    }

    fn write(&self, request: &Request, edit: &Edit, name: &str) -> Lines {
        write::lines(request, edit, name)
    }

    fn script(&self) -> Option<&'static Syntax> {
        Some(&script::SYNTAX)
    }

    fn restriction(&self, _: Dialect, user: &str) -> Option<Restriction> {
        let restrict = vec![
            "# Add to lsb.resources. OpenLava and its forks ignore that: there, set MAX_JOBS in lsb.users.".into(),
            "Begin Limit".into(),
            format!("USERS = {user}"),
            format!("JOBS = {}", Restriction::JOBS),
            "End Limit".into(),
            "# Then:".into(),
            "badmin reconfig".into(),
        ];
        let undo =
            vec!["# Remove that block from lsb.resources, then:".into(), "badmin reconfig".into()];
        Some(Restriction { restrict, undo })
    }

    fn setting_name(&self, setting: SiteSetting) -> Option<&'static str> {
        match setting {
            SiteSetting::DefaultMemoryPerNode | SiteSetting::DefaultMemoryPerCore => {
                Some("RES_REQ")
            }
            SiteSetting::DefaultTimeLimit => Some("RUNLIMIT"),
            SiteSetting::Minimum => Some("PROCLIMIT or TASKLIMIT"),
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
