//! Advice on a page.

use super::instructions::{Instructions, paragraph};
use super::worded::{WordedFamily, WordedFinding};
use crate::report::document::Item;

/// Each finding's summary, and then its families.
pub fn of_findings(findings: &[WordedFinding]) -> Vec<Item> {
    let mut items = Vec::new();
    for finding in findings {
        let lead = format!("{} on {}.", finding.title, finding.cluster);
        items.push(Item::leading(&lead, &finding.summary));
        items.extend(finding.families.iter().flat_map(of_family));
    }
    items
}

pub fn of_family(family: &WordedFamily) -> Vec<Item> {
    let text = format!("“{}”, {}. {}", family.name, family.jobs, family.text);
    if family.repeated {
        return vec![Item::new(format!("{text} The lines above cover this too."))];
    }
    let frees =
        family.frees.as_ref().map(|frees| format!("This change would have freed about {frees}."));
    of_change(text, &family.instructions, frees)
}

/// Some text, with the lines to paste and their cautions if there are any.
pub fn of_change(text: String, instructions: &Instructions, closing: Option<String>) -> Vec<Item> {
    let Instructions { place, lines, remove, remarks, .. } = instructions;
    if lines.is_empty() {
        return vec![Item::new(text)];
    }

    let change = Item { code: lines.to_vec(), ..Item::new(format!("{text} {place}")) };
    let after = paragraph(remove.iter().chain(remarks).cloned().chain(closing));
    [change].into_iter().chain(after.map(Item::new)).collect()
}
