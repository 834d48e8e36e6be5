//! The rules. A new one takes a file here, a template in each language, and a line in the
//! list below.

use super::rule::Definition;
use crate::model::text;

macro_rules! rules {
    ($($module:ident),+ $(,)?) => {
        $(mod $module;)+
        pub const ALL: &[&Definition] = &[$(&$module::DEFINITION),+];
    };
}

rules![
    low_cpu,
    low_memory,
    gpu_hoarding,
    short_jobs,
    low_gpu,
    long_time_limit,
    scattered_job,
    oversized_gpu,
    unused_resource,
    lost_work,
];

pub fn named(name: &str) -> Result<&'static Definition, String> {
    ALL.iter().copied().find(|definition| definition.name == name).ok_or_else(|| {
        let names: Vec<_> = ALL.iter().map(|definition| definition.name).collect();
        format!("there is no rule `{}`; the rules are {}", text::printable(name), names.join(", "))
    })
}
