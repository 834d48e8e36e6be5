//! The part of a job's name that stays the same from run to run.

use crate::launcher::{self, Launched, Launcher, UnitName};
use crate::model::{ANY_NAME, Job, text};

const LONGEST_NAME: usize = 256;
const LONGEST_STEM: usize = 64;
const SHORTEST_BARCODE: usize = 6;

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

/// What a job's family is known by: its launcher's unit, or else its name's stem. It is written to
/// `spare`, unless it is a piece of the name.
#[inline(always)]
pub fn stem_of<'s>(job: &'s Job, spare: &'s mut String) -> &'s str {
    spare.clear();
    match launcher::recognise(job) {
        Some((launcher, unit)) => add_unit(launcher, unit, spare),
        None if job.name_is_exact => return text::prefix(&job.name, LONGEST_NAME),
        None if is_one_plain_word(&job.name) => return &job.name,
        None => add_stem(&job.name, spare),
    }
    spare
}

/// Small letters, and too few to be a hash. All are tested at once.
#[inline(always)]
fn is_one_plain_word(name: &str) -> bool {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let (bytes, tops) = (text::word(name.as_bytes()), ONES << 7);
    let from = |least: u8| (bytes & !tops) + ONES * u64::from(0x80 - least);
    let small_letters = from(b'a') & !from(b'z' + 1) & !bytes & tops;
    name.len() < 8 && small_letters == tops & !(u64::MAX << (8 * name.len()))
}

/// The stem that a name has by itself.
pub fn stem_of_name(name: &str) -> String {
    let mut stem = String::new();
    add_stem(name, &mut stem);
    stem
}

/// Whether it counts towards the limit on names. A pipeline may well have hundreds of units.
pub fn counts_as_a_name(stem: &str) -> bool {
    stem != ANY_NAME && Launched::from_stem(stem).is_none()
}

fn add_unit(launcher: &dyn Launcher, unit: UnitName, stem: &mut String) {
    Launched::start_stem(launcher, unit, stem);
    match unit {
        UnitName::Exact(name) => stem.push_str(text::prefix(name, 2 * LONGEST_NAME)),
        UnitName::Chosen(name) | UnitName::Unknown(name) => add_stem(name, stem),
    }
}

/// Adds the name without its numbers, hashes and sample ids.
fn add_stem(name: &str, stem: &mut String) {
    let (mut rest, start) = (text::prefix(name, LONGEST_NAME), stem.len());
    loop {
        let (length, kinds) = first_word(rest.as_bytes());
        let kept = lasting_length(&rest.as_bytes()[..length], kinds);
        if kept > 0 {
            if stem.len() > start {
                stem.push('_');
            }
            stem.push_str(&rest[..kept]);
        }

        match rest.as_bytes().get(length) {
            // Workflow managers put the sample in brackets at the end.
            Some(b'(' | b'[') if length > 0 || rest.as_ptr() != name.as_ptr() => return,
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
        return if (is_hex && is_long) || is_a_barcode(word) { 0 } else { word.len() };
    }
    if is_hex || kinds & NOT_CAPITAL == 0 {
        return 0;
    }

    let letters = word.iter().take_while(|byte| !byte.is_ascii_digit()).count();
    let letters_after = word[letters..].iter().filter(|byte| !byte.is_ascii_digit()).count();
    if is_long && letters_after > 1 { 0 } else { letters }
}

/// A sequencer names each sample's files by the bases that mark it.
fn is_a_barcode(word: &[u8]) -> bool {
    word.len() >= SHORTEST_BARCODE && word.iter().all(|base| b"ACGT".contains(base))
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
            ("trim_GTCAGT_L001", "trim"),
            ("GATK_TAG", "GATK_TAG"),
        ] {
            assert_eq!(stem_of_name(name), expected, "{name}");
        }
    }

    #[test]
    fn a_name_that_passes_for_its_own_stem_is_that() {
        let (mut random, mut plain) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..20_000 {
            let letters = "aaafffzzz`{A7_á\0".chars().collect::<Vec<_>>();
            let name: String =
                (0..random.usize(..10)).filter_map(|_| random.choice(&letters)).collect();
            if is_one_plain_word(&name) {
                assert_eq!(stem_of_name(&name), name);
                plain += 1;
            }
        }
        assert!(plain > 2000);
    }

    #[test]
    fn a_launchers_job_is_known_by_its_unit_and_a_doubtful_one_is_plain() {
        let run = "7b0c41e7-a9b3-4f6e-8c27-d1f0b6a3e954";
        let by_lsf = format!("Snakemake_rule_map2:sample=a___({run})");
        let by_sge = format!("Snakemake_rule_map2___sample=a___({run})");
        for (name, submit_line, expected) in [
            ("nf-QC_PASS2_(a_(b))", "", "nextflow:QC_PASS2"),
            ("nf-index", "sbatch .command.run", "nextflow:index"),
            ("nf-NFCORE_SAREK_MULTIQC", "", "nextflow:NFCORE_SAREK_MULTIQC"),
            ("nf-NFCORE_RNASE", "", "nextflow:~nf_NFCORE_RNASE"),
            ("nf-ALIGN_12", "", "nextflow:~nf_ALIGN"),
            ("my-name-4", "sbatch .command.run", "nextflow:~my_name"),
            ("nf-ALIGN_(1)", "sbatch mine.sh", "nf_ALIGN"),
            ("nf-test.sh", "", "nf_test_sh"),
            ("nf-core-rnaseq", "", "nf_core_rnaseq"),
            (run, "sbatch --comment rule_map2_wildcards_a_b --wrap=x", "snakemake:map2"),
            (run, "sbatch --comment rule_g_c --wrap=x --local-groupid 1", "snakemake:~g_c"),
            (run, "", ""),
            ("snakejob.map2.17.sh", "", "snakemake:map2"),
            ("snakejob.bwa_ma", "", "snakemake:~bwa_ma"),
            (&by_lsf, "", "snakemake:map2"),
            (&by_sge, "", "snakemake:map2"),
            ("Snakemake_main", "", "Snakemake_main"),
            ("cromwell_0a1b2c3d_Call_2", "", "cromwell:Call_2"),
            ("cromwell_server", "", "cromwell_server"),
            ("sweep-3", "sbatch /a/.submission_file_0a1b.sh", "submitit:sweep"),
            ("dask-worker", "sbatch /tmp/tmpa1.sh", "dask:~"),
            ("dask-worker", "sbatch worker.sh", "dask_worker"),
            ("ood/sys/dashboard/sys/bc_desktop/gpu", "", "ondemand:bc_desktop/gpu"),
            ("sys-dashboard-dev-rstudio", "", "ondemand:rstudio"),
            ("build_the_dashboard_data", "", "build_the_dashboard_data"),
            ("jupyterhub-singleuser", "", "jupyterhub:server"),
            ("wrap", "sbatch --wrap=cd x && srun -n 2 python3 -u a/fit2.py | cat", "wrap:fit_py"),
            ("wrap", "", "wrap"),
        ] {
            let job = Job { name: name.into(), submit_line, ..Job::default() };
            assert_eq!(stem_of(&job, &mut String::new()), expected, "{name}, by `{submit_line}`");
        }
    }
}
