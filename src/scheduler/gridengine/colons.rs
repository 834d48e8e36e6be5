//! A line of the accounting file, as fields with colons between them.

use super::row::{Row, is_named, seconds};
use crate::input::cursor::{Cursor, Field, Separators};
use crate::model::{Job, Timestamp};
use crate::records::batch::Flaw;

/// SGE 6.0 has the fewest.
const FEWEST_FIELDS: usize = 43;
const STAMP_DIGITS: usize = 9;
const MOST_COLONS_IN_A_NAME: usize = 16;
const WHOLE_NUMBER: &str = "a whole number";

/// The first value of a row that makes no sense. It is reported only if the row is whole and wanted.
#[derive(Default)]
struct FirstFlaw(Option<Flaw>);

impl FirstFlaw {
    /// `value`, or else zero. It was read from `field`.
    #[inline(always)]
    fn check<T: Default>(
        &mut self,
        value: Option<T>,
        name: &str,
        field: Field,
        expected: &str,
    ) -> T {
        match value {
            Some(value) => value,
            None => {
                self.note(Flaw::value(name, field.text(), expected));
                T::default()
            }
        }
    }

    #[inline(always)]
    fn time(&mut self, name: &str, field: Field) -> Timestamp {
        seconds(self.check(field.whole(), name, field, WHOLE_NUMBER))
    }

    #[cold]
    fn note(&mut self, flaw: Flaw) {
        self.0.get_or_insert(flaw);
    }
}

#[inline(always)]
fn usage(field: Field) -> f64 {
    field.decimal().unwrap_or(-1.0)
}

/// Some sites' tools get colons into a job's name, which then ends before the job's number, its
/// account, its priority and three times.
#[cold]
fn colons_in_the_name(mut from_the_name: Cursor) -> usize {
    let is_a_time =
        |field: Field| field.whole().is_some_and(|time| time == 0 || time >= 100_000_000);
    let ends_here = |_| {
        let [_] = from_the_name.take();
        let [number, _, _, submit, start, end] = from_the_name.peek();
        number.whole().is_some()
            && submit.whole() > Some(0)
            && [submit, start, end].into_iter().all(is_a_time)
    };
    (0..=MOST_COLONS_IN_A_NAME).position(ends_here).unwrap_or(0)
}

/// Gives `job_name`, `job_number`, `account` and `submission_time`.
#[inline(always)]
fn take_from_the_name<'a>(cursor: &mut Cursor<'a, '_>, flaw: &mut FirstFlaw) -> [Field<'a>; 4] {
    let before = *cursor;
    let [name, number, account, _, submit] = cursor.take();
    if submit.bytes().len() >= STAMP_DIGITS && number.whole().is_some() {
        return [name, number, account, submit];
    }

    std::hint::cold_path();
    *cursor = before;
    let [mut name] = cursor.take();
    for _ in 0..colons_in_the_name(before) {
        let [more] = cursor.take();
        name = name.through(more);
    }
    let [number, account, _, submit] = cursor.take();
    flaw.check(number.whole(), "job_number", number, WHOLE_NUMBER);
    [name, number, account, submit]
}

/// Why no `pe_taskid` was found.
#[cold]
fn cut_short(line: &str, name: &str) -> Flaw {
    match 1 + line.matches(':').count() - name.matches(':').count() {
        count @ ..FEWEST_FIELDS => Flaw::malformed(format!(
            "it has {count} fields, and a Grid Engine row has {FEWEST_FIELDS} or more"
        )),
        _ => Flaw::malformed("no pe_taskid follows its category"),
    }
}

/// Gives `category`, `pe_taskid` and `maxvmem`. The first can hold colons, and ends where
/// `iow:pe_taskid:maxvmem` begins.
#[inline(always)]
fn take_category<'a>(cursor: &mut Cursor<'a, '_>) -> Option<[Field<'a>; 3]> {
    let [mut category] = cursor.take();
    let [mut iow, mut task, mut maxvmem] = cursor.take();
    while !maxvmem.is_missing() {
        let is_a_task =
            task.bytes() == b"NONE" || (task.bytes().contains(&b'.') && task.decimal().is_none());
        if is_a_task && iow.bytes().first().is_some_and(u8::is_ascii_digit) {
            return Some([category, task, maxvmem]);
        }
        (category, iow, task, [maxvmem]) = (category.through(iow), task, maxvmem, cursor.take());
    }
    None
}

