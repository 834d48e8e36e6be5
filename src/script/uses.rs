//! What a script does with each of its variables. One that only gives programs their figures can
//! take another value. One that also counts seeds or names a file cannot.

use foldhash::HashMap;

use super::values::is_a_name;

/// Of variables that are set from one another.
const LONGEST_CHAIN: usize = 4;

#[derive(Clone, Copy)]
pub enum Use<'s> {
    Figure,
    /// It is the value of this other variable.
    For(&'s str),
    Other,
}

/// By name, each with the word that it stands in.
#[derive(Default)]
pub struct Uses<'s>(HashMap<&'s str, Vec<(&'s str, Use<'s>)>>);

impl<'s> Uses<'s> {
    /// A name counts without its `$` too, as in arithmetic or in Python.
    pub fn note(&mut self, word: &'s str, how: Use<'s>) {
        let is_an_option = word.starts_with('-') && !word.contains('$');
        for name in word.split(|c| !is_a_name(c)).filter(|name| !name.is_empty() && !is_an_option) {
            self.0.entry(name).or_default().push((word, how));
        }
    }

    pub fn first(&self, name: &str) -> Option<&'s str> {
        self.0.get(name)?.first().map(|(word, _)| *word)
    }

    /// The first word in which it is more than a figure.
    pub fn other(&self, name: &str) -> Option<&'s str> {
        self.other_within(name, LONGEST_CHAIN)
    }

    fn other_within(&self, name: &str, steps: usize) -> Option<&'s str> {
        let mut followed = Vec::new();
        self.0.get(name)?.iter().find_map(|(word, how)| match *how {
            Use::Figure => None,
            Use::For(other) if other == name || followed.contains(&other) => None,
            Use::For(other) if steps > 0 && followed.len() < LONGEST_CHAIN * 4 => {
                followed.push(other);
                self.other_within(other, steps - 1)
            }
            Use::For(_) | Use::Other => Some(*word),
        })
    }
}
