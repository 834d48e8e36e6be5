//! A finding's advice, under `job` and `me`.

use super::Printout;
use crate::model::Finding;
use crate::view::advice::{WordedFamily, WordedFinding};
use crate::view::instructions::{Instructions, paragraph};
use crate::view::phrases::Phrase;

pub fn advice(out: &mut Printout, finding: &Finding, worded: &WordedFinding) {
    worded.families.iter().for_each(|one| family(out, one));
    if let Some(caveat) = &finding.caveat {
        out.item("  ", format!("This goes to administrators only: {}.", caveat.phrase()));
    }
}

pub fn family(out: &mut Printout, family: &WordedFamily) {
    out.item("  ", format!("\"{}\", {}. {}", family.name, family.jobs, family.text));
    if family.repeated {
        out.item("  ", "The lines above cover this too.");
    } else if !family.instructions.lines.is_empty() {
        change(out, family);
    }
}

fn change(out: &mut Printout, family: &WordedFamily) {
    let Instructions { place, lines, remove, remarks, .. } = &family.instructions;
    out.item("  ", place);
    out.code(lines);
    if let Some(after) = paragraph(remove.iter().chain(remarks).cloned()) {
        out.item("  ", after);
    }
}
