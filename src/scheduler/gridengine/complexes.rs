//! How a site has set Grid Engine up: `qconf -sc` for complexes, `qconf -sp` for parallel
//! environments.

use crate::model::Bytes;
use crate::model::text::decimal;
use crate::scheduler::settings::Scope;
use crate::scheduler::site::{Consumable, Site};

pub const USUAL_MEMORY: [&str; 8] =
    ["h_vmem", "mem_free", "m_mem_free", "h_data", "virtual_free", "h_rss", "s_vmem", "mem"];
pub const USUAL_GPUS: [&str; 5] = ["gpu", "gpus", "ngpus", "gpu_card", "cuda"];

/// The limits that a job gets for each of its slots, whether or not they reserve anything.
pub const SLOT_LIMITS: [&str; 6] = ["h_vmem", "s_vmem", "h_data", "s_data", "h_rss", "s_rss"];
/// It stands before the name of such a limit in a request's `typed`, if that reserves nothing.
pub const ONLY_A_LIMIT: &str = "limit:";

pub fn limits_address_space(name: &str) -> bool {
    matches!(name, "h_vmem" | "s_vmem" | "h_data")
}

/// `K`, `M`, `G` and `T` are powers of 1024, and their lower-case forms powers of 1000.
#[inline]
pub fn size(text: &str) -> Option<Bytes> {
    match text.bytes().last().and_then(|last| b"kmgt".iter().position(|unit| *unit == last)) {
        Some(power) => {
            Bytes::checked(decimal(&text[..text.len() - 1])? * [1e3, 1e6, 1e9, 1e12][power])
        }
        None => Bytes::parse(text, Bytes(1)),
    }
}

/// Returns whether the text held either kind of listing.
pub fn read(text: &str, site: &mut Site) -> bool {
    const RELATIONS: [&str; 7] = ["<=", "==", ">=", "<", ">", "!=", "EXCL"];
    let (mut found, mut environment) = (false, None);

    for line in text.lines().filter(|line| !line.starts_with('#')) {
        match line.split_ascii_whitespace().collect::<Vec<_>>()[..] {
            [name, _, kind, relation, _, consumable, default, ..]
                if RELATIONS.contains(&relation) =>
            {
                let scope = match consumable {
                    "YES" => Some(Scope::Slot),
                    "JOB" => Some(Scope::Job),
                    "HOST" => Some(Scope::Host),
                    _ => None,
                };
                let default = size(default).and_then(Bytes::nonzero);
                let consumable = Consumable { is_size: kind == "MEMORY", scope, default };
                site.consumables.insert(name.to_owned(), consumable);
                found = true;
            }
            ["pe_name", name] => {
                site.fully_measured.insert(name.to_owned(), false);
                (found, environment) = (true, Some(name));
            }
            ["allocation_rule", "$pe_slots"] | ["control_slaves", "TRUE"] => {
                site.fully_measured.extend(environment.map(|name| (name.to_owned(), true)));
            }
            _ => {}
        }
    }
    found
}
