//! An edit as Slurm options.
//!
//! The records seldom show how a request was typed, so the options must give the same result
//! however it was: each amount is stated in full, and every other way to state it is removed.

use super::submit_line::Typed;
use crate::model::{Edit, Per, Request, Seconds};
use crate::scheduler::lines::{Hint, Lines, SHORT_UNITS, bundle_loop, clock, size, word};

const MEMORY_OPTIONS: [&str; 3] = ["--mem", "--mem-per-cpu", "--mem-per-gpu"];
const GPU_OPTIONS: [&str; 4] = ["--gres", "--gpus", "--gpus-per-node", "--gpus-per-task"];

struct Writer<'a> {
    before: &'a Request,
    after: Request,
    edit: &'a Edit,
    typed: Typed<'a>,
    set: Vec<(&'static str, String)>,
    clashing: Vec<&'static str>,
    hints: Vec<Hint>,
}

pub fn lines(request: &Request, edit: &Edit) -> Lines {
    let mut writer = Writer {
        before: request,
        after: edit.applied_to(request),
        edit,
        typed: Typed(&request.typed),
        set: Vec::new(),
        clashing: Vec::new(),
        hints: Vec::new(),
    };
    writer.shape();
    writer.memory();
    writer.gpus();
    writer.the_rest();
    writer.finish()
}

