//! Saved sacct output with unusual columns, times and states.

use crate::support::*;

fn saved(log: &str) -> Site {
    let site = Site::new("");
    site.write("log", log);
    site
}

fn jobs(log: &str, fields: &[&str]) -> Vec<String> {
    pick(&saved(log).json("jobs log"), fields)
}

#[test]
fn each_format_of_time_gives_the_same_moment() {
    // date -ud '2025-03-09 23:30' +%s
    for end in [
        "2025-03-09T23:30:00",
        "1741563000",
        "1741563000.0",
        "20250309233000",
        "2025-03-10T00:30:00+0100",
        "2025-03-09 18:30:00-05:00",
        "2025-03-09T23:30:00Z",
    ] {
        assert_eq!(
            jobs(&format!("JobID|End|Elapsed\n1|{end}|01:00:00\n"), &["end"]),
            ["1741563000"],
            "{end}"
        );
    }
    saved("JobID|End|Elapsed\n1|202503092330|01:00:00\n")
        .run("jobs log")
        .exits(1)
        .says("SLURM_TIME_FORMAT");
}

#[test]
fn a_length_comes_from_whichever_columns_there_are() {
    let paused =
        "JobID|Start|End|Suspended\n1|2025-03-04T00:00:00|2025-03-06T02:00:00|1-16:00:00\n";
    assert_eq!(jobs(paused, &["elapsed_s"]), ["36000"]);

    let site = saved(
        "JobID|User|State|Submit|Elapsed|AllocCPUS|TotalCPU\n1|ana|COMPLETED|2025-03-04T00:00:00|10:00:00|4|10:00:00\n",
    );
    assert_eq!(pick(&site.json("jobs log"), &["cpu_efficiency"]), ["0.25"]);
    site.run("audit log").says("may be put in too early a week");
}

#[test]
fn a_first_step_is_missing_only_where_numbers_start_afresh() {
    let rows = [
        "1|RESIZING|1741050000|3600",
        "1.0|COMPLETED|1741050000|3600",
        "1|COMPLETED|1741053600|3600",
        "1.1|COMPLETED|1741053600|3600",
        "2+1|COMPLETED|1741050000|3600",
        "2+1.1|COMPLETED|1741050000|3600",
        "3|COMPLETED|1741050000|3600",
        "3.1|COMPLETED|1741050000|3600",
    ];
    let rows: String = rows.iter().map(|row| format!("{row}|ana|4|04:00:00|1G\n")).collect();
    let log = format!("JobID|State|End|ElapsedRaw|User|AllocCPUS|TotalCPU|MaxRSS\n{rows}");
    assert_eq!(
        jobs(&log, &["id", "not_judged"]),
        ["1 null", "1 null", "2+1 null", "3 steps-missing"]
    );
}

#[test]
fn a_state_that_we_do_not_know_is_damage_only_if_the_job_has_ended() {
    let site = saved(
        "JobID|User|State|Start|End|Elapsed\n1|ana|COMPLETED|1741046400|1741050000|01:00:00\n\
         2|ana|EXPEDITING|Unknown|Unknown|00:00:00\n3|ana|LIMBERING_UP|1741046400|Unknown|00:10:00\n\
         4|ana|VANISHED|1741046400|1741050000|01:00:00\n",
    );
    let audit = site.run("audit log");
    assert!(
        audit.err.contains("log:5") && !audit.err.contains("log:3") && !audit.err.contains("log:4"),
        "{audit:?}"
    );
}

#[test]
fn fixed_width_needs_no_header_and_what_it_cut_off_is_named() {
    let row = |id: &str, user: &str, peak: &str| {
        format!(
            "{id:<12} {user:>9} 2025-03-04T10:00:00   10:00:00          4   10:00:00 {peak:>10} \n"
        )
    };
    let columns = "--columns JobID,User,End,Elapsed,AllocCPUS,TotalCPU,MaxRSS";
    let site = saved(&(row("7", "ana", "") + &row("7.batch", "", "2G")));
    let found = site.json(&format!("jobs log {columns}"));
    assert_eq!(
        pick(&found, &["id", "user", "cores", "mem_peak_bytes"]),
        [format!("7 ana 4 {}", 2 * GIB)]
    );

    site.write("log", row("7", "ana", "") + &row("7.batch", "", "123456789+"));
    site.run(&format!("audit log {columns}")).says("sacct cut MaxRSS off");
}

#[test]
fn a_misspelt_column_is_named_and_one_that_we_do_not_need_is_not() {
    let site = saved("1|ana|FAILED|1741050000|01:00:00|1G\n");
    let with = |columns: &str| site.run(&format!("jobs log --columns JobID,User,{columns}"));
    with("Sate,End,Elapsed,MaxRSS").exits(1).says("no column `Sate`; if State is meant");
    with("State,End,Elapsed,MaxRS").exits(1).says("if MaxRSS is meant");
    with("State,End,Elapsed,AveRSS").exits(0).says("failed");
}

#[test]
fn an_empty_file_is_an_error_unless_it_is_a_rotated_log() {
    let site = Site::new("");
    site.write("logs/new", "");
    site.run("audit logs/new").exits(1).says("logs/new holds no record");
    site.write("logs/old", sacct::log(10, &[sacct::good("ana")]));
    assert_eq!(site.audit("logs")["users"][0]["jobs"], 10);
}

#[test]
fn a_heading_that_sacct_cut_off_still_names_its_column() {
    let log = "JobID               End    Elapsed TimelimitR\n\
               ----- ------------------- ---------- ----------\n\
               1     2025-03-04T10:00:00   10:00:00        720\n";
    assert_eq!(jobs(log, &["time_limit_s"]), ["43200"]);
}

#[test]
fn processes_that_escaped_the_count_are_not_idle() {
    let job =
        |id: u32, peak: &str| format!("{id}|ana|COMPLETED|1741050000|20:00:00|32|00:01|{peak}\n");
    let log = [
        job(1, ""),
        job(1, "5M").replacen('|', ".batch|", 1),
        job(2, ""),
        job(2, "9G").replacen('|', ".batch|", 1),
    ];
    let log = format!("JobID|User|State|End|Elapsed|AllocCPUS|TotalCPU|MaxRSS\n{}", log.concat());
    assert_eq!(jobs(&log, &["not_judged"]), ["possibly-unmeasured", "null"]);
}

#[test]
fn a_name_may_break_its_line_in_the_command_and_again_at_the_end() {
    let site = saved(
        "JobID|User|End|Elapsed|SubmitLine|JobName\n\
         1|ana|1741050000|01:00:00|sbatch -J one\ntwo run.sh|one\ntwo\n\
         1.batch||1741050000|01:00:00||batch\n\
         2|ben|1741050000|01:00:00|sbatch run.sh|plain\n",
    );
    assert_eq!(pick(&site.json("jobs log"), &["name"]), ["one\ntwo", "plain"]);
    assert_eq!(site.audit("log")["records"]["skipped"].to_string(), "{}");
}
