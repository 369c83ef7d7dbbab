//! The question that the approval gate puts to the user.

use squelch_engine::degeneracy::{Finding, Verdict};

use super::redact;
use crate::config::context::Context;
use crate::display::colour::printable;

/// With these, a prompt fits the 2,000 characters of a chat message.
const SHOWN_LINES: usize = 10;
const SHOWN_CHARS: usize = 120;

/// The model reads this too, when the call is refused.
pub fn message(context: &Context, tool: &str, path: &str, finding: &Finding) -> String {
    let likeness = if finding.verdict == Verdict::Loop { "looks like" } else { "may be" };
    let place = if path.is_empty() { "its arguments".into() } else { format!("`{}`", shown(&redact(context, path))) };
    let mut message = format!("This {} call {likeness} a repetition loop. In {place}, {finding}:\n", shown(tool));
    for line in redact(context, &finding.block.join("\n")).lines().take(SHOWN_LINES) {
        message += &format!("  | {}\n", shown(line));
    }
    if let hidden @ 1.. = finding.block.len().saturating_sub(SHOWN_LINES) {
        message += &format!("  | … and {hidden} more\n");
    }
    message + "Approve it only if the repetition is intended."
}

fn shown(text: &str) -> String {
    let line = printable(text);
    match line.char_indices().nth(SHOWN_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}
