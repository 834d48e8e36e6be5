//! The limits of each QOS and association, from `sacctmgr -P show qos` and `show assoc`.
//!
//! A heading differs from the name that asks for it: `MaxTRESPerJob` prints as `MaxTRES`. An empty
//! cell is no limit. Limits for a group delay jobs and do not size them, so they are not read.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::values;
use crate::input::fields::{Fields, pairs, unquote};
use crate::model::text::whole;
use crate::model::{Association, Bytes, Limits, Policies, Qos, lower};

pub const QOS_FORMAT: &str = "format=Name,Flags,MaxWall,MaxTRESPerJob,MaxTRESPerNode,\
MaxTRESMinsPerJob,MaxTRESPerUser,MaxTRESPerAccount,MinTRESPerJob";
pub const ASSOCIATION_FORMAT: &str =
    "format=Cluster,Account,User,Partition,MaxWall,MaxTRESPerJob,MaxTRESPerNode,MaxTRESMinsPerJob";

const LIMITING: [&str; 4] = ["MaxWall", "MaxTRES", "MinTRES", "MaxTRESPerNode"];
const SEPARATORS: [&str; 4] = ["|", "\t", ";", ","];

/// The first line of one listing.
struct Heading<'t> {
    separator: &'static str,
    names: Vec<&'t str>,
}

impl<'t> Heading<'t> {
    fn of(line: &'t str) -> Option<Self> {
        let with = |separator| Self { separator, names: cells(line, separator) };
        SEPARATORS.into_iter().map(with).find(|heading| {
            let has = |name| heading.place(name).is_some();
            (has("Name") || has("Account")) && LIMITING.into_iter().any(has)
        })
    }

    fn place(&self, wanted: &str) -> Option<usize> {
        self.names.iter().position(|name| name.replace(' ', "").eq_ignore_ascii_case(wanted))
    }
}

fn cells<'t>(line: &'t str, separator: &str) -> Vec<&'t str> {
    let mut fields = Fields::default();
    fields.split_quoted(line, separator);
    (0..fields.count()).map(|at| unquote(fields.get(at).trim())).collect()
}

/// Returns whether the text held either listing. `cluster` is Slurm's name for ours.
pub fn read(text: &str, cluster: &str, policies: &mut Policies) -> Result<bool> {
    let mut heading = None;
    let mut by_cluster = BTreeMap::<&str, Vec<(Association, Limits)>>::new();
    for (line, number) in text.lines().zip(1..) {
        if is_a_padded_heading(line) {
            bail!(
                "line {number}: sacctmgr cuts names and limits off at its columns' width. Save it again with `sacctmgr -P`"
            );
        }
        if let Some(new) = Heading::of(line) {
            heading = Some(new);
            continue;
        }
        // Other listings may be in the same file.
        let Some(heading) = &heading else { continue };
        let row = cells(line, heading.separator);
        if row.len() != heading.names.len() {
            if heading.separator == "|" && row.len() > 1 && !line.contains(' ') {
                bail!(
                    "line {number} has {} cells, and its heading {}. Save it again",
                    row.len(),
                    heading.names.len()
                );
            }
            continue;
        }

        let get = |name: &str| heading.place(name).map_or("", |at| row[at]);
        // A spreadsheet may add blank rows.
        if get("Name").is_empty() && get("Account").is_empty() {
            continue;
        }
        let (limits, in_all) =
            match limits(get).and_then(|limits| Ok((limits, limits_in_all(get)?))) {
                Ok(both) => both,
                Err(cell) => {
                    bail!("line {number}: `{cell}` is no limit that sacctmgr prints. Save it again")
                }
            };
        if heading.place("Account").is_some() {
            let key = ["Account", "User", "Partition"].map(|name| get(name).to_owned());
            by_cluster.entry(get("Cluster")).or_default().push((key, limits));
        } else {
            policies.qos.insert(get("Name").to_owned(), qos(get("Flags"), limits, in_all));
        }
    }
    policies.associations.extend(of_our_cluster(by_cluster, cluster));
    Ok(heading.is_some())
}

fn is_a_padded_heading(line: &str) -> bool {
    let has = |wanted| line.split_ascii_whitespace().any(|word| word == wanted);
    (has("Name") || has("Account")) && has("MaxWall") && Heading::of(line).is_none()
}

