//! The tables of someone's scripts and jobs. On a page, a row leads to its script's advice.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Value, json};

use crate::model::{Bytes, Calendar, Script, ScriptId, State, text};
use crate::report::advice::Writer;
use crate::report::book::Book;
use crate::report::document::Section;
use crate::report::document::table::{Cell, Table};
use crate::report::reading::inspect::{Inspection, JobRecord, OwnJob};

/// Which entry of advice is about each script, by its cluster and stem.
#[derive(Default)]
pub struct Anchors<'a>(BTreeMap<(&'a str, String), BTreeMap<ScriptId, usize>>);

impl<'a> Anchors<'a> {
    pub fn name(entry: usize) -> String {
        format!("change-{}", entry + 1)
    }

    pub fn add(&mut self, cluster: &'a str, script: ScriptId, entry: usize) {
        self.0.entry((cluster, script.stem.clone())).or_default().insert(script, entry);
    }

    fn of_script(&self, script: &'a Script) -> Option<usize> {
        self.0.get(&(&script.cluster, script.id.stem.clone()))?.get(&script.id).copied()
    }

    fn of_job(&self, job: &'a JobRecord) -> Option<usize> {
        let of_its_name = self.0.get(&(&job.cluster, job.family.clone()))?;
        of_its_name.iter().find(|(id, _)| job.is_of(&job.cluster, id)).map(|(_, entry)| *entry)
    }
}

fn linked(name: &str, entry: Option<usize>) -> Cell {
    entry.map_or(Cell::text(name), |entry| Cell::link(name, format!("#{}", Anchors::name(entry))))
}

pub struct Tables<'a> {
    pub found: &'a Inspection,
    pub anchors: Anchors<'a>,
    pub calendar: &'a Calendar,
    pub book: &'a Book,
}

