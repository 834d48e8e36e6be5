//! Who has which address: from a file, then from the site's command, then from the domain.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};
use lettre::Address;

use super::Settings;
use super::settings::{Named, address};
use crate::input::{command, read_text};
use crate::model::{Seconds, text};

const LOOKUP_LIMIT: Seconds = Seconds(30);
/// After this many time-outs the directory is taken to be down.
const MOST_TIMEOUTS: usize = 3;
const NAME_HEADINGS: [&str; 8] =
    ["user", "username", "user name", "user_name", "login", "uid", "account", "project"];

/// Each name's addresses, or why its row cannot be used.
type Rows = BTreeMap<String, Vec<Result<Address, String>>>;

fn read_rows(path: &Path) -> Result<Rows> {
    parse(&read_text(path)?, &path.display().to_string())
}

/// Reads rows of a name and an address, as a person or a spreadsheet may have saved them.
pub fn parse(text: &str, file: &str) -> Result<Rows> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let sample = text
        .lines()
        .filter(|line| line.contains('@') && !line.starts_with('#'))
        .take(20)
        .collect::<String>();
    let count = |delimiter: &u8| sample.bytes().filter(|byte| byte == delimiter).count();
    let delimiter = [b'|', b'\t', b';', b',']
        .into_iter()
        .filter(|delimiter| count(delimiter) > 0)
        .max_by_key(count)
        .unwrap_or(b' ');
    let mut reader = csv::ReaderBuilder::new();
    reader
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .comment(Some(b'#'))
        .trim(csv::Trim::All);

    let (mut rows, mut name_column, mut address_column) = (Rows::new(), None, None);
    for record in reader.from_reader(text.as_bytes()).records() {
        let record = record.with_context(|| format!("cannot read {file}"))?;
        let cells: Vec<_> = record.iter().map(|cell| cell.trim_matches(['"', ' '])).collect();
        let with_at = cells.iter().rposition(|cell| cell.contains('@'));
        if with_at.is_none() && rows.is_empty() {
            let heading = |fits: &dyn Fn(&str) -> bool| {
                cells.iter().position(|cell| fits(&cell.to_lowercase()))
            };
            name_column = heading(&|cell| NAME_HEADINGS.contains(&cell)).or(name_column);
            address_column =
                heading(&|cell| cell.contains("mail") || cell == "address").or(address_column);
            if name_column.is_some() || address_column.is_some() || cells.len() != 2 {
                continue;
            }
        }
        let at = address_column.or(with_at);
        let name = name_column.or_else(|| {
            (0..cells.len()).find(|column| Some(*column) != at && !cells[*column].is_empty())
        });
        let Some(name) = name.and_then(|column| cells.get(column)).filter(|name| !name.is_empty())
        else {
            continue;
        };
        let cell = at.or(Some(1)).and_then(|at| cells.get(at)).copied().unwrap_or("");
        // A row with no address says nothing, and the other sources may know.
        if !cell.is_empty() {
            let line = record.position().map_or(0, csv::Position::line);
            let parsed =
                cell.trim_start_matches("mailto:").parse::<Named>().map(|named| named.0.email);
            rows.entry((*name).to_owned())
                .or_default()
                .push(parsed.map_err(|cause| format!("{file}:{line}: {cause}")));
        }
    }
    if !rows.is_empty() && rows.values().flatten().all(Result::is_err) && !text.contains('@') {
        bail!(
            "{file} holds no address; write a name and an address on each line, such as `ana,ana@example.org`"
        );
    }
    Ok(rows)
}

pub struct Directory<'a> {
    settings: &'a Settings,
    file: Rows,
    found: RefCell<BTreeMap<String, Result<Address, String>>>,
    timeouts: std::cell::Cell<usize>,
}

impl<'a> Directory<'a> {
    pub fn load(settings: &'a Settings) -> Result<Self> {
        let file = settings.address_file.as_deref().map(read_rows).transpose()?.unwrap_or_default();
        Ok(Self { settings, file, found: RefCell::default(), timeouts: 0.into() })
    }

