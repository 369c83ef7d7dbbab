//! An output as a row of segments, one for each command whose boundaries were recorded.
//!
//! Each segment is read by a [`Reducer`](crate::Reducer) of its own, with `Request::lines_before` set, so that the
//! plans share one numbering. An output without recorded boundaries is one segment.

use crate::explain::Explanation;
use crate::plan::{Frame, Plan, Size, Treatment};
use crate::reduce::Analysis;

/// However many segments share a budget, each may have this many characters: enough for one error and its verdict.
const LEAST_SHARE: usize = 1_200;

/// One plan for each segment. Logs share one budget, and the frame's reserved room comes out of the last that is cut.
pub fn plan_segments(analyses: &[Analysis<'_>], frame: &Frame) -> Vec<Plan> {
    in_turn(analyses, frame, Analysis::plan, |plan| plan)
}

/// The same plans, with the reasons behind them.
pub fn explain_segments<'c>(analyses: &[Analysis<'c>], frame: &Frame) -> Vec<Explanation<'c>> {
    in_turn(analyses, frame, Analysis::explain, |explanation| &explanation.plan)
}

fn in_turn<'c, T>(
    analyses: &[Analysis<'c>],
    frame: &Frame,
    make: impl Fn(&Analysis<'c>, &Frame) -> T,
    plan_of: impl Fn(&T) -> &Plan,
) -> Vec<T> {
    let last_cut = analyses.iter().rposition(|analysis| !matches!(analysis.treatment(frame), Treatment::Whole(_)));
    let bare = Frame { reserved: Size::default(), ..*frame };
    let frame_of = |index: usize| if Some(index) == last_cut { *frame } else { bare };

    // What is likely to need the least goes first, so that the rest of its share falls to the others.
    let mut logs: Vec<usize> = (0..analyses.len()).filter(|&index| analyses[index].shares_budget(frame)).collect();
    logs.sort_by_key(|&index| (analyses[index].has_failed(), analyses[index].input().chars));
    let mut plans: Vec<Option<T>> = analyses.iter().map(|_| None).collect();
    let mut left = logs.iter().map(|&index| analyses[index].budget().max_chars).max().unwrap_or(0);
    for (done, &index) in logs.iter().enumerate().filter(|_| logs.len() > 1) {
        let frame = Frame { max_chars: Some((left / (logs.len() - done)).max(LEAST_SHARE)), ..frame_of(index) };
        plans[index] = Some(make(&analyses[index], &frame)).filter(|made| plan_of(made).is_cut());
        left = left.saturating_sub(plans[index].as_ref().map_or(0, |made| frame.total_chars(&plan_of(made).pieces)));
    }
    let with_own_budget =
        |(index, plan): (usize, Option<T>)| plan.unwrap_or_else(|| make(&analyses[index], &frame_of(index)));
    plans.into_iter().enumerate().map(with_own_budget).collect()
}
