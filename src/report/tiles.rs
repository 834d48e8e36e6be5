//! Totals as tiles and as a table.

use super::document::Tile;
use super::document::table::{Cell, Table};
use crate::model::text::{amount, count, share};
use crate::model::{Prices, Totals};

pub fn tiles(totals: &Totals, prices: &Prices) -> Vec<Tile> {
    let held = Tile {
        label: "Core-hours held".into(),
        value: amount(totals.core_hours),
        detail: format!("{}; {} judged", count(totals.jobs, "job"), share(totals.judged_share())),
    };
    let mut tiles = vec![
        held,
        used("CPU used", totals.cpu_efficiency(), totals.idle_core_hours(), "core-hours"),
        used("Memory used", totals.memory_efficiency(), totals.idle_gib_hours(), "GiB-hours"),
    ];

    if totals.gpu_hours > 0.0 {
        tiles.push(used("GPU used", totals.gpu_efficiency(), totals.idle_gpu_hours(), "GPU-hours"));
    }
    if prices.are_set() {
        tiles.push(Tile {
            label: "Held and unused".into(),
            value: prices.show(totals.unused_cost),
            detail: format!("of {}", prices.show(totals.cost)),
        });
    }
    tiles
}

fn used(label: &'static str, part: Option<f64>, idle: f64, unit: &str) -> Tile {
    let detail = part.map_or("not measured".into(), |_| format!("{} {unit} idle", amount(idle)));
    Tile { label: label.into(), value: share(part), detail }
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
