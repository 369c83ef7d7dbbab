//! A progress bar on standard error, if that is a terminal.

use std::io::{IsTerminal, Write, stderr};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::config::context::Context;

const WIDTH: usize = 40;

pub struct Progress {
    is_shown: bool,
    total_bytes: u64,
    done_bytes: AtomicU64,
}

impl Progress {
    pub fn new(context: &Context, total_bytes: u64) -> Self {
        let is_shown = stderr().is_terminal() && context.var("TERM").as_deref() != Some("dumb");
        let progress = Self { is_shown, total_bytes: total_bytes.max(1), done_bytes: AtomicU64::new(0) };
        progress.draw(0);
        progress
    }

    pub fn advance(&self, bytes: u64) {
        let before = self.done_bytes.fetch_add(bytes, Relaxed);
        let [before, after] = [before, before + bytes].map(|done| (done * 100 / self.total_bytes).min(100));
        if after > before {
            self.draw(after);
        }
    }

    fn draw(&self, percent: u64) {
        self.write(&format!("Reading transcripts {} {percent:>3}%", bar(percent, 100, WIDTH)));
    }

    fn write(&self, line: &str) {
        if self.is_shown {
            stderr().write_all(format!("\r{line}\x1b[K").as_bytes()).ok();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.write("");
    }
}

pub fn bar(part: u64, whole: u64, width: usize) -> String {
    let filled = (part as f64 / whole.max(1) as f64 * width as f64).round() as usize;
    "█".repeat(filled) + &"░".repeat(width - filled)
}
