//! A published trace, as the rest of jobaudit sees it. It can only be read.

use anyhow::Result;

use super::reader;
use crate::model::{Dialect, Edit, Request};
use crate::scheduler::cluster::Cluster;
use crate::scheduler::interface::{Opening, Reader, Scheduler};
use crate::scheduler::lines::{Lines, SHORT_UNITS, bundle_loop, clock, size};
use crate::scheduler::settings::Format;

pub struct Trace;

impl Scheduler for Trace {
    fn format(&self) -> Format {
        Format::Swf
    }

    fn dialects(&self) -> &'static [Dialect] {
        &[Dialect::Trace]
    }

    fn recognise<'c>(&self, opening: &Opening, _: &'c Cluster) -> Result<Option<Reader<'c>>> {
        Ok(reader::recognises(opening.line)
            .then(|| Reader::of(reader::Reader::new(opening.before))))
    }

    /// It names no scheduler, so the figures stand alone.
    fn write(&self, request: &Request, edit: &Edit, _: &str) -> Lines {
        let memory = edit.memory.and(edit.applied_to(request).written_memory());
        let options = [
            edit.cores.map(|cores| format!("cores={cores}")),
            memory.map(|each| format!("memory={} a core", size(each, SHORT_UNITS))),
            edit.time_limit.map(|limit| format!("time={}", clock(limit))),
            edit.bundle.as_ref().map(|bundle| format!("array=1-{}", bundle.jobs())),
        ];
        Lines {
            options: options.into_iter().flatten().collect(),
            body: edit
                .bundle
                .as_ref()
                .map(|bundle| bundle_loop(bundle, "INDEX"))
                .unwrap_or_default(),
            ..Lines::default()
        }
    }
}
