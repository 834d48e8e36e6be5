//! Who has which address: from a file, then from the site's command, then from the domain.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use lettre::Address;

use super::address_list::{ListOf, Rows, parse};
use super::settings::{Named, address};
use super::{Settings, unlisted};
use crate::input::{command, read_text};
use crate::model::{Seconds, text};
use crate::store::Store;

const LOOKUP_LIMIT: Seconds = Seconds(30);
/// After this many time-outs the directory is taken to be down.
const MOST_TIMEOUTS: usize = 3;
/// Accounts that belong to no person.
const SYSTEM_ACCOUNTS: [&str; 4] = ["root", "nobody", "nfsnobody", "daemon"];
/// A shorter list may hold only exceptions, none of whom ran a job.
const FEWEST_IN_A_FULL_LIST: usize = 10;
const LONGEST_NAME: usize = 60;
/// What exports write in an empty cell.
const NO_NAMES: [&str; 5] = ["null", "none", "nan", "na", "unknown"];

/// Whether no address can be made of this name. A number is a UID that no longer resolves.
pub fn is_no_person(user: &str) -> bool {
    SYSTEM_ACCOUNTS.contains(&user) || user.bytes().all(|byte| byte.is_ascii_digit())
}

/// `None` for what is more likely a login, an address or a remark.
fn as_greeted(name: &str, user: &str) -> Option<String> {
    let name = match name.split_once(',') {
        Some((surname, given)) if !surname.trim().contains(' ') => format!("{given} {surname}"),
        // What follows a whole name is a title or a department.
        Some((whole, _)) => whole.to_owned(),
        None => name.to_owned(),
    };
    let name = text::printable(&name).split_whitespace().collect::<Vec<_>>().join(" ");

    let is_odd = |c: char| c.is_ascii() && !c.is_ascii_alphabetic() && !" .,'-".contains(c);
    let is_a_name =
        name.contains(char::is_alphabetic) && !name.contains(is_odd) && !name.contains('\u{fffd}');
    Some(name).filter(|name| {
        is_a_name
            && name != user
            && !NO_NAMES.contains(&&*name.to_lowercase())
            && name.chars().count() <= LONGEST_NAME
    })
}

/// What a file with no rows looks like.
#[derive(Clone, Copy, PartialEq)]
enum Empty {
    /// It holds only comments, or there is no file or no lack of rows.
    OnPurpose,
    /// As a new list does, and an export that found nobody.
    OnlyHeadings,
    ByAccident,
}

fn read_rows(path: Option<&Path>, of: ListOf) -> Result<(Rows, Empty)> {
    let Some(path) = path else { return Ok((Rows::new(), Empty::OnPurpose)) };
    let text = read_text(path)?;
    let rows = parse(&text, &path.display().to_string(), of)?;

    let lines = || text.lines().map(str::trim).filter(|line| !line.is_empty());
    let empty = match Vec::from_iter(lines().filter(|line| !line.starts_with('#')).take(2))[..] {
        _ if !rows.is_empty() => Empty::OnPurpose,
        [] if lines().next().is_some() => Empty::OnPurpose,
        [only] if only.to_lowercase().contains("mail") => Empty::OnlyHeadings,
        _ => Empty::ByAccident,
    };
    Ok((rows, empty))
}

pub struct Directory<'a> {
    settings: &'a Settings,
    file: Rows,
    empty: Empty,
    /// The last addresses of those whom the file has lost.
    unlisted: RefCell<BTreeMap<String, String>>,
    found: RefCell<BTreeMap<String, Result<Address, String>>>,
    timeouts: std::cell::Cell<usize>,
}

impl<'a> Directory<'a> {
    pub fn load(settings: &'a Settings) -> Result<Self> {
        let (file, empty) = read_rows(settings.address_file.as_deref(), ListOf::Users)?;
        let (unlisted, found, timeouts) = Default::default();
        Ok(Self { settings, file, empty, unlisted, found, timeouts })
    }

    /// Learns where people's mail went before, so that `domain` is not used for those who had another address.
    pub fn recall(&self, store: &Store) -> Result<()> {
        if let (Some(_), Some(domain)) = (&self.settings.address_file, &self.settings.domain) {
            self.unlisted.replace(unlisted::last_addresses(store, &self.file, domain)?);
        }
        Ok(())
    }

    /// The rows of the file that cannot be used.
    pub fn faults(&self) -> impl Iterator<Item = &String> {
        self.file.values().flatten().filter_map(|row| row.as_ref().err())
    }

