//! Puts in, or takes out, the cuts that only the `lean` level makes. They need the full text to be stored.

use squelch_engine::fold::Folded;
use squelch_engine::{Analysis, Outcome, Piece, Plan, Reason, Segment, Status, Treatment};

use super::folding::Repeats;

/// Whether a segment is cut although it is exact, or would fit.
pub fn is_lean_cut(segment: &Segment, analysis: &Analysis) -> bool {
    segment.is_cut() && (segment.treatment == Treatment::Folded || analysis.exact().is_some())
}

/// Folds each segment that is not ranked, where that makes it shorter.
pub fn fold(segments: &mut [Segment], repeats: &Repeats, status: Option<&Status>, notes: &[String]) -> Vec<Folded> {
    let failure = status.filter(|status| !status.is_success() && segments.len() == 1).cloned().map(Piece::Status);
    let chars = |plan: &Plan| plan.text().map_or(plan.input.chars, |text| text.chars().count() as u64);
    let notes_chars: u64 = notes.iter().map(|note| note.chars().count() as u64 + 1).sum();
    let (mut folds, mut lines_before) = (Vec::new(), 0);
    keeping_notes_last(segments, notes, |segment| {
        let lines = segment.plan.input.lines;
        let is_foldable = !segment.is_cut() || segment.treatment == Treatment::Paged;
        if let Some(folded) = is_foldable.then(|| repeats.within(lines_before, lines)).flatten() {
            let pieces = folded.pieces.iter().cloned().chain(failure.clone()).collect();
            let plan = Plan { outcome: Outcome::Compacted(pieces), ..segment.plan.clone() };
            if chars(&plan) + notes_chars < chars(&segment.plan) {
                *segment = Segment::new(Treatment::Folded, plan);
                folds.push(folded);
            }
        }
        lines_before += lines;
    });
    folds
}

/// Gives each paged segment that is exact back whole.
pub fn unpage(segments: &mut [Segment], analyses: &[Analysis], notes: &[String]) {
    let mut exacts = analyses.iter().map(Analysis::exact);
    keeping_notes_last(segments, notes, |segment| {
        if let Some(exact) = exacts.next().flatten().filter(|_| segment.is_cut()) {
            *segment =
                Segment::new(Treatment::Exact, Plan::unchanged(segment.plan.input, Reason::Exact(exact.clone())));
        }
    });
}

/// The notes end the last segment that is cut, whichever that is after the change.
fn keeping_notes_last(segments: &mut [Segment], notes: &[String], change: impl FnMut(&mut Segment)) {
    fn last_pieces(segments: &mut [Segment]) -> Option<&mut Vec<Piece>> {
        segments.iter_mut().rev().find_map(|segment| match &mut segment.plan.outcome {
            Outcome::Compacted(pieces) => Some(pieces),
            Outcome::Unchanged(_) => None,
        })
    }
    if let Some(pieces) = last_pieces(segments) {
        pieces.truncate(pieces.len() - notes.len());
    }
    segments.iter_mut().for_each(change);
    if let Some(pieces) = last_pieces(segments) {
        pieces.extend(notes.iter().cloned().map(Piece::Note));
    }
}
