//! `watch` on replayed output of PBS, LSF and Grid Engine.

use crate::support::running::{QUARTER, Watched};
use crate::support::work::clock;
use crate::support::*;

/// Makes nine passes over what `listing` gives for the seconds since the first. Returns `id cores gpus`.
fn idle_after_two_hours(
    site: &mut Watched,
    program: &str,
    listing: impl Fn(i64) -> String,
) -> Vec<String> {
    let mut rows = Vec::new();
    for _ in 0..9 {
        site.heron.site.write(&format!("{program}.txt"), listing(site.time));
        rows = site.run("watch --json").exits(0).rows();
        site.time += QUARTER;
    }
    pick(&rows, &["id", "cores", "gpus"])
}

#[test]
fn pbs() {
    let mut site = Watched::new("pbs", "");
    let found = idle_after_two_hours(&mut site, "qstat", |time| {
        let job = |id: &str, user: &str, state: &str, hosts: &str, cpu: i64, variables: &str| {
            let (cput, ran) = (clock(cpu), clock(36_000 + time));
            format!(
                "Job Id: {id}\n    Job_Name = sim\n    Job_Owner = {user}@login1\n    resources_used.cput = {cput}\n    \
                 resources_used.walltime = {ran}\n    job_state = {state}\n    queue = workq\n    exec_host = {hosts}\n    \
                 Resource_List.ncpus = 64\n    Resource_List.ngpus = 0\n    Resource_List.walltime = 72:00:00\n    \
                 Variable_List = PBS_O_HOME=/home/{user},\n\tX=005{variables}\n\n"
            )
        };
        let forged = format!("\n{}", job("6.head", "dev", "R", "c1/0*64", 9, ""));
        [
            job("1[].head", "ana", "B", "", 0, ""),
            job("1[3].head", "ana", "R", "c1/0*64", 12, ""),
            job("1[4].head", "ana", "R", "c1/0*64", time, ""),
            job("2.head", "ben", "S", "c1/0*64", 12, ""),
            // Only the first has shown that both its hosts are counted.
            job("3.head", "cy", "R", "c1/0*32+c\n\t2/0*32", 60 * 36_000, ""),
            job("4.head", "cy", "R", "c1/0*32+c2/0*32", 12, ""),
            job("5.head", "mallory", "R", "c1/0*64", time, &forged),
            job("6.head", "dev", "R", "c1/0*64", time, ""),
        ]
        .concat()
    });
    assert_eq!(found, ["1[3].head 64 0", "3.head 64 0"]);
    assert_eq!(
        site.heron.letter("ana").never_says("read and written").block("qdel"),
        "qdel '1[3].head'"
    );
}

#[test]
fn lsf() {
    let mut site = Watched::new("lsf", "");
    let found = idle_after_two_hours(&mut site, "bjobs", |time| {
        let job = |id: &str, index: &str, stat: &str, cpu: &str| {
            serde_json::json!({
                "JOBID": id, "JOBINDEX": index, "USER": "ana", "STAT": stat, "QUEUE": "normal", "JOB_NAME": "sim",
                "SLOTS": "8", "EXEC_HOST": "8*h1", "RUN_TIME": format!("{} second(s)", 108_000 + time),
                "CPU_USED": cpu, "RUNTIMELIMIT": "4320.0/h1", "GPU_NUM": "4",
            })
        };
        let records = [
            job("1", "7", "RUN", "00:00:12"),
            // It could work for three more hours before LSF would say so.
            job("2", "0", "RUN", "108000 second(s)"),
            job("6", "0", "RUN", "36000 second(s)"),
            job("3", "0", "SSUSP", "12 second(s)"),
            job("4", "0", "RUN", "-"),
            job("5", "0", "PEND", ""),
        ];
        format!("{:#}", serde_json::json!({ "COMMAND": "bjobs", "JOBS": 5, "RECORDS": records }))
    });
    assert_eq!(found, ["1[7] 8 4"]);
    assert_eq!(site.heron.letter("ana").block("bkill"), "bkill '1[7]'");
}

#[test]
fn grid_engine() {
    let mut site = Watched::new("gridengine", "");
    let found = idle_after_two_hours(&mut site, "qstat", |time| {
        let job = |id: u32, state: &str, more: &str| {
            format!(
                "<job_list state=\"running\">\n<JB_job_number>{id}</JB_job_number>\n<JB_name>a &amp; b</JB_name>\n\
                 <JB_owner>ana</JB_owner>\n<state>{state}</state>\n<JAT_start_time>2024-12-30T20:00:00</JAT_start_time>\n\
                 <slots>64</slots>\n{more}\n</job_list>\n"
            )
        };
        let queue = |name: &str, state: &str, jobs: &[String]| {
            format!(
                "<Queue-List>\n<name>all.q@{name}</name>\n{state}\n{}</Queue-List>\n",
                jobs.concat()
            )
        };
        let still = "<cpu_usage>12.00000</cpu_usage>\n<io_usage>0.10000</io_usage>";
        let on_the_first = [
            job(
                1,
                "r",
                &format!(
                    "{still}\n<tasks>3</tasks>\n<hard_request name=\"gpu\" resource_contribution=\"0\">2</hard_request>"
                ),
            ),
            job(2, "r", &format!("<cpu_usage>{time}.0</cpu_usage>")),
            job(3, "S", still),
            job(4, "r", ""),
            job(5, "r", still),
        ];
        let queues = [
            queue("c1", "", &on_the_first),
            queue("c2", "", &[job(5, "r", still)]),
            queue("c3", "<state>au</state>", &[job(6, "r", still)]),
        ];
        format!(
            "<?xml version='1.0'?>\n<job_info>\n<queue_info>\n{}</queue_info>\n</job_info>\n",
            queues.concat()
        )
    });
    assert_eq!(found, ["1.3 64 2"]);
    assert_eq!(site.heron.letter("ana").says("\"a & b\"").block("qdel"), "qdel 1.3");
}

#[test]
fn a_grid_engine_listing_with_no_readable_job_is_an_error_and_not_an_empty_cluster() {
    let site = Watched::new("gridengine", "");
    site.heron.site.write(
        "qstat.txt",
        "<name>all.q@c1</name>\n<job_list state=\"running\">\n<JB_job_number>1</JB_job_number>\n\
         <JB_owner>ana</JB_owner>\n<state>r</state>\n<slots>64</slots>\n</job_list>\n",
    );
    assert_has(&site.run("watch").exits(1).err, "cannot read what qstat printed: a job lacks");
    // A real `qstat -ext` prints the start only with `-urg` or `-pri`.
    assert_has(&site.heron.site.read("qstat.calls"), "-ext -urg");
}
