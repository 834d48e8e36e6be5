//! `fix` brings a Nextflow config or a Snakemake profile up to date, and touches nothing else.

use crate::launchers::{played, process, rule};
use crate::support::work::Work;
use crate::support::*;

const CONFIG: &str = "nextflow.config";
const PROFILE: &str = "mine/config.yaml";
const MEMORY: &str = "{ task.attempt == 1 ? 3600.MB : [24.GB * (task.attempt - 1), 192.GB].min() }";
const MEM_MB: &str = "3600 if attempt == 1 else min((attempt - 1) * 24576, 196608)";

fn busy(work: Work) -> Work {
    work.busy(23.0).peak(20.0)
}

fn nextflow() -> Site {
    played(&[process("TRIM"), busy(process("ALIGN"))]).site
}

fn snakemake() -> Site {
    let options = "-c 24 --mem=24G";
    played(&[rule("trim", options), busy(rule("align", options))]).site
}

fn fix(site: &Site, file: &str, more: &str) -> Ran {
    site.run(format!("fix {file} logs --user ana {more}").trim_end())
}

/// `NEW` stands for our figure for memory, and `RETRY` for our retries on one line. A second run
/// must change nothing.
#[track_caller]
fn assert_fixed(site: &Site, file: &str, before: &str, expected: &str) -> Ran {
    let expected = expected
        .replace("NEW", if file == CONFIG { MEMORY } else { MEM_MB })
        .replace("RETRY", "errorStrategy = 'retry'; maxRetries = 2");
    site.write(file, before);
    let first = fix(site, file, "--write").exits(0).says("The file has been changed");
    assert_eq!(site.read(file), expected);
    fix(site, file, "--write").exits(0).says("is up to date");
    assert_eq!(site.read(file), expected);
    first
}

#[track_caller]
fn assert_refused(site: &Site, file: &str, text: &str, reason: &str) {
    site.write(file, text);
    assert_eq!(fix(site, file, "--write").exits(1).says(reason).out, "");
    assert_eq!(site.read(file), text);
}

fn block(selector: &str) -> String {
    format!(
        "    withName: '{selector}' {{\n        cpus = 1\n        memory = NEW\n        \
         errorStrategy = 'retry'\n        maxRetries = 2\n    }}\n"
    )
}

#[test]
fn an_empty_file_gets_the_lines_of_the_letter_but_only_with_write() {
    for (work, file, start) in [
        (process("QC_TRIM"), CONFIG, "process {"),
        (rule("trim", "-c 24 --mem=24G"), PROFILE, "retries"),
    ] {
        let heron = played(&[work]);
        heron.site.write(file, "");
        fix(&heron.site, file, "").exits(0).says("@@").says("Nothing was written");
        assert_eq!(heron.site.read(file), "");

        fix(&heron.site, file, "--write").exits(0);
        let sorted = |text: String| {
            let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
            lines.sort();
            lines
        };
        assert_eq!(sorted(heron.site.read(file)), sorted(heron.letter("ana").block(start)));
    }
}

