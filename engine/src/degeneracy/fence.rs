//! Holds back the verdict on a repeat in an answer's code fence or quotation. If that closes, the model was quoting.

use super::history::Line;
use super::{Finding, Pattern, RUNAWAY, Shape, Verdict};

const MIN_MARKS: usize = 3;

#[derive(Default)]
pub struct Fences {
    open: Option<Opening>,
    held: Option<Finding>,
    /// The number of the last line, if it ends in a colon.
    introduction: Option<usize>,
}

struct Opening {
    /// The mark and its count. `None` for lines that are set off by `>` or by their indentation.
    fence: Option<(char, usize)>,
    line_number: usize,
}

impl Fences {
    /// Whether this may yet prove to be a quotation.
    pub fn may_quote(&self, finding: &Finding) -> bool {
        let is_inside = self.open.as_ref().is_some_and(|opening| opening.line_number < finding.first_line);
        // Such as a test run's row of dots.
        let is_short_row = finding.pattern == Pattern::WithinLine && finding.bytes.len() < RUNAWAY.min_number_bytes;
        is_inside && (finding.repeats < RUNAWAY.max_quoted_repeats || is_short_row)
    }

    pub fn hold(&mut self, finding: Finding) {
        self.held.get_or_insert(finding);
    }

    /// If the line closes a quotation, returns what was held in it.
    pub fn read(&mut self, line: &Line) -> Option<Finding> {
        let introduction = std::mem::replace(&mut self.introduction, line.text.ends_with(':').then_some(line.number));
        if let Some(Opening { fence: Some((mark, marks)), .. }) = self.open {
            let before = line.text.trim_end_matches(mark);
            // Models also put the marks at the end of the last quoted line.
            let closes =
                line.text.len() - before.len() >= marks && (before.chars().all(is_margin) || self.held.is_some());
            self.open.take_if(|_| closes)?;
        } else if let Some(fence) = opening_fence(&line.text) {
            self.open = Some(Opening { fence: Some(fence), line_number: line.number });
        } else if line.is_indented || line.text.starts_with('>') {
            self.open = self.open.take().or(introduction.map(|line_number| Opening { fence: None, line_number }));
            return None;
        } else {
            self.open = None;
        }
        let held = self.held.take()?;
        let verdict = if held.repeats >= RUNAWAY.min_repeats { Verdict::Near } else { Verdict::Clean };
        Some(Finding { verdict, shape: Some(Shape::Log), ..held })
    }

    /// What was held in a quotation that never closed.
    pub fn finish(&mut self) -> Option<Finding> {
        std::mem::take(self).held
    }
}

fn is_margin(character: char) -> bool {
    character.is_ascii_digit() || "> -+*.)".contains(character)
}

/// A fence starts its line, or follows the colon that introduces it.
fn opening_fence(line: &str) -> Option<(char, usize)> {
    let (before, rest) = line.split_at(line.find(['`', '~'])?);
    let mark = rest.chars().next()?;
    let language = rest.trim_start_matches(mark);
    let marks = rest.len() - language.len();
    let is_placed = before.chars().all(is_margin) || before.trim_end().ends_with(':');
    (is_placed && marks >= MIN_MARKS && !language.contains(mark)).then_some((mark, marks))
}
