//! The part of a job's name that stays the same from run to run.

use crate::model::{Job, text};

const LONGEST_STEM: usize = 64;

/// The kinds of byte in a word, as bits. Any other byte parts words.
const DIGIT: u8 = 1;
const LETTER: u8 = 2;
const NOT_CAPITAL: u8 = 4;
const NOT_HEX: u8 = 8;

const KINDS: [u8; 256] = {
    let (mut kinds, mut byte) = ([0; 256], 0);
    while byte < 256 {
        kinds[byte] = match byte as u8 {
            b'0'..=b'9' => DIGIT,
            b'A'..=b'F' => LETTER,
            b'G'..=b'Z' => LETTER | NOT_HEX,
            b'a'..=b'f' => LETTER | NOT_CAPITAL,
            b'g'..=b'z' | 128.. => LETTER | NOT_CAPITAL | NOT_HEX,
            _ => 0,
        };
        byte += 1;
    }
    kinds
};

/// Writes the name without its numbers, hashes and sample ids into `stem`.
pub fn stem_of(job: &Job, stem: &mut String) {
    stem.clear();
    let mut rest = text::prefix(&job.name, 4 * LONGEST_STEM);
    if job.name_is_exact {
        return stem.push_str(rest);
    }

    loop {
        let (length, kinds) = first_word(rest.as_bytes());
        let kept = lasting_length(&rest.as_bytes()[..length], kinds);
        if kept > 0 {
            if !stem.is_empty() {
                stem.push('_');
            }
            stem.push_str(&rest[..kept]);
        }

        match rest.as_bytes().get(length) {
            // Workflow managers put the sample in brackets at the end.
            Some(b'(' | b'[') if length > 0 || rest.as_ptr() != job.name.as_ptr() => return,
            Some(_) if stem.len() < LONGEST_STEM => rest = &rest[length + 1..],
            _ => return,
        }
    }
}

/// Its length, and the kinds of byte in it.
#[inline(always)]
fn first_word(bytes: &[u8]) -> (usize, u8) {
    let mut kinds = 0;
    for (at, byte) in bytes.iter().enumerate() {
        match KINDS[usize::from(*byte)] {
            0 => return (at, kinds),
            kind => kinds |= kind,
        }
    }
    (bytes.len(), kinds)
}

/// How much of a word stays the same from run to run.
#[inline(always)]
fn lasting_length(word: &[u8], kinds: u8) -> usize {
    let (is_hex, is_long) = (kinds & NOT_HEX == 0, word.len() >= 8);
    if kinds & DIGIT == 0 {
        return if is_hex && is_long { 0 } else { word.len() };
    }
    if is_hex || kinds & NOT_CAPITAL == 0 {
        return 0;
    }

    let letters = word.iter().take_while(|byte| !byte.is_ascii_digit()).count();
    let letters_after = word[letters..].iter().filter(|byte| !byte.is_ascii_digit()).count();
    if is_long && letters_after > 1 { 0 } else { letters }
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
