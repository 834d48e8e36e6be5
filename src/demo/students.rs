//! The people in the demo's trial. Each runs a serial program on many cores for a few weeks, most of all
//! in the first. Three in four put that right once they are written to.

use std::collections::BTreeSet;

pub const ACCOUNT: &str = "students";
/// Nobody else is first flagged in these weeks.
const ARRIVALS: [i32; 6] = [1, 2, 4, 5, 6, 7];
const AT_A_TIME: u32 = 6;
const WEEKS_AT_WORK: i32 = 5;

pub fn arrive_in(week: i32) -> bool {
    ARRIVALS.contains(&week)
}

/// Each one's login, with how many jobs they run and on how many cores.
pub fn at_work(week: i32, written_to: &BTreeSet<String>) -> Vec<(String, u32, u32)> {
    let arrivals = ARRIVALS.into_iter().flat_map(|arrival| (0..AT_A_TIME).map(move |_| arrival));

    let mut all = Vec::new();
    for (arrival, number) in arrivals.zip(1u32..) {
        let user = format!("student{number:02}");
        let mut random = fastrand::Rng::with_seed((number * 100 + week.unsigned_abs()).into());
        let jobs = if week == arrival { random.u32(8..14) } else { random.u32(2..11) };
        let has_mended = written_to.contains(&user) && !number.is_multiple_of(4);
        if (arrival..arrival + WEEKS_AT_WORK).contains(&week) {
            all.push((user, jobs, if has_mended { 1 } else { 16 }));
        }
    }
    all
}
