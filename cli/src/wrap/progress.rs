//! One line on a terminal that shows a person that the command is getting on.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use squelch_engine::redact::visible;

use crate::config::context::Context;
use crate::display::wording::counted;

const REDRAW_EVERY: Duration = Duration::from_millis(100);
/// The most bytes remembered of the latest line, which is more than a terminal shows.
const LATEST_BYTES: usize = 400;
const ERASE_TO_END: &str = "\x1b[K";

/// It is redrawn only after new output, so that it does not erase a password prompt.
pub struct Progress {
    name: &'static str,
    started: Instant,
    lines: u64,
    latest: Vec<u8>,
    next_draw: Instant,
    is_stale: bool,
    is_shown: bool,
}

impl Progress {
    /// `None` unless stderr is a terminal that can redraw a line.
    pub fn new(context: &Context) -> Option<Self> {
        let wanted = io::stderr().is_terminal()
            && context.var("TERM").as_deref() != Some("dumb")
            && context.flag(&crate::config::keys::WRAP_PROGRESS);
        let now = Instant::now();
        let name = context.program();
        wanted.then(|| Self {
            name,
            started: now,
            lines: 0,
            latest: Vec::new(),
            next_draw: now,
            is_stale: true,
            is_shown: false,
        })
    }

    pub fn see(&mut self, chunk: &[u8]) {
        self.lines += memchr::memchr_iter(b'\n', chunk).count() as u64;
        if let Some(line) = chunk.rsplit(|byte| matches!(byte, b'\n' | b'\r')).find(|line| !line.is_empty()) {
            self.latest = line[..line.len().min(LATEST_BYTES)].to_vec();
        }
        self.is_stale = true;
    }

    /// Draws the line if that is due. Returns when to call again, if there is news that it does not yet show.
    pub fn refresh(&mut self) -> Option<Instant> {
        let now = Instant::now();
        if self.is_stale && now >= self.next_draw {
            let seconds = (now - self.started).as_secs();
            let latest = String::from_utf8_lossy(&visible(&self.latest)).replace(char::is_control, " ");
            let line =
                format!("{}: running, {} after {seconds} s  {}", self.name, counted(self.lines, "line"), latest.trim());
            // A line that wraps cannot be erased. Any character beyond ASCII may take two columns.
            let mut room = super::child::terminal_width().unwrap_or(80);
            let fits = |char: &char| {
                room = room.saturating_sub(if char.is_ascii() { 1 } else { 2 });
                room > 0
            };
            let line: String = line.chars().take_while(fits).collect();
            io::stderr().write_all(format!("\r{line}{ERASE_TO_END}\r").as_bytes()).ok();
            (self.next_draw, self.is_stale, self.is_shown) = (now + REDRAW_EVERY, false, true);
        }
        self.is_stale.then_some(self.next_draw)
    }

    pub fn erase(&mut self) {
        if std::mem::take(&mut self.is_shown) {
            write!(io::stderr(), "\r{ERASE_TO_END}").ok();
        }
    }
}
