//! What real sites do that made-up ones do not: file cache in peaks, limits of every kind, and records that mislead.

mod gpu_prolog;
mod gpu_sources;
mod misleading;
mod openpbs;
mod other_limits;
mod pbs_host;
mod peaks;
mod qos;

use crate::support::{Site, data};

/// A site with a lab's records and listings, whose runs last a minute or two.
fn lab(folder: &str, records: &str, listings: &[&str], more: &str) -> Site {
    let site = Site::new(&format!(
        "min_runtime = \"1s\"\n[[cluster]]\nname = \"lab\"\nfiles = [\"{}\"]\nnodes = \"listings\"\n{more}",
        data(&format!("{folder}/{records}"))
    ));
    let read = |name| std::fs::read_to_string(data(&format!("{folder}/{name}"))).unwrap();
    site.write("listings", listings.iter().map(read).collect::<String>());
    site
}

/// What `job` gives to paste, joined by `; `.
fn lines(site: &Site, id: &str) -> String {
    let shown = site.run(&format!("job {id}")).exits(0).out;
    let lines = shown.lines().filter_map(|line| line.strip_prefix("    "));
    Vec::from_iter(lines.filter(|line| line.starts_with(['#', '-']))).join("; ")
}
