//! A record's tokens, by their place in it.

use crate::input::fields::{Fields, unquote};
use crate::model::text::{decimal, whole};
use crate::records::batch::Flaw;

#[derive(Default)]
pub struct Tokens<'a>(pub Fields<'a>);

impl<'a> Tokens<'a> {
    #[inline(always)]
    pub fn raw(&self, at: usize) -> &'a str {
        self.0.get(at).trim_ascii_end()
    }

    #[inline(always)]
    pub fn is_text(&self, at: usize) -> bool {
        self.0.bytes(at).first() == Some(&b'"')
    }

    #[inline(always)]
    pub fn text(&self, at: usize) -> &'a str {
        unquote(self.raw(at))
    }

    /// `None` for -1, which means unknown, and for anything else that is no count.
    #[inline(always)]
    pub fn whole(&self, at: usize) -> Option<u64> {
        self.0.whole(at).or_else(|| self.spaced(at, whole))
    }

    #[inline(always)]
    pub fn decimal(&self, at: usize) -> Option<f64> {
        self.0.decimal(at).or_else(|| self.spaced(at, decimal))
    }

    /// A number with more than one blank after it.
    #[inline(never)]
    fn spaced<T>(&self, at: usize, parse: fn(&str) -> Option<T>) -> Option<T> {
        parse(self.raw(at))
    }

    #[inline(always)]
    pub fn needed(&self, name: &str, at: usize) -> Result<u64, Flaw> {
        self.whole(at).ok_or_else(|| self.lacks(name, at))
    }

    #[cold]
    fn lacks(&self, name: &str, at: usize) -> Flaw {
        match self.raw(at) {
            "" => Flaw::malformed(format!("it ends before {name}")),
            text => Flaw::value(name, text, "a whole number"),
        }
    }

    /// The length of the list whose count stands at `at`.
    #[inline(always)]
    pub fn list(&self, at: usize) -> Option<usize> {
        self.whole(at).map(|length| length as usize).filter(|length| *length < self.0.count())
    }
}
