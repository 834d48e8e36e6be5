//! What each scheduler's folder provides.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::process::Command;

use anyhow::Result;

use super::cluster::Cluster;
use super::collector::Collector;
use super::directives::syntax::Syntax;
use super::lines::Lines;
use super::own_settings::OwnSettings;
use super::running::Queue;
use super::settings::{ClusterSettings, Format};
use super::site::Site;
use crate::model::made_up::MadeUpJob;
use crate::model::{Bytes, Dialect, Edit, Request, SiteSetting};
use crate::records::batch::Parser;

/// The start of a file, seen from one of its lines.
pub struct Opening<'a> {
    pub before: &'a str,
    pub line: &'a str,
    /// That line and all after it.
    pub rest: &'a str,
}

pub enum Reader<'c> {
    /// Records that can be cut into blocks, after so many lines of header.
    Records { parser: Box<dyn Parser + 'c>, header_lines: usize },
    /// One document, which is read from its start to its end.
    Document(fn(&mut dyn Read, &mut Collector) -> Result<()>),
}

impl<'c> Reader<'c> {
    pub fn of(parser: impl Parser + 'c) -> Self {
        Self::Records { parser: Box::new(parser), header_lines: 0 }
    }
}

/// The commands that would restrict a user, and undo that. We only ever print them.
pub struct Restriction {
    pub restrict: Vec<String>,
    pub undo: Vec<String>,
}

impl Restriction {
    /// Enough to go on working and to try a fix.
    pub(super) const JOBS: u32 = 2;
    pub(super) const SLOTS: u32 = 16;
}

/// How to write a made-up log.
pub struct MadeUpLog {
    /// The `[[cluster]]` keys that it needs.
    pub cluster_keys: &'static str,
    pub header: &'static str,
    /// The flag asks for a Jobstats summary, where the format has a place for one.
    pub write_job: fn(&mut dyn Write, &MadeUpJob, bool) -> Result<()>,
}

pub trait Scheduler: Sync {
    fn format(&self) -> Format;

    fn dialects(&self) -> &'static [Dialect];

    /// A reader, if its records or their header begin at this line.
    fn recognise<'c>(&self, opening: &Opening, cluster: &'c Cluster) -> Result<Option<Reader<'c>>>;

    /// The name of the script in a job's command line, where its records have that.
    fn script_file<'l>(&self, _submit_line: &'l str) -> Option<&'l str> {
        None
    }

    /// What a file is, and what to give instead, if people mistake it for this scheduler's records.
    fn explain_mistake(
        &self,
        _text: &str,
        _first_line: &str,
        _: &ClusterSettings,
    ) -> Option<String> {
        None
    }

    /// Takes in a listing of nodes, limits or resources, and returns whether the text was one.
    fn read_listing(&self, _text: &str, _: &mut Site) -> Result<bool> {
        Ok(false)
    }

    /// One of its own commands, as it is run on this host.
    fn program(&self, name: &str) -> Command {
        Command::new(name)
    }

    /// Its cluster, if this host belongs to one.
    fn on_this_host(&self) -> Option<ClusterSettings> {
        None
    }

    fn own_settings(&self, _: &ClusterSettings) -> OwnSettings {
        OwnSettings::default()
    }

    /// How to ask it for records, if it can be asked.
    fn live(&self) -> Option<&dyn Live> {
        None
    }

    /// How to ask it about running jobs.
    fn queue(&self) -> Option<&'static dyn Queue> {
        None
    }

    /// An edit of a request, in its own words. `name` is that of one of the jobs.
    fn write(&self, request: &Request, edit: &Edit, name: &str) -> Lines;

    /// How its scripts are read and edited.
    fn script(&self) -> Option<&'static Syntax> {
        None
    }

    /// `user` is a plain name, which needs no quoting.
    fn restriction(&self, _: Dialect, _user: &str) -> Option<Restriction> {
        None
    }

    /// What its administrators call a setting.
    fn setting_name(&self, _: SiteSetting) -> Option<&'static str> {
        None
    }

    fn made_up_log(&self) -> Option<MadeUpLog> {
        None
    }
}

/// What a running job has used so far, in steps that have not ended.
#[derive(Default)]
pub struct UsageSoFar {
    pub cpu_seconds: Option<f64>,
    pub memory: Option<Bytes>,
}

/// A scheduler that answers questions.
pub trait Live {
    /// Fills in what the settings leave open, such as its version.
    fn complete(&self, settings: &mut ClusterSettings);

    fn listing_commands(&self, settings: &ClusterSettings) -> Vec<Command>;

    /// Those for the limits that depend on who submits a job: of one user, or of all.
    fn policy_commands(&self, settings: &ClusterSettings, user: Option<&str>) -> Vec<Command>;

    /// By their numbers.
    fn qos_names(&self, settings: &ClusterSettings) -> BTreeMap<String, String>;

    fn read(&self, collector: &mut Collector) -> Result<()>;

    /// Why it shows this user only their own jobs, if it does.
    fn hides_jobs(&self, settings: &ClusterSettings) -> Option<String>;

    fn usage_so_far(&self, settings: &ClusterSettings, id: &str) -> Result<UsageSoFar>;
}