#[test]
fn a_block_of_its_own_is_edited_where_it_stands() {
    let site = nextflow();
    for (before, expected) in [
        (
            "\u{feff}// größe {\r\nprocess {\r\n\twithName:TRIM {\r\n\t\tcpus=24 // all\r\n\t\t/* cpus = 48 */\r\n\t}\r\n}",
            "\u{feff}// größe {\r\nprocess {\r\n\twithName:TRIM {\r\n\t\tcpus=1 // all\r\n\t\t/* cpus = 48 */\r\n\t\tmemory = NEW\r\n\t\terrorStrategy = 'retry'\r\n\t\tmaxRetries = 2\r\n\t}\r\n}",
        ),
        (
            "process { withName: \"TRIM\" { cpus = 24; memory = '24 GB' } withName: ALIGN { cpus = 24 } }\n",
            "process { withName: \"TRIM\" { cpus = 1; memory = NEW; RETRY } withName: ALIGN { cpus = 24 } }\n",
        ),
        (
            "process {\n 'withName:TRIM' { ext.args = \"${a ? \"}\" : '//'}\"; memory = { check_max( 24.GB * task.attempt, 'memory' ) } }\n}\ndef f(a) { if (a =~ /'{/) { 1 } }\n",
            "process {\n 'withName:TRIM' { ext.args = \"${a ? \"}\" : '//'}\"; memory = NEW; cpus = 1; RETRY }\n}\ndef f(a) { if (a =~ /'{/) { 1 } }\n",
        ),
        (
            "process { withName: TRIM { cpus = 48 } }\nprocess { withName: TRIM { cpus = 24 } }\n",
            "process { withName: TRIM { cpus = 48 } }\nprocess { withName: TRIM { cpus = 1; memory = NEW; RETRY } }\n",
        ),
        (
            "profiles {\n test { process { withName: TRIM { cpus = 2 } } }\n hpc { process { withName: TRIM { cpus = 24 } } }\n}\n",
            "profiles {\n test { process { withName: TRIM { cpus = 2 } } }\n hpc { process { withName: TRIM { cpus = 1; memory = NEW; RETRY } } }\n}\n",
        ),
    ] {
        assert_fixed(&site, CONFIG, before, expected);
    }
}

#[test]
fn a_new_block_comes_after_all_that_could_outrank_it() {
    let site = nextflow();
    for (inside, selector) in [
        ("    withLabel: big {\n        cpus = 24\n    }\n", "TRIM"),
        ("    withName: 'TRIM|ALIGN' { cpus = 24 }\n", "TRIM"),
        ("    withName: TRIM { cpus = 8 }\n    withName: '!OTHER' { cpus = 24 }\n", "(TRIM)"),
        // The second block for TRIM is merged into the first, so the pattern comes last.
        (
            "    withName: TRIM { tag = 'a' }\n    withName: 'T.*' { cpus = 24 }\n    withName: TRIM { cpus = 8 }\n",
            "(TRIM)",
        ),
    ] {
        let expected = format!("process {{\n{inside}{}}}\n", block(selector));
        assert_fixed(&site, CONFIG, &format!("process {{\n{inside}}}\n"), &expected);
    }

    let before = "process {\n    withName: TRIM { cpus = 24 }\n}\nincludeConfig 'base.config'";
    let expected = format!("{before}\n\nprocess {{\n{}}}", block("(TRIM)"));
    assert_fixed(&site, CONFIG, before, &expected).says("were not read");
}

#[test]
fn a_way_to_meet_errors_is_kept() {
    let site = nextflow();
    let own = "errorStrategy = { task.exitStatus == 137 ? 'retry' : 'finish' }; maxRetries = 5";
    assert_fixed(
        &site,
        CONFIG,
        &format!("process {{ withName: TRIM {{ {own} }} }}"),
        &format!("process {{ withName: TRIM {{ {own}; cpus = 1; memory = NEW }} }}"),
    );
    let narrow = own.replace("== 137", "in [104]");
    assert_refused(
        &site,
        CONFIG,
        &format!("process {{ withName: TRIM {{ {narrow} }} }}"),
        "errorStrategy",
    );
    let usual = own.replace("== 137", "in ((130..145) + 104)");
    assert_fixed(
        &site,
        CONFIG,
        &format!("process {{ withName: TRIM {{ {usual} }} }}"),
        &format!("process {{ withName: TRIM {{ {usual}; cpus = 1; memory = NEW }} }}"),
    );
    let all = "process.errorStrategy = 'ignore'\nprocess { maxRetries = 4\n withName: TRIM { cpus";
    assert_fixed(
        &site,
        CONFIG,
        &format!("{all} = 24 }} }}"),
        &format!(
            "{all} = 1; memory = NEW; errorStrategy = {{ task.attempt <= 2 ? 'retry' : 'ignore' }}; \
             maxRetries = 4 }} }}"
        ),
    );
}