/// Univa's `maxrss` and `wallclock`, from a cursor that stands after `maxvmem`.
#[inline(never)]
fn univa_usage(mut cursor: Cursor) -> (Option<f64>, f64) {
    let [_, _, _, _, maxrss] = cursor.take();
    let [_, _, _, _, wallclock] = cursor.take();
    ((!maxrss.is_missing()).then(|| usage(maxrss)), usage(wallclock))
}

/// The row and its job's name. `None` if `passes_over` says so of its end. A parallel task is never
/// passed over, as its job may end in a later week.
///
/// Fields are read as soon as they are found, which fills the wait for the next.
#[inline(always)]
pub fn parse<'a>(
    line: &'a str,
    colons: &Separators<'a>,
    unterminated: bool,
    mut passes_over: impl FnMut(Timestamp) -> bool,
) -> Result<Option<(Row<'a>, &'a str)>, Flaw> {
    let (mut cursor, mut flaw) = (colons.cursor(line), FirstFlaw::default());
    let [queue, host, group, owner] = cursor.take();
    let (queue, host, owner) = (queue.text(), host.text(), owner.text());

    let [name, number, account, submit] = take_from_the_name(&mut cursor, &mut flaw);
    let (name, number) = (name.text(), number.text());
    let account = if is_named(account.bytes()) { account } else { group };
    let submit = flaw.time("submission_time", submit);

    let [start, end, failed, exit_status, wall] = cursor.take();
    let (start, end) = (flaw.time("start_time", start), flaw.time("end_time", end));
    let failed = flaw.check(failed.small_whole(), "failed", failed, WHOLE_NUMBER);
    let exit_status = exit_status.small_whole().unwrap_or(1);
    let wall = flaw.check(wall.decimal(), "ru_wallclock", wall, "a length of time");

    let [user_cpu, system_cpu, process_kib] = cursor.take();
    let (process_cpu, process_rss) =
        (usage(user_cpu) + usage(system_cpu), usage(process_kib) * 1024.0);
    // The rest of rusage.
    let _: [[Field; 7]; 2] = [cursor.take(), cursor.take()];

    let [project, _, parallel_env, slots, task] = cursor.take();
    let account = if is_named(project.bytes()) { project } else { account }.text();
    let count = slots.whole().filter(|count| *count <= Job::MOST_CORES);
    let slots = flaw.check(count, "slots", slots, "a count") as u32;
    let (parallel_env, task, index) = (parallel_env.text(), task.text(), task.whole());

    let [cpu, _, _] = cursor.take();
    let cpu = usage(cpu);
    let Some([category, parallel_task, maxvmem]) = take_category(&mut cursor) else {
        return Err(cut_short(line, name));
    };
    if unterminated && cursor.peek::<2>()[1].is_missing() && !maxvmem.text().contains('.') {
        return Err(Flaw::malformed("it stops inside maxvmem"));
    }

    let parallel_task = if parallel_task.bytes() == b"NONE" { "" } else { parallel_task.text() };
    if parallel_task.is_empty() && passes_over(end) {
        return Ok(None);
    }
    if let FirstFlaw(Some(flaw)) = flaw {
        return Err(flaw);
    }

    let (maxrss, running) = if cursor.may_have(5) { univa_usage(cursor) } else { (None, 0.0) };
    let row = Row {
        queue,
        host,
        owner,
        number,
        task,
        index,
        account,
        parallel_env,
        parallel_task,
        category: category.text(),
        submit,
        start,
        end,
        failed,
        exit_status,
        slots,
        // Univa's own wallclock leaves out time suspended, but may be multiplied by the slots.
        wall: if running > 0.0 && running < wall { running } else { wall },
        cpu,
        process_cpu,
        process_rss,
        maxvmem: usage(maxvmem),
        maxrss,
    };
    Ok(Some((row, name)))
}
