//! Takes the loops out of a final answer.

use std::ops::Range;

use squelch_engine::degeneracy::{Finding, Pattern, Verdict, check_answer};
use squelch_engine::plan::Loop;

/// Each loop costs another pass over the answer. After the last, the rest of the answer is dropped.
const MAX_LOOPS: usize = 8;

/// `text` with one copy and a notice in place of `first` and of each other loop.
pub fn without_loops(text: &str, first: &Finding) -> String {
    let mut text = without(text, first);
    for count in 1..=MAX_LOOPS {
        // All of it is read again, since a code fence may have opened before the last loop.
        let Some(next) = check_answer(&text).finding.filter(|next| next.verdict == Verdict::Loop) else { break };
        text = match count {
            MAX_LOOPS => format!("{}\n{}", text[..next.bytes.start].trim_end(), Loop::RemovedRest.marker()),
            _ => without(&text, &next),
        };
    }
    text
}

fn without(text: &str, finding: &Finding) -> String {
    let (extra, lines, repeats) = match (finding.pattern, finding.block.len()) {
        (Pattern::WithinLine, _) => {
            let (extra, repeats) = extra_phrases(text, finding);
            (extra, None, repeats)
        }
        (_, lines) => (extra_lines(text, finding), Some(lines), finding.repeats),
    };
    let (kept, rest) = (text[..extra.start].trim_end(), &text[extra.end..]);
    let notice = format!("{kept}\n{}", Loop::Removed { lines, repeats }.marker());
    // A model that is stopped in a loop leaves half a copy.
    if finding.block.iter().any(|line| line.starts_with(rest.trim())) {
        return notice;
    }
    notice + if rest.starts_with(['\n', '\r']) { "" } else { "\n" } + rest
}

/// The copies after the first.
fn extra_lines(text: &str, finding: &Finding) -> Range<usize> {
    let mut end = finding.bytes.start;
    let lines = text[finding.bytes.clone()].split_inclusive(['\n', '\r']);
    let mut ends = lines.filter_map(|line| {
        end += line.len();
        (!line.trim().is_empty()).then_some(end)
    });
    ends.nth(finding.block.len() - 1).unwrap_or(finding.bytes.start)..finding.bytes.end
}

/// The same, and the number of copies. A long line is scored in pieces, so they may go on past the finding.
fn extra_phrases(text: &str, finding: &Finding) -> (Range<usize>, usize) {
    let (start, period) = (finding.bytes.start, finding.bytes.len() / finding.repeats);
    let copies = text.as_bytes()[start..].chunks(period);
    let repeats = copies.take_while(|copy| *copy == &text.as_bytes()[start..start + period]).count();
    (start + period..start + period * repeats, repeats)
}
