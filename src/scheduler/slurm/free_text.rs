//! Which of several neighbouring columns of free text a stray delimiter belongs to.

use super::columns::{Column, Layout, Shape};
use super::submit_line::command_of;
use crate::input::fields::Fields;

/// Moves spare fields to `SubmitLine` where it, and not a column beside it, held the delimiter.
/// `widths` has the number of fields of each column.
pub fn share_out(layout: &Layout, fields: &Fields, widths: &mut [usize]) {
    let line = layout.position(Column::SubmitLine);
    if line >= widths.len() {
        return;
    }
    let is_free = |shape: &&Shape| shape.is_free();
    let first = line - layout.shapes[..line].iter().rev().take_while(is_free).count();
    let end = line + layout.shapes[line..].iter().take_while(is_free).count();
    let spare = widths[first..end].iter().sum::<usize>() - (end - first);

    let earliest = widths[..first].iter().sum::<usize>() + line - first;
    let most_before = if first < line { spare } else { 0 };
    let is_the_command = |more: &usize| command_of(fields.get(earliest + more)).is_some();
    let Some(before) = (0..=most_before).find(is_the_command) else { return };
    let (start, spare) = (earliest + before, spare - before);

    let name = layout.position(Column::JobName);
    let in_name = match (line + 1..end).contains(&name) {
        true => spare_fields_of_name(fields, start, start + spare + name - line, spare),
        false => 0,
    };
    widths[first..end].fill(1);
    widths[line] += spare - in_name;
    if in_name > 0 {
        widths[name] += in_name;
    }
    if before > 0 {
        widths[if (first..line).contains(&name) { name } else { line - 1 }] += before;
    }
}

/// The command starts at field `start`, and the name ends with field `last`.
fn spare_fields_of_name(fields: &Fields, start: usize, last: usize, spare: usize) -> usize {
    // A name that was typed on the command line stands there too.
    let is_in_the_command = |taken: &usize| {
        fields.span(start, start + spare - taken).contains(fields.span(last - taken, last))
    };
    let command = fields.get(start);
    let runs_a_script = command_of(command) == Some("sbatch") && !command.contains(" --wrap");
    let otherwise = if runs_a_script && !command.ends_with(' ') { spare } else { 0 };
    (1..=spare).rev().find(is_in_the_command).unwrap_or(otherwise)
}
