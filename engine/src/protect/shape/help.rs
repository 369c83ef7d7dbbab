//! Help text: a usage line near the top, then lists of options or commands.

/// A version, a licence and a description may come before the usage line.
const HEADING_WITHIN_LINES: u64 = 40;
/// The longest help texts have some thousands of lines.
const MAX_LINES: u64 = 20_000;
const MIN_ENTRIES: u64 = 5;
/// An entry's description may take several lines.
const MAX_LINES_PER_ENTRY: u64 = 8;

#[derive(Default)]
pub struct Help {
    lines: u64,
    entries: u64,
    /// Lines that start at the margin, as most lines of a log do.
    unindented: u64,
    has_heading: bool,
}

impl Help {
    pub fn line(&mut self, line: &[u8]) {
        if self.lines > if self.has_heading { MAX_LINES } else { HEADING_WITHIN_LINES } {
            return;
        }
        self.lines += 1;
        let text = line.trim_ascii();
        self.has_heading |= is_heading(text);
        if self.has_heading {
            let is_indented = line[0].is_ascii_whitespace();
            let is_entry = is_option(text) || (is_indented && is_command(text));
            self.entries += u64::from(is_entry);
            self.unindented += u64::from(!is_indented && !is_entry);
        }
    }

    pub fn is_help(&self) -> bool {
        self.entries >= MIN_ENTRIES
            && self.lines <= MAX_LINES.min(self.entries * MAX_LINES_PER_ENTRY)
            && self.unindented * 2 <= self.lines
    }
}

fn is_heading(text: &[u8]) -> bool {
    let starts = |heading: &[u8]| text.get(..heading.len()).is_some_and(|start| start.eq_ignore_ascii_case(heading));
    starts(b"usage:")
        || starts(b"usage of ")
        || [&b"usage"[..], b"synopsis", b"options:"].iter().any(|heading| text.eq_ignore_ascii_case(heading))
}

fn is_option(text: &[u8]) -> bool {
    matches!(text, [b'-', b'-', first, ..] | [b'-', first, ..] if first.is_ascii_alphabetic())
}

/// A name, a gap and a description.
fn is_command(text: &[u8]) -> bool {
    let name = text.iter().take_while(|byte| byte.is_ascii_lowercase() || b"-_:".contains(byte)).count();
    name > 1 && (text[name..].starts_with(b"  ") || text[name..].starts_with(b"\t"))
}
