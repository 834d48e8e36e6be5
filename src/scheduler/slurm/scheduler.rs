//! Slurm, as the rest of jobaudit sees it.

use std::env;
use std::path::Path;

use anyhow::Result;

use super::{
    columns, config, json, made_up, nodes, own_settings, policies, reader, script, sinfo,
    submit_line, write,
};
use crate::model::{Dialect, Edit, Request, SiteSetting};
use crate::scheduler::cluster::Cluster;
use crate::scheduler::directives::syntax::Syntax;
use crate::scheduler::interface::{Live, MadeUpLog, Opening, Reader, Restriction, Scheduler};
use crate::scheduler::lines::Lines;
use crate::scheduler::own_settings::OwnSettings;
use crate::scheduler::running::Queue;
use crate::scheduler::settings::{ClusterSettings, Format};
use crate::scheduler::site::Site;

/// Where systemd looks for a program.
const PATH_OF_A_SERVICE: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];

pub struct Slurm;

impl Scheduler for Slurm {
    fn format(&self) -> Format {
        Format::Slurm
    }

    fn dialects(&self) -> &'static [Dialect] {
        &[Dialect::Slurm]
    }

    fn recognise<'c>(&self, opening: &Opening, cluster: &'c Cluster) -> Result<Option<Reader<'c>>> {
        if json::recognises(opening.rest) {
            return Ok(Some(Reader::Document(json::read)));
        }
        let found = reader::Reader::detect(opening.rest, cluster)?;
        Ok(found.map(|(parser, header_lines)| Reader::Records {
            parser: Box::new(parser),
            header_lines,
        }))
    }

    fn script_file<'l>(&self, submit_line: &'l str) -> Option<&'l str> {
        submit_line::script_file(submit_line)
    }

    fn explain_mistake(
        &self,
        text: &str,
        first: &str,
        settings: &ClusterSettings,
    ) -> Option<String> {
        Some(if first.starts_with("JobId=") && first.contains(" UserId=") {
            "it is Slurm's job completion log, which has no usage figures; give the output of sacct"
                .into()
        } else if text.contains("\nCPU Utilized:") {
            "it is the output of seff; give the output of sacct".into()
        } else if !settings.columns.is_empty() {
            format!(
                "line 1 does not have the {} fields that --columns names; list every column given to `sacct -o`, in order and with any width, as in JobName%30",
                settings.columns.len()
            )
        } else if columns::looks_headerless(first) && settings.allows(Format::Slurm) {
            "it looks like sacct output with no header line; name its columns with --columns JobID,User,...".into()
        } else {
            return None;
        })
    }

    fn read_listing(&self, text: &str, site: &mut Site) -> Result<bool> {
        let has_config = config::read(text, site);
        let has_policies = policies::read(text, &site.cluster_name, &mut site.inventory.policies)?;
        Ok(site.add_found(|_, found| nodes::read_scontrol(text, found))
            || has_config
            || has_policies
            || site.add_found(|_, found| nodes::read_json(text, found))
            || site.add_found(|_, found| sinfo::read(text, found)))
    }

    fn on_this_host(&self) -> Option<ClusterSettings> {
        let path = env::var_os("PATH")?;
        let folder = env::split_paths(&path).find(|folder| folder.join("sacct").is_file())?;
        let is_on_every_path = PATH_OF_A_SERVICE.iter().any(|usual| folder == Path::new(usual));
        // Its clients may be installed unused.
        let is_set_up =
            env::var_os("SLURM_CONF").is_some() || Path::new("/etc/slurm/slurm.conf").exists();
        Some(ClusterSettings {
            format: Some(Format::Slurm),
            slurm_bin: (!is_on_every_path && folder.is_absolute()).then_some(folder),
            loaded_by_shell: is_set_up,
            ..Default::default()
        })
    }

    fn own_settings(&self, settings: &ClusterSettings) -> OwnSettings {
        if settings.is_live() { own_settings::ask(settings) } else { OwnSettings::default() }
    }

    fn live(&self) -> Option<&dyn Live> {
        Some(self)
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
        let modify = format!("sacctmgr -i modify user where name={user} set MaxJobs");
        let restrict = vec![
            "# Note the present limits first: the undo clears them. Add cluster=NAME to act on one cluster.".into(),
            format!("sacctmgr -nP show assoc where user={user} format=cluster,account,user,partition,maxjobs"),
            format!("{modify}={}", Restriction::JOBS),
        ];
        Some(Restriction { restrict, undo: vec![format!("{modify}=-1")] })
    }

    fn setting_name(&self, setting: SiteSetting) -> Option<&'static str> {
        Some(match setting {
            SiteSetting::DefaultMemoryPerNode => "DefMemPerNode",
            SiteSetting::DefaultMemoryPerCore => "DefMemPerCPU",
            SiteSetting::DefaultMemoryPerGpu => "DefMemPerGPU",
            SiteSetting::DefaultCoresPerGpu => "DefCpuPerGPU",
            SiteSetting::DefaultTimeLimit => "DefaultTime",
            SiteSetting::MostMemoryPerCore => "MaxMemPerCPU",
            SiteSetting::WholeNodes => "OverSubscribe=EXCLUSIVE",
            SiteSetting::Oversubscription => "OverSubscribe=FORCE",
            SiteSetting::Minimum => "MinTRESPerJob",
            SiteSetting::DefaultCores | SiteSetting::DefaultWholeNodes => return None,
        })
    }

    fn made_up_log(&self) -> Option<MadeUpLog> {
        Some(MadeUpLog {
            cluster_keys: made_up::CLUSTER_KEYS,
            header: made_up::HEADER,
            write_job: made_up::write,
        })
    }
}
