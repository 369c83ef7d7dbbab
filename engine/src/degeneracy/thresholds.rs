//! The detector's numbers. Nothing can tune them, so an incident's version says exactly how it was judged.

use serde::Serialize;

/// Goes up with every change to a number here, or to the shapes and phrases that the detector knows.
pub const DETECTOR_VERSION: u32 = 2;

pub const THRESHOLDS: Thresholds = Thresholds {
    max_period: 20,
    max_long_period: 64,
    min_long_repeats: 5,
    min_share_percent: 60,
    arguments: Arguments {
        min_chars: 200,
        min_lines: 12,
        min_identical_run: 18,
        min_repeats: 18,
        scan_cap_chars: 1_000_000,
    },
    stream: Stream { min_identical_run: 12, min_repeats: 8, short_line_chars: 60 },
    near: Near {
        min_counter_lines: 18,
        min_counter_repeats: 5,
        min_trailing_repeats: 36,
        min_inline_repeats: 12,
        min_inline_bytes: 200,
        max_inline_period_bytes: 1024,
        reworded_window: 20,
        reworded_stride: 4,
        min_reworded_forms: 4,
        min_self_talk_percent: 33,
        max_fresh_pairs_percent: 50,
    },
    shapes: Shapes { max_unrolled: 64, min_encoded_bytes: 32, min_sentence_words: 4 },
    kept_line_bytes: 2048,
    line_piece_bytes: 32 * 1024,
};

pub const RUNAWAY: Runaway = Runaway {
    min_repeats: 100,
    min_phrase_bytes: 800,
    min_long_phrase_repeats: 30,
    min_long_phrase_bytes: 4000,
    min_mark_chars: 2000,
    min_data_repeats: 200,
    min_number_bytes: 10_000,
    max_quoted_repeats: 1000,
    max_shuffled_sentences: 12,
    min_shuffled_returns: 40,
    min_reorderings: 8,
};

/// For repeats far longer than [`THRESHOLDS`] asks, which those would spare.
#[derive(Debug, Serialize)]
pub struct Runaway {
    /// With this many copies, a stray tag is a loop, and so is a phrase within a line that covers `min_phrase_bytes`.
    pub min_repeats: usize,
    pub min_phrase_bytes: usize,
    /// A longer phrase needs fewer copies.
    pub min_long_phrase_repeats: usize,
    pub min_long_phrase_bytes: usize,
    /// Signs, spaces or blank lines in a row that make a loop. Rules and padding are far shorter.
    pub min_mark_chars: usize,
    /// Lines of data, or elements within a line, that are `near`.
    pub min_data_repeats: usize,
    /// Equal numbers within a line that are `near`. Tables in source code have long runs of zeros.
    pub min_number_bytes: usize,
    /// In an answer, a closed code fence excuses fewer copies than this.
    pub max_quoted_repeats: usize,
    /// So few sentences are `near` once they have returned so often, in an order that changed so many times.
    pub max_shuffled_sentences: usize,
    pub min_shuffled_returns: usize,
    pub min_reorderings: usize,
}

/// Blank lines count nowhere, and lines are compared without the white space around them.
#[derive(Debug, Serialize)]
pub struct Thresholds {
    /// The most lines in a block.
    pub max_period: usize,
    /// The most lines in a long cycle. Each further line costs one comparison for every line read.
    pub max_long_period: usize,
    pub min_long_repeats: usize,
    /// Spares a document that quotes a repeat and then goes on.
    pub min_share_percent: usize,
    pub arguments: Arguments,
    pub stream: Stream,
    pub near: Near,
    pub shapes: Shapes,
    /// How much of a line is remembered, to bound a stream's memory. Comparisons use all of it.
    pub kept_line_bytes: usize,
    /// A longer line is searched for repeats piece by piece. A piece holds the longest inline loop twice over.
    pub line_piece_bytes: usize,
}

#[derive(Debug, Serialize)]
pub struct Arguments {
    pub min_chars: usize,
    pub min_lines: usize,
    pub min_identical_run: usize,
    pub min_repeats: usize,
    /// Of a longer string, half of this is read from each end.
    pub scan_cap_chars: usize,
}

/// Lower than for arguments, since an answer seldom has cause to repeat itself.
#[derive(Debug, Serialize)]
pub struct Stream {
    pub min_identical_run: usize,
    pub min_repeats: usize,
    /// A long cycle is a loop if its lines are no longer than this on average.
    pub short_line_chars: usize,
}

#[derive(Debug, Serialize)]
pub struct Near {
    pub min_counter_lines: usize,
    pub min_counter_repeats: usize,
    /// A block that ends the text after this many repeats is no quotation, however small its share.
    pub min_trailing_repeats: usize,
    pub min_inline_repeats: usize,
    pub min_inline_bytes: usize,
    pub max_inline_period_bytes: usize,
    /// How many lines are weighed together, and how many lines apart.
    pub reworded_window: usize,
    pub reworded_stride: usize,
    /// With fewer different lines, a window is an exact repeat that fell short of its own threshold.
    pub min_reworded_forms: usize,
    pub min_self_talk_percent: usize,
    /// In ordinary prose, most pairs of neighbouring words occur once.
    pub max_fresh_pairs_percent: usize,
}

#[derive(Debug, Serialize)]
pub struct Shapes {
    /// The most copies of a statement, or of a closing keyword, that pass as written on purpose.
    pub max_unrolled: usize,
    pub min_encoded_bytes: usize,
    pub min_sentence_words: usize,
}

pub(super) fn at_least_percent(part: usize, whole: usize, percent: usize) -> bool {
    part * 100 >= whole * percent
}
