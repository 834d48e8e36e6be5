//! What a job's row says that it asked for and was given.

use std::hash::{Hash, Hasher};

use super::columns::Column;
use super::gres::Gpus;
use super::record::Row;
use super::{submit_line, values};
use crate::input::fields::pairs;
use crate::model::text::decimal;
use crate::model::{Bytes, Job, Per, Request, State, Value, hostlist};
use crate::records::batch::{Batch, Flaw};
use crate::scheduler::cluster::Cluster;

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
    pub(super) fn read_hosts_and_request(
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
}
