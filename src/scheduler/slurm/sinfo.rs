//! Node listings from `sinfo`, in whatever format it was given.

use super::gres::Gpus;
use super::nodes::{node, threads};
use super::values::count;
use crate::input::fields::place;
use crate::model::{Bytes, Inventory, NodeSize, hostlist};

/// Without a header, the others could be part of a value.
const PLAIN_SEPARATORS: [char; 3] = ['|', '\t', ';'];
/// No node has this many CPUs, or this few MiB.
const LEAST_MEMORY: u32 = 2048;

/// The cells of one row that give a size.
struct Row<'a> {
    hosts: &'a str,
    cpus: &'a str,
    layout: &'a str,
    memory: &'a str,
    gres: &'a str,
}

struct Header {
    separator: Option<char>,
    names: Vec<String>,
}

pub fn read(text: &str, inventory: &mut Inventory) {
    let mut header = None;
    for line in text.lines() {
        if let Some(found) = Header::of(line) {
            // A saved sacct listing has a NodeList column too.
            if found.names.iter().any(|name| name.starts_with("JOBID")) {
                return;
            }
            header = Some(found);
            continue;
        }

        let row = match &header {
            Some(header) => Some(header.row(line)),
            None => {
                by_shape(&cells(line, PLAIN_SEPARATORS.into_iter().find(|c| line.contains(*c))))
            }
        };
        if let Some((hosts, size)) = row.and_then(|row| Some((row.hosts, row.size()?))) {
            let _ = hostlist::each(hosts, |host| inventory.add(host, size.clone()));
        }
    }
}

fn is_hosts(name: &str) -> bool {
    ["NODELIST", "HOSTNAMES"].iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// Split outside brackets and quotes, where host lists and socket lists have commas of their own.
fn cells(line: &str, separator: Option<char>) -> Vec<&str> {
    let Some(separator) = separator else { return line.split_ascii_whitespace().collect() };
    let (mut depth, mut is_quoted) = (0i32, false);
    let parts = |c: char| {
        depth += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
        is_quoted ^= c == '"';
        c == separator && depth <= 0 && !is_quoted
    };
    line.split(parts).map(|cell| cell.trim_matches([' ', '"'])).collect()
}

impl Header {
    fn of(line: &str) -> Option<Self> {
        let others = line.chars().filter(|c| c.is_ascii_punctuation() && !"\"()_:".contains(*c));
        let separators = PLAIN_SEPARATORS.into_iter().chain(others.take(8)).map(Some).chain([None]);
        separators.into_iter().find_map(|separator| {
            let names = cells(line, separator);
            let names =
                (names.len() > 1 && names.iter().any(|name| is_hosts(name))).then_some(names)?;
            Some(Self {
                separator,
                names: names.iter().map(|name| name.to_ascii_uppercase()).collect(),
            })
        })
    }

    fn row<'a>(&self, line: &'a str) -> Row<'a> {
        let mut all = cells(line, self.separator);
        // `0/64/0/64` and a list of resources may hold the separator themselves.
        let widest = self.place("CPUS(A/I/O/T)").filter(|_| self.separator == Some('/'));
        if let Some((at, spare @ 1..)) =
            widest.or(self.place("GRES")).zip(all.len().checked_sub(self.names.len()))
        {
            all[at] = &line[place(line, all[at]).start..place(line, all[at + spare]).end];
            all.drain(at + 1..=at + spare);
        }

        let named = |name| self.place(name).and_then(|at| all.get(at).copied());
        let [layout, memory, gres] =
            ["S:C:T", "MEMORY", "GRES"].map(|name| named(name).unwrap_or(""));
        Row {
            hosts: named("NODELIST").or(named("HOSTNAMES")).unwrap_or(""),
            cpus: named("CPUS").or(named("CPUS(A/I/O/T)")).unwrap_or(""),
            layout,
            memory,
            gres,
        }
    }

    fn place(&self, wanted: &str) -> Option<usize> {
        self.names.iter().position(|name| name == wanted)
    }
}

impl Row<'_> {
    /// `64+` stands for nodes of different sizes, and is only the smallest. It reads as no number.
    fn size(&self) -> Option<NodeSize> {
        // The states of CPUs are summed over a row's nodes.
        let nodes =
            if self.cpus.contains('/') { hostlist::count(self.hosts).ok()? as u32 } else { 1 };
        let cpus = count(self.cpus.rsplit('/').next()?)?.checked_div(nodes)?;
        if nodes > 1 && self.memory.ends_with('+') {
            return None;
        }
        let mut layout = self.layout.split(':').map(count);
        let threads = threads(Some(cpus), std::array::from_fn(|_| layout.next().flatten()));
        Some(node(cpus, threads, memory(self.memory), &Gpus::from_gres(self.gres)))
    }
}

/// In whole MiB, which a spreadsheet may have set off in thousands.
fn memory(cell: &str) -> Option<Bytes> {
    let groups: Vec<_> = cell.split([',', '.', ' ', '\u{a0}', '\'']).collect();
    let is_grouped = groups.iter().skip(1).all(|group| group.len() == 3);
    Bytes::parse(&if is_grouped { groups.concat() } else { cell.to_owned() }, Bytes::MIB)
}

/// Without a header, CPUs are known by `alloc/idle/other/total` or by standing before `S:C:T`. Memory
/// is the one large number: with two, either could be the disk.
fn by_shape<'a>(cells: &[&'a str]) -> Option<Row<'a>> {
    let numbers_between = |cell: &str, separator, wanted| {
        cell.split(separator).count() == wanted && cell.split(separator).all(|n| count(n).is_some())
    };
    let is_a_layout = |cell: &&str| numbers_between(cell, ':', 3) && !is_a_time_of_day(cell);
    let layout = cells.iter().position(is_a_layout);
    let states = cells.iter().find(|cell| numbers_between(cell, '/', 4));
    let cpus = states.or_else(|| cells.get(layout?.checked_sub(1)?))?;

    let is_large =
        |cell: &&&str| cell.trim_end_matches('+').parse().is_ok_and(|n: u32| n > LEAST_MEMORY);
    let memory = match cells.iter().filter(is_large).collect::<Vec<_>>()[..] {
        [only] => only,
        _ => "",
    };
    let hosts = cells.first().filter(|name| name.starts_with(|c: char| c.is_ascii_alphabetic()))?;
    let gres = cells.iter().find(|cell| cell.starts_with("gpu:")).copied().unwrap_or("");
    let layout = layout.map_or("", |at| cells[at]);
    (cells.len() < 12).then_some(Row { hosts, cpus, layout, memory, gres })
}

/// A core has fewer than ten threads, and a clock gives its seconds two digits.
fn is_a_time_of_day(cell: &str) -> bool {
    cell.rsplit(':').next().is_some_and(|last| last.len() > 1)
}
