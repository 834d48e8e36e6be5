//! How a name and its figure are written among a command's words.

use super::shell::Word;
use super::values::Value;

/// A starter's options that take a path, and those that take two words.
const TAKE_A_PATH: [&str; 9] =
    ["hostfile", "machinefile", "f", "rankfile", "wdir", "output", "o", "error", "e"];
const TAKE_A_PAIR: [&str; 4] = ["mca", "gmca", "genv", "env"];

/// A name with its value, and how many words they took.
type Pair<'s> = (&'s str, Option<Word<'s>>, usize);

fn starts_a_figure(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit() || c == '$' || c == '[')
}

/// Of `NAME=4`, `name = 4`, `name: 4`, `--name=4`, `--name 4`, `-n4` or `-Xmx4g`. A plain word has a
/// value only if it `takes_the_next`.
pub fn pair<'s>(words: &[Word<'s>], takes_the_next: bool) -> Pair<'s> {
    let [word, rest @ ..] = words else { return ("", None, 1) };
    let part = |text| Some(Word { text, ..*word });
    let with_next = |name, skipped: usize| match rest
        .get(skipped)
        .filter(|next| starts_a_figure(figure_in(**next).text))
    {
        Some(next) => (name, Some(*next), 2 + skipped),
        None => (name, None, 1),
    };
    let attached = word.text.split_at_checked(2).filter(|(_, rest)| starts_a_figure(rest));
    // LAMMPS has `-pk gpu 4`.
    let has_a_word_between = match rest.first().map(|next| next.text) {
        Some("=" | ":") => true,
        Some("gpu") => word.text.starts_with('-'),
        _ => false,
    };

    match word.text.split_once('=') {
        _ if word.text.starts_with("-Xm") => match word.text.split_at_checked(4) {
            Some((name, "")) => with_next(name, 0),
            Some((name, size)) => (name, part(size), 1),
            None => (word.text, None, 1),
        },
        _ if word.text.starts_with(['$', '(']) => (word.text, None, 1),
        Some((_, option)) if option.starts_with("-Xm") => {
            pair(&[Word { text: option, ..*word }], false)
        }
        Some((name, "")) => match with_next(name, 0) {
            (_, None, _) => (name, part(""), 1),
            found => found,
        },
        Some((name, value)) => (name.rsplit(',').next().unwrap_or(name), part(value), 1),
        None if has_a_word_between => with_next(word.text, 1),
        None if takes_the_next || word.text.ends_with(':') => with_next(word.text, 0),
        None if !word.text.starts_with(['-', '+']) => (word.text, None, 1),
        None => {
            attached.map_or_else(|| with_next(word.text, 0), |(name, value)| (name, part(value), 1))
        }
    }
}

/// The figure in `gpu:a100:4`, `cuda:3`, `localhost:0,1`, `ppr:16:node` or `local[32]`.
pub fn figure_in(word: Word) -> Word {
    let text = match word.text.split_once([':', '[']) {
        Some(("gpu" | "cuda" | "localhost" | "local", rest)) => rest.rsplit(':').next(),
        Some(("ppr", rest)) => rest.split(':').next(),
        _ => None,
    };
    Word { text: text.unwrap_or(word.text), ..word }
}

/// The list that words such as `0 1 2 3` make.
pub fn devices_apart<'s>(words: &[Word]) -> Option<Value<'s>> {
    let counted =
        words.iter().zip(0u64..).take_while(|(word, device)| word.text.parse() == Ok(*device));
    let list = Vec::from_iter(counted.map(|(_, device)| device));
    (list.len() > 1).then(|| Value { number: list.last().copied(), list, ..Value::default() })
}

/// Of the last of `words`.
pub fn is_an_options_value(words: &[Word]) -> bool {
    let is_one_of = |word: &Word, options: &[&str]| {
        word.text.starts_with('-') && options.contains(&word.text.trim_start_matches('-'))
    };
    let has_its_value = |word: &Word| word.text.contains(|c: char| c == '=' || c.is_ascii_digit());
    match words {
        [.., option, _, _] if is_one_of(option, &TAKE_A_PAIR) => true,
        [.., option, value] if value.text.contains('/') => is_one_of(option, &TAKE_A_PATH),
        [.., option, _] => option.text.starts_with('-') && !has_its_value(option),
        _ => false,
    }
}
