//! The cluster's own settings, from `scontrol show config`.

use super::limits;
use super::values::{self, Version};
use crate::model::{DefaultMemory, Peaks};
use crate::scheduler::site::Site;

/// With cgroup v2, the figure is `memory.current` from here on, which has the file cache in it.
const FIRST_WITH_CACHE: Version = (23, 11, 0);
/// With either version it is the kernel's high-water mark from here on, and has the cache too.
const FIRST_WITH_KERNELS_PEAK: Version = (24, 11, 0);

/// Returns whether the text was that.
pub fn read(text: &str, site: &mut Site) -> bool {
    // Other listings have no blank before their equals signs.
    let pairs = text.lines().filter_map(|line| line.split_once('='));
    let settings: Vec<_> = pairs.filter(|(name, _)| name.ends_with([' ', '\t'])).collect();
    let get = |wanted: &str| {
        let found = settings.iter().find(|(name, _)| name.trim() == wanted);
        found.map_or("", |(_, value)| value.trim())
    };

    if !get("SLURM_VERSION").is_empty() {
        site.version = Some(get("SLURM_VERSION").to_owned());
    }
    let inventory = &mut site.inventory;
    if !get("SelectType").is_empty() {
        let mut limits = limits::of(get);
        limits.whole_nodes = get("SelectType") == "select/linear";
        // With no default anywhere, a job that names no memory gets all of its nodes'.
        limits.default_memory.get_or_insert(DefaultMemory::WholeNode);
        inventory.add_limits(None, limits);
    }
    let enforced = get("AccountingStorageEnforce");
    if !enforced.is_empty() {
        let binds = ["limits", "safe", "all"].iter().any(|word| enforced.contains(word));
        inventory.policies.are_enforced = Some(binds);
    }
    inventory.peaks = peaks(get).or(inventory.peaks);
    ["SelectType", "JobAcctGatherType", "ClusterName"].iter().any(|name| !get(name).is_empty())
}

fn peaks<'a>(get: impl Fn(&str) -> &'a str) -> Peaks {
    let release = values::parse_version(get("SLURM_VERSION"));
    let has_v1 = get("CgroupPlugin") == "cgroup/v1";
    let (hold_cache, are_sampled) = match (get("JobAcctGatherType"), release) {
        ("jobacct_gather/linux", _) => (Some(false), Some(true)),
        ("jobacct_gather/cgroup", _)
            if get("JobAcctGatherParams").contains("no_file_cache") && !has_v1 =>
        {
            (Some(false), Some(true))
        }
        ("jobacct_gather/cgroup", Some(release)) => {
            let is_the_kernels = release >= FIRST_WITH_KERNELS_PEAK;
            (
                Some(is_the_kernels || (release >= FIRST_WITH_CACHE && !has_v1)),
                Some(!is_the_kernels),
            )
        }
        _ => (None, None),
    };

    // Some releases do not print cgroup.conf, and few sites load the plugin for the cores alone.
    let limit_is_enforced = match get("TaskPlugin") {
        "" => None,
        plugins => Some(plugins.contains("cgroup") && get("ConstrainRAMSpace") != "no"),
    };
    Peaks { hold_cache, are_sampled, limit_is_enforced }
}

#[test]
fn what_a_peak_holds_goes_by_the_plugin_the_release_and_the_cgroups() {
    for (settings, cache, spikes_missed) in [
        ("cgroup 24.11.5 v2 (null) yes", true, false),
        ("cgroup 25.05.0 v1 (null) yes", true, false),
        ("cgroup 23.11.1 v2 (null) yes", true, true),
        ("cgroup 24.05.8 v1 (null) yes", false, true),
        ("cgroup 23.02.7 v2 (null) yes", false, true),
        ("cgroup 25.11.1 v2 no_file_cache yes", false, true),
        ("linux 24.11.5 v2 (null) yes", false, true),
        ("linux 24.11.5 v2 (null) no", false, false),
    ] {
        let [plugin, release, cgroups, more, constrains] =
            settings.split(' ').collect::<Vec<_>>()[..]
        else {
            panic!("{settings}")
        };
        let text = format!(
            "JobAcctGatherType = jobacct_gather/{plugin}\nJobAcctGatherParams = {more}\n\
             SLURM_VERSION = {release}\nTaskPlugin = task/cgroup\nCgroupPlugin = cgroup/{cgroups}\n\
             ConstrainRAMSpace = {constrains}\n"
        );
        let mut site = Site::default();
        assert!(read(&text.replacen(" = ", "\t= ", 1), &mut site));
        assert_eq!(site.version.as_deref(), Some(release));
        let found = site.inventory.peaks;
        assert_eq!(
            (found.hold_cache, found.miss_spikes()),
            (Some(cache), spikes_missed),
            "{settings}"
        );
    }
}