impl Writer<'_> {
    fn set(&mut self, option: &'static str, value: impl ToString) {
        self.set.push((option, value.to_string()));
    }

    fn sets(&self, option: &str) -> bool {
        self.set.iter().any(|(name, _)| *name == option)
    }

    fn typed_value(&self, option: &str) -> Option<&str> {
        self.typed.value(option.trim_start_matches('-'))
    }

    fn was_typed(&self, option: &str) -> bool {
        self.typed_value(option).is_some()
    }

    /// An amount for each node means nothing until the nodes are fixed.
    fn writes_an_amount_per_node(&self) -> bool {
        let per_node = matches!(self.after.memory_request.per, None | Some(Per::Node));
        (self.edit.memory.is_some() && per_node) || self.edit.changes_gpus()
    }

    fn shape(&mut self) {
        let (nodes, ranks) = (self.after.node_count(), self.after.rank_count());
        let could_spread = self.before.nodes > 1 || ranks > 1;
        if could_spread && (self.edit.reshapes() || self.writes_an_amount_per_node()) {
            self.set("--nodes", nodes);
        }

        // Memory for each node holds only if the ranks are spread evenly.
        let evens_out = nodes > 1 && ranks > 1 && self.sets("--nodes");
        if self.edit.reshapes() || evens_out {
            self.tasks();
        }
        if self.edit.leaves_whole_nodes {
            self.clashing.push("--exclusive");
        }
    }

    fn tasks(&mut self) {
        let (nodes, gpus) = (self.after.node_count(), self.after.gpu_count());
        let cores = self
            .after
            .cores_asked
            .filter(|asked| *asked > 0)
            .unwrap_or(u32::MAX)
            .min(self.after.cores);
        if gpus > 0 && self.was_typed("--cpus-per-gpu") && self.edit.ranks.is_none() && nodes == 1 {
            return self.set("--cpus-per-gpu", cores.div_ceil(gpus));
        }

        let is_several = |option| self.typed_value(option).is_some_and(|count| count != "1");
        let typed_as_tasks = is_several("--ntasks") || is_several("--ntasks-per-node");
        let tasks = match self.after.ranks {
            Some(ranks) => ranks,
            None if typed_as_tasks && !is_several("--cpus-per-task") => cores,
            None => nodes,
        };
        let is_known =
            typed_as_tasks || self.was_typed("--cpus-per-task") || self.typed.is_everything();
        if self.after.ranks.is_none() && cores > tasks && !is_known {
            self.hints.push(Hint::MayBeMpi);
        }

        if tasks > 1 && !self.sets("--nodes") {
            self.set("--nodes", nodes);
        }
        self.set("--ntasks", tasks);
        if nodes > 1 {
            self.set("--ntasks-per-node", tasks.div_ceil(nodes));
        } else {
            self.clashing.push("--ntasks-per-node");
        }
        self.set("--cpus-per-task", (cores / tasks.max(1)).max(1));
        if gpus > 0 {
            self.clashing.extend(["--cpus-per-gpu", "--ntasks-per-gpu"]);
        }
    }

    fn memory(&mut self) {
        let Some(written) = self.after.written_memory().filter(|_| self.edit.memory.is_some())
        else {
            return;
        };
        let per = self.after.memory_request.per;
        let option = match per {
            Some(Per::Core) => "--mem-per-cpu",
            Some(Per::Gpu) => "--mem-per-gpu",
            _ => "--mem",
        };
        self.set(option, size(written, SHORT_UNITS));

        if per.is_none() {
            let ways = if self.after.gpu_count() > 0 { 3 } else { 2 };
            self.clashing.extend(&MEMORY_OPTIONS[1..ways]);
        }
    }

    fn gpus(&mut self) {
        let (gpus, nodes) = (self.after.gpu_count(), self.after.node_count());
        // They may have been asked for by the node or by the task.
        let tasks_may_change = self.edit.ranks.is_some() || self.after.ranks.is_none();
        let might_change =
            self.edit.nodes.is_some() || (gpus > 1 && self.sets("--ntasks") && tasks_may_change);
        if gpus == 0 || !(self.edit.changes_gpus() || might_change) {
            return;
        }

        let tasks = self.after.ranks.filter(|ranks| gpus.is_multiple_of(*ranks));
        let can_say_it = |option: &&str| *option != "--gpus-per-task" || tasks.is_some();
        let typed =
            GPU_OPTIONS.into_iter().filter(can_say_it).find(|option| self.was_typed(option));
        let option = typed.unwrap_or("--gres");
        let count = match option {
            "--gpus" => gpus,
            "--gpus-per-task" => gpus / tasks.unwrap_or(1),
            _ => gpus.div_ceil(nodes),
        };
        let amount = match self.gpu_model(option) {
            Some(model) => format!("{model}:{count}"),
            None => count.to_string(),
        };

        if option == "--gres" {
            let typed_items = self.typed_value("--gres").unwrap_or("").split(',');
            let others = typed_items.filter(|item| !item.is_empty() && !item.starts_with("gpu"));
            let others: String = others.map(|item| format!(",{item}")).collect();
            self.set(option, format!("gpu:{amount}{others}"));
        } else {
            self.set(option, amount);
        }
        self.clashing.extend(GPU_OPTIONS.into_iter().filter(|other| *other != option));
        if typed.is_none() && self.after.gpu_model.is_empty() {
            self.hints.push(Hint::KeepGpuDetails);
        }
    }

    /// As the records have it, or else as it was typed: a site need not record every model.
    fn gpu_model(&self, option: &str) -> Option<String> {
        let typed = || {
            let mut items = self.typed_value(option)?.split(',');
            let item = items.find_map(|item| {
                if option == "--gres" { item.strip_prefix("gpu:") } else { Some(item) }
            })?;
            item.split(':').next().filter(|first| first.parse::<u32>().is_err())
        };
        let recorded = Some(self.after.gpu_model.as_str()).filter(|model| !model.is_empty());
        recorded.or_else(typed).map(|model| word(model, "MODEL").to_owned())
    }

    fn the_rest(&mut self) {
        if let Some(resource) = &self.edit.resource {
            let (name, amount) = (word(&resource.name, "RESOURCE"), resource.written("G"));
            match name.split_once('/').unwrap_or(("", name)) {
                ("license", name) => self.set("--licenses", format!("{name}:{amount}")),
                (_, name) => self.add_to_gres(format!("{name}:{amount}")),
            }
        }
        if let Some(limit) = self.edit.time_limit {
            let (days, rest) = (limit.0 / 86_400, clock(Seconds(limit.0 % 86_400)));
            self.set("--time", if days > 0 { format!("{days}-{rest}") } else { rest });
        }
        if let Some(bundle) = &self.edit.bundle {
            self.set("--array", format!("1-{}", bundle.jobs()));
        }
    }

    /// A second `--gres` would replace the first.
    fn add_to_gres(&mut self, item: String) {
        match self.set.iter_mut().find(|(name, _)| *name == "--gres") {
            Some((_, items)) => *items += &format!(",{item}"),
            None => {
                self.set("--gres", item);
                self.hints.push(Hint::KeepTheRest);
            }
        }
    }

    fn finish(self) -> Lines {
        let everything = self.typed.is_everything();
        let mut touched = self.set.iter().map(|(name, _)| name).chain(&self.clashing);
        let on_command_line =
            self.typed.has_no_script() || touched.any(|option| self.was_typed(option));

        let as_typed = |(option, _): &(&str, String)| {
            let value = self.typed_value(option).filter(|value| !value.is_empty())?;
            Some(format!("{option}={value}"))
        };
        let may_be_there = |option: &&str| !everything || self.was_typed(option);
        let body =
            self.edit.bundle.as_ref().map(|bundle| bundle_loop(bundle, "SLURM_ARRAY_TASK_ID"));
        Lines {
            directive: "#SBATCH ",
            command: self.typed.command().filter(|_| on_command_line),
            options: self.set.iter().map(|(option, value)| format!("{option}={value}")).collect(),
            replaces: self.set.iter().filter_map(as_typed).collect(),
            remove: self.clashing.iter().copied().filter(may_be_there).map(str::to_owned).collect(),
            shows_every_option: everything,
            body: body.unwrap_or_default(),
            hints: self.hints,
        }
    }
}
