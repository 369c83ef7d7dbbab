//! What a caller knows only once an output has been read, and must say before it is planned.

use super::{Piece, Size, Spelling, count_chars};

#[derive(Clone, Copy, Default)]
pub struct Frame<'f> {
    pub spelling: Spelling,
    pub way_back: WayBack,
    /// The room for what the caller adds, such as a hint.
    pub reserved: Size,
    /// Characters that the rendering adds to each kept line.
    pub line_overhead: usize,
    /// A budget tighter than the request's.
    pub max_chars: Option<usize>,
    /// How many characters some pieces come to, for a rendering whose size depends on them in other ways.
    pub rendered_chars: Option<&'f Measure<'f>>,
}

type Measure<'f> = dyn Fn(&[Piece]) -> usize + 'f;

/// Whether the reader can get at what is cut.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WayBack {
    /// All of the text is stored.
    #[default]
    Whole,
    /// A part of it is stored, or none is and the host would have cut it anyway, or the user wants none stored.
    Partial,
    /// Nothing is stored of what the host would have shown.
    Missing,
}

impl Frame<'_> {
    /// The room that `pieces` take.
    pub fn size_of(&self, pieces: &[Piece]) -> Size {
        let chars = pieces.iter().map(|piece| match piece {
            Piece::Line(line) => count_chars(line.text.as_bytes()) + 1 + self.line_overhead,
            marker => count_chars(self.spelling.line(marker).as_bytes()) + 1,
        });
        Size { chars: chars.sum::<usize>() as u64, lines: pieces.len() as u64 }
    }

    /// The characters of a whole result, with all that the caller adds.
    pub(crate) fn total_chars(&self, pieces: &[Piece]) -> usize {
        self.rendered_chars.map_or_else(|| (self.size_of(pieces).chars + self.reserved.chars) as usize, |of| of(pieces))
    }
}
