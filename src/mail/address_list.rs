//! Rows of a name and an address, as a person or a spreadsheet may have saved them. Where the columns
//! leave any doubt, the file is refused: a wrong guess would send one person's notice to another.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};

use super::settings::Named;

/// Each name's addresses, or why its row cannot be used.
pub type Rows = BTreeMap<String, Vec<Result<Named, String>>>;

#[derive(Clone, Copy, PartialEq)]
pub enum ListOf {
    Users,
    /// With the addresses of their owners.
    Accounts,
}

/// Headings with only their letters kept, the surest first.
const LOGINS: [&str; 11] = [
    "username",
    "login",
    "loginname",
    "unixlogin",
    "unixname",
    "user",
    "netid",
    "loginid",
    "clusterlogin",
    "userid",
    "uid",
];
const ACCOUNTS: [&str; 4] = ["account", "accountname", "project", "group"];
/// What a person is called: in full, or else in two parts.
const FULL_NAMES: [&str; 6] = ["fullname", "realname", "displayname", "name", "cn", "gecos"];
const GIVEN_NAMES: [&str; 3] = ["firstname", "givenname", "forename"];
const SURNAMES: [&str; 4] = ["lastname", "surname", "familyname", "sn"];
/// The heading of a language has one of these in it.
const LANGUAGES: [&str; 3] = ["lang", "locale", "sprache"];
/// The words in the heading of an address.
const OF_AN_ADDRESS: [&str; 4] = ["email", "mail", "address", "adresse"];
/// What else it may say, if that is a person's own. Any other word may name someone else.
const OF_ONES_OWN: [&str; 10] = [
    "e",
    "user",
    "users",
    "own",
    "work",
    "primary",
    "preferred",
    "contact",
    "campus",
    "university",
];

#[derive(Clone, Copy)]
struct Columns {
    name: usize,
    address: usize,
    /// The parts of a person's real name, in order.
    real_name: [Option<usize>; 2],
    language: Option<usize>,
    /// How many there are.
    count: usize,
}

impl Columns {
    fn unheaded(name: usize, address: usize, cells: &[&str]) -> Self {
        Self { name, address, real_name: [None; 2], language: None, count: cells.len() }
    }

    fn real_name(self, cells: &[&str]) -> Option<String> {
        let parts = self.real_name.into_iter().flatten().filter_map(|at| cells.get(at).copied());
        let name = parts.collect::<Vec<_>>().join(" ");
        Some(name.trim().to_owned()).filter(|name| !name.is_empty())
    }

    fn unless_shifted(self, cells: &[&str]) -> Result<Self> {
        if cells.iter().skip(self.count).any(|cell| cell.contains('@')) {
            bail!("the row has an address beyond the last heading; keep one address in its column");
        }
        Ok(self)
    }
}

pub fn parse(text: &str, file: &str, of: ListOf) -> Result<Rows> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(delimiter(text)).has_headers(false).flexible(true);
    reader.comment(Some(b'#')).trim(csv::Trim::All);

    let (mut rows, mut headed) = (Rows::new(), None);
    // Where the address stands in the first row of each width.
    let mut usual_places = BTreeMap::new();
    for record in reader.from_reader(text.as_bytes()).records() {
        let record = record.with_context(|| format!("cannot read {file}"))?;
        let line = record.position().map_or(0, csv::Position::line);
        let cells: Vec<_> = record.iter().map(|cell| cell.trim_matches(['"', ' '])).collect();
        let is_above_the_rows = rows.is_empty() && !cells.iter().any(|cell| cell.contains('@'));
        if is_above_the_rows {
            let found = by_headings(&cells, of).with_context(|| format!("{file}:{line}"))?;
            if found.is_some() || (headed.is_none() && cells.len() != 2) {
                headed = found;
                continue;
            }
        }

        let columns = match headed {
            Some(columns) => columns.unless_shifted(&cells),
            None => by_content(&cells, &mut usual_places),
        };
        let columns = columns.with_context(|| format!("{file}:{line}"))?;
        let [name, cell] =
            [columns.name, columns.address].map(|column| cells.get(column).copied().unwrap_or(""));
        // A row with no address says nothing, and the other sources may know.
        if !name.is_empty() && !cell.is_empty() {
            let parsed = cell.trim_start_matches("mailto:").parse::<Named>();
            let language =
                columns.language.and_then(|at| cells.get(at)).filter(|it| !it.is_empty());
            let parsed = parsed.map(|own| Named {
                name: columns.real_name(&cells).or(own.name),
                language: language.map(|it| (*it).to_owned()),
                ..own
            });
            let parsed = parsed.map_err(|cause| format!("{file}:{line}: {cause}"));
            rows.entry(name.to_owned()).or_default().push(parsed);
        }
    }

    if !rows.is_empty() && !text.contains('@') {
        bail!(
            "{file} holds no address; write a name and an address on each line, such as `ana,ana@example.org`"
        );
    }
    Ok(rows)
}

fn delimiter(text: &str) -> u8 {
    let rows = text.lines().filter(|line| line.contains('@') && !line.starts_with('#'));
    let sample: String = rows.take(20).collect();
    let count = |delimiter: &u8| sample.bytes().filter(|byte| byte == delimiter).count();
    let found = [b'|', b'\t', b';', b','].into_iter().filter(|delimiter| count(delimiter) > 0);
    found.max_by_key(count).unwrap_or(b' ')
}

