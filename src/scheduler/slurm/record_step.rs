//! What a step's row says that it used.

use super::clock::Clock;
use super::columns::Column;
use super::record::Row;
use super::step::{Step, StepKind};
use super::{submit_line, values};
use crate::input::fields::{Fields, cut};
use crate::model::text::decimal;
use crate::model::{Bytes, Value};

impl<'a> Row<'a, '_> {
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
                let sampled = values::duration(value).and_then(crate::records::batch::cpu_seconds);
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