#[test]
fn a_figure_that_is_lower_or_was_raised_since_stays() {
    let (config, profile) = (nextflow(), snakemake());
    for (gib, why) in [(3, "already lower"), (64, "higher than its jobs had")] {
        let text =
            |cpus| format!("process {{ withName: TRIM {{ cpus = {cpus}; memory = {gib}.GB }} }}");
        assert_fixed(&config, CONFIG, &text(24), &text(1)).says(why);
        let text =
            |cpus| format!("set-threads: [trim={cpus}]\nset-resources: [trim:mem_mb={gib}000]");
        assert_fixed(&profile, PROFILE, &text(24), &text(1)).says(why);
    }
}

#[test]
fn a_nested_process_keeps_what_it_had() {
    let site = played(&[process("ALIGN"), busy(process("TUMOUR_ALIGN"))]).site;
    let spared = "memory = { [24.GB * task.attempt, 192.GB].min() }";
    assert_fixed(
        &site,
        CONFIG,
        "process {\n    withName: 'TUMOUR:ALIGN' { cpus = params.all }\n}\n",
        &format!(
            "process {{\n    withName: 'TUMOUR:ALIGN' {{ cpus = params.all; {spared} }}\n{}}}\n",
            block("ALIGN")
        ),
    );
}

#[test]
fn a_profile_that_may_not_be_used_spares_no_nested_process() {
    let site = played(&[process("ALIGN"), busy(process("TUMOUR_ALIGN"))]).site;
    site.write(CONFIG, "profiles { test { process { withName: '.*:ALIGN' { cpus = 2 } } } }\n");
    fix(&site, CONFIG, "--write").exits(0);
    assert_has(&site.read(CONFIG), "withName: 'TUMOUR[:_]ALIGN' { cpus = 24");
}

#[test]
fn a_step_that_ran_short_is_raised() {
    let mut heron = played(&[process("TRIM")]);
    heron.play(&[process("TRIM").asking("-c 1 --mem=3600M").ending("OUT_OF_MEMORY").peak(3.5)]);
    heron.site.write(CONFIG, "process { withName: TRIM { cpus = 1; memory = 3600.MB } }");
    fix(&heron.site, CONFIG, "--write").exits(0);
    let lines = heron.letter("ana").block("process {");
    let memory = lines.lines().find(|line| line.contains("memory")).unwrap();
    assert_has(&heron.site.read(CONFIG), memory.trim());
}

#[test]
fn a_config_that_leaves_doubt_is_left_alone() {
    let site = nextflow();
    for (text, reason) in [
        (
            "process { withName: TRIM { memory = { 2.GB * reads.size() } } }",
            "what its memory comes to",
        ),
        ("process { withName: 'TR.*' { cpus = params.cpus } }", "what its cpus comes to"),
        ("process { withName: TRIM { if (a) { cpus = 24 } } }", "what its cpus comes to"),
        ("process { withName: TRIM { time = { 24.h / task.cpus } } }", "what its time comes to"),
        (
            "profiles { a { process { withName: 'TRIM|B' { cpus = 24 } } } }",
            "a profile or a condition",
        ),
        ("\nprocess { withName: TRIM { cpus = 24 }", "line 2 cannot be read"),
        ("a = 'open\nprocess { }", "line 1 cannot be read"),
        ("process.'withName:TRIM'.cpus = 24", "line 1 cannot be read"),
    ] {
        assert_refused(&site, CONFIG, text, reason);
    }
}

