//! Range queries, and their answers as readings for each GPU of each job.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use base64::Engine;
use serde::Deserialize;

use super::queries::Queries;
use super::settings::Settings;
use crate::input::http::Client;
use crate::input::read_text;
use crate::model::{Bytes, Period, Seconds, Timestamp, text};

/// Prometheus itself takes a series to have ended after this many seconds without a sample.
const LONGEST_SCRAPE_INTERVAL: f64 = 300.0;

/// The readings of one step, which ends at its time.
#[derive(Clone, Copy, Default)]
pub struct Point {
    /// In percent.
    pub sum: f32,
    pub count: f32,
    pub most_memory: Option<Bytes>,
    /// It was at full use, with no sign of work.
    pub is_spinning: bool,
}

/// By time.
pub type Points = BTreeMap<Timestamp, Point>;

#[derive(Default)]
pub struct Readings {
    /// By job, and then by GPU.
    pub jobs: BTreeMap<String, BTreeMap<Gpu, Points>>,
    /// How many samples a step has when none is lost, if any series lasted long enough to show that.
    pub full_count: Option<f64>,
}

impl Readings {
    /// The same, or else the fewest that a step may have.
    pub fn expected_count(&self, step: Seconds) -> f64 {
        self.full_count.unwrap_or(0.0).max(step.as_f64() / LONGEST_SCRAPE_INTERVAL)
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gpu {
    labels: String,
    pub is_a_slice: bool,
    /// Its model, or else its host.
    pub kind: String,
}

#[derive(Deserialize)]
struct Reply {
    data: Option<Data>,
    error: Option<String>,
    #[serde(default)]
    warnings: Vec<String>,
}

#[derive(Deserialize)]
struct Data {
    result: Vec<Series>,
}

#[derive(Deserialize)]
struct Series {
    metric: BTreeMap<String, String>,
    values: Vec<(f64, compact_str::CompactString)>,
}

impl Series {
    fn job_and_gpu(&mut self, settings: &Settings) -> Option<(String, Gpu)> {
        let job = self.metric.remove(settings.job_label())?;
        let kind = self.metric.get(settings.preset().model_label).or(self.metric.get("instance"));
        let kind = kind.cloned().unwrap_or_default();
        let is_a_slice =
            self.metric.iter().any(|(name, value)| name == "GPU_I_ID" || value.starts_with("MIG-"));
        Some((
            job,
            Gpu {
                labels: Vec::from_iter(self.metric.values().map(String::as_str)).join(" "),
                is_a_slice,
                kind,
            },
        ))
    }

    fn points(&self) -> impl Iterator<Item = (Timestamp, f64)> {
        self.values
            .iter()
            .filter_map(|(time, value)| Some((time.round() as Timestamp, value.parse().ok()?)))
    }
}

pub struct Server<'a> {
    settings: &'a Settings,
    client: Client,
}

impl<'a> Server<'a> {
    pub fn new(settings: &'a Settings) -> Result<Self> {
        let secret = settings.token_file.as_deref().map(read_text).transpose()?;
        let authorization = secret.map(|secret| match &settings.username {
            Some(name) => format!(
                "Basic {}",
                base64::prelude::BASE64_STANDARD.encode(format!("{name}:{}", secret.trim()))
            ),
            None => format!("Bearer {}", secret.trim()),
        });
        let limit = settings.timeout.unwrap_or(Seconds::MINUTE);
        Ok(Self {
            settings,
            client: Client::new(authorization, settings.ca_file.as_deref(), limit)?,
        })
    }

    /// No request then runs past the deadline.
    pub fn until(mut self, deadline: Instant) -> Self {
        self.client.deadline = Some(deadline);
        self
    }

