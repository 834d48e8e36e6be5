//! The figures that a script's commands fix for themselves, whatever its directives say.

use super::programs::{Counts, Entry, PROGRAMS};
use super::room::Room;
use super::shell::{self, BREAK, Command, Word};
use super::values::{Value, Variables, is_a_name};
use crate::model::Bytes;

/// A starter's options that take a path, and those that take two words.
const TAKE_A_PATH: [&str; 9] =
    ["hostfile", "machinefile", "f", "rankfile", "wdir", "output", "o", "error", "e"];
const TAKE_A_PAIR: [&str; 4] = ["mca", "gmca", "genv", "env"];
const SET_VARIABLES: [&str; 7] =
    ["export", "declare", "local", "readonly", "typeset", "set", "setenv"];
const KEYWORDS: [&str; 4] = ["then", "else", "do", "{"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sureness {
    /// The table says what it is.
    Known,
    /// So it does, and that a lower one would change the work.
    Fixed,
    /// An option that is often threads, or memory with no unit.
    Likely,
    /// Any other number.
    Bare,
    /// It is in another file, or on the script's command line.
    Unseen,
}

pub struct Figure<'s> {
    /// The option or the variable.
    pub name: &'s str,
    pub counts: Counts,
    pub sureness: Sureness,
    pub value: Value<'s>,
    /// What 1 stands for.
    pub unit: u64,
    /// It is the name of one of the script's variables that makes it a figure.
    pub is_a_variable: bool,
    /// It asks the scheduler for a step, and leaves nothing over for a program's own needs.
    pub is_for_a_step: bool,
}

impl Figure<'_> {
    /// For devices, how many it takes to have the last of them.
    pub fn amount(&self) -> Option<u64> {
        let number = self.value.number?;
        if self.counts == Counts::Devices {
            number.checked_add(1)
        } else {
            number.checked_mul(self.unit)
        }
    }
}

#[derive(Default)]
pub struct Found<'s> {
    pub figures: Vec<Figure<'s>>,
    /// The words of the commands that do this job's work.
    pub words: Vec<&'s str>,
    /// The first word that starts ranks, and the first that starts a program once on each node.
    pub starter: Option<&'s str>,
    pub once_a_node: Option<&'s str>,
}

/// `directive` is what the scheduler's own lines start with.
pub fn find<'s>(script: &'s str, directive: &str, room: &Room) -> Found<'s> {
    let mut reader = Reader { variables: Variables::new(room), found: Found::default() };
    let exported = script.lines().filter(|line| line.starts_with(directive));
    for text in exported.flat_map(|line| line.split([' ', ',', '"', '\''])) {
        let text = text.trim_start_matches("--export=");
        if text.contains("_NUM_THREADS=") {
            reader.read(&[Word { text, expands: false }]);
        }
    }

    for command in shell::commands(script).iter().filter(|command| does_work(command)) {
        reader.read(&command.words);
        let is_a_job =
            |text: &str| text.lines().any(|line| line.trim_start().starts_with(directive));
        for document in command.documents.iter().filter(|text| !is_a_job(text)) {
            for inner in shell::commands_in_a_document(document).iter().filter(|it| does_work(it)) {
                reader.read(&inner.words);
            }
        }
    }
    reader.found
}

fn does_work(command: &Command) -> bool {
    let mut words =
        command.words.iter().map(|word| word.text).skip_while(|it| KEYWORDS.contains(it));
    let only_prints =
        matches!(words.clone().next(), Some("echo" | "printf")) && !command.is_redirected;
    let asks_for_a_job = |word: &str| {
        let name = word.split('=').next().and_then(|name| name.rsplit('/').next());
        PROGRAMS.other_jobs.iter().any(|other| Some(other.as_str()) == name) || word == "#SBATCH"
    };
    !only_prints && !words.any(asks_for_a_job)
}

struct Reader<'s, 'r> {
    variables: Variables<'s, 'r>,
    found: Found<'s>,
}

/// A name with its value, and how many words they took.
type Pair<'s> = (&'s str, Option<Word<'s>>, usize);

