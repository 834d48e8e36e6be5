//! The step to format 6, which rewrites the JSON of earlier formats as the model's own types have it.
//! Like a released script in `migrations/`, it names each field itself and is never edited.

use std::collections::BTreeMap;

use anyhow::Result;
use rusqlite::{Connection, params};
use serde_json::{Value, json};

use crate::model::Job;
use crate::tally::{stem_of, stem_of_name};

/// By cluster, user and the stem as it was stored: the stem that the same jobs have now.
type Stems = BTreeMap<[String; 3], String>;
/// Gives a stem as it is now, for the person whose row is in hand.
type Restem<'a> = &'a dyn Fn(&mut Value);

pub fn migrate(db: &Connection) -> Result<()> {
    let stems = stems(db)?;
    let rewrite = |table, column, change| rewrite(db, &stems, table, column, change);
    rewrite("findings", "detail", finding)?;
    rewrite("setbacks", "detail", setback)?;
    rewrite("peaks", "families", |all, restem| each(all).for_each(|one| peak(one, restem)))?;
    // A case's last message was about all its scripts, and gave lines if that week's finding had any.
    let had_lines = |table: &str, week: &str| {
        format!(
            "coalesce((SELECT detail ->> 'pressure' = 'lines' FROM findings f WHERE json_valid(detail)
             AND (f.cluster, f.user, f.rule, f.week) = ({table}.cluster, {table}.user, {table}.rule, {table}.{week})), 1)"
        )
    };
    let (decided, last) = (had_lines("decisions", "week"), had_lines("cases", "last_message"));
    db.execute_batch(&format!(
        "UPDATE decisions SET once_sent = json_set(once_sent, '$.had_lines', {decided})
         WHERE json_valid(once_sent);
         UPDATE cases SET about = json_object(
             'last_message', last_message, 'stage', stage, 'had_lines', {last}, 'about', json(about))
         WHERE json_valid(about);
         UPDATE advice SET replaced = json_object(
             'cores', replaced ->> 'cores', 'nodes', replaced ->> 'nodes', 'gpus', replaced ->> 'gpus',
             'memory', replaced ->> 'mem_bytes', 'time_limit', replaced ->> 'time_limit_s')
         WHERE json_valid(replaced)"
    ))?;
    rewrite("decisions", "once_sent", case)?;
    rewrite("cases", "about", |about, restem| {
        case(about, restem);
        *about = take(about, "about");
    })?;
    weeks(db)?;

    for ([cluster, user, old], new) in &stems {
        let values = params![cluster, user, old, new];
        let theirs = "coalesce(login, (SELECT user FROM messages WHERE id = message)) = ?2";
        let own = "SET stem = ?4 WHERE cluster = ?1 AND stem = ?3";
        db.execute(&format!("UPDATE advice {own} AND {theirs}"), values)?;
        db.execute(&format!("UPDATE OR IGNORE setbacks {own} AND user = ?2"), values)?;
    }
    Ok(())
}

/// Earlier releases knew fewer workflow tools, and kept more of a sample's id. Where a job's name is
/// on record, it shows what the stem has become.
fn stems(db: &Connection) -> Result<Stems> {
    let mut query = db.prepare(
        "SELECT DISTINCT cluster, user, value ->> 'family', value ->> 'name'
         FROM findings, json_each(iif(json_valid(detail), detail, '{}'), '$.advice') WHERE type = 'object'
         UNION SELECT cluster, user, stem, detail ->> 'name' FROM setbacks WHERE json_valid(detail)",
    )?;
    let (mut rows, mut stems) = (query.query([])?, Stems::new());
    while let Some(row) = rows.next()? {
        let (Ok(old), Ok(name)) = (row.get::<_, String>(2), row.get::<_, String>(3)) else {
            continue;
        };
        let job = Job { name: name.as_str().into(), ..Job::default() };
        let new = stem_of(&job, &mut String::new()).to_owned();
        // These did not come from the name, or kept all of it.
        let is_as_it_was = old.contains(':') || old == "*" || old == name;
        if new != old && (!is_as_it_was || (old == name && new.contains(':'))) {
            stems.insert([row.get(0)?, row.get(1)?, old], new);
        }
    }
    Ok(stems)
}

/// For a stem of which no name is on record. One with other characters is a tool's, or a whole name.
fn without_barcodes(stem: &str) -> String {
    let is_made_of_words = stem.chars().all(|c| c == '_' || c.is_ascii_alphabetic());
    if is_made_of_words { stem_of_name(stem) } else { stem.to_owned() }
}

