//! Fuzzes the parser that `$PARSER` names: slurm, pbs, gridengine, lsf, swf, script, pipeline, hooks or other.
#![no_main]

use std::sync::LazyLock;

static PARSER: LazyLock<String> = LazyLock::new(|| std::env::var("PARSER").unwrap_or_default());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| match PARSER.as_str() {
    "other" => jobaudit::fuzzing::other_text(bytes),
    "script" => drop(jobaudit::fuzzing::script(bytes)),
    "pipeline" => drop(jobaudit::fuzzing::pipeline(bytes)),
    "hooks" => jobaudit::fuzzing::hooks(bytes),
    format => drop(jobaudit::fuzzing::records(format, bytes)),
});
