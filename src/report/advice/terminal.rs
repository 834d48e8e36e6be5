//! A finding's advice, under `job` and `me`.

use super::instructions::{Instructions, paragraph};
use super::worded::{WordedFamily, WordedFinding};
use crate::model::Finding;
use crate::report::book::phrases::Phrase;
use crate::report::document::Document;

pub fn advice(out: &mut Document, finding: &Finding, worded: &WordedFinding) {
    worded.families.iter().for_each(|one| family(out, one));
    if let Some(caveat) = &finding.caveat {
        out.item("  ", format!("This goes to administrators only: {}.", caveat.phrase()));
    }
}

pub fn family(out: &mut Document, family: &WordedFamily) {
    out.item("  ", format!("\"{}\", {}. {}", family.name, family.jobs, family.text));
    if family.repeated {
        out.item("  ", "The lines above cover this too.");
    } else if !family.instructions.lines.is_empty() {
        change(out, family);
    }
}

fn change(out: &mut Document, family: &WordedFamily) {
    let Instructions { place, lines, remove, remarks, .. } = &family.instructions;
    out.item("  ", place);
    out.code(lines);
    if let Some(after) = paragraph(remove.iter().chain(remarks).cloned()) {
        out.item("  ", after);
    }
}
