//! A queue's limits, from `bqueues -l`: a row of names such as `RUNLIMIT`, and a row of values.

use crate::model::text::decimal;
use crate::model::{Inventory, Limits, Seconds};

/// LSF 9.1.3 renamed it.
const TASKS: [&str; 2] = ["PROCLIMIT", "TASKLIMIT"];

pub fn read(text: &str, inventory: &mut Inventory) {
    let mut queue = None;
    let mut is_default = false;
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    while let Some(line) = lines.next() {
        if let Some(name) = line.strip_prefix("QUEUE:") {
            (queue, is_default) = (Some(name.trim()), false);
            inventory.add_limits(queue, Limits::default());
        } else if line.starts_with("DEFAULT LIMITS") || line.starts_with("MAXIMUM LIMITS") {
            is_default = line.starts_with("DEFAULT");
        } else if queue.is_some() && is_a_row_of_names(line) {
            let values = lines.next().unwrap_or_default();
            inventory.add_limits(queue, limits(line, values, is_default));
        }
    }
}

fn is_a_row_of_names(line: &str) -> bool {
    line.contains("LIMIT") && line.split_ascii_whitespace().all(|name| name.ends_with("LIMIT"))
}

fn limits(names: &str, values: &str, is_default: bool) -> Limits {
    let under = |name| numbers_under(name, names, values);
    let minutes = under("RUNLIMIT").first().copied();
    let time = minutes.and_then(|it| Seconds::checked(it * 60.0)).filter(|limit| limit.0 > 0);
    // It is the most; the least and the most; or those around a default.
    let tasks = Vec::from_iter(TASKS.into_iter().flat_map(under).map(|count| count as u32));
    Limits {
        default_time_limit: if is_default { time } else { None },
        longest_time_limit: if is_default { None } else { time },
        fewest_cores: if tasks.len() > 1 { tasks.first().copied() } else { None },
        most_cores: tasks.last().copied(),
        ..Limits::default()
    }
}

/// Each limit has one number and its unit, such as `720.0 min of host`, but that on tasks has up to three.
fn numbers_under(name: &str, names: &str, values: &str) -> Vec<f64> {
    let names = Vec::from_iter(names.split_ascii_whitespace());
    let mut numbers =
        Vec::from_iter(values.split_ascii_whitespace().filter_map(decimal)).into_iter();
    let Some(spare) = numbers.len().checked_sub(names.len()) else { return Vec::new() };
    for each in names {
        let own =
            numbers.by_ref().take(if TASKS.contains(&each) { 1 + spare } else { 1 }).collect();
        if each == name {
            return own;
        }
    }
    Vec::new()
}

#[test]
fn limits_are_read_however_the_columns_are_spaced() {
    let text = "QUEUE: long\nMAXIMUM LIMITS:\n CPULIMIT              RUNLIMIT\n 20.0 min of h1        720.0 min of h1\n\
        \n FILELIMIT  PROCLIMIT  MEMLIMIT\n 9000 K     4 8 64     500 M\n";
    let squeezed = Vec::from_iter(text.split(' ').filter(|word| !word.is_empty())).join(" ");
    for text in [text.to_owned(), squeezed, text.replace('\n', "\n\n  ")] {
        let mut inventory = Inventory::default();
        read(&text, &mut inventory);
        let Limits { longest_time_limit, fewest_cores, most_cores, .. } = inventory.limits("long");
        assert_eq!(
            (longest_time_limit, fewest_cores, most_cores),
            (Some(Seconds(43_200)), Some(4), Some(64))
        );
    }
}
