//! The part of a job's name that stays the same from run to run.

use crate::model::{Job, text};

const LONGEST_STEM: usize = 64;

/// Writes the name without its numbers, hashes and sample ids into `stem`.
pub fn stem_of(job: &Job, stem: &mut String) {
    stem.clear();
    let name = text::prefix(&job.name, 4 * LONGEST_STEM);
    if job.name_is_exact {
        return stem.push_str(name);
    }
    let bytes = name.as_bytes();
    let mut at = 0;
    // Workflow managers put the sample in brackets at the end.
    while at < bytes.len()
        && stem.len() < LONGEST_STEM
        && !(at > 0 && matches!(bytes[at], b'(' | b'['))
    {
        let start = at;
        let (mut first_digit, mut letters_after, mut lower, mut hex) = (None, 0, false, true);
        while let Some(&byte) = bytes.get(at).filter(|b| b.is_ascii_alphanumeric() || !b.is_ascii())
        {
            if byte.is_ascii_digit() {
                first_digit.get_or_insert(at);
            } else {
                letters_after += usize::from(first_digit.is_some());
                lower |= !byte.is_ascii_uppercase();
                hex &= byte.is_ascii_hexdigit();
            }
            at += 1;
        }
        let kept = match first_digit {
            None if hex && at - start >= 8 => start,
            None => at,
            Some(_) if hex || !lower || (letters_after > 1 && at - start >= 8) => start,
            Some(digit) => digit,
        };
        if kept > start {
            stem.push_str(if stem.is_empty() { "" } else { "_" });
            stem.push_str(&name[start..kept]);
        }
        at += usize::from(at == start);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_varies_between_runs_is_dropped() {
        for (name, expected) in [
            ("tiny-17", "tiny"),
            ("run12", "run"),
            ("bwa_mem_ACC2683A1", "bwa_mem"),
            ("train.3f9c2e1a.sh", "train_sh"),
            ("nf-ALIGN_(liver sample)", "nf_ALIGN"),
            ("sim_T=300.5_seed7b", "sim_T_seed"),
            ("größe-測試-4", "größe_測試"),
            ("20261225", ""),
        ] {
            let mut stem = String::new();
            stem_of(&Job { name: name.into(), ..Job::default() }, &mut stem);
            assert_eq!(stem, expected, "{name}");
        }
    }
}
