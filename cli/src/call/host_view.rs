//! What a host would show of an output without Squelch.

use std::ops::Range;

/// All of an output that is short enough, and otherwise its ends.
#[derive(Clone, Copy, Debug)]
pub struct HostView {
    /// The most characters that it shows.
    pub chars: u64,
    /// How many of those are from the start.
    head: u64,
    /// It reads no further than this many characters, and takes that place for the end.
    reach: u64,
    /// The characters of its own that it adds when it cuts.
    notice: u64,
    /// Whatever is longer than the first number is sent as the second, even if it is a result of ours.
    last_cut: Option<(u64, u64)>,
}

/// Where no host is known, the reader would have had everything.
impl Default for HostView {
    fn default() -> Self {
        Self::start(u64::MAX)
    }
}

impl HostView {
    pub const fn start(chars: u64) -> Self {
        Self { chars, head: chars, reach: u64::MAX, notice: 0, last_cut: None }
    }

    pub const fn end(chars: u64) -> Self {
        Self::ends(chars, 0)
    }

    pub const fn ends(chars: u64, head_percent: u64) -> Self {
        Self { chars, head: chars.saturating_mul(head_percent) / 100, ..Self::start(chars) }
    }

    pub const fn within(self, reach: u64) -> Self {
        Self { reach, ..self }
    }

    pub const fn with_notice(self, notice: u64) -> Self {
        Self { notice, ..self }
    }

    /// For a host that cuts after Squelch has had its turn.
    pub const fn then_cuts(self, over: u64, to: u64) -> Self {
        Self { last_cut: Some((over, to)), ..self }
    }

    /// The characters that the model would get of an output that has `length`.
    pub fn sends(self, length: u64) -> u64 {
        self.sends_of_result(if self.shows_all(length) { length } else { self.chars + self.notice })
    }

    pub fn sends_of_result(self, length: u64) -> u64 {
        self.last_cut.filter(|(over, _)| length > *over).map_or(length, |(_, to)| to)
    }

    pub fn shows_all(self, length: u64) -> bool {
        length <= self.chars
    }

    /// Whether it shows all of these characters, of an output that has `length`.
    pub fn shows(self, chars: &Range<u64>, length: u64) -> bool {
        let tail = length.min(self.reach).saturating_sub(self.chars - self.head);
        self.shows_all(length) || chars.end <= self.head || (tail <= chars.start && chars.end <= self.reach)
    }
}
