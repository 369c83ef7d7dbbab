//! Checks the order of JSON's lexemes, and passes over the lines that may stand around the documents.

use super::{Lexeme, Lexer, Word};

/// Deeper nesting is paged as text.
const MAX_DEPTH: usize = 128;
/// The banner of a script runner, or the headers of a response, may stand before the document.
const MAX_BANNER_LINES: u64 = 32;
/// A status or a notice may follow it.
const MAX_TRAILER_LINES: u64 = 8;
/// A line that breaks this soon after its opening bracket is text with a label, such as `[notice]`.
const MAX_LABEL_BYTES: u64 = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Object,
    Array,
    String,
    /// A number, `true` or `false`.
    Word,
    Null,
}

/// Texts are as written, with their quotes.
pub enum Token<'t> {
    Open(Kind),
    Close,
    /// What was opened on this line is no JSON after all.
    Abandon,
    Key(&'t str),
    Scalar {
        kind: Kind,
        text: &'t str,
        bytes: u64,
    },
}

/// Where a token ends.
#[derive(Clone, Copy, Default)]
pub struct Position {
    pub offset: u64,
    pub line: u64,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Expected {
    #[default]
    Document,
    Value,
    ValueOrClose,
    Key,
    KeyOrClose,
    Colon,
    CommaOrClose,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    InJson,
    InText,
    Broken,
}

#[derive(Default)]
pub struct Parser {
    lexer: Lexer,
    is_lenient: bool,
    state: State,
    expected: Expected,
    open: Vec<Kind>,
    at: Position,
    banner_lines: u64,
    /// Where the first document starts.
    start: Option<u64>,
    /// Where the latest document starts, and where the last whole one ends.
    opened: Position,
    closed: Position,
    /// The first line of the text that follows the last document.
    pub trailer: Option<u64>,
    /// Whether it has a word such as `NaN`, which Python writes and strict parsers refuse.
    pub is_loose: bool,
}

impl Parser {
    pub fn new(lines_before: u64) -> Self {
        Self { at: Position { offset: 0, line: lines_before + 1 }, ..Self::default() }
    }

    /// For a text that is known to be meant as JSON: its banner and its nesting have no bound, and its trailer may
    /// start on the last document's line.
    pub fn lenient() -> Self {
        Self { is_lenient: true, ..Self::new(0) }
    }

    pub fn push(&mut self, mut chunk: &[u8], emit: &mut impl FnMut(Token, Position)) {
        while !chunk.is_empty() && self.state != State::Broken {
            let length = chunk.len();
            if self.state == State::InText {
                chunk = &chunk[memchr::memchr(b'\n', chunk).unwrap_or(length)..];
                self.state = if chunk.is_empty() { State::InText } else { State::InJson };
            }
            let lexeme = self.lexer.next(&mut chunk);
            self.at.offset += (length - chunk.len()) as u64;
            if let Some(lexeme) = lexeme {
                match self.take(lexeme, emit) {
                    Some(next) => self.expected = next,
                    None => self.state = self.give_up_line(lexeme, emit),
                }
            }
        }
    }

    /// Whether the text so far is one or more whole documents, with a few other lines around them at the most.
    pub fn is_whole(&self) -> bool {
        self.is_at_rest() && self.valid_bytes() * 2 > self.at.offset
    }

    /// Whether no document is broken or unfinished.
    pub fn is_at_rest(&self) -> bool {
        !self.is_broken() && self.open.is_empty()
    }

    pub fn is_broken(&self) -> bool {
        self.state == State::Broken
    }

    /// Takes a line that is no JSON for text, if it may stand before or after the documents.
    fn give_up_line(&mut self, lexeme: Lexeme, emit: &mut impl FnMut(Token, Position)) -> State {
        let broke_at = self.at.offset - u64::from(!matches!(lexeme, Lexeme::Word(_)));
        let is_label = self.opened.line == self.at.line && broke_at - self.opened.offset < MAX_LABEL_BYTES;
        let follows_document = self.closed.line == self.at.line && !self.is_lenient;
        if lexeme == Lexeme::BrokenString || follows_document || !(self.open.is_empty() || is_label) {
            return State::Broken;
        }
        emit(Token::Abandon, self.at);
        self.lexer.reset();
        (self.open, self.expected) = Default::default();
        let is_allowed = if self.closed.line == 0 {
            (self.start, self.banner_lines) = (None, self.banner_lines + 1);
            self.banner_lines <= MAX_BANNER_LINES || self.is_lenient
        } else {
            self.at.line - *self.trailer.get_or_insert(self.at.line) < MAX_TRAILER_LINES
        };
        if is_allowed { State::InText } else { State::Broken }
    }

    /// How many bytes were JSON before it ended or broke.
    pub fn valid_bytes(&self) -> u64 {
        let end = if self.trailer.is_some() { self.closed } else { self.at };
        self.start.map_or(0, |start| end.offset - start)
    }

    /// What may follow the lexeme. `None` if it breaks the document.
    fn take(&mut self, lexeme: Lexeme, emit: &mut impl FnMut(Token, Position)) -> Option<Expected> {
        use Expected::*;
        let innermost = self.open.last().copied();
        Some(match (self.expected, lexeme) {
            (same, Lexeme::LineEnd) => {
                self.at.line += 1;
                same
            }
            _ if self.trailer.is_some() => return None,
            (Document, Lexeme::Mark) if self.at.offset <= 3 => Document,
            (Document | Value | ValueOrClose, Lexeme::Open(kind)) if self.open.len() < MAX_DEPTH || self.is_lenient => {
                if self.open.is_empty() {
                    self.opened = Position { offset: self.at.offset - 1, ..self.at };
                    self.start.get_or_insert(self.opened.offset);
                }
                self.open.push(kind);
                emit(Token::Open(kind), self.at);
                if kind == Kind::Object { KeyOrClose } else { ValueOrClose }
            }
            (ValueOrClose | KeyOrClose | CommaOrClose, Lexeme::Close(kind)) if innermost == Some(kind) => {
                self.open.pop();
                if self.open.is_empty() {
                    self.closed = self.at;
                }
                emit(Token::Close, self.at);
                if self.open.is_empty() { Document } else { CommaOrClose }
            }
            (CommaOrClose, Lexeme::Comma) if innermost == Some(Kind::Array) => Value,
            (CommaOrClose, Lexeme::Comma) => Key,
            (Colon, Lexeme::Colon) => Value,
            (Key | KeyOrClose, Lexeme::StringStart) => Key,
            (Value | ValueOrClose, Lexeme::StringStart | Lexeme::WordStart) => Value,
            (Key, Lexeme::String) => {
                emit(Token::Key(&String::from_utf8_lossy(self.lexer.text().0)), self.at);
                Colon
            }
            (Value, Lexeme::String) => self.scalar(Kind::String, emit),
            (Value, Lexeme::Word(Word::Null)) => self.scalar(Kind::Null, emit),
            (Value, Lexeme::Word(word @ (Word::Value | Word::Loose))) => {
                self.is_loose |= word == Word::Loose;
                self.scalar(Kind::Word, emit)
            }
            _ => return None,
        })
    }

    fn scalar(&self, kind: Kind, emit: &mut impl FnMut(Token, Position)) -> Expected {
        let (text, bytes) = self.lexer.text();
        emit(Token::Scalar { kind, text: &String::from_utf8_lossy(text), bytes }, self.at);
        Expected::CommaOrClose
    }
}
