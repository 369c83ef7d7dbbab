//! What the detector reports, and its explanation in words.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{RUNAWAY, Shape, THRESHOLDS};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Clean,
    /// Probably a loop, but of a kind that deliberate text can also be.
    Near,
    Loop,
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Clean => "clean",
            Self::Near => "near",
            Self::Loop => "loop",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pattern {
    IdenticalLines,
    RepeatedBlock,
    /// A block of more than `max_period` lines.
    LongCycle,
    /// Lines that differ only in numbers that advance evenly.
    Counter,
    WithinLine,
    /// A few sentences that return reordered or in slightly different words.
    Reworded,
}

/// One stretch of repetition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    #[serde(skip)]
    pub verdict: Verdict,
    pub pattern: Pattern,
    /// The first copy of what repeats, unredacted. In a repeat within a line, `#` stands for a changing number.
    pub block: Vec<String>,
    /// For `Reworded`, the number of lines.
    pub repeats: usize,
    pub first_line: usize,
    pub last_line: usize,
    /// The lines' place in the text. For a loop within a line, that of the `repeats` whole copies.
    #[serde(skip)]
    pub bytes: Range<usize>,
    /// The kind of data that the block resembles.
    pub shape: Option<Shape>,
}

impl fmt::Display for Finding {
    /// Holds none of the text.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { repeats, first_line, last_line, .. } = self;
        let period = self.block.len();
        match self.pattern {
            Pattern::IdenticalLines => write!(out, "one line repeats {repeats} times"),
            Pattern::RepeatedBlock | Pattern::LongCycle => {
                write!(out, "a block of {period} lines repeats {repeats} times")
            }
            Pattern::Counter if period == 1 => write!(out, "one line repeats {repeats} times behind a counter"),
            Pattern::Counter => write!(out, "a block of {period} lines repeats {repeats} times behind a counter"),
            Pattern::WithinLine => return write!(out, "a phrase repeats {repeats} times within line {first_line}"),
            Pattern::Reworded if first_line == last_line => {
                return write!(out, "line {first_line} says the same few things over again");
            }
            Pattern::Reworded => write!(out, "{repeats} lines say the same few things over again"),
        }?;
        write!(out, " (lines {first_line}-{last_line})")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Report {
    pub characters: usize,
    /// The non-blank lines that were read.
    pub lines: usize,
    /// Whether the middle of the text was passed over.
    pub capped: bool,
    /// The first repetition of the worst kind. In a clean text, one that was spared.
    pub finding: Option<Finding>,
}

impl Report {
    pub fn verdict(&self) -> Verdict {
        self.finding.as_ref().map_or(Verdict::Clean, |finding| finding.verdict)
    }

    /// One sentence that says why the verdict is what it is.
    pub fn explanation(&self) -> String {
        let Some(finding) = &self.finding else {
            return "nothing repeats often enough to be a loop".into();
        };
        match (finding.verdict, finding.shape) {
            (Verdict::Clean, Some(shape)) => format!("{finding}, but it has the shape of {shape}"),
            (Verdict::Clean, None) => {
                format!("{finding}, but it covers less than {}% of the lines", THRESHOLDS.min_share_percent)
            }
            (_, Some(shape)) if finding.repeats >= RUNAWAY.min_repeats => {
                format!("{finding}; it has the shape of {shape}, but seldom does that repeat so often")
            }
            (_, Some(shape)) => format!("{finding}; it has the shape of {shape}, but reads as speech"),
            (_, None) => format!("{finding}, and it has no data shape"),
        }
    }
}
