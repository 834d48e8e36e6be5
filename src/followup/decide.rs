//! One week's decisions, for everyone on every cluster.

use std::collections::BTreeMap;

use super::propose::{Background, ClusterWeek, Proposal, propose};
use super::settings::{Delivery, Settings};
use super::{shortlist, trial};
use crate::model::{Decision, Draw, Finding, Kind, Reason, Week};

pub struct Decided {
    /// Those that one message covers stand together. In order of user.
    pub by_reader: Vec<Vec<Decision>>,
    /// The lots of those who have just joined the trial.
    pub draws: Vec<Draw>,
}

/// A person, with what is proposed for all the logins that share their address.
struct Reader {
    /// `None` unless they are to be written to.
    address: Option<String>,
    proposals: Vec<Proposal>,
}

/// The kind of the one message that covers a reader's decisions, if they call for any.
pub fn kind_of<'d>(decisions: impl IntoIterator<Item = &'d Decision>) -> Option<Kind> {
    decisions.into_iter().filter_map(|decision| decision.writes).max()
}

pub fn decide(
    settings: &Settings,
    week: Week,
    clusters: &[ClusterWeek],
    background: &Background,
) -> Decided {
    let proposals =
        clusters.iter().flat_map(|cluster| propose(settings, week, cluster, background));
    let mut readers = readers(proposals, background);

    let mut first_notices = Vec::new();
    for reader in &mut readers {
        if reader.has_a_message(background) {
            reader.hold(Reason::AlreadyWritten);
        } else if reader.users().any(|user| trial::still_waits(background.draws, user, week)) {
            reader.hold(Reason::Holdout);
        } else if reader.kind() == Some(Kind::Notice) {
            first_notices.push(reader);
        }
    }

    // The cap comes before the draw, so that it falls on both sides of the trial alike.
    first_notices.sort_by(|a, b| b.severity().total_cmp(&a.severity()));
    let room = settings.max_notices.saturating_sub(background.notices);
    let mut draws = Vec::new();
    for (place, reader) in first_notices.into_iter().enumerate() {
        if place >= room {
            reader.hold(Reason::WeeklyCap);
        } else if settings.holdout > 0.0 && reader.is_new(background) {
            draws.extend(reader.draw(settings, background.seed));
        }
    }
    Decided { by_reader: readers.into_iter().map(|reader| reader.settle(week)).collect(), draws }
}

/// Only those with a message due have their address looked up.
fn readers(proposals: impl Iterator<Item = Proposal>, background: &Background) -> Vec<Reader> {
    let mut by_user = BTreeMap::<String, Vec<Proposal>>::new();
    for proposal in proposals {
        by_user.entry(proposal.decision.user.clone()).or_default().push(proposal);
    }

    let mut readers = Vec::<Reader>::new();
    let mut places = BTreeMap::new();
    for (user, proposals) in by_user {
        let mut reader = Reader { address: None, proposals };
        match reader.kind().map(|_| (background.address)(&user)) {
            None => {}
            Some(_) if background.written.contains(&user) => reader.hold(Reason::AlreadyWritten),
            Some(Err(obstacle)) => reader.hold(obstacle),
            Some(Ok(address)) => {
                let place = *places.entry(address.clone()).or_insert(readers.len());
                if let Some(same) = readers.get_mut(place) {
                    same.proposals.extend(reader.proposals);
                    continue;
                }
                reader.address = Some(address);
            }
        }
        readers.push(reader);
    }
    readers
}

impl Reader {
    fn users(&self) -> impl Iterator<Item = &str> {
        self.proposals.iter().map(|proposal| proposal.decision.user.as_str())
    }

    /// A mention is no reason to write.
    fn kind(&self) -> Option<Kind> {
        let own = self.proposals.iter().filter(|proposal| !proposal.is_mention());
        kind_of(own.map(|proposal| &proposal.decision))
    }

    fn hold(&mut self, reason: Reason) {
        let writing =
            self.proposals.iter_mut().filter(|proposal| proposal.decision.writes.is_some());
        writing.for_each(|proposal| proposal.hold(reason));
    }

    fn has_a_message(&self, background: &Background) -> bool {
        self.address.as_ref().is_some_and(|address| background.written.contains(address))
    }

    /// The findings that would open a case.
    fn opening(&self) -> impl Iterator<Item = &Finding> {
        let opens = |proposal: &&Proposal| {
            matches!(proposal.decision.reason, Reason::FirstFinding | Reason::OtherWork)
        };
        self.proposals
            .iter()
            .filter(opens)
            .filter_map(|proposal| proposal.decision.finding.as_ref())
    }

    fn severity(&self) -> f64 {
        self.opening().map(|finding| finding.severity).sum()
    }

    /// Whether they are in no case and no draw, and this message would be a real one.
    fn is_new(&self, background: &Background) -> bool {
        let is_known = |user: &str| {
            background.cases.iter().any(|case| case.user == user)
                || background.draws.iter().any(|draw| draw.user == user)
        };
        let mut writing =
            self.proposals.iter().filter(|proposal| proposal.decision.writes.is_some());
        !self.users().any(is_known) && writing.all(|proposal| proposal.delivery == Delivery::Live)
    }

    fn draw(&mut self, settings: &Settings, seed: u64) -> Vec<Draw> {
        let address = self.address.as_deref().unwrap_or_default();
        let draws = trial::draw(settings, seed, address, &Vec::from_iter(self.opening()));
        if draws.iter().any(|draw| draw.waits) {
            self.hold(Reason::Holdout);
        }
        draws
    }

    fn settle(mut self, week: Week) -> Vec<Decision> {
        shortlist::keep_the_worst_scripts(&mut self.proposals, week);
        let carries_mentions = self.kind() >= Some(Kind::Notice);
        let settle_one = |mut proposal: Proposal| {
            if proposal.is_mention() && !carries_mentions {
                proposal.hold(Reason::MentionOnly);
            }
            let mut decision = proposal.decision;
            if matches!(proposal.delivery, Delivery::Rehearsal | Delivery::Preview) {
                (decision.now, decision.once_sent) = (None, None);
                if decision.writes.is_some() || decision.reason == Reason::Escalated {
                    let rehearsal = proposal.delivery == Delivery::Rehearsal;
                    decision.reason = if rehearsal { Reason::Rehearsal } else { Reason::Preview };
                }
            }
            decision
        };
        self.proposals.into_iter().map(settle_one).collect()
    }
}
