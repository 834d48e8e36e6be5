//! A finding's advice, under `job` and `me`.

use super::Printout;
use crate::model::{Finding, Firmness};
use crate::view::advice::{WordedFamily, WordedFinding};
use crate::view::phrases::Phrase;

pub fn advice(out: &mut Printout, finding: &Finding, worded: &WordedFinding) {
    for family in &worded.families {
        out.item("  ", format!("\"{}\", {}. {}", family.name, family.jobs, family.text));
        if family.repeated {
            out.item("  ", "The lines above cover this too.");
        } else if !family.lines.is_empty() {
            change(out, family);
        }
    }

    if let Some(caveat) = &finding.caveat {
        out.item("  ", format!("This is uncertain: {caveat}."));
    }
}

fn change(out: &mut Printout, family: &WordedFamily) {
    if family.now.is_empty() {
        out.item("  ", "Use:");
    } else {
        out.item("  ", format!("In place of {}, use:", family.now));
    }
    out.code(&family.lines);

    let mut remarks = Vec::new();
    remarks.extend(family.firm.then(|| Firmness::Firm.phrase()));
    remarks.extend(family.provisional.then(|| Firmness::Provisional.phrase()));
    remarks.extend(family.hint);
    if !remarks.is_empty() {
        out.item("  ", remarks.join(" "));
    }
}
