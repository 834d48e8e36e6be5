//! One sacct row: its columns, and the allocation that a job's own row describes.

use super::clock::{Clock, TimeError};
use super::columns::{Column, Layout};
use super::forgery::Listed;
use super::steps::Allocation;
use super::values;
use crate::input::fields::{Split, cut, pairs, undouble, unquote};
use crate::model::text::{decimal, whole};
use crate::model::{Exit, Job, Seconds, State, Timestamp};
use crate::records::batch::{Batch, Flaw};
use crate::scheduler::cluster::Cluster;

/// From 2001 to 2096.
const USUAL_EPOCH: std::ops::Range<u64> = 1_000_000_000..4_000_000_000;

pub struct Row<'a, 'r> {
    pub layout: &'r Layout,
    pub fields: Split<'a, 'r>,
    pub text: &'a str,
}

impl<'a> Row<'a, '_> {
    /// The column as it stands, or nothing if there is no such column.
    #[inline(always)]
    pub fn whole_field(&self, column: Column) -> &'a str {
        let field = self.fields.get(self.layout.position(column));
        match (field.as_bytes().first(), field.as_bytes().last()) {
            (Some(b'"'), _) if self.layout.quoted => unquote(field).trim(),
            (Some(b' '), _) | (_, Some(b' ')) => field.trim(),
            _ => field,
        }
    }

    fn is_cut_off(&self, field: &str) -> bool {
        self.layout.is_fixed() && field.ends_with('+')
    }

    /// The column, or nothing if fixed-width output cut it off.
    #[inline(always)]
    pub fn get(&self, column: Column) -> &'a str {
        Some(self.whole_field(column)).filter(|field| !self.is_cut_off(field)).unwrap_or("")
    }

    #[inline(always)]
    pub fn id_column(&self) -> Column {
        if self.layout.has(Column::JobId) { Column::JobId } else { Column::JobIdRaw }
    }

    #[inline(always)]
    pub fn id(&self) -> &'a str {
        self.whole_field(self.id_column())
    }

    /// Only a step has none.
    pub fn lacks_user(&self) -> bool {
        self.layout.has(Column::User) && self.get(Column::User).is_empty()
    }

    /// For a job's own row, which ends at `end` in its block.
    #[inline]
    pub fn as_listed(&self, end: usize) -> Listed<'a> {
        let is_filled = |column| !self.layout.has(column) || !self.whole_field(column).is_empty();
        let never_ran = self.whole_field(Column::NodeList).starts_with("None a")
            || self.whole_field(Column::State).starts_with("PENDING")
            || matches!(self.whole_field(Column::Start), "None" | "Unknown");
        Listed {
            id: self.id(),
            user: self.get(Column::User),
            never_ran,
            is_wrapped: never_ran && self.get(Column::SubmitLine).contains(" --wrap"),
            is_complete: [Column::Partition, Column::Submit, Column::ElapsedRaw]
                .into_iter()
                .all(is_filled),
            has_steps: false,
            row_end: end,
            end,
        }
    }

    /// One item of a column such as `cpu=4,mem=8G`.
    pub(super) fn amount(&self, column: Column, wanted: &str) -> Option<&'a str> {
        pairs(self.get(column), b',').find(|(name, _)| *name == wanted).map(|(_, value)| value)
    }

    pub(super) fn bad(&self, column: Column, expected: &str) -> Flaw {
        Flaw::value(column.name(), self.get(column), expected)
    }

    /// A column that may be empty, but not garbled.
    #[inline(always)]
    pub(super) fn parsed<T>(
        &self,
        column: Column,
        expected: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>, Flaw> {
        match self.get(column) {
            "" => Ok(None),
            text => parse(text).map(Some).ok_or_else(|| self.bad(column, expected)),
        }
    }

    /// Most counts are plain digits, which need no trimming.
    #[inline(always)]
    pub(super) fn count(&self, column: Column) -> Option<u32> {
        match self.fields.whole(self.layout.position(column)) {
            Some(count @ ..=Job::MOST_CORES) => Some(count as u32),
            _ => values::count(self.get(column)),
        }
    }

    #[inline(always)]
    fn time(
        &self,
        column: Column,
        clock: &mut Clock,
        batch: &mut Batch,
    ) -> Result<Option<Timestamp>, Flaw> {
        let at = self.layout.position(column);
        match self.fields.whole(at).filter(|seconds| USUAL_EPOCH.contains(seconds)) {
            Some(seconds) => Ok(Some(seconds as Timestamp)),
            None => self.any_time(column, clock, batch),
        }
    }

    fn any_time(
        &self,
        column: Column,
        clock: &mut Clock,
        batch: &mut Batch,
    ) -> Result<Option<Timestamp>, Flaw> {
        clock.read(self.get(column)).map_err(|error| {
            let (name, value) = (column.name(), crate::model::text::brief(self.get(column), 30));
            let cause = match error {
                TimeError::Unreadable => return self.bad(column, "a time"),
                TimeError::Ambiguous => "could be day or month first",
                TimeError::Digits => "is no time that we know",
            };
            batch.refuse_file(self.text, format!(
                "{name} is `{value}`, which {cause}. Use sacct's own output with SLURM_TIME_FORMAT \
                 unset, or format the dates as YYYY-MM-DD HH:MM:SS"
            ));
            self.bad(column, "a time")
        })
    }

    /// `None` inside the result if the text is a wrapped counter or garbage.
    pub(super) fn cpu_seconds(&self) -> Option<Option<f64>> {
        let read = |text| values::duration(text).and_then(crate::records::batch::cpu_seconds);
        match (self.get(Column::TotalCpu), self.get(Column::UserCpu), self.get(Column::SystemCpu)) {
            ("", "", _) => None,
            ("", user, "") => Some(read(user)),
            ("", user, system) => {
                Some(read(user).zip(read(system)).map(|(user, system)| user + system))
            }
            (total, ..) => Some(read(total)),
        }
    }

    /// `None` if it ended outside the period.
    pub fn allocation(
        &self,
        clock: &mut Clock,
        batch: &mut Batch<'a>,
        cluster: &Cluster,
    ) -> Result<Option<Box<Allocation<'a>>>, Flaw> {
        let end = self.time(Column::End, clock, batch)?;
        if batch.passes_over(end.unwrap_or(0)) {
            return Ok(None);
        }
        let name = self.whole_field(Column::JobName);
        let job = Job {
            cluster: self.get(Column::Cluster),
            id: self.id().into(),
            array_index: values::array_index(self.id()),
            user: self.get(Column::User),
            account: self.whole_field(Column::Account),
            partition: self.whole_field(Column::Partition),
            qos: self.whole_field(Column::Qos),
            name: if self.layout.quoted { undouble(name) } else { name.into() },
            submit_line: self.whole_field(Column::SubmitLine),
            comment: self.whole_field(Column::Comment),
            submit: self.time(Column::Submit, clock, batch)?,
            energy_joules: decimal(self.get(Column::Energy)).filter(|j| *j > 0.0 && *j < 1e18),
            ..Job::holding(batch.known.nothing())
        };
        let raw_id =
            Some(self.get(Column::JobIdRaw)).filter(|id| !id.is_empty()).unwrap_or(self.id());
        let (cpu, comment) = (self.cpu_seconds(), self.get(Column::AdminComment));
        let mut allocation = Box::new(Allocation::new(job, raw_id, cpu, comment));

        let start = self.time(Column::Start, clock, batch)?;
        self.read_course(start, end, &mut allocation.job)?;
        self.read_hosts_and_request(&mut allocation.job, batch, cluster)?;
        Ok(Some(allocation))
    }

    /// The state and the times.
    fn read_course(
        &self,
        start: Option<Timestamp>,
        end: Option<Timestamp>,
        job: &mut Job,
    ) -> Result<(), Flaw> {
        let length = "a length of time";
        let elapsed =
            match self.parsed(Column::ElapsedRaw, length, |t| Seconds::checked(decimal(t)?))? {
                None => self
                    .parsed(Column::Elapsed, length, |t| Seconds::checked(values::duration(t)?))?,
                raw => raw,
            };
        let state = match (self.whole_field(Column::State), start) {
            ("", _) => State::Completed,
            (text, _) if let Some(known) = values::state(text) => known,
            // Slurm keeps adding names for jobs that are on their way.
            (_, None) if self.has_not_ended(end) => State::Pending,
            _ if self.has_not_ended(end) => State::Running,
            _ => return Err(self.bad(Column::State, "a job state")),
        };
        let seconds = i64::from(elapsed.unwrap_or_default().0);
        let start = match (self.layout.has(Column::Start), self.layout.has(Column::End)) {
            (true, _) => start,
            (false, true) => end.map(|end| end - seconds),
            (false, false) => job.submit,
        };
        let is_over = !matches!(state, State::Running);
        let end = match self.layout.has(Column::End) {
            true => end,
            false => start.filter(|_| is_over).map(|start| start + seconds),
        };
        let got_nothing = self.whole_field(Column::NodeList).starts_with("None a")
            || (seconds == 0
                && end <= start
                && self.layout.has(Column::AllocTres)
                && self.get(Column::AllocTres).is_empty());
        let exit = cut(self.get(Column::ExitCode), b':');
        job.exit = exit.and_then(|(code, signal)| Exit::of(whole(code)?, whole(signal)?));
        // Signal 53 is how slurmstepd reports that it could not launch the script.
        let launch_failed = seconds <= 2 && job.exit == Some(Exit::Signal(53));
        job.state = match state {
            State::Pending => state,
            _ if start.is_none() || got_nothing || launch_failed => State::NeverStarted,
            _ if end.is_none() => State::Running,
            _ => state,
        };
        (job.start, job.end) = (start.unwrap_or(0), end.unwrap_or(0));
        // A local time in the hour that repeats in autumn was read as its first time round.
        if end.is_some() && (job.start + seconds - job.end - 3600).abs() <= 1 {
            job.end += 3600;
        }
        let less_any_pause = || {
            let paused = values::duration(self.get(Column::Suspended)).unwrap_or(0.0);
            Seconds::checked((job.end - job.start) as f64 - paused)
        };
        job.elapsed = elapsed.or_else(less_any_pause).unwrap_or_default();
        Ok(())
    }

    fn has_not_ended(&self, end: Option<Timestamp>) -> bool {
        let is_a_name =
            self.get(Column::State).bytes().all(|b| b.is_ascii_uppercase() || b == b'_');
        is_a_name && end.is_none() && self.layout.has(Column::End)
    }
}