    /// `period` starts and ends at multiples of the step, as some servers round any other down.
    pub fn readings(
        &self,
        queries: &Queries,
        period: Period,
        with_memory: bool,
    ) -> Result<Readings> {
        let mut jobs = BTreeMap::<String, BTreeMap<Gpu, Points>>::new();
        let mut add = |query: &str, set: fn(&mut Point, f64)| {
            self.each_series(query, period, queries.step, |job, gpu, values| {
                let points = jobs.entry(job).or_default().entry(gpu).or_default();
                let unknown = Point { sum: f32::NAN, ..Point::default() };
                values
                    .iter()
                    .for_each(|(time, value)| set(points.entry(*time).or_insert(unknown), *value));
            })
        };
        add(&queries.sum(), |point, sum| point.sum = sum as f32)?;
        add(&queries.count(), |point, count| point.count = count as f32)?;
        if let Some(query) = queries.most_memory().filter(|_| with_memory) {
            add(&query, |point, bytes| point.most_memory = Bytes::checked(bytes))?;
        }

        // A device that has no reading may give any figure.
        let mut full_count = None;
        for points in jobs.values_mut().flat_map(BTreeMap::values_mut) {
            points.retain(|_, point| {
                point.count > 0.0 && (0.0..=100.01 * point.count).contains(&point.sum)
            });
            // A series may have begun or ended within its first and last steps.
            let whole_steps =
                points.values().skip(1).rev().skip(1).map(|point| f64::from(point.count));
            full_count = whole_steps.chain(full_count).reduce(f64::max);
        }
        Ok(Readings { jobs, full_count })
    }

    /// Calls `take` with each series' job, its GPU and its values by time.
    pub fn each_series(
        &self,
        query: &str,
        period: Period,
        step: Seconds,
        mut take: impl FnMut(String, Gpu, &[(Timestamp, f64)]),
    ) -> Result<()> {
        for mut series in self.series(query, period, step)? {
            if let Some((job, gpu)) = series.job_and_gpu(self.settings) {
                take(job, gpu, &Vec::from_iter(series.points()));
            }
        }
        Ok(())
    }

    /// A period that is too much for the server is asked for in halves.
    fn series(&self, query: &str, period: Period, step: Seconds) -> Result<Vec<Series>> {
        let step_length = i64::from(step.0);
        let [start, end, each] =
            [period.from + step_length, period.to, step_length].map(|time| time.to_string());
        let url = format!("{}/api/v1/query_range", self.settings.url.trim_end_matches('/'));
        let form = [("query", query), ("start", &start), ("end", &end), ("step", &each)];
        let answer = self
            .client
            .post(&url, &form)
            .with_context(|| format!("cannot ask {}", self.settings.url))?;

        let steps = (period.to - period.from) / step_length;
        let reply = serde_json::from_slice::<Reply>(&answer.body);
        if matches!(answer.status, 422 | 503) && reply.is_ok() && steps > 1 {
            let middle = period.from + steps / 2 * step_length;
            let mut series = self.series(query, Period { to: middle, ..period }, step)?;
            series.extend(self.series(query, Period { from: middle, ..period }, step)?);
            return Ok(series);
        }

        let said = match reply {
            Ok(Reply { warnings, .. }) if !warnings.is_empty() => {
                format!("its answer may be partial: {}", warnings[0])
            }
            Ok(Reply { data: Some(data), .. }) if answer.status == 200 => return Ok(data.result),
            Ok(Reply { error: Some(error), .. }) => error,
            _ if matches!(answer.status, 401 | 403) => "check `token_file`".into(),
            _ => "that is no whole answer of Prometheus; check `url`".into(),
        };
        bail!(
            "{} answered with status {}: {}",
            self.settings.url,
            answer.status,
            text::brief(&said, 200)
        )
    }
}

/// What an exporter may call a job: the scheduler's own number, its id, or PBS's without the server.
pub fn names_of<'j>(raw_id: &'j str, id: &'j str) -> impl Iterator<Item = &'j str> {
    let without_server =
        id.split_once('.').filter(|(_, rest)| rest.parse::<u32>().is_err()).map(|(own, _)| own);
    [Some(raw_id), Some(id), without_server].into_iter().flatten().filter(|name| !name.is_empty())
}
