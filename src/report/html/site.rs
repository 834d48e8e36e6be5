//! The administrators' site: its folder, and the pages about everyone.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use anyhow::{Context, Result};

use super::chart::{Chart, Datum};
use super::page::{Cell, Item, Page, Section, Table, tiles};
use crate::analysis::digest::Digest;
use crate::analysis::impact::{self, Cohort};
use crate::analysis::inspect::idleness;
use crate::model::text::{self, amount};
use crate::model::{Audience, Calendar, Case, Timestamp, Totals, Week};
use crate::notice::{Wording, quantity, restriction, waste_in};
use crate::report::terminal::review::{impact_method, signed, too_few};
use crate::report::{PRIVATE, outlook, write_file};
use crate::store::{Grouping, MessageFilter, MessageRow, Store, UsageFilter};

/// "Where the waste is" looks this many weeks back.
pub const RECENT_WEEKS: i32 = 4;
const LARGEST_SHOWN: usize = 10;
/// Starts the name of each page about a user or an account, so that only ours are ever removed.
const PREFIX: &str = "page-";

pub struct Site<'a> {
    pub store: &'a Store,
    pub wording: &'a Wording<'a>,
    pub calendar: &'a Calendar,
    pub first: Week,
    pub newest: Week,
}

/// Any name as a file name that is also safe in a link.
fn file_name(name: &str) -> String {
    let mut file = String::new();
    for byte in name.bytes() {
        let _ = if byte.is_ascii_alphanumeric() || b".-".contains(&byte) {
            write!(file, "{}", char::from(byte))
        } else {
            write!(file, "_{byte:02x}")
        };
    }
    if file.len() > 120 {
        file = format!(
            "{}_{:016x}",
            &file[..100],
            std::hash::BuildHasher::hash_one(&foldhash::quality::FixedState::default(), name)
        );
    }
    format!("{PREFIX}{file}.html")
}

/// A link from a page at `root` to the page in `folder` about `name`.
pub fn link(root: &str, folder: &str, name: &str) -> Cell {
    Cell::link(name, format!("{root}{folder}/{}", file_name(name)))
}

pub fn most_idle_first(mut rows: Vec<(String, Totals)>) -> Vec<(String, Totals)> {
    let idle = |totals: &Totals| idleness(totals.idle_core_hours(), totals.idle_gib_hours());
    rows.sort_by(|a, b| {
        b.1.unused_cost.total_cmp(&a.1.unused_cost).then(idle(&b.1).total_cmp(&idle(&a.1)))
    });
    rows
}

