//! A script beside the jobs that it ran as, and the same script with an edit made.

use super::header::Header;
use super::launches::{Launch, Need, launches};
use super::rewrite::{ascii, rewrite};
use super::syntax::{Difference, Stated, Syntax};
use crate::input::fields::place;
use crate::model::{Dialect, Edit, Job, Request, text};
use crate::scheduler::all::script_syntax;
use crate::scheduler::lines::Hint;

/// Some schedulers keep only this much of a name.
const CUT_NAME: usize = 15;

/// Why an edit is not made.
#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    #[error("its directives are not one plain request, so edit it by hand")]
    Unreadable,
    #[error("it asks for {}, and its jobs ran with {}", .0.script, .0.job)]
    OtherRequest(Difference),
    #[error(
        "line {number} would not fit the new request: `{line}`. Lower that figure, or take it from \
         the scheduler's variables, and try again"
    )]
    Launch { number: usize, line: String },
    #[error(
        "line {number} starts ranks with several threads each (`{line}`), and the records do not \
         show which of the two were idle, so edit it by hand"
    )]
    UnseenRanks { number: usize, line: String },
}

pub struct Fixed {
    pub script: Vec<u8>,
    /// A line that gives a program the old number of cores, which may be its threads.
    pub may_set_threads: Option<usize>,
    /// The ranks that its launch line starts, before and after, if they change.
    pub fewer_ranks: Option<(u32, u32)>,
    pub hints: Vec<Hint>,
}

pub struct Script {
    bytes: Vec<u8>,
    text: String,
    /// What its jobs are called on each scheduler.
    names: Vec<(Dialect, String)>,
}

impl Script {
    pub fn new(bytes: Vec<u8>, file_name: &str) -> Self {
        let text = ascii(&bytes);
        let name_on = |dialect: &Dialect| {
            let syntax = script_syntax(*dialect)?;
            let named = Header::read(&text, syntax.grammar).get(syntax.name);
            let named = named.map(|name| crate::input::text(&bytes[place(&text, name)]));
            let name = named.as_deref().unwrap_or(file_name);
            Some((*dialect, (syntax.script_name)(name, None).to_owned()))
        };
        let names = Dialect::ALL.iter().filter_map(name_on).collect();
        Self { bytes, text, names }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// What its jobs are called: the name that it gives them, or else that of its file.
    pub fn job_name(&self) -> &str {
        let has_directives = |(dialect, _): &&(Dialect, String)| {
            self.header(*dialect).is_some_and(|(_, header)| !header.items.is_empty())
        };
        self.names.iter().find(has_directives).or(self.names.first()).map_or("", |(_, name)| name)
    }

    pub fn names(&self, job: &Job) -> bool {
        let Some(syntax) = script_syntax(job.request.dialect) else { return false };
        let name = (syntax.script_name)(&job.name, job.array_index);
        let is_own = |own: &str| {
            own == name || own == job.name || (name.len() == CUT_NAME && own.starts_with(name))
        };
        self.names.iter().any(|(dialect, own)| *dialect == job.request.dialect && is_own(own))
    }

    /// Whether a job of this script could have had the request.
    pub fn asks_for(&self, request: &Request) -> Result<(), Obstacle> {
        let difference = self.stated(request)?.difference(request);
        difference.map_or(Ok(()), |difference| Err(Obstacle::OtherRequest(difference)))
    }

    pub fn edited(&self, request: &Request, edit: &Edit) -> Result<Fixed, Obstacle> {
        self.asks_for(request)?;
        let (syntax, header) = self.header(request.dialect).ok_or(Obstacle::Unreadable)?;
        let lines = (syntax.lines)(&header, request, edit);
        let new = Self::new(rewrite(&self.bytes, &lines, syntax.grammar), "");

        // It is read back, so that no spelling we have not met can make it ask for something else.
        let after = edit.applied_to(request);
        new.asks_for(&after).map_err(|_| Obstacle::Unreadable)?;
        let change = Change { before: self.stated(request)?, after: new.stated(&after)?, edit };

        let launches = launches(&self.text);
        launches.iter().try_for_each(|launch| change.allows(launch, &after))?;
        let has_the_old_cores = |launch: &&Launch| {
            edit.cores.is_some() && change.before.cores.map(Need::Number) == Some(launch.need)
        };
        let follows_the_job = launches.iter().any(|launch| launch.need == Need::Ranks(None));
        Ok(Fixed {
            may_set_threads: launches.iter().find(has_the_old_cores).map(|launch| launch.number),
            fewer_ranks: change.fewer_ranks().filter(|_| follows_the_job || edit.ranks.is_some()),
            hints: lines.hints.into_iter().filter(|hint| *hint == Hint::RaiseMemoryLimit).collect(),
            script: new.bytes,
        })
    }

    fn header(&self, dialect: Dialect) -> Option<(&'static Syntax, Header<'_>)> {
        script_syntax(dialect).map(|syntax| (syntax, Header::read(&self.text, syntax.grammar)))
    }

    fn stated(&self, request: &Request) -> Result<Stated, Obstacle> {
        let header = self.header(request.dialect);
        header
            .and_then(|(syntax, header)| (syntax.stated)(&header, request))
            .ok_or(Obstacle::Unreadable)
    }
}

/// What a script asks for, before and after an edit.
struct Change<'e> {
    before: Stated,
    after: Stated,
    edit: &'e Edit,
}

impl Change<'_> {
    fn fewer_ranks(&self) -> Option<(u32, u32)> {
        let [before, after] = [self.before, self.after].map(|stated| stated.ranks.or(stated.cores));
        before.zip(after).filter(|(before, after)| after < before)
    }

    fn allows(&self, launch: &Launch, request: &Request) -> Result<(), Obstacle> {
        let (number, line) = (launch.number, text::brief(launch.line, 100));
        let edit = self.edit;
        let exceeds = |amount: u32, most: Option<u32>| most.is_some_and(|most| amount > most);
        let most_ranks = self.fewer_ranks().map(|(_, after)| after);

        let is_too_much = match launch.need {
            Need::Ranks(Some(ranks)) => exceeds(ranks, most_ranks) || exceeds(ranks, edit.cores),
            Need::Ranks(None) => {
                let is_hybrid = self.before.ranks.is_some() && self.before.threads() > Some(1);
                if is_hybrid && most_ranks.is_some() && edit.ranks.is_none() {
                    return Err(Obstacle::UnseenRanks { number, line });
                }
                false
            }
            Need::Threads(threads) => edit.cores.is_some() && threads > request.threads(),
            Need::Nodes(nodes) => exceeds(nodes, edit.nodes),
            Need::Gpus(gpus) => exceeds(gpus, edit.gpus),
            Need::Memory(memory) => {
                let on_a_node = edit.memory.map(|all| all.0 / u64::from(request.node_count()));
                edit.firmness.is_some() && Some(memory.0) > on_a_node
            }
            Need::Number(_) => false,
        };
        if is_too_much { Err(Obstacle::Launch { number, line }) } else { Ok(()) }
    }
}
