//! A parser for the shell's grammar, as bash reads it. It expands nothing and runs nothing.

mod grammar;
mod tree;
mod word;

use std::cell::Cell;
use std::fmt;

pub(super) use grammar::is_reserved;
pub(crate) use tree::{Body, Compound, Item, Joint, Redirect, Script, Simple, Stage, Word};

/// Linux passes no longer argument to `sh -c`.
pub const MAX_COMMAND_BYTES: usize = 128 * 1024;
/// Nested groups, substitutions and wrappers. It bounds the stack; written commands stay below ten.
pub const MAX_COMMAND_DEPTH: usize = 64;
/// Bytes read for one line, counting again the text that is read again, as the script of `sh -c` is.
pub const MAX_COMMAND_WORK: usize = 8 * MAX_COMMAND_BYTES;

/// Why a line could not be understood.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unparsed {
    Syntax,
    /// A shell takes its commands from a pipe.
    HiddenScript,
    TooLong,
    TooDeep,
    TooComplex,
}

impl Unparsed {
    /// The reason that `--metadata` gives.
    pub fn code(self) -> &'static str {
        match self {
            Self::Syntax | Self::HiddenScript => "unparsed_command",
            Self::TooLong => "limit:command_bytes",
            Self::TooDeep => "limit:command_depth",
            Self::TooComplex => "limit:command_work",
        }
    }
}

impl fmt::Display for Unparsed {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Syntax => write!(out, "the command is not valid shell syntax"),
            Self::HiddenScript => write!(out, "a shell takes its commands from a pipe"),
            Self::TooLong => write!(out, "the command is longer than {MAX_COMMAND_BYTES} bytes"),
            Self::TooDeep => write!(out, "the command nests deeper than {MAX_COMMAND_DEPTH} levels"),
            Self::TooComplex => write!(out, "the command has too many parts to follow"),
        }
    }
}

impl std::error::Error for Unparsed {}

pub(crate) type Parsed<T> = Result<T, Unparsed>;

/// The depth and the work spent on one line, shared by every parser that reads a part of it.
#[derive(Default)]
pub(crate) struct Effort {
    depth: Cell<usize>,
    work: Cell<usize>,
}

impl Effort {
    /// For going on with a line whose parse took `work`.
    pub fn after(work: usize) -> Self {
        Self { work: work.into(), ..Self::default() }
    }

    pub fn spent(&self) -> usize {
        self.work.get()
    }

    pub fn spend(&self, bytes: usize) -> Parsed<()> {
        self.work.set(self.work.get() + bytes);
        if self.work.get() > MAX_COMMAND_WORK { Err(Unparsed::TooComplex) } else { Ok(()) }
    }

    pub fn nested<T>(&self, read: impl FnOnce() -> Parsed<T>) -> Parsed<T> {
        if self.depth.get() == MAX_COMMAND_DEPTH {
            return Err(Unparsed::TooDeep);
        }
        self.depth.set(self.depth.get() + 1);
        let result = read();
        self.depth.set(self.depth.get() - 1);
        result
    }
}

pub(super) fn parse(line: &str, effort: &Effort) -> Parsed<Script> {
    if line.len() > MAX_COMMAND_BYTES {
        return Err(Unparsed::TooLong);
    }
    let mut parser = Parser::new(line, effort)?;
    let script = parser.list()?;
    if parser.peek().is_some() { Err(Unparsed::Syntax) } else { Ok(script) }
}

struct Parser<'s> {
    source: &'s str,
    at: usize,
    effort: &'s Effort,
    /// Here-documents whose bodies start after the next line end.
    pending: Vec<grammar::PendingDocument>,
}

impl<'s> Parser<'s> {
    fn new(source: &'s str, effort: &'s Effort) -> Parsed<Self> {
        effort.spend(source.len())?;
        Ok(Self { source, at: 0, effort, pending: Vec::new() })
    }

    fn rest(&self) -> &'s str {
        &self.source[self.at..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn next_char(&mut self) -> Option<char> {
        self.peek().inspect(|next| self.at += next.len_utf8())
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        self.at += if found { token.len() } else { 0 };
        found
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(Unparsed::Syntax) }
    }

    /// Skips blanks, continued lines and a comment, up to the line's end.
    fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        if self.rest().starts_with('#') {
            self.at += self.rest().find('\n').unwrap_or(self.rest().len());
        }
    }
}
