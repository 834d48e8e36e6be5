//! That a random wasteful request, edited as our lines say, is accepted, is what we meant, holds the
//! work and gets no finding. Each scheduler is modelled after its manual, apart from the product.

mod case;
mod schedulers;

use fastrand::Rng;
use serde_json::Value;

use crate::support::cluster::Cluster;

use case::*;
use schedulers::*;

const SEEDS: u64 = 3;

fn about<'f>(case: &Case, findings: &'f [Value]) -> impl Iterator<Item = &'f Value> {
    findings.iter().filter(|finding| finding["user"] == case.user)
}

/// The lines that its user would be sent, which are the same under every rule that has any.
fn advice_for<'f>(case: &Case, findings: &'f [Value]) -> Option<&'f Value> {
    let sent = about(case, findings).filter(|finding| finding["action"] == "notify");
    let mut all = sent.map(|finding| &finding["advice"][0]).filter(|it| it["lines"][0].is_string());
    let first = all.next()?;
    assert!(all.all(|other| other["lines"] == first["lines"]), "two sets of lines for {case:?}");
    Some(first)
}

/// Audits a week of these, and a week of what our lines make of them. `slows` says whether the next
/// user's work takes all the time that it may. Returns how many got lines.
fn follow(scheduler: &Scheduler, before: &[Case], mut slows: impl FnMut() -> bool) -> usize {
    let site = Cluster::new(scheduler.settings).site;
    site.write("complexes", COMPLEXES);
    let audit = |week, cases: &[Case]| {
        site.write(&format!("logs/week{week}"), (scheduler.log)(week, cases));
        let audit = site.audit(&format!("--week 2025-W{week:02}"));
        assert_eq!(audit["records"]["skipped"].to_string(), "{}");
        assert_eq!(audit["users"].as_array().unwrap().len(), before.len());
        audit["findings"].as_array().unwrap().clone()
    };

    let findings = audit(1, before);

    let (mut after, mut advised, mut faults) = (before.to_vec(), Vec::new(), Vec::new());
    for (user, case) in before.iter().enumerate() {
        let Some(advice) = advice_for(case, &findings) else { continue };
        let story = format!("{case:?}\n  told {} for {}", advice["lines"], advice["change"]);
        match case.following(advice, scheduler) {
            Err(fault) => faults.push(format!("{story}\n  {fault}")),
            Ok(edited) => {
                let seconds = if slows() { case.slowest_on(&edited.held) } else { case.seconds };
                after[user] = Case { seconds, ..edited };
                advised.push((user, story));
            }
        }
    }

    let later = audit(2, &after);
    for (user, story) in &advised {
        let case = &after[*user];
        for finding in about(case, &later) {
            let (rule, advice) = (&finding["rule"], &finding["advice"][0]);
            let found =
                format!("{rule} {} {} {}", finding["action"], advice["cause"], advice["lines"]);
            faults.push(format!("{story}\n  then, in runs of {} s: {found}", case.seconds));
        }
    }
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
    advised.len()
}

fn assert_the_loop_closes(scheduler: &Scheduler) {
    for seed in 0..SEEDS {
        let mut random = Rng::with_seed(seed);
        let before =
            Vec::from_iter((0..USERS).map(|user| Case::random(user, scheduler, &mut random)));
        let advised = follow(scheduler, &before, || random.bool());
        assert!(advised * 3 > USERS, "only {advised} of {USERS} got lines");
    }
}

#[test]
fn following_advice_ends_the_findings_on_slurm() {
    assert_the_loop_closes(&SLURM);
}

#[test]
fn following_advice_ends_the_findings_on_pbs_pro() {
    assert_the_loop_closes(&PBS_PRO);
}

#[test]
fn following_advice_ends_the_findings_on_torque() {
    assert_the_loop_closes(&TORQUE);
}

#[test]
fn following_advice_ends_the_findings_on_grid_engine() {
    assert_the_loop_closes(&GRID_ENGINE);
}

#[test]
fn following_advice_ends_the_findings_on_lsf() {
    assert_the_loop_closes(&LSF);
}

/// Runs of eight hours, which keep a fifth of each GPU busy.
fn chosen(scheduler: &Scheduler, typed: &str, busy: f64, peak_gib: u64) -> [Case; 1] {
    let mut options = Options::default();
    options.add(typed);
    let (held, seconds) = ((scheduler.grant)(&options).unwrap(), 8 * 3600);
    [Case {
        user: "ana".into(),
        options,
        on_command_line: false,
        held,
        seconds,
        cpu_seconds: (busy * seconds as f64) as u64,
        peak_mib: peak_gib << 10,
        gpu_seconds: held.gpus * seconds / 5,
    }]
}

#[test]
fn cpu_time_that_may_be_of_one_host_still_holds_the_cores_up() {
    let typed = "-l select=2:ncpus=40:ngpus=1:mem=48gb -l walltime=24:00:00";
    follow(&PBS_PRO, &chosen(&PBS_PRO, typed, 32.0, 3), || false);
}

#[test]
fn fewer_gpus_leave_the_cores_that_were_busy() {
    let typed = "--ntasks=4 --cpus-per-task=12 --gres=gpu:4 --mem=96G --time=12:00:00";
    follow(&SLURM, &chosen(&SLURM, typed, 44.0, 20), || false);
}

#[test]
fn fewer_ranks_divide_among_the_nodes_that_memory_keeps() {
    let typed = "-l select=4:ncpus=36:mpiprocs=36:mem=156gb -l walltime=12:00:00";
    assert_eq!(follow(&PBS_PRO, &chosen(&PBS_PRO, typed, 45.0, 137), || false), 1);
}

#[test]
fn work_that_slows_as_much_as_we_allowed_for_has_not_broken() {
    let typed = "-l select=1:ncpus=16:mpiprocs=4:mem=16gb -l walltime=24:00:00";
    assert_eq!(follow(&PBS_PRO, &chosen(&PBS_PRO, typed, 1.3, 1), || true), 1);
}
