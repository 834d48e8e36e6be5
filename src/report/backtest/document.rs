//! `backtest`.

use super::replay::Backtest;
use crate::model::text::{amount, count};
use crate::report::document::Document;
use crate::report::document::table::Table;
use crate::report::words::or_dash;

pub fn printout(backtest: &Backtest) -> Document {
    let mut out = Document::default();
    out.title(count(backtest.jobs, "job"));
    let left_out = count(backtest.over_own_request, "job");
    out.say(format!("Left out: {left_out} that used more memory than they asked for."));

    let mut table =
        Table::new(&["ADVICE", "PART OF LOG", ">JOBS ADVISED", ">WOULD EXCEED", ">WASTE FREED"]);
    for score in backtest.scores() {
        table.add([
            score.advice.into(),
            score.part.into(),
            amount(score.jobs_advised as f64),
            percent(score.exceed_share(), 2),
            percent(score.freed_share(), 1),
        ]);
    }
    out.blank();
    out.table(table);

    out.blank();
    out.say(
        "Each job is held against the answer that stood at the last 06:00 before its submission. \
         The first two kinds of advice are for memory: a job that exceeds it would have been killed, \
         and frees nothing. One that exceeds its cores would have been slowed.",
    );
    out
}

fn percent(part: Option<f64>, places: usize) -> String {
    // Adding 0 turns the -0 of an empty sum into 0.
    or_dash(part.map(|part| format!("{:.places$}%", part * 100.0 + 0.0)))
}
