//! The line numbers that a viewer prints before a file's lines.

#[derive(Default)]
pub struct Numbering {
    last: Option<u64>,
    /// The least white space seen after a number, which is the viewer's and not the file's.
    gap: Option<usize>,
}

impl Numbering {
    /// The line without its number, if that is one more than the last line's.
    pub fn strip<'l>(&mut self, line: &'l [u8]) -> &'l [u8] {
        let text = line.trim_ascii_start();
        let (digits, rest) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
        let number = str::from_utf8(digits).ok().and_then(|digits| digits.parse::<u64>().ok());
        let expected = std::mem::replace(&mut self.last, number).and_then(|last| last.checked_add(1));
        if number.is_none() || number != expected {
            return line;
        }
        let signs = [" |", "|", " │", "│", "→", ":"];
        let rest = signs.iter().find_map(|sign| rest.strip_prefix(sign.as_bytes())).unwrap_or(rest);
        let content = rest.trim_ascii_start();
        if content.is_empty() {
            return content;
        }
        let gap = (rest.len() - content.len()).min(self.gap.unwrap_or(usize::MAX));
        self.gap = Some(gap);
        &rest[gap..]
    }
}
