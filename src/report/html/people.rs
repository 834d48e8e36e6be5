//! The site's page about one user, and about one account.

use std::collections::BTreeMap;

use anyhow::Result;

use super::chart::{Chart, WEEKS_DRAWN};
use super::page::{Cell, Item, Page, Section, Table, tiles};
use super::site::{RECENT_WEEKS, Site, link, most_idle_first};
use crate::analysis::dossier::Dossier;
use crate::model::Totals;
use crate::notice::quantity;
use crate::report::terminal::own::topics;
use crate::store::{Grouping, UsageFilter};

const MESSAGES_IN_FULL: usize = 6;

#[derive(Default)]
pub struct Account {
    by_week: BTreeMap<String, Totals>,
    /// In recent weeks.
    members: Vec<(String, Totals)>,
}

impl Site<'_> {
    pub fn user(&self, user: &str) -> Result<Page> {
        let (dossier, prices) = (Dossier::of(self.store, user)?, self.wording.prices);
        let of_week = |week| {
            let found = dossier.weeks.iter().rfind(|own| own.week == week);
            let message = found
                .and_then(|own| own.messages.iter().find(|message| message.status.is_contact()));
            (found.map(|own| own.totals).unwrap_or_default(), message.map(|message| message.kind))
        };
        let recent = Totals::sum(
            dossier
                .weeks
                .iter()
                .filter(|own| own.week >= self.recent().first)
                .map(|own| &own.totals),
        );
        let latest = dossier.weeks.iter().rfind(|own| !own.findings.is_empty());
        let advice = topics(
            self.wording,
            latest
                .iter()
                .flat_map(|own| &own.findings)
                .filter(|f| crate::audit::rules::named(&f.rule).is_ok()),
        )?;

        let history = dossier.weeks.iter().rev().flat_map(|own| {
            own.decisions.iter().map(|decision| {
                let finding = own
                    .findings
                    .iter()
                    .find(|f| (&f.cluster, &f.rule) == (&decision.cluster, &decision.rule));
                let waste = finding.map_or(Cell::figure(0.0, "-".into()), |f| {
                    Cell::figure(f.waste, quantity(f.waste, f.unit))
                });
                let message = own
                    .messages
                    .iter()
                    .find(|m| Some(m.id) == decision.message)
                    .map(|m| format!("{} ({})", m.kind, m.status));
                vec![
                    Cell::text(own.week),
                    Cell::text(&decision.cluster),
                    Cell::text(&decision.rule),
                    waste,
                    Cell::text(decision.reason.explanation()),
                    Cell::text(message.unwrap_or_default()),
                ]
            })
        });
        let mut notes: Vec<_> = dossier
            .notes
            .iter()
            .map(|note| {
                Item::new(format!(
                    "{}, {} by {}: {}",
                    self.calendar.show(note.added_at),
                    note.kind,
                    note.author,
                    note.text
                ))
            })
            .collect();
        notes.extend(dossier.exemptions.iter().map(|e| {
            let end = e
                .lifted_at
                .map(|at| format!(", lifted {}", self.calendar.show(at)))
                .or(e.until.map(|day| format!(" until {day}")));
            Item::new(format!(
                "Exempt from {}{}: {} (by {})",
                e.rule.as_deref().unwrap_or("all rules"),
                end.unwrap_or_default(),
                e.reason,
                e.author
            ))
        }));
        let mut messages = Vec::new();
        for message in
            dossier.weeks.iter().flat_map(|own| &own.messages).rev().take(MESSAGES_IN_FULL)
        {
            let code = self
                .store
                .body(message.id)?
                .map(|(text, _)| text.lines().map(str::to_owned).collect())
                .unwrap_or_default();
            messages.push(Item {
                code,
                fold: Some(format!("{}: {}", message.week, message.subject)),
                ..Item::default()
            });
        }
        let legend = if messages.is_empty() {
            ""
        } else {
            "Letters mark messages: N notice, R reminder, F final, T thanks."
        };
        let sections = vec![
            Section {
                tiles: if recent.jobs > 0 { tiles(&recent, prices) } else { Vec::new() },
                ..Section::default()
            },
            Section {
                charts: Chart::of_weeks(self.first, self.newest, of_week),
                ..Section::titled("Held against used, week by week")
            }
            .noted(legend),
            Section::table("Cases", self.case_table("../", &dossier.cases)),
            Section { items: notes, ..Section::titled("Notes") },
            Section {
                items: advice.iter().flat_map(|(_, topic)| Item::of_topic(topic)).collect(),
                ..Section::titled(format!(
                    "Latest advice ({})",
                    latest.map_or(self.newest, |own| own.week)
                ))
            },
            Section::table(
                "Findings and decisions",
                Table::new(&["Week", "Cluster", "Rule", ">Waste", "Decision", "Message"], history),
            ),
            Section { items: messages, ..Section::titled("Latest messages") },
        ];
        let subtitle = if recent.jobs > 0 {
            format!("User · the last {RECENT_WEEKS} weeks")
        } else {
            format!("User · no jobs in the last {RECENT_WEEKS} weeks")
        };
        Ok(Page { title: user.to_owned(), subtitle, sections, ..Page::default() })
    }

    /// Every account, read in two passes rather than two each.
    pub fn accounts(&self) -> Result<BTreeMap<String, Account>> {
        let mut accounts = BTreeMap::<String, Account>::new();
        for (account, week, totals) in self.store.usage_by(
            [Grouping::Account, Grouping::Week],
            UsageFilter::weeks(self.newest - WEEKS_DRAWN, self.newest),
        )? {
            accounts.entry(account).or_default().by_week.insert(week, totals);
        }
        for (account, user, totals) in
            self.store.usage_by([Grouping::Account, Grouping::User], self.recent())?
        {
            accounts.entry(account).or_default().members.push((user, totals));
        }
        Ok(accounts)
    }

    pub fn account(&self, name: &str, account: &Account) -> Result<Page> {
        let (members, prices) = (most_idle_first(account.members.clone()), self.wording.prices);
        let mut cases = self.store.cases(false)?;
        cases.retain(|case| members.iter().any(|(user, _)| *user == case.user));
        let charts = Chart::of_weeks(self.first, self.newest, |week| {
            (account.by_week.get(&week.to_string()).copied().unwrap_or_default(), None)
        });
        let rows = members.iter().map(|(user, totals)| (link("../", "users", user), totals));
        let sections = vec![
            Section {
                tiles: tiles(&Totals::sum(members.iter().map(|(_, totals)| totals)), prices),
                ..Section::default()
            },
            Section { charts, ..Section::titled("Held against used, week by week") },
            Section::table("Members", Table::of_usage("User", rows, prices)),
            Section::table("Members' open cases", self.case_table("../", &cases)),
        ];
        let title = if name.is_empty() { "(no account)" } else { name };
        Ok(Page {
            title: title.to_owned(),
            subtitle: format!("Account · the last {RECENT_WEEKS} weeks"),
            sections,
            ..Page::default()
        })
    }
}
