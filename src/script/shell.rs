//! A script's commands, as far as figures can be found in them.
//!
//! Quotes only part words here, since a quoted string is often a command for another shell. Each word
//! is a piece of the script's text, so its place is known.

/// The word that stands for an end of a command inside quotes or `$( )`.
pub const BREAK: &str = ";";

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Word<'s> {
    pub text: &'s str,
    /// The job's own shell would fill in a variable here.
    pub expands: bool,
}

#[derive(Default)]
pub struct Command<'s> {
    pub words: Vec<Word<'s>>,
    /// What it prints goes to a file or another program.
    pub is_redirected: bool,
    pub is_piped: bool,
    /// The text of its here-documents.
    pub documents: Vec<&'s str>,
}

pub fn commands(script: &str) -> Vec<Command<'_>> {
    Scanner { text: script, ..Scanner::default() }.run()
}

/// A here-document may be a program's input, where a quote need not be closed.
pub fn commands_in_a_document(document: &str) -> Vec<Command<'_>> {
    Scanner { text: document, is_a_document: true, ..Scanner::default() }.run()
}

#[derive(Default)]
struct Scanner<'s> {
    text: &'s str,
    is_a_document: bool,
    at: usize,
    word_start: Option<usize>,
    quote: Option<u8>,
    /// The `$(` that are open.
    depth: usize,
    current: Command<'s>,
    done: Vec<Command<'s>>,
    /// The here-documents that start on the next line: each one's command, and the line that ends it.
    awaited: Vec<(usize, &'s str)>,
}

impl<'s> Scanner<'s> {
    fn run(mut self) -> Vec<Command<'s>> {
        while self.at < self.text.len() {
            self.at += self.step();
        }
        self.at = self.text.len();
        self.end_command();
        self.done
    }

    /// Returns the number of bytes that it took.
    fn step(&mut self) -> usize {
        let rest = &self.text[self.at..];
        let is_bare = self.quote.is_none();
        match *rest.as_bytes() {
            [b'\\', b'\n', ..] => return self.gap(2),
            [b'\\', b'\r', b'\n', ..] => return self.gap(3),
            [b'\\', b'"' | b'\'', ..] if self.quote != Some(b'\'') => return self.gap(2),
            [b'\\', ..] => return self.gap(1),
            [b'$', b'(', b'(', ..] => return self.take(length_up_to(rest, "))")),
            [b'(', b'(', ..] if is_bare && self.word_start.is_none() => {
                return self.take(length_up_to(rest, "))"));
            }
            [b'$', b'{', ..] => return self.take(length_up_to(rest, "}")),
            [b'$', b'(', ..] => {
                self.depth += usize::from(is_bare);
                self.push_break();
                return 2;
            }
            [b'#', ..] if is_bare && self.starts_a_remark() => {
                return rest.find('\n').unwrap_or(rest.len());
            }
            [b'<', b'<', b'<', ..] => return self.gap(3),
            [b'<', b'<', ..] if is_bare && !self.is_a_document => return self.await_document(rest),
            [b'>', b'&', ..] => return self.gap(2),
            [b'\n', ..] if is_bare || self.is_a_document => return self.end_line(),
            [quote @ (b'"' | b'\''), ..] => {
                self.end_word();
                self.quote = match self.quote {
                    None => Some(quote),
                    open => open.filter(|open| *open != quote),
                };
            }
            [b')', ..] if is_bare && self.depth > 0 => {
                self.depth -= 1;
                self.push_break();
            }
            [sign @ (b';' | b'|' | b'&' | b'(' | b')'), ..] if is_bare && self.depth == 0 => {
                self.current.is_piped = sign == b'|' && !rest.starts_with("||");
                self.current.is_redirected |= self.current.is_piped;
                self.end_command();
            }
            [b';' | b'|' | b'&' | b'(' | b')' | b'`', ..] => self.push_break(),
            [b'>', ..] if is_bare => {
                self.current.is_redirected = true;
                self.end_word();
            }
            [blank, ..] if blank.is_ascii_whitespace() => self.end_word(),
            _ => return self.take(1),
        }
        1
    }

    fn starts_a_remark(&self) -> bool {
        self.word_start.is_none() && !self.text[..self.at].ends_with(['"', '\''])
    }

    fn take(&mut self, length: usize) -> usize {
        self.word_start.get_or_insert(self.at);
        length
    }

    fn gap(&mut self, length: usize) -> usize {
        self.end_word();
        length
    }

    fn end_word(&mut self) {
        let expands = !self.is_a_document && self.quote != Some(b'\'');
        let word = self.word_start.take().map(|start| &self.text[start..self.at]);
        self.current.words.extend(word.map(|text| Word { text, expands }));
    }

    fn push_break(&mut self) {
        self.end_word();
        self.current.words.push(Word { text: BREAK, expands: false });
    }

    fn end_command(&mut self) {
        self.end_word();
        self.done.push(std::mem::take(&mut self.current));
    }

    fn await_document(&mut self, rest: &'s str) -> usize {
        let after = rest[2..].trim_start_matches(['-', ' ', '\t']);
        let length = after.find(|c: char| c.is_ascii_whitespace() || ";|&<>)".contains(c));
        let word = &after[..length.unwrap_or(after.len())];
        self.awaited.push((self.done.len(), word.trim_matches(['"', '\'', '\\'])));
        self.gap(rest.len() - after.len() + word.len())
    }

    fn end_line(&mut self) -> usize {
        self.end_command();
        (self.quote, self.depth) = (None, 0);

        let mut rest = &self.text[self.at + 1..];
        for (command, last_line) in std::mem::take(&mut self.awaited) {
            let lines = rest.split_inclusive('\n');
            let inside = lines.take_while(|line| line.trim_ascii() != last_line);
            let (document, after) = rest.split_at(inside.map(str::len).sum());
            self.done[command].documents.push(document);
            rest = after.split_once('\n').map_or("", |(_, after)| after);
        }
        self.text.len() - rest.len() - self.at
    }
}

/// With the closing signs, if they are near and on the same line.
fn length_up_to(text: &str, close: &str) -> usize {
    const LONGEST: usize = 200;
    let line = text[..text.len().min(LONGEST)].lines().next().unwrap_or_default();
    line.find(close).map_or(2, |at| at + close.len())
}

#[test]
fn commands_end_where_the_shell_ends_them() {
    let script = "a 'b c' \\\n  -d # e\nf $(g; h) \"i\n#j\" | k ${#l} $(( 1 + 2 ))\ncat <<-'END' >m\nit's\n\tEND\nn \\";
    let found = commands(script);
    let words =
        |command: &Command| Vec::from_iter(command.words.iter().map(|word| word.text)).join(" ");
    let expected = ["a b c -d", "f ; g ; h ; i #j", "k ${#l} $(( 1 + 2 ))", "cat m", "n"];
    assert_eq!(Vec::from_iter(found.iter().map(words)), expected);
    assert_eq!(found[3].documents, ["it's\n"]);
    assert!(found[0].words[0].expands && !found[0].words[1].expands);
}
