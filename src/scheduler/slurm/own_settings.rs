//! What `scontrol show config` says of mail, and of what runs at a submission.

use std::path::{Path, PathBuf};

use super::programs::{find, shown_config};
use crate::scheduler::own_settings::{OwnSettings, SubmitFilter};
use crate::scheduler::settings::ClusterSettings;

pub fn ask(settings: &ClusterSettings) -> OwnSettings {
    let shown = shown_config("scontrol", settings).unwrap_or_default();
    let get = |name| find(&shown, name).filter(|value| !["", "(null)"].contains(value));

    let filter = |conf: &str| {
        let script = Path::new(conf).with_file_name("cli_filter.lua");
        let text = std::fs::read_to_string(&script).unwrap_or_default();
        let fault = if !get("CliFilterPlugins").is_some_and(|plugins| plugins.contains("lua")) {
            Some("Slurm does not run it; set CliFilterPlugins=lua in slurm.conf")
        } else if !text.contains("pcall") {
            Some("not inside pcall, so nobody could submit if jobaudit were removed")
        } else {
            None
        };
        SubmitFilter { script, fault }
    };
    OwnSettings {
        cluster_name: get("ClusterName").map(str::to_owned),
        mail_domain: get("MailDomain").map(|domain| domain.trim_start_matches('@').to_owned()),
        user: get("SlurmUser").and_then(|user| user.split('(').next()).map(str::to_owned),
        mail_program: get("MailProg").map(PathBuf::from),
        submit_filter: get("SLURM_CONF").map(filter),
    }
}
