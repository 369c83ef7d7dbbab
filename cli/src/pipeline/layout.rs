//! Plans a result for its format, and puts its segments together.

use std::io::{self, BufReader};

use squelch_engine::fold::Folded;
use squelch_engine::{Analysis, Frame, Outcome, Reason, Segment, plan_segments};

use super::folding::Repeats;
use super::job::Job;
use super::lean;
use super::parts::take_lines;
use crate::render::report::Retrieval;
use crate::system::spool::Spool;

/// A result is held in memory. Hosts show far less than this, so with more exact text the original stands.
const MAX_EXACT_CHARS: u64 = 8_000_000;

#[derive(Clone)]
pub struct Rendered {
    pub segments: Vec<Segment>,
    /// `None` if the original stands.
    pub bytes: Option<Vec<u8>>,
    /// Whether it has cuts that are allowed only if the full text is stored.
    pub has_lean_cuts: bool,
    pub folds: Vec<Folded>,
}

impl Rendered {
    fn new(segments: Vec<Segment>, analyses: &[Analysis], bytes: Option<Vec<u8>>, folds: Vec<Folded>) -> Self {
        let has_lean_cuts =
            segments.iter().zip(analyses).any(|(segment, analysis)| lean::is_lean_cut(segment, analysis));
        Self { segments, bytes, has_lean_cuts, folds }
    }

    pub fn is_cut(&self) -> bool {
        self.segments.iter().any(Segment::is_cut)
    }

    /// Gives way to the original.
    pub fn withdraw(&mut self, reason: &Reason) {
        for segment in self.segments.iter_mut().filter(|segment| segment.is_cut()) {
            segment.plan.outcome = Outcome::Unchanged(reason.clone());
        }
        (self.bytes, self.folds) = (None, Vec::new());
    }

    /// Takes the input's sizes from a result that was made before any secret was masked.
    pub fn measure_like(&mut self, other: &Self) {
        self.segments.iter_mut().zip(&other.segments).for_each(|(own, other)| own.plan.input = other.plan.input);
    }

    pub fn chars(&self) -> u64 {
        self.segments.iter().map(|segment| segment.plan.input.chars).sum()
    }

    pub fn lines(&self) -> u64 {
        self.segments.iter().map(|segment| segment.plan.input.lines).sum()
    }
}

/// Marked text that follows a segment.
#[derive(Clone)]
pub struct Addition {
    pub after_segment: usize,
    pub text: String,
}

pub struct Layout<'j> {
    pub job: &'j Job<'j>,
    pub original: &'j Spool,
    /// The markers that end every result.
    pub notes: &'j [String],
    pub repeats: Option<&'j Repeats>,
    /// Whether the full text is going to be stored, as far as is known.
    pub is_stored: bool,
}

impl Layout<'_> {
    pub fn render(&self, analyses: &[Analysis], retrieval: &Retrieval, additions: &[Addition]) -> io::Result<Rendered> {
        let mut frame = Frame { brand: self.job.settings.context.brand, notes: self.notes.into(), ..Frame::default() };
        if let (Some(report), [analysis]) = (&self.job.report, analyses) {
            let mut plan = report.plan(analysis, frame, retrieval);
            // The engine does not know the size below which there is no report.
            if !plan.pieces().is_empty() && self.job.fits(plan.input) {
                plan.outcome = Outcome::Unchanged(Reason::BelowThreshold);
            }
            if let Some(exact) = analysis.exact().filter(|_| !self.is_stored) {
                plan.outcome = Outcome::Unchanged(Reason::Exact(exact.clone()));
            }
            let bytes =
                (!plan.pieces().is_empty()).then(|| report.render(&plan, analysis.treatment(), retrieval).into_bytes());
            return Ok(Rendered::new(vec![Segment::new(analysis.treatment(), plan)], analyses, bytes, Vec::new()));
        }
        frame.notes.extend(retrieval.path_marker.iter().chain(&retrieval.marker).cloned());
        let (mut segments, mut folds) = (plan_segments(analyses, &frame, self.job.limits.max_chars), Vec::new());
        if !self.is_stored {
            lean::unpage(&mut segments, analyses, &frame.notes);
        } else if let Some(repeats) = self.repeats {
            folds = lean::fold(&mut segments, repeats, self.job.status.as_ref(), &frame.notes);
        }
        let exact: u64 = segments.iter().filter(|it| !it.is_cut()).map(|it| it.plan.input.chars).sum();
        let changes = segments.iter().any(Segment::is_cut) || !additions.is_empty();
        let bytes = match &segments[..] {
            [only] => plan_bytes(only, &analyses[0]),
            _ if !changes || exact > MAX_EXACT_CHARS => None,
            _ => Some(self.join(analyses, &segments, frame.notes.len(), additions)?),
        };
        Ok(Rendered::new(segments, analyses, bytes, folds))
    }

    /// The last `notes` pieces of the last cut segment go to the very end, where a reader looks for them.
    fn join(
        &self,
        analyses: &[Analysis],
        segments: &[Segment],
        notes: usize,
        additions: &[Addition],
    ) -> io::Result<Vec<u8>> {
        let (mut original, mut bytes, mut ending) = (BufReader::new(self.original.reader()), Vec::new(), Vec::new());
        let last_cut = segments.iter().rposition(Segment::is_cut);
        for (index, segment) in segments.iter().enumerate() {
            let mut segment = segment.clone();
            if let Outcome::Compacted(pieces) = &mut segment.plan.outcome
                && last_cut == Some(index)
            {
                ending = pieces.split_off(pieces.len() - notes);
            }
            let cut = plan_bytes(&segment, &analyses[index]);
            take_lines(&mut original, segment.plan.input.lines, |chunk| {
                if cut.is_none() {
                    bytes.extend_from_slice(chunk);
                }
            })?;
            cut.iter().for_each(|cut| add_lines(&mut bytes, cut));
            let following = additions.iter().filter(|addition| addition.after_segment == index);
            following.for_each(|addition| add_lines(&mut bytes, addition.text.as_bytes()));
        }
        ending.iter().for_each(|note| add_lines(&mut bytes, note.text(self.job.settings.context.brand).as_bytes()));
        Ok(bytes)
    }
}

fn plan_bytes(segment: &Segment, analysis: &Analysis) -> Option<Vec<u8>> {
    segment.plan.bytes(&analysis.raw_lines(&segment.plan))
}

/// A marker is a line of its own, also after an output that does not end its last line.
fn add_lines(bytes: &mut Vec<u8>, lines: &[u8]) {
    for part in [lines, b""] {
        if bytes.last().is_some_and(|&last| last != b'\n') {
            bytes.push(b'\n');
        }
        bytes.extend_from_slice(part);
    }
}
