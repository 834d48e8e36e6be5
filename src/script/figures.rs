//! Reads a script's commands for their figures.

use super::figure::{Figure, Sureness};
use super::programs::{Counts, PROGRAMS};
use super::room::Room;
use super::shell::{self, BREAK, Command, Word};
use super::uses::{Use, Uses};
use super::values::{Value, Variables, is_a_name};
use super::words::{devices_apart, figure_in, is_an_options_value, pair};

const SET_VARIABLES: [&str; 7] =
    ["export", "declare", "local", "readonly", "typeset", "set", "setenv"];
const KEYWORDS: [&str; 4] = ["then", "else", "do", "{"];

#[derive(Default)]
pub struct Found<'s> {
    pub figures: Vec<Figure<'s>>,
    pub uses: Uses<'s>,
    /// The words of arithmetic and those that end a loop, with what each comes to.
    pub sums: Vec<(&'s str, Option<u64>)>,
    pub loops: Vec<(&'s str, Option<u64>)>,
    /// The first word that starts ranks, and the first that starts a program once on each node.
    pub starter: Option<&'s str>,
    pub once_a_node: Option<&'s str>,
    pub words: usize,
}

/// `directive` is what the scheduler's own lines start with.
pub fn find<'s>(script: &'s str, directive: &str, room: &Room) -> Found<'s> {
    let commands = shell::commands(script);
    let mut reader = Reader {
        variables: Variables::new(room),
        found: Found::default(),
        counters: Vec::new(),
        submits_jobs: commands.iter().any(asks_for_a_job),
        command: 0,
        pipeline: 0,
    };
    let exported = script.lines().filter(|line| line.starts_with(directive));
    for text in exported.flat_map(|line| line.split([' ', ',', '"', '\''])) {
        let text = text.trim_start_matches("--export=");
        if text.contains("_NUM_THREADS=") {
            reader.read(
                &Command { words: vec![Word { text, expands: false }], ..Command::default() },
                false,
            );
        }
    }

    let is_a_job = |text: &str| text.lines().any(|line| line.trim_start().starts_with(directive));
    // A new directive is an empty command, and must not change the numbers of the others.
    for command in commands.iter().filter(|command| !command.words.is_empty()) {
        reader.read(command, false);
        for document in
            command.documents.iter().filter(|text| !is_a_job(text) && !asks_for_a_job(command))
        {
            shell::commands_in_a_document(document)
                .iter()
                .for_each(|inner| reader.read(inner, true));
        }
    }
    for figure in reader.found.figures.iter_mut().filter(|figure| figure.counts == Counts::Devices)
    {
        if figure.value.through.iter().any(|name| reader.counters.contains(name)) {
            figure.sureness = Sureness::Unseen;
        }
    }
    reader.found
}

fn asks_for_a_job(command: &Command) -> bool {
    command.words.iter().any(|word| {
        let name = word.text.split('=').next().and_then(|name| name.rsplit('/').next());
        PROGRAMS.other_jobs.iter().any(|other| Some(other.as_str()) == name)
            || word.text == "#SBATCH"
    })
}

/// As in `i=$((i + 1))`, which may be done any number of times.
fn counts_up(name: &str, value: &str) -> bool {
    value.starts_with("$((") && value.split(|c| !is_a_name(c)).any(|part| part == name)
}

fn is_a_starter(program: &str) -> bool {
    PROGRAMS.starters.iter().any(|starter| starter == program)
}

struct Reader<'s, 'r> {
    variables: Variables<'s, 'r>,
    found: Found<'s>,
    /// The variables that count up.
    counters: Vec<&'s str>,
    submits_jobs: bool,
    command: usize,
    pipeline: usize,
}

