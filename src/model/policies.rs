//! Limits that depend on who submits a job, and under which QOS.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Limits;

/// Where and by whom a job was submitted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Submitted<'a> {
    pub partition: &'a str,
    /// Empty where there is none, or the records do not say.
    pub qos: &'a str,
    pub account: &'a str,
    pub user: &'a str,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Qos {
    pub limits: Limits,
    /// For all the running jobs of a user or an account, and so for any one of them.
    pub in_all: Limits,
    /// Its figures are percentages, so its limits are not known.
    pub is_relative: bool,
    pub beats_the_partitions_qos: bool,
    pub lifts_the_partitions_time: bool,
    pub lifts_the_partitions_fewest_nodes: bool,
}

/// An account, a user and a partition. The last two are empty for all.
pub type Association = [String; 3];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Policies {
    /// `None` where the site has not said.
    pub are_enforced: Option<bool>,
    pub qos: BTreeMap<String, Qos>,
    /// The name of each partition's own QOS.
    pub qos_of_partitions: BTreeMap<String, String>,
    /// Each has what it inherits too. They name people, so they are never written with the rest.
    #[serde(skip)]
    pub associations: BTreeMap<Association, Limits>,
}

impl Policies {
    pub fn may_bind(&self) -> bool {
        self.are_enforced != Some(false)
    }

    /// `other` wins where both know a name.
    pub fn absorb(&mut self, other: Self) {
        self.are_enforced = other.are_enforced.or(self.are_enforced);
        self.qos.extend(other.qos);
        self.qos_of_partitions.extend(other.qos_of_partitions);
        self.associations.extend(other.associations);
    }

    pub fn associations_of(&self, user: &str) -> Vec<(Association, Limits)> {
        let own = self.associations.iter().filter(|([_, name, _], _)| name == user);
        own.map(|(key, limits)| (key.clone(), *limits)).collect()
    }

    /// Whether a QOS of this name may have limits that are not listed.
    pub fn leaves_open(&self, qos: &str) -> bool {
        self.may_bind() && self.qos.get(qos).is_none_or(|listed| listed.is_relative)
    }

    /// All that a job must keep to, in a partition whose own limits are these.
    ///
    /// Among its QOS, the partition's QOS and its association, the first that defines a limit wins,
    /// and not the tightest (Slurm's "Resource Limits").
    pub fn limits(&self, job: Submitted, mut of_partition: Limits) -> Limits {
        if !self.may_bind() {
            return of_partition;
        }
        let named = |name: &str| self.qos.get(name).copied().unwrap_or_default();
        let own = named(job.qos);
        let partitions = self.qos_of_partitions.get(job.partition);
        let partitions = partitions.map(|name| named(name)).unwrap_or_default();
        let (first, second) =
            if own.beats_the_partitions_qos { (own, partitions) } else { (partitions, own) };
        let policy = first.limits.or(&second.limits).or(&self.association(job));

        if own.lifts_the_partitions_time && policy.longest_time_limit.is_some() {
            of_partition.longest_time_limit = None;
        }
        if own.lifts_the_partitions_fewest_nodes {
            of_partition.fewest_nodes = None;
        }
        of_partition.and(&policy).and(&first.in_all).and(&second.in_all)
    }

    fn association(&self, job: Submitted) -> Limits {
        if self.associations.is_empty() {
            return Limits::default();
        }
        let Submitted { account, user, partition, .. } = job;
        let nearest_first = [[account, user, partition], [account, user, ""], [account, "", ""]];
        let listed = |key: [&str; 3]| self.associations.get(&key.map(str::to_owned));
        nearest_first.into_iter().find_map(listed).copied().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Seconds;

    fn hours(hours: u32) -> Limits {
        Limits { longest_time_limit: Some(Seconds(hours * 3600)), ..Limits::default() }
    }

    fn longest(policies: &Policies, partition: &str, qos: &str) -> Option<u32> {
        let job = Submitted { partition, qos, account: "lab", user: "ana" };
        policies.limits(job, hours(100)).longest_time_limit.map(|limit| limit.0 / 3600)
    }

    #[test]
    fn the_first_to_define_a_limit_wins_within_the_partitions() {
        let qos = |limits| Qos { limits, ..Qos::default() };
        let mut policies = Policies::default();
        policies.qos.extend([
            ("day".into(), qos(hours(24))),
            ("hour".into(), qos(hours(1))),
            ("month".into(), qos(hours(720))),
            ("over".into(), Qos { beats_the_partitions_qos: true, ..qos(hours(48)) }),
            ("lifts".into(), Qos { lifts_the_partitions_time: true, ..qos(hours(720)) }),
        ]);
        policies.qos_of_partitions.insert("short".into(), "day".into());
        policies.associations.insert(["lab", "", ""].map(Into::into), hours(12));

        assert_eq!(longest(&policies, "short", "hour"), Some(24));
        assert_eq!(longest(&policies, "short", "over"), Some(48));
        assert_eq!(longest(&policies, "main", "day"), Some(24));
        assert_eq!(longest(&policies, "main", "normal"), Some(12));
        assert_eq!(longest(&policies, "main", "month"), Some(100));
        assert_eq!(longest(&policies, "main", "lifts"), Some(720));

        policies.are_enforced = Some(false);
        assert_eq!(longest(&policies, "short", "hour"), Some(100));
    }
}