impl Tables<'_> {
    fn name(&self, stem: &str, label: &str) -> String {
        Writer::in_full(self.book).name(stem, label)
    }

    /// With a note, which also says if there are more rows than it has.
    fn section(&self, title: &str, note: Option<&str>, table: Table, all: usize) -> Section {
        let (book, shown) = (self.book, table.rows.len());
        let cut =
            (shown < all).then(|| book.say("me.first-rows", json!({ "shown": shown, "all": all })));
        let note = Vec::from_iter(note.map(|key| book.words(key)).into_iter().chain(cut)).join(" ");
        Section::table(book.words(title), table).noted(note)
    }

    pub fn scripts(&self, most: usize) -> Section {
        let book = self.book;
        let mut scripts: Vec<_> = self.found.scripts.iter().collect();
        // Those to change are worst first already.
        let idleness = |it: &Script| if it.is_to_do() { f64::MAX } else { it.totals.idleness() };
        scripts.sort_by(|a, b| idleness(b).total_cmp(&idleness(a)));

        let has_gpus = scripts.iter().any(|script| script.id.size.gpus > 0);
        let mut headings = vec!["script", "answer", ">idle-core-hours"];
        headings.extend(has_gpus.then_some(">idle-gpu-hours"));
        headings.extend([">jobs?", ">cores", ">cpu-used", ">memory", ">peak"]);
        headings.extend(has_gpus.then_some(">gpu-used?"));

        let (mut table, names_clusters) = (
            book.table(&headings).sorted_by(&book.label("answer")).filterable(),
            self.found.has_several_clusters(),
        );
        for script in scripts.iter().take(most) {
            let Script { id, totals, .. } = script;
            let mut name = self.name(&id.stem, &script.label());
            if names_clusters {
                name += &format!(" ({})", script.cluster);
            }
            let answer = if script.is_replaced { "replaced" } else { script.answer.name() };
            let mut row = vec![
                linked(&name, self.anchors.of_script(script)),
                Cell::text(book.words(&format!("answer.{answer}"))),
                book.number_cell(totals.cpu_efficiency().map(|_| totals.idle_core_hours())),
            ];
            row.extend(has_gpus.then(|| {
                book.number_cell(totals.gpu_efficiency().map(|_| totals.idle_gpu_hours()))
            }));
            row.extend([
                book.number_cell(totals.jobs as f64),
                book.number_cell(f64::from(id.size.cores)),
                book.share_cell(totals.cpu_efficiency()),
                book.size_cell(id.size.memory),
                book.size_cell(script.peak),
            ]);
            row.extend(has_gpus.then(|| book.share_cell(totals.gpu_efficiency())));
            table.add(row);
        }
        self.section("me.scripts", Some("me.scripts-note"), table, scripts.len())
    }

    fn count(&self, count: Option<u32>) -> Cell {
        self.book.number_cell(count.filter(|count| *count > 0).map(f64::from))
    }

    fn name_of_job(&self, job: &JobRecord) -> String {
        self.name("", job.name.as_deref().unwrap_or_default())
    }

    pub fn running(&self, most: usize) -> Section {
        let book = self.book;
        let mut table = book.table(&[
            "job",
            "name",
            ">ran",
            ">limit?",
            ">cores",
            ">gpus?",
            ">cpu-used",
            ">memory-used?",
        ]);
        for job in self.found.running.iter().take(most) {
            table.add([
                Cell::text(&job.id),
                Cell::text(self.name_of_job(job)),
                book.time_cell(Some(job.elapsed_s)),
                book.time_cell(job.time_limit_s),
                self.count(job.cores),
                self.count(job.gpus),
                book.share_cell(job.cpu_efficiency),
                book.share_cell(job.mem_efficiency),
            ]);
        }
        self.section("me.running", Some("me.running-note"), table, self.found.running.len())
    }

    pub fn latest_jobs(&self, most: usize) -> Section {
        let (book, mut jobs) = (self.book, self.found.records());
        jobs.sort_by_key(|job| std::cmp::Reverse(job.end));

        let mut table = book.table(&[
            "job",
            "name?",
            "state?",
            ">ran",
            ">cores",
            ">cpu-used",
            ">memory",
            ">peak",
            ">gpu-used?",
        ]);
        for job in jobs.into_iter().take(most) {
            table.add([
                Cell::text(&job.id),
                Cell::text(self.name_of_job(job)),
                Cell::text(book.words(&format!("state.{}", job.state))),
                book.time_cell(Some(job.elapsed_s)),
                self.count(job.cores),
                book.share_cell(job.cpu_efficiency),
                book.size_cell(job.mem_bytes),
                book.size_cell(job.mem_peak_bytes),
                book.share_cell(job.gpu_util),
            ]);
        }
        Section::table(book.words("me.recent"), table)
    }

    /// The page's script fills it from [`Self::data_of_every_job`].
    pub fn every_job(&self) -> Section {
        if self.found.jobs.is_empty() {
            return Section::default();
        }
        let mut table = self.book.table(&[
            "job",
            "name",
            ">idle-core-hours",
            ">idle-gpu-hours",
            "state",
            "ended",
            ">hours",
            ">cores",
            ">cpu-used",
            ">memory",
            ">peak",
            ">gpus",
            ">gpu-used",
        ]);
        for (at, unit) in [(8, "%"), (9, "GiB"), (10, "GiB"), (12, "%")] {
            table.columns[at].name += &format!(" ({unit})");
        }
        let (shown, all) = (self.found.jobs.len(), self.found.totals().jobs as usize);
        let cut = (shown < all)
            .then(|| self.book.say("me.first-rows", json!({ "shown": shown, "all": all })));
        let note = Vec::from_iter([self.book.words("me.every-job-note")].into_iter().chain(cut));
        Section::table(
            self.book.words("me.every-job"),
            table.sorted_by(&self.book.label("idle-core-hours")).filled_from("data"),
        )
        .noted(note.join(" "))
    }

    /// Each row becomes text at once, since there may be a great many.
    pub fn data_of_every_job(&self) -> Result<String> {
        let states =
            State::ALL.iter().map(|it| (*it, self.book.words(&format!("state.{it}")))).collect();
        let names_clusters = self.found.has_several_clusters();
        let mut jobs: Vec<_> = self.found.jobs.iter().rev().collect();
        jobs.sort_by(|a, b| b.idleness.total_cmp(&a.idleness));
        let rows = jobs
            .into_iter()
            .map(|job| serde_json::to_string(&self.row(job, names_clusters, &states)));
        Ok(format!("[{}]", rows.collect::<Result<Vec<_>, _>>()?.join(",")))
    }

    fn row(
        &self,
        own: &OwnJob,
        names_clusters: bool,
        states: &BTreeMap<State, String>,
    ) -> [Value; 13] {
        let job = &own.record;
        let tenths = |value: f64| (value * 10.0).round() / 10.0;
        let percent = |share: Option<f64>| share.map(|share| tenths(share * 100.0));
        let gib = |size: Option<Bytes>| size.map(|size| tenths(size.gib()));
        let id =
            if names_clusters { format!("{} ({})", job.id, job.cluster) } else { job.id.clone() };
        let name = self.name_of_job(job);
        [
            text::printable(&id).into(),
            match self.anchors.of_job(job) {
                Some(entry) => {
                    json!({ "text": name, "href": format!("#{}", Anchors::name(entry)) })
                }
                None => name.into(),
            },
            tenths(own.idle_core_hours).into(),
            own.idle_gpu_hours.map(tenths).into(),
            states.get(&job.state).cloned().into(),
            job.end.map(|end| self.calendar.show(end)).into(),
            tenths(job.elapsed_s.hours()).into(),
            job.cores.into(),
            percent(job.cpu_efficiency).into(),
            gib(job.mem_bytes).into(),
            gib(job.mem_peak_bytes).into(),
            job.gpus.filter(|gpus| *gpus > 0).into(),
            percent(job.gpu_util).into(),
        ]
    }
}
