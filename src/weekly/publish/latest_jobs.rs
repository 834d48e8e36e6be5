//! What is published of each person's single jobs, taken as the records go by.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::audit;
use crate::model::{Job, Prices, Timestamp};
use crate::report::published::JOBS_KEPT;
use crate::report::reading::job_record::OwnJob;
use crate::report::reading::pipeline_jobs::{Pipeline, Pipelines};
use crate::scheduler::Cluster;
use crate::tally::{Run, Scheme};

/// In seconds. A record may reach the log so much later than one of a job that ended after it.
const OUT_OF_ORDER: i64 = 2 * 86_400;

#[derive(Default)]
struct Own {
    /// The end of each, and the job in its published form, which takes little room. The oldest is on top.
    jobs: BinaryHeap<Reverse<(Timestamp, Vec<u8>)>>,
    pipelines: Pipelines,
    first_start: Option<Timestamp>,
}

pub struct LatestJobs<'a> {
    cluster: &'a Cluster,
    scheme: Scheme,
    prices: &'a Prices,
    /// The first start is that of the runs that had not ended by then.
    since: Timestamp,
    /// Jobs that ended before this were listed last time.
    listed_until: Timestamp,
    /// Of any job so far.
    pub last_end: Timestamp,
    by_user: foldhash::HashMap<String, Own>,
}

impl<'a> LatestJobs<'a> {
    /// `last_end` is that of the last publishing.
    pub fn new(
        cluster: &'a Cluster,
        settings: &'a audit::Settings,
        since: Timestamp,
        last_end: Timestamp,
    ) -> Self {
        let (scheme, prices, by_user) = (settings.scheme(), &settings.prices, Default::default());
        let listed_until = last_end - OUT_OF_ORDER;
        Self { cluster, scheme, prices, since, listed_until, last_end: 0, by_user }
    }

    pub fn add_all(&mut self, jobs: &[&Job]) {
        jobs.iter().for_each(|job| self.add(job));
    }

    fn add(&mut self, job: &Job) {
        if !self.by_user.contains_key(job.user) {
            self.by_user.insert(job.user.to_owned(), Own::default());
        }
        let Some(own) = self.by_user.get_mut(job.user) else { return };
        if job.start > 0 && (!job.is_finished() || job.end >= self.since) {
            own.first_start = Some(own.first_start.map_or(job.start, |it| it.min(job.start)));
        }
        if !job.is_finished() {
            return;
        }

        let name = self.cluster.name_for(job);
        own.pipelines.add(job, name);
        self.last_end = self.last_end.max(job.end);
        let mut room = match own.jobs.peek() {
            _ if job.end < self.listed_until => return,
            _ if own.jobs.len() < JOBS_KEPT => Vec::new(),
            Some(Reverse((oldest, _))) if *oldest > job.end => return,
            _ => own.jobs.pop().map(|Reverse((_, bytes))| bytes).unwrap_or_default(),
        };
        room.clear();
        let run = Run::of(job, &self.cluster.site.inventory, &self.scheme);
        let packed = postcard::to_extend(&OwnJob::new(name, &run, self.prices), room);
        own.jobs.extend(packed.ok().map(|bytes| Reverse((job.end, bytes))));
    }

    /// Their jobs, the latest first; their pipelines; and their first start.
    pub fn take(&mut self, user: &str) -> (Vec<OwnJob>, Vec<Pipeline>, Option<Timestamp>) {
        let own = self.by_user.remove(user).unwrap_or_default();
        let unpacked =
            |Reverse((_, bytes)): Reverse<(_, Vec<u8>)>| postcard::from_bytes(&bytes).ok();
        let jobs = own.jobs.into_sorted_vec().into_iter().filter_map(unpacked).collect();
        (jobs, own.pipelines.finish(), own.first_start)
    }
}