impl<'s> Reader<'s, '_> {
    fn read(&mut self, words: &[Word<'s>]) {
        self.found.words.extend(words.iter().map(|word| word.text));
        let words = &words[words.iter().take_while(|word| KEYWORDS.contains(&word.text)).count()..];
        match words {
            [first, name, _, values @ ..] if first.text == "for" => {
                self.read_loop(name.text, values)
            }
            _ => words.split(|word| word.text == BREAK).for_each(|simple| self.read_simple(simple)),
        }
    }

    /// Its variable gets the largest number among its words, as in `1 2 4`, `{0..3}` or `$(seq 8)`.
    fn read_loop(&mut self, name: &'s str, words: &[Word<'s>]) {
        let last = |word: &Word<'s>| Word {
            text: word.text.rsplit("..").next().unwrap_or_default(),
            ..*word
        };
        let ends = words.iter().map(last).map(|end| match end.text.starts_with('$') {
            true => end,
            false => Word { text: end.text.trim_end_matches('}'), ..end },
        });
        let values = ends.flat_map(|word| self.variables.values_of(word));
        let number =
            values.filter(|value| value.unit.is_empty()).filter_map(|value| value.number).max();
        let value = Value { number, ..Value::default() };
        self.add(None, name, vec![value.clone()], true);
        self.variables.set(name, vec![value]);
    }

    fn read_simple(&mut self, words: &[Word<'s>]) {
        let (mut program, mut at, mut only_sets) = (None, 0, true);
        while let Some(word) = words.get(at) {
            let (name, value, taken) = pair(&words[at..], at > 0 && words[at - 1].text == "setenv");
            let is_an_option = name.starts_with(['-', '+']);
            let sets_a_variable =
                only_sets && !is_an_option && value.is_some() && name.chars().all(is_a_name);
            only_sets &= sets_a_variable || SET_VARIABLES.contains(&name);

            let is_in_a_starter = program.is_some_and(is_a_starter);
            let is_the_starters = is_in_a_starter && is_an_options_value(&words[..=at]);
            if !is_an_option && !is_the_starters {
                let named = PROGRAMS.program_in(word.text).filter(|_| {
                    !sets_a_variable || value.is_some_and(|it| it.text.contains(is_a_name))
                });
                let is_a_subcommand = !is_in_a_starter
                    && at > 0
                    && program.is_some()
                    && PROGRAMS.program_in(words[at - 1].text) == program;
                // The options after the program's name are its own.
                program =
                    named.filter(|_| !is_a_subcommand).or(program.filter(|_| !is_in_a_starter));
                self.note_program(named, word.text);
            }

            match value {
                Some(value) => {
                    let values = match devices_apart(&words[at + taken - 1..]) {
                        Some(list) => vec![list],
                        None => self.variables.values_of(figure_in(value)),
                    };
                    self.add(program, name, values.clone(), sets_a_variable);
                    if sets_a_variable {
                        self.variables.set(name, values);
                    }
                }
                None => self.add_bare(*word, program),
            }
            at += taken;
        }
    }

    fn note_program(&mut self, program: Option<&str>, word: &'s str) {
        if program.is_some_and(is_a_starter) {
            self.found.starter.get_or_insert(word);
        } else if PROGRAMS.once_a_node.iter().any(|known| Some(known.as_str()) == program) {
            self.found.once_a_node.get_or_insert(word);
        }
    }

    fn add_bare(&mut self, word: Word<'s>, program: Option<&str>) {
        let values = self.variables.values_of(word);
        if word.text.starts_with('-') {
            self.add(program, word.text, values, false);
        } else if word.text.starts_with(|c: char| c == '$' || c.is_ascii_digit()) {
            let each = values
                .into_iter()
                .map(|value| figure(word.text, Counts::Threads, Sureness::Bare, value));
            self.found.figures.extend(each);
        }
    }

    fn add(
        &mut self,
        program: Option<&str>,
        name: &'s str,
        values: Vec<Value<'s>>,
        is_a_variable: bool,
    ) {
        let entry = PROGRAMS.entry(program, name);
        for value in values {
            let found = match entry {
                Some(entry) => known(name, entry, value),
                None if PROGRAMS.may_be_threads(program, name) => {
                    figure(name, Counts::Threads, Sureness::Likely, value)
                }
                None => continue,
            };
            self.found.figures.push(Figure {
                is_a_variable,
                is_for_a_step: program == Some("srun"),
                ..found
            });
        }
    }
}

fn is_a_starter(program: &str) -> bool {
    PROGRAMS.starters.iter().any(|starter| starter == program)
}

fn figure<'s>(
    name: &'s str,
    counts: Counts,
    sureness: Sureness,
    mut value: Value<'s>,
) -> Figure<'s> {
    let is_a_count = value.unit.is_empty() && (value.list.is_empty() || counts == Counts::Devices);
    value.number = value.number.filter(|_| is_a_count || counts == Counts::Memory);
    Figure { name, counts, sureness, value, unit: 1, is_a_variable: false, is_for_a_step: false }
}