    /// What to say of a file that lists nobody, where `domain` would make up everyone's address.
    fn emptied(&self) -> Option<String> {
        let path = self.settings.address_file.as_ref()?.display();
        let had_people = self.empty == Empty::OnlyHeadings && !self.unlisted.borrow().is_empty();
        ((self.empty == Empty::ByAccident || had_people) && self.settings.domain.is_some()).then(|| format!(
            "{path} lists nobody, so every address would be a guess. Restore it, or if it is meant to be empty, leave only a line that starts with # in it"
        ))
    }

    /// Why no address is to be made of this login.
    fn doubt_of_a_guess(&self, user: &str) -> Option<String> {
        let path = self.settings.address_file.as_ref()?.display();
        let lost = |last: &String| {
            format!(
                "their last message went to {last}, and {path} does not list them; list them there"
            )
        };
        self.emptied().or_else(|| self.unlisted.borrow().get(user).map(lost))
    }

    /// What to say of a file that was emptied, or of a long one that has none of these users, as its
    /// names are then no logins.
    pub fn knows_none_of<'u>(&self, users: impl IntoIterator<Item = &'u str>) -> Option<String> {
        let path = self.settings.address_file.as_ref()?;
        let users: Vec<_> = users.into_iter().collect();
        let Some(example) = self.file.keys().next() else { return self.emptied() };
        let is_useless = self.file.len().min(users.len()) >= FEWEST_IN_A_FULL_LIST
            && !users.iter().any(|user| self.file.contains_key(*user));
        is_useless.then(|| format!(
            "{} lists none of the {} who ran jobs: its names are such as `{}`. Head the column of logins `user`",
            path.display(),
            text::count(users.len(), "user"),
            text::brief(example, 40),
        ))
    }

    /// The address, or why there is none.
    pub fn find(&self, user: &str) -> Result<Address, String> {
        self.found.borrow_mut().entry(user.to_owned()).or_insert_with(|| self.look_up(user)).clone()
    }

    /// What they are called, if the file or this host knows.
    pub fn real_name(&self, user: &str) -> Option<String> {
        let listed = self.file.get(user).into_iter().flatten().flatten();
        let mut listed = listed.filter_map(|named| named.name.as_deref());
        listed.find_map(|name| as_greeted(name, user)).or_else(|| {
            let entry = nix::unistd::User::from_name(user).ok()??;
            // After the name come a room and telephone numbers.
            as_greeted(entry.gecos.to_string_lossy().split(',').next()?, user)
        })
    }

    /// As the file has it.
    pub fn language(&self, user: &str) -> Option<&str> {
        self.file.get(user)?.iter().flatten().find_map(|named| named.language.as_deref())
    }

    /// All that the file has.
    pub fn languages(&self) -> impl Iterator<Item = &str> {
        self.file.values().flatten().flatten().filter_map(|named| named.language.as_deref())
    }

    fn look_up(&self, user: &str) -> Result<Address, String> {
        if let Some(rows) = self.file.get(user) {
            let address = |row: &Result<Named, String>| row.clone().map(|named| named.email);
            return match rows.iter().all(|row| address(row) == address(&rows[0])) {
                true => address(&rows[0]),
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
            _ if is_no_person(user) => {
                Err("it is a system account or a bare UID; to write to someone, list it in address_file".into())
            }
            // Such a name would choose its own domain.
            Some(_) if user.contains('@') => {
                Err("their name holds an @; list them in address_file".into())
            }
            Some(domain) => match self.doubt_of_a_guess(user) {
                Some(doubt) => Err(doubt),
                None => address(&format!("{user}@{domain}")),
            },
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
        let finished = command::capture(&mut lookup, LOOKUP_LIMIT)
            .map_err(|error| format!("address_command: {error:#}"))?;
        self.timeouts.set(self.timeouts.get() + usize::from(finished.status.is_none()));
        let silent = finished.output.trim().is_empty() && finished.stderr.trim().is_empty();
        let unknown = silent && finished.status.is_some_and(|status| status.code() == Some(1));
        if let Some(failure) = finished.failure(LOOKUP_LIMIT).filter(|_| !unknown) {
            return Err(format!("address_command {failure}"));
        }
        // `ldapsearch -LLL` prints a `dn:` line and then `mail: ADDRESS`, and folds long lines.
        let unfolded = finished.output.replace("\r\n", "\n").replace("\n ", "");
        let lines = unfolded.lines().map(str::trim);
        let lines = lines.filter(|line| !line.starts_with("dn:") && !line.starts_with('#'));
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
        Ok(Self(read_rows(settings.owners_file.as_deref(), ListOf::Accounts)?.0))
    }

    pub fn faults(&self) -> impl Iterator<Item = &String> {
        self.0.values().flatten().filter_map(|row| row.as_ref().err())
    }

    pub fn of(&self, account: &str) -> impl Iterator<Item = &Named> + use<'_> {
        self.0.get(account).into_iter().flatten().flatten()
    }
}
