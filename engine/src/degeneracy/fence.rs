//! Holds back the verdict on a repeat in an answer's code fence. If the fence closes, the model was quoting.

use super::{Finding, RUNAWAY, Shape, Verdict};

const MIN_MARKS: usize = 3;

#[derive(Default)]
pub struct Fences {
    open: Option<Opening>,
    held: Option<Finding>,
}

struct Opening {
    mark: char,
    marks: usize,
    line_number: usize,
}

impl Fences {
    /// Whether this may yet prove to be a quotation.
    pub fn may_quote(&self, finding: &Finding) -> bool {
        let is_inside = self.open.as_ref().is_some_and(|opening| opening.line_number < finding.first_line);
        is_inside && finding.repeats < RUNAWAY.max_quoted_repeats
    }

    pub fn hold(&mut self, finding: Finding) {
        self.held.get_or_insert(finding);
    }

    /// If the line closes a fence, returns what was held in it, as a quotation.
    pub fn read(&mut self, line: &str, line_number: usize) -> Option<Finding> {
        let is_margin = |character: char| character.is_ascii_digit() || "> -*.".contains(character);
        let line = line.trim_start_matches(is_margin);
        let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
        let language = line.trim_start_matches(mark);
        let marks = line.len() - language.len();
        let Some(opening) = &self.open else {
            self.open =
                (marks >= MIN_MARKS && !language.contains(mark)).then_some(Opening { mark, marks, line_number });
            return None;
        };
        if mark != opening.mark || marks < opening.marks || !language.is_empty() {
            return None;
        }
        self.open = None;
        let held = self.held.take()?;
        let verdict = if held.repeats >= RUNAWAY.min_repeats { Verdict::Near } else { Verdict::Clean };
        Some(Finding { verdict, shape: Some(Shape::Log), ..held })
    }

    /// What was held in a fence that never closed.
    pub fn finish(&mut self) -> Option<Finding> {
        std::mem::take(self).held
    }
}
