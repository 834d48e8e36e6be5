//! `hook jsv`: the hint, as a Grid Engine client JSV that accepts every job. See jsv(1).

use std::collections::BTreeMap;
use std::io::{BufRead, Write};
use std::path::Path;

use anyhow::Result;

use super::hint::{Submission, lines_for};
use crate::report::write::Screen;

type Parameters = BTreeMap<String, String>;

pub fn run(settings: Option<&Path>, now: Option<&str>, screen: &mut Screen) -> Result<()> {
    // qsub gives a JSV pipes for all its streams.
    let mut terminal = std::fs::File::options().write(true).open("/dev/tty").ok();
    let mut parameters = Parameters::new();

    for line in std::io::stdin().lock().split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        match Vec::from_iter(line.trim_end().splitn(3, ' '))[..] {
            ["START"] => {
                parameters.clear();
                screen.line("STARTED")?;
            }
            ["PARAM", name, value] => drop(parameters.insert(name.to_owned(), value.to_owned())),
            ["BEGIN"] => {
                let hint = submission(&parameters)
                    .map(|it| lines_for(it, terminal.is_some(), settings, now));
                // qsub prints a JSV's log on its standard output, from which scripts take the job's id.
                for line in hint.iter().flatten() {
                    match &mut terminal {
                        Some(terminal) => drop(writeln!(terminal, "{line}")),
                        None if parameters.contains_key("terse") => {}
                        None => screen.line(format!("LOG INFO {line}"))?,
                    }
                }
                screen.line("RESULT STATE ACCEPT")?;
            }
            ["QUIT"] => break,
            _ => {}
        }
        screen.flush()?;
    }
    Ok(())
}

pub fn submission(parameters: &Parameters) -> Option<Submission> {
    let given = |name: &str| parameters.get(name).map(String::as_str);
    let path = given("CMDNAME").filter(|it| *it != "STDIN" && given("b") != Some("y"));
    let name = given("N").or_else(|| Path::new(given("CMDNAME")?).file_name()?.to_str())?;

    let slots =
        given("pe_name").zip(given("pe_min")).map(|(pe, slots)| format!("#$ -pe {pe} {slots}"));
    let resources = given("l_hard").into_iter().flat_map(|list| list.split(','));
    Some(Submission {
        name: name.to_owned(),
        path: path.map(str::to_owned),
        partition: None,
        cluster: None,
        account: given("P").map(str::to_owned),
        directives: slots.into_iter().chain(resources.map(|it| format!("#$ -l {it}"))).collect(),
    })
}
