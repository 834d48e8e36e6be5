//! Totals as tiles and as a table.

use serde_json::json;

use super::book::wording::Wording;
use super::document::Tile;
use super::document::table::{Cell, Table};
use crate::model::{Prices, Totals, Unit};

pub fn tiles(totals: &Totals, wording: &Wording) -> Vec<Tile> {
    let book = wording.book;
    let used = |label, part: Option<f64>, idle, unit| Tile {
        label: book.label(label),
        value: book.share_cell(part).text,
        detail: match part {
            Some(_) => book.say("tile.idle", json!({ "amount": book.quantity(idle, unit) })),
            None => book.label("unmeasured"),
        },
    };
    let mut tiles = vec![
        Tile {
            label: book.label("core-hours-held"),
            value: book.grammar.number(totals.core_hours),
            detail: book
                .say("tile.judged", json!({ "jobs": totals.jobs, "share": totals.judged_share() })),
        },
        used("cpu-used", totals.cpu_efficiency(), totals.idle_core_hours(), Unit::CoreHours),
        used("memory-used", totals.memory_efficiency(), totals.idle_gib_hours(), Unit::GibHours),
    ];
    if totals.gpu_hours > 0.0 {
        tiles.push(used(
            "gpu-used",
            totals.gpu_efficiency(),
            totals.idle_gpu_hours(),
            Unit::GpuHours,
        ));
    }
    if wording.prices.are_set() {
        tiles.push(Tile {
            label: book.label("held-and-unused"),
            value: wording.money(totals.unused_cost),
            detail: book.say("tile.of", json!({ "amount": wording.money(totals.cost) })),
        });
    }
    tiles
}

/// The most unused first, under a column of names, and with money if there are prices.
pub fn table(
    heading: &str,
    mut rows: Vec<(String, Totals)>,
    name_cell: impl Fn(&str) -> Cell,
    prices: &Prices,
) -> Table {
    prices.rank(&mut rows);
    let has_gpus = rows.iter().any(|(_, totals)| totals.gpu_held_hours > 0.0);

    let mut headings = vec![
        heading,
        ">Jobs",
        ">Core-hours",
        ">CPU used",
        ">Memory used",
        ">GPU used",
        ">Idle core-hours",
        ">Idle GiB-hours",
    ];
    headings.extend(has_gpus.then_some(">Idle GPU-hours"));
    if prices.are_set() {
        headings.push(">Unused cost");
    }

    let mut table = Table::new(&headings);
    for (name, totals) in rows {
        let mut cells = vec![
            name_cell(&name),
            Cell::amount(totals.jobs as f64),
            Cell::amount(totals.core_hours),
            Cell::share(totals.cpu_efficiency()),
            Cell::share(totals.memory_efficiency()),
            Cell::share(totals.gpu_efficiency()),
            Cell::amount(totals.idle_core_hours()),
            Cell::amount(totals.idle_gib_hours()),
        ];
        cells.extend(has_gpus.then(|| Cell::amount(totals.idle_gpu_hours())));
        if prices.are_set() {
            cells.push(Cell::figure(totals.unused_cost, prices.show(totals.unused_cost)));
        }
        // With no job on record, a zero would claim more than is known.
        if totals.jobs == 0 {
            cells[1..].fill(Cell::unknown());
        }
        table.add(cells);
    }
    table.sorted_by(if prices.are_set() { "Unused cost" } else { "Idle core-hours" })
}
