//! Counts characters, also in bytes that may have been cut anywhere.

/// The size of a text. Only `\n` ends a line, and a last line needs no end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    /// Code points, after invalid bytes are replaced.
    pub chars: u64,
    pub lines: u64,
}

impl std::ops::Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { chars: self.chars + other.chars, lines: self.lines + other.lines }
    }
}

impl std::iter::Sum for Size {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self::default(), |total, size| total + size)
    }
}

impl Size {
    pub fn of(text: &[u8]) -> Self {
        let unended = text.last().is_some_and(|&byte| byte != b'\n');
        let lines = memchr::memchr_iter(b'\n', text).count() + usize::from(unended);
        Self { chars: count_chars(text) as u64, lines: lines as u64 }
    }
}

pub(crate) fn count_chars(text: &[u8]) -> usize {
    if text.is_ascii() {
        return text.len();
    }
    match std::str::from_utf8(text) {
        Ok(text) => text.chars().count(),
        Err(_) => text.utf8_chunks().map(|run| run.valid().chars().count() + run.invalid().len().min(1)).sum(),
    }
}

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

/// Counts characters as [`Size::of`] would for all chunks at once.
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
        self.chars += count_chars(whole) as u64;
        self.cut.extend_from_slice(&chunk[whole.len()..]);
    }
}
