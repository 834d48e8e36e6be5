//! Grid Engine, as the rest of jobaudit sees it.

use std::env;
use std::path::PathBuf;

use anyhow::Result;

use super::{complexes, made_up, nodes, own_settings, queues, reader, script, write};
use crate::model::{Dialect, Edit, Request, SiteSetting};
use crate::scheduler::cluster::Cluster;
use crate::scheduler::directives::syntax::Syntax;
use crate::scheduler::interface::{MadeUpLog, Opening, Reader, Restriction, Scheduler};
use crate::scheduler::lines::Lines;
use crate::scheduler::own_settings::OwnSettings;
use crate::scheduler::running::Queue;
use crate::scheduler::settings::{ClusterSettings, Format};
use crate::scheduler::site::Site;

pub struct GridEngine;

/// Its root, and its `common` folder.
fn this_cell() -> Option<(PathBuf, PathBuf)> {
    let root = PathBuf::from(env::var_os("SGE_ROOT")?);
    let cell = env::var_os("SGE_CELL").unwrap_or_else(|| "default".into());
    let common = root.join(cell).join("common");
    Some((root, common))
}

impl Scheduler for GridEngine {
    fn format(&self) -> Format {
        Format::GridEngine
    }

    fn dialects(&self) -> &'static [Dialect] {
        &[Dialect::GridEngine]
    }

    fn recognise<'c>(&self, opening: &Opening, cluster: &'c Cluster) -> Result<Option<Reader<'c>>> {
        Ok(reader::recognises(opening.line).then(|| Reader::of(reader::Reader::new(cluster))))
    }

    fn explain_mistake(&self, text: &str, first: &str, _: &ClusterSettings) -> Option<String> {
        let is_report = first.starts_with("OWNER ")
            || (first.starts_with("=====") && text.contains("\nqname "));
        is_report.then(|| {
            "it is a report from qacct; give the file that qacct reads, $SGE_ROOT/$SGE_CELL/common/accounting".into()
        })
    }

    /// One file may hold several listings.
    fn read_listing(&self, text: &str, site: &mut Site) -> Result<bool> {
        let has_complexes = complexes::read(text, site);
        let has_queues = site.add_found(|_, found| queues::read(text, found));
        let has_nodes = site.add_found(|gpu_name, found| nodes::read(text, gpu_name, found));
        Ok(has_nodes || has_complexes || has_queues)
    }

    fn on_this_host(&self) -> Option<ClusterSettings> {
        let (root, common) = this_cell()?;
        Some(ClusterSettings {
            format: Some(Format::GridEngine),
            files: vec![common.join("accounting*")],
            listing_commands: &[
                &["qhost", "-F"],
                &["qconf", "-sc"],
                &["qconf", "-sq", "*"],
                &[
                    "/bin/sh",
                    "-c",
                    "for name in $(qconf -spl 2>/dev/null); do qconf -sp \"$name\"; done",
                ],
            ],
            loaded_by_shell: root.is_dir(),
            ..Default::default()
        })
    }

    fn own_settings(&self, _: &ClusterSettings) -> OwnSettings {
        this_cell().map(|(_, common)| own_settings::read(&common)).unwrap_or_default()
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

    fn restriction(&self, _: Dialect, user: &str) -> Option<Restriction> {
        let name = format!("restrict_{}", user.replace(['.', '@'], "_"));
        let limit = format!("limit users {{{user}}} to slots={}", Restriction::SLOTS);
        let write =
            format!("printf '%s\\n' '{{' 'name {name}' 'enabled TRUE' '{limit}' '}}' > {name}.rqs");
        Some(Restriction {
            restrict: vec![write, format!("qconf -Arqs {name}.rqs")],
            undo: vec![format!("qconf -drqs {name}")],
        })
    }

    fn setting_name(&self, setting: SiteSetting) -> Option<&'static str> {
        match setting {
            SiteSetting::DefaultMemoryPerNode | SiteSetting::DefaultMemoryPerCore => {
                Some("qconf -mc")
            }
            SiteSetting::DefaultTimeLimit => Some("h_rt"),
            _ => None,
        }
    }

    fn made_up_log(&self) -> Option<MadeUpLog> {
        Some(MadeUpLog {
            cluster_keys: made_up::CLUSTER_KEYS,
            header: made_up::HEADER,
            write_job: |out, job, _| made_up::write(out, job),
        })
    }
}
