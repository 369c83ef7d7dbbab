//! Decides whether a line is worth recording.

use squelch_engine::Catalog;
use squelch_engine::command::{self, Outline};

/// The marked line is one argument of the shell, and Linux passes none over 128 KiB.
const MAX_LINE_BYTES: usize = 80 << 10;
/// Each step's mark adds about 50 bytes to that argument.
const MAX_STEPS: usize = 200;

/// What a host cannot tell its hook.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// Which command printed what.
    Parts,
    /// That, and the middle of a long output.
    WholeOutput,
}

pub struct Plan {
    pub(super) line: String,
    pub(super) outline: Outline,
}

impl Plan {
    /// `None` if the line must run as typed, or if nothing would be gained.
    pub fn of(catalog: &Catalog, line: &str, need: Need) -> Option<Self> {
        if cfg!(not(unix)) || line.len() > MAX_LINE_BYTES {
            return None;
        }
        let outline = command::outline(catalog, line).filter(|outline| outline.steps.len() <= MAX_STEPS)?;
        let gains = outline.gains_by_parts || (need == Need::WholeOutput && outline.has_job);
        gains.then(|| Self { line: line.into(), outline })
    }
}
