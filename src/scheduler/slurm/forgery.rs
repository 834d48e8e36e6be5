//! Rows that may be text in a job's name.
//!
//! sacct escapes nothing, so a name with line breaks can read as other people's jobs. After a job
//! that ran, its real steps give that away, by standing after the rows that it made up. A job that
//! never started has none, so here we go by what a name has room for, and by the order of the ids.

use super::columns::{Column, Layout, Separator};
use crate::model::text::whole;

/// What Slurm's database keeps of a name.
const LONGEST_NAME: usize = 255;
/// No job's free text is this long, so rows further than this from a job were not forged by it.
pub const LONGEST_FORGERY: usize = 8 << 10;
/// A delimiter this long is taken for one that was drawn at random.
const UNGUESSABLE: usize = 8;
/// So many jobs are enough to show the order of a file.
const FEWEST_FOR_AN_ORDER: usize = 4;

/// A job's row, and its steps' after it.
#[derive(Clone, Copy)]
pub struct Listed<'a> {
    pub id: &'a str,
    pub user: &'a str,
    pub never_ran: bool,
    /// Its command line holds a script, which has room for many rows.
    pub is_wrapped: bool,
    /// It has the columns that sacct fills for every job.
    pub is_complete: bool,
    pub has_steps: bool,
    /// In the block: where its own row ends, and where its last step's does.
    pub row_end: usize,
    pub end: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Suspicion {
    /// It is counted, and nobody is written to about it.
    Possible,
    Likely,
}

pub fn is_possible_in(layout: &Layout) -> bool {
    let is_guessable = match &layout.separator {
        Separator::Delimiter(delimiter) => delimiter.len() < UNGUESSABLE,
        Separator::Fixed(_) => false,
    };
    is_guessable && layout.has(Column::User) && layout.has_free_text()
}

/// The places of the jobs that are in doubt.
pub fn suspects(jobs: &[Listed]) -> Vec<(usize, Suspicion)> {
    let mut found = Vec::new();
    let mut hosts = jobs.iter().enumerate().filter(|(_, job)| job.never_ran).peekable();
    if hosts.peek().is_none() {
        return found;
    }
    let shows_steps = jobs.iter().filter(|job| job.has_steps).count() * 2
        > jobs.iter().filter(|job| !job.never_ran).count();
    let has_an_order = has_an_order(jobs);

    for (at, host) in hosts {
        let within = |length: usize| {
            jobs[at + 1..].iter().take_while(|job| job.end - host.row_end <= length).count()
        };
        let in_a_name = within(LONGEST_NAME);
        for next in at + 1..=at + within(LONGEST_FORGERY) {
            let job = &jobs[next];
            let fits_a_name = next <= at + in_a_name;
            let is_odd = (has_an_order && is_out_of_order(jobs, at, next))
                || (host.is_complete && !job.is_complete);
            match (fits_a_name, is_odd) {
                _ if job.user == host.user || job.never_ran => {}
                (true, true) => found.push((next, Suspicion::Likely)),
                (true, false) if shows_steps => found.push((next, Suspicion::Possible)),
                (false, _) if host.is_wrapped => found.push((next, Suspicion::Possible)),
                (false, true) if shows_steps && next == at + 1 => {
                    found.push((next, Suspicion::Possible))
                }
                _ => break,
            }
        }
    }
    found
}

/// The number of a job, or of its array.
fn number(job: &Listed) -> Option<u64> {
    whole(job.id.split(['_', '+']).next()?)
}

fn has_an_order(jobs: &[Listed]) -> bool {
    let falls = jobs.windows(2).filter(|pair| number(&pair[1]) < number(&pair[0])).count();
    jobs.len() >= FEWEST_FOR_AN_ORDER && falls <= 1.max(jobs.len() / 20)
}

/// Whether it breaks an order that goes on from the host after it.
fn is_out_of_order(jobs: &[Listed], host: usize, at: usize) -> bool {
    let (before, own) = (number(&jobs[host]), number(&jobs[at]));
    let mut later = jobs[at + 1..].iter().take(FEWEST_FOR_AN_ORDER).map(number);
    later.any(|later| before <= later && !(before..=later).contains(&own))
}
