//! Finds sacct's records among its lines, when free text holds delimiters and newlines.

use super::columns::{self, Column, Layout, Separator, Shape};
use super::record::Row;
use super::{free_text, values};
use crate::input::blocks::LONGEST_RECORD;
use crate::input::fields::{Fields, is_blank, take_line, unquote};
use crate::records::batch::{Batch, Flaw, too_long};

/// The most text that one record is put together from. `--wrap` can hold a whole script, and this
/// is twice what Linux lets one argument be.
const LONGEST_BROKEN_RECORD: usize = 256 << 10;
/// The most lines that are tried as the end of one record.
const MOST_ENDINGS: usize = 200;
/// The most delimiters that a record's free text may hold.
const MOST_EXTRA_FIELDS: usize = 512;

const ENDLESS: &str = "its free text has too many lines or delimiters to tell where it ends";

/// Its text, and whether it can be read.
type Record<'a> = (&'a str, Result<(), Flaw>);

fn fits(shape: Shape, field: &str) -> bool {
    let field = unquote(field.trim());
    match shape {
        Shape::Name | Shape::FreeText => true,
        _ if field.contains('\n') => false,
        Shape::Id => values::is_id(field),
        Shape::State => values::state(field).is_some(),
        Shape::Time | Shape::Clock | Shape::Amount if values::is_unset(field) => true,
        Shape::Time | Shape::Clock | Shape::Amount
            if !field.starts_with(|c: char| c.is_ascii_digit()) =>
        {
            false
        }
        Shape::Time => field.len() >= 9 && (field.contains(['T', ' ']) || !field.contains(':')),
        Shape::Clock => field.contains(':') && !field.contains('T'),
        Shape::Amount => !field.contains(':'),
        Shape::Empty => field.is_empty(),
        Shape::Other => true,
    }
}

/// How many fields each column takes, such that every typed column gets a value of its type.
/// Spare fields go to the job name if `name_first`, else to the other free text.
fn align(shapes: &[Shape], fields: &Fields, name_first: bool) -> Option<Vec<usize>> {
    let extra = fields.count().checked_sub(shapes.len()).filter(|n| *n <= MOST_EXTRA_FIELDS)?;
    // can_finish[column][taken]: the columns from there on fit, with `taken` spare fields used.
    let mut can_finish = vec![vec![false; extra + 1]; shapes.len() + 1];
    can_finish[shapes.len()][extra] = true;
    for (column, &shape) in shapes.iter().enumerate().rev() {
        let mut any_later = false;
        for taken in (0..=extra).rev() {
            let next = can_finish[column + 1][taken];
            any_later |= next;
            can_finish[column][taken] = match shape {
                Shape::Name | Shape::FreeText => any_later,
                _ => next && fits(shape, fields.get(column + taken)),
            };
        }
    }
    can_finish[0][0].then_some(())?;
    let mut taken = 0;
    let widths = shapes.iter().enumerate().map(|(column, &shape)| {
        let mut choices = (taken..=extra).filter(|after| can_finish[column + 1][*after]);
        let greedy = if name_first { shape == Shape::Name } else { shape == Shape::FreeText };
        let after = if greedy { choices.next_back() } else { choices.next() }?;
        Some(1 + after - std::mem::replace(&mut taken, after))
    });
    widths.collect()
}

/// Splits `text` into the layout's columns. Returns whether it is one whole row.
#[inline]
pub fn split<'a>(layout: &Layout, text: &'a str, fields: &mut Fields<'a>) -> bool {
    match &layout.separator {
        Separator::Fixed(starts) => fields.split_fixed(text, starts),
        Separator::Delimiter(delimiter) if layout.quoted => fields.split_quoted(text, delimiter),
        Separator::Delimiter(delimiter) => fields.split(text, delimiter),
    }
    if fields.count() != layout.shapes.len() && !regroup(layout, fields) {
        return false;
    }
    values::is_id(Row { layout, fields: fields.as_split(), text }.id())
}

/// Whether it is a row, or what is left of one.
fn starts_a_row<'a>(layout: &Layout, line: &'a str, fields: &mut Fields<'a>) -> bool {
    split(layout, line, fields)
        || (fields.count() > 2
            && values::is_id(Row { layout, fields: fields.as_split(), text: line }.id()))
}

