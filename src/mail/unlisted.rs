//! People whom the file of addresses has lost, as when an export was cut short. An address made of
//! their login could be someone else's.

use std::collections::BTreeMap;

use anyhow::Result;

use super::address_list::Rows;
use crate::store::Store;

/// Where so many people outside the file were written to at their login, that was the site's `domain`.
const FEWEST_AT_A_FORMER_DOMAIN: usize = 10;

/// The last address of each person who is not in `file`, where it is none that `domain` made.
pub fn last_addresses(
    store: &Store,
    file: &Rows,
    domain: &str,
) -> Result<BTreeMap<String, String>> {
    let mut reached = store.addresses_reached()?;
    reached.retain(|(user, _)| !file.contains_key(user));

    let mut people_at = BTreeMap::<_, usize>::new();
    for domain in reached.iter().filter_map(|(user, address)| domain_after(user, address)) {
        *people_at.entry(domain).or_default() += 1;
    }
    let is_the_sites = |other: &str| {
        other.eq_ignore_ascii_case(domain)
            || people_at.get(other).is_some_and(|people| *people >= FEWEST_AT_A_FORMER_DOMAIN)
    };

    // An administrator may well take out an address that no longer works.
    let dead = store.dead_addresses()?;
    let mut last = BTreeMap::from_iter(reached.iter().cloned());
    last.retain(|user, address| {
        !dead.contains(address) && !domain_after(user, address).is_some_and(is_the_sites)
    });
    Ok(last)
}

/// `None` unless the address starts with the login.
fn domain_after<'a>(user: &str, address: &'a str) -> Option<&'a str> {
    let (name, domain) = address.rsplit_once('@')?;
    name.eq_ignore_ascii_case(user).then_some(domain)
}