impl Site<'_> {
    pub fn recent(&self) -> UsageFilter<'static> {
        UsageFilter::weeks(self.newest - (RECENT_WEEKS - 1), self.newest)
    }

    pub fn trend(&self, filter: UsageFilter) -> Result<Vec<Chart>> {
        let filter = UsageFilter { first: self.newest - super::chart::WEEKS_DRAWN, ..filter };
        let weeks: BTreeMap<_, _> = self.store.usage(Grouping::Week, filter)?.into_iter().collect();
        Ok(Chart::of_weeks(self.first, self.newest, |week| {
            (weeks.get(&week.to_string()).copied().unwrap_or_default(), None)
        }))
    }

    pub fn case_table(&self, root: &str, cases: &[Case]) -> Table {
        let row = |c: &Case| {
            let waste = |amount| Cell::figure(amount, waste_in(&c.rule, amount));
            let (user, outlook) =
                (link(root, "users", &c.user), Cell::text(outlook(c, Some(self.newest))));
            vec![
                user,
                Cell::text(&c.cluster),
                Cell::text(&c.rule),
                Cell::badge(c.stage.name()),
                Cell::text(c.opened),
                waste(c.opening_waste),
                waste(c.latest_waste),
                outlook,
            ]
        };
        Table::new(
            &["User", "Cluster", "Rule", "Stage", "Opened", ">Waste then", ">Waste now", "Outlook"],
            cases.iter().map(row),
        )
    }

    fn needs_action(&self, digest: &Digest) -> Section {
        let mut items: Vec<_> =
            digest.weeks.iter().filter_map(|row| row.trouble()).map(Item::new).collect();
        let about = |user: &str, text: String| Item {
            lead: Some(link("", "users", user)),
            ..Item::new(text)
        };
        for case in &digest.escalated {
            let mut item = about(
                &case.user,
                format!(
                    "is escalated for {} on {}: {} a week, and written to since {}.",
                    case.rule,
                    case.cluster,
                    waste_in(&case.rule, case.latest_waste),
                    case.opened
                ),
            );
            if let Some(commands) = digest
                .schedulers
                .get(&case.cluster)
                .and_then(|scheduler| restriction(*scheduler, &case.user))
            {
                (item.code, item.fold) =
                    (commands.script(), Some("Commands to restrict and to undo".into()));
            }
            items.push(item);
        }
        items.extend(
            digest
                .without_address()
                .into_iter()
                .map(|user| about(user, "has no address, and was not written to.".into())),
        );
        let undelivered = |m: &MessageRow| {
            Item::new(format!(
                "The {} for {} to {} is {}: {}",
                m.kind,
                m.week,
                m.address,
                m.status,
                m.reply.as_deref().unwrap_or("not tried yet")
            ))
        };
        items.extend(digest.undelivered.iter().map(undelivered));
        let urgent = !items.is_empty();
        Section {
            urgent,
            items: if urgent { items } else { vec![Item::new("Nothing needs action now.")] },
            ..Section::titled("Needs action")
        }
    }

    fn overview(&self) -> Result<Page> {
        let (digest, prices) = (Digest::of(self.store, self.newest)?, self.wording.prices);
        let this_week = || digest.weeks.iter().filter(|row| row.week == self.newest);
        let findings = digest.findings.iter().take(2 * LARGEST_SHOWN).map(|f| {
            let cost = f.cost.map_or(Cell::figure(-1.0, "-".into()), |cost| {
                Cell::figure(cost, prices.show(cost))
            });
            let decision =
                Cell::text(digest.reason_for(f).map_or("", |reason| reason.explanation()));
            vec![
                link("", "users", &f.user),
                Cell::text(&f.rule),
                Cell::figure(f.severity, quantity(f.waste, f.unit)),
                cost,
                decision,
            ]
        });
        let mut sections = vec![
            Section {
                tiles: tiles(&Totals::sum(this_week().map(|row| &row.summary.totals)), prices),
                ..Section::default()
            },
            self.needs_action(&digest),
            Section {
                charts: self.trend(self.recent())?,
                ..Section::titled("Held against used, week by week")
            }
            .noted("Judged jobs only. Memory used is each job's peak."),
            Section::table(
                "This week's findings",
                Table::new(&["User", "Rule", ">Waste", ">Cost", "Decision"], findings),
            ),
        ];
        for (grouping, title, folder) in [
            (Grouping::User, "User", Some("users")),
            (Grouping::Account, "Account", Some("accounts")),
            (Grouping::Partition, "Partition", None),
        ] {
            let rows = most_idle_first(self.store.usage(grouping, self.recent())?);
            let rows = rows.iter().take(LARGEST_SHOWN).map(|(name, totals)| {
                (folder.map_or(Cell::text(name), |folder| link("", folder, name)), totals)
            });
            let section = Section::table(
                format!("Where the waste is: by {}", title.to_lowercase()),
                Table::of_usage(title, rows, prices),
            );
            sections
                .push(section.noted(format!("The last {RECENT_WEEKS} weeks, most unused first.")));
        }
        let notes = this_week().flat_map(|row| {
            row.records
                .notes
                .iter()
                .chain(&row.summary.notes)
                .map(|note| Item::new(format!("{}: {note}.", row.cluster)))
        });
        sections.push(Section { items: notes.collect(), ..Section::titled("About the records") });
        let clusters: Vec<_> = this_week().map(|row| row.cluster.as_str()).collect();
        Ok(Page {
            title: "Overview".into(),
            subtitle: format!(
                "{} · {} · {}",
                clusters.join(", "),
                self.newest,
                self.newest.dates()
            ),
            sections,
            ..Page::default()
        })
    }

    fn cases(&self) -> Result<Page> {
        let mut cases = self.store.cases(true)?;
        cases.sort_by_key(|case| {
            std::cmp::Reverse((
                case.stage.is_open(),
                case.stage.is_open().then_some(case.stage),
                case.since,
            ))
        });
        let subtitle = format!(
            "{} open, of {}",
            cases.iter().filter(|case| case.stage.is_open()).count(),
            text::count(cases.len(), "case")
        );
        Ok(Page {
            title: "Cases".into(),
            subtitle,
            sections: vec![Section::table("", self.case_table("", &cases).filterable())],
            ..Page::default()
        })
    }

    fn contacts(&self) -> Result<Page> {
        let messages = self
            .store
            .messages(&MessageFilter { audience: Some(Audience::User), ..Default::default() })?;
        let row = |m: &MessageRow| {
            let (user, status) =
                (link("", "users", m.user.as_deref().unwrap_or("")), Cell::badge(m.status.name()));
            vec![
                Cell::text(m.week),
                user,
                Cell::text(m.kind),
                Cell::text(m.rules.join(", ")),
                Cell::text(&m.address),
                status,
                Cell::text(self.calendar.show(m.queued_at)),
            ]
        };
        let table = Table::new(
            &["Week", "User", "Message", "About", "Address", "Status", "Queued"],
            messages.iter().rev().map(row),
        );
        let subtitle = format!("{} to users, newest first", text::count(messages.len(), "message"));
        Ok(Page {
            title: "Contacts".into(),
            subtitle,
            sections: vec![Section::table("", table.filterable())],
            ..Page::default()
        })
    }

    fn impact(&self) -> Result<Page> {
        let impacts = impact::impact(self.store)?;
        let groups = |impact: &impact::Impact| {
            [("Written to", impact.written_to), ("Not written to", impact.not_written_to)]
        };
        let charts = impacts.iter().filter_map(|impact| {
            let datum = |(name, c): (&str, Cohort)| Datum {
                label: format!("{name} ({})", c.users),
                outer: c.before.unwrap_or(0.0),
                inner: c.after.unwrap_or(0.0),
                mark: None,
            };
            Chart::new(
                impact.rule,
                &format!("{} a person a week", impact.unit),
                ["Before", "After"],
                groups(impact).map(datum).into(),
            )
        });
        let rows = impacts.iter().flat_map(|impact| {
            groups(impact).map(|(name, c)| {
                let mean = |waste: Option<f64>| {
                    Cell::figure(
                        waste.unwrap_or(-1.0),
                        waste.map_or("-".into(), |waste| {
                            format!("{} {}", amount(waste), impact.unit)
                        }),
                    )
                };
                vec![
                    Cell::text(impact.rule),
                    Cell::text(name),
                    Cell::amount(c.users as f64),
                    mean(c.before),
                    mean(c.after),
                    Cell::figure(c.change.unwrap_or(0.0), signed(c.change)),
                ]
            })
        });
        let caution = too_few(&impacts)
            .or(impacts.is_empty().then(|| "Nobody has been followed for a week yet.".into()));
        let sections = vec![
            Section {
                items: caution.iter().map(Item::new).collect(),
                urgent: true,
                ..Section::default()
            },
            Section { charts: charts.collect(), ..Section::titled("Waste before and after") }
                .noted(impact_method()),
            Section::table(
                "The figures",
                Table::new(&["Rule", "Group", ">People", ">Before", ">After", ">Change"], rows),
            ),
        ];
        Ok(Page {
            title: "Impact".into(),
            subtitle: "Does writing to people change anything?".into(),
            sections,
            ..Page::default()
        })
    }
}

