//! What sacct makes of a name in `-o`, beyond those of the columns that we read.

/// Columns that we do not read, and whose names are near to some that we do.
const LOOKALIKES: [&str; 7] =
    ["ReqGRES", "TRESUsageInMin", "Time", "QOSRAW", "QOSREQ", "ReqCPUFreq", "ConsumedEnergy"];

/// Where a column is not 10 wide.
const WIDTHS: [(usize, &str); 8] = [
    (6, "UID GID"),
    (8, "NNodes NTasks ExitCode ReqCPUS ReqNodes"),
    (9, "User Group"),
    (12, "JobID JobIDRaw"),
    (14, "Comment AdminComment TRESUsageInTot TRESUsageInMax TRESUsageInAve TRESUsageOutTot"),
    (15, "NodeList"),
    (19, "Submit Eligible Start End"),
    (20, "SubmitLine WorkDir"),
];

pub fn is_one_of(name: &str, names: &str) -> bool {
    names.split_ascii_whitespace().any(|known| known.eq_ignore_ascii_case(name))
}

/// Whether `name`, which is no column of ours, looks like a slip for `known` or its first part.
pub fn is_a_slip_for(name: &str, known: &str) -> bool {
    let (name, known) = (name.to_ascii_lowercase(), known.to_ascii_lowercase());
    let most_slips = if known.len() > 7 { 2 } else { 1 };
    let is_near = strsim::osa_distance(&name, &known) <= most_slips || known.starts_with(&name);
    is_near && name.len() >= 3 && !LOOKALIKES.iter().any(|other| other.eq_ignore_ascii_case(&name))
}

/// Where each column starts, if `line` is padded as sacct pads these, each with or without its `%20`.
pub fn starts_in(line: &str, names: &[String]) -> Option<Vec<usize>> {
    let (mut starts, mut at) = (Vec::new(), 0);
    for name in names {
        starts.push(at);
        at += width(name.trim())? + 1;
    }
    let is_a_gap = |start: &usize| line.as_bytes().get(start - 1).is_none_or(|byte| *byte == b' ');
    let reaches_the_last = line.len() > starts[starts.len().checked_sub(2)?];
    (starts[1..].iter().all(is_a_gap) && reaches_the_last && line.trim_end().len() < at)
        .then_some(starts)
}

fn width(name: &str) -> Option<usize> {
    match name.split_once('%') {
        Some((_, width)) => Some(width.parse::<i16>().ok()?.unsigned_abs().into()),
        None => {
            Some(WIDTHS.iter().find(|(_, names)| is_one_of(name, names)).map_or(10, |own| own.0))
        }
    }
}