#[cold]
fn regroup(layout: &Layout, fields: &mut Fields) -> bool {
    let Some(mut widths) = align(&layout.shapes, fields, true) else { return false };
    // If the spare fields could lie either side of User, the row might be anyone's.
    let user = |widths: &[usize]| {
        widths.get(..layout.position(Column::User)).map(|before| fields.get(before.iter().sum()))
    };
    if align(&layout.shapes, fields, false).is_some_and(|other| user(&other) != user(&widths)) {
        return false;
    }
    free_text::share_out(layout, fields, &mut widths);
    fields.regroup(&widths);
    true
}

pub struct Rows<'a> {
    layout: &'a Layout,
    text: &'a str,
    rest: &'a str,
    /// Those of the record that was returned last.
    pub fields: Fields<'a>,
    /// The next line, split ahead to see whether it goes on with this record.
    ahead: Fields<'a>,
    /// That line, the text after it, and whether it is a row.
    looked_ahead: Option<(&'a str, &'a str, bool)>,
    /// Whether the last job's name had a newline, which its steps then inherit.
    multiline_name: bool,
}

impl<'a> Rows<'a> {
    pub fn new(layout: &'a Layout, text: &'a str) -> Self {
        let (fields, ahead) = Default::default();
        Self { layout, text, rest: text, fields, ahead, looked_ahead: None, multiline_name: false }
    }

    fn is_filler(&self, line: &str) -> bool {
        is_blank(line) || self.layout.header.iter().any(|header| header == line)
    }

