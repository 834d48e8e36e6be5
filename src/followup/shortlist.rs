//! The few scripts that one message speaks of. What it leaves out is not counted as said.

use super::propose::Proposal;
use crate::launcher::Launched;
use crate::model::{Advice, Decision, Finding, Reason, ScriptId, Week};

/// A pipeline's steps share one setting, and count as one.
#[derive(PartialEq)]
enum Topic {
    Script(ScriptId),
    Pipeline(&'static str),
}

/// With the login and the cluster.
type Key = (String, String, Topic);

fn key(finding: &Finding, advice: &Advice) -> Key {
    let tool = Launched::by_a_tool(&advice.family).filter(|_| advice.is_a_step);
    let topic =
        tool.map_or(Topic::Script(advice.script()), |by| Topic::Pipeline(by.launcher.name()));
    (finding.user.clone(), finding.cluster.clone(), topic)
}

/// Each decision's first script has a place before any has a second, and mentions come last.
fn chosen(proposals: &[Proposal]) -> Vec<Key> {
    let mut pressing: Vec<_> = proposals.iter().collect();
    pressing.sort_by(|a, b| Decision::most_pressing_first(&a.decision, &b.decision));

    let (mut firsts, mut others) = (Vec::new(), Vec::new());
    for proposal in pressing {
        let Some(finding) = &proposal.decision.finding else { continue };
        for (at, advice) in finding.mailed_advice().enumerate() {
            if at == 0 && !proposal.is_mention() {
                firsts.push(key(finding, advice));
            } else {
                let rank = (
                    !proposal.is_mention(),
                    !advice.edit.is_empty(),
                    finding.weight_of(advice.waste),
                );
                others.push((rank, key(finding, advice)));
            }
        }
    }
    others.sort_by(|a, b| b.0.partial_cmp(&a.0).unwrap_or(std::cmp::Ordering::Equal));

    // A correction is about a script too.
    let corrections: usize =
        proposals.iter().filter(|it| it.decision.writes.is_some()).map(|it| it.corrections).sum();
    let room = Finding::FAMILIES_IN_A_MESSAGE.saturating_sub(corrections).max(1);
    let mut chosen = Vec::new();
    for key in firsts.into_iter().chain(others.into_iter().map(|(_, key)| key)) {
        if chosen.len() < room && !chosen.contains(&key) {
            chosen.push(key);
        }
    }
    chosen
}

/// A finding lists only its worst scripts, and the rest may be the same under each rule.
fn left_out(proposals: &[Proposal], chosen: &[Key]) -> usize {
    let (mut listed, mut unlisted) = (Vec::new(), 0);
    for finding in proposals.iter().filter_map(|proposal| proposal.decision.finding.as_ref()) {
        unlisted = unlisted.max((finding.families as usize).saturating_sub(finding.advice.len()));
        for key in finding.advice.iter().map(|advice| key(finding, advice)) {
            if !chosen.contains(&key) && !listed.contains(&key) {
                listed.push(key);
            }
        }
    }
    listed.len() + unlisted
}

/// `proposals` are all that are for one reader.
pub fn keep_the_worst_scripts(proposals: &mut [Proposal], week: Week) {
    let chosen = chosen(proposals);
    let left_out = left_out(proposals, &chosen);
    for proposal in proposals {
        proposal.decision.scripts_left_out = left_out;
        let Decision { finding: Some(finding), before, once_sent, .. } = &mut proposal.decision
        else {
            continue;
        };
        let kept: Vec<_> = finding
            .mailed_advice()
            .filter(|it| chosen.contains(&key(finding, it)))
            .cloned()
            .collect();
        if kept.is_empty() && !finding.advice.is_empty() {
            proposal.hold(Reason::NoRoom);
            continue;
        }

        if let Some(case) = once_sent {
            let is_said = |stem: &str| kept.iter().any(|advice| advice.family == stem);
            let unsaid =
                case.about.extract_if(.., |told| told.week == week && !is_said(&told.then.stem));
            let unsaid: Vec<_> = unsaid.map(|told| told.then.stem).collect();
            let earlier =
                before.iter().filter(|case| case.stage.is_open()).flat_map(|case| &case.about);
            case.about.extend(earlier.filter(|told| unsaid.contains(&told.then.stem)).cloned());
        }
        finding.advice = kept;
    }
}
