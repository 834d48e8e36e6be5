//! How a site has set Grid Engine up: `qconf -sc` for complexes, `qconf -sp` for parallel
//! environments.

use std::collections::BTreeMap;

use crate::model::Bytes;
use crate::model::text::decimal;
use crate::scheduler::settings::Scope;

#[derive(Debug)]
pub struct Complex {
    pub is_size: bool,
    /// `None` if it is not consumable, and so reserves nothing.
    pub scope: Option<Scope>,
    /// What a job holds without asking. No row shows it.
    pub default: Option<Bytes>,
}

#[derive(Debug, Default)]
pub struct Complexes {
    pub by_name: BTreeMap<String, Complex>,
    /// For each parallel environment, whether accounting sees all of a job: it stays on one host,
    /// or its tasks are started through the scheduler.
    pub fully_measured: BTreeMap<String, bool>,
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

impl Complexes {
    /// Returns whether the text held either kind of listing.
    pub fn read(&mut self, text: &str) -> bool {
        let (mut found, mut environment) = (false, None);
        for line in text.lines().filter(|line| !line.starts_with('#')) {
            match line.split_ascii_whitespace().collect::<Vec<_>>()[..] {
                [
                    name,
                    _,
                    kind,
                    "<=" | "==" | ">=" | "<" | ">" | "!=" | "EXCL",
                    _,
                    consumable,
                    default,
                    ..,
                ] => {
                    let scope = match consumable {
                        "YES" => Some(Scope::Slot),
                        "JOB" => Some(Scope::Job),
                        "HOST" => Some(Scope::Host),
                        _ => None,
                    };
                    let complex = Complex {
                        is_size: kind == "MEMORY",
                        scope,
                        default: size(default).and_then(Bytes::nonzero),
                    };
                    self.by_name.insert(name.to_owned(), complex);
                    found = true;
                }
                ["pe_name", name] => {
                    self.fully_measured.insert(name.to_owned(), false);
                    (found, environment) = (true, Some(name));
                }
                ["allocation_rule", "$pe_slots"] | ["control_slaves", "TRUE"] => {
                    self.fully_measured.extend(environment.map(|name| (name.to_owned(), true)));
                }
                _ => {}
            }
        }
        found
    }
}
