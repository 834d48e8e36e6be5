//! What one choice of settings would have done.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::followup::{Background, ClusterWeek, Delivery, EarlierWeek};
use crate::model::{Case, Exemption, Finding, Kind, UserWeek, Week};
use crate::records::{Query, Records};
use crate::report::reading::read::{Judging, Tallied};
use crate::scheduler::Cluster;
use crate::{audit, followup};

#[derive(Default)]
pub struct Replay {
    /// By week and cluster.
    weeks: BTreeMap<Week, BTreeMap<String, Vec<UserWeek>>>,
    pub records: Records,
}

impl Replay {
    pub fn read(
        &mut self,
        cluster: &Cluster,
        query: &Query,
        settings: &audit::Settings,
    ) -> Result<()> {
        let tallied = Tallied::with_history(cluster, query, settings)?;
        tallied.judge(Judging::default(), |cluster, audit| {
            for own in audit.weeks {
                let (families, slices, setbacks) = Default::default();
                let of_its_week = self.weeks.entry(own.week).or_default();
                let own = UserWeek { families, slices, setbacks, ..own };
                of_its_week.entry(cluster.to_owned()).or_default().push(own);
            }
        })?;
        self.records.absorb(tallied.into_records());
        Ok(())
    }

    /// Those of one rule, or of all.
    pub fn findings<'r>(&'r self, rule: Option<&'r str>) -> impl Iterator<Item = &'r Finding> {
        let user_weeks = self.weeks.values().flat_map(BTreeMap::values).flatten();
        let all = user_weeks.flat_map(|own| &own.findings);
        all.filter(move |finding| rule.is_none_or(|rule| rule == finding.rule))
    }

    /// How many notices, reminders and final messages a site that began with these weeks would have
    /// sent about a rule, or about any.
    pub fn messages(
        &self,
        settings: &followup::Settings,
        exemptions: &[Exemption],
        rule: Option<&str>,
    ) -> usize {
        let mut cases = BTreeMap::<_, Case>::new();
        let (mut earlier, mut draws) = (BTreeMap::<_, Vec<EarlierWeek>>::new(), Vec::new());
        let mut messages = 0;

        for (&week, clusters) in &self.weeks {
            let is_exempt = |user: &str, cluster: &str, rule: &str| {
                exemptions.iter().any(|one| one.spares(user, week, cluster, rule))
            };
            let mut of_week = Vec::new();
            for (cluster, user_weeks) in clusters {
                let blown = followup::fuse(settings, user_weeks, 0.0, &|user, rule| {
                    is_exempt(user, cluster, rule)
                });
                let (delivery, fused) = (Delivery::Live, blown.is_some());
                of_week.push(ClusterWeek { cluster, user_weeks, delivery, partial: false, fused });
            }
            let background = Background {
                cases: &Vec::from_iter(cases.values().cloned()),
                is_exempt: &is_exempt,
                earlier: &earlier,
                draws: &draws,
                ..Background::blank()
            };
            let decided = followup::decide(settings, week, &of_week, &background);

            for of_reader in &decided.by_reader {
                let about_it =
                    of_reader.iter().filter(|one| rule.is_none_or(|rule| rule == one.rule));
                messages += usize::from(followup::kind_of(about_it) >= Some(Kind::Notice));
            }
            for decision in decided.by_reader.into_iter().flatten() {
                let key = (decision.cluster, decision.user, decision.rule);
                cases.extend(decision.once_sent.or(decision.now).map(|case| (key, case)));
            }
            draws.extend(decided.draws);
            for believed in of_week.iter().filter(|cluster| !cluster.fused) {
                for own in believed.user_weeks {
                    let theirs =
                        earlier.entry((believed.cluster.to_owned(), own.user.clone())).or_default();
                    theirs.insert(0, own.into());
                    theirs.truncate(followup::WEEKS_TO_CONFIRM_IN.into());
                }
            }
        }
        messages
    }
}
