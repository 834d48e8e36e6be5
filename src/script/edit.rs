//! A script beside the jobs that it ran as, and the same script with an edit made.

use super::directives::{ascii, rewrite};
use super::fit::{Reading, misfits};
use super::obstacle::{Line, Obstacle, amount};
use super::room::Room;
use super::{figures, layout, lesser, together};
use crate::input::fields::place;
use crate::model::{Dialect, Edit, Job, Request};
use crate::scheduler::directives::header::Header;
use crate::scheduler::directives::syntax::{Part, Stated, Syntax};
use crate::scheduler::{Hint, script_syntax};

/// Some schedulers keep only this much of a name.
const CUT_NAME: usize = 15;
/// Figures are compared with one another, which takes too long beyond this.
const MOST_WORDS: usize = 20_000;
/// Each try gives up some of the cut, of cores, GPUs or memory.
const MOST_TRIES: usize = 6;

pub struct Fixed {
    pub script: Vec<u8>,
    /// What was done, which may be less than was advised.
    pub edit: Edit,
    /// Why it is less.
    pub held_back: Option<Obstacle>,
    /// Whether figures in its commands were lowered too.
    pub has_new_figures: bool,
    /// The ranks that its launch line starts, before and after, if they change.
    pub fewer_ranks: Option<(u32, u32)>,
    pub hints: Vec<Hint>,
}

/// What stood in an edit's way, and a lesser edit that it may not stand in the way of.
struct Blocked(Obstacle, Option<Box<Edit>>);

impl From<Obstacle> for Blocked {
    fn from(obstacle: Obstacle) -> Self {
        Self(obstacle, None)
    }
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

    /// The request with the time limit that the script has now, if the edit is right with that too.
    /// People often change the limit alone. An edit that may slow the work needs no less time.
    pub fn with_its_time_limit(&self, request: &Request, edit: &Edit) -> Request {
        let own = self.stated(request).ok().and_then(|stated| stated.time_limit);
        let may_slow_it = edit.cores.is_some() || edit.nodes.is_some() || edit.changes_gpus();
        let suits = edit.time_limit.is_none() && (!may_slow_it || own >= request.time_limit);
        let time_limit = if suits { own.or(request.time_limit) } else { request.time_limit };
        Request { time_limit, ..request.clone() }
    }

    /// Whether its own directives ask for whole nodes.
    pub fn asks_for_whole_nodes(&self, request: &Request) -> bool {
        self.stated(request).is_ok_and(|stated| stated.whole_nodes)
    }

    /// Makes the edit, or as much of it as the script's commands allow.
    pub fn edited(&self, request: &Request, edit: &Edit) -> Result<Fixed, Obstacle> {
        self.asks_for(request)?;
        let before = self.reading(request)?;
        let (mut edit, mut held_back) = (edit.clone(), None);
        for _ in 0..MOST_TRIES {
            match self.attempt(&before, request, &edit) {
                Ok(fixed) => return Ok(Fixed { held_back, ..fixed }),
                Err(Blocked(obstacle, lesser)) => {
                    held_back.get_or_insert(obstacle);
                    let Some(lesser) = lesser else { break };
                    edit = *lesser;
                }
            }
        }
        Err(held_back.unwrap_or(Obstacle::Unreadable))
    }

