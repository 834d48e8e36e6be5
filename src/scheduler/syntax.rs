//! A change of request in each scheduler's own words.

use crate::model::{Advice, Bytes, Change, Request, Scheduler, Seconds, text};

/// `8G`, or `5700M` where it is no whole number of GiB. Always rounded up.
fn size(bytes: u64, suffixes: [&str; 3]) -> String {
    let mib = bytes.div_ceil(Bytes::MIB.0);
    match mib {
        _ if bytes < 8 * Bytes::MIB.0 && !bytes.is_multiple_of(Bytes::MIB.0) => {
            format!("{}{}", bytes.div_ceil(1024), suffixes[0])
        }
        _ if mib.is_multiple_of(1024) => format!("{}{}", mib / 1024, suffixes[2]),
        _ => format!("{mib}{}", suffixes[1]),
    }
}

fn clock(limit: Seconds) -> String {
    format!("{:02}:{:02}:{:02}", limit.0 / 3600, limit.0 / 60 % 60, limit.0 % 60)
}

/// Names from the records end up in lines that people paste into scripts.
fn word<'a>(name: &'a str, otherwise: &'a str) -> &'a str {
    if text::is_plain_name(&name.replace('/', "_")) { name } else { otherwise }
}

/// The request as it would be after the change.
struct Wanted<'a> {
    request: &'a Request<'a>,
    change: &'a Change,
    many_tasks: bool,
    cores: u32,
    nodes: u32,
    gpus: u32,
}

