//! What is left of a budget, and what a piece takes from it.

use crate::plan::{Frame, Piece};

#[derive(Clone, Copy)]
pub struct Room<'f> {
    pub chars: usize,
    pub lines: usize,
    frame: &'f Frame<'f>,
}

impl<'f> Room<'f> {
    pub fn new(chars: usize, lines: usize, frame: &'f Frame<'f>) -> Self {
        Self { chars, lines, frame }
    }

    pub fn percent(self, percent: usize) -> Self {
        let part = |whole: usize| whole / 100 * percent + whole % 100 * percent / 100;
        Self { chars: part(self.chars), lines: part(self.lines), ..self }
    }

    pub fn least(self, other: Self) -> Self {
        Self { chars: self.chars.min(other.chars), lines: self.lines.min(other.lines), ..self }
    }

    pub fn less(self, other: Self) -> Self {
        Self { chars: self.chars.saturating_sub(other.chars), lines: self.lines.saturating_sub(other.lines), ..self }
    }

    /// The room that `pieces` need.
    pub fn needed_by(self, pieces: &[Piece]) -> Self {
        Self { chars: self.frame.size_of(pieces).chars as usize, lines: pieces.len(), ..self }
    }

    pub fn holds(self, pieces: &[Piece]) -> bool {
        let needed = self.needed_by(pieces);
        needed.chars <= self.chars && needed.lines <= self.lines
    }

    /// Takes the room for all of `pieces`, or for none.
    pub fn take(&mut self, pieces: &[Piece]) -> bool {
        let holds = self.holds(pieces);
        if holds {
            *self = self.less(self.needed_by(pieces));
        }
        holds
    }

    /// The leading `pieces` for which there is room, which they take.
    pub fn fill(&mut self, pieces: impl IntoIterator<Item = Piece>) -> Vec<Piece> {
        pieces.into_iter().take_while(|piece| self.take(std::slice::from_ref(piece))).collect()
    }

    pub fn line_overhead(self) -> usize {
        self.frame.line_overhead
    }
}

/// At most `width` characters of `text`.
pub fn clip(text: &str, width: usize) -> String {
    match text.char_indices().nth(width) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
