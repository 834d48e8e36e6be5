//! What sacct, without `-P`, cuts off at a column's width.

use super::columns::{Column, SAVE_COMMAND};
use super::record::Row;
use crate::model::{Gap, text};
use crate::records::batch::Batch;

/// Every finding rests on these.
const NEEDED: [Column; 7] = [
    Column::User,
    Column::Start,
    Column::End,
    Column::Elapsed,
    Column::AllocCpus,
    Column::AllocTres,
    Column::TotalCpu,
];
/// Some rules can do without these.
const USEFUL: [(Column, Gap); 6] = [
    (Column::MaxRss, Gap::PeakCutOff),
    (Column::UsageTotal, Gap::UsageCutOff),
    (Column::UsageMax, Gap::UsageCutOff),
    (Column::ReqMem, Gap::MemoryCutOff),
    (Column::NodeList, Gap::NodesCutOff),
    (Column::Timelimit, Gap::LimitCutOff),
];

#[cold]
pub fn name_what_is_cut_off(row: &Row, batch: &mut Batch) {
    let is_cut_off = |column| row.whole_field(column).ends_with('+');
    for (_, gap) in USEFUL.into_iter().filter(|(column, _)| is_cut_off(*column)) {
        batch.note(gap);
    }

    let is_a_step = row.id().contains('.');
    let mut needed = NEEDED.into_iter().chain([row.id_column()]);
    if let Some(column) = needed.find(|column| is_cut_off(*column) && !is_a_step) {
        let (name, value) = (column.name(), text::brief(row.whole_field(column), 40));
        batch.refuse_file(row.text, format!(
            "sacct cut {name} off at its column's width (`{value}`). Save it again with -P:\n  {SAVE_COMMAND}"
        ));
    }
}
