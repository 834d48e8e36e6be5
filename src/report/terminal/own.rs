//! What `job` and `me` print.

use anyhow::Result;

use super::audit::{judged, usage_bars};
use super::{Screen, Table, or_dash};
use crate::analysis::inspect::{Inspection, JobRecord, idleness};
use crate::model::text::{amount, count, percent, share};
use crate::model::{Action, Calendar, Finding, NotJudged, State};
use crate::notice::{Topic, Wording, job_name, quantity};

const SHOWN: usize = 5;
/// With more runs than this under one id, they are summarised.
const RUNS_IN_FULL: usize = 3;
const WEEKS_IN_FULL: usize = 4;

pub const BLIND_SPOTS: &str = "This cannot see exemptions, earlier messages or other people's jobs. The weekly run uses those to \
    tell whether a GPU reading of 0 is real, whether a partition records GPUs or shares its nodes, and who is among the most active.";

pub fn topics<'f>(
    wording: &Wording,
    findings: impl Iterator<Item = &'f Finding>,
) -> Result<Vec<(&'f Finding, Topic)>> {
    let (mut seen, mut all) = (Vec::new(), Vec::new());
    for finding in findings {
        let topic = wording.topic(finding, &seen)?;
        seen.push(topic.clone());
        all.push((finding, topic));
    }
    Ok(all)
}

fn advice(screen: &mut Screen, finding: &Finding, topic: &Topic) -> Result<()> {
    for family in &topic.families {
        screen.item("  ", format!("\"{}\", {}. {}", family.name, family.jobs, family.text))?;
        if family.repeated {
            screen.item("  ", "The lines above cover this too.")?;
        } else if !family.lines.is_empty() {
            screen.item(
                "  ",
                if family.now.is_empty() {
                    "Use:".into()
                } else {
                    format!("In place of {}, use:", family.now)
                },
            )?;
            screen.code(&family.lines)?;
            let firmness = [
                (family.firm, "The memory figure is firm."),
                (family.provisional, "The memory figure is provisional."),
            ];
            let remarks: Vec<_> = firmness
                .iter()
                .filter(|(is, _)| *is)
                .map(|(_, remark)| *remark)
                .chain(family.hint)
                .collect();
            if !remarks.is_empty() {
                screen.item("  ", remarks.join(" "))?;
            }
        }
    }
    finding
        .caveat
        .as_ref()
        .map_or(Ok(()), |caveat| screen.item("  ", format!("This is uncertain: {caveat}.")))
}

fn one_run(screen: &mut Screen, job: &JobRecord, calendar: &Calendar) -> Result<()> {
    let name =
        job.name.as_deref().map(|name| format!(" \"{}\"", job_name(name))).unwrap_or_default();
    let place =
        job.partition.as_ref().map(|partition| format!(" in {partition}")).unwrap_or_default();
    let (what, when) = match job.state {
        State::Pending | State::NeverStarted => ("submitted", job.submit),
        State::Running => ("started", job.start),
        _ => ("ended", job.end),
    };
    let when = when.map(|moment| format!(", {what} {}", calendar.show(moment))).unwrap_or_default();
    screen.title(format!(
        "Job {}{name} of {}{place}: {}{when}",
        job.id,
        or_dash(job.user.as_ref()),
        job.state
    ))?;
    let cores = count(job.physical_cores.unwrap_or(0), "core");
    let cores = if job.cores > job.physical_cores {
        format!("{cores} ({} threads)", or_dash(job.cores))
    } else {
        cores
    };
    let gpus = job.gpus.filter(|gpus| *gpus > 0).map(|gpus| count(gpus, "GPU"));
    if matches!(job.state, State::Pending | State::NeverStarted) {
        let asked = [
            Some(cores),
            job.mem_bytes.map(|size| size.to_string()),
            gpus,
            job.time_limit_s.map(|limit| limit.to_string()),
        ];
        return screen.item(
            "  ",
            format!("It asked for {}.", asked.into_iter().flatten().collect::<Vec<_>>().join(", ")),
        );
    }
    let busy =
        job.cpu_s.filter(|_| job.elapsed_s.0 > 0).map(|cpu| amount(cpu / job.elapsed_s.as_f64()));
    screen.bar(
        "CPU",
        job.cpu_efficiency,
        &busy.map_or(format!("{cores} held"), |busy| format!("{busy} of {cores} busy")),
    )?;
    match (job.mem_peak_bytes, job.mem_bytes) {
        (Some(peak), Some(held)) => {
            screen.bar("Memory", job.mem_efficiency, &format!("{peak} of {held} at its peak"))?
        }
        (Some(peak), None) => {
            screen.item("  Memory  ", format!("{peak} at its peak; no reservation is recorded"))?
        }
        (None, held) => screen.bar(
            "Memory",
            None,
            &held.map(|held| format!("{held} held")).unwrap_or_default(),
        )?,
    }
    gpus.map_or(Ok(()), |gpus| screen.bar("GPU", job.gpu_util, &format!("{gpus} held")))?;
    match job.time_limit_s {
        Some(limit) => {
            screen.bar("Time", job.time_used(), &format!("{} of {limit}", job.elapsed_s))
        }
        None => screen.item("  Time    ", format!("{}; no limit is recorded", job.elapsed_s)),
    }
}

