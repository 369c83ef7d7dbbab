//! Splits JSON into lexemes as it arrives, whatever their order. Only the start of a long one is held.

use super::Kind;

/// What is held of a string or a word.
const VIEW_BYTES: usize = 1_024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lexeme {
    Open(Kind),
    Close(Kind),
    Comma,
    Colon,
    /// Starts are told, so that a reader can refuse a line of prose before it is taken for a broken string.
    StringStart,
    WordStart,
    String,
    /// A string that the line's end cut off.
    BrokenString,
    /// It ends before the byte that showed its end.
    Word(Word),
    LineEnd,
    /// One byte of a byte order mark.
    Mark,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    Null,
    /// A number, `true` or `false`.
    Value,
    /// `NaN` or `Infinity`, which Python writes and strict parsers refuse.
    Loose,
    /// It has only the characters of a number, as a date or a version has.
    Figures,
    Other,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Between,
    InString,
    Escaped,
    InWord,
}

#[derive(Default)]
pub struct Lexer {
    state: State,
    held: Vec<u8>,
    bytes: u64,
}

impl Lexer {
    /// Takes the next lexeme off `rest`. `None` once that is used up, perhaps in the middle of a lexeme.
    pub fn next(&mut self, rest: &mut &[u8]) -> Option<Lexeme> {
        loop {
            match self.state {
                State::InString => self.hold(rest, memchr::memchr3(b'"', b'\\', b'\n', rest).unwrap_or(rest.len())),
                State::InWord => self.hold(rest, rest.iter().take_while(|byte| is_in_word(**byte)).count()),
                State::Between | State::Escaped => {}
            }
            let byte = *rest.first()?;
            let (state, lexeme) = match (self.state, byte) {
                (State::InWord, _) => {
                    self.state = State::Between;
                    return Some(Lexeme::Word(Word::of(&self.held)));
                }
                (State::InString | State::Escaped, b'\n') => (State::Between, Some(Lexeme::BrokenString)),
                (State::InString, b'"') => (State::Between, Some(Lexeme::String)),
                (State::InString, _) => (State::Escaped, None),
                (State::Escaped, _) => (State::InString, None),
                (State::Between, _) => {
                    self.reset();
                    start(byte)
                }
            };
            self.state = state;
            self.hold(rest, 1);
            if lexeme.is_some() {
                return lexeme;
            }
        }
    }

    /// The start of the latest lexeme as it is written, and its whole length.
    pub fn text(&self) -> (&[u8], u64) {
        (&self.held, self.bytes)
    }

    /// Forgets a lexeme that has begun.
    pub fn reset(&mut self) {
        self.held.clear();
        (self.state, self.bytes) = (State::Between, 0);
    }

    fn hold(&mut self, rest: &mut &[u8], length: usize) {
        self.held.extend_from_slice(&rest[..length.min(VIEW_BYTES - self.held.len())]);
        self.bytes += length as u64;
        *rest = &rest[length..];
    }
}

fn start(byte: u8) -> (State, Option<Lexeme>) {
    let lexeme = match byte {
        b' ' | b'\t' | b'\r' => return (State::Between, None),
        b'"' => return (State::InString, Some(Lexeme::StringStart)),
        _ if is_in_word(byte) => return (State::InWord, Some(Lexeme::WordStart)),
        b'{' => Lexeme::Open(Kind::Object),
        b'[' => Lexeme::Open(Kind::Array),
        b'}' => Lexeme::Close(Kind::Object),
        b']' => Lexeme::Close(Kind::Array),
        b',' => Lexeme::Comma,
        b':' => Lexeme::Colon,
        b'\n' => Lexeme::LineEnd,
        0xEF | 0xBB | 0xBF => Lexeme::Mark,
        _ => Lexeme::Other,
    };
    (State::Between, Some(lexeme))
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+-.".contains(&byte)
}

impl Word {
    fn of(text: &[u8]) -> Self {
        let is_figure = |byte: &u8| byte.is_ascii_digit() || b".eE+-".contains(byte);
        match text.strip_prefix(b"-").unwrap_or(text) {
            b"null" => Self::Null,
            b"true" | b"false" => Self::Value,
            b"NaN" | b"Infinity" => Self::Loose,
            figures @ [b'0'..=b'9', ..] if figures.iter().all(is_figure) => {
                let is_number = figures.iter().all(u8::is_ascii_digit)
                    || str::from_utf8(figures).is_ok_and(|figures| figures.parse::<f64>().is_ok());
                if is_number { Self::Value } else { Self::Figures }
            }
            _ => Self::Other,
        }
    }
}