/// Has `change` edit each value in a column of JSON.
fn rewrite(
    db: &Connection,
    stems: &Stems,
    table: &str,
    column: &str,
    change: fn(&mut Value, Restem),
) -> Result<()> {
    let key = match table {
        "cases" => "rule, opened",
        "peaks" => "week, week",
        "setbacks" => "stem, week",
        _ => "rule, week",
    };
    let mut select =
        db.prepare(&format!("SELECT cluster, user, {key} FROM {table} WHERE {column} NOT NULL"))?;
    let keys =
        select.query_map([], |row| Ok([row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?]))?;
    let keys: Vec<[String; 4]> = keys.collect::<Result<_, _>>()?;

    let own = format!("WHERE (cluster, user, {key}) = (?1, ?2, ?3, ?4)");
    let mut read = db.prepare(&format!("SELECT {column} FROM {table} {own}"))?;
    let mut write = db.prepare(&format!("UPDATE {table} SET {column} = ?5 {own}"))?;
    for [cluster, user, third, fourth] in keys {
        let text: String = read.query_row([&cluster, &user, &third, &fourth], |row| row.get(0))?;
        // A damaged row stays as it is, and is named by whatever reads it.
        let Ok(mut value) = serde_json::from_str(&text) else { continue };
        change(&mut value, &|stem| {
            let Some(old) = stem.as_str() else { return };
            let known = stems.get(&[&cluster, &user, old].map(str::to_owned));
            *stem = known.cloned().unwrap_or_else(|| without_barcodes(old)).into();
        });
        write.execute([&cluster, &user, &third, &fourth, &value.to_string()])?;
    }
    Ok(())
}

fn each(list: &mut Value) -> impl Iterator<Item = &mut Value> {
    list.as_array_mut().into_iter().flatten()
}

/// What is no object has been damaged, and is taken for an empty one.
fn part<'v>(object: &'v mut Value, field: &str) -> &'v mut Value {
    if !object.is_object() {
        *object = json!({});
    }
    &mut object[field]
}

/// Null if it is not there.
fn take(object: &mut Value, field: &str) -> Value {
    object.as_object_mut().and_then(|fields| fields.remove(field)).unwrap_or_default()
}

/// Sets the fields that are missing or null, unless their default is null too.
fn fill(object: &mut Value, defaults: Value) {
    let (Some(fields), Value::Object(defaults)) = (object.as_object_mut(), defaults) else {
        return;
    };
    for (field, default) in defaults.into_iter().filter(|(_, default)| !default.is_null()) {
        if fields.get(&field).is_none_or(Value::is_null) {
            fields.insert(field, default);
        }
    }
}

fn rename(object: &mut Value, names: &[(&str, &str)]) {
    for (old, new) in names {
        let value = take(object, old);
        fill(object, json!({ *new: value }));
    }
}

const AMOUNTS: [(&str, &str); 2] = [("mem_bytes", "memory"), ("time_limit_s", "time_limit")];

fn finding(finding: &mut Value, restem: Restem) {
    // Format 1 has the caveat as a sentence.
    if let Some(words) = finding["caveat"].as_str().filter(|caveat| caveat.contains(' ')) {
        let name = if words.starts_with("node sizes") { "share-assumed" } else { "memory-assumed" };
        finding["caveat"] = name.into();
    }
    let pressure = if finding["justified"] == true { "notice" } else { "lines" };
    let families = each(part(finding, "advice")).count();
    fill(
        finding,
        json!({ "charged_by_request": false, "pressure": pressure, "families": families }),
    );

    each(part(finding, "advice")).for_each(|one| advice(one, restem));
    for job in each(part(finding, "worst_jobs")) {
        rename(job, &AMOUNTS);
        rename(
            job,
            &[("elapsed_s", "elapsed"), ("mem_peak_bytes", "peak"), ("gpu_util", "gpu_use")],
        );
        fill(job, json!({ "family": "" }));
    }
}

fn advice(advice: &mut Value, restem: Restem) {
    setback(advice, restem);
    rename(advice, &[("mem_peak_bytes", "peak"), ("earlier_peak_bytes", "earlier_peak")]);
    rename(advice, &[("longest_s", "longest"), ("gpu_util", "gpu_use")]);
    let jobs = advice["jobs"].clone();
    let defaults = json!({
        "family_jobs": jobs, "affected_jobs": jobs, "has_several_names": jobs != 1,
        "exceptions": [], "waste_by_account": [], "idle_gpus": 0,
        "still_running": false, "is_retried": false, "is_a_step": false, "keeps_fewest_cores": false,
    });
    fill(advice, defaults);
    each(part(advice, "exceptions"))
        .for_each(|job| *job = json!({ "id": job[0], "needed_memory": job[1] }));
}

/// Also all that advice has in common with one.
fn setback(setback: &mut Value, restem: Restem) {
    restem(part(setback, "family"));
    let many_tasks = take(setback, "many_tasks") == true;
    request(part(setback, "request"), many_tasks);
    rename(setback, &[("change", "edit")]);
    edit(part(setback, "edit"));

    let named = take(setback, "namesake");
    fill(setback, json!({ "bounds": { "namesakes": [] } }));
    let bounds = part(setback, "bounds");
    rename(
        bounds,
        &[("longest_time_limit_s", "longest_time_limit"), ("most_mem_bytes", "most_memory")],
    );
    each(&mut bounds["namesakes"]).for_each(|other| rename(other, &AMOUNTS));
    if let (Some(all), true) = (bounds["namesakes"].as_array_mut(), named.is_string()) {
        all.push(json!({ "unit": named }));
    }
}

