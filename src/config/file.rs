//! The settings as they are written.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::model::{Prices, Seconds};
use crate::report::book::wording::Site;
use crate::scheduler::ClusterSettings;
use crate::{followup, mail, watch};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    pub timezone: Option<String>,
    pub state_dir: Option<PathBuf>,
    #[serde(deserialize_with = "Seconds::setting")]
    pub min_runtime: Option<Seconds>,
    pub most_active: Option<std::num::NonZeroUsize>,
    pub language: Option<String>,
    pub templates_dir: Option<PathBuf>,
    pub report_dir: Option<PathBuf>,
    pub publish_dir: Option<PathBuf>,
    pub metrics_file: Option<PathBuf>,
    pub spool_dir: Option<PathBuf>,
    #[serde(deserialize_with = "Seconds::setting")]
    pub retention: Option<Seconds>,
    pub site: Site,
    pub cluster: Vec<ClusterSettings>,
    pub rules: BTreeMap<String, toml::Table>,
    pub followup: followup::Settings,
    pub watch: Option<watch::Settings>,
    pub mail: mail::Settings,
    pub prices: Prices,
}

impl File {
    /// Makes relative paths start at `folder`.
    pub fn start_paths_at(&mut self, folder: &Path) {
        let mut paths: Vec<&mut PathBuf> = Vec::new();
        paths.extend(&mut self.state_dir);
        paths.extend(&mut self.templates_dir);
        paths.extend(&mut self.report_dir);
        paths.extend(&mut self.publish_dir);
        paths.extend(&mut self.metrics_file);
        paths.extend(&mut self.spool_dir);
        paths.extend(self.mail.paths_mut());
        for cluster in &mut self.cluster {
            paths.extend(&mut cluster.files);
            paths.extend(&mut cluster.nodes);
            paths.extend(&mut cluster.complexes);
            paths.extend(&mut cluster.slurm_bin);
            if let Some(server) = &mut cluster.prometheus {
                paths.extend(server.token_file.iter_mut().chain(&mut server.ca_file));
            }
        }

        for path in paths.into_iter().filter(|path| *path != Path::new("-")) {
            *path = folder.join(&path);
        }

        // A bare program name is looked up on PATH, as in a shell.
        let mut commands = vec![&mut self.mail.address_command, &mut self.mail.token_command];
        commands.extend(self.watch.as_mut().map(|watch| &mut watch.command));
        commands.extend(self.cluster.iter_mut().filter_map(|cluster| cluster.sstat.as_mut()));
        for program in commands.into_iter().filter_map(|words| words.first_mut()) {
            if program.contains('/') {
                *program = folder.join(&program).to_string_lossy().into_owned();
            }
        }
    }

    /// Names a lone cluster, and tells each of several about the others.
    pub fn complete_clusters(&mut self) {
        if let [only] = &mut self.cluster[..]
            && only.name.is_empty()
        {
            only.name = ClusterSettings::UNNAMED.into();
        }

        let names: Vec<_> = self.cluster.iter().map(|cluster| cluster.name.clone()).collect();
        let live = self.cluster.iter().filter(|cluster| cluster.can_be_asked()).count();
        for cluster in &mut self.cluster {
            if live > 1 {
                cluster.ask_by_name();
            }

            let mut others = names.clone();
            others.retain(|name| {
                *name != cluster.name && Some(name) != cluster.slurm_cluster.as_ref()
            });
            cluster.other_clusters = others;
        }
    }
}
