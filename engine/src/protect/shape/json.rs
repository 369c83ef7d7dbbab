//! JSON, known by its tokens. Only the depth is counted, so no nesting is too deep, and a document that was cut
//! short still counts.

use super::{Ending, Marks, Recognised};
use crate::lines::Loss;

/// Other lines that may stand around a document, such as a script runner's banner or a warning.
const MAX_STRAY_LINES: u64 = 8;
/// With any of those, the JSON must be this many times their size.
const JSON_PER_STRAY_BYTE: u64 = 9;
/// How much of the first document is searched for the keys of a log record.
const RECORD_VIEW: usize = 1024;
/// Longer than any literal.
const TOKEN_VIEW: usize = 10;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Between,
    InString,
    Escaped,
    InStrayLine,
}

/// What the JSON lines so far add up to.
#[derive(Clone, Copy, Default)]
struct Progress {
    depth: u64,
    documents: u64,
}

#[derive(Default)]
pub struct Json<'c> {
    marks: Marks<'c>,
    state: State,
    /// The start of the number or literal being read.
    token: Vec<u8>,
    progress: Progress,
    before_line: Progress,
    /// The size of the latest line, which is judged only once it is known not to be the last.
    line_bytes: u64,
    json_bytes: u64,
    stray_bytes: u64,
    stray_lines: u64,
    first_record: Vec<u8>,
}

impl<'c> Json<'c> {
    pub fn new(marks: Marks<'c>) -> Self {
        Self { marks, ..Self::default() }
    }

    pub fn line(&mut self, line: &[u8], loss: Loss) {
        if self.stray_lines > MAX_STRAY_LINES {
            return;
        }
        self.end_line();
        self.line_bytes = line.len() as u64;
        let Some(middle) = loss.middle else { return self.read(line) };
        // Of a huge line only the start can be checked. Its last byte tells whether it closed what it opened.
        self.read(&line[..middle.at]);
        self.line_bytes += middle.bytes;
        self.forgive_cut();
        let is_closed = matches!(line.trim_ascii_end().last(), Some(b'}' | b']'));
        self.progress.depth = self.before_line.depth.max(u64::from(!is_closed));
    }

    fn forgive_cut(&mut self) {
        self.token.clear();
        if self.state != State::InStrayLine {
            self.state = State::Between;
        }
    }

    pub fn finish(mut self, recognised: Recognised, ending: Ending) -> bool {
        // The text may have been cut anywhere in its last line.
        self.forgive_cut();
        self.end_line();
        let is_log = self.progress.documents > 1 && self.marks.found_in(&String::from_utf8_lossy(&self.first_record));
        let is_quoted = self.stray_lines > 0 && recognised.by_command && ending == Ending::Failed;
        self.progress.documents > 0
            && self.stray_lines <= MAX_STRAY_LINES
            && self.json_bytes >= self.stray_bytes * JSON_PER_STRAY_BYTE
            && !is_log
            && !is_quoted
    }

    fn read(&mut self, mut part: &[u8]) {
        if self.before_line.documents == 0 {
            self.first_record.extend(&part[..part.len().min(RECORD_VIEW - self.first_record.len())]);
        }
        while let Some((&byte, rest)) = part.split_first() {
            part = rest;
            self.state = match (self.state, byte) {
                (State::InStrayLine, _) => return,
                (State::InString, b'"') => State::Between,
                (State::InString, b'\\') => State::Escaped,
                (State::InString | State::Escaped, _) => {
                    part = &part[memchr::memchr2(b'"', b'\\', part).unwrap_or(part.len())..];
                    State::InString
                }
                (State::Between, _) => self.between(byte),
            };
        }
    }

    fn between(&mut self, byte: u8) -> State {
        let is_inside = self.progress.depth > 0;
        if is_inside && (byte.is_ascii_alphanumeric() || b"+-.".contains(&byte)) {
            if self.token.len() < TOKEN_VIEW {
                self.token.push(byte);
            }
            return State::Between;
        }
        if !self.end_token() {
            return State::InStrayLine;
        }
        match byte {
            b' ' | b'\t' | b'\r' => {}
            b'{' | b'[' => {
                self.progress.documents += u64::from(!is_inside);
                self.progress.depth += 1;
            }
            b'}' | b']' if is_inside => self.progress.depth -= 1,
            b',' | b':' if is_inside => {}
            b'"' if is_inside => return State::InString,
            // The bytes of a byte order mark.
            0xEF | 0xBB | 0xBF if self.progress.documents == 0 => {}
            _ => return State::InStrayLine,
        }
        State::Between
    }

    /// Whether the token that ends here, if any, is a value.
    fn end_token(&mut self) -> bool {
        let unsigned = self.token.strip_prefix(b"-").unwrap_or(&self.token);
        let is_value = match unsigned {
            [] => self.token.is_empty(),
            [b'0'..=b'9', rest @ ..] => rest.iter().all(|byte| byte.is_ascii_digit() || b".eE+-".contains(byte)),
            word => [&b"true"[..], b"false", b"null", b"NaN", b"Infinity"].contains(&word),
        };
        self.token.clear();
        is_value
    }

    fn end_line(&mut self) {
        if self.end_token() && self.state == State::Between {
            self.json_bytes += self.line_bytes;
        } else {
            self.stray_lines += 1;
            self.stray_bytes += self.line_bytes;
            self.progress = self.before_line;
        }
        if self.progress.documents == 0 {
            self.first_record.clear();
        }
        (self.state, self.line_bytes, self.before_line) = (State::Between, 0, self.progress);
    }
}