/// Format 1 says only whether there were `many_tasks`, and takes each core for one.
fn request(request: &mut Value, many_tasks: bool) {
    rename(request, &[("scheduler", "dialect")]);
    let ranks = request["cores"].as_u64().unwrap_or(0).max(2);
    let [shards, mps] = ["gpu_shards", "gpu_mps"].map(|it| take(request, it).as_u64().unwrap_or(0));
    let parts = json!({ "shards": shards, "mps": mps });
    fill(
        request,
        json!({ "ranks": many_tasks.then_some(ranks), "gpu_parts": parts, "memory_request": {} }),
    );

    let memory = part(request, "memory_request");
    for (flag, per) in [("per_core", "core"), ("per_host", "node")] {
        if take(memory, flag) == true {
            fill(memory, json!({ "per": per }));
        }
    }
}

fn edit(edit: &mut Value) {
    rename(edit, &AMOUNTS);
    rename(edit, &[("gpu_type", "gpu_model")]);
    let (mut indices, was_an_array) = (take(edit, "indices"), take(edit, "was_an_array") == true);
    if let tasks @ Value::Number(_) = take(edit, "bundle") {
        let run = |run: &mut Value| json!({ "first": run[0], "last": run[1], "step": run[2] });
        let indices = Vec::from_iter(each(&mut indices).map(run));
        edit["bundle"] =
            json!({ "tasks_a_job": tasks, "indices": indices, "was_an_array": was_an_array });
    }
    let resource = take(edit, "resource");
    if let Some(written) = resource[1].as_str() {
        let amount: u64 = written.trim_end_matches('G').parse().unwrap_or(0);
        edit["resource"] =
            json!({ "name": resource[0], "amount": amount, "is_size": written.ends_with('G') });
    }
}

/// Its nodes and GPUs are not on record, nor how many hours its runs took.
fn peak(runs: &mut Value, restem: Restem) {
    restem(part(runs, "stem"));
    let [cores, memory, limit, busy] =
        ["cores", "mem_bytes", "time_limit_s", "busy_cores"].map(|field| take(runs, field));
    rename(runs, &[("total_peak_bytes", "peak"), ("peak_bytes", "even_peak")]);
    rename(runs, &[("longest_s", "longest"), ("measured_jobs", "vouching_jobs")]);
    rename(runs, &[("gpu_memory_peak_bytes", "gpu_memory_peak")]);
    rename(
        runs,
        &[("peak_with_files_bytes", "peak_with_files"), ("resident_peak_bytes", "resident_peak")],
    );

    let (longest, jobs) = (runs["longest"].as_u64().unwrap_or(0), runs["judged_jobs"].as_u64());
    let seconds = longest.saturating_mul(jobs.unwrap_or(0).max(1));
    let load = json!([{ "busy_cores": busy, "seconds": seconds, "longest": longest }]);
    let size =
        json!({ "cores": cores, "nodes": 1, "gpus": 0, "memory": memory, "time_limit": limit });
    if runs["timed_out"] != true {
        fill(runs, json!({ "completed_jobs": jobs }));
    }
    let peak = runs["even_peak"].clone();
    fill(
        runs,
        json!({ "size": size, "peak": peak, "longest_at_work": longest, "loads": busy.is_number().then_some(load) }),
    );
}

fn case(case: &mut Value, restem: Restem) {
    let (week, stage) = (case["last_message"].clone(), case["stage"].clone());
    let had_lines = take(case, "had_lines") != 0;
    fill(case, json!({ "about": [], "improved": false }));
    for script in each(part(case, "about")) {
        restem(part(script, "stem"));
        rename(part(script, "size"), &AMOUNTS);
        let is_mended = take(script, "is_mended") == true;
        *script = json!({ "then": script, "week": week, "stage": stage, "had_lines": had_lines, "is_mended": is_mended });
    }
}

fn weeks(db: &Connection) -> Result<()> {
    let mut select = db.prepare("SELECT rowid, summary, records FROM weeks")?;
    let rows = select.query_map([], |row| Ok((row.get(0)?, [row.get(1)?, row.get(2)?])))?;
    for (id, texts) in rows.collect::<Result<Vec<(i64, [String; 2])>, _>>()? {
        let [summary, records] = texts.map(|text| {
            let mut value: Value = serde_json::from_str(&text)?;
            rename(&mut value, &[("scheduler", "dialect")]);
            value.get_mut("notes").into_iter().flat_map(each).for_each(note);
            anyhow::Ok(value.to_string())
        });
        let sql = "UPDATE weeks SET summary = ?, records = ? WHERE rowid = ?";
        db.execute(sql, params![summary?, records?, id])?;
    }
    Ok(())
}

fn note(note: &mut Value) {
    let kind = match note {
        Value::String(_) => "recorded",
        _ if note.get("missing").is_some() => "could_not_run",
        _ if note.get("ran_on").is_some() => "unknown_nodes",
        _ => return,
    };
    *note = json!({ kind: note });
}