#[test]
fn a_profile_keeps_its_style() {
    let site = snakemake();
    for (before, expected) in [
        (
            "\u{feff}---\r\nset-threads:\r\n    'trim': 24  # all\r\n    align: 24\r\n\r\n# end\r\njobs: 9",
            "\u{feff}---\r\nset-threads:\r\n    'trim': 1  # all\r\n    align: 24\r\n\r\n# end\r\njobs: 9\r\nset-resources:\r\n    trim:\r\n        mem_mb: NEW\r\nretries: 2",
        ),
        (
            "retries: 5\nset-threads:\n- align=24\nset-resources:\n  - trim:mem_mb=24576 # big\n  - 'align:mem_mb=24576'\n",
            "retries: 5\nset-threads:\n- align=24\n- trim=1\nset-resources:\n  - \"trim:mem_mb=NEW\" # big\n  - 'align:mem_mb=24576'\n",
        ),
        (
            "restart-times: 1\nset-threads: {align: 24}\nset-resources: {\n  trim: {runtime: 90},\n}\n",
            "restart-times: 2\nset-threads: {align: 24, trim: 1}\nset-resources: {\n  trim: {runtime: 90, mem_mb: \"NEW\"},\n}\n",
        ),
        (
            "cluster: >\n  sbatch 'a\n  set-threads: x\nset-threads: # none\nset-resources:\n  trim:\n    cpus_per_task: 24\n    mem_mb: \"attempt * 24576\"\nretries: 0\n",
            "cluster: >\n  sbatch 'a\n  set-threads: x\nset-threads: # none\n  trim: 1\nset-resources:\n  trim:\n    cpus_per_task: 1\n    mem_mb: \"NEW\"\nretries: 2\n",
        ),
        (
            "set-threads: {trim: 8}\nset-threads: []\nretries: 2\nset-resources:\n  trim:\n",
            "set-threads: {trim: 8}\nset-threads: [trim=1]\nretries: 2\nset-resources:\n  trim:\n    mem_mb: NEW\n",
        ),
    ] {
        assert_fixed(&site, PROFILE, before, expected);
    }
}

#[test]
fn a_profile_that_leaves_doubt_is_left_alone() {
    let site = snakemake();
    for (text, reason) in [
        ("set-resources:\n  trim:\n    mem_mb: 2 * input.size_mb\n", "what its mem_mb comes to"),
        ("set-resources:\n  trim:\n    mem_mb_per_cpu: 1024\n", "would conflict"),
        ("set-resources:\n  trim: &big\n    mem_mb: 24576\n  align: *big\n", "an anchor"),
        ("set-threads:\n  <<: *all\n", "an anchor"),
        ("set-threads:\n  trim: &all 24\n  align: *all\n", "what its set-threads comes to"),
        ("jobs: 1\n---\njobs: 2\n", "one YAML map"),
        ("samples: samples.tsv\n", "not the workflow's"),
    ] {
        assert_refused(&site, PROFILE, text, reason);
    }
    site.write("mine/config.v8+.yaml", "jobs: 1\n");
    assert_refused(&site, PROFILE, "jobs: 1\n", "reads config.v8+.yaml beside it");
}

#[test]
fn the_file_or_a_job_says_which_pipeline() {
    let site = played(&[process("NFCORE_SAREK_MAP"), process("NFCORE_RNASEQ_TRIM")]).site;
    assert_refused(&site, CONFIG, "", "several Nextflow pipelines");
    assert_refused(&site, PROFILE, "", "no recent Snakemake job");

    let refusal = fix(&site, CONFIG, "").err;
    let id = refusal.split_once(" (SAREK)").unwrap().0.rsplit(' ').next().unwrap();
    let shown = fix(&site, CONFIG, &format!("--job {id}")).exits(0).says("SAREK[:_]MAP");
    assert!(!shown.out.contains("TRIM"));
    fix(&site, CONFIG, "--job 99999999").exits(1).says("check the id");

    site.write(CONFIG, "process { withName: TRIM { cpus = 24 }; withName: '.*' { tag = 'a' } }");
    let shown = fix(&site, CONFIG, "").exits(0).says("RNASEQ[:_]TRIM");
    assert!(!shown.out.contains("SAREK"));
}

#[test]
fn a_pipeline_with_no_advice_needs_nothing() {
    let site = played(&[busy(process("ALIGN"))]).site;
    site.write(CONFIG, "");
    fix(&site, CONFIG, "--write").exits(0).says("no new figures");
    assert_eq!(site.read(CONFIG), "");
}