    fn attempt(&self, before: &Reading, request: &Request, edit: &Edit) -> Result<Fixed, Blocked> {
        if edit.nodes.is_some() && self.stated(request)?.names_its_nodes {
            return Err(Obstacle::NamedNodes.into());
        }
        let (request, edit) = self.keeping_ranks(before, request, edit)?;
        let (syntax, header) = self.header(request.dialect).ok_or(Obstacle::Unreadable)?;
        let lines = (syntax.lines)(&header, &request, &edit);
        let resized = Self::new(rewrite(&self.bytes, &lines, syntax.grammar), "");

        // It is read back, so that no spelling we have not met can make it ask for something else.
        let wanted = edit.applied_to(&request);
        resized.asks_for(&wanted).map_err(|_| Obstacle::Unreadable)?;
        let new = resized.with_figures_that_fit(before, &wanted)?;
        let after = new.reading(&wanted)?;
        if after.found.figures.len() != before.found.figures.len() {
            return Err(Obstacle::Unreadable.into());
        }

        let mut left = misfits(before, &after, false);
        left.extend(together::misfits(before, &after));
        if let Some(misfit) =
            left.iter().max_by_key(|misfit| (misfit.rewrite.is_none(), misfit.amount))
        {
            let lesser =
                lesser::with_room_for(&edit, &request, &after.room, misfit.part, misfit.amount);
            return Err(Blocked(
                Obstacle::of(misfit, &self.text, &after.room),
                lesser.map(Box::new),
            ));
        }
        if let Some(obstacle) = layout::obstacle(before, &after) {
            return Err(Blocked(obstacle, lesser::in_its_shape(&edit).map(Box::new)));
        }

        let ranks = [&before.room, &after.room].map(|room| room.ranks as u32);
        let has_fewer_ranks = ranks[1] < ranks[0] && before.counts_on_ranks().is_some();
        Ok(Fixed {
            has_new_figures: new.bytes != resized.bytes,
            fewer_ranks: has_fewer_ranks.then_some(ranks.into()),
            hints: lines.hints.into_iter().filter(|hint| *hint == Hint::RaiseMemoryLimit).collect(),
            script: new.bytes.clone(),
            held_back: None,
            edit,
        })
    }

    /// Where the records show no ranks, a job looks like one process with many threads. If the script
    /// counts on tasks that have several cores each, they all stay, and only their cores go.
    fn keeping_ranks(
        &self,
        before: &Reading,
        request: &Request,
        edit: &Edit,
    ) -> Result<(Request, Edit), Blocked> {
        let (mut request, mut edit) = (request.clone(), edit.clone());
        let stated = self.stated(&request)?;
        let unseen = stated.ranks.filter(|ranks| *ranks > 1 && request.ranks.is_none());
        let Some((ranks, word)) = unseen.zip(before.counts_on_ranks()) else {
            return Ok((request, edit));
        };
        if edit.cores.is_some() && stated.threads() <= Some(1) {
            return Ok((request, edit));
        }

        request.ranks = Some(ranks);
        let Some(wanted) = edit.cores else { return Ok((request, edit)) };
        edit.cores = wanted.checked_next_multiple_of(ranks).filter(|cores| *cores < request.cores);
        if edit.cores.is_none() || edit.nodes.is_some() {
            let has = amount(wanted.into(), Part::Cores, &before.room);
            let obstacle =
                Obstacle::Ranks { line: Line::of(&self.text, word), ranks: ranks.into(), has };
            return Err(Blocked(obstacle, lesser::in_its_shape(&edit).map(Box::new)));
        }
        Ok((request, edit))
    }

    fn with_figures_that_fit(&self, before: &Reading, request: &Request) -> Result<Self, Obstacle> {
        let first_line = self.text.lines().next().unwrap_or_default().trim_ascii_end();
        let is_a_shell_script = first_line.contains("bash")
            || first_line.ends_with("/sh")
            || first_line.ends_with("zsh");
        let found = misfits(before, &self.reading(request)?, is_a_shell_script);
        let mut rewrites = Vec::from_iter(found.into_iter().filter_map(|misfit| misfit.rewrite));

        // From the end, so that no place goes stale. A variable may give several figures.
        rewrites.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
        rewrites.dedup_by_key(|(range, _)| range.start);
        let mut bytes = self.bytes.clone();
        for (range, text) in rewrites {
            bytes.splice(range, text.into_bytes());
        }
        Ok(Self::new(bytes, ""))
    }

    fn reading(&self, request: &Request) -> Result<Reading<'_>, Obstacle> {
        let (syntax, header) = self.header(request.dialect).ok_or(Obstacle::Unreadable)?;
        let room = Room::new(request, &self.stated(request)?, syntax, &header);
        let found = figures::find(&self.text, syntax.grammar.prefix, &room);
        if found.words > MOST_WORDS {
            return Err(Obstacle::TooLong);
        }
        Ok(Reading { text: &self.text, room, found })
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
