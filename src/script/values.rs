//! What a word of a script stands for, as far as the script and its request show.

use foldhash::HashMap;

use super::room::Room;
use super::shell::Word;
use crate::model::text::whole;

/// Of a variable that is set again and again.
const MOST_VALUES: usize = 16;
/// How a scheduler's own variables start. Their defaults are for runs outside a job.
const OF_A_SCHEDULER: [&str; 4] = ["SLURM_", "PBS_", "LSB_", "SGE_"];

/// Those that a launcher sets for each process.
const OF_A_RANK: [&str; 4] = ["OMPI_", "PMI_", "LOCAL_RANK", "CUDA_VISIBLE_DEVICES"];

#[derive(Clone, Debug, Default)]
pub struct Value<'s> {
    /// Of a list, the largest.
    pub number: Option<u64>,
    /// The letters after it.
    pub unit: &'s str,
    /// The items of `0,1,2`.
    pub list: Vec<u64>,
    /// Where it is written, if one figure there would take its place.
    pub written: Option<Word<'s>>,
    /// It is known only when the script runs, and not from its request.
    pub is_hidden: bool,
    /// The script's variables that it came through.
    pub through: Vec<&'s str>,
}

pub struct Variables<'s, 'r> {
    /// Each has every value that it was given, as it may have been set in a branch.
    own: HashMap<&'s str, Vec<Value<'s>>>,
    room: &'r Room,
}

pub fn is_a_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

impl<'s, 'r> Variables<'s, 'r> {
    pub fn new(room: &'r Room) -> Self {
        Self { own: HashMap::default(), room }
    }

    pub fn set(&mut self, name: &'s str, values: Vec<Value<'s>>) {
        let known = self.own.entry(name).or_default();
        known.extend(values);
        known.truncate(MOST_VALUES);
    }

    /// One at least. Their number does not depend on the request.
    pub fn values_of(&self, word: Word<'s>) -> Vec<Value<'s>> {
        if let Some((sum, unit)) =
            word.text.strip_prefix("$((").and_then(|rest| rest.rsplit_once("))"))
        {
            let number = self.sum(sum);
            let is_hidden = number.is_none() && !follows_the_job(sum);
            return vec![Value { number, unit, is_hidden, ..Value::default() }];
        }
        match reference(word.text) {
            Some((name, default, unit)) => {
                let default = Word { text: default, expands: false };
                let mut values = self.variable(name, default);
                values.iter_mut().filter(|_| !unit.is_empty()).for_each(|value| value.unit = unit);
                values
            }
            None if word.text.starts_with("${") => {
                vec![Value { is_hidden: !follows_the_job(word.text), ..Value::default() }]
            }
            None => vec![literal(word)],
        }
    }

    fn variable(&self, name: &'s str, default: Word<'s>) -> Vec<Value<'s>> {
        if let Some(number) = self.room.variable(name) {
            return vec![Value { number: Some(number), ..Value::default() }];
        }
        let is_given = OF_A_SCHEDULER.iter().any(|start| name.starts_with(start));
        let mut values = match self.own.get(name) {
            Some(values) => values.clone(),
            None if is_given && !self.room.could_have(name) => vec![Value::default()],
            None if default.text.is_empty() => {
                vec![Value { is_hidden: !follows_the_job(name), ..Value::default() }]
            }
            None => vec![literal(default)],
        };
        for value in values.iter_mut().filter(|value| value.through.len() < MOST_VALUES) {
            value.through.push(name);
        }
        values
    }

    /// Arithmetic with no brackets. Less than nothing is 0.
    pub fn sum(&self, text: &'s str) -> Option<u64> {
        let (mut total, mut is_added) = (0i64, true);
        for term in text.split_inclusive(['+', '-']) {
            let product = self.product(term.trim_end_matches(['+', '-']))?;
            total = if is_added { total.checked_add(product) } else { total.checked_sub(product) }?;
            is_added = term.ends_with('+');
        }
        Some(total.try_into().unwrap_or(0))
    }

    fn product(&self, text: &'s str) -> Option<i64> {
        let (mut total, mut multiplies) = (1i64, true);
        for factor in text.split_inclusive(['*', '/']) {
            let name = factor.trim_matches(['*', '/', ' ', '$', '{', '}']);
            let named = || {
                let values = self.variable(name, Word { text: "", expands: false });
                values.iter().map(|value| value.number).max()??.try_into().ok()
            };
            let number = name.parse().ok().or_else(named)?;
            total = if multiplies { total.checked_mul(number) } else { total.checked_div(number) }?;
            multiplies = factor.ends_with('*');
        }
        Some(total)
    }
}

fn follows_the_job(text: &str) -> bool {
    OF_A_SCHEDULER.iter().chain(&OF_A_RANK).any(|start| text.contains(start))
}

/// The name, the default and the unit of `$N`, `${N:-16}` or `${HEAP}g`.
fn reference(text: &str) -> Option<(&str, &str, &str)> {
    let rest = text.strip_prefix('$')?;
    let (inside, unit) =
        rest.strip_prefix('{').map_or(Some((rest, "")), |it| it.split_once('}'))?;
    let (name, default) = inside.split_at(inside.find(|c| !is_a_name(c)).unwrap_or(inside.len()));
    let default = match default {
        "" => default,
        _ => default.trim_start_matches(':').strip_prefix(['-', '='])?.trim_matches(['"', '\'']),
    };
    unit.bytes().all(|byte| byte.is_ascii_alphabetic()).then_some((name, default, unit))
}

/// `16`, `60g`, `60.GB`, `1.5G`, or a list such as `0,1,2`, `[0,1]`, `0:1` or `012`.
fn literal(word: Word) -> Value {
    let text = word.text.trim_matches(['[', ']', ',', '}']);
    // In `n_jobs=24,b=2`, more follows.
    let text =
        text.split_once(',').filter(|(_, rest)| rest.contains('=')).map_or(text, |(own, _)| own);
    let before_the_unit = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let figure = before_the_unit.trim_end_matches('.');
    let items: Vec<_> = match figure.split_once('.') {
        Some((number, _)) if figure.len() < text.len() => vec![number],
        _ if figure.starts_with("01") && !figure.contains([',', ':']) => {
            figure.split_inclusive(|_| true).collect()
        }
        _ => figure.split([',', ':']).collect(),
    };
    let Some(list) = items.into_iter().map(whole).collect::<Option<Vec<_>>>() else {
        return Value::default();
    };
    Value {
        number: list.iter().max().copied(),
        unit: &text[before_the_unit.len()..],
        list: if list.len() > 1 { list } else { Vec::new() },
        written: Some(Word { text: figure, ..word }),
        ..Value::default()
    }
}
