//! The client JSV that the cell gives every submission.

use std::path::{Path, PathBuf};

use crate::scheduler::own_settings::{OwnSettings, SubmitFilter};

/// `common` is that folder of the cell.
pub fn read(common: &Path) -> OwnSettings {
    let defaults = common.join("sge_request");
    let text = std::fs::read_to_string(&defaults).unwrap_or_default();
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let mut named =
        lines.flat_map(str::split_whitespace).skip_while(|word| *word != "-jsv").skip(1);

    let script = named.next().map(|path| PathBuf::from(path.trim_start_matches("script:")));
    let is_the_packages = script.as_ref().is_some_and(|it| it.starts_with("/usr/share/jobaudit"));
    let fault = is_the_packages
        .then_some("nobody could submit if the package were removed; name a copy in sge_request");
    let submit_filter = Some(SubmitFilter { script: script.unwrap_or_default(), fault });
    OwnSettings { submit_filter, ..OwnSettings::default() }
}