fn spread(screen: &mut Screen, id: &str, jobs: &[&JobRecord]) -> Result<()> {
    let in_state = |state: &State| {
        Some(jobs.iter().filter(|job| job.state == *state).count())
            .filter(|n| *n > 0)
            .map(|n| format!("{n} {state}"))
    };
    let states: Vec<_> = State::ALL.iter().filter_map(in_state).collect();
    screen.title(format!("Job {id}: {} ({})", count(jobs.len(), "task"), states.join(", ")))?;
    type Measure = (&'static str, fn(&JobRecord) -> Option<f64>);
    let measures: [Measure; 4] = [
        ("CPU", |job| job.cpu_efficiency),
        ("Memory", |job| job.mem_efficiency),
        ("GPU", |job| job.gpu_util),
        ("Time", JobRecord::time_used),
    ];
    for (label, measure) in measures {
        let finished =
            jobs.iter().filter(|job| job.end.is_some() && job.state != State::NeverStarted);
        let mut values: Vec<_> =
            finished.filter_map(|job| Some((measure(job)?, &job.id))).collect();
        values.sort_by(|a, b| a.0.total_cmp(&b.0));
        match (values.first(), values.get(values.len() / 2), values.last()) {
            (Some(least), Some(median), Some(most)) => {
                let range = format!(
                    "median of {}; from {} ({}) to {} ({})",
                    values.len(),
                    percent(least.0),
                    least.1,
                    percent(most.0),
                    most.1
                );
                screen.bar(label, Some(median.0), &range)?;
            }
            _ if label == "GPU" && jobs.iter().all(|job| job.gpus.unwrap_or(0) == 0) => {}
            _ => screen.bar(label, None, "")?,
        }
    }
    let peak = jobs.iter().filter_map(|job| Some((job.mem_peak_bytes?, job.mem_bytes))).max();
    peak.map_or(Ok(()), |(peak, held)| {
        screen.item("  ", format!("The largest peak was {peak}, of {} held.", or_dash(held)))
    })
}

/// One sentence on the jobs under an id.
pub fn verdict(jobs: &[&JobRecord], topics: &[(&Finding, Topic)]) -> String {
    let any = |state| jobs.iter().any(|job| job.state == state);
    let unjudged = jobs.iter().all(|job| {
        job.not_judged.is_some() || job.end.is_none() || job.state == State::NeverStarted
    });
    match jobs.iter().find_map(|job| job.not_judged) {
        _ if !topics.is_empty() => format!(
            "{}.",
            topics.iter().map(|(_, topic)| topic.title.as_str()).collect::<Vec<_>>().join("; ")
        ),
        _ if any(State::OutOfMemory) => {
            "It ran out of memory. Ask for twice as much, then look at the peak.".into()
        }
        _ if any(State::Timeout) => {
            "It ran out of time. Raise the limit, or have it save its work and resume.".into()
        }
        Some(NotJudged::TooShort) if unjudged => {
            "Not judged: it ran too briefly for its usage to be measured well.".into()
        }
        Some(reason) if unjudged => format!("Not judged: {}.", reason.explanation()),
        None if any(State::Running) => {
            "None yet: it is still running, and these figures are so far.".into()
        }
        None if unjudged && any(State::Pending) => "None yet: it is waiting to start.".into(),
        None if unjudged => "None: it never started.".into(),
        _ => "Nothing to change: no rule finds waste in what was measured.".into(),
    }
}

pub fn job(
    screen: &mut Screen,
    id: &str,
    jobs: &[&JobRecord],
    topics: &[(&Finding, Topic)],
    calendar: &Calendar,
) -> Result<()> {
    let is_array = jobs.iter().any(|job| job.id != jobs[0].id && !job.id.contains('+'));
    if is_array || jobs.len() > RUNS_IN_FULL {
        spread(screen, id, jobs)?;
    } else {
        jobs.iter().try_for_each(|job| one_run(screen, job, calendar))?;
    }
    screen.heading(format!("Verdict: {}", verdict(jobs, topics)))?;
    topics.iter().try_for_each(|(finding, topic)| advice(screen, finding, topic))
}

pub fn consequence(action: Action) -> &'static str {
    match action {
        Action::Notify => "can bring a message",
        Action::Mention => "would be mentioned in a message",
        _ => "goes to administrators only",
    }
}