impl Wanted<'_> {
    fn each(&self, total: Bytes, parts: u32) -> u64 {
        total.0.div_ceil(parts.max(1).into())
    }

    fn cores_a_node(&self) -> u32 {
        self.cores.div_ceil(self.nodes)
    }

    fn reshapes(&self) -> bool {
        self.change.cores.is_some() || self.change.nodes.is_some()
    }

    fn changes_gpus(&self) -> bool {
        self.change.gpus.is_some() || self.change.gpu_type.is_some()
    }

    fn gpu_type(&self) -> Option<&str> {
        self.change.gpu_type.as_deref().map(|name| word(name, "MODEL"))
    }

    fn resource(&self) -> Option<(&str, &str)> {
        self.change
            .resource
            .as_ref()
            .map(|(name, amount)| (word(name, "RESOURCE"), amount.as_str()))
    }

    fn slurm(&self) -> Vec<String> {
        let (change, per_core, mut out) =
            (self.change, self.request.memory_request.per_core, Vec::new());
        // `--mem` is per node, so it means nothing until the nodes are fixed.
        if self.request.nodes > 1 && (self.reshapes() || (change.memory.is_some() && !per_core)) {
            out.push(format!("--nodes={}", self.nodes));
        }
        match change.cores {
            Some(cores) if self.many_tasks || self.nodes > 1 => {
                out.extend([format!("--ntasks={cores}"), "--cpus-per-task=1".into()])
            }
            Some(cores) => out.extend(["--ntasks=1".into(), format!("--cpus-per-task={cores}")]),
            None if change.nodes.is_some() => {
                out.push(format!("--ntasks-per-node={}", self.cores_a_node()))
            }
            None => {}
        }
        out.extend(change.memory.map(|total| match per_core {
            true => {
                format!("--mem-per-cpu={}", size(self.each(total, self.cores), ["K", "M", "G"]))
            }
            false => format!("--mem={}", size(self.each(total, self.nodes), ["K", "M", "G"])),
        }));
        if self.changes_gpus() || (change.nodes.is_some() && self.gpus > 0) {
            let model = self.gpu_type().map(|model| format!("{model}:")).unwrap_or_default();
            out.push(format!("--gres=gpu:{model}{}", self.gpus.div_ceil(self.nodes)));
        }
        out.extend(self.resource().map(|(name, amount)| match name.split_once('/') {
            Some(("license", name)) => format!("--licenses={name}:{amount}"),
            split => format!("--gres={}:{amount}", split.map_or(name, |(_, name)| name)),
        }));
        out.extend(change.time_limit.map(|limit| match limit.0 / 86_400 {
            0 => format!("--time={}", clock(limit)),
            days => format!("--time={days}-{}", clock(Seconds(limit.0 % 86_400))),
        }));
        out
    }

    fn pbs(&self) -> Vec<String> {
        const SUFFIXES: [&str; 3] = ["kb", "mb", "gb"];
        let (change, mut out) = (self.change, Vec::new());
        let (nodes, cores, gpus) =
            (self.nodes, self.cores_a_node(), self.gpus.div_ceil(self.nodes));
        let item = |name: &str, value: Option<String>| {
            value.map(|value| format!(":{name}={value}")).unwrap_or_default()
        };
        let gpus = |name| item(name, (gpus > 0).then(|| gpus.to_string()));
        if self.request.scheduler == Scheduler::PbsPro {
            // A chunk has no defaults from the line that it replaces, so all of it is restated.
            if self.reshapes() || self.changes_gpus() || change.memory.is_some() {
                let ranks = item("mpiprocs", self.many_tasks.then(|| cores.to_string()));
                let memory = item(
                    "mem",
                    change
                        .memory
                        .or(self.request.memory)
                        .map(|total| size(self.each(total, nodes), SUFFIXES)),
                );
                let model = item("gpu_type", self.gpu_type().map(str::to_owned));
                out.push(format!(
                    "-l select={nodes}:ncpus={cores}{ranks}{memory}{}{model}",
                    gpus("ngpus")
                ));
            }
        } else {
            if self.reshapes() || self.changes_gpus() {
                let model = self.gpu_type().map(|model| format!(":{model}")).unwrap_or_default();
                out.push(format!("-l nodes={nodes}:ppn={cores}{}{model}", gpus("gpus")));
            }
            out.extend(change.memory.map(|total| match self.request.memory_request.per_core {
                true => format!("-l pmem={}", size(self.each(total, self.cores), SUFFIXES)),
                false => format!("-l mem={}", size(total.0, SUFFIXES)),
            }));
        }
        out.extend(
            self.resource()
                .map(|(name, amount)| format!("-l {name}={}", amount.replace('G', "gb"))),
        );
        out.extend(change.time_limit.map(|limit| format!("-l walltime={}", clock(limit))));
        out
    }

    /// How many times the written memory figure is counted.
    fn memory_parts(&self) -> u32 {
        match &self.request.memory_request {
            asked if asked.per_core => self.cores,
            asked if asked.per_host => self.nodes,
            _ => 1,
        }
    }

    fn grid_engine(&self) -> Vec<String> {
        let (change, request, mut out) = (self.change, self.request, Vec::new());
        out.extend(
            change.cores.map(|cores| format!("-pe {} {cores}", word(&request.parallel_env, "smp"))),
        );
        out.extend(change.memory.map(|total| {
            let each = size(self.each(total, self.memory_parts()), ["K", "M", "G"]);
            format!("-l {}={each}", word(&request.memory_request.name, "mem_free"))
        }));
        out.extend(change.gpus.map(|gpus| format!("-l gpu={gpus}")));
        out.extend(self.gpu_type().map(|model| format!("-l gpu_type={model}")));
        out.extend(self.resource().map(|(name, amount)| format!("-l {name}={amount}")));
        out.extend(change.time_limit.map(|limit| format!("-l h_rt={}", clock(limit))));
        out
    }

    fn lsf(&self) -> Vec<String> {
        let (change, mut out) = (self.change, Vec::new());
        out.extend(change.cores.map(|cores| format!("-n {cores}")));
        if self.reshapes() {
            let span = if self.nodes == 1 {
                "hosts=1".into()
            } else {
                format!("ptile={}", self.cores_a_node())
            };
            out.push(format!("-R \"span[{span}]\""));
        }
        let memory =
            change.memory.map(|total| self.each(total, self.memory_parts())).map(|each| match self
                .request
                .memory_request
                .unit
            {
                Some(unit) => format!("mem={}", each.div_ceil(unit.0)),
                None => format!("mem={}", size(each, ["K", "M", "G"])),
            });
        let reserved: Vec<_> = memory
            .into_iter()
            .chain(self.resource().map(|(name, amount)| format!("{name}={amount}")))
            .collect();
        if !reserved.is_empty() {
            out.push(format!("-R \"rusage[{}]\"", reserved.join(":")));
        }
        if self.changes_gpus() {
            let model = self.gpu_type().map(|model| format!(":gmodel={model}")).unwrap_or_default();
            out.push(format!("-gpu \"num={}{model}\"", self.gpus.div_ceil(self.nodes)));
        }
        out.extend(
            change
                .time_limit
                .map(|limit| limit.0.div_ceil(60))
                .map(|minutes| format!("-W {}:{:02}", minutes / 60, minutes % 60)),
        );
        out
    }

    fn plain(&self) -> Vec<String> {
        let change = self.change;
        let memory = change.memory.map(|total| {
            format!("memory={} a core", size(self.each(total, self.cores), ["K", "M", "G"]))
        });
        let (cores, limit) = (
            change.cores.map(|cores| format!("cores={cores}")),
            change.time_limit.map(|limit| format!("time={}", clock(limit))),
        );
        [cores, memory, limit].into_iter().flatten().collect()
    }
}

