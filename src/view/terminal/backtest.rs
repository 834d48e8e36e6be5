//! `backtest`.

use super::Printout;
use crate::analysis::backtest::Backtest;
use crate::model::text::{amount, count};
use crate::view::table::Table;
use crate::view::words::or_dash;

pub fn printout(backtest: &Backtest) -> Printout {
    let mut out = Printout::default();
    out.title(format!("{} with a memory request and a peak", count(backtest.jobs, "job")));
    let left_out = count(backtest.over_own_request, "job");
    out.say(format!("Left out: {left_out} that used more than they asked for."));

    let mut table =
        Table::new(&["ADVICE", "PART OF LOG", ">JOBS ADVISED", ">WOULD EXCEED", ">WASTE FREED"]);
    for score in backtest.scores() {
        table.add([
            score.advice.into(),
            score.part.into(),
            amount(score.jobs_advised as f64),
            percent(score.exceed_share, 2),
            percent(score.freed_share, 1),
        ]);
    }
    out.blank();
    out.table(table);

    out.blank();
    out.say(
        "Each week's jobs are held against advice from earlier weeks only. Waste freed is a share \
         of all wasted GiB-hours, and counts only jobs that would have survived. The last two \
         methods are for comparison.",
    );
    if backtest.comparison_cut_short {
        out.say("The log has too many families to keep for those two, so they saw only its start.");
    }
    out
}

fn percent(part: Option<f64>, places: usize) -> String {
    // Adding 0 turns the -0 of an empty sum into 0.
    or_dash(part.map(|part| format!("{:.places$}%", part * 100.0 + 0.0)))
}
