//! An output as a row of segments, one for each command whose boundaries were recorded.
//!
//! Each segment is read by a [`Reducer`](crate::Reducer) of its own, with `Options::lines_before` set, so that the
//! plans share one numbering. An output without recorded boundaries is one segment.

use crate::plan::{Frame, Outcome, Plan, Treatment};
use crate::reduce::Analysis;

/// However many segments share a budget, each may have this many characters: enough for one error and its verdict.
const LEAST_SHARE: usize = 1_200;

/// The plan for one stretch of an output's lines.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Segment {
    pub treatment: Treatment,
    pub plan: Plan,
}

impl Segment {
    pub fn new(treatment: Treatment, plan: Plan) -> Self {
        Self { treatment, plan }
    }

    /// Whether the plan's pieces stand in for the segment's lines.
    pub fn is_cut(&self) -> bool {
        matches!(self.plan.outcome, Outcome::Compacted(_))
    }

    fn chars(&self) -> usize {
        self.plan.text().map_or(0, |text| text.chars().count())
    }
}

/// Plans each segment as it would be planned alone, and then makes the ranked ones share `max_chars`.
///
/// The frame's notes go to the last segment that is cut.
pub fn plan_segments(analyses: &[Analysis<'_>], frame: &Frame, max_chars: usize) -> Vec<Segment> {
    let plan = |index: usize, frame: &Frame| Segment::new(analyses[index].treatment(), analyses[index].plan(frame));
    if analyses.len() == 1 {
        return vec![plan(0, frame)];
    }
    let bare = Frame { notes: Vec::new(), ..frame.clone() };
    let mut segments: Vec<Segment> = (0..analyses.len()).map(|index| plan(index, &bare)).collect();
    let mut noted = None;
    for index in (0..segments.len()).rev() {
        if segments[index].is_cut() && noted.is_none() {
            segments[index] = plan(index, frame);
            noted = segments[index].is_cut().then_some(index);
        }
    }

    // The smallest go first, so that what they leave of their shares falls to the larger ones.
    let shares_budget = |segment: &Segment| segment.treatment == Treatment::Ranked && segment.is_cut();
    let mut sharing: Vec<(usize, usize)> =
        segments.iter().enumerate().filter(|(_, it)| shares_budget(it)).map(|(at, it)| (it.chars(), at)).collect();
    sharing.retain(|&(chars, _)| chars <= max_chars);
    sharing.sort_unstable();
    let mut left = max_chars;
    for (done, &(chars, index)) in sharing.iter().enumerate() {
        let share = (left / (sharing.len() - done)).max(LEAST_SHARE);
        if chars > share {
            let frame = if noted == Some(index) { frame } else { &bare };
            let tighter = plan(index, &Frame { max_chars: Some(share), ..frame.clone() });
            if tighter.is_cut() {
                segments[index] = tighter;
            }
        }
        left = left.saturating_sub(segments[index].chars());
    }
    segments
}