/// `None` if the cells are no headings, but a title or a row.
fn by_headings(cells: &[&str], of: ListOf) -> Result<Option<Columns>> {
    let letters = |cell: &&str| cell.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
    let headings: Vec<_> = cells.iter().map(letters).collect();
    let first_of = |known: &[&str]| {
        known.iter().find_map(|wanted| headings.iter().position(|heading| heading == wanted))
    };
    let language = headings.iter().position(|it| LANGUAGES.iter().any(|word| it.contains(word)));
    let is_an_address = |at: &usize| {
        (headings[*at].contains("mail") || headings[*at] == "address") && Some(*at) != language
    };
    let addresses: Vec<_> = (0..cells.len()).filter(is_an_address).collect();
    let is_another =
        |at: &usize| !is_an_address(at) && !headings[*at].is_empty() && Some(*at) != language;
    let others: Vec<_> = (0..cells.len()).filter(is_another).collect();

    let named = match of {
        ListOf::Users => first_of(&LOGINS),
        ListOf::Accounts => first_of(&ACCOUNTS),
    };
    let is_a_title = named.is_none() && cells.iter().any(|cell| cell.split(' ').count() > 3);
    if others.is_empty()
        || is_a_title
        || (addresses.is_empty() && (named.is_none() || others.len() < 2))
    {
        return Ok(None);
    }

    let wanted = if of == ListOf::Users { "user" } else { "account" };
    let name = match (named, &others[..]) {
        (Some(name), _) | (None, &[name]) => name,
        _ => bail!("it is not clear which column has the names; head that one `{wanted}`"),
    };
    let says_only = |at: &usize, allowed: &[&str]| {
        other_words(cells[*at]).iter().all(|word| allowed.contains(&word.as_str()))
    };
    let is_theirs = |at: &usize| of == ListOf::Accounts || says_only(at, &OF_ONES_OWN);
    let theirs: Vec<_> = addresses.iter().copied().filter(is_theirs).collect();
    let plain: Vec<_> = theirs.iter().filter(|at| says_only(at, &["e"])).collect();
    let address = match (&plain[..], &theirs[..], &others[..]) {
        (&[&only], ..) | ([], &[only], _) => only,
        // Such as `user,contact`.
        (_, _, &[first, second]) if addresses.is_empty() => {
            if name == first {
                second
            } else {
                first
            }
        }
        _ => bail!(
            "it is not clear which column has each {wanted}'s own address; head that one `email`, and no other"
        ),
    };
    if !is_theirs(&address) {
        bail!("`{}` is not each {wanted}'s own address; add a column `email`", cells[address]);
    }
    let in_parts = [first_of(&GIVEN_NAMES), first_of(&SURNAMES)];
    let real_name = match in_parts {
        [Some(_), _] => in_parts,
        [None, _] => [first_of(&FULL_NAMES).filter(|at| *at != name), None],
    };
    Ok(Some(Columns { name, address, real_name, language, count: cells.len() }))
}

/// The words of a heading, apart from those that say it is an address.
fn other_words(heading: &str) -> Vec<String> {
    let without = |heading: String, word: &&str| heading.replace(word, " ");
    let rest = OF_AN_ADDRESS.iter().fold(heading.to_lowercase(), without);
    rest.split(|c: char| !c.is_alphabetic())
        .filter(|word| !word.is_empty())
        .map(Into::into)
        .collect()
}

/// With no headings, a row has one address, in the same place as in others, and one likely login.
fn by_content(cells: &[&str], usual_places: &mut BTreeMap<usize, usize>) -> Result<Columns> {
    const ADD_HEADINGS: &str =
        "add a first line that heads the columns, with `user` and `email` for those to use";

    let filled: Vec<_> = (0..cells.len()).filter(|at| !cells[*at].is_empty()).collect();
    let addresses: Vec<_> = filled.iter().copied().filter(|at| cells[*at].contains('@')).collect();
    let address = match (&addresses[..], &filled[..]) {
        ([], _) => return Ok(Columns::unheaded(0, 1, cells)),
        // A login may have an @ too.
        (&[address], _) | (_, &[_, address]) => address,
        _ => bail!("the row has several addresses; {ADD_HEADINGS}"),
    };
    if cells.len() > 2 && *usual_places.entry(cells.len()).or_insert(address) != address {
        bail!("its address is in another column than those above; {ADD_HEADINGS}");
    }

    let others: Vec<_> = filled.into_iter().filter(|at| *at != address).collect();
    let is_like_a_login = |at: &&usize| {
        cells[**at].starts_with(|c: char| c.is_ascii_lowercase()) && !cells[**at].contains(' ')
    };
    let name = match others.iter().filter(is_like_a_login).collect::<Vec<_>>()[..] {
        [] => others.first().copied().unwrap_or(cells.len()),
        [&only] => only,
        _ => bail!("it is not clear which column has the names; {ADD_HEADINGS}"),
    };
    Ok(Columns::unheaded(name, address, cells))
}
