//! JSON, known by its tokens. Only the depth is counted, so no nesting is too deep, and a document that was cut
//! short still counts.

use super::{Ending, Marks, Recognised};
use crate::text::json::{Lexeme, Lexer, Word};
use crate::text::lines::Loss;

/// Other lines that may stand around a document, such as a script runner's banner or a warning.
const MAX_STRAY_LINES: u64 = 8;
/// With any of those, the JSON must be this many times their size.
const JSON_PER_STRAY_BYTE: u64 = 9;
/// How much of the first document is searched for the keys of a log record.
const RECORD_VIEW: usize = 1024;

/// What the JSON lines so far add up to.
#[derive(Clone, Copy, Default)]
struct Progress {
    depth: u64,
    documents: u64,
}

#[derive(Default)]
pub struct Json<'c> {
    marks: Marks<'c>,
    lexer: Lexer,
    /// Whether the latest line is no JSON.
    is_stray: bool,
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
        self.lexer.reset();
        let is_closed = matches!(line.trim_ascii_end().last(), Some(b'}' | b']'));
        self.progress.depth = self.before_line.depth.max(u64::from(!is_closed));
    }

    pub fn finish(mut self, recognised: Recognised, ending: Ending) -> bool {
        // The text may have been cut anywhere in its last line.
        self.lexer.reset();
        self.end_line();
        let is_log = self.progress.documents > 1 && self.marks.found_in(&String::from_utf8_lossy(&self.first_record));
        let is_quoted = self.stray_lines > 0 && recognised.by_command && ending == Ending::Failed;
        self.progress.documents > 0
            && self.stray_lines <= MAX_STRAY_LINES
            && self.json_bytes >= self.stray_bytes * JSON_PER_STRAY_BYTE
            && !is_log
            && !is_quoted
    }

    fn read(&mut self, part: &[u8]) {
        if self.before_line.documents == 0 {
            self.first_record.extend(&part[..part.len().min(RECORD_VIEW - self.first_record.len())]);
        }
        self.lex(part);
    }

    fn lex(&mut self, mut part: &[u8]) {
        while !self.is_stray
            && let Some(lexeme) = self.lexer.next(&mut part)
        {
            let is_inside = self.progress.depth > 0;
            match lexeme {
                Lexeme::LineEnd => {}
                Lexeme::Mark if self.progress.documents == 0 => {}
                Lexeme::Open(_) => {
                    self.progress.documents += u64::from(!is_inside);
                    self.progress.depth += 1;
                }
                Lexeme::Close(_) if is_inside => self.progress.depth -= 1,
                Lexeme::BrokenString | Lexeme::Word(Word::Other) | Lexeme::Mark | Lexeme::Other => self.is_stray = true,
                _ => self.is_stray = !is_inside,
            }
        }
    }

    fn end_line(&mut self) {
        self.lex(b"\n");
        self.lexer.reset();
        if !self.is_stray {
            self.json_bytes += self.line_bytes;
        } else {
            self.stray_lines += 1;
            self.stray_bytes += self.line_bytes;
            self.progress = self.before_line;
        }
        if self.progress.documents == 0 {
            self.first_record.clear();
        }
        (self.is_stray, self.line_bytes, self.before_line) = (false, 0, self.progress);
    }
}