fn known<'s>(name: &'s str, entry: &Entry, value: Value<'s>) -> Figure<'s> {
    let sureness = match entry {
        Entry { unseen: true, .. } => Sureness::Unseen,
        Entry { counts: Counts::Ranks | Counts::Gpus | Counts::GpusPerNode, .. }
            if value.is_an_argument =>
        {
            Sureness::Unseen
        }
        Entry { keep: true, .. } => Sureness::Fixed,
        _ => Sureness::Known,
    };
    match entry.counts {
        Counts::Gpus if !value.list.is_empty() => figure(name, Counts::Devices, sureness, value),
        Counts::Memory => {
            let written =
                Bytes::parse(&format!("1{}", value.unit), Bytes(0)).and_then(Bytes::nonzero);
            // A bare number of which nothing is known is gigabytes if it is small.
            let guess = if value.number < Some(4096) { Bytes::GIB } else { Bytes::MIB };
            let unit = written.or(entry.unit());
            let sureness = if unit.is_some() { sureness } else { Sureness::Likely };
            Figure {
                unit: unit.unwrap_or(guess).0,
                ..figure(name, Counts::Memory, sureness, value)
            }
        }
        counts => figure(name, counts, sureness, value),
    }
}

/// Of `NAME=4`, `name = 4`, `name: 4`, `--name=4`, `--name 4`, `-n4` or `-Xmx4g`. A plain word has no value.
fn pair<'s>(words: &[Word<'s>], is_set_by_csh: bool) -> Pair<'s> {
    let [word, rest @ ..] = words else { return ("", None, 1) };
    let part = |text| Some(Word { text, ..*word });
    let could_be_a_figure = |next: &&Word| {
        figure_in(**next).text.starts_with(|c: char| c.is_ascii_digit() || c == '$' || c == '[')
    };
    let with_next = |name, skipped: usize| match rest.get(skipped).filter(could_be_a_figure) {
        Some(next) => (name, Some(*next), 2 + skipped),
        None => (name, None, 1),
    };
    let attached = word.text.split_at_checked(2);

    match word.text.split_once('=') {
        _ if word.text.starts_with("-Xm") => match word.text.split_at_checked(4) {
            Some((name, "")) => with_next(name, 0),
            Some((name, size)) => (name, part(size), 1),
            None => (word.text, None, 1),
        },
        _ if word.text.starts_with('$') => (word.text, None, 1),
        Some((_, option)) if option.starts_with("-Xm") => {
            pair(&[Word { text: option, ..*word }], false)
        }
        Some((name, "")) => match with_next(name, 0) {
            (_, None, _) => (name, part(""), 1),
            found => found,
        },
        Some((name, value)) => (name, part(value), 1),
        None if rest.first().is_some_and(|next| next.text == "=") => with_next(word.text, 1),
        None if is_set_by_csh || word.text.ends_with(':') => with_next(word.text, 0),
        None if !word.text.starts_with(['-', '+']) => (word.text, None, 1),
        None => match attached
            .filter(|(_, rest)| rest.starts_with(|c: char| c.is_ascii_digit() || c == '$'))
        {
            Some((name, value)) => (name, part(value), 1),
            None => with_next(word.text, 0),
        },
    }
}

/// The list that words such as `0 1 2 3` make.
fn devices_apart<'s>(words: &[Word]) -> Option<Value<'s>> {
    let counted =
        words.iter().zip(0u64..).take_while(|(word, device)| word.text.parse() == Ok(*device));
    let list = Vec::from_iter(counted.map(|(_, device)| device));
    (list.len() > 1).then(|| Value { number: list.last().copied(), list, ..Value::default() })
}

/// The figure in `gpu:a100:4`, `cuda:3`, `localhost:0,1` or `ppr:16:node`.
fn figure_in(word: Word) -> Word {
    let text = match word.text.split_once(':') {
        Some(("gpu" | "cuda" | "localhost", rest)) => rest.rsplit(':').next(),
        Some(("ppr", rest)) => rest.split(':').next(),
        _ => None,
    };
    Word { text: text.unwrap_or(word.text), ..word }
}

/// Of the last of `words`.
fn is_an_options_value(words: &[Word]) -> bool {
    let is_one_of = |word: &Word, options: &[&str]| {
        word.text.starts_with('-') && options.contains(&word.text.trim_start_matches('-'))
    };
    match words {
        [.., option, _, _] if is_one_of(option, &TAKE_A_PAIR) => true,
        [.., option, value] if value.text.contains('/') => is_one_of(option, &TAKE_A_PATH),
        [.., option, _] => {
            option.text.starts_with('-')
                && !option.text.contains(['=', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9'])
        }
        _ => false,
    }
}
