//! Characters in bytes that may have been cut anywhere.

fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// `text` without a character that its end cuts through.
pub fn whole_start(text: &[u8]) -> &[u8] {
    let last = (text.len().saturating_sub(3)..text.len()).rfind(|&at| !is_continuation(text[at]));
    let is_cut = |&at: &usize| std::str::from_utf8(&text[at..]).is_err_and(|error| error.error_len().is_none());
    &text[..last.filter(is_cut).unwrap_or(text.len())]
}

/// `text` without a character that its start cuts through.
pub fn whole_end(text: &[u8]) -> &[u8] {
    &text[text.iter().take(3).take_while(|&&byte| is_continuation(byte)).count()..]
}

/// Counts characters as [`crate::Size::of`] would for all chunks at once.
#[derive(Default)]
pub struct CharCounter {
    chars: u64,
    /// The start of a character that the last chunk cut through.
    cut: Vec<u8>,
}

impl CharCounter {
    pub fn total(&self) -> u64 {
        self.chars + u64::from(!self.cut.is_empty())
    }

    pub fn add(&mut self, mut chunk: &[u8]) {
        while let (false, Some((&byte, rest))) = (self.cut.is_empty(), chunk.split_first()) {
            self.cut.push(byte);
            match std::str::from_utf8(&self.cut).map_err(|error| error.error_len()) {
                Err(None) => {
                    chunk = rest;
                    continue;
                }
                Ok(_) => chunk = rest,
                Err(Some(_)) => {}
            }
            self.chars += 1;
            self.cut.clear();
        }
        let whole = whole_start(chunk);
        self.chars += crate::plan::count_chars(whole) as u64;
        self.cut.extend_from_slice(&chunk[whole.len()..]);
    }
}