    /// From the start of `first` to the end of `last`.
    fn join(&self, first: &str, last: &str) -> &'a str {
        let offset = |part: &str| part.as_ptr().addr() - self.text.as_ptr().addr();
        &self.text[offset(first)..offset(last) + last.len()]
    }

    /// Takes a line and splits it. Says whether it is a row.
    #[inline(always)]
    fn next_line(&mut self) -> (&'a str, bool) {
        if let Some((line, rest, is_row)) = self.looked_ahead.take() {
            std::mem::swap(&mut self.fields, &mut self.ahead);
            self.rest = rest;
            return (line, is_row);
        }
        let line = take_line(&mut self.rest);
        (line, line.len() <= LONGEST_RECORD && split(self.layout, line, &mut self.fields))
    }

    /// If it has no flaw, `self.fields` now holds its columns.
    pub fn next_record(&mut self, batch: &mut Batch) -> Option<Record<'a>> {
        while !self.rest.is_empty() {
            let (line, is_row) = self.next_line();
            if line.len() > LONGEST_RECORD {
                return Some((line, Err(too_long())));
            }
            if is_row {
                return Some(self.with_rest_of_last_column(line));
            }
            if self.is_filler(line) {
                continue;
            }
            let found = self.fields.count();
            if self.breaks_off_in_free_text() {
                if let Some(record) = self.with_following_lines(line) {
                    return Some(self.with_rest_of_last_column(record));
                }
                if let Some(record) = self.with_stray_lines(line) {
                    return Some((record, Err(Flaw::malformed(ENDLESS))));
                }
            }
            if columns::header(line).is_some() {
                let cause = "a different header starts here; put each listing in a file of its own";
                batch.refuse_file(line, cause.into());
            }
            let expected = self.layout.shapes.len();
            return Some((
                line,
                Err(Flaw::malformed(match found == expected {
                    true => "it has no job id where the JobID column is".into(),
                    false => format!("it has {found} fields where the columns call for {expected}"),
                })),
            ));
        }
        None
    }

    /// Whether the line in `self.fields` starts as a row does, and ends in or after free text.
    #[cold]
    fn breaks_off_in_free_text(&self) -> bool {
        let shapes = &self.layout.shapes;
        let reached = shapes.get(..self.fields.count()).unwrap_or(shapes);
        let starts_well =
            |free: usize| (0..free).all(|column| fits(reached[column], self.fields.get(column)));
        // A row that is whole, only ambiguous, must not swallow the next.
        reached.iter().position(|shape| shape.is_free()).is_some_and(starts_well)
            && align(shapes, &self.fields, true).is_none()
    }

    /// Completes a row that a newline broke in the middle. Whole rows on the way may be text in a
    /// name, so only a line that is no row can end it.
    #[cold]
    fn with_following_lines(&mut self, first: &'a str) -> Option<&'a str> {
        let (mut rest, mut tried, mut rows) = (self.rest, 0, 0);
        while !rest.is_empty() && tried.max(rows) < MOST_ENDINGS {
            let line = take_line(&mut rest);
            let record =
                Some(self.join(first, line)).filter(|it| it.len() < LONGEST_BROKEN_RECORD)?;
            if split(self.layout, line, &mut self.ahead) {
                rows += 1;
            } else if self.ahead.count() > 1 || self.layout.quoted {
                tried += 1;
                if split(self.layout, record, &mut self.fields)
                    && align(&self.layout.shapes, &self.fields, true).is_some()
                {
                    self.rest = rest;
                    return Some(record);
                }
            }
        }
        None
    }

    /// Takes the lines up to the next that has an id where a row does, as they are more of one job's text.
    #[cold]
    fn with_stray_lines(&mut self, first: &'a str) -> Option<&'a str> {
        let (mut rest, mut record) = (self.rest, None);
        while !rest.is_empty() {
            let line = take_line(&mut rest);
            let is_too_far = self.join(first, line).len() >= LONGEST_BROKEN_RECORD;
            if is_too_far
                || starts_a_row(self.layout, line, &mut self.ahead)
                || columns::header(line).is_some()
            {
                break;
            }
            if !is_blank(line) {
                (record, self.rest) = (Some(self.join(first, line)), rest);
            }
        }
        record
    }

    /// Where free text is the last column, lines that are no rows may be the rest of it. They are,
    /// if this job's own step comes next or they could not be taken for a damaged row.
    #[inline]
    fn with_rest_of_last_column(&mut self, line: &'a str) -> Record<'a> {
        let mut rest = self.rest;
        if rest.is_empty() || !self.layout.shapes.last().is_some_and(|shape| shape.is_free()) {
            return (line, Ok(()));
        }
        let next = take_line(&mut rest);
        let is_row = next.len() <= LONGEST_RECORD && split(self.layout, next, &mut self.ahead);
        self.looked_ahead = Some((next, rest, is_row));
        if is_row { (line, Ok(())) } else { self.take_fragments(line) }
    }

    #[cold]
    fn take_fragments(&mut self, line: &'a str) -> Record<'a> {
        let layout = self.layout;
        let id = Row { layout, fields: self.fields.as_split(), text: line }.id();
        let (job, step) = id.split_once('.').unwrap_or((id, ""));
        // A step has a command line of its own. A delimiter in a script can make its first line pass
        // for the rest of the row.
        let ends_in_a_name =
            layout.shapes.last() == Some(&Shape::Name) && !line.contains(" --wrap");
        let may_be_name = (self.multiline_name || !ends_in_a_name)
            && step.starts_with(|c: char| c.is_ascii_digit());
        if !step.is_empty() && !may_be_name {
            return (line, Ok(()));
        }
        let (mut rest, mut taken, mut scratch) = (self.rest, None, Fields::default());
        let (mut plain, mut own_step_follows) = (true, false);
        let most_lines = if ends_in_a_name { MOST_ENDINGS } else { usize::MAX };
        for _ in 0..most_lines {
            if rest.is_empty() {
                break;
            }
            let next = take_line(&mut rest);
            if self.join(line, next).len() > LONGEST_BROKEN_RECORD {
                break;
            }
            if split(layout, next, &mut scratch) {
                let next_id = Row { layout, fields: scratch.as_split(), text: next }.id();
                own_step_follows = next_id.split_once('.').is_some_and(|(owner, _)| owner == job);
                break;
            }
            if !self.is_filler(next) {
                // A damaged step of this job is not part of its name.
                if next.starts_with(job) && next[job.len()..].starts_with('.') {
                    break;
                }
                let is_only_text = scratch.count() == 1
                    || !(ends_in_a_name || starts_a_row(layout, next, &mut scratch));
                plain &= is_only_text && (!rest.is_empty() || self.text.ends_with('\n'));
                taken = Some((next, rest));
            }
        }
        let Some((last, rest)) = taken.filter(|_| own_step_follows || plain) else {
            return (line, Ok(()));
        };
        let record = self.join(line, last);
        let is_read = split(layout, record, &mut scratch);
        if !is_read && ends_in_a_name {
            return (line, Ok(()));
        }
        (self.fields, self.rest, self.looked_ahead) = (scratch, rest, None);
        self.multiline_name = true;
        (record, if is_read { Ok(()) } else { Err(Flaw::malformed(ENDLESS)) })
    }
}