impl<'s> Reader<'s, '_> {
    fn read(&mut self, command: &Command<'s>, is_in_a_document: bool) {
        let keywords =
            command.words.iter().take_while(|word| KEYWORDS.contains(&word.text)).count();
        let words = &command.words[keywords..];
        let texts = Vec::from_iter(words.iter().map(|word| word.text));
        let first_figure = self.found.figures.len();
        self.found.words += words.len();

        let prints = matches!(texts.first(), Some(&("echo" | "printf")));
        match texts[..] {
            _ if asks_for_a_job(command) => self.note_others(words),
            _ if prints && !command.is_redirected => {}
            [.., "[" | "[[", "-n" | "-z", _, "]" | "]]"] => {}
            ["for", head] if head.starts_with("((") => self.read_counting_loop(words[1]),
            ["for", name, "in", ..] => self.read_loop(name, &words[3..]),
            _ => {
                for simple in words.split(|word| word.text == BREAK) {
                    self.read_simple(simple, is_in_a_document);
                }
            }
        }

        // Text that it keeps or writes may be a command for a job that it submits.
        let is_text = prints || is_in_a_document || (texts.len() > 2 && texts[0].ends_with('='));
        let is_pinned =
            (is_text && self.submits_jobs) || texts.iter().any(|text| PROGRAMS.pins(text));
        self.finish_command(first_figure, is_pinned);
        self.command += 1;
        if !command.is_piped {
            self.pipeline = self.command;
        }
    }

    fn finish_command(&mut self, first_figure: usize, is_pinned: bool) {
        let figures = &mut self.found.figures[first_figure..];
        let of_threads =
            figures.iter().filter(|figure| figure.is_known() && figure.counts == Counts::Threads);
        let threads = of_threads.filter_map(Figure::amount).max().unwrap_or(1).max(1);
        for figure in figures {
            (figure.command, figure.pipeline) = (self.command, self.pipeline);
            if figure.is_for_each_thread {
                figure.unit = figure.unit.saturating_mul(threads);
            }
            if is_pinned && figure.sureness == Sureness::Known {
                figure.sureness = Sureness::Fixed;
            }
        }
    }

    fn note_others(&mut self, words: &[Word<'s>]) {
        words.iter().for_each(|word| self.found.uses.note(word.text, Use::Other));
    }

    /// Its variable gets the largest number among its words, as in `1 2 4`, `{0..3}` or `$(seq 8)`.
    fn read_loop(&mut self, name: &'s str, words: &[Word<'s>]) {
        self.note_others(words);
        let end = |word: &Word<'s>| match word.text.rsplit_once("..") {
            Some((_, end)) => Word { text: end.strip_suffix('}').unwrap_or(end), ..*word },
            None => *word,
        };
        let values = words.iter().flat_map(|word| self.variables.values_of(end(word)));
        let last =
            values.filter(|value| value.unit.is_empty()).filter_map(|value| value.number).max();
        self.set_loop(name, last);
    }

    /// `((i = 0; i < 4; i++))`.
    fn read_counting_loop(&mut self, head: Word<'s>) {
        self.note_others(&[head]);
        let test = head.text.split(';').nth(1).and_then(|test| test.split_once('<'));
        let Some((name, bound)) = test else { return };
        let last = self.variables.sum(bound.trim_start_matches('='));
        self.set_loop(
            name.trim_matches([' ', '$']),
            last.map(|last| last.saturating_sub((!bound.starts_with('=')).into())),
        );
    }

    fn set_loop(&mut self, name: &'s str, last: Option<u64>) {
        let value = Value { number: last, is_hidden: last.is_none(), ..Value::default() };
        self.found.loops.push((name, last));
        self.add(None, name, vec![value.clone()], true);
        self.variables.set(name, vec![value]);
    }

    fn read_simple(&mut self, words: &[Word<'s>], is_in_a_document: bool) {
        let (mut program, mut at, mut only_sets) = (None, 0, true);
        while let Some(word) = words.get(at) {
            let takes_the_next = (at > 0 && words[at - 1].text == "setenv")
                || (is_in_a_document
                    && !word.text.starts_with('-')
                    && PROGRAMS.entry(None, word.text).is_some());
            let (name, value, taken) = pair(&words[at..], takes_the_next);
            let is_an_option = name.starts_with(['-', '+']);
            let sets_a_variable =
                only_sets && !is_an_option && value.is_some() && name.chars().all(is_a_name);
            let is_exported = only_sets && at > 0 && SET_VARIABLES.contains(&words[0].text);
            only_sets &= sets_a_variable || is_exported || SET_VARIABLES.contains(&name);
            if !is_an_option {
                program = self.program_after(program, &words[..=at]);
            }

            match value {
                Some(value) => {
                    let apart = devices_apart(&words[at + taken - 1..]);
                    let values =
                        apart.map_or_else(|| self.values_of(figure_in(value)), |list| vec![list]);
                    let names_a_gpu =
                        value.text.starts_with("cuda:") && PROGRAMS.entry(program, name).is_none();
                    let how = match self.add(program, name, values.clone(), sets_a_variable) {
                        _ if sets_a_variable => Use::For(name),
                        true => Use::Figure,
                        false => Use::Other,
                    };
                    self.found.uses.note(value.text, how);
                    if names_a_gpu {
                        self.add_bare(value, program);
                    }
                    if sets_a_variable {
                        self.counters.extend(counts_up(name, value.text).then_some(name));
                        self.variables.set(name, values);
                    }
                }
                None if is_exported => {}
                None => {
                    self.found.uses.note(word.text, Use::Other);
                    let before = words[..at].last().map(|word| word.text);
                    if !PROGRAMS.timers.iter().any(|timer| Some(timer.as_str()) == before) {
                        self.add_bare(*word, program);
                    }
                }
            }
            at += taken;
        }
    }

    fn values_of(&mut self, word: Word<'s>) -> Vec<Value<'s>> {
        let values = self.variables.values_of(word);
        if word.text.starts_with("$((") {
            self.found.sums.extend(values.iter().map(|value| (word.text, value.number)));
        }
        values
    }

    /// The program whose options follow the last of `words`.
    fn program_after(
        &mut self,
        program: Option<&'static str>,
        words: &[Word<'s>],
    ) -> Option<&'static str> {
        let is_in_a_starter = program.is_some_and(is_a_starter);
        let (word, before) = words.split_last()?;
        let is_a_subcommand = program.is_some()
            && before.last().and_then(|it| PROGRAMS.program_in(it.text)) == program;
        // In `mpirun -np 8 a : -np 24 b`, the starter has options again.
        if word.text == ":" && self.found.starter.is_some() {
            return self.found.starter.and_then(|starter| PROGRAMS.program_in(starter));
        }
        let goes_on = if is_in_a_starter { is_an_options_value(words) } else { is_a_subcommand };
        if goes_on {
            return program;
        }

        let named = PROGRAMS.program_in(word.text);
        if named.is_some_and(is_a_starter) {
            self.found.starter.get_or_insert(word.text);
        } else if PROGRAMS.once_a_node.iter().any(|known| Some(known.as_str()) == named) {
            self.found.once_a_node.get_or_insert(word.text);
        }
        named.or(program.filter(|_| !is_in_a_starter))
    }

    fn add_bare(&mut self, word: Word<'s>, program: Option<&str>) {
        let values = self.values_of(figure_in(word));
        let (counts, sureness) = match word.text.as_bytes() {
            [b'-', ..] => {
                self.add(program, word.text, values, false);
                return;
            }
            [b'c', b'u', b'd', b'a', b':', ..] => (Counts::Devices, Sureness::Fixed),
            [b'$' | b'0'..=b'9', ..] => (Counts::Threads, Sureness::Bare),
            _ => return,
        };
        self.found.figures.extend(
            values.into_iter().map(|value| Figure::new(word.text, counts, sureness, value)),
        );
    }

    /// Returns whether the name is that of a figure, or likely to be.
    fn add(
        &mut self,
        program: Option<&str>,
        name: &'s str,
        values: Vec<Value<'s>>,
        is_a_variable: bool,
    ) -> bool {
        let entry = PROGRAMS.entry(program, name);
        if entry.is_none() && !PROGRAMS.may_be_threads(program, name) {
            return false;
        }
        for value in values {
            let figure = match entry {
                Some(entry) => Figure::of(entry, name, value),
                None => Figure::new(name, Counts::Threads, Sureness::Likely, value),
            };
            self.found.figures.push(Figure {
                is_a_variable,
                is_for_a_step: program == Some("srun"),
                ..figure
            });
        }
        entry.is_none_or(|entry| entry.counts != Counts::Nothing)
    }
}