pub fn me(screen: &mut Screen, user: &str, own: &Inspection, wording: &Wording) -> Result<()> {
    let (totals, overview) = (own.totals(), &own.overview);
    let Some((first, last)) = overview.first.zip(overview.last) else {
        return screen.say(format!(
            "No job of {user} ended in this period. Try --week, or --from and --to."
        ));
    };
    let period = if first < last {
        format!("{first} to {last}")
    } else {
        format!("{first} ({})", first.dates())
    };
    screen.title(format!(
        "{user}, {period}: {}, {} core-hours",
        count(totals.jobs, "job"),
        amount(totals.core_hours)
    ))?;
    usage_bars(screen, &totals)?;
    judged(screen, &overview.summary)?;

    for (cluster, week) in own.user_weeks.iter().rev().take(WEEKS_IN_FULL).rev() {
        screen.heading(format!(
            "{} on {cluster}: {}",
            week.week,
            count(week.findings.len(), "finding")
        ))?;
        let rows = week.standings.iter().map(|s| {
            let finding = week.findings.iter().find(|finding| finding.rule == s.rule);
            let under = if s.waste >= s.min_waste && s.waste > 0.0 {
                "too small a share of your work"
            } else {
                "under"
            };
            let verdict = finding
                .map_or(under.into(), |finding| format!("over: {}", consequence(finding.action)));
            let near = if s.min_waste > 0.0 { percent(s.waste / s.min_waste) } else { "-".into() };
            vec![s.rule.to_owned(), quantity(s.waste, s.unit), amount(s.min_waste), near, verdict]
        });
        screen.table(
            &Table::new(&["RULE", ">YOUR WASTE", ">THRESHOLD", ">HOW NEAR?", "VERDICT"]).with(rows),
        )?;
        for (finding, topic) in topics(wording, week.findings.iter())? {
            screen.line("")?;
            screen.say(format!("{}: {}", topic.title, topic.summary))?;
            advice(screen, finding, &topic)?;
        }
    }
    if own.user_weeks.len() > WEEKS_IN_FULL {
        screen.say(format!(
            "Only the last {WEEKS_IN_FULL} weeks are shown in full; --week picks another."
        ))?;
    }

    let mut families: Vec<_> = own
        .families
        .iter()
        .map(|f| (idleness(f.totals.idle_core_hours(), f.totals.idle_gib_hours()), f))
        .filter(|(idle, _)| *idle > 0.0)
        .collect();
    families.sort_by(|a, b| b.0.total_cmp(&a.0));
    if !families.is_empty() {
        screen.heading("Your families of jobs with the most left idle")?;
        let rows = families.iter().take(SHOWN).map(|(_, f)| {
            let t = &f.totals;
            vec![
                job_name(&f.family),
                amount(t.jobs as f64),
                f.cores.to_string(),
                share(t.cpu_efficiency()),
                or_dash(f.mem_bytes),
                or_dash(f.mem_peak_bytes),
                share(t.gpu_efficiency()),
            ]
        });
        screen.table(
            &Table::new(&[
                "FAMILY",
                ">JOBS",
                ">CORES",
                ">CPU USED",
                ">MEMORY",
                ">LARGEST PEAK",
                ">GPU USED?",
            ])
            .with(rows),
        )?;

        let mut jobs: Vec<_> = own
            .jobs
            .iter()
            .map(|job| (idleness(job.idle_core_hours, job.idle_gib_hours), &job.record))
            .filter(|(idle, _)| *idle > 0.0)
            .collect();
        jobs.sort_by(|a, b| b.0.total_cmp(&a.0));
        screen.heading("Your jobs with the most left idle")?;
        let rows = jobs.iter().take(SHOWN).map(|(_, j)| {
            vec![
                j.id.clone(),
                or_dash(j.name.as_deref().map(job_name)),
                j.elapsed_s.to_string(),
                or_dash(j.cores),
                share(j.cpu_efficiency),
                or_dash(j.mem_bytes),
                or_dash(j.mem_peak_bytes),
            ]
        });
        screen.table(
            &Table::new(&["JOB", "NAME?", ">RAN", ">CORES", ">CPU USED", ">MEMORY", ">PEAK"])
                .with(rows),
        )?;
    }
    screen.heading("Notes")?;
    // How to supply what a rule lacks is for administrators.
    overview.notes().iter().try_for_each(|note| {
        screen.item("- ", format!("{}.", note.split(". ").next().unwrap_or(note)))
    })?;
    screen.item("- ", BLIND_SPOTS)?;
    screen.item("- ", "`jobaudit job ID` shows one job, and `jobaudit me --html jobs.html` makes a page to explore.")
}
