//! What an audit is given, beside the jobs.

use std::collections::{BTreeMap, BTreeSet};

use super::context::Context;
use super::exempt::Exempt;
use super::family::Family;
use super::recent::Recent;
use super::rulebook::{RuleSettings, Rulebook};
use crate::model::{
    Advised, Bytes, Exemption, History, Limits, Prices, Seconds, Sharing, SiteFacts, Submitted,
    Week,
};
use crate::tally::{Label, Scheme};

/// Memory and GPU use are sampled, and a shorter run shows mostly its start.
const MIN_RUNTIME: Seconds = Seconds(600);
/// CPU time is exact at any length, but below this the start of a program outweighs its work.
const MIN_CPU_RUNTIME: Seconds = Seconds(120);

#[derive(Clone)]
pub struct Settings {
    /// `None` unless the site has set it.
    pub min_runtime: Option<Seconds>,
    pub most_active: Option<usize>,
    pub rules: Rulebook,
    pub prices: Prices,
    /// Those of some of a user's jobs. Follow-up sees to those of all.
    pub exemptions: Vec<Exemption>,
    /// The owner of each job that `watch` warned about, by its id.
    pub warned: BTreeMap<String, String>,
    /// The jobs' own script is at hand, and asks for whole nodes.
    pub script_takes_whole_nodes: bool,
    /// Past this many bytes, groups move to a temporary file.
    pub memory_budget: usize,
    /// What totals are wanted by, beside user, account and partition.
    pub label: Option<Label>,
    /// Answers are wanted as they stood on each morning.
    pub by_morning: bool,
}

impl Settings {
    /// How jobs must be tallied for an audit with these settings.
    pub fn scheme(&self) -> Scheme {
        let mut scheme = Scheme {
            min_runtime: self.min_runtime.unwrap_or(MIN_RUNTIME),
            min_cpu_runtime: self.min_runtime.unwrap_or(MIN_CPU_RUNTIME),
            prices: self.prices.clone(),
            scopes: self.exemptions.iter().map(|exemption| exemption.jobs.clone()).collect(),
            warned: self.warned.clone(),
            label: self.label.clone(),
            by_morning: self.by_morning,
            ..Scheme::default()
        };
        self.rules.prepare(&mut scheme);
        scheme
    }

    pub fn exempting(&self, exemptions: &[Exemption]) -> Self {
        let narrow =
            exemptions.iter().filter(|one| one.jobs.is_narrow() && one.lifted_at.is_none());
        Self { exemptions: narrow.cloned().collect(), ..self.clone() }
    }
}

/// All that is the same for everyone on a cluster in a week.
#[derive(Clone, Copy)]
pub struct ClusterWeek<'a> {
    pub cluster: &'a str,
    pub week: Week,
    pub site: &'a SiteFacts,
    /// The site's own figure for a core's share.
    pub memory_per_core: Option<Bytes>,
    /// The site bills what is requested, so a core's share of memory excuses nothing.
    pub charged_by_request: bool,
    pub settings: &'a Settings,
    pub scheme: &'a Scheme,
}

impl<'a> ClusterWeek<'a> {
    pub(super) fn exempt(&self) -> Exempt<'a> {
        let Self { cluster, week, settings, scheme, .. } = *self;
        Exempt { exemptions: &settings.exemptions, scheme, cluster, week }
    }

    pub(super) fn rules_for(&self, family: &Family) -> &'a [RuleSettings] {
        let account = family.all_groups().next().map(|group| group.key.account.as_str());
        self.settings.rules.in_place(self.cluster, Some(&family.id.partition), account)
    }

    /// Runs of the family's name count up to the week `as_of`.
    pub(super) fn context_of(
        &self,
        user: &str,
        family: &Family,
        as_of: Week,
        history: &'a History,
    ) -> Context<'a> {
        let (stem, partition) = (&family.id.stem, &family.id.partition);
        let weeks = History::first_before(as_of).min(family.week)..=as_of;
        let recent = Recent::of(stem, &family.request, history.during(&weeks));
        let advised = history.advice_for(stem, as_of);

        Context {
            week: self.week,
            site: self.site,
            scheme: self.scheme,
            limits: self.limits_on(user, family, &advised),
            recent,
            advised,
            partition: self.site.seen.partitions.get(partition),
            memory_per_core: if self.charged_by_request {
                Some(Bytes(0))
            } else {
                self.memory_per_core
            },
            exempt: self.exempt(),
            chose_whole_nodes: self.settings.script_takes_whole_nodes,
        }
    }

    /// One edit must suit every QOS and account that the family ran under, and its nodes.
    fn limits_on(&self, user: &str, family: &Family, advised: &[&Advised]) -> Limits {
        let earlier = advised.iter().filter_map(|advised| advised.replaced);
        let own: Vec<_> = earlier.chain([family.request.size()]).collect();
        let partition = family.id.partition.as_str();
        let keys = family.all_groups().map(|group| &group.key);
        let ways: BTreeSet<_> = keys
            .map(|key| Submitted { partition, qos: &key.qos, account: &key.account, user })
            .collect();
        let each = ways.into_iter().map(|way| self.site.limits(way, &own));
        let mut limits = each.reduce(|all, more| all.and(&more)).unwrap_or_default();

        limits.longest_time_limit = limits.longest_for(family.request.cores);
        match family.placement.map(|nodes| nodes.sharing) {
            Some(Sharing::Never) => limits.whole_nodes = true,
            Some(Sharing::OnlyIfAsked) => limits.whole_nodes_by_default = Some(true),
            _ => {}
        }
        limits
    }
}
