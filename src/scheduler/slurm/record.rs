//! One sacct row, to an allocation or a step.

use std::hash::{Hash, Hasher};

use super::clock::{Clock, TimeError};
use super::columns::{Column, Layout};
use super::forgery::Listed;
use super::gres::Gpus;
use super::step::{Step, StepKind};
use super::steps::Allocation;
use super::submit_line;
use super::values;
use crate::input::fields::{Fields, Split, cut, pairs, undouble, unquote};
use crate::model::text::{decimal, whole};
use crate::model::{Bytes, Exit, Job, Per, Request, Seconds, State, Timestamp, Value, hostlist};
use crate::scheduler::batch::{Batch, Flaw};
use crate::scheduler::cluster::Cluster;

/// From 2001 to 2096.
const USUAL_EPOCH: std::ops::Range<u64> = 1_000_000_000..4_000_000_000;

pub struct Row<'a, 'r> {
    pub layout: &'r Layout,
    pub fields: Split<'a, 'r>,
    pub text: &'a str,
}

/// Hashes as all the columns that a request is read from.
struct RequestColumns<'r>(&'r Row<'r, 'r>);

impl Hash for RequestColumns<'_> {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        use Column as C;
        let Row { layout, fields, .. } = self.0;
        let tres = [C::AllocTres, C::ReqTres, C::AllocGres, C::AllocCpus, C::ReqCpus, C::Nodes];
        for column in
            tres.into_iter().chain([C::ReqMem, C::Timelimit, C::TimelimitRaw, C::SubmitLine])
        {
            if layout.has(column) {
                state.write(fields.bytes(layout.position(column)));
            }
        }
    }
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
    fn amount(&self, column: Column, wanted: &str) -> Option<&'a str> {
        pairs(self.get(column), b',').find(|(name, _)| *name == wanted).map(|(_, value)| value)
    }

    fn bad(&self, column: Column, expected: &str) -> Flaw {
        Flaw::value(column.name(), self.get(column), expected)
    }

    /// A column that may be empty, but not garbled.
    #[inline(always)]
    fn parsed<T>(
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
    fn count(&self, column: Column) -> Option<u32> {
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
    fn cpu_seconds(&self) -> Option<Option<f64>> {
        let read = |text| values::duration(text).and_then(crate::scheduler::batch::cpu_seconds);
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

    fn read_hosts_and_request(
        &self,
        job: &mut Job<'a>,
        batch: &mut Batch,
        cluster: &Cluster,
    ) -> Result<(), Flaw> {
        let waiting = matches!(job.state, State::Pending | State::NeverStarted);
        let hosts = if waiting { "" } else { self.get(Column::NodeList) };
        let listed = match hosts.bytes().any(|byte| byte == b'[' || byte == b',') {
            true => hostlist::count(hosts)
                .map_err(|e| self.bad(Column::NodeList, &format!("usable: {e}")))?
                as u32,
            false => u32::from(!hosts.is_empty()),
        };
        job.hosts = hosts.into();

        let words =
            batch.known.words((RequestColumns(self), listed, waiting, self.command_by_name()));
        if let Some(known) = batch.known.get(words) {
            job.request = known.request;
            return Ok(());
        }
        self.read_request(job, waiting, listed, batch.query.resources, cluster)?;
        // The model that it was given belongs to the job, and `0n` stands for its nodes' memory.
        if job.gpu_type.is_empty() && !self.get(Column::ReqMem).ends_with('n') {
            batch.known.remember(words, job);
        }
        Ok(())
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

    fn read_request(
        &self,
        job: &mut Job<'a>,
        waiting: bool,
        listed: u32,
        resources: bool,
        cluster: &Cluster,
    ) -> Result<(), Flaw> {
        let column = if waiting && self.layout.has(Column::ReqTres) {
            Column::ReqTres
        } else {
            Column::AllocTres
        };
        let tres = self.get(column);
        let (mut cores, mut nodes, mut memory) = (None, None, None);
        let mut gpus = Gpus::from_gres(self.get(Column::AllocGres));
        for (name, value) in pairs(tres, b',') {
            let garbled = || Flaw::value(column.name(), tres, "a list of amounts");
            match name {
                "cpu" => cores = Some(values::count(value).ok_or_else(garbled)?),
                "node" => nodes = values::count(value),
                "mem" => memory = Bytes::parse(value, Bytes::MIB).ok_or_else(garbled)?.nonzero(),
                _ if gpus.add(name, || values::count(value)) => {}
                _ if resources && values::is_site_resource(name) => {
                    job.add_resource(name, Some(Value::parse(value)), None);
                }
                _ => {}
            }
        }
        self.read_what_was_asked(gpus.model, &mut job.request);
        let counted = self.parsed(Column::AllocCpus, "a count", values::count)?;
        job.gpu_type = gpus.model;
        let request = &mut *job.request;
        request.cores = cores.or(counted).or(request.cores_asked).unwrap_or(0);
        request.nodes =
            nodes.or(values::count(self.get(Column::Nodes))).filter(|n| *n > 0).unwrap_or(listed);
        request.gpus =
            (!tres.is_empty() || self.layout.has(Column::AllocGres)).then(|| gpus.count());
        request.gpu_parts = gpus.parts();
        request.time_limit = match decimal(self.get(Column::TimelimitRaw)) {
            Some(minutes) => values::time_limit(minutes * 60.0),
            None => values::duration(self.get(Column::Timelimit)).and_then(values::time_limit),
        };
        let asked = self.get(Column::ReqMem);
        let typed = submit_line::memory_per(&request.typed);
        request.memory_request.was_typed = typed.is_some();
        request.memory_request.per = match asked.bytes().last() {
            Some(b'c') => Some(Per::Core),
            Some(b'n') => Some(Per::Node),
            _ => typed,
        };
        request.memory = memory;
        if memory.is_none() {
            // Where AllocTRES leaves memory out, Slurm does not schedule it, so it blocks nobody.
            request.memory_request.assumed = !tres.is_empty();
            job.request.memory = match values::requested_memory(asked, request.cores, request.nodes)
            {
                Some(Bytes(0)) if asked.ends_with('n') => {
                    cluster.site.inventory.place(job).and_then(|p| p.memory)
                }
                amount => amount.and_then(Bytes::nonzero),
            };
        }
        Ok(())
    }

    /// What the user asked for, as against what they were given.
    fn read_what_was_asked(&self, model_given: &str, request: &mut Request) {
        let mut gpus = Gpus::default();
        request.cores_asked = values::count(self.get(Column::ReqCpus));
        for (name, value) in pairs(self.get(Column::ReqTres), b',') {
            match name {
                "cpu" => request.cores_asked = request.cores_asked.or(values::count(value)),
                _ => drop(gpus.add(name, || None)),
            }
        }

        // The model that a job ran on is safe to name, where nothing shows that any would do.
        let model = if self.get(Column::ReqTres).is_empty() { model_given } else { gpus.model };
        request.gpu_model = model.into();
        request.typed = match self.command_by_name() {
            Some(command) => command.into(),
            None => submit_line::sizes_in(self.whole_field(Column::SubmitLine)),
        };
    }

    #[inline]
    fn command_by_name(&self) -> Option<&'static str> {
        let command = submit_line::by_name(self.whole_field(Column::JobName));
        command.filter(|_| self.whole_field(Column::SubmitLine).is_empty())
    }

    /// Fills in an empty step. `items` is room to work in.
    pub fn read_step(
        &self,
        step: &mut Step<'a>,
        items: &mut Fields<'a>,
        clock: &mut Clock,
        resources: bool,
    ) {
        let cpu = self.cpu_seconds();
        step.kind = StepKind::of(cut(self.id(), b'.').map_or("0", |(_, step)| step));
        step.hosts = self.get(Column::NodeList);
        step.nodes = self.count(Column::Nodes);
        step.tasks = self.count(Column::Tasks);
        step.cores = self.count(Column::AllocCpus);
        step.out_of_memory = self.whole_field(Column::State).starts_with("OUT_OF_ME");
        if step.out_of_memory {
            let given = |name| self.amount(Column::AllocTres, name);
            step.memory_limit = given("mem").and_then(|size| Bytes::parse(size, Bytes::MIB));
            step.cores = step.cores.or(given("cpu").and_then(values::count));
            step.names_its_memory =
                submit_line::memory_per(&submit_line::sizes_in(self.get(Column::SubmitLine)))
                    .is_some();
        }
        let written = self.amount(Column::UsageOut, "fs/disk");
        step.written = written.and_then(|size| Bytes::parse(size, Bytes(1)));
        (step.cpu_seconds, step.garbled) = (cpu.flatten().unwrap_or(0.0), cpu == Some(None));

        let size = |text: &str, garbled: &mut bool| {
            let size = Bytes::parse(text, Bytes(1));
            // `16?` is what old releases print for a step that was never sampled.
            *garbled |= size.is_none() && !text.is_empty() && !text.ends_with('?');
            size.and_then(Bytes::nonzero)
        };
        step.largest_task = size(self.get(Column::MaxRss), &mut step.garbled);
        step.has_sampled_usage = !self.get(Column::UsageTotal).is_empty();
        items.split(self.get(Column::UsageTotal), ",");
        let items = items.as_split();
        for item in (0..items.count()).map(|at| items.get(at)) {
            if let Some(value) = item.strip_prefix("mem=") {
                step.all_tasks = size(value, &mut step.garbled);
            } else if let Some(value) = item.strip_prefix("cpu=") {
                // A sample, in whole seconds. Some releases record it while TotalCPU stays 0.
                let sampled =
                    values::duration(value).and_then(crate::scheduler::batch::cpu_seconds);
                step.cpu_seconds = step.cpu_seconds.max(sampled.unwrap_or(0.0));
            } else if let Some(value) = item.strip_prefix("gres/gpuutil=") {
                // With `--units`, releases before 23.11.7 print this as a size, which is garbage.
                step.gpu_percent = decimal(value);
            } else if let Some(value) = item.strip_prefix("gres/gpumem=") {
                step.gpu_memory = Bytes::parse(value, Bytes(1));
            } else if resources
                && let Some((name, value)) = cut(item, b'=')
                && values::is_site_resource(name)
            {
                step.resources.push((name.into(), Value::parse(value)));
            }
        }
        if step.largest_task.is_none() {
            let largest = self.amount(Column::UsageMax, "mem");
            step.largest_task = largest.and_then(|value| size(value, &mut step.garbled));
        }
        if step.is_numbered() || !step.is_sampled() {
            let [start, end] =
                [Column::Start, Column::End].map(|column| clock.read(self.get(column)));
            step.during = start.ok().flatten().zip(end.ok().flatten());
        }
    }
}