/// If no cluster has our name, a job must suit each that it could be.
fn of_our_cluster(
    mut by_cluster: BTreeMap<&str, Vec<(Association, Limits)>>,
    cluster: &str,
) -> BTreeMap<Association, Limits> {
    if !cluster.is_empty() && by_cluster.contains_key(cluster) {
        by_cluster.retain(|name, _| *name == cluster);
    }
    let mut all = BTreeMap::<Association, Limits>::new();
    for (association, limits) in by_cluster.into_values().flatten() {
        let known = all.entry(association).or_default();
        *known = known.and(&limits);
    }
    all
}

fn qos(flags: &str, limits: Limits, in_all: Limits) -> Qos {
    let has = |wanted| flags.split(',').any(|flag| flag.trim().eq_ignore_ascii_case(wanted));
    let longest_time_limit = limits.longest_time_limit;
    let is_relative = has("Relative");
    Qos {
        limits: if is_relative {
            Limits { longest_time_limit, ..Limits::default() }
        } else {
            limits
        },
        in_all: if is_relative { Limits::default() } else { in_all },
        is_relative,
        beats_the_partitions_qos: has("OverPartQOS"),
        lifts_the_partitions_time: has("PartitionTimeLimit"),
        lifts_the_partitions_fewest_nodes: has("PartitionMinNodes"),
    }
}

/// A list such as `cpu=16,mem=64G,gres/gpu=1`.
#[derive(Default)]
struct Amounts {
    cores: Option<u64>,
    nodes: Option<u32>,
    gpus: Option<u32>,
    memory: Option<Bytes>,
    /// It is the cores, unless a partition weighs them otherwise.
    billing: Option<u32>,
}

impl Amounts {
    fn of(list: &str) -> Result<Self, &str> {
        let mut amounts = Self::default();
        for (name, value) in pairs(list, b',') {
            let count = || values::count(value).ok_or(list);
            match name.trim() {
                "cpu" => {
                    amounts.cores = Some(whole(value).map_or_else(|| count().map(u64::from), Ok)?)
                }
                "node" => amounts.nodes = Some(count()?),
                "billing" => amounts.billing = values::count(value),
                name if name == "gres/gpu" || name.starts_with("gres/gpu:") => {
                    amounts.gpus = amounts.gpus.max(Some(count()?))
                }
                "mem" => amounts.memory = Some(Bytes::parse(value, Bytes::MIB).ok_or(list)?),
                _ => {}
            }
        }
        Ok(amounts)
    }

    fn core_count(&self) -> Option<u32> {
        self.cores?.try_into().ok()
    }
}

/// The error is the cell that cannot be read.
fn limits<'t>(get: impl Fn(&str) -> &'t str) -> Result<Limits, &'t str> {
    let wall = get("MaxWall");
    let longest_time_limit = values::duration(wall).and_then(values::time_limit);
    if longest_time_limit.is_none() && !values::is_unset(wall) {
        return Err(wall);
    }
    let (least, on_a_node) = (Amounts::of(get("MinTRES"))?, Amounts::of(get("MaxTRESPerNode"))?);
    let most = Amounts::of(get("MaxTRES"))?;
    Ok(Limits {
        longest_time_limit,
        most_cores: most.core_count(),
        most_memory: most.memory,
        fewest_nodes: least.nodes,
        fewest_cores: least.core_count().max(least.billing),
        fewest_gpus: least.gpus,
        least_memory: least.memory,
        most_core_minutes: Amounts::of(get("MaxTRESMins"))?.cores,
        most_cores_per_node: on_a_node.core_count(),
        most_gpus_per_node: on_a_node.gpus,
        most_memory_per_node: on_a_node.memory,
        ..Limits::default()
    })
}

/// No job starts that is larger than all that its user or its account may run at once.
fn limits_in_all<'t>(get: impl Fn(&str) -> &'t str) -> Result<Limits, &'t str> {
    let (user, account) = (Amounts::of(get("MaxTRESPU"))?, Amounts::of(get("MaxTRESPA"))?);
    Ok(Limits {
        most_cores: lower(user.core_count(), account.core_count()),
        most_memory: lower(user.memory, account.memory),
        ..Limits::default()
    })
}
