//! Takes the loops out of a final answer.

use squelch_engine::degeneracy::{Finding, Verdict, check_answer};

/// Each loop costs another pass over what follows it. After the last, the rest of the answer is dropped.
const MAX_LOOPS: usize = 8;

/// `text` with a notice in place of `first` and of each later loop.
pub fn without_loops(text: &str, first: &Finding) -> String {
    let (mut kept, mut rest, mut finding) = (String::new(), text, first.clone());
    for count in 1..=MAX_LOOPS {
        kept += &rest[..finding.bytes.start];
        rest = &rest[finding.bytes.end..];
        let what = match finding.block.len() {
            1 => "one line".into(),
            lines => format!("a block of {lines} lines"),
        };
        kept += &format!("[squelch: removed a repetition loop, {what} repeated {} times]", finding.repeats);
        // A model that is stopped in a loop leaves half a line of it.
        if finding.block.iter().any(|line| line.starts_with(rest.trim())) {
            break;
        }
        match check_answer(rest).finding.filter(|next| next.verdict == Verdict::Loop) {
            Some(_) if count == MAX_LOOPS => kept += "\n[squelch: removed the rest, which has more loops]",
            Some(next) => finding = next,
            None => return kept + rest,
        }
    }
    kept
}
