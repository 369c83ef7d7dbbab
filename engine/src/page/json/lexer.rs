//! Splits JSON into tokens as it arrives, and checks their order. Only the start of a long token is held.

/// What is held of a key or a value.
const VIEW_BYTES: usize = 1_024;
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
    Between,
    InString,
    Escaped,
    InWord,
    InText,
    Broken,
}

#[derive(Default)]
pub struct Lexer {
    state: State,
    expected: Expected,
    open: Vec<Kind>,
    token: Vec<u8>,
    token_bytes: u64,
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

impl Lexer {
    pub fn new(lines_before: u64) -> Self {
        Self { at: Position { offset: 0, line: lines_before + 1 }, ..Self::default() }
    }

    pub fn push(&mut self, mut chunk: &[u8], emit: &mut impl FnMut(Token, Position)) {
        while let (Some(&byte), false) = (chunk.first(), self.state == State::Broken) {
            let plain = match self.state {
                State::InString => memchr::memchr3(b'"', b'\\', b'\n', chunk).unwrap_or(chunk.len()),
                State::InWord => chunk.iter().take_while(|byte| is_in_word(**byte)).count(),
                _ => 0,
            };
            if plain > 0 {
                self.hold(&chunk[..plain]);
            } else if self.state == State::InWord {
                self.state = self.end_word(emit).unwrap_or_else(|| self.give_up_line(emit));
                continue;
            } else {
                self.state = self.step(byte, emit).unwrap_or_else(|| self.give_up_line(emit));
            }
            self.at.offset += plain.max(1) as u64;
            chunk = &chunk[plain.max(1)..];
        }
    }

    /// Whether the text so far is one or more whole documents, with a few other lines around them at the most.
    pub fn is_whole(&self) -> bool {
        let is_most = self.valid_bytes() * 2 > self.at.offset;
        matches!(self.state, State::Between | State::InText) && self.open.is_empty() && is_most
    }

    /// Takes a line that is no JSON for text, if it may stand before or after the documents.
    fn give_up_line(&mut self, emit: &mut impl FnMut(Token, Position)) -> State {
        let is_label = self.opened.line == self.at.line && self.at.offset - self.opened.offset < MAX_LABEL_BYTES;
        let is_in_string = matches!(self.state, State::InString | State::Escaped);
        if is_in_string || self.closed.line == self.at.line || !(self.open.is_empty() || is_label) {
            return State::Broken;
        }
        emit(Token::Abandon, self.at);
        (self.open, self.token, self.token_bytes, self.expected) = Default::default();
        let is_allowed = if self.closed.line == 0 {
            (self.start, self.banner_lines) = (None, self.banner_lines + 1);
            self.banner_lines <= MAX_BANNER_LINES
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

    fn hold(&mut self, part: &[u8]) {
        self.token.extend(&part[..part.len().min(VIEW_BYTES - self.token.len())]);
        self.token_bytes += part.len() as u64;
    }

    /// `None` if the byte breaks the document.
    fn step(&mut self, byte: u8, emit: &mut impl FnMut(Token, Position)) -> Option<State> {
        let after = Position { offset: self.at.offset + 1, ..self.at };
        match (self.state, byte) {
            (State::InString | State::Escaped, b'\n') => None,
            (State::InString | State::Escaped, _) => {
                self.hold(&[byte]);
                match (self.state, byte) {
                    (State::InString, b'"') => self.end_token(Kind::String, after, emit),
                    (State::InString, _) => Some(State::Escaped),
                    _ => Some(State::InString),
                }
            }
            (_, b'\n') => {
                self.at.line += 1;
                Some(State::Between)
            }
            (State::InText, _) | (_, b' ' | b'\t' | b'\r') => Some(self.state),
            _ if self.trailer.is_some() => None,
            _ => self.start_token(byte, after, emit),
        }
    }

    fn start_token(&mut self, byte: u8, after: Position, emit: &mut impl FnMut(Token, Position)) -> Option<State> {
        use Expected::*;
        let in_array = self.open.last() == Some(&Kind::Array);
        self.expected = match (self.expected, byte) {
            (Document | Value | ValueOrClose, b'{' | b'[') if self.open.len() < MAX_DEPTH => {
                let (kind, next) = if byte == b'{' { (Kind::Object, KeyOrClose) } else { (Kind::Array, ValueOrClose) };
                self.start.get_or_insert(self.at.offset);
                if self.open.is_empty() {
                    self.opened = self.at;
                }
                self.open.push(kind);
                emit(Token::Open(kind), after);
                next
            }
            // The bytes of a byte order mark.
            (Document, 0xEF | 0xBB | 0xBF) if self.at.offset < 3 => Document,
            (ValueOrClose | KeyOrClose | CommaOrClose, b']' | b'}') if in_array == (byte == b']') => {
                self.open.pop();
                if self.open.is_empty() {
                    self.closed = after;
                }
                emit(Token::Close, after);
                if self.open.is_empty() { Document } else { CommaOrClose }
            }
            (CommaOrClose, b',') if in_array => Value,
            (CommaOrClose, b',') => Key,
            (Colon, b':') => Value,
            (Value | ValueOrClose | Key | KeyOrClose, b'"') => {
                self.hold(&[byte]);
                return Some(State::InString);
            }
            (Value | ValueOrClose, _) if is_in_word(byte) => {
                self.hold(&[byte]);
                return Some(State::InWord);
            }
            _ => return None,
        };
        Some(State::Between)
    }

    fn end_word(&mut self, emit: &mut impl FnMut(Token, Position)) -> Option<State> {
        let kind = match self.token.strip_prefix(b"-").unwrap_or(&self.token) {
            b"null" => Kind::Null,
            b"true" | b"false" => Kind::Word,
            // A date or a duration starts like a number.
            number @ [b'0'..=b'9', ..] if str::from_utf8(number).ok()?.parse::<f64>().is_ok() => Kind::Word,
            b"NaN" | b"Infinity" => {
                self.is_loose = true;
                Kind::Word
            }
            _ => return None,
        };
        self.end_token(kind, self.at, emit)
    }

    fn end_token(&mut self, kind: Kind, end: Position, emit: &mut impl FnMut(Token, Position)) -> Option<State> {
        let text = String::from_utf8_lossy(&self.token);
        let is_key = matches!(self.expected, Expected::Key | Expected::KeyOrClose);
        emit(
            if is_key { Token::Key(&text) } else { Token::Scalar { kind, text: &text, bytes: self.token_bytes } },
            end,
        );
        self.expected = if is_key { Expected::Colon } else { Expected::CommaOrClose };
        self.token.clear();
        self.token_bytes = 0;
        Some(State::Between)
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+-.".contains(&byte)
}