/// Writes the site into `folder`, and returns how many pages it has.
pub fn site(
    store: &Store,
    wording: &Wording,
    calendar: &Calendar,
    folder: &Path,
    now: Timestamp,
) -> Result<usize> {
    let weeks = store.weeks()?;
    let week_at =
        |row: Option<&crate::store::WeekRow>| row.map_or(calendar.week_of(now), |row| row.week);
    let site = Site {
        store,
        wording,
        calendar,
        first: week_at(weeks.first()),
        newest: week_at(weeks.last()),
    };
    let footer = format!(
        "Made by jobaudit on {}. These pages name people: keep them private.",
        calendar.show(now)
    );
    let mut pages = 0;
    let mut write = |path: &Path, root, page: Page| {
        pages += 1;
        write_file(
            path,
            &Page { root: Some(root), footer: footer.clone(), ..page }.render(wording.templates)?,
            PRIVATE,
        )
    };

    let mut users: BTreeSet<_> = store
        .usage(Grouping::User, UsageFilter::always())?
        .into_iter()
        .map(|(user, _)| user)
        .collect();
    users.extend(store.cases(true)?.into_iter().map(|case| case.user));
    users.extend(
        store.messages(&MessageFilter::default())?.into_iter().filter_map(|message| message.user),
    );
    users.extend(store.findings_in(site.newest)?.into_iter().map(|finding| finding.user));
    let accounts = site.accounts()?;
    for (inside, title, grouping, names) in [
        ("users", "User", Grouping::User, users),
        ("accounts", "Account", Grouping::Account, accounts.keys().cloned().collect()),
    ] {
        let subfolder = folder.join(inside);
        DirBuilder::new()
            .recursive(true)
            .mode(0o750)
            .create(&subfolder)
            .with_context(|| format!("cannot create {}", subfolder.display()))?;
        for name in &names {
            let page = match accounts.get(name).filter(|_| inside == "accounts") {
                Some(account) => site.account(name, account)?,
                None => site.user(name)?,
            };
            write(&subfolder.join(file_name(name)), "../", page)?;
        }
        // Whoever was forgotten, or fell out of retention, loses their page.
        let current: BTreeSet<_> = names.iter().map(|name| file_name(name)).collect();
        for entry in subfolder.read_dir()?.flatten() {
            if entry
                .file_name()
                .to_str()
                .is_some_and(|file| file.starts_with(PREFIX) && !current.contains(file))
            {
                fs::remove_file(entry.path())?;
            }
        }
        let mut recent: BTreeMap<_, _> =
            names.into_iter().map(|name| (name, Totals::default())).collect();
        recent.extend(store.usage(grouping, site.recent())?);
        let rows = most_idle_first(recent.into_iter().collect());
        let table = Table::of_usage(
            title,
            rows.iter().map(|(name, totals)| (link("", inside, name), totals)),
            wording.prices,
        );
        let (subtitle, sections) = (
            format!("The last {RECENT_WEEKS} weeks, most unused first"),
            vec![Section::table("", table.filterable())],
        );
        write(
            &folder.join(format!("{inside}.html")),
            "",
            Page { title: format!("{title}s"), subtitle, sections, ..Page::default() },
        )?;
    }
    for (file, page) in [
        ("cases.html", site.cases()?),
        ("contacts.html", site.contacts()?),
        ("impact.html", site.impact()?),
        ("index.html", site.overview()?),
    ] {
        write(&folder.join(file), "", page)?;
    }
    Ok(pages)
}
