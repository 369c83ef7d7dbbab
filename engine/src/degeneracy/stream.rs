//! Cuts text into lines at places that depend on the text alone, however it arrives.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::history::Line;
use super::scanner::{Check, Scanner};
use super::template::Template;
use super::{Finding, Report, THRESHOLDS, speech};

/// Scores text as it arrives, in bounded memory and at a constant cost for each character.
pub struct Stream {
    scanner: Scanner,
    /// The unread end of the current line.
    pending: String,
    /// The current line, once a piece of it has been read.
    line: Option<Line>,
    /// Room for the masked form of a piece.
    masked: String,
    line_number: usize,
    line_start: usize,
    /// Where `pending` starts in the text.
    piece_start: usize,
    /// The line and the byte at which the latest blank lines began.
    blank_since: (usize, usize),
    bytes: usize,
    characters: usize,
}

impl Default for Stream {
    fn default() -> Self {
        Self::with(Scanner::new(Check::Stream, None))
    }
}

impl Stream {
    pub(super) fn with(scanner: Scanner) -> Self {
        let (pending, masked) = Default::default();
        Self {
            scanner,
            pending,
            line: None,
            masked,
            line_number: 1,
            line_start: 0,
            piece_start: 0,
            blank_since: (1, 0),
            bytes: 0,
            characters: 0,
        }
    }

    pub fn push(&mut self, chunk: &str) {
        self.characters += chunk.chars().count();
        let mut start = 0;
        for end in memchr::memchr2_iter(b'\n', b'\r', chunk.as_bytes()) {
            self.extend_line(&chunk[start..end]);
            let is_blank = !self.end_line();
            self.advance(&chunk[end..=end]);
            // The `\n` of `\r\n` ends the same line as the `\r` did.
            if !is_blank {
                self.blank_since = (self.line_number + usize::from(&chunk[end..=end] == "\r"), self.bytes);
            }
            self.scanner.count_blank(self.blank_since.0..self.line_number, self.blank_since.1..self.bytes);
            start = end + 1;
        }
        self.extend_line(&chunk[start..]);
    }

    /// The first loop, as it stood when it became certain. Once there is one, the final verdict is `Loop`.
    pub fn flagged(&self) -> Option<&Finding> {
        self.scanner.flagged()
    }

    pub fn finish(mut self) -> Report {
        self.end_line();
        Report { characters: self.characters, ..self.scanner.finish() }
    }

    /// Passes over text, so that later lines keep their numbers.
    pub(super) fn skip(&mut self, text: &str) {
        self.end_line();
        self.advance(text);
        self.blank_since = (self.line_number, self.bytes);
    }

    fn advance(&mut self, text: &str) {
        self.line_number += text.bytes().filter(|&byte| byte == b'\n').count();
        self.bytes += text.len();
        (self.line_start, self.piece_start) = (self.bytes, self.bytes);
    }

    fn extend_line(&mut self, mut text: &str) {
        self.bytes += text.len();
        while self.pending.len() + text.len() > THRESHOLDS.line_piece_bytes {
            let room = THRESHOLDS.line_piece_bytes - self.pending.len();
            let (head, rest) = text.split_at(text.floor_char_boundary(room));
            self.pending.push_str(head);
            self.read_piece();
            text = rest;
        }
        self.pending.push_str(text);
    }

    /// Whether the line held more than white space.
    fn end_line(&mut self) -> bool {
        self.read_piece();
        let Some(line) = self.line.take() else { return false };
        self.scanner.push(Line { bytes: self.line_start..self.bytes, ..line });
        true
    }

    fn read_piece(&mut self) {
        let piece = self.pending.trim_start_matches('\u{feff}').trim();
        let template = Template::of(piece, &mut self.masked);
        self.scanner.search_within(&self.pending, &self.masked, self.line_number, self.piece_start);
        if !piece.is_empty() {
            let hash = FxBuildHasher.hash_one(piece);
            match &mut self.line {
                Some(line) => {
                    line.hash = FxBuildHasher.hash_one((line.hash, hash));
                    line.template.hash = line.hash;
                }
                None => {
                    let text = piece[..piece.floor_char_boundary(THRESHOLDS.kept_line_bytes)].to_owned();
                    let self_talk = speech::is_self_talk(&text);
                    let is_indented = self.pending.starts_with("    ") || self.pending.starts_with('\t');
                    let number = self.line_number;
                    self.line = Some(Line { text, hash, template, self_talk, is_indented, number, bytes: 0..0 });
                }
            }
        }
        self.piece_start += self.pending.len();
        self.pending.clear();
    }
}