    /// The rows of the file that cannot be used.
    pub fn faults(&self) -> impl Iterator<Item = &String> {
        self.file.values().flatten().filter_map(|row| row.as_ref().err())
    }

    /// The address, or why there is none.
    pub fn find(&self, user: &str) -> Result<Address, String> {
        self.found.borrow_mut().entry(user.to_owned()).or_insert_with(|| self.look_up(user)).clone()
    }

    fn look_up(&self, user: &str) -> Result<Address, String> {
        if let Some(rows) = self.file.get(user) {
            return match rows.iter().all(|row| *row == rows[0]) {
                true => rows[0].clone(),
                false => Err("address_file gives them different addresses; keep one".into()),
            };
        }
        if !text::is_plain_name(user) {
            return Err("their name is not a plain login name; list them in address_file".into());
        }
        if let Some(found) = self.ask(user)? {
            return Ok(found);
        }
        match &self.settings.domain {
            // Such a name would choose its own domain.
            Some(_) if user.contains('@') => {
                Err("their name holds an @; list them in address_file".into())
            }
            Some(domain) => address(&format!("{user}@{domain}")),
            None if self.settings.transport().is_none() => {
                address(&format!("{}@localhost", user.replace('@', ".")))
            }
            None => {
                Err("no source of addresses knows them; list them in address_file, or set `domain`"
                    .into())
            }
        }
    }

    /// Runs the site's command. No output, with status 0 or 1, means that it does not know the
    /// user. A failure is not taken to mean that, as the domain might then give the wrong person.
    fn ask(&self, user: &str) -> Result<Option<Address>, String> {
        let Some((program, arguments)) = self.settings.address_command.split_first() else {
            return Ok(None);
        };
        if self.timeouts.get() >= MOST_TIMEOUTS {
            return Err("address_command keeps timing out; check the directory that it asks".into());
        }
        let mut lookup = Command::new(program);
        lookup.args(arguments.iter().map(|argument| argument.replace("{user}", user)));
        if !arguments.iter().any(|argument| argument.contains("{user}")) {
            lookup.arg(user);
        }
        let finished = command::capture(&mut lookup, &[], LOOKUP_LIMIT)
            .map_err(|error| format!("address_command: {error:#}"))?;
        self.timeouts.set(self.timeouts.get() + usize::from(finished.status.is_none()));
        let silent = finished.output.trim().is_empty() && finished.stderr.trim().is_empty();
        let unknown = silent && finished.status.is_some_and(|status| status.code() == Some(1));
        if let Some(failure) = finished.failure(LOOKUP_LIMIT).filter(|_| !unknown) {
            return Err(format!("address_command {failure}"));
        }
        // `ldapsearch -LLL` prints a `dn:` line and then `mail: ADDRESS`.
        let lines = finished
            .output
            .lines()
            .map(str::trim)
            .filter(|line| !line.starts_with("dn:") && !line.starts_with('#'));
        let first = lines
            .map(|line| line.strip_prefix("mail:").unwrap_or(line).trim())
            .find(|line| !line.is_empty());
        first.map(address).transpose().map_err(|cause| format!("address_command: {cause}"))
    }
}

/// Who answers for each account.
#[derive(Default)]
pub struct Owners(Rows);

impl Owners {
    pub fn load(settings: &Settings) -> Result<Self> {
        Ok(Self(settings.owners_file.as_deref().map(read_rows).transpose()?.unwrap_or_default()))
    }

    pub fn faults(&self) -> impl Iterator<Item = &String> {
        self.0.values().flatten().filter_map(|row| row.as_ref().err())
    }

    pub fn of(&self, account: &str) -> impl Iterator<Item = &Address> + use<'_> {
        self.0.get(account).into_iter().flatten().flatten()
    }
}