/// The options alone, with no `#SBATCH` or the like before them.
pub fn options(request: &Request, change: &Change, many_tasks: bool) -> Vec<String> {
    let wanted = Wanted {
        request,
        change,
        many_tasks,
        cores: change.cores.unwrap_or(request.cores).max(1),
        nodes: change.nodes.unwrap_or(request.nodes).max(1),
        gpus: change.gpus.unwrap_or(request.gpu_count()),
    };
    match request.scheduler {
        Scheduler::Slurm => wanted.slurm(),
        Scheduler::PbsPro | Scheduler::Torque => wanted.pbs(),
        Scheduler::GridEngine => wanted.grid_engine(),
        Scheduler::Lsf => wanted.lsf(),
        Scheduler::Trace => wanted.plain(),
    }
}

/// The lines to paste into a job script. `jobs` is how many tasks there are to bundle.
pub fn lines(request: &Request, change: &Change, many_tasks: bool, jobs: u64) -> Vec<String> {
    let (prefix, array, index) = match request.scheduler {
        Scheduler::Slurm => ("#SBATCH ", "--array=1-N", "SLURM_ARRAY_TASK_ID"),
        Scheduler::PbsPro => ("#PBS ", "-J 1-N", "PBS_ARRAY_INDEX"),
        Scheduler::Torque => ("#PBS ", "-t 1-N", "PBS_ARRAYID"),
        Scheduler::GridEngine => ("#$ ", "-t 1-N", "SGE_TASK_ID"),
        Scheduler::Lsf => ("#BSUB ", "-J \"bundle[1-N]\"", "LSB_JOBINDEX"),
        Scheduler::Trace => ("", "array=1-N", "INDEX"),
    };
    let mut lines: Vec<_> = options(request, change, many_tasks)
        .iter()
        .map(|option| format!("{prefix}{option}"))
        .collect();
    if let Some(bundle) = change.bundle {
        // PBS Pro refuses an array of one; the loop of a spare job runs no task.
        let bundles = jobs.div_ceil(bundle.into()).max(2);
        lines.extend([
            format!("{prefix}{}", array.replace('N', &bundles.to_string())),
            format!("last=$(({index} * {bundle}))"),
            format!(
                "for ((i = last - {}; i <= last && i <= {jobs}; i++)); do",
                bundle.saturating_sub(1)
            ),
            "    ./your_task \"$i\"".into(),
            "done".into(),
        ]);
    }
    lines
}

/// The parts of the present request that the change replaces.
pub fn present(request: &Request, change: &Change, many_tasks: bool) -> String {
    let same = Change {
        cores: change.cores.and(Some(request.cores)),
        nodes: change.nodes.and(Some(request.nodes)),
        memory: change.memory.and(request.memory),
        time_limit: change.time_limit.and(request.time_limit),
        gpus: change.gpus.and(request.gpus),
        ..Change::default()
    };
    options(request, &same, many_tasks).join(" ")
}

/// What could go wrong in pasting the lines, where the records cannot rule it out.
pub fn hint(request: &Request, change: &Change, advice: &Advice) -> Option<&'static str> {
    let maybe_mpi =
        change.cores.is_some_and(|cores| cores > 1) && !advice.many_tasks && request.nodes <= 1;
    match request.scheduler {
        Scheduler::Slurm if maybe_mpi => {
            Some("For MPI, swap the two counts. Use --mem or --mem-per-cpu, never both.")
        }
        Scheduler::Slurm if change.memory.is_some() && !request.memory_request.per_core => {
            Some("Remove any --mem-per-cpu line.")
        }
        Scheduler::PbsPro if change.memory.is_some() || change.cores.is_some() => {
            Some("Keep anything else that your select line has.")
        }
        Scheduler::GridEngine if change.cores.is_some() && request.memory_request.per_core => {
            Some("Memory is per slot, so change both together.")
        }
        _ => None,
    }
}
